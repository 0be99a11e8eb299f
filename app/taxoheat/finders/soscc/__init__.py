"""Garrity and Lilburn's self-correcting classifier, its screens and its report."""
