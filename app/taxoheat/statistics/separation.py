"""Histograms of within-taxon and between-taxon distances, and the cut-off that best separates them.

The best cut-off has the highest F-measure over pairs. Unknown distances and unnamed entries are skipped, and infinite
distances exceed every cut-off. If many distances are computed on demand, the counts are estimated from a sample.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import FLOAT32_RELATIVE_TOLERANCE, DistanceArray, Indices, Mask
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.statistics.sampling import filter_covered, sample_randomly

type PairCounts = NDArray[np.int64]
_MIN_BIN_COUNT = 400
MAX_PAIR_COUNT = 50_000_000
"""The maximum number of sampled pairs, if distances are computed on demand."""
_PROGRESS_LABEL = "Counting pairs"


@dataclass(frozen=True)
class Cutoff:
    """A distance threshold and its errors. A false positive is a between-taxon pair at or below `distance`."""

    distance: float
    score: float  # the F-measure
    false_negative_count: int  # within-taxon pairs above `distance`
    false_positive_count: int


@dataclass(frozen=True, eq=False)
class Separation:
    """Two histograms. Bin k counts the distances in (k - 1, k] × `bin_width`, and the last bin the infinite ones."""

    bin_width: float
    within: PairCounts
    between: PairCounts
    is_estimate: bool = False

    @cached_property
    def best_cutoff(self) -> Cutoff | None:
        """The cut-off with the highest F-measure. On a tie, it is the middle of the first run of tied bins."""
        if not (self.within[:-1].any() and self.between.any()):
            return None
        true_positives, false_positives = self.within[:-1].cumsum(), self.between[:-1].cumsum()
        scores = 2 * true_positives / (true_positives + false_positives + self.within.sum())
        first = int(scores.argmax())
        tie_count = int(np.append(scores[first:] == scores[first], False).argmin())
        index = first + (tie_count - 1) // 2
        return Cutoff(
            index * self.bin_width,
            float(scores[index]),
            int(self.within.sum() - true_positives[index]),
            int(false_positives[index]),
        )


def compute_separation(
    distances: Distances, codes: Indices, selection: Mask | None = None, progress: Progress = ignore_progress
) -> Separation:
    """Return the histograms of within-taxon and between-taxon distances.

    `codes`, of shape (entries,), gives each entry's taxon or -1. Only pairs with an entry in `selection` are counted.
    """
    bin_width = 10.0 ** math.floor(math.log10(distances.far_distance / _MIN_BIN_COUNT))
    shape = 2, math.ceil(distances.far_distance / bin_width) + 1
    is_selected = np.ones(len(distances), bool) if selection is None else selection
    if not isinstance(distances, DistanceMatrix):
        return _estimate_separation(distances, codes, is_selected, bin_width, shape, progress)
    chunk_counts = []

    def count_chunk(start: int, stop: int) -> None:
        counts = np.zeros(shape, np.int64)
        _count_triangle(distances.values, codes, is_selected, bin_width, counts, start, stop)
        chunk_counts.append(counts)

    run_parallel_chunks(count_chunk, len(distances), _PROGRESS_LABEL, progress)
    within, between = np.sum(chunk_counts, axis=0)
    return Separation(bin_width, within, between)


def _estimate_separation(
    distances: Distances,
    codes: Indices,
    is_selected: Mask,
    bin_width: float,
    shape: tuple[int, int],
    progress: Progress,
) -> Separation:
    """Count the pairs between a sample of the selected entries and a sample of all, and scale up the counts."""
    named = filter_covered(distances, np.flatnonzero(codes >= 0))
    subjects = named[is_selected[named]]
    rows = sample_randomly(subjects, math.isqrt(MAX_PAIR_COUNT), seed=1)
    columns = sample_randomly(named, MAX_PAIR_COUNT // max(len(rows), 1), seed=2)
    weights = np.where(is_selected[columns], 1, 2)  # a pair of two selected entries is counted from both ends
    chunk_counts = [np.zeros(shape, np.int64)]

    def count_chunk(start: int, stop: int) -> None:
        counts = np.zeros(shape, np.int64)
        chunk_rows = rows[start:stop]
        _count_block(distances.get_block(chunk_rows, columns), chunk_rows, columns, codes, weights, bin_width, counts)
        chunk_counts.append(counts)

    run_parallel_chunks(
        count_chunk, len(rows), _PROGRESS_LABEL, progress, chunk_size=1 + 2_000_000 // (1 + len(columns))
    )
    scale = len(subjects) * len(named) / max(len(rows) * len(columns), 1)
    within, between = np.rint(np.sum(chunk_counts, axis=0) * scale / 2).astype(np.int64)
    return Separation(bin_width, within, between, is_estimate=scale > 1)


@compile_kernel
def _get_bin(distance: float, bin_width: float, bin_count: int) -> int:
    """Return the bin of `distance`. A bin includes its upper edge, within float32 precision."""
    return math.ceil(min(distance / bin_width * (1 - FLOAT32_RELATIVE_TOLERANCE), bin_count - 1))


@compile_kernel
def _count_triangle(
    values: DistanceArray,
    codes: Indices,
    is_selected: Mask,
    bin_width: float,
    counts: PairCounts,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        if codes[row] >= 0:
            for column in range(row + 1, len(codes)):
                distance = values[row, column]
                if codes[column] >= 0 and (is_selected[row] or is_selected[column]) and not np.isnan(distance):
                    counts[int(codes[row] != codes[column]), _get_bin(distance, bin_width, counts.shape[1])] += 1


@compile_kernel
def _count_block(
    block: DistanceArray,
    rows: Indices,
    columns: Indices,
    codes: Indices,
    weights: Indices,
    bin_width: float,
    counts: PairCounts,
) -> None:
    for y in range(len(rows)):
        for x in range(len(columns)):
            if rows[y] != columns[x] and not np.isnan(block[y, x]):
                counts[int(codes[rows[y]] != codes[columns[x]]), _get_bin(block[y, x], bin_width, counts.shape[1])] += (
                    weights[x]
                )
