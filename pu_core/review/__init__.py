"""Checking rows: verdicts, the queue, audits, and what remains."""
