"""What the user wrote: its schema, its loading, and errors with file and line."""
