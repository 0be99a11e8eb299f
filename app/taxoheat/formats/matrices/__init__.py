"""Readers of distance matrices, and the conversion of raw values to distances."""
