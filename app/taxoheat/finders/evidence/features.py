"""The distances from a query to its own taxon and to the nearest other taxa of one rank.

A query is a few entries that represent a group. A taxon is represented by its references: those in the query's
neighbour lists, and a fixed sample. So the cost of a query does not grow with the data set.
"""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.core.top_k import insert_neighbour
from taxoheat.model.distances import Distances
from taxoheat.model.finding import NO_NEIGHBOUR, Neighbour
from taxoheat.neighbours.graph import NEIGHBOURS_PER_LEVEL, NO_INDEX, NeighbourGraph

OWN, ALTERNATIVES = 0, slice(1, None)
"""The column indices of the candidates."""
_CANDIDATE_COUNT = 4
_SAMPLE_SIZE = 16
_NEAREST_COUNT = 3
_QUERY_BATCH_SIZE = 4096
_MAX_SEARCH_SIZE = 2048


@dataclass(frozen=True)
class TaxonFeatures:
    """Each array has the shape (queries, candidates), and is NaN where no distance to a candidate is known.

    Attributes
    ----------
    taxa : the query's own taxon, then the nearest others, padded with `NO_INDEX`
    nearest : the distance to the nearest reference
    next_nearest : the mean distance to the second and third nearest, or to the last if there are fewer
    median : the median distance to the sample
    size : the number of references
    """

    taxa: Indices
    nearest: Float64Array
    next_nearest: Float64Array
    median: Float64Array
    size: Float64Array

    @property
    def nearest_alternative(self) -> Float64Array:
        """(queries,) the distance to the nearest other taxon, or +inf if there is none."""
        distances: Float64Array = np.fmin.reduce(self.nearest[:, ALTERNATIVES], axis=1, initial=np.inf)
        return distances


