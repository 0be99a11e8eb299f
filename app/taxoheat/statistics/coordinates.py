"""Principal coordinates (Gower 1966).

A large set is decomposed on landmarks, and every entry is then projected by Gower's formula for an added point. That is
exact for Euclidean distances that the landmarks span. An infinite distance counts as `far_distance`. An unknown
distance to a landmark is imputed from the entry's nearest landmark or, if there is none, by the mean.
"""

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import Distances
from taxoheat.statistics.sampling import filter_covered

LANDMARK_COUNT = 1000
_PROGRESS_LABEL = "Principal coordinates"


def _compute_squared_distances(distances: Distances, rows: Indices, landmarks: Indices) -> Float64Array:
    return np.minimum(distances.get_block(rows, landmarks).astype(float) / distances.far_distance, 1) ** 2


def _impute_unknown(squares: Float64Array, landmark_squares: Float64Array) -> Float64Array:
    is_unknown = np.isnan(squares)
    nearest = np.where(is_unknown, np.inf, squares).argmin(1)
    estimates = np.where(is_unknown.all(1, keepdims=True), landmark_squares.mean(0), landmark_squares[nearest])
    return np.where(is_unknown, estimates, squares)


def compute_principal_coordinates(
    distances: Distances, entries: Indices, dimensions: int, progress: Progress = ignore_progress
) -> tuple[Float64Array, Float64Array]:
    """Return the points, of shape (entries, dimensions), and each axis's fraction of the sum of positive eigenvalues.

    An axis without a positive eigenvalue is all 0.
    """
    progress(_PROGRESS_LABEL, 0.0)
    candidates = filter_covered(distances, entries)
    id_order = np.array(sorted(candidates.tolist() or entries[:1].tolist(), key=distances.ids.__getitem__))
    landmarks = id_order[np.sort(np.random.default_rng(0).permutation(len(id_order))[:LANDMARK_COUNT])]
    squares = _compute_squared_distances(distances, landmarks, landmarks)
    landmark_squares = np.where(np.isnan(squares), np.nanmean(squares), squares)
    means = landmark_squares.mean(0)
    values, vectors = np.linalg.eigh(-(landmark_squares - means - means[:, None] + means.mean()) / 2)
    positive = np.flatnonzero(values > 1e-7 * max(values[-1], 1e-30))[::-1]
    axis_indices = positive[:dimensions]
    axes = vectors[:, axis_indices] / np.sqrt(values[axis_indices])
    axes *= np.sign(axes[np.abs(axes).argmax(0), np.arange(len(axis_indices))])  # an eigenvector's sign is arbitrary
    points, variance_fractions = np.zeros((len(entries), dimensions)), np.zeros(dimensions)
    variance_fractions[: len(axis_indices)] = values[axis_indices] / values[positive].sum()

    def project_chunk(start: int, stop: int) -> None:
        rows = _impute_unknown(_compute_squared_distances(distances, entries[start:stop], landmarks), landmark_squares)
        points[start:stop, : len(axis_indices)] = (means - rows) @ axes * distances.far_distance / 2

    run_parallel_chunks(project_chunk, len(entries), _PROGRESS_LABEL, progress)
    return points, variance_fractions
