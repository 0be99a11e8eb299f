"""Nearest-neighbour search, and the neighbour graph that the finders share."""
