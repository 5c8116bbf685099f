"""Runs users' code so that it cannot hang or end a run: in threads, processes or containers."""
