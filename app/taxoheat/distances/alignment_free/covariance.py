"""The covariance distance between sets of sequences (Daoud 2019).

A set's signature is the covariance of its sequences' transformed k-mer counts, for which we divide by n − 1. The
distance is the largest magnitude among the eigenvalues of the difference of two signatures. The paper writes the
magnitude of the largest, which is not symmetric.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Float64Array
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.tiling.tiles import run_tiles
from taxoheat.model.distances import MAX_DISTANCE, DistanceMatrix
from taxoheat.model.sequences import SEGMENT_SEPARATOR, UNKNOWN_STATE, Sequences
from taxoheat.sequence.kmers import INVALID_KMER, compute_kmer_codes

type CountTransform = Callable[[Float64Array], Float64Array]
"""The paper's φ: from a set's counts, as (sequences, k-mers), to (sequences, features)."""

MAX_LENGTH_FACTOR = 200
_MAX_VOCABULARY_SIZE = 8000
_MAX_CELL_COUNT = 150_000_000
_TILE_CELL_COUNT = 1_000_000
SAMPLING_CHUNK_SIZE = 1 << 20
"""The number of residues that are redrawn at a time, which bounds the memory use."""


def _count_kmers(states: NDArray[np.uint8], alphabet_size: int, kmer_length: int) -> Float64Array:
    codes = compute_kmer_codes(states, alphabet_size, kmer_length)
    return np.bincount(codes[codes != INVALID_KMER], minlength=alphabet_size**kmer_length).astype(float)


def _count_resampled_kmers(
    states: NDArray[np.uint8], alphabet_size: int, kmer_length: int, times: int, rng: np.random.Generator
) -> Float64Array:
    """Return the k-mer counts of a random sequence with this composition and `times` the length, divided by `times`."""
    valid_states = states[states != UNKNOWN_STATE]
    length, counts = len(valid_states) * times, np.zeros(alphabet_size**kmer_length)
    if kmer_length == 1 and length:
        return rng.multinomial(length, _count_kmers(valid_states, alphabet_size, 1) / len(valid_states)) / times
    sample = valid_states[:0]
    for start in range(0, length, SAMPLING_CHUNK_SIZE):
        sample = np.append(
            sample[len(sample) - kmer_length + 1 :], rng.choice(valid_states, min(SAMPLING_CHUNK_SIZE, length - start))
        )
        counts += _count_kmers(sample, alphabet_size, kmer_length)
    return counts / times


def iter_kmer_counts(
    sets: Sequences, kmer_length: int = 1, times: int | None = None, seed: int = 0
) -> Iterator[Float64Array]:
    """Yield each set's counts, as (sequences, k-mers) in alphabetical order. With `times`, resample the sequences."""
    alphabet_size = len(sets.alphabet)
    max_kmer_length = int(np.log(_MAX_VOCABULARY_SIZE + 1) / np.log(alphabet_size))
    if not 1 <= kmer_length <= max_kmer_length:
        raise InputError(f"ngram must be from 1 to {max_kmer_length} for this alphabet, got {kmer_length}")
    if times is not None and not 1 <= times <= MAX_LENGTH_FACTOR:
        raise InputError(f"times must be from 1 to {MAX_LENGTH_FACTOR}, got {times}")
    if times is not None and not seed >= 0:
        raise InputError(f"seed must be at least 0, got {seed}")
    singleton_ids = [
        name for name, residues in zip(sets.ids, sets.residues, strict=True) if SEGMENT_SEPARATOR not in residues
    ]
    if singleton_ids:
        raise InputError(
            f"each set must have at least 2 sequences. Sets with only one: {len(singleton_ids):,}, such as "
            f"'{singleton_ids[0]}'"
        )
    count_kmers = (
        _count_kmers
        if times is None
        else partial(_count_resampled_kmers, times=times, rng=np.random.default_rng([seed, times]))
    )
    for residues in sets.residues:
        yield np.array(
            [
                count_kmers(sets.state_table[np.frombuffer(sequence, np.uint8)], alphabet_size, kmer_length)
                for sequence in residues.split(SEGMENT_SEPARATOR)
            ]
        )


