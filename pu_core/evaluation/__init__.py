"""Metrics of quality that need no negatives."""