class FeatureExtractor:
    """Computes features from the distances and their graph.

    It reports progress between batches, to allow cancellation.
    """

    def __init__(self, distances: Distances, graph: NeighbourGraph, progress: Progress) -> None:
        self.distances, self.graph = distances, graph
        self._progress, self._fraction = progress, 0.0

    def report_progress(self, fraction: float) -> None:
        self._fraction = fraction
        self._progress("Weighing the evidence", fraction)

    def compute_widths(self, references: Indices, taxon_count: int) -> Float64Array:
        """Return the median distance within each taxon's sample, or NaN if none is known; shape (taxa,)."""
        samples = self.graph.sample_members(references, np.arange(taxon_count), _SAMPLE_SIZE)
        first, second = (samples[:, columns] for columns in np.triu_indices(_SAMPLE_SIZE, 1))
        values = np.full(first.shape, np.nan)
        is_paired = second != NO_INDEX
        values[is_paired] = np.minimum(
            self.distances.get_pairs(first[is_paired], second[is_paired]), self.distances.far_distance
        )
        values.sort(1)
        return values[np.arange(taxon_count), (~np.isnan(values)).sum(1) // 2]

    def find_nearest_references(self, references: Indices, entries: Indices, taxa: Indices) -> list[Neighbour]:
        """Return each entry's nearest reference in its taxon in `taxa`.

        In a very large taxon, only a sample is searched.
        """
        neighbours, minima = self.graph.find_nearest_labelled(entries, references, taxa, is_inside=True)
        last_exact = self.graph.distances[entries, min(NEIGHBOURS_PER_LEVEL, self.graph.distances.shape[1]) - 1]
        members, starts = self.graph.group_by_label(references, int(taxa.max(initial=references.max())) + 1)
        is_unresolved = (minima >= last_exact) | (minima >= self.distances.far_distance)
        for taxon in np.unique(taxa[is_unresolved]).tolist():
            self.report_progress(self._fraction)
            rows = np.flatnonzero(is_unresolved & (taxa == taxon))
            sample = members[starts[taxon] : starts[taxon + 1]][:_MAX_SEARCH_SIZE]
            nearest, distances = (array[:, 0] for array in self.distances.find_nearest(entries[rows], 1, sample))
            is_better = (distances < minima[rows]) | (
                (minima[rows] >= self.distances.far_distance) & (nearest != NO_INDEX)
            )
            neighbours[rows[is_better]], minima[rows[is_better]] = nearest[is_better], distances[is_better]
        pairs = zip(neighbours.tolist(), minima.tolist(), strict=True)
        return [NO_NEIGHBOUR if entry == NO_INDEX else Neighbour(entry, distance) for entry, distance in pairs]

    def compute_features(
        self, references: Indices, queries: Indices, own_taxa: Indices, groups: Indices
    ) -> TaxonFeatures:
        """Return the features of each query.

        Parameters
        ----------
        references : (entries,) the taxon for which each entry is a reference, or `NO_INDEX`
        queries : (queries, members) the entries of each query, padded with `NO_INDEX`
        own_taxa : (queries,) each query's current taxon, or `NO_INDEX`
        groups : (entries,) a query ignores the entries of its own group
        """
        members, starts = self.graph.group_by_label(references, int(own_taxa.max(initial=references.max())) + 1)
        taxa = np.full((len(queries), _CANDIDATE_COUNT), NO_INDEX)
        taxa[:, OWN] = own_taxa
        totals = np.zeros((5, *taxa.shape))
        lists = self.graph.neighbours, self.graph.distances
        for start in range(0, len(queries), _QUERY_BATCH_SIZE):
            self.report_progress(self._fraction)
            batch = slice(start, start + _QUERY_BATCH_SIZE)
            entries = np.ascontiguousarray(queries[batch])
            samples = np.empty((entries.size * _CANDIDATE_COUNT * _SAMPLE_SIZE, 2), np.intp)
            sizes = np.zeros(taxa[batch].shape, np.intp)
            _select_alternatives(*lists, references, groups, entries, taxa[batch])
            count = _list_pairs(members, starts, groups, entries, taxa[batch], sizes, samples)
            first, second = samples[:count].T.copy()
            values = np.minimum(self.distances.get_pairs(first, second), np.float32(self.distances.far_distance))
            sums = np.zeros((4, *sizes.shape))
            _accumulate_features(*lists, references, groups, entries, taxa[batch], sizes, second, values, sums)
            totals[:4, batch], totals[4, batch] = sums, sizes
        known_counts = np.where(totals[3] > 0, totals[3], np.nan)
        size = np.where(totals[4] < _SAMPLE_SIZE, totals[4], np.diff(starts)[taxa])
        nearest, next_nearest, median = totals[:3] / known_counts
        return TaxonFeatures(taxa, nearest, next_nearest, median, np.where(totals[3] > 0, size, np.nan))


@compile_kernel
def _select_alternatives(
    neighbours: Int32Array,
    distances: DistanceArray,
    references: Indices,
    groups: Indices,
    queries: Indices,
    taxa: Indices,
) -> None:
    """Fill the columns `ALTERNATIVES` of `taxa` with the distinct taxa of the nearest references."""
    last = _CANDIDATE_COUNT - 1
    minima = np.full(taxa.shape, np.inf, np.float32)
    for query in range(len(queries)):
        minima[query, OWN] = -np.inf
        for entry in queries[query]:
            for column in range(neighbours.shape[1] if entry >= 0 else 0):
                neighbour, distance = neighbours[entry, column], distances[entry, column]
                if distance >= minima[query, last]:
                    break
                taxon = references[neighbour]
                if taxon < 0 or taxon == taxa[query, OWN] or groups[neighbour] == groups[entry]:
                    continue
                slot = 1
                while slot < last and taxa[query, slot] != taxon:
                    slot += 1
                if distance < minima[query, slot]:
                    insert_neighbour(taxa, minima, query, slot, taxon, distance, False)


@compile_kernel
def _list_pairs(
    members: Indices, starts: Indices, groups: Indices, queries: Indices, taxa: Indices, sizes: Indices, pairs: Indices
) -> int:
    """Pair each entry of each query with each candidate's sample. Return the number of pairs."""
    count = 0
    for query in range(len(queries)):
        for entry in queries[query]:
            for slot in range(_CANDIDATE_COUNT if entry >= 0 else 0):
                taxon, size = taxa[query, slot], 0
                for index in range(starts[taxon], starts[taxon + 1] if taxon >= 0 else 0):
                    if groups[members[index]] != groups[entry]:
                        pairs[count, 0], pairs[count, 1] = entry, members[index]
                        count += 1
                        size += 1
                        if size == _SAMPLE_SIZE:
                            break
                sizes[query, slot] = size
    return count


@compile_kernel
def _insert_sorted(values: Float64Array, count: int, value: float) -> None:
    """Insert into the first `count` values, which are in ascending order."""
    while count > 0 and values[count - 1] > value:
        values[count] = values[count - 1]
        count -= 1
    values[count] = value


@compile_kernel
def _accumulate_features(
    neighbours: Int32Array,
    distances: DistanceArray,
    references: Indices,
    groups: Indices,
    queries: Indices,
    taxa: Indices,
    sizes: Indices,
    sampled: Indices,
    values: DistanceArray,
    sums: Float64Array,
) -> None:
    """Sum over each query's entries: the nearest, next nearest and median distance, and 1 if any is known."""
    ascending = np.empty(_SAMPLE_SIZE + _NEAREST_COUNT)
    start = 0
    for query in range(len(queries)):
        for entry in queries[query]:
            for slot in range(_CANDIDATE_COUNT if entry >= 0 else 0):
                stop, count = start + sizes[query, slot], 0
                for index in range(start, stop):
                    if not np.isnan(values[index]):
                        _insert_sorted(ascending, count, values[index])
                        count += 1
                sample_count = count
                median = (ascending[(count - 1) // 2] + ascending[count // 2]) / 2
                # The neighbour lists add nothing to a sample that contains every reference.
                for column in range(neighbours.shape[1] if stop - start == _SAMPLE_SIZE else 0):
                    neighbour, distance = neighbours[entry, column], distances[entry, column]
                    if neighbour < 0 or (count >= _NEAREST_COUNT and distance >= ascending[_NEAREST_COUNT - 1]):
                        break
                    is_new = references[neighbour] == taxa[query, slot] and groups[neighbour] != groups[entry]
                    for index in range(start, stop if is_new else start):
                        is_new &= sampled[index] != neighbour
                    if is_new:
                        _insert_sorted(ascending, count, distance)
                        count += 1
                if count:
                    sums[0, query, slot] += ascending[0]
                    sums[1, query, slot] += (ascending[min(1, count - 1)] + ascending[min(2, count - 1)]) / 2
                    sums[2, query, slot] += median if sample_count else ascending[count - 1]
                    sums[3, query, slot] += 1
                start = stop
