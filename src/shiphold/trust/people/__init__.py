"""Holds the suite to what people say of whole trials."""
