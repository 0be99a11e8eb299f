"""Neighbour joining (Saitou & Nei 1987, in the form of Studier & Keppler 1988), exact and in double precision.

With m nodes left, let a node's offset be the sum of its distances divided by m - 2. Each step joins the pair that
minimises the distance minus both offsets. Like RapidNJ we skip the pairs that a bound excludes, but no row is sorted.
Each row has a lower bound: the minimum of distance minus the partner's offset, when the row was last read. Since then
no offset has increased by more than the drift, which sums each step's maximum increase. So a row is read again only if
its lower bound minus the drift could improve on the best pair so far.

A tip's row is the matrix's own, and covers its pairs with later tips. An internal node has a separate row, which covers
all its pairs. The method tends to finish one clade before the next, so few such rows exist at a time.

Unknown and infinite distances are imputed by `statistics.dense_rows`. A negative branch length is set to 0.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.limits import check_memory
from taxoheat.core.parallel import compile_kernel, compile_reduction_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.statistics.dense_rows import DenseRows, build_dense_rows, fetch_row

CELLS_PER_CALL = 1 << 18
"""The number of matrix cells that a kernel call covers, between two progress reports."""
_TIE_TOLERANCE = 1e-12
"""A fraction of the maximum distance. Without this tolerance, every tied row is reread at every step."""
_INT64_MAX = (1 << 63) - 1


class _Slots(NamedTuple):
    """The per-slot state.

    A slot initially holds a tip. A join stores its node in one of two slots and empties the other.
    """

    nodes: Indices
    sums: Float64Array  # -inf in an empty slot
    offsets: Float64Array  # -inf in an empty slot
    tip_offsets: Float64Array  # -inf in a slot that holds no tip
    bounds: Float64Array
    inner_rows: Indices  # each slot's row among those of the internal nodes, or -1
    owners: Indices  # the slot of each internal node's row, or -1


def build_nj_tree(matrix: DistanceMatrix, progress: Progress = ignore_progress) -> Phylogeny:
    """Return the unrooted tree, stored with the node that joins the last three branches as its root."""
    count = len(matrix)
    if count <= 2:
        half = np.fmin(matrix.values[0, -1], matrix.far_distance) / 2
        return Phylogeny(np.array([-1] + [0] * count), np.array([np.nan] + [half] * count), ("", *matrix.ids))
    stride = min(CELLS_PER_CALL // count + 1, count)
    increment = max(count // 8, stride)  # inner rows are reserved by this increment; most data need only one
    check_increment = partial(
        check_memory, 8 * increment * count, f"neighbour joining of {count:,} entries needs a further"
    )
    check_increment()
    rows = build_dense_rows(matrix.values, np.arange(count), matrix.far_distance, progress)
    inner, capacity = np.empty((count // 2, count)), increment  # a row uses no physical memory until it is written
    sums = _compute_row_sums(rows)
    offsets, (inner_rows, owners) = sums / (count - 2), np.full((2, count), -1)
    slots = _Slots(np.arange(count), sums, offsets, offsets.copy(), np.full(count, -np.inf), inner_rows, owners)
    joins = np.empty((count - 3, 2), np.intp)
    lengths = np.full(2 * count - 2, np.nan)
    drift = 0.0
    for start in range(0, count - 3, stride):
        progress("Joining neighbours", start / count)
        stop = min(start + stride, count - 3)
        if np.count_nonzero(inner_rows >= 0) + stop - start > capacity:
            check_increment()
            capacity += increment
        drift = _join_pairs(
            rows, slots, inner[:capacity], joins, lengths, drift, _TIE_TOLERANCE * matrix.far_distance, start, stop
        )
    is_last = np.isfinite(sums)
    lengths[slots.nodes[is_last]] = sums[is_last] - sums[is_last].sum() / 4
    children: list[list[int]] = [[]] * count + joins.tolist() + [slots.nodes[is_last].tolist()]
    return Phylogeny.from_children(children, lengths.clip(0), matrix.ids + ("",) * (count - 2), len(children) - 1)


@compile_reduction_kernel
def _compute_row_sums(rows: DenseRows) -> Float64Array:
    sums, scratch = np.empty(len(rows.entries)), np.empty(len(rows.entries), np.float32)
    for tip in range(len(sums)):
        row, total = fetch_row(rows, tip, scratch), 0.0
        for other in range(len(row)):
            total += row[other]
        sums[tip] = total
    return sums


@compile_kernel
def _find_min_difference(row: NDArray[np.floating], offsets: Float64Array) -> float:
    """Return the minimum of `row - offsets`, compared as order-preserving integers, which is several times as fast."""
    minimum = np.float64(np.inf).view(np.int64)
    for index in range(len(row)):
        bits = np.float64(row[index] - offsets[index]).view(np.int64)
        minimum = min(minimum, bits ^ (bits >> 63 & _INT64_MAX))
    return np.int64(minimum ^ (minimum >> 63 & _INT64_MAX)).view(np.float64)


@compile_kernel
def _find_difference_index(row: NDArray[np.floating], offsets: Float64Array, difference: float) -> int:
    index = 0
    while row[index] - offsets[index] != difference:
        index += 1
    return index


@compile_kernel
def _find_best_pair(
    rows: DenseRows, slots: _Slots, inner: Float64Array, drift: float, tolerance: float, scratch: DistanceArray
) -> tuple[int, int]:
    bounds, offsets, tip_offsets, inner_rows = slots.bounds, slots.offsets, slots.tip_offsets, slots.inner_rows
    best = np.inf
    best_difference = np.inf
    a = 0
    first_slot = _find_difference_index(
        bounds, offsets, _find_min_difference(bounds, offsets)
    )  # an early good pair prunes more rows
    for position in range(-1, len(bounds)):
        slot = first_slot if position < 0 else position
        if bounds[slot] - drift - offsets[slot] < best - tolerance:
            if inner_rows[slot] >= 0:
                minimum = _find_min_difference(inner[inner_rows[slot]], offsets)
            else:
                minimum = _find_min_difference(fetch_row(rows, slot, scratch)[slot + 1 :], tip_offsets[slot + 1 :])
            bounds[slot] = minimum + drift
            if minimum - offsets[slot] < best:
                best = minimum - offsets[slot]
                best_difference = minimum
                a = slot
    if inner_rows[a] >= 0:
        return a, _find_difference_index(inner[inner_rows[a]], offsets, best_difference)
    return a, a + 1 + _find_difference_index(
        fetch_row(rows, a, scratch)[a + 1 :], tip_offsets[a + 1 :], best_difference
    )


@compile_kernel
def _get_slot_distances(
    rows: DenseRows, slots: _Slots, inner: Float64Array, slot: int, scratch: DistanceArray, buffer: Float64Array
) -> Float64Array:
    """Return the distances from `slot` to all slots. A tip's row is assembled in `buffer`."""
    if slots.inner_rows[slot] >= 0:
        return inner[slots.inner_rows[slot]]
    row = fetch_row(rows, slot, scratch)
    for other in range(len(row)):
        buffer[other] = row[other]
    for inner_row in range(len(inner)):
        if slots.owners[inner_row] >= 0:
            buffer[slots.owners[inner_row]] = inner[inner_row, slot]
    return buffer


