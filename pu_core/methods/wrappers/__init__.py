"""Methods that are built around an ordinary classifier."""
