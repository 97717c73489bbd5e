"""From a run's scores to a list, and what to expect of it."""
