"""Tables with many rows for each ID, summarised as features of the main table."""
