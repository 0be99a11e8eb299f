"""Silhouettes (Rousseeuw 1987). Unknown distances are excluded from the means.

scikit-learn's implementation rejects unknown and infinite distances, and would need a copy of the matrix for a subset.
"""

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.statistics.submatrix import Submatrix


def compute_silhouettes(
    matrix: Submatrix, labels: Indices, progress: Progress = ignore_progress, indices: Indices | None = None
) -> NDArray[np.float64]:
    """Return the silhouette width, from -1 to 1, of each of `indices` (default: all).

    It is 0 for a singleton, and for an entry with no known distance to another cluster.
    """
    selected = np.arange(len(labels)) if indices is None else indices
    widths, cluster_count = np.zeros(len(selected)), int(labels.max()) + 1

    def fill_chunk(start: int, stop: int) -> None:
        _fill_widths(*matrix, labels, cluster_count, selected[start:stop], widths[start:stop])

    run_parallel_chunks(fill_chunk, len(selected), "Silhouette", progress)
    return widths


@compile_kernel
def _fill_widths(
    values: DistanceArray,
    rows: Indices,
    far: float,
    labels: Indices,
    cluster_count: int,
    indices: Indices,
    widths: NDArray[np.float64],
) -> None:
    for position, a in enumerate(indices):
        totals, known_counts = np.zeros(cluster_count), np.zeros(cluster_count)
        for b in range(len(rows)):
            value = values[rows[a], rows[b]]
            if a != b and not np.isnan(value):
                totals[labels[b]] += min(value, far)
                known_counts[labels[b]] += 1
        own_label, between = labels[a], np.inf
        for label in range(cluster_count):
            if label != own_label and known_counts[label]:
                between = min(between, totals[label] / known_counts[label])
        if known_counts[own_label] and between < np.inf:
            within = totals[own_label] / known_counts[own_label]
            widths[position] = (between - within) / max(between, within) if between != within else 0.0