@compile_kernel
def _join_pairs(
    rows: DenseRows,
    slots: _Slots,
    inner: Float64Array,
    joins: Indices,
    lengths: Float64Array,
    drift: float,
    tolerance: float,
    start: int,
    stop: int,
) -> float:
    """Run the joins from `start` to `stop`, and return the updated drift."""
    nodes, sums, offsets, tip_offsets, bounds, inner_rows, owners = slots
    count = len(nodes)
    scratch = np.empty(count, np.float32)
    buffers = np.empty((3, count))
    previous_offsets = np.empty(count)
    for step in range(start, stop):
        a, b = _find_best_pair(rows, slots, inner, drift, tolerance, scratch)
        from_a = _get_slot_distances(rows, slots, inner, a, scratch, buffers[0])
        from_b = _get_slot_distances(rows, slots, inner, b, scratch, buffers[1])
        between = from_a[b]
        joins[step, 0], joins[step, 1] = nodes[a], nodes[b]
        lengths[nodes[a]] = (between + offsets[a] - offsets[b]) / 2
        lengths[nodes[b]] = between - lengths[nodes[a]]
        total = (sums[a] + sums[b] - (count - step) * between) / 2
        for slot in (a, b):
            if inner_rows[slot] >= 0:
                owners[inner_rows[slot]] = -1
            inner_rows[slot], bounds[slot] = -1, np.inf
            sums[slot] = offsets[slot] = tip_offsets[slot] = -np.inf

        scale, row = 1 / (count - step - 3), buffers[2]
        for slot in range(count):
            row[slot] = (from_a[slot] + from_b[slot] - between) / 2
        for slot in range(count):
            sums[slot] -= row[slot] + between
            previous_offsets[slot] = offsets[slot] if sums[slot] > -np.inf else np.inf
            offsets[slot] = sums[slot] * scale
        drift -= _find_min_difference(previous_offsets, offsets)
        for slot in range(count):
            tip_offsets[slot] = offsets[slot] if tip_offsets[slot] > -np.inf else -np.inf

        for inner_row in range(len(inner)):
            if owners[inner_row] >= 0:
                inner[inner_row, b] = row[owners[inner_row]]
        inner_row = 0
        while owners[inner_row] >= 0:
            inner_row += 1
        row[b] = np.inf  # a node cannot be joined with itself
        for slot in range(count):
            inner[inner_row, slot] = row[slot]
        inner_rows[b], owners[inner_row] = inner_row, b
        nodes[b] = count + step
        sums[b] = total
        offsets[b] = total * scale
        bounds[b] = -np.inf
    return drift
