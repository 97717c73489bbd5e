"""Ranking methods against each other on shared held-out rows."""
