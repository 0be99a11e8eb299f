"""The dendrogram in the margin of a heatmap whose rows are ordered by a taxonomy.

An unconstrained dendrogram would impose its own order. This is average linkage in which only adjacent runs may merge,
and each taxon's run is completed before it merges with another. A merge lower than one of its children is raised to
that child's height, so a misplaced entry appears as a long branch.

In a dense matrix, individual distances are read only within the runs of one rank. Above that rank, the sums between
whole runs are added. A large set of on-demand distances uses `build_sampled_dendrogram` instead.
"""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.ordering.sampled_dendrogram import build_sampled_dendrogram
from taxoheat.statistics.means import MAX_SUMMED_GROUP_COUNT, GroupSums, compute_group_sums, sum_block
from taxoheat.statistics.sampling import filter_covered

_PROGRESS_LABEL = "Dendrogram"
_MERGES_PER_CALL = 256
_MAX_EXACT_ENTRY_COUNT = 2000  # applies only to on-demand distances


class _OrderedDistances(NamedTuple):
    values: DistanceArray
    order: Indices  # (positions,) rows of `values`
    far: float
    unknown_height: float  # the height of a merge across which no distance is known
    group_indices: Indices  # (positions,) index into `sums`
    sums: GroupSums


class _TournamentQueue(NamedTuple):
    """A priority queue of the gaps. Node k holds the gap to close first among those of nodes 2k and 2k + 1."""

    levels: Float64Array  # (gaps,) the number of ranks that differ across each gap; infinite after its merge
    means: Float64Array  # (gaps,) the mean distance across each gap
    winners: Indices  # (2 × gaps,) by node; the second half are the leaves


class _RunState(NamedTuple):
    other_end: Indices  # (positions,) valid at both ends of each run
    heights: Float64Array  # (positions,) valid at the first position of each run
    gap_sums: Float64Array  # (gaps, 2) the sum and the count of the known distances across each gap


def build_margin_dendrogram(
    distances: Distances, taxonomy: Taxonomy, order: Indices, progress: Progress = ignore_progress
) -> Dendrogram:
    """Return the dendrogram whose leaves are in `order`, with each taxon's run as a clade."""
    levels = np.count_nonzero(np.diff(taxonomy.node_codes[:, order]), axis=0)
    if isinstance(distances, DistanceMatrix):
        merges = _compute_exact_merges(
            distances, order, distances.far_distance, distances.far_distance, levels, progress
        )
    elif len(order) <= _MAX_EXACT_ENTRY_COUNT:
        matrix = distances.to_dense(order, progress)
        # Otherwise entries without data for the marker would raise every enclosing clade to the maximum height.
        unknown_height = distances.far_distance if len(filter_covered(distances, order)) == len(order) else 0.0
        merges = _compute_exact_merges(
            matrix, np.arange(len(order)), distances.far_distance, unknown_height, levels, progress
        )
    else:
        return build_sampled_dendrogram(distances, order, levels, progress)
    return Dendrogram(order, *merges)


def _compute_exact_merges(
    matrix: DistanceMatrix, order: Indices, far: float, unknown_height: float, levels: Indices, progress: Progress
) -> tuple[Indices, Float64Array]:
    """Return the gap that each merge closes, and the merge's height."""
    count = len(order)
    max_unsummed_level = np.sort(levels)[-MAX_SUMMED_GROUP_COUNT] if len(levels) >= MAX_SUMMED_GROUP_COUNT else 0
    is_group_boundary = levels > max_unsummed_level
    sums = compute_group_sums(
        matrix, np.split(order, np.flatnonzero(is_group_boundary) + 1), far, _PROGRESS_LABEL, progress
    )
    pairs = _OrderedDistances(
        matrix.values, np.array(order, np.intp), far, unknown_height, np.append(0, is_group_boundary.cumsum()), sums
    )
    queue = _TournamentQueue(levels.astype(float), np.zeros(count - 1), np.tile(np.arange(count - 1), 2))
    runs = _RunState(np.arange(count), np.zeros(count), np.zeros((count - 1, 2)))
    gaps, heights = np.empty(count - 1, np.intp), np.empty(count - 1)
    for start in range(0, count - 1, _MERGES_PER_CALL):
        progress(_PROGRESS_LABEL, start / count)
        _merge_runs(pairs, queue, runs, gaps, heights, start, min(start + _MERGES_PER_CALL, count - 1))
    return gaps, heights


@compile_kernel
def _merge_runs(
    pairs: _OrderedDistances,
    queue: _TournamentQueue,
    runs: _RunState,
    gaps: Indices,
    heights: Float64Array,
    start: int,
    stop: int,
) -> None:
    means, other_end = queue.means, runs.other_end
    if start == 0:
        for gap in range(len(gaps)):
            means[gap] = _extend_gap_mean(pairs, runs, gap, gap, gap, gap + 1, gap + 1)
        for gap in range(len(gaps)):
            _update_queue(queue, gap)
    for merge in range(start, stop):
        gap = queue.winners[1]
        first, last = other_end[gap], other_end[gap + 1]
        mean = means[gap] if runs.gap_sums[gap, 1] else pairs.unknown_height
        runs.heights[first] = max(mean, runs.heights[first], runs.heights[gap + 1])
        gaps[merge] = gap
        heights[merge] = runs.heights[first]
        queue.levels[gap] = np.inf
        _update_queue(queue, gap)
        other_end[first], other_end[last] = last, first
        if first > 0:
            means[first - 1] = _extend_gap_mean(pairs, runs, first - 1, other_end[first - 1], first - 1, gap + 1, last)
            _update_queue(queue, first - 1)
        if last < len(gaps):
            means[last] = _extend_gap_mean(pairs, runs, last, first, gap, last + 1, other_end[last + 1])
            _update_queue(queue, last)


@compile_kernel
def _extend_gap_mean(
    pairs: _OrderedDistances,
    runs: _RunState,
    gap: int,
    left_first: int,
    left_last: int,
    right_first: int,
    right_last: int,
) -> float:
    """Add the pairs between the two inclusive ranges of positions to `gap`, and return the mean distance across it."""
    values, order, far, _, group_indices, sums = pairs
    other_end, _, gap_sums = runs
    if group_indices[gap] == group_indices[gap + 1]:
        left, right = order[left_first : left_last + 1], order[right_first : right_last + 1]
        rows, columns = (
            (left, right) if len(left) < len(right) else (right, left)
        )  # fewer rows cause fewer cache misses
        total, known_count = sum_block(values, rows, columns, far)
        gap_sums[gap, 0] += total
        gap_sums[gap, 1] += known_count
    else:
        gap_sums[gap, 0] = gap_sums[gap, 1] = 0
        for row in range(group_indices[other_end[gap]], group_indices[gap] + 1):
            for column in range(group_indices[gap + 1], group_indices[other_end[gap + 1]] + 1):
                gap_sums[gap, 0] += sums[row, column, 0]
                gap_sums[gap, 1] += sums[row, column, 1]
    return gap_sums[gap, 0] / gap_sums[gap, 1] if gap_sums[gap, 1] else far


@compile_kernel
def _update_queue(queue: _TournamentQueue, gap: int) -> None:
    """Restore the queue's invariant after a change to the level or mean of `gap`."""
    levels, means, winners = queue
    node = (len(levels) + gap) // 2
    while node:
        a, b = winners[2 * node], winners[2 * node + 1]
        winners[node] = a if (levels[a], means[a], a) < (levels[b], means[b], b) else b
        node //= 2
