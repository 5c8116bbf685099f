"""Who takes part in a run, and how a baseline is rebuilt from a commit or an alias."""
