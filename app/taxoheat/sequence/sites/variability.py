"""The composition of alignment columns."""

import numpy as np

from taxoheat.core.arrays import ByteArray, Float64Array, Indices


def count_column_states(states: ByteArray, alphabet_size: int) -> Indices:
    """Return how many rows of `states` (rows, sites) have each definite state; shape (alphabet_size, sites)."""
    return np.array([np.count_nonzero(states == state, axis=0) for state in range(alphabet_size)])


def compute_variability(state_counts: Indices, row_count: int) -> Float64Array:
    """Return the fraction of the rows that have a definite state other than the most common; shape (sites,)."""
    return (state_counts.sum(axis=0) - state_counts.max(axis=0)) / row_count
