"""Models and programs that grade: their files, their backends and their cache."""
