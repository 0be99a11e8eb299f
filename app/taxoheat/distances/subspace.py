"""Aligned sequences as vectors, and the subspaces that they span (Wallace et al. 2015).

The paper does not say how a sequence becomes a vector. We use one-hot encoding, in which a gap or an ambiguity is all
zeros. Local subspace affinity is Yan and Pollefeys's (2006). The paper fixes the subspaces' rank at 7. We estimate it
for each, since a neighbourhood of nearly identical sequences has no seventh direction but noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from taxoheat.core.arrays import ByteArray, DistanceArray, Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.tiling.tiles import run_tiles
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment

DEFAULT_KAPPA = 1e-4
_PROJECTION_KAPPA = 0.01
_LOCAL_KAPPA = 0.1
DEFAULT_ENERGY_FRACTION = 0.9
DEFAULT_NEIGHBOUR_COUNT = 6
MIN_RESIDUE_COUNT = 10  # a sequence with fewer unambiguous residues counts as empty
MAX_NEIGHBOUR_COUNT = 30
MAX_PROJECTION = 300
MAX_VECTOR_COUNT = 6000  # the decomposition takes cubic time in the vector count
_RELATIVE_TOLERANCE = 1e-10
"""A squared singular value below this fraction of the largest counts as zero."""
_SITE_BATCH_SIZE = 512
INITIAL_AXIS_COUNT = 40
"""The number of singular vectors that are computed first. More follow only if they are needed."""
MIN_LANCZOS_RATIO = 20
"""The minimum number of entries per requested singular value for Lanczos's method, in place of a full decomposition."""


def compute_effective_rank(squares: Float64Array, kappa: float = DEFAULT_KAPPA) -> Indices:
    """Return the rank by equation 2.1, for squared singular values `squares` that descend along the last axis.

    The value after the last is taken as 0.
    """
    next_squares = np.concatenate([squares[..., 1:], np.zeros_like(squares[..., :1])], axis=-1)
    cost = next_squares / np.maximum(squares.cumsum(-1), 1e-300) + kappa * np.arange(1, squares.shape[-1] + 1)
    return cost.argmin(-1) + 1


def compute_energy_rank(squares: Float64Array, fraction: float = DEFAULT_ENERGY_FRACTION) -> int:
    """Return the minimum rank that holds `fraction` of the sum of the squared singular values `squares`."""
    return int(np.searchsorted(squares.cumsum(), fraction * squares.sum() * (1 - 1e-12))) + 1


def encode_one_hot(states: ByteArray, alphabet_size: int) -> NDArray[np.float32]:
    return (states[:, :, None] == np.arange(alphabet_size)).reshape(len(states), -1).astype(np.float32)


def check_vector_count(count: int) -> None:
    if count > MAX_VECTOR_COUNT:
        raise InputError(f"a subspace fit accepts at most {MAX_VECTOR_COUNT:,} entries, got {count:,}")


def compute_gram_matrix(alignment: Alignment, progress: Progress = ignore_progress) -> Float64Array:
    """Return the dot products of the one-hot vectors: for each pair, the number of sites at which they agree."""
    check_vector_count(len(alignment))
    states, products = alignment.to_states(), np.zeros((len(alignment),) * 2, np.float32)
    states[np.count_nonzero(states != UNKNOWN_STATE, axis=1) < MIN_RESIDUE_COUNT] = UNKNOWN_STATE
    states = states[:, (states != UNKNOWN_STATE).any(0)]
    for start in range(0, states.shape[1], _SITE_BATCH_SIZE):
        progress("Encoding the sequences", start / states.shape[1])
        vectors = encode_one_hot(states[:, start : start + _SITE_BATCH_SIZE], len(alignment.alphabet))
        products += vectors @ vectors.T
    return products.astype(float)


def _compute_spectrum(
    products: Float64Array, max_count: int | None = None, progress: Progress = ignore_progress
) -> tuple[Float64Array, Float64Array]:
    """Return the nonzero squared singular values, in descending order, and their left singular vectors.

    For a large matrix, return only the first `max_count`, by Lanczos's method, which is then much faster.
    """
    if max_count is None or len(products) < MIN_LANCZOS_RATIO * max_count:
        squares, left = np.linalg.eigh(products)
    else:

        def apply_matrix(vector: Float64Array) -> Float64Array:
            progress("Projecting", 0.0)
            return products @ vector

        start = np.random.default_rng(0).normal(size=len(products))
        squares, left = eigsh(
            LinearOperator(products.shape, apply_matrix, dtype=float), max_count, which="LA", v0=start
        )
    nonzero = np.flatnonzero(squares > _RELATIVE_TOLERANCE * squares[-1])[::-1]
    return squares[nonzero], left[:, nonzero]


