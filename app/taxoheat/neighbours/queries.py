"""Nearest-neighbour queries on a dense matrix. The entry itself and unknown distances are skipped."""

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress

_BLOCK_CELL_COUNT = 1 << 21  # the maximum number of cells in a block of rows
_RUN_LENGTH = 32


def find_nearest_entries(
    values: DistanceArray, entries: Indices, candidates: Indices, spans: Indices | None = None
) -> tuple[Indices, DistanceArray]:
    """Return each entry's nearest neighbour and its distance, or -1 and NaN. The first in `candidates` wins a tie.

    `spans` gives, for each entry, the start and the stop of the slice of `candidates` to search.
    """
    neighbours, distances = np.empty(len(entries), np.intp), np.empty(len(entries), np.float32)
    ranges = np.empty((len(entries), 2), np.intp)
    ranges[:] = (0, len(candidates)) if spans is None else spans
    _scan_nearest(values, np.array(entries, np.intp), np.array(candidates, np.intp), ranges, neighbours, distances)
    return neighbours, distances


@compile_kernel
def _scan_nearest(
    values: DistanceArray,
    entries: Indices,
    candidates: Indices,
    spans: Indices,
    neighbours: Indices,
    distances: DistanceArray,
) -> None:
    for index in range(len(entries)):
        entry = entries[index]
        best = -1
        min_distance = np.float32(np.inf)
        for position in range(np.uintp(spans[index, 0]), np.uintp(spans[index, 1])):
            distance = values[entry, np.uintp(candidates[position])]
            if distance <= min_distance and candidates[position] != entry and (distance < min_distance or best < 0):
                best, min_distance = candidates[position], distance
        neighbours[index], distances[index] = best, np.nan if best < 0 else min_distance


def find_kth_distances(
    values: DistanceArray, entries: Indices, k: int, progress: Progress = ignore_progress
) -> DistanceArray:
    """Return each entry's distance to its `k`-th nearest neighbour in `entries`, or NaN if it has fewer than `k`."""
    distances, is_candidate = np.empty(len(entries), np.float32), np.zeros(len(values), bool)
    is_candidate[entries] = True

    def select_chunk(start: int, stop: int) -> None:
        _select_kth(values, entries[start:stop].copy(), is_candidate, np.empty(k, np.float32), distances[start:stop])

    run_parallel_chunks(
        select_chunk, len(entries), "Neighbours", progress, chunk_size=1 + _BLOCK_CELL_COUNT // len(values)
    )
    return distances


@compile_kernel
def _select_kth(
    values: DistanceArray, entries: Indices, is_candidate: Mask, heap: DistanceArray, distances: DistanceArray
) -> None:
    """Keep the k smallest distances in a max-heap. Runs of a row with no value below its root are skipped."""
    k = len(heap)
    for index in range(len(entries)):
        entry = entries[index]
        row = values[entries[index]]
        known_count = 0
        for node in range(k):
            heap[node] = np.inf
        for start in range(0, len(row), _RUN_LENGTH):
            stop = min(start + _RUN_LENGTH, len(row))
            top = heap[0]
            has_smaller = known_count < k
            for other in range(np.uintp(start), np.uintp(stop)):
                has_smaller |= row[other] < top
            for other in range(start, stop if has_smaller else start):
                if row[other] <= heap[0] and is_candidate[other] and other != entry:
                    known_count, node = known_count + 1, 0
                    while 2 * node + 1 < k:
                        left, right = 2 * node + 1, min(2 * node + 2, k - 1)
                        child = right if heap[right] > heap[left] else left
                        if heap[child] <= row[other]:
                            break
                        heap[node], node = heap[child], child
                    heap[node] = row[other]
        distances[index] = heap[0] if known_count >= k else np.nan
