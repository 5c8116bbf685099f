"""The two programs that run inside a sandbox."""
