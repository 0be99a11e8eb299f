"""Pairwise and multiple alignment."""
