"""The overlapping k-mers of sequences. A k-mer that contains an ambiguity, or spans two sequences, is not counted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from taxoheat.core.arrays import Int32Array
from taxoheat.core.errors import InputError
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import UNKNOWN_STATE, Sequences, reverse_complement

INVALID_KMER = -1
MAX_KMER_LENGTH = 12
_MAX_DENSE_VOCABULARY_SIZE = 1 << 18


@dataclass(frozen=True, eq=False)
class EncodedKmers:
    """For each strand, the code of the k-mer at each position, below `vocabulary_size`, or `INVALID_KMER`."""

    strands: list[NDArray[np.int32]]
    vocabulary_size: int

    def join_strands(self, starts: NDArray[np.int64]) -> Int32Array:
        """Return an array of length `starts[-1]` with strand s at `starts[s]`, padded with `INVALID_KMER`."""
        joined = np.full(starts[-1], INVALID_KMER, np.int32)
        for start, strand in zip(starts, self.strands, strict=False):
            joined[start : start + len(strand)] = strand
        return joined

    def to_count_matrix(self) -> Any:
        """Return the counts as a sparse array of shape (strands, vocabulary_size)."""
        strand_counts = [np.unique(strand[strand != INVALID_KMER], return_counts=True) for strand in self.strands]
        kmers, counts = (np.concatenate(arrays) for arrays in zip(*strand_counts, strict=True))
        starts = np.cumsum([0, *(len(codes) for codes, _ in strand_counts)])
        return csr_array((counts.astype(float), kmers, starts), (len(strand_counts), self.vocabulary_size))


def resolve_kmer_length(sequences: Sequences, kmer_length: int | None) -> int:
    """Return `kmer_length`, or the papers' default: 3 for protein (8,000 k-mers) and 6 for DNA (4,096)."""
    return kmer_length or (3 if sequences.is_protein else 6)


def encode_states(sequences: Sequences, entry: int, reverse: bool = False) -> NDArray[np.uint8]:
    """Return the states of the sequence of `entry`, or with `reverse` of its reverse complement."""
    residues = sequences.residues[entry]
    return sequences.state_table.take(np.frombuffer(reverse_complement(residues) if reverse else residues, np.uint8))


def encode_strands(sequences: Sequences, both_strands: bool = False) -> list[NDArray[np.uint8]]:
    """Return the states of each of `sequences`. With `both_strands`, all the reverse complements follow."""
    sides = (False, True) if both_strands else (False,)
    return [encode_states(sequences, entry, reverse) for reverse in sides for entry in range(len(sequences))]


def _reverse_complement_states(states: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.where(states == UNKNOWN_STATE, states, 3 - states)[::-1].copy()


def extract_kmers(
    sequences: Sequences, kmer_length: int, progress: Progress, both_strands: bool = False, canonical: bool = False
) -> EncodedKmers:
    """Return the k-mers of `sequences`. With `canonical`, a DNA k-mer has the same code as its reverse complement."""
    kmers = encode_strand_kmers(
        encode_strands(sequences, both_strands), len(sequences.alphabet), kmer_length, progress, canonical
    )
    if sum((strand != INVALID_KMER).any() for strand in kmers.strands[: len(sequences)]) < min(2, len(sequences)):
        raise InputError(f"fewer than two sequences contain a word of {kmer_length} unambiguous residues")
    return kmers


def encode_strand_kmers(
    states: list[NDArray[np.uint8]], alphabet_size: int, kmer_length: int, progress: Progress, canonical: bool = False
) -> EncodedKmers:
    is_dense = alphabet_size**kmer_length <= _MAX_DENSE_VOCABULARY_SIZE
    strands: list[NDArray[Any]] = []
    for strand in states:
        progress("Counting k-mers", len(strands) / len(states))
        codes = compute_kmer_codes(strand, alphabet_size, kmer_length)
        if canonical:
            codes = np.minimum(
                codes, compute_kmer_codes(_reverse_complement_states(strand), alphabet_size, kmer_length)[::-1]
            )
        strands.append(codes.astype(np.int32 if is_dense else np.int64))
    if is_dense:
        return EncodedKmers(strands, alphabet_size**kmer_length)
    # Most long k-mers never occur, so only the observed ones get a code.
    observed_codes = np.unique(np.concatenate([[INVALID_KMER], *strands]))
    return EncodedKmers(
        [(np.searchsorted(observed_codes, strand) - 1).astype(np.int32) for strand in strands], len(observed_codes) - 1
    )


@compile_kernel
def compute_kmer_codes(states: NDArray[np.uint8], alphabet_size: int, kmer_length: int) -> NDArray[np.int64]:
    """Return the k-mer at each position of `states` as a number in base `alphabet_size`, or `INVALID_KMER`."""
    codes = np.empty(max(0, len(states) - kmer_length + 1), np.int64)
    code, valid_count, leading_weight = 0, 0, alphabet_size ** (kmer_length - 1)
    for end, state in enumerate(states):
        if valid_count == kmer_length:
            code, valid_count = code - leading_weight * states[end - kmer_length], valid_count - 1
        code, valid_count = (0, 0) if state == UNKNOWN_STATE else (code * alphabet_size + state, valid_count + 1)
        if end >= kmer_length - 1:
            codes[end - kmer_length + 1] = code if valid_count == kmer_length else INVALID_KMER
    return codes


@compile_kernel
def index_kmer_positions(kmers: Int32Array, last_positions: Int32Array) -> Int32Array:
    """Store each k-mer's last position in `last_positions[kmer + 1]`, and return each position's previous occurrence.

    `last_positions` must be filled with -1, which ends a list of occurrences. Its slot 0 is for `INVALID_KMER`.
    """
    previous_positions = np.empty(len(kmers), np.int32)
    for position, kmer in enumerate(kmers):
        if kmer != INVALID_KMER:
            previous_positions[position], last_positions[kmer + 1] = last_positions[kmer + 1], position
    return previous_positions


@compile_kernel
def clear_kmer_positions(kmers: Int32Array, last_positions: Int32Array) -> None:
    """Reset the slots that `index_kmer_positions` wrote for `kmers`."""
    for kmer in kmers:
        last_positions[kmer + 1] = -1
