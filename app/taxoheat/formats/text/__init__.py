"""Utilities shared by the text formats: lines, cells, tokens and signatures."""
