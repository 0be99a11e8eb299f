"""Hierarchical clustering by the nearest-neighbour chain algorithm, without copying the matrix.

scipy and fastcluster use a float64 triangle, which is as large as the matrix, and support neither progress reports nor
cancellation. We cache the rows of a few clusters. Any other row is computed on demand from its members' rows, and a row
is updated by replaying the later merges. For average linkage a row stores sums.
"""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.statistics.dense_rows import DenseRows, build_dense_rows, fetch_row

LINKAGES = frozendict({"average": "Average linkage", "complete": "Complete linkage", "single": "Single linkage"})
_AVERAGE, _COMPLETE = 0, 1  # indices into LINKAGES
CACHED_ROW_COUNT = 128
"""The number of clusters' rows that are kept in memory. It affects only the speed."""
CELLS_PER_CALL = 1 << 22
"""The number of matrix cells that a kernel call covers, between two progress reports."""
_BLOCK_SIZE = 512
_INT64_MAX = (1 << 63) - 1


class _LinkageOptions(NamedTuple):
    """The arguments of `compute_linkage`, in types that a kernel accepts."""

    linkage: int
    binarise_at: float  # or NaN
    clades: Indices  # or empty


class _ClusterState(NamedTuple):
    """The state of the algorithm. A cluster is stored at the index of its last member."""

    sizes: Indices
    previous: Indices  # each member's predecessor in its cluster, or -1
    first_members: Indices  # each cluster's first member
    divisors: Float64Array  # converts a row's cell to a distance; NaN for a cluster that is merged or on the chain
    merges: Indices  # the removed index and the retained index of each merge
    heights: Float64Array
    chain: Indices
    chain_distances: Float64Array  # the distance from each cluster on the chain to its predecessor


class _RowCache(NamedTuple):
    """The cached rows. The row with the lowest priority (computation cost plus recency) is evicted."""

    rows: Float64Array
    owners: Indices
    merge_counts: Indices  # the number of merges applied to each row
    priority: Indices


def compute_linkage(
    values: DistanceArray,
    entries: Indices,
    far: float,
    method: str = "average",
    binarise_at: float | None = None,
    progress: Progress = ignore_progress,
    clades: Indices | None = None,
) -> Dendrogram:
    """Return the dendrogram of `entries` by the linkage `method`.

    With `binarise_at`, a distance becomes 0 up to that threshold and 1 above it, and the original values only break
    ties. `clades` has a label for each entry; entries with the same label are merged before they merge with any other.
    """
    entry_count = len(entries)
    if entry_count < 2:
        return Dendrogram(entries, np.empty(0, np.intp), np.empty(0))
    rows, cache_size = build_dense_rows(values, entries, far, progress), min(entry_count, CACHED_ROW_COUNT)
    options = _LinkageOptions(
        list(LINKAGES).index(method),
        np.nan if binarise_at is None else float(binarise_at),
        np.array(() if clades is None else clades, np.intp),
    )
    clusters = _ClusterState(
        sizes=np.ones(entry_count, np.intp),
        previous=np.full(entry_count, -1),
        first_members=np.arange(entry_count),
        divisors=np.ones(entry_count),
        merges=np.empty((entry_count - 1, 2), np.intp),
        heights=np.empty(entry_count - 1),
        chain=np.empty(entry_count, np.intp),
        chain_distances=np.empty(entry_count),
    )
    cache = _RowCache(
        np.empty((cache_size, entry_count)),
        np.full(cache_size, -1),
        np.zeros(cache_size, np.intp),
        np.zeros(cache_size, np.intp),
    )
    depth, stride = 0, CELLS_PER_CALL // entry_count + 1
    for start in range(0, entry_count - 1, stride):
        progress("Clustering", start / entry_count)
        depth = _merge_clusters(rows, options, clusters, cache, depth, start, min(start + stride, entry_count - 1))
    heights = clusters.heights
    if clades is not None:
        heights = heights - 2 * far * (heights > 1.5 * far)
    return _build_dendrogram(clusters.merges, heights, entries)


@compile_kernel
def _combine_distances(linkage: int, first: float, second: float) -> float:
    return first + second if linkage == _AVERAGE else max(first, second) if linkage == _COMPLETE else min(first, second)


@compile_kernel
def _load_row(
    rows: DenseRows,
    options: _LinkageOptions,
    clusters: _ClusterState,
    cache: _RowCache,
    index: int,
    merge_count: int,
    buffer: DistanceArray,
) -> int:
    """Return the cache slot of the row of cluster `index`, updated to `merge_count` merges."""
    linkage, threshold, clades = options
    slot = evictable = 0
    for candidate in range(len(cache.owners)):
        slot = candidate if cache.owners[candidate] == index else slot
        evictable = candidate if cache.priority[candidate] < cache.priority[evictable] else evictable
    if cache.owners[slot] != index:
        slot = evictable
        member = index
        far = np.float64(rows.far)
        cache.owners[slot] = index
        cache.merge_counts[slot] = 0
        row = cache.rows[slot]
        while member >= 0:
            source, clade = fetch_row(rows, member, buffer), clades[member] if len(clades) else 0
            for other in range(len(row)):
                value = np.float64(source[other])
                if not np.isnan(threshold):
                    value = value * (1e-9 / far) + (value > threshold)
                if len(clades):
                    value += 2 * far * (clades[other] != clade)
                row[other] = value if member == index else _combine_distances(linkage, row[other], value)
            member = clusters.previous[member]
    row, merges = cache.rows[slot], clusters.merges
    for merge in range(cache.merge_counts[slot], merge_count):
        removed, retained = np.uintp(merges[merge, 0]), np.uintp(merges[merge, 1])
        row[retained] = _combine_distances(linkage, row[removed], row[retained])
    cache.merge_counts[slot], cache.priority[slot] = merge_count, cache.priority[evictable] + clusters.sizes[index]
    return slot


