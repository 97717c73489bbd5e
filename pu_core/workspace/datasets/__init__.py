"""Stored data sets: their definitions, their verdicts, and the one way to build their data."""
