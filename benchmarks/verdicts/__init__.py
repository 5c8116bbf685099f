"""Error rates and agent calls of the real decision code, on simulated agents."""
