"""Chains of identical runs between two sequences, seeded by shared k-mers.

A chain's strength is its score as a multiple of `compute_chance_score`. It shows whether two sequences are homologous,
and on which strand. Only the runs are scored, not the sites between them, so the best chain approximates the best
alignment: a short chance repeat can add a gap.
"""

import numpy as np

from taxoheat.core.arrays import ByteArray, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.model.sequences import UNKNOWN_STATE
from taxoheat.sequence.kmers import clear_kmer_positions, index_kmer_positions

SEED_KMER_LENGTH = frozendict({False: 8, True: 4})  # keyed by `is_protein`
MAX_KMER_HITS = 4  # the maximum positions looked up per k-mer, so that a homopolymer is cheap
MIN_REVERSAL_STRENGTH = 2
"""The minimum strength for reversing a sequence. A hairpin gives a weak chain on the other strand."""
QUERY_START, TARGET_START, LENGTH, SCORE, PREVIOUS = range(5)
"""The fields of a run."""

_CHAIN_LOOKBACK = 16  # the number of earlier runs that are tried as a run's predecessor
_GAP_PENALTY = 5  # the cost of opening a gap, in identical residues; each 4 of its length cost 1 more
_SIGNIFICANCE_BITS = 20
"""The margin by which a chain's score must exceed the score expected by chance."""


@compile_kernel
def compute_chance_score(length: int, other_length: int, alphabet_size: int) -> float:
    """Return a chain score, in identical residues, that unrelated sequences of these lengths do not reach."""
    return (np.log2(1 + length * other_length) + _SIGNIFICANCE_BITS) / np.log2(alphabet_size)


@compile_kernel
def find_best_chain(
    query: ByteArray,
    kmers: Int32Array,
    target: ByteArray,
    target_kmers: Int32Array,
    last_hits: Int32Array,
) -> Int32Array:
    """Return the runs of the best chain from first to last, as (runs, 5).

    `last_hits` is a scratch array with a slot for each k-mer and `INVALID_KMER`. It is reset to -1 on return.
    """
    runs = np.empty((MAX_KMER_HITS * len(query), 5), np.int32)
    previous_hits = index_kmer_positions(target_kmers, last_hits)
    run = score_chains(runs, find_runs(query, kmers, target, last_hits, previous_hits, runs))
    clear_kmer_positions(target_kmers, last_hits)
    chain = np.empty((run + 1, 5), np.int32)
    first = len(chain)
    while run >= 0:
        first -= 1
        for field in range(5):
            chain[first, field] = runs[run, field]
        run = runs[run, PREVIOUS]
    return chain[first:]


@compile_kernel
def find_runs(
    query: ByteArray,
    kmers: Int32Array,
    target: ByteArray,
    last_hits: Int32Array,
    previous_hits: Int32Array,
    runs: Int32Array,
) -> int:
    """Fill `runs` in the order of their positions in `query`, and return their count."""
    index = np.uint64  # avoids the check for a negative index
    count = position = 0
    while position < len(kmers):
        match, step = last_hits[index(kmers[index(position)] + 1)], 1
        for _ in range(MAX_KMER_HITS):
            if match < 0:
                break
            length, max_length = 1, min(len(query) - position, len(target) - match)
            while (
                length < max_length
                and query[index(position + length)] == target[index(match + length)] != UNKNOWN_STATE
            ):
                length += 1
            runs[count, QUERY_START], runs[count, TARGET_START], runs[count, LENGTH] = position, match, length
            count, step, match = count + 1, max(step, length), previous_hits[match]
        position += step
    return count


@compile_kernel
def score_chains(runs: Int32Array, run_count: int) -> int:
    """Score the best chain that ends in each run, and return the last run of the best chain overall, or -1."""
    end = -1
    for run in range(run_count):
        query_start, target_start, length = runs[run, QUERY_START], runs[run, TARGET_START], runs[run, LENGTH]
        score, previous = np.int64(length), -1
        for other in range(run - 1, max(-1, run - 1 - _CHAIN_LOOKBACK), -1):
            query_step, target_step = query_start - runs[other, QUERY_START], target_start - runs[other, TARGET_START]
            spacing, shift = min(query_step, target_step) - runs[other, LENGTH], abs(query_step - target_step)
            gain = length + min(spacing, 0) - (_GAP_PENALTY + (shift >> 2) if shift else 0) - (max(spacing, 0) >> 5)
            if query_step > 0 and length + spacing > 0 and runs[other, SCORE] + gain > score:
                score, previous = runs[other, SCORE] + gain, other
        runs[run, SCORE], runs[run, PREVIOUS] = score, previous
        if end < 0 or score > runs[end, SCORE]:
            end = run
    return end
