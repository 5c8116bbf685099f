"""Scores, spend and verdicts over time, read from the audit log."""
