"""What is stored for a user: tables, runs and their formats."""
