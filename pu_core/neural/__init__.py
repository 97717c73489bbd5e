"""Networks and the one training loop. Importing most modules of this package loads torch."""
