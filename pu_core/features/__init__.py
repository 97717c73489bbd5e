"""Fitted preprocessing, stored as JSON."""
