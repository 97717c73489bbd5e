"""From a table to a learning problem: column roles, labels, tasks and splits."""
