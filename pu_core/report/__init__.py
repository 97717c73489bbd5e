"""A run's figures with what they rest on, and the report."""
