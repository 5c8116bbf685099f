"""Rollouts: the file, the evidence, the decision and the action."""
