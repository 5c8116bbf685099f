"""What a run leaves on disk, and the table of trials that is read from it."""
