"""After the gate: shadow traffic, live traces and rollouts."""