@compile_kernel
def _find_nearest_index(row: Float64Array, divisors: Float64Array) -> int:
    """Return the first index of the minimum of `row / divisors`.

    The quotients' bit patterns sort in the same order, with NaN last, and are much faster to compare.
    """
    min_bits, index = _INT64_MAX, 0
    for start in range(0, len(row), _BLOCK_SIZE):
        cells = row[start : start + _BLOCK_SIZE]
        block_divisors = divisors[start : start + _BLOCK_SIZE]
        bits = _INT64_MAX
        for offset in range(len(cells)):
            bits = min(bits, int(np.float64(cells[offset] / block_divisors[offset]).view(np.int64)) & _INT64_MAX)
        if bits < min_bits:
            min_bits, index = bits, start
    while np.float64(row[index] / divisors[index]).view(np.int64) & _INT64_MAX != min_bits:
        index += 1
    return index


@compile_kernel
def _merge_clusters(
    rows: DenseRows,
    options: _LinkageOptions,
    clusters: _ClusterState,
    cache: _RowCache,
    depth: int,
    merge_count: int,
    stop: int,
) -> int:
    """Merge clusters until `merge_count` reaches `stop`. Return the length of the chain."""
    sizes, previous, first_members, divisors, merges, heights, chain, chain_distances = clusters
    buffer, is_average = np.empty(len(sizes), np.float32), options.linkage == _AVERAGE
    while merge_count < stop:
        if depth == 0:
            chain[0] = 0
            chain_distances[0] = np.inf
            depth = 1
            while np.isnan(divisors[chain[0]]):
                chain[0] += 1
        top = chain[depth - 1]
        divisors[top] = np.nan
        slot = _load_row(rows, options, clusters, cache, top, merge_count, buffer)
        nearest = _find_nearest_index(cache.rows[slot], divisors)
        distance = cache.rows[slot, nearest] / (divisors[nearest] * (sizes[top] if is_average else 1))
        if distance < chain_distances[depth - 1]:
            chain[depth], chain_distances[depth] = nearest, distance
            depth += 1
            continue

        depth -= 2
        other = chain[depth]
        priority, cache.priority[slot] = cache.priority[slot], _INT64_MAX  # pin the row while `other` is loaded
        other_slot = _load_row(rows, options, clusters, cache, other, merge_count, buffer)
        row, other_row = cache.rows[slot], cache.rows[other_slot]
        for column in range(len(row)):
            row[column] = _combine_distances(options.linkage, row[column], other_row[column])
        removed, retained = min(top, other), max(top, other)
        cache.owners[slot], cache.priority[slot] = retained, priority + sizes[other]
        cache.owners[other_slot], cache.priority[other_slot] = -1, cache.priority[other_slot] - sizes[other]
        merges[merge_count, 0] = removed
        merges[merge_count, 1] = retained
        heights[merge_count] = chain_distances[depth + 1]
        previous[first_members[retained]], first_members[retained] = removed, first_members[removed]
        sizes[retained] += sizes[removed]
        divisors[retained] = sizes[retained] if is_average else 1
        merge_count += 1
    return depth


def _build_dendrogram(merges: Indices, heights: Float64Array, entries: Indices) -> Dendrogram:
    """Order the merges with the larger child first, so that outliers are at the end of their cluster."""
    count = len(entries)
    nodes = list(range(count))
    sizes = [1] * count
    levels = [0.0] * count
    children = []
    for (removed, retained), height in zip(merges.tolist(), heights.tolist(), strict=True):
        pair = sorted((nodes[removed], nodes[retained]), key=lambda node: (-sizes[node], levels[node], node))
        nodes[retained] = len(sizes)
        children.append(pair)
        sizes.append(sizes[pair[0]] + sizes[pair[1]])
        levels.append(max(height, levels[pair[0]], levels[pair[1]]))
    starts, gaps = [0] * len(sizes), np.empty(count - 1, np.intp)
    for merge, (left, right) in reversed(list(enumerate(children))):
        starts[left] = starts[count + merge]
        starts[right] = starts[left] + sizes[left]
        gaps[merge] = starts[right] - 1
    heights = np.array(levels[count:])
    height_order = np.argsort(heights, kind="stable")
    return Dendrogram(entries[np.argsort(starts[:count])], gaps[height_order], heights[height_order])
