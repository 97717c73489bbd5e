"""A run: its settings, its folder, and the frozen record of its results."""
