"""Edits, their history, merging, comparing and search: no jobs, no files and no view state."""
