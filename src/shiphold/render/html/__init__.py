"""Pages: one file each, with its styles and scripts inside, that requests nothing."""