@dataclass(frozen=True, eq=False)
class Subspace:
    """A fitted subspace. The rows of `basis` are its `svd_rank` right singular vectors: none for empty sequences."""

    squares: Float64Array
    svd_rank: int
    energy_rank: int
    basis: NDArray[np.float32]


def check_kappa(kappa: float) -> None:
    if not 0 < kappa <= 1:
        raise InputError(f"kappa must be above 0 and at most 1, got {kappa:g}")


def fit_subspace(alignment: Alignment, kappa: float = DEFAULT_KAPPA) -> Subspace:
    check_kappa(kappa)
    squares, left = _compute_spectrum(compute_gram_matrix(alignment))
    svd_rank, energy_rank = (
        (int(compute_effective_rank(squares, kappa)), compute_energy_rank(squares)) if len(squares) else (0, 0)
    )
    weights, states = (left[:, :svd_rank] / np.sqrt(squares[:svd_rank])).T.astype(np.float32), alignment.to_states()
    blocks = (states[:, start : start + _SITE_BATCH_SIZE] for start in range(0, states.shape[1], _SITE_BATCH_SIZE))
    return Subspace(
        squares,
        svd_rank,
        energy_rank,
        np.hstack([weights @ encode_one_hot(block, len(alignment.alphabet)) for block in blocks]),
    )


def compute_smallest_angles(
    bases: Sequence[NDArray[np.float32]], progress: Progress = ignore_progress
) -> DistanceArray:
    """Return the smallest principal angle between each pair of `bases`, in degrees."""
    svd_ranks, stacked = np.array([len(basis) for basis in bases]), np.vstack(bases)
    stacked, starts = stacked[:, stacked.any(0)].astype(float), svd_ranks.cumsum() - svd_ranks
    stacked /= np.linalg.norm(stacked, axis=1, keepdims=True)
    angles = np.zeros((len(bases),) * 2, np.float32)
    for index in range(1, len(bases)):
        progress("Principal angles", (index / len(bases)) ** 2)
        cosines = stacked[: starts[index]] @ stacked[starts[index] : starts[index] + svd_ranks[index]].T
        for svd_rank in np.unique(svd_ranks[:index]):
            others = np.flatnonzero(svd_ranks[:index] == svd_rank)
            largest = np.linalg.svd(cosines[starts[others, None] + np.arange(svd_rank)], compute_uv=False)[:, 0]
            angles[index, others] = angles[others, index] = np.degrees(np.arccos(np.minimum(largest, 1)))
    return angles


def _normalise_rows(points: Float64Array) -> Float64Array:
    return points / np.maximum(np.linalg.norm(points, axis=-1, keepdims=True), 1e-300)


def _project_to_sphere(
    products: Float64Array,
    projection: int | None,
    cluster_count: int | None,
    dimensions_per_cluster: int,
    progress: Progress,
) -> Float64Array:
    """Return points on the unit sphere, with at least `dimensions_per_cluster` dimensions for each cluster.

    The vectors are normalised first, because long genes would otherwise dominate every axis.
    """
    lengths = np.sqrt(products.diagonal())
    cosines, axis_count = products / lengths / lengths[:, None], max(INITIAL_AXIS_COUNT, (projection or 0) + 1)
    while True:
        squares, left = _compute_spectrum(cosines, axis_count, progress)
        svd_rank = projection or _choose_projection_rank(squares, len(cosines), cluster_count, dimensions_per_cluster)
        # The first cost of equation 2.1 bounds the effective rank, since each further rank costs kappa more.
        required_count = (
            svd_rank if len(squares) < 2 else max(svd_rank, int(1 + squares[1] / squares[0] / _PROJECTION_KAPPA))
        )
        if len(squares) != axis_count or required_count < axis_count:
            return _normalise_rows(left[:, :svd_rank] * np.sqrt(squares[:svd_rank]))
        axis_count = max(required_count + 1, min(2 * axis_count, MAX_PROJECTION + 1))


