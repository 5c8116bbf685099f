"""Models that play the user in a conversation with the agent."""
