"""In-memory distances among a subset of entries, for the methods that need every pair."""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import FLOAT32_RELATIVE_TOLERANCE, DistanceArray, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix, Distances


class Submatrix(NamedTuple):
    """The distances among `rows` of the square array `values`. A row index is an index into `rows`."""

    values: DistanceArray
    rows: Indices
    far: float

    @property
    def max_threshold(self) -> float:
        """The upper limit of a threshold, so that it excludes the infinite distances that `far` replaces."""
        return self.far * 0.999

    def get_row(self, index: int) -> DistanceArray:
        """Return the distances from row `index` to all rows. `rows` must be ascending."""
        full_row = self.values[self.rows[index]]
        return full_row if len(self.rows) == len(full_row) else full_row[self.rows]

    def get_inclusive_limit(self, threshold: float) -> float:
        """Return a limit that includes distances equal to `threshold` within float32 precision, and excludes `far`."""
        return min(threshold * (1 + FLOAT32_RELATIVE_TOLERANCE), self.max_threshold)


def build_size_error(method: str, entry_count: int) -> InputError:
    return InputError(
        f"{method} needs every distance in memory, and {entry_count:,} entries are too many "
        f"({4 * entry_count**2 / 1e9:,.1f} GB). Run it on one taxon or on a selection"
    )


def load_dense_matrix(
    method: str, distances: Distances, entries: Indices | None = None, progress: Progress = ignore_progress
) -> DistanceMatrix:
    """Return the matrix of `entries` (default: all). Raise `InputError`, naming `method`, if it exceeds memory."""
    try:
        return distances.to_dense(entries, progress)
    except InputError as error:
        raise build_size_error(method, len(distances if entries is None else entries)) from error


def build_submatrix(distances: Distances, entries: Indices, progress: Progress = ignore_progress) -> Submatrix:
    """Return the distances among `entries`: a dense matrix is referenced without a copy, and others are computed."""
    if isinstance(distances, DistanceMatrix):
        return Submatrix(distances.values, entries, distances.far_distance)
    matrix = load_dense_matrix("Clustering", distances, entries, progress)
    return Submatrix(matrix.values, np.arange(len(entries)), distances.far_distance)
