"""A data set: its files, its choices, and the rows that they make."""
