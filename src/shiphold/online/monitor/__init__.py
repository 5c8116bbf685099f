"""Live traces on control charts."""
