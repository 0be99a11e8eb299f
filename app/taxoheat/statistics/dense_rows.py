"""Row-by-row access to the matrix, without a copy, for the methods that need every distance.

An infinite distance counts as `far`. An unknown distance is imputed by the ultrametric estimate (De Soete 1984): the
minimum, over intermediate entries, of the longer of the two legs. We use the nearest neighbours of both ends as
intermediates.
"""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.core.limits import check_memory
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress

_INTERMEDIATE_COUNT = 16


class DenseRows(NamedTuple):
    """The distances among `entries`, which kernels read with `fetch_row`. A row index is an index into `entries`."""

    values: DistanceArray
    entries: Indices
    far: np.float32
    is_direct: Mask  # the rows that can be read from `values` unchanged
    starts: Indices  # each row's start offset in `estimates`
    estimates: DistanceArray
    """One value per unknown distance, in row-major order, plus one padding cell."""


def build_dense_rows(
    values: DistanceArray, entries: Indices, far: float, progress: Progress = ignore_progress
) -> DenseRows:
    """Return the `DenseRows` of `entries`, with an estimate for every unknown distance."""
    values, count = values.view(), len(entries)
    values.flags.writeable = False  # otherwise every kernel is recompiled for a writable array
    entries = np.array(entries, np.intp)
    unknown_counts = np.empty(count, np.intp)
    is_finite = np.empty(count, bool)
    run_parallel_chunks(
        lambda *span: _count_unknown(values, entries, unknown_counts, is_finite, *span),
        count,
        "Reading distances",
        progress,
    )
    is_direct = is_finite & (count == len(values) and np.array_equal(entries, np.arange(count)))
    starts = np.append(0, unknown_counts.cumsum())
    if starts[-1]:
        check_memory(4 * starts[-1], f"estimating {starts[-1] // 2:,} unknown distances needs")
    rows = DenseRows(values, entries, np.float32(far), is_direct, starts, np.empty(starts[-1] + 1, np.float32))
    if starts[-1]:
        neighbours = _find_intermediates(values, entries, progress)
        legs = values[entries[:, None], neighbours]
        step, cursors = "Estimating unknown distances", starts[1:].copy()
        run_parallel_chunks(
            lambda *span: _estimate_lower_triangle(rows, neighbours, legs, *span), count, step, progress
        )
        for stop in range(count, 0, -256):
            progress(step, 1.0)
            _mirror_estimates(rows, cursors, max(stop - 256, 0), stop)
    return rows


@compile_kernel
def fetch_row(rows: DenseRows, index: int, buffer: DistanceArray) -> DistanceArray:
    """Return the distances from row `index` to all rows. The result may be `buffer`, valid only until its next use."""
    source = rows.values[rows.entries[index]]
    entries = rows.entries
    far = rows.far
    if rows.is_direct[index]:
        return source
    for other in range(len(entries)):
        value = source[np.uintp(entries[other])]
        buffer[other] = far if value > far else value
    offset = rows.starts[index]
    if offset < rows.starts[index + 1]:
        for other in range(len(entries)):
            estimate = rows.estimates[offset]  # unconditional read: a branch here would be mispredicted
            is_unknown = np.isnan(buffer[other])
            buffer[other] = estimate if is_unknown else buffer[other]
            offset += np.intp(is_unknown)
    return buffer


@compile_kernel
def _count_unknown(
    values: DistanceArray, entries: Indices, unknown_counts: Indices, is_finite: Mask, start: int, stop: int
) -> None:
    is_full_matrix = len(entries) == len(values)  # the order of `entries` does not affect a count
    for index in range(start, stop):
        row = values[entries[index]]
        nan_count = 0
        finite_count = 0
        for other in range(len(entries)):
            value = row[other] if is_full_matrix else row[np.uintp(entries[other])]
            nan_count += np.isnan(value)
            finite_count += value < np.inf
        unknown_counts[index], is_finite[index] = nan_count, finite_count == len(entries)


def _find_intermediates(values: DistanceArray, entries: Indices, progress: Progress) -> Indices:
    """Return the nearest entries of each row, in ascending order of distance."""
    intermediates = np.empty((len(entries), min(_INTERMEDIATE_COUNT + 1, len(entries))), np.intp)
    for index, entry in enumerate(entries):
        progress("Finding neighbours", index / len(entries))
        row = values[entry, entries]
        nearest = np.argpartition(row, intermediates.shape[1] - 1)[: intermediates.shape[1]]
        intermediates[index] = entries[nearest[row[nearest].argsort()]]
    return intermediates


@compile_kernel
def _estimate_lower_triangle(
    rows: DenseRows, intermediates: Indices, legs: DistanceArray, start: int, stop: int
) -> None:
    """Estimate the unknown distances below the diagonal, for rows `start` to `stop`."""
    values, entries = rows.values, rows.entries
    for a in range(start, stop):
        offset = rows.starts[a]
        for b in range(a):
            if np.isnan(values[entries[a], entries[b]]):
                best = rows.far
                for k in range(intermediates.shape[1]):
                    if not (legs[a, k] < best or legs[b, k] < best):
                        break
                    for first_leg, second_leg in (
                        (legs[a, k], values[intermediates[a, k], entries[b]]),
                        (legs[b, k], values[entries[a], intermediates[b, k]]),
                    ):
                        if first_leg < best and second_leg < best:
                            best = max(first_leg, second_leg)
                rows.estimates[offset] = best
                offset += 1


@compile_kernel
def _mirror_estimates(rows: DenseRows, cursors: Indices, start: int, stop: int) -> None:
    """Copy the estimates to the upper triangle. Each row is filled backwards from its offset in `cursors`."""
    for a in range(stop - 1, start - 1, -1):
        row, offset = rows.values[rows.entries[a]], rows.starts[a]
        for b in range(a):
            if np.isnan(row[rows.entries[b]]):
                cursors[b] -= 1
                rows.estimates[cursors[b]] = rows.estimates[offset]
                offset += 1
