"""Second files that go with a table: lists of IDs, tables of rows, and edges."""
