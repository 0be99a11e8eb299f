"""The margin dendrogram of a large set, estimated from a few dozen distances per entry.

The rows are already in clustering order, so the distance between two adjacent rows determines how early they merge.
Between two taxa the mean distance is used. Gaps close in that order, those inside a taxon before those at its
boundaries. A merge's height is the mean of an evenly spaced sample of the pairs across it, raised to the heights of its
children. A gap with no known distance closes last in its taxon, and adds no height.
"""

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.distances import Distances

_PAIRS_PER_MEAN = 32  # the number of pairs that are sampled from each span
_BATCH_SIZE = 8192  # the number of spans per batch
_GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2  # its multiples modulo 1 have the lowest discrepancy


def build_sampled_dendrogram(distances: Distances, order: Indices, levels: Indices, progress: Progress) -> Dendrogram:
    """Return the dendrogram over `order`. `levels`, of shape (gaps,), counts the ranks that differ across each gap."""
    gaps = np.lexsort((_estimate_span_means(distances, order, _find_sibling_spans(levels), progress), levels))
    spans = _compute_merged_spans(gaps)
    heights = np.nan_to_num(_estimate_span_means(distances, order, spans, progress))
    _raise_to_children(spans, heights)
    return Dendrogram(order, gaps, heights)


def _find_sibling_spans(levels: Indices) -> Indices:
    """Return the start, middle and stop of the two entries or sibling taxa adjacent at each gap; shape (gaps, 3)."""
    spans = np.empty((len(levels), 3), np.intp)
    for level in np.unique(levels):
        gaps = np.flatnonzero(levels >= level)
        edges = np.concatenate([[0], gaps + 1, [len(levels) + 1]])
        is_at_level = levels[gaps] == level
        spans[gaps[is_at_level]] = np.column_stack([edges[:-2], edges[1:-1], edges[2:]])[is_at_level]
    return spans


def _estimate_span_means(distances: Distances, order: Indices, spans: Indices, progress: Progress) -> Float64Array:
    """Return the mean distance between the two parts of each span, or NaN if none is known."""
    means = np.full(len(spans), np.nan)
    for first in range(0, len(spans), _BATCH_SIZE):
        progress("Dendrogram", first / len(spans))
        batch = spans[first : first + _BATCH_SIZE]
        span_indices, left, right = _sample_pairs(batch)
        values = np.minimum(distances.get_pairs(order[left], order[right]), distances.far_distance)
        is_known = ~np.isnan(values)
        totals = np.bincount(span_indices[is_known], values[is_known], len(batch))
        counts = np.bincount(span_indices[is_known], minlength=len(batch))
        np.divide(totals, counts, out=means[first : first + _BATCH_SIZE], where=counts > 0)
    return means


@compile_kernel
def _sample_pairs(spans: Indices) -> tuple[Indices, Indices, Indices]:
    """Return the span index and the two positions of each sampled pair. A span with few pairs yields all of them."""
    pairs = np.empty((3, len(spans) * _PAIRS_PER_MEAN), np.intp)
    count = 0
    for span_index in range(len(spans)):
        start = spans[span_index, 0]
        middle = spans[span_index, 1]
        stop = spans[span_index, 2]
        height, width = middle - start, stop - middle
        for pair_index in range(min(height * width, _PAIRS_PER_MEAN)):
            if height * width <= _PAIRS_PER_MEAN:
                row, column = pair_index // width, pair_index % width
            else:
                row, column = (
                    int((pair_index + 0.5) / _PAIRS_PER_MEAN * height),
                    int((pair_index * _GOLDEN_RATIO_CONJUGATE + 0.5) % 1 * width),
                )
            pairs[0, count] = span_index
            pairs[1, count] = start + row
            pairs[2, count] = middle + column
            count += 1
    return pairs[0, :count], pairs[1, :count], pairs[2, :count]


@compile_kernel
def _compute_merged_spans(gaps: Indices) -> Indices:
    """Return the start, middle and stop of each merge's two runs, as `gaps` close in order; shape (merges, 3)."""
    spans = np.empty((len(gaps), 3), np.intp)
    other_end = np.arange(len(gaps) + 1)
    for merge in range(len(gaps)):
        gap = gaps[merge]
        first, last = other_end[gap], other_end[gap + 1]
        other_end[first], other_end[last] = last, first
        spans[merge, 0] = first
        spans[merge, 1] = gap + 1
        spans[merge, 2] = last + 1
    return spans


@compile_kernel
def _raise_to_children(spans: Indices, heights: Float64Array) -> None:
    run_heights = np.zeros(len(spans) + 1)  # valid at the first position of each run
    for merge in range(len(spans)):
        start, middle = spans[merge, 0], spans[merge, 1]
        heights[merge] = max(heights[merge], run_heights[start], run_heights[middle])
        run_heights[start] = heights[merge]
