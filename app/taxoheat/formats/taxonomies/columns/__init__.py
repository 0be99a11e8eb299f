"""Detection of the role of each column of a table."""
