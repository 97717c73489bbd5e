"""Faults in the data that are worth knowing before training."""
