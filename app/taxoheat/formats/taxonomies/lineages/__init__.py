"""Parsing of lineage strings, and inference of their ranks."""
