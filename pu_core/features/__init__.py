"""Fitted preprocessing: one preprocessor for each kind of data."""
