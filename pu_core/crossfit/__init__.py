"""Scores for rows from models that did not train on them."""
