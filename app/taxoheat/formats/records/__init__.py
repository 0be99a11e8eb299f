"""Readers that turn delimited tables and FASTA headers into rows of fields."""
