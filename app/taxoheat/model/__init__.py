"""The data model and its invariants."""
