"""Real traffic: importing it, reading it back, and what it shows without any labels."""
