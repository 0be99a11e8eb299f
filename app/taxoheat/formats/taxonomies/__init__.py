"""Readers of taxonomies, and the join of their rows to a matrix's entries."""
