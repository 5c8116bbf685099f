"""Repository cases: where the files come from, what the agent changed, and the check."""
