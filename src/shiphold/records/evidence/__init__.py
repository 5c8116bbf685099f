"""What a suite's trust folder holds."""
