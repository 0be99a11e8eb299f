"""Detection of clusters whose members are assigned to several taxa.

Close relatives in different families cannot all be labelled correctly. The same pattern arises if the taxonomy lacks a
taxon, and a classifier has assigned its members to arbitrary others.
"""

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.finders.evidence.features import OWN, TaxonFeatures
from taxoheat.neighbours.graph import NO_INDEX, NeighbourGraph

MIN_GROUP_SIZE = 4
"""Fewer entries may agree by chance."""
_RELATIVE_RATIO = 0.75
"""An entry of another taxon is a relative if it is within this fraction of the distance to the part's own taxon."""
_VERY_CLOSE_SPACINGS = 0.25
"""In units of `RankScale.spacing`."""
_MIN_INTERLEAVED_FRACTION = 0.85


class MixingDetector:
    """Finds the mixed parts among those tested at one rank.

    `labels`, `parts` and `lower_labels` have shape (entries,).
    """

    def __init__(
        self,
        graph: NeighbourGraph,
        labels: Indices,
        parts: Indices,
        tested: Indices,
        lower_labels: Indices,
        spacing: float,
    ) -> None:
        entries = graph.order[(np.isin(parts, tested) & (labels != NO_INDEX))[graph.order]]
        nearest, distances = graph.find_nearest_labelled(entries, labels, labels[entries], is_inside=False)
        nearest_first = np.lexsort((distances, parts[entries]))
        listed_parts, first = np.unique(parts[entries[nearest_first]], return_index=True)
        self._foreign_entries, self._foreign_distances = np.full(len(tested), NO_INDEX), np.full(len(tested), np.inf)
        rows = np.searchsorted(tested, listed_parts)
        self._foreign_entries[rows], self._foreign_distances[rows] = (
            nearest[nearest_first[first]],
            distances[nearest_first[first]],
        )
        sizes = np.bincount(parts + 1)[1:]
        # A single foreign entry is more simply explained by an error in its own label.
        self._is_near_group = (self._foreign_distances < spacing) & (sizes[parts[self._foreign_entries]] > 1)
        self._is_very_close = self._foreign_distances < _VERY_CLOSE_SPACINGS * spacing
        self._is_interleaved = _find_interleaved_parts(graph, lower_labels, parts, sizes)[tested]

    def find_mixed_parts(self, is_rejected: Mask, features: TaxonFeatures) -> tuple[Mask, Mask]:
        """Return two masks of shape (tested,): the parts mixed with non-references, and those mixed very closely."""
        is_nearer = self._foreign_distances < _RELATIVE_RATIO * features.nearest[:, OWN]
        is_mixed = (self._is_near_group & is_nearer & is_rejected[self._foreign_entries]) | self._is_interleaved
        return is_mixed, is_mixed & self._is_very_close


def _find_interleaved_parts(graph: NeighbourGraph, names: Indices, parts: Indices, sizes: Indices) -> Mask:
    """Return the mask of the parts whose members mostly neighbour another lower name, and whose own occurs outside."""
    entries = np.flatnonzero((names != NO_INDEX) & (parts != NO_INDEX))
    neighbours = graph.neighbours[entries, :2].T
    any_part = np.zeros(names.max() + 1, np.intp)
    any_part[names[entries]] = parts[entries]
    is_divided = np.bincount(names[entries], parts[entries] != any_part[names[entries]]) > 0
    has_other_neighbour = (parts[neighbours] == parts[entries]) & (names[neighbours] != names[entries])
    is_interleaved = is_divided[names[entries]] & has_other_neighbour.any(0)
    return (sizes >= MIN_GROUP_SIZE) & (
        np.bincount(parts[entries], is_interleaved, len(sizes)) >= _MIN_INTERLEAVED_FRACTION * sizes
    )
