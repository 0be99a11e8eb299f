"""Candidates for a chimera's parents: the sequences nearest to an entry in each segment of the alignment.

A large marker is searched approximately, with an inverted file.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Float64Array, Indices, Mask, sample_evenly
from taxoheat.core.parallel import compile_kernel, count_set_bits, run_parallel_chunks
from taxoheat.core.progress import Progress
from taxoheat.core.top_k import create_top_k, update_top_k
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment
from taxoheat.neighbours.inverted_file import search_inverted_file
from taxoheat.sequence.bit_planes import PackedAlignment

MISMATCH_COST = 4
"""A site that the candidate lacks costs 1, so that a fragment does not become nearest by omitting sites."""
MAX_EXHAUSTIVE_ROW_COUNT = 3_000
"""Up to this number of rows, all pairs are compared."""
_MIN_OCCUPANCY = 0.1
"""The minimum occupancy of a column, as a fraction of the maximum occupancy."""
_SEGMENTS = ((0, 1), (0, 2), (2, 4), (3, 4), (0, 4))  # (start, stop), in quarters of the alignment
_CANDIDATES_PER_SEGMENT = 6
_PROBE_COUNT = 4
_BLOCK_HEIGHT = 128  # rows per block of the exhaustive search


def find_occupied_columns(alignment: Alignment) -> Indices:
    sample = alignment.residues[sample_evenly(np.arange(len(alignment)), 1000)]
    occupancy = np.count_nonzero(alignment.state_table[sample] != UNKNOWN_STATE, axis=0)
    return np.flatnonzero(occupancy >= _MIN_OCCUPANCY * occupancy.max())


def find_candidate_parents(planes: PackedAlignment, is_usable: Mask, progress: Progress) -> Indices:
    """Return usable rows as candidates, shape (rows, candidates). They may repeat, and are padded with -1."""

    def report_progress(segment_index: int, _step: str, _fraction: float) -> None:
        progress("Looking for chimeras", segment_index / len(_SEGMENTS))

    word_count = planes.shape[2]
    candidates = np.full((len(planes), len(_SEGMENTS), _CANDIDATES_PER_SEGMENT), -1, np.intp)
    for index, (start, stop) in enumerate(_SEGMENTS):
        segment = planes[:, :, start * word_count // 4 : -(-stop * word_count // 4)]
        rows = np.flatnonzero(is_usable & segment[:, 2].any(axis=1))
        nearest = _find_nearest_rows(np.ascontiguousarray(segment[rows]), partial(report_progress, index))
        candidates[rows, index] = np.where(nearest >= 0, rows[nearest], -1)
    return candidates.reshape(len(planes), -1)


def _find_nearest_rows(planes: PackedAlignment, progress: Progress) -> NDArray[np.integer]:
    """Return the nearest other rows; shape (rows, `_CANDIDATES_PER_SEGMENT`)."""
    rows = np.arange(len(planes))
    if len(rows) > MAX_EXHAUSTIVE_ROW_COUNT:
        return search_inverted_file(
            partial(_compute_cost_block, planes),
            rows,
            rows,
            _CANDIDATES_PER_SEGMENT,
            progress,
            centres=sample_evenly(rows, int(2 * len(rows) ** 0.5)),
            probe_count=_PROBE_COUNT,
            ties_by_index=False,
        )
    nearest, costs = create_top_k(len(rows), _CANDIDATES_PER_SEGMENT, np.float64)

    def search_chunk(start: int, stop: int) -> None:
        queries = rows[start:stop]
        update_top_k(_compute_cost_block(planes, queries, rows), queries, rows, rows, nearest, costs, False)

    run_parallel_chunks(search_chunk, len(rows), progress=progress, chunk_size=_BLOCK_HEIGHT)
    return nearest


@compile_kernel
def _compute_cost_block(planes: PackedAlignment, queries: Indices, others: Indices) -> Float64Array:
    """Return the cost of each of `others` as the parent of each of `queries`; shape (queries, others)."""
    by_word = np.empty((planes.shape[2], 3, len(others)), np.uint64)  # this layout vectorises the inner loop
    for other, row in enumerate(others):
        for plane in range(3):
            for word in range(len(by_word)):
                by_word[word, plane, other] = planes[np.uint64(row), plane, word]
    block, totals = np.empty((len(queries), len(others))), np.empty(len(others), np.int64)
    for index, query in enumerate(queries):
        totals[:] = 0
        for word in range(len(by_word)):
            low, high, known = planes[query, 0, word], planes[query, 1, word], planes[query, 2, word]
            for other in range(len(others)):
                other_known = by_word[word, 2, other]
                differing = ((low ^ by_word[word, 0, other]) | (high ^ by_word[word, 1, other])) & known & other_known
                missing_count = np.int64(count_set_bits(known & ~other_known))
                totals[other] += MISMATCH_COST * np.int64(count_set_bits(differing)) + missing_count
        for other in range(len(others)):
            block[index, other] = np.int32(totals[other])
    return block
