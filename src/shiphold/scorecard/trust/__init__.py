"""How far the figures can be believed: the judges' standing, and the safeguards."""
