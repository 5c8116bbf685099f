"""Results that were made outside shiphold."""
