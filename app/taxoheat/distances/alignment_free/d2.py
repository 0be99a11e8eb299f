"""Windowed d²: the minimum, over all pairs of windows, of the sum of squared differences in k-mer counts.

We skip a window in which over 10% of the k-mers are ambiguous, because two empty windows would score 0. A sequence that
is shorter than the window is one window.

The score of windows i and j is ‖aᵢ‖² + ‖bⱼ‖² − 2·(pairs of equal k-mers between them). One row holds the last two terms
for every j. As i slides, only the matches of the entering and the leaving k-mer change the row, and it is searched only
when it could hold a better score. The result is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.sequence.kmers import INVALID_KMER, EncodedKmers, clear_kmer_positions, index_kmer_positions

type WindowScores = NDArray[np.signedinteger]

_LANE_COUNT = 64  # loops over a multiple of this have no scalar remainder


class KmerWindows(NamedTuple):
    """Strand s spans `starts[s]:starts[s + 1]` of `kmers`, and of `norms`: ‖a‖² of the window that ends there."""

    kmers: Int32Array
    norms: WindowScores
    starts: NDArray[np.int64]
    step: WindowScores  # the amount that one match subtracts from the row
    width: int  # the window length, in k-mers
    invalid_norm: int  # marks a skipped window: so large that no number of matches reduces it to a valid score
    vocabulary_size: int


def build_windows(kmers: EncodedKmers, width: int) -> KmerWindows:
    """Return the sliding windows of `width` k-mers over the strands of `kmers`."""
    invalid_norm = 3 * width**2 + 1
    dtype: type[np.signedinteger] = np.int16 if invalid_norm < 2**15 else np.int32
    lengths = np.array([len(strand) for strand in kmers.strands])
    starts = np.concatenate([[0], np.cumsum(np.maximum(lengths, width))])
    joined, norms = kmers.join_strands(starts), np.full(starts[-1], invalid_norm, dtype)
    _fill_norms(joined, starts, lengths, width, kmers.vocabulary_size, norms)
    step = np.zeros(-(-width // _LANE_COUNT) * _LANE_COUNT, dtype)
    step[:width] = 2
    return KmerWindows(joined, norms, starts, step, width, invalid_norm, kmers.vocabulary_size)


@compile_kernel
def _fill_norms(
    kmers: Int32Array,
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    width: int,
    vocabulary_size: int,
    norms: WindowScores,
) -> None:
    counts = np.zeros(vocabulary_size, np.int64)
    for strand in range(len(lengths)):
        start, stop = starts[strand], starts[strand + 1]
        norm = valid_count = 0
        for end in range(start, stop + width):
            if end - width >= start and kmers[end - width] != INVALID_KMER:
                counts[kmers[end - width]] -= 1
                norm -= 2 * counts[kmers[end - width]] + 1
                valid_count -= 1
            if end < stop and kmers[end] != INVALID_KMER:
                norm += 2 * counts[kmers[end]] + 1
                counts[kmers[end]] += 1
                valid_count += 1
            if start + width - 1 <= end < stop and valid_count and 10 * valid_count >= 9 * min(width, lengths[strand]):
                norms[end] = norm


@compile_kernel
def compute_d2_block(
    windows: KmerWindows, top: int, bottom: int, left: int, right: int, reverse_offset: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return each pair's d², and whether the row's reverse complement, `reverse_offset` strands later, scored lower."""
    kmers, norms, starts, step, width, invalid_norm, vocabulary_size = windows
    block = np.zeros((bottom - top, right - left), np.float32)
    is_reversed = np.zeros(block.shape, np.bool_)
    last = np.full(vocabulary_size + 1, -1, np.int32)  # each k-mer's last index in the column's strand, or -1
    for b in range(left, right):
        start, length = starts[b], starts[b + 1] - starts[b]
        previous = index_kmer_positions(kmers[start : start + length], last)
        initial_row = np.full(length + len(step) + _LANE_COUNT, invalid_norm, norms.dtype)
        initial_row[:length] = norms[start : start + length]
        row, floor = initial_row.copy(), initial_row.min()
        search_range = row[width - 1 : width - 1 + -(-(length - width + 1) // _LANE_COUNT) * _LANE_COUNT]
        for a in range(max(top, b + 1), bottom):
            best = no_score = 2 * width**2 + 1
            for side in range(2 if reverse_offset else 1):
                if best == 0 or floor == invalid_norm:
                    break
                for index in range(len(row)):
                    row[index] = initial_row[index]
                span = slice(starts[a + side * reverse_offset], starts[a + side * reverse_offset + 1])
                score = _scan_windows(
                    kmers[span], norms[span], last, previous, row, search_range, step, width, invalid_norm, floor, best
                )
                is_reversed[a - top, b - left] = side == 1 and score < best
                best = score
            block[a - top, b - left] = best if best < no_score else np.nan
        clear_kmer_positions(kmers[start : start + length], last)
    return block, is_reversed


@compile_kernel
def _scan_windows(
    kmers: Int32Array,
    norms: WindowScores,
    last: Int32Array,
    previous: Int32Array,
    row: WindowScores,
    search_range: WindowScores,
    step: WindowScores,
    width: int,
    invalid_norm: int,
    floor: int,
    best: int,
) -> int:
    """Return the lower of `best` and the minimum score. `floor` is a lower bound of `row`."""
    # Unsigned indices avoid the check for negative indices, which would prevent vectorisation of the loops.
    index = np.uint64
    bound = np.int64(floor)
    for end in range(len(kmers)):
        if end >= width:
            match = last[index(kmers[index(end - width)] + 1)]
            while match >= 0:
                for lane in range(len(step)):
                    row[index(match) + index(lane)] += step[lane]
                match = previous[index(match)]
        match = last[index(kmers[end] + 1)]
        while match >= 0:
            for lane in range(len(step)):
                row[index(match) + index(lane)] -= step[lane]
            match = previous[index(match)]
            bound -= 2
        if norms[end] + bound < best and norms[end] != invalid_norm:
            row_min = search_range[0]
            for lane in range(len(search_range)):
                row_min = min(row_min, search_range[lane])
            bound = np.int64(row_min)
            best = min(best, norms[end] + bound)
            if best == 0:
                break
    return best
