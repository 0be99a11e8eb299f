"""Mean distances between sets of entries. Unknown distances are skipped, and an infinite distance counts as `far`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Indices, sample_evenly
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.statistics.sampling import filter_covered

type GroupSums = NDArray[np.float64]
"""(groups, groups, 2) the sum and the count of the known distances between each pair of groups."""

MAX_SUMMED_GROUP_COUNT = 1024
"""The maximum number of groups for `compute_group_sums`."""
_ROW_READ_RATIO = 5  # reading whole rows is faster when more than 1 in this many columns is needed
_SUMS_CACHE_KEY = "group sums"
_MAX_EXACT_ENTRY_COUNT = 1024  # applies to the total size of all groups
_MAX_SAMPLE_SIZE, _MAX_GROUP_SAMPLE_SIZE = 8192, 64


@compile_kernel
def sum_block(values: DistanceArray, rows: Indices, columns: Indices, far: float) -> tuple[float, int]:
    """Return the sum and the count of the known distances from `rows` to `columns`, each capped at `far`."""
    total, known_count = 0.0, 0
    for row in rows:
        for column in columns:
            value = values[row, column]
            if not np.isnan(value):
                total += min(value, far)
                known_count += 1
    return total, known_count


@compile_kernel
def sum_columns(
    values: DistanceArray,
    rows: Indices,
    far: np.float32,
    totals: NDArray[np.float64],
    known_counts: NDArray[np.float32],
) -> None:
    """Write each column's sum and count of known distances over `rows` to `totals` and `known_counts`.

    Reading four rows per pass nearly doubles the speed.
    """
    zero = np.float32(0)
    one = np.float32(1)
    last = len(rows) - 1
    for column in range(len(totals)):
        totals[column] = known_counts[column] = 0
    for index in range(0, len(rows), 4):
        a, b = values[rows[index]], values[rows[min(index + 1, last)]]
        c, d = values[rows[min(index + 2, last)]], values[rows[min(index + 3, last)]]
        for column in range(len(totals)):
            total = totals[column]
            count = known_counts[column]
            cells = (a[column], b[column], c[column], d[column])
            for lane in range(4):
                value = far if cells[lane] > far else cells[lane]
                is_counted = (value == value) & (index + lane <= last)
                total += value if is_counted else zero
                count += one if is_counted else zero
            totals[column], known_counts[column] = total, count


def compute_group_sums(
    matrix: DistanceMatrix, groups: Sequence[Indices], far: float, step: str, progress: Progress = ignore_progress
) -> GroupSums:
    """Return the sum and the count of the known distances between each pair of `groups`.

    It reads whole rows, which is fastest if `groups` cover much of the matrix. An edit changes few groups, so the sums
    of the others are reused from the previous call.
    """
    keys = [np.sort(group).tobytes() for group in groups]
    cached_index_by_key, cached_sums = matrix.cache.get(_SUMS_CACHE_KEY, ({}, np.zeros((1, 1, 2))))
    cached_indices = [cached_index_by_key.get(key, 0) for key in keys]
    sums = cached_sums[np.ix_(cached_indices, cached_indices)]
    changed = np.array([index for index, key in enumerate(keys) if key not in cached_index_by_key], np.intp)
    entries, offsets = np.concatenate(groups), _compute_offsets(groups)
    rows = np.empty((len(changed), len(groups), 2))

    def sum_chunk(start: int, stop: int) -> None:
        _sum_rows(matrix.values, entries, offsets, np.float32(far), changed[start:stop], rows[start:stop])

    run_parallel_chunks(
        sum_chunk, len(changed), step, progress, max(1, 2_000_000 * len(groups) // (len(entries) * len(matrix)))
    )
    sums[changed] = rows
    sums[:, changed] = rows.swapaxes(0, 1)
    matrix.cache[_SUMS_CACHE_KEY] = {key: index for index, key in enumerate(keys)}, sums
    return sums


def _compute_offsets(groups: Sequence[Indices]) -> Indices:
    """Return each group's start offset in the concatenation, followed by the total length; shape (groups + 1,)."""
    return np.cumsum([0, *map(len, groups)])


