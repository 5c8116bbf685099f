"""The page on which people label trials, and the local server behind it."""
