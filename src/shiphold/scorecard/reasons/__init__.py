"""What was weighed, in words. The gravest reason is the verdict."""
