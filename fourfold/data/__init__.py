"""From a source to a typed table, and the table's split."""
