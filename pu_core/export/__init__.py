"""What the user takes away: the model file and score files."""
