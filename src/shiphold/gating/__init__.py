"""The loop: run a round, weigh it, then stop or go on."""
