"""Calls agents: scheduling, retries, limits, and a record of every attempt."""
