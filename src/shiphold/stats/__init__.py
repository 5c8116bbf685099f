"""Pure functions on arrays. Nothing here reads a file or knows what an agent is."""
