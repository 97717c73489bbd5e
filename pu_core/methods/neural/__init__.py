"""Methods that train a network on an objective of their own."""
