"""What must not be written down: secrets and personal identifiers."""
