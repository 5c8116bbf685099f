"""Baseline trials that an earlier run paid for."""
