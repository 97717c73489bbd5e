"""The rows to act on: how many, what to expect of them, and how they turned out."""
