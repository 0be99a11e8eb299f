"""Comparison of unaligned sequences in pairs, along the best chain on either strand.

Between two runs of a chain there is at most one gap, and the outer runs are extended until a sequence ends.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import ByteArray, Float64Array, Indices, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import UNKNOWN_STATE, Sequences
from taxoheat.sequence.align.chains import (
    LENGTH,
    MAX_KMER_HITS,
    PREVIOUS,
    QUERY_START,
    SCORE,
    SEED_KMER_LENGTH,
    TARGET_START,
    compute_chance_score,
    find_runs,
    score_chains,
)
from taxoheat.sequence.kmers import clear_kmer_positions, encode_strand_kmers, encode_strands, index_kmer_positions

SITES, DIFFERENCES, TRANSVERSIONS, COVERAGE, REVERSED, STRENGTH = range(6)
"""The fields of a comparison. `COVERAGE` is the fraction of the shorter sequence that lies in the overlap."""

_MAX_MISMATCH_FRACTION = 0.4
"""Above this fraction the similarity is only local, as in a repeat."""


class IndexedStrands(NamedTuple):
    """Strand s spans `starts[s]:starts[s + 1]`. Its reverse complement, if any, is strand s + `reverse_offset`."""

    states: ByteArray
    kmers: Int32Array  # the k-mer that starts at each residue
    starts: NDArray[np.int64]
    reverse_offset: int
    vocabulary_size: int
    alphabet_size: int


def index_strands(sequences: Sequences, progress: Progress) -> IndexedStrands:
    """Return the states and seed k-mers of `sequences`, on both strands if they are DNA."""
    both_strands = not sequences.is_protein
    states = encode_strands(sequences, both_strands)
    kmers = encode_strand_kmers(states, len(sequences.alphabet), SEED_KMER_LENGTH[sequences.is_protein], progress)
    starts = np.cumsum([0, *map(len, states)])
    reverse_offset = len(sequences) if both_strands else 0
    return IndexedStrands(
        np.concatenate(states),
        kmers.join_strands(starts),
        starts,
        reverse_offset,
        kmers.vocabulary_size,
        len(sequences.alphabet),
    )


def compute_mismatch_fractions(comparison: Float64Array, min_overlap: float) -> tuple[Float64Array, Float64Array]:
    """Return the fractions of sites that differ, and that differ by a transversion.

    They are NaN without a valid overlap.
    """
    is_valid = (comparison[SITES] >= min_overlap) & (
        comparison[DIFFERENCES] <= _MAX_MISMATCH_FRACTION * comparison[SITES]
    )
    sites = np.where(is_valid, comparison[SITES], np.nan)
    return comparison[DIFFERENCES] / sites, comparison[TRANSVERSIONS] / sites


@compile_kernel
def compare_strands(strands: IndexedStrands, rows: Indices, columns: Indices, lower_only: bool) -> Float64Array:
    """Return each pair's fields on its better strand, as (6, rows, columns). A chance similarity gives zeros."""
    states, kmers, starts, reverse_offset, vocabulary_size, alphabet_size = strands
    comparison = np.zeros((6, len(rows), len(columns)))
    max_length = 0
    for a in rows:
        max_length = max(max_length, starts[a + 1] - starts[a])
    runs = np.empty((MAX_KMER_HITS * max_length, 5), np.int32)
    last_hits = np.full(vocabulary_size + 1, -1, np.int32)  # each k-mer's last position in the column's strand, or -1
    for column, b in enumerate(columns):
        target, target_kmers = states[starts[b] : starts[b + 1]], kmers[starts[b] : starts[b + 1]]
        previous_hits = index_kmer_positions(target_kmers, last_hits)
        for row, a in enumerate(rows):
            if lower_only and a <= b:
                continue
            length = starts[a + 1] - starts[a]
            best = chance = compute_chance_score(length, len(target), alphabet_size)
            for side in range(2 if reverse_offset else 1):
                span = slice(starts[a + side * reverse_offset], starts[a + side * reverse_offset + 1])
                end = score_chains(runs, find_runs(states[span], kmers[span], target, last_hits, previous_hits, runs))
                if end >= 0 and runs[end, SCORE] > best:
                    best = runs[end, SCORE]
                    for field, value in enumerate(_measure_chain(states[span], target, runs, end)):
                        comparison[field, row, column] = value
                    comparison[REVERSED, row, column], comparison[STRENGTH, row, column] = side, best / chance
                    if 3 * best > min(length, len(target)):  # the other strand is unlikely to score higher
                        break
        clear_kmer_positions(target_kmers, last_hits)
    return comparison


@compile_kernel
def _measure_chain(
    query: ByteArray, target: ByteArray, runs: Int32Array, run: int
) -> tuple[float, float, float, float]:
    """Return the sites, differences, transversions and coverage of the chain that ends in `run`, by traceback."""
    sites = differences = transversions = 0
    diagonal = runs[run, TARGET_START] - runs[run, QUERY_START]
    stop = min(len(query), len(target) - diagonal)
    query_end, target_end = stop, stop + diagonal
    while True:
        previous_run, gap, shift = runs[run, PREVIOUS], 0, 0
        if previous_run < 0:
            start = max(0, -diagonal)
        else:
            shift = diagonal - (runs[previous_run, TARGET_START] - runs[previous_run, QUERY_START])
            if not shift:
                run = previous_run
                continue
            gap = max(0, -shift)  # query residues opposite a gap in the target
            first = runs[previous_run, QUERY_START] + runs[previous_run, LENGTH]
            start = first + gap
            mismatch_delta = min_delta = 0
            for position in range(first, min(runs[run, QUERY_START], stop) - gap):
                mismatch_delta += 1 if query[position] != target[position + diagonal - shift] else 0
                mismatch_delta -= 1 if query[position + gap] != target[position + gap + diagonal] else 0
                if mismatch_delta < min_delta:
                    min_delta, start = mismatch_delta, position + 1 + gap
        query_part, target_part = query[start:stop], target[start + diagonal : stop + diagonal]
        for position in range(len(query_part)):
            is_valid = (query_part[position] != UNKNOWN_STATE) & (target_part[position] != UNKNOWN_STATE)
            sites += is_valid
            differences += is_valid & (query_part[position] != target_part[position])
            transversions += is_valid & (query_part[position] ^ target_part[position])  # the low bit
        if previous_run < 0:
            coverage = max((query_end - start) / len(query), (target_end - start - diagonal) / len(target))
            return float(sites), float(differences), float(transversions), coverage
        run, stop, diagonal = previous_run, start - gap, diagonal - shift
