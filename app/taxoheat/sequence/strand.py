"""The strand of each DNA sequence relative to its marker, from the 12-mers that it shares with a sample.

Each occurrence of a k-mer increments its counter, and decrements that of its reverse complement. The sign of a counter
then gives the strand on which the marker has that k-mer. No alignment is needed, and the cost is linear.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import ByteArray, Indices, Int32Array, Mask, sample_evenly
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import Sequences
from taxoheat.sequence.kmers import INVALID_KMER, compute_kmer_codes, encode_states

_KMER_LENGTH = 12
_SAMPLE_BASE_COUNT = 1_000_000
_MAX_SAMPLE_SIZE = 2_000
_MAX_ITERATIONS = 3
_COMMON_FRACTION, _MIN_COMMON_COUNT = 0.02, 5
"""A k-mer is common in the marker if it occurs in this fraction, and this number, of the sampled sequences."""
_MIN_KMER_COUNT = 24  # more k-mers than a single primer contributes
_EARLY_STOP_COUNT = 200
"""After this many common k-mers on one strand, the rest of a sequence is skipped."""
_CHUNK_SIZE = 256  # the number of k-mers that are encoded at a time
_SHARED, _COMMON, _WEIGHT = range(3)


@dataclass(frozen=True, eq=False)
class KmerSummary:
    """The k-mer evidence for each entry. Each mask has the shape (entries,).

    Attributes
    ----------
    is_reversed : clearly on the opposite strand to most of the marker
    is_core : has many of the marker's common k-mers, on either strand
    is_related : shares many k-mers, common or not, with the sample
    is_forward : shares more k-mers than its reverse complement does
    typical_entry : the sampled entry that shares the most
    """

    is_reversed: Mask
    is_core: Mask
    is_related: Mask
    is_forward: Mask
    typical_entry: int


def summarise_kmers(sequences: Sequences, progress: Progress) -> KmerSummary:
    count = len(sequences)
    lengths = np.array([len(residues) for residues in sequences.residues])
    eligible = np.flatnonzero(lengths <= 10 * np.median(lengths))
    sample = sample_evenly(
        eligible, min(_MAX_SAMPLE_SIZE, 1 + int(_SAMPLE_BASE_COUNT / (1 + lengths[eligible].mean())))
    ).tolist()
    common_threshold = max(_MIN_COMMON_COUNT, int(_COMMON_FRACTION * len(sample)))
    sample_kmers = {
        entry: [
            compute_kmer_codes(encode_states(sequences, entry, reverse), 4, _KMER_LENGTH) for reverse in (False, True)
        ]
        for entry in sample
    }
    counters = np.zeros(4**_KMER_LENGTH, np.int32)
    counts = np.zeros((count, 2, 3), np.int64)
    signs = np.zeros(count, np.int64)

    def add_entry(entry: int, delta: int) -> None:
        kmers, reverse_kmers = sample_kmers[entry]
        _add_kmers(kmers, reverse_kmers, counters, delta)

    def count_entry(entry: int) -> None:
        counts[entry] = 0
        _count_votes(sample_kmers[entry][0], counters, common_threshold, 0, counts[entry])

    # Each entry is oriented to the strand of the previous ones, so that a reversed group cannot support itself.
    for entry in sample:
        count_entry(entry)
        signs[entry] = -1 if _is_reverse_favoured(counts[entry]) else 1
        add_entry(entry, signs[entry])
    if signs.sum() < 0:
        counters *= -1
        signs *= -1
    for _ in range(_MAX_ITERATIONS):
        previous_signs = signs.copy()
        for entry in sample:
            add_entry(entry, -signs[entry])
            count_entry(entry)
            signs[entry] = -1 if _is_clearly_reversed(counts[entry]) else 1
            add_entry(entry, signs[entry])
        if np.array_equal(signs, previous_signs):
            break
    for entry in np.flatnonzero(signs == 0).tolist():
        if entry % 1024 == 0:
            progress("Comparing k-mers", entry / count)
        letters = np.frombuffer(sequences.residues[entry], np.uint8)
        _count_votes_until_decided(letters, sequences.state_table, counters, common_threshold, counts[entry])
    weights = counts[sample, :, _WEIGHT].max(axis=1)
    return KmerSummary(
        is_reversed=_is_clearly_reversed(counts),
        is_core=_has_dominant_strand(counts[..., _COMMON]),
        is_related=_has_dominant_strand(counts[..., _SHARED]),
        is_forward=counts[:, 0, _SHARED] >= counts[:, 1, _SHARED] + _MIN_KMER_COUNT,
        typical_entry=sample[weights.argmax()],
    )


def _has_dominant_strand(kmer_counts: NDArray[np.int64]) -> Mask:
    """Return whether one strand has clearly more k-mers than the other, whose count estimates the random background."""
    return kmer_counts.max(axis=-1) >= 2 * kmer_counts.min(axis=-1) + _MIN_KMER_COUNT


def _is_reverse_favoured(counts: NDArray[np.int64]) -> Mask:
    forward, backward = counts[..., 0, :], counts[..., 1, :]
    by_common = (backward[..., _COMMON] >= _MIN_KMER_COUNT) & (backward[..., _WEIGHT] > 2 * forward[..., _WEIGHT])
    by_any = backward[..., _SHARED] >= 2 * forward[..., _SHARED] + _MIN_KMER_COUNT
    return by_common | (by_any & (backward[..., _WEIGHT] > forward[..., _WEIGHT]))


def _is_clearly_reversed(counts: NDArray[np.int64]) -> Mask:
    """Return the reversed entries. An inverted repeat does not reverse one that agrees with its closest relatives."""
    return _is_reverse_favoured(counts) & (counts[..., 1, _SHARED] > 5 * counts[..., 0, _SHARED])


@compile_kernel
def _add_kmers(kmers: Indices, reverse_kmers: Indices, counters: Int32Array, delta: int) -> None:
    for position, kmer in enumerate(kmers):
        if kmer != INVALID_KMER:
            counters[kmer] += delta
            counters[reverse_kmers[-1 - position]] -= delta


@compile_kernel
def _count_votes(
    kmers: Indices, counters: Int32Array, common_threshold: int, limit: int, counts: NDArray[np.int64]
) -> bool:
    """Add the counters of `kmers` to `counts`. With a `limit`, stop and return True at that many common k-mers.

    `counts` is indexed by strand (forward, reverse) and statistic (shared k-mers, common k-mers, sum of counters).
    """
    for kmer in kmers:
        net = counters[kmer] if kmer != INVALID_KMER else 0
        strand = 1 if net < 0 else 0
        counts[strand, _SHARED] += net != 0
        counts[strand, _COMMON] += abs(net) >= common_threshold
        counts[strand, _WEIGHT] += abs(net)
        if limit and counts[strand, _COMMON] >= limit:
            return True
    return False


@compile_kernel
def _count_votes_until_decided(
    letters: ByteArray, state_table: ByteArray, counters: Int32Array, common_threshold: int, counts: NDArray[np.int64]
) -> None:
    for start in range(0, len(letters), _CHUNK_SIZE):
        states = state_table[letters[start : start + _CHUNK_SIZE + _KMER_LENGTH - 1]]
        kmers = compute_kmer_codes(states, 4, _KMER_LENGTH)
        if _count_votes(kmers, counters, common_threshold, _EARLY_STOP_COUNT, counts):
            return
