"""What every sandbox is given: two programs, and the names of its user and its host."""

NAME_FILES = ("passwd", "group", "hosts")
