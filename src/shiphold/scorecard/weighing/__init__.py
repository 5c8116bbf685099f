"""What the trials establish, in numbers. The gate steers by it, and `reasons` words it."""
