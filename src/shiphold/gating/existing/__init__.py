"""Work on results and outputs that exist. No agent is called."""
