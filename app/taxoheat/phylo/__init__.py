"""Phylogenetic trees: construction, rooting, bootstrap support and comparison with a taxonomy."""
