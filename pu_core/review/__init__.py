"""What reviewers found out about rows."""
