"""What every sandbox is given: two programs, and the names of its user and its host."""
