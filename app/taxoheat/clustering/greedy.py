"""Greedy clustering, which Santos et al. (2011) call ASAP, "as simple as possible". It is not Puillandre's ASAP.

The first unassigned entry, in input order, is the pivot. It and all entries within d of it form a cluster, and are
removed. Like every cut-off here, d is inclusive. The cluster count usually decreases as d grows, but not monotonically,
and it can skip a value: for a requested count, we bisect on d and return the closest count found.
"""

import numpy as np

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.statistics.submatrix import Submatrix


def cluster_greedy(inputs: ClusteringInput, settings: Settings) -> Partition:
    matrix, threshold = inputs.distances, settings["threshold"]
    if threshold is None:
        return find_partition(matrix, settings["clusters"], inputs.progress)
    return Partition(_assign_labels(matrix.values, matrix.rows, matrix.get_inclusive_limit(threshold))[0], threshold)


def find_partition(matrix: Submatrix, count: int, progress: Progress = ignore_progress) -> Partition:
    """Return the greedy partition whose cluster count is closest to `count`.

    Its threshold is the midpoint of the range of distances that give the same partition.
    """
    low, high = 0.0, matrix.get_inclusive_limit(np.inf)
    partitions: list[Partition] = []
    while low <= high:
        progress("Searching for the distance", 1 - 0.8 ** len(partitions))
        labels, max_inside, min_outside = _assign_labels(matrix.values, matrix.rows, (low + high) / 2)
        partitions.append(Partition(labels, (max_inside + min(min_outside, matrix.far)) / 2))
        if labels.max() + 1 == count:
            break
        low, high = (min_outside, high) if labels.max() + 1 > count else (low, float(np.nextafter(max_inside, -1)))
    return min(partitions, key=lambda partition: abs(partition.labels.max() + 1 - count))


@compile_kernel
def _assign_labels(values: DistanceArray, rows: Indices, limit: float) -> tuple[Indices, float, float]:
    """Return the labels, the maximum pivot distance within `limit`, and the minimum pivot distance above it."""
    labels, unassigned = np.empty(len(rows), np.intp), np.arange(len(rows))
    remaining_count = len(rows)
    label = 0
    max_inside = 0.0
    min_outside = np.inf
    while remaining_count:
        pivot, write_index = rows[unassigned[0]], 0
        labels[unassigned[0]] = label
        for read_index in range(1, remaining_count):
            index = unassigned[read_index]
            value = values[pivot, rows[index]]
            if value <= limit:
                labels[index], max_inside = label, max(max_inside, value)
            else:
                unassigned[write_index] = index
                write_index += 1
                if value < min_outside:
                    min_outside = value
        remaining_count, label = write_index, label + 1
    return labels, max_inside, min_outside
