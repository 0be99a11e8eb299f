"""Each entry's nearest neighbours, which are searched once for a marker's distances and then looked up.

The neighbour graph, the barcode gaps and the sequence checks all start from them. The lists of a matrix are cached
here. On-demand distances have their own table, which the project file stores.
"""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.top_k import create_top_k, insert_neighbour
from taxoheat.model.distances import Distances

LIST_LENGTH = 24
"""The number of neighbours that are cached for each entry."""


class NeighbourLists(NamedTuple):
    """The result of `Distances.find_nearest`: two arrays of shape (entries, k), padded with -1 and NaN."""

    neighbours: Indices
    distances: DistanceArray


def find_neighbours(
    distances: Distances, entries: Indices, k: int, candidates: Indices, progress: Progress = ignore_progress
) -> NeighbourLists:
    """Return `distances.find_nearest(entries, k, candidates)`, searching only where the cached lists do not decide it.

    `k` must be from 1 to `LIST_LENGTH`, and `candidates` distinct. The first search of all pairs builds the lists.
    """
    entry_count = len(distances)
    if NeighbourLists not in distances.cache:
        if not distances.is_dense or min(len(entries), len(candidates)) < entry_count:
            return NeighbourLists(*distances.find_nearest(entries, k, candidates, progress))
        distances.cache[NeighbourLists] = distances.find_nearest(np.arange(entry_count), LIST_LENGTH, None, progress)
    listed, listed_distances = distances.cache[NeighbourLists]
    is_ascending = (np.diff(candidates) > 0).all()
    if is_ascending and len(candidates) == entry_count:
        return NeighbourLists(listed[entries, :k], listed_distances[entries, :k])
    positions = np.full(entry_count + 1, -1)  # the last slot is for the neighbour -1
    positions[candidates] = np.arange(len(candidates))
    nearest, values = create_top_k(len(entries), k, np.float32)
    _select_listed(listed, listed_distances, entries, positions, nearest, values)
    neighbours = np.append(candidates, -1)[nearest]
    radii = listed_distances[entries, -1]
    # An unlisted entry at the radius has a higher index than the listed ones, so it wins a tie only in another order.
    is_decided = np.isnan(radii) | (values[:, -1] <= radii if is_ascending else values[:, -1] < radii)
    rows = np.flatnonzero(~is_decided)
    neighbours[rows], values[rows] = distances.find_nearest(entries[rows], k, candidates, progress)
    return NeighbourLists(neighbours, values)


@compile_kernel
def _select_listed(
    listed: Indices,
    listed_distances: DistanceArray,
    entries: Indices,
    positions: Indices,
    nearest: Indices,
    values: DistanceArray,
) -> None:
    """Fill the top-k table `nearest` and `values` with the `positions` of the listed neighbours that have one."""
    last = nearest.shape[1] - 1
    for row, entry in enumerate(entries):
        count = 0
        for column in range(listed.shape[1]):
            position, value = positions[listed[entry, column]], listed_distances[entry, column]
            if position >= 0 and (count <= last or (value == values[row, last] and position < nearest[row, last])):
                insert_neighbour(nearest, values, row, min(count, last), position, value, True)
                count += 1
