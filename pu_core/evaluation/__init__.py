"""Figures of quality that need no negatives."""
