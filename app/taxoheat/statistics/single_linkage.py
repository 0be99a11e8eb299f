"""Single-linkage clusters at one cut-off, from each entry's nearest neighbours and without a matrix."""

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from taxoheat.core.arrays import FLOAT32_RELATIVE_TOLERANCE, Indices, split_block_rows
from taxoheat.core.progress import Progress
from taxoheat.model.distances import Distances
from taxoheat.neighbours.nearest import NeighbourLists
from taxoheat.statistics.sampling import sample_by_group

_NEAR_MISS_RATIO = 1.25
"""A sampled link is searched again if its distance is at most this multiple of the cut-off."""


def label_clusters(
    distances: Distances, lists: NeighbourLists, cutoff: float, max_pair_count: int | None, progress: Progress
) -> Indices:
    """Return the single-linkage labels at `cutoff`, shape (entries,).

    `lists` can lack a link only if all listed neighbours of both ends are within `cutoff`. Such entries are
    compared with each other: all of them, or a sample of about `max_pair_count` pairs.
    """
    limit = cutoff * (1 + FLOAT32_RELATIVE_TOLERANCE)
    sources, slots = np.nonzero(lists.distances <= limit)
    labels = _merge_labels(np.arange(len(lists.distances)), sources, lists.neighbours[sources, slots])
    saturated = np.flatnonzero(lists.distances[:, -1] <= limit)
    pending = (
        saturated
        if max_pair_count is None
        else sample_by_group(saturated, labels[saturated], max_pair_count // (1 + len(saturated)))
    )
    # A sample can miss a link, so each further pass searches from the nearest entries of other clusters.
    for _ in range(1 if max_pair_count is None else 3):
        near_misses = [pending[:0]]
        for rows in split_block_rows(pending, len(saturated)):
            progress("Clustering", rows[0] / len(labels))
            block = distances.get_block(rows, saturated)
            block[(labels[rows, None] == labels[saturated]) | np.isnan(block)] = np.inf
            min_distances = block.min(axis=1)
            near_misses.append(saturated[block.argmin(axis=1)][min_distances <= _NEAR_MISS_RATIO * limit])
            if min_distances.min() <= limit:
                row_indices, column_indices = np.nonzero(block <= limit)
                labels = _merge_labels(labels, rows[row_indices], saturated[column_indices])
        pending = np.unique(np.concatenate(near_misses))
    return labels


def _merge_labels(labels: Indices, first: Indices, second: Indices) -> Indices:
    """Return `labels` after merging the clusters of each pair (`first[i]`, `second[i]`)."""
    links = coo_array((np.ones(len(first), bool), (labels[first], labels[second])), (len(labels), len(labels)))
    return connected_components(links, directed=False)[1][labels]
