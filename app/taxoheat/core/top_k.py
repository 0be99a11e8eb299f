"""Selection of the k nearest candidates: the kernels behind every neighbour search.

A top-k table is a pair of arrays of shape (rows, k), `neighbours` and `distances`, each row in ascending order of
distance. Unused slots hold -1 and NaN. Of equal distances the one inserted first comes first, or with `ties_by_index`
the lower neighbour.
"""

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.core.parallel import compile_kernel

_RUN_LENGTH = 32  # values that one vectorised comparison rejects together


def create_top_k[Float: np.floating](row_count: int, k: int, dtype: type[Float]) -> tuple[Indices, NDArray[Float]]:
    """Return the `neighbours` and `distances` of an empty table."""
    return np.full((row_count, k), -1, np.intp), np.full((row_count, k), np.nan, dtype)


@compile_kernel
def insert_neighbour(
    neighbours: Indices,
    distances: NDArray[np.floating],
    row: int,
    slot: int,
    neighbour: int,
    distance: float,
    ties_by_index: bool,
) -> None:
    """Insert `neighbour` into `row` in place of the item at `slot`, which must not be nearer."""
    while slot > 0 and not distances[row, slot - 1] < distance:
        if distances[row, slot - 1] == distance and not (ties_by_index and neighbour < neighbours[row, slot - 1]):
            break
        neighbours[row, slot], distances[row, slot] = neighbours[row, slot - 1], distances[row, slot - 1]
        slot -= 1
    neighbours[row, slot], distances[row, slot] = neighbour, distance


@compile_kernel
def update_top_k(
    block: NDArray[np.floating],
    rows: Indices,
    queries: Indices,
    candidates: Indices,
    neighbours: Indices,
    distances: NDArray[np.floating],
    ties_by_index: bool,
) -> None:
    """Insert the smallest values of `block` (rows, candidates) into the table's `rows`.

    NaN is skipped, and so is the candidate `queries[row]`.
    """
    last = neighbours.shape[1] - 1
    for block_row, row in enumerate(rows):
        limit = distances[row, last]
        for start in range(0, len(candidates), _RUN_LENGTH):
            columns = range(np.uintp(start), np.uintp(min(start + _RUN_LENGTH, len(candidates))))
            has_nearer = np.isnan(limit)
            for column in columns:
                has_nearer |= block[block_row, column] <= limit
            if not has_nearer:
                continue
            for column in columns:
                value, candidate = block[block_row, column], candidates[column]
                if value > limit or np.isnan(value) or candidate == queries[row]:
                    continue
                if value != limit or (ties_by_index and candidate < neighbours[row, last]):
                    insert_neighbour(neighbours, distances, row, last, candidate, value, ties_by_index)
                    limit = distances[row, last]
