"""Measures judges against people, so that a judge counts only once it has earned it."""
