"""The parts of each taxon: the clusters of its members that no other taxon separates.

This is single linkage within a taxon, with one change. A cluster stops merging into larger ones once an entry of
another taxon is nearer to it than they are. A single foreign entry does not stop a cluster; otherwise label errors
would fragment every taxon.
"""

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.neighbours.graph import NO_INDEX, NeighbourGraph


def find_parts(graph: NeighbourGraph, labels: Indices, max_length: float) -> Indices:
    """Return each entry's part index, or `NO_INDEX` if it has no label. No link is longer than `max_length`."""
    count = len(labels)
    edge_count = np.searchsorted(graph.lengths, np.float32(max_length), "right")
    roots = np.arange(count, dtype=np.int32)
    stop_lengths = np.full(count, np.inf, np.float32)
    _merge_components(
        graph.edges[:edge_count], graph.lengths, labels.astype(np.int32), roots, np.ones(count, np.int32), stop_lengths
    )
    # Parts are numbered by their roots' positions in `graph.order`, so that ties do not depend on row order.
    ordered_roots = graph.order[(roots == np.arange(count))[graph.order]]
    named = ordered_roots[labels[ordered_roots] != NO_INDEX]
    part_indices = np.full(count, NO_INDEX)
    part_indices[named] = np.arange(len(named))
    return part_indices[roots]


@compile_kernel
def _find_root(roots: Int32Array, entry: int) -> int:
    while roots[entry] != entry:
        roots[entry] = roots[roots[entry]]
        entry = roots[entry]
    return entry


@compile_kernel
def _merge_components(
    edges: Int32Array,
    lengths: DistanceArray,
    labels: Int32Array,
    roots: Int32Array,
    sizes: Int32Array,
    stop_lengths: DistanceArray,
) -> None:
    """Run Kruskal's algorithm. `stop_lengths` is each cluster's distance to the first entry of another taxon."""
    for edge in range(len(edges)):
        first, second, length = edges[edge, 0], edges[edge, 1], lengths[edge]
        if labels[first] < 0 or labels[second] < 0:
            continue
        large, small = _find_root(roots, first), _find_root(roots, second)
        if large == small:
            continue
        if sizes[large] < sizes[small]:
            large, small = small, large
        is_same_size = sizes[large] == sizes[small]
        if labels[first] != labels[second]:
            stop_lengths[small] = min(stop_lengths[small], length)
            if is_same_size or sizes[small] > 1:
                stop_lengths[large] = min(stop_lengths[large], length)
        elif length <= stop_lengths[small] or (is_same_size and length <= stop_lengths[large]):
            roots[small] = large
            sizes[large] += sizes[small]
            if is_same_size:
                stop_lengths[large] = min(stop_lengths[large], stop_lengths[small])
    for entry in range(len(roots)):
        roots[entry] = _find_root(roots, roots[entry])
