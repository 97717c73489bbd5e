"""Runs: their specs, their storage, and the processes that execute them."""
