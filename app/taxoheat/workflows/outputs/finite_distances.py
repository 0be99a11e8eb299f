"""Distances for formats that accept only finite numbers."""

import numpy as np

from taxoheat.core.limits import check_matrix_size
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix
from taxoheat.statistics import dense_rows


def with_finite_distances(
    matrix: DistanceMatrix, progress: Progress = ignore_progress
) -> tuple[DistanceMatrix, tuple[str, ...]]:
    """Return `matrix` with unknown and infinite distances replaced as the tree methods replace them, and a notice."""
    pair_count = sum(np.count_nonzero(~np.isfinite(row)) for row in matrix.values) // 2
    if not pair_count:
        return matrix, ()
    check_matrix_size(len(matrix))
    rows = dense_rows.build_dense_rows(matrix.values, np.arange(len(matrix)), matrix.far_distance, progress)
    values = np.empty_like(matrix.values)
    for index, row in enumerate(values):
        row[:] = dense_rows.fetch_row(rows, index, row)
    notice = (
        f"The format cannot hold a distance that is unknown or too far ({pair_count:,} pairs). Those too far were "
        "written "
        f"as {matrix.far_distance:.4g}, and unknown ones were estimated through the nearest neighbours."
    )
    return DistanceMatrix(matrix.ids, values), (notice,)
