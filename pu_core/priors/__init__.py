"""Estimators of the share of positives."""
