"""A multi-level neighbour graph. It depends on no label, so it is built once per set of distances.

The nearest neighbours alone reveal nothing outside a dense cluster. So the entries are repeatedly reduced to
representatives, and each entry also lists the neighbours of its representative at every level.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.distances import Distances
from taxoheat.neighbours.nearest import find_neighbours

NO_INDEX = -1
NEIGHBOURS_PER_LEVEL = 16
"""The number of neighbours that are searched for at each level."""
_BATCH_SIZE, _SAMPLE_SIZE = 8192, 100


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """Each entry's near and far neighbours. An infinite distance is stored as `Distances.far_distance`.

    Attributes
    ----------
    order : (entries,) a permutation determined by the ids. Every sample is taken from its start.
    neighbours, distances : (entries, slots) in ascending order of distance, padded with `NO_INDEX` and +inf
    edges, lengths : (edges, 2) the neighbour pairs of every level, and (edges,) their distances, ascending
    known_fraction : the fraction of all pairs whose distance is known, estimated from a sample
    """

    order: Indices
    neighbours: Int32Array
    distances: DistanceArray
    edges: Int32Array
    lengths: DistanceArray
    known_fraction: float

    @property
    def resolution(self) -> float:
        """The smallest positive distance, such as that of one difference between two sequences."""
        first = np.searchsorted(self.lengths, np.float32(0), "right")
        return self.lengths.item(first) if first < len(self.lengths) else 0.0

    def group_by_label(self, labels: Indices, label_count: int) -> tuple[Indices, Indices]:
        """Return the entries sorted by label and then by `order`, and the labels' offsets, shape (label_count + 1,)."""
        starts = np.append(0, np.bincount(labels + 1, minlength=label_count + 1)[1:].cumsum())
        members = np.empty(starts[-1], np.intp)
        _sort_by_label(self.order, labels, starts.copy(), members)
        return members, starts

    def sample_members(self, labels: Indices, requested: Indices, size: int) -> Indices:
        """Return the first `size` members of each label, as (requested, size), padded with `NO_INDEX`."""
        members, starts = self.group_by_label(labels, int(max(labels.max(), requested.max(initial=0))) + 1)
        indices = starts[requested, None] + np.arange(size)
        indices[indices >= starts[requested + 1, None]] = len(members)
        return np.append(members, NO_INDEX)[indices]

    def find_nearest_labelled(
        self, entries: Indices, labels: Indices, taxa: Indices, is_inside: bool
    ) -> tuple[Indices, DistanceArray]:
        """Return each entry's nearest labelled neighbour, inside or outside its taxon in `taxa`, and the distance.

        If its list has none, the neighbour is `NO_INDEX` and the distance +inf.
        """
        nearest, distances = np.full(len(entries), NO_INDEX), np.full(len(entries), np.inf, np.float32)
        _find_labelled(self.neighbours, self.distances, entries, labels, taxa, is_inside, nearest, distances)
        return nearest, distances


@compile_kernel
def _find_labelled(
    neighbours: Int32Array,
    distances: DistanceArray,
    entries: Indices,
    labels: Indices,
    taxa: Indices,
    is_inside: bool,
    nearest: Indices,
    min_distances: DistanceArray,
) -> None:
    for row in range(len(entries)):
        for column in range(neighbours.shape[1]):
            neighbour = neighbours[entries[row], column]
            if neighbour >= 0 and labels[neighbour] >= 0 and (labels[neighbour] == taxa[row]) == is_inside:
                nearest[row], min_distances[row] = neighbour, distances[entries[row], column]
                break


@compile_kernel
def _sort_by_label(order: Indices, labels: Indices, cursors: Indices, members: Indices) -> None:
    for entry in order:
        if labels[entry] >= 0:
            members[cursors[labels[entry]]] = entry
            cursors[labels[entry]] += 1


@compile_kernel
def _choose_representatives(members: Indices, neighbours: Indices, representative: Indices) -> None:
    """Assign each member to its nearest neighbour that is already a representative, or else make it one."""
    for row in range(len(members)):
        target = members[row]
        for neighbour in neighbours[row]:
            if neighbour >= 0 and representative[neighbour] == neighbour:
                target = neighbour
                break
        representative[members[row]] = target