@compile_kernel
def _sum_rows(
    values: DistanceArray, entries: Indices, offsets: Indices, far: np.float32, groups: Indices, sums: GroupSums
) -> None:
    totals, known_counts = np.empty(len(values)), np.empty(len(values), np.float32)
    for output_row, group in enumerate(groups):
        sum_columns(values, entries[offsets[group] : offsets[group + 1]], far, totals, known_counts)
        for other in range(len(offsets) - 1):
            total = count = 0.0
            for index in range(offsets[other], offsets[other + 1]):
                total, count = total + totals[entries[index]], count + known_counts[entries[index]]
            sums[output_row, other, 0], sums[output_row, other, 1] = total, count


def compute_medioid_matrix(
    distances: Distances, groups: Sequence[Indices], progress: Progress = ignore_progress
) -> DistanceArray:
    """Return the mean distance between each pair of `groups`, shape (groups, groups).

    A cell is NaN if no distance is known, and the diagonal is 0. If `distances` are computed on demand, each large
    group is represented by an evenly spaced sample.
    """
    if isinstance(distances, DistanceMatrix):
        values, entries = distances.values, np.concatenate(groups)
    else:
        groups = _sample_groups(distances, groups)
        values = distances.to_dense(np.concatenate(groups), progress).values
        entries = np.arange(len(values))
    offsets = _compute_offsets(groups)
    means = np.zeros((len(groups), len(groups)), np.float32)
    fill_rows = _fill_means_by_rows if _ROW_READ_RATIO * len(entries) > len(values) else _fill_means_by_blocks

    def fill_chunk(start: int, stop: int) -> None:
        fill_rows(values, entries, offsets, distances.far_distance, means, start, stop)

    run_parallel_chunks(
        fill_chunk, len(groups), "Medioids", progress, max(1, 1_000_000 * len(groups) // len(entries) ** 2)
    )
    return means


def _sample_groups(distances: Distances, groups: Sequence[Indices]) -> list[Indices]:
    """Return a sample of each group: at least one member, and as many as the size limits allow."""
    candidates = [filter_covered(distances, group) for group in groups]
    candidates = [members if len(members) else group[:1] for members, group in zip(candidates, groups, strict=True)]
    sizes = np.array([len(members) for members in candidates])
    if sizes.sum() <= _MAX_EXACT_ENTRY_COUNT:
        return candidates
    max_size = _MAX_GROUP_SAMPLE_SIZE
    while max_size > 1 and np.minimum(sizes, max_size).sum() > _MAX_SAMPLE_SIZE:
        max_size -= 1
    return [sample_evenly(members, max_size) for members in candidates]


def _fill_means_by_rows(
    values: DistanceArray, entries: Indices, offsets: Indices, far: float, means: DistanceArray, start: int, stop: int
) -> None:
    sums = np.empty((stop - start, len(means), 2))
    _sum_rows(values, entries, offsets, np.float32(far), np.arange(start, stop), sums)
    with np.errstate(invalid="ignore"):
        for group, (totals, known_counts) in enumerate(sums.swapaxes(1, 2), start):
            later = slice(group + 1, None)
            means[group, later] = means[later, group] = totals[later] / known_counts[later]


@compile_kernel
def _fill_means_by_blocks(
    values: DistanceArray, entries: Indices, offsets: Indices, far: float, means: DistanceArray, start: int, stop: int
) -> None:
    for a in range(start, stop):
        for b in range(a + 1, len(means)):
            total, known_count = sum_block(
                values, entries[offsets[a] : offsets[a + 1]], entries[offsets[b] : offsets[b + 1]], far
            )
            means[a, b] = means[b, a] = total / known_count
