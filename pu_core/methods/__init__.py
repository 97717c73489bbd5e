"""One module a method, the contract that they share, and their registry."""
