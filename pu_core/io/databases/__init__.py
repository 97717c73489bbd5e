"""Reading from databases without changing them, and writing scores to a new table."""
