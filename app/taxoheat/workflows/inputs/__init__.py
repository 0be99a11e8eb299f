"""Building a dataset from files: reading, grouping and measuring."""
