"""Charts, the report, and every sentence that is shown about a result."""