def _compute_factor(counts: Float64Array, transform: CountTransform | None) -> Float64Array:
    """Return F, with no more rows than columns, such that the signature is FᵀF."""
    features = np.asarray(transform(counts), float) if transform else counts
    if features.ndim != 2 or len(features) != len(counts) or not features.size or not np.isfinite(features).all():
        raise InputError(
            f"transform must return a row of finite numbers for each of {len(counts):,} sequences, "
            f"got shape {features.shape} with {np.count_nonzero(~np.isfinite(features)):,} non-finite values"
        )
    return np.asarray(np.linalg.qr((features - features.mean(0)) / np.sqrt(len(features) - 1), mode="r"))


def _subtract_signatures(signatures: Float64Array, rows: range, columns: range) -> Float64Array:
    return signatures[rows, None] - signatures[columns]


def _subtract_factored(factors: Float64Array, rows: range, columns: range) -> Float64Array:
    """Return the differences of signatures, each within the low-dimensional subspace that its two sets span."""
    stacked = np.concatenate(np.broadcast_arrays(factors[rows, None], factors[None, columns]), axis=2)
    row_factors, column_factors = np.split(np.linalg.qr(stacked.swapaxes(2, 3), mode="r"), 2, axis=3)
    is_equal = (factors[rows, None] == factors[columns]).all((2, 3), keepdims=True)
    return np.where(
        is_equal, 0, row_factors @ row_factors.swapaxes(2, 3) - column_factors @ column_factors.swapaxes(2, 3)
    )


def compute_covariance_distances(
    sets: Sequences,
    ngram: int = 1,
    square: bool = False,
    transform: CountTransform | None = None,
    times: int | None = None,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> DistanceMatrix:
    """Return the distances between `sets`. `transform` overrides `square`. A set without a k-mer has NaN distances."""
    set_factors, is_empty = list[Float64Array](), list[bool]()
    for counts in iter_kmer_counts(sets, ngram, times, seed):
        progress("Counting words", len(set_factors) / len(sets))
        set_factors.append(_compute_factor(counts, transform or (np.square if square else None)))
        is_empty.append(not counts.any())
        if set_factors[-1].shape[1] != set_factors[0].shape[1]:
            raise InputError(
                "transform must return the same number of features for every set, "
                f"got {set_factors[0].shape[1]:,} and {set_factors[-1].shape[1]:,}"
            )
        if 2 * set_factors[-1].size * len(sets) > _MAX_CELL_COUNT:
            raise InputError(f"ngram {ngram} needs too much memory for these sets; choose a lower value")
    height, feature_count = max(map(len, set_factors)), set_factors[0].shape[1]
    factors = np.array([np.pad(factor, ((0, height - len(factor)), (0, 0))) for factor in set_factors])
    if feature_count <= 2 * height:
        differences = partial(_subtract_signatures, factors.swapaxes(1, 2) @ factors)
    else:
        differences = partial(_subtract_factored, factors)
    unknown = np.where(is_empty, np.nan, 0)

    def compute_tile(rows: range, columns: range) -> list[Float64Array]:
        largest = np.abs(np.linalg.eigvalsh(differences(rows, columns))).max(2)
        if largest.max() > MAX_DISTANCE:
            raise InputError(
                f"distances must be at most {MAX_DISTANCE:g}, got {largest.max():g}; use untransformed counts"
            )
        return [largest + unknown[rows, None] + unknown[columns]]

    tile_size = min(128, 1 + isqrt(_TILE_CELL_COUNT // (feature_count * min(feature_count, 2 * height))))
    return DistanceMatrix(sets.ids, run_tiles(compute_tile, len(sets), "Covariance distances", progress, tile_size)[0])
