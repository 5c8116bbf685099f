"""Every key that a suite may have, as types."""
