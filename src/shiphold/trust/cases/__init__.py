"""What a suite's cases are worth: screens, sizes, coverage and redundancy."""
