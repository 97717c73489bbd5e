"""Networks and the one training loop. Importing a module of this package loads torch."""
