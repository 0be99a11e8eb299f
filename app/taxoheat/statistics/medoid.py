"""The entry that represents a group."""

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.model.distances import Distances

MEDOID_SAMPLE_SIZE = 50
"""The number of a group's members to which callers limit the search."""


def find_medoid(distances: Distances, entries: Indices) -> int:
    """Return the first of `entries` with the minimum sum of distances to the others. NaN and +inf count as far."""
    if len(entries) <= 2:
        return int(entries[0])
    return int(entries[np.fmin(distances.get_block(entries, entries), distances.far_distance).sum(axis=1).argmin()])
