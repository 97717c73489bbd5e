"""From a user's file to a data set: reading, column roles, labels and splits."""
