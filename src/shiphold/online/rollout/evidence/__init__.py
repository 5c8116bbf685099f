"""Measurements from production: how they arrive, where they stay, and how they are read."""
