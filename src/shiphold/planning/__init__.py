"""What a gate will take and what it can settle, from simulated gates. No agent is called."""
