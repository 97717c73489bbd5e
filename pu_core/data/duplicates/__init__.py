"""Finding rows and images that are copies of each other."""