def get_neighbour_graph(distances: Distances, progress: Progress) -> NeighbourGraph:
    """Return the graph of `distances`, from its cache if present."""
    if NeighbourGraph not in distances.cache:
        distances.cache[NeighbourGraph] = _build_graph(distances, progress)
    graph: NeighbourGraph = distances.cache[NeighbourGraph]
    return graph


def _shuffle_by_id(ids: tuple[str, ...]) -> Indices:
    checksums = np.array([zlib.crc32(name.encode(errors="replace")) for name in ids], np.uint32)
    # Multiplicative hashing, since the checksums of serial numbers follow a pattern.
    return np.argsort(checksums * np.uint32(2654435761), kind="stable")


def _build_graph(distances: Distances, progress: Progress) -> NeighbourGraph:
    count = len(distances)
    order = _shuffle_by_id(distances.ids)
    row_indices = np.argsort(order)
    # Search a matrix in `order`, so that ties do not depend on row order. Other back ends cache a full search.
    entries = np.arange(count)
    candidates = order if distances.is_dense else entries
    nearest, lengths = find_neighbours(distances, entries, NEIGHBOURS_PER_LEVEL, candidates, progress)
    members, nearest, lengths = order, nearest[order], lengths[order]
    represented_by = np.arange(count)
    columns, edges, edge_lengths = [], [], []
    while True:
        columns.append(nearest.astype(np.int32)[row_indices[represented_by]])
        columns.append(represented_by.astype(np.int32)[:, None])
        is_known = nearest != NO_INDEX
        edges.append(np.column_stack([np.repeat(members, is_known.sum(1)), nearest[is_known]]).astype(np.int32))
        edge_lengths.append(np.minimum(lengths[is_known], np.float32(distances.far_distance)))
        representative = np.full(count, NO_INDEX)
        _choose_representatives(members, nearest, representative)
        survivors = members[representative[members] == members]
        if len(members) <= NEIGHBOURS_PER_LEVEL + 1 or len(survivors) == len(members):
            break
        members, represented_by = survivors, representative[represented_by]
        row_indices[members] = np.arange(len(members))
        nearest, lengths = distances.find_nearest(members, NEIGHBOURS_PER_LEVEL, members, progress)
    all_lengths = np.concatenate(edge_lengths)
    shortest_first = np.argsort(all_lengths, kind="stable")
    sample = order[:_SAMPLE_SIZE]
    known_fraction = float(np.mean(~np.isnan(distances.get_block(sample, sample))))
    lists = _sort_neighbour_lists(distances, np.hstack(columns), np.argsort(order), progress)
    return NeighbourGraph(
        order, *lists, np.concatenate(edges)[shortest_first], all_lengths[shortest_first], known_fraction
    )


def _sort_neighbour_lists(
    distances: Distances, neighbours: Int32Array, positions: Indices, progress: Progress
) -> tuple[Int32Array, DistanceArray]:
    """Compute the distances to each entry's listed neighbours, remove duplicates, and sort by distance."""
    values = np.empty(neighbours.shape, np.float32)
    for start in range(0, len(neighbours), _BATCH_SIZE):
        progress("Finding neighbours", start / len(neighbours))
        rows = slice(start, start + _BATCH_SIZE)
        entries = np.arange(len(neighbours))[rows, None]
        listed = np.where(neighbours[rows] == NO_INDEX, entries, neighbours[rows])
        listed = np.take_along_axis(listed, positions[listed].argsort(1), 1)
        lengths = np.minimum(distances.get_pairs(entries, listed), np.float32(distances.far_distance))
        is_unused = (listed == entries) | np.isnan(lengths)
        is_unused[:, 1:] |= listed[:, 1:] == listed[:, :-1]
        listed[is_unused], lengths[is_unused] = NO_INDEX, np.inf
        nearest_first = lengths.argsort(1, kind="stable")
        neighbours[rows] = np.take_along_axis(listed, nearest_first, 1)
        values[rows] = np.take_along_axis(lengths, nearest_first, 1)
    return neighbours, values
