"""Files that another interpreter runs as it starts. They need only the standard library."""
