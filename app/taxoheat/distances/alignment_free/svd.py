"""Distances between k-mer counts, reduced by singular value decomposition (Santos et al. 2011).

With the k-mers-by-entries matrix A = UΣVᵀ, an entry's coordinates at rank k are its column of ΣₖVₖᵀ. The paper searches
for a rank and has no default. The first singular value mostly reflects what all the entries share, so ours is the
minimum rank that holds 90% of the sum of the others' squares. A DNA k-mer and its reverse complement count as one, so
that the strand does not matter.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Mask
from taxoheat.core.background_call import call_in_background
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.tiling.tiles import DistanceBlock, Tiling
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import Sequences
from taxoheat.sequence.kmers import extract_kmers, resolve_kmer_length

MAX_SVD_RANK = 10_000
_ROW_BATCH_SIZE = 512
_RELATIVE_TOLERANCE = 1e-12
"""A sum of squares below this fraction of its largest term counts as zero."""


@dataclass(frozen=True, eq=False)
class KmerDecomposition:
    singular_values: NDArray[np.float64]  # the positive values, in descending order
    points: NDArray[np.float64]  # shape (entries, `full_rank`)
    has_no_kmers: Mask

    @property
    def full_rank(self) -> int:
        return len(self.singular_values)

    @property
    def default_rank(self) -> int:
        cumulative_squares = np.cumsum(self.singular_values[1:] ** 2)
        return (
            2 + int(np.searchsorted(cumulative_squares, 0.9 * cumulative_squares[-1])) if len(cumulative_squares) else 1
        )


def get_decomposition(
    sequences: Sequences, word: int | None = None, progress: Progress = ignore_progress
) -> KmerDecomposition:
    """Return the SVD of the counts of k-mers of length `word`, which is cached with `sequences`."""
    word = resolve_kmer_length(sequences, word)
    return sequences.get_cached("decomposition", word, partial(_compute_decomposition, sequences, word, progress))


def _compute_decomposition(sequences: Sequences, kmer_length: int, progress: Progress) -> KmerDecomposition:
    """Compute the SVD from the eigenvectors of the smaller of AᵀA and AAᵀ, so that the counts are never fully dense."""
    counts = extract_kmers(sequences, kmer_length, progress, canonical=not sequences.is_protein).to_count_matrix()
    counts = counts[:, np.flatnonzero(counts.sum(axis=0))]
    entry_count, kmer_count = counts.shape
    if min(entry_count, kmer_count) > MAX_SVD_RANK:
        raise InputError(
            f"{entry_count:,} entries with {kmer_count:,} different words are too many to decompose: "
            f"one of the two must be at most {MAX_SVD_RANK:,}. Choose a shorter word"
        )
    tall = counts if entry_count > kmer_count else counts.T.tocsr()
    starts = range(0, tall.shape[0], _ROW_BATCH_SIZE)
    gram = np.zeros((tall.shape[1],) * 2)
    for start in starts:
        progress("Comparing word counts", start / tall.shape[0])
        band = tall[start : start + _ROW_BATCH_SIZE].toarray()
        gram += band.T @ band
    squares, vectors = call_in_background(lambda: np.linalg.eigh(gram), "Decomposing", progress)
    order = np.flatnonzero(squares > _RELATIVE_TOLERANCE * squares[-1])[::-1]
    singular_values, vectors = np.sqrt(squares[order]), vectors[:, order]
    if tall is counts:
        points = np.empty((entry_count, len(order)))
        for start in starts:
            progress("Decomposing", start / entry_count)
            points[start : start + _ROW_BATCH_SIZE] = counts[start : start + _ROW_BATCH_SIZE].toarray() @ vectors
    else:
        points = vectors * singular_values
    points.flags.writeable = False
    return KmerDecomposition(singular_values, points, np.diff(counts.indptr) == 0)


def compute_svd_distances(
    sequences: Sequences,
    word: int | None = None,
    rank: int | None = None,
    cosine: bool = False,
    progress: Progress = ignore_progress,
) -> DistanceMatrix:
    (values,) = build_svd_tiling(sequences, word, rank, cosine, progress).compute_matrices(progress)
    return DistanceMatrix(sequences.ids, values)


def build_svd_tiling(
    sequences: Sequences, word: int | None, rank: int | None, cosine: bool, progress: Progress
) -> Tiling:
    """Return the tiling at `rank`, limited to the full rank. An entry without a k-mer has NaN distances."""
    decomposition = get_decomposition(sequences, word, progress)
    points = np.ascontiguousarray(decomposition.points[:, : rank or decomposition.default_rank])
    squares = np.einsum("ij,ij->i", points, points)
    # At a low rank an entry may project onto the origin, where it has no direction.
    squares[decomposition.has_no_kmers | (cosine & (squares <= _RELATIVE_TOLERANCE**2 * squares.max()))] = np.nan
    return Tiling(partial(_compute_tile, points, squares, cosine), len(sequences), "Distances")


def _compute_tile(
    points: DistanceBlock, squares: DistanceBlock, cosine: bool, rows: range, columns: range
) -> list[DistanceBlock]:
    products = points[rows] @ points[columns].T
    if cosine:
        distances = 1 - products / np.sqrt(np.outer(squares[rows], squares[columns]))
        return [np.where(distances < _RELATIVE_TOLERANCE, 0, distances)]
    total = np.add.outer(squares[rows], squares[columns])
    distances = total - 2 * products
    return [np.sqrt(np.where(distances < _RELATIVE_TOLERANCE * total, 0, distances))]