def _choose_projection_rank(
    squares: Float64Array, total: float, cluster_count: int | None, dimensions_per_cluster: int
) -> int:
    """Return the projection's rank. `squares` may be only the largest of the values that sum to `total`."""
    min_svd_rank = max(
        2,
        dimensions_per_cluster
        * (cluster_count or compute_energy_rank(np.append(squares, max(0, total - squares.sum())))),
    )
    return min(max(int(compute_effective_rank(squares, _PROJECTION_KAPPA)), min_svd_rank), MAX_PROJECTION)


def _fit_local_bases(
    points: Float64Array, neighbour_count: int, svd_rank: int | None
) -> tuple[NDArray[np.float32], Indices]:
    """Return each point's basis, as (points, maximum rank, dimensions) padded with zero rows, and each point's rank."""
    # Neighbours are by angle, and a point is its own first one even among duplicates.
    similarities = np.abs(points @ points.T).round(9)
    midpoint = (1 + similarities.min(1, keepdims=True)) / 2
    np.fill_diagonal(similarities, 2)
    neighbour_indices = np.argsort(-similarities, axis=1, kind="stable")[:, : neighbour_count + 1]
    # In a small group the last neighbours are unrelated, about as distant as any point. They are dropped.
    is_near = np.take_along_axis(similarities, neighbour_indices, 1) >= (0 if svd_rank else midpoint)
    _, singular, right = np.linalg.svd(points[neighbour_indices] * is_near[:, :, None], full_matrices=False)
    squares = singular**2
    svd_ranks = np.minimum(
        svd_rank or compute_effective_rank(squares, _LOCAL_KAPPA),
        (squares > _RELATIVE_TOLERANCE * squares[:, :1]).sum(1),
    )
    is_within_svd_rank = np.arange(svd_ranks.max()) < svd_ranks[:, None]
    return (right[:, : svd_ranks.max()] * is_within_svd_rank[:, :, None]).astype(np.float32), svd_ranks


def compute_local_distances(
    products: Float64Array,
    projection: int | None = None,
    subspace_rank: int | None = None,
    neighbours: int | None = None,
    clusters: int | None = None,
    progress: Progress = ignore_progress,
) -> DistanceArray:
    """Return 1 − affinity for the vectors with the dot products `products`. A zero vector has NaN distances."""
    usable = np.flatnonzero(products.diagonal() > 0)
    if len(usable) < 2:
        raise InputError(
            f"subspaces require at least 2 sequences with {MIN_RESIDUE_COUNT} unambiguous residues, got {len(usable)}"
        )
    progress("Projecting", 0.0)
    points = _project_to_sphere(products[np.ix_(usable, usable)], projection, clusters, subspace_rank or 1, progress)
    if neighbours is None:  # a neighbourhood should fit into a cluster of half the mean size
        neighbours = max(
            min(DEFAULT_NEIGHBOUR_COUNT, len(usable) // (2 * (clusters or 2)) - 1), (subspace_rank or 1) - 1
        )
    progress("Fitting subspaces", 0.0)
    bases, svd_ranks = _fit_local_bases(points, neighbours, subspace_rank)

    def compute_tile(rows: range, columns: range) -> list[Float64Array]:
        # The squared cosines of the principal angles add up to those between the two bases' vectors.
        # In single precision, the result would depend on how many threads the BLAS has.
        row_bases, column_bases = bases[rows].astype(float), bases[columns].astype(float)
        cosines = np.tensordot(row_bases, column_bases, (2, 2))
        sines = np.minimum.outer(svd_ranks[rows], svd_ranks[columns]) - (cosines**2).sum((1, 3))
        return [-np.expm1(-np.where(sines < 1e-5, 0, sines))]

    (usable_distances,) = run_tiles(compute_tile, len(usable), "Affinities", progress, tile_size=128)
    values = np.full(products.shape, np.nan, np.float32)
    values[np.ix_(usable, usable)] = usable_distances
    np.fill_diagonal(values, 0)
    return values


def compute_subspace_distances(
    alignment: Alignment, progress: Progress = ignore_progress, **settings: int | None
) -> DistanceMatrix:
    """Return the matrix of `compute_local_distances` with `settings`. A setting of None is estimated."""
    values = compute_local_distances(compute_gram_matrix(alignment, progress), progress=progress, **settings)
    return DistanceMatrix(alignment.ids, values)
