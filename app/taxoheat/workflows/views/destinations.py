"""The taxa to which entries can be moved, existing or new, in ascending order of distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import sample_evenly
from taxoheat.curation.cell_edits import find_main_ranks
from taxoheat.curation.document import Document
from taxoheat.model.distance_format import format_distance
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.statistics.sampling import filter_covered
from taxoheat.statistics.taxon_fit import get_identity_label

_MAX_MEASURED_PAIR_COUNT = 4_000_000  # if distances are computed on demand
_MAX_COMPARED_ENTRY_COUNT = 200  # entries whose distances sort the list


@dataclass(frozen=True)
class Destination:
    taxon: Taxon
    rank: str
    size: int  # 0 if it is new
    distance: float  # to the nearest other member of the taxon or, for a new taxon, of its parent
    as_identity: bool  # `distance` is displayed as a percent identity
    is_current: bool = False  # all entries are already assigned to the taxon

    def format_distance(self) -> str:
        return "" if np.isnan(self.distance) else format_distance(float(self.distance), self.as_identity)


class DestinationSearch:
    """The destinations of `entries` in the current state of `document`.

    With `own_taxa_first`, the entries count as members of their taxa, at the distance 0.
    """

    def __init__(self, document: Document, entries: Sequence[int], own_taxa_first: bool = False) -> None:
        self._curation, self._entries = document.curation, list(entries)
        self._as_identity = bool(get_identity_label(document.dataset.marker))
        distances = document.dataset.distances
        max_count = _MAX_COMPARED_ENTRY_COUNT
        if not distances.is_dense:
            max_count = min(max_count, max(1, _MAX_MEASURED_PAIR_COUNT // len(distances)))
        sample = sample_evenly(filter_covered(distances, np.array(entries)), max_count)
        self._min_distances = np.fmin.reduce(distances.get_block(sample, np.arange(len(distances))), initial=np.nan)
        self._min_distances[self._entries] = 0 if own_taxa_first else np.nan
        self._destinations_by_rank: dict[int, list[Destination]] = {}

    def list_existing_taxa(self, rank: int) -> list[Destination]:
        """Return every node of `rank`, including the unnamed ones, nearest first."""
        if rank not in self._destinations_by_rank:
            taxonomy = self._curation.taxonomy
            nearest, sizes = np.full(len(taxonomy.nodes[rank]), np.nan, np.float32), taxonomy.count_members(rank)
            np.fmin.at(nearest, taxonomy.node_codes[rank], self._min_distances)
            current_nodes = np.unique(taxonomy.node_codes[rank, self._entries]).tolist()
            self._destinations_by_rank[rank] = [
                Destination(
                    taxonomy.nodes[rank][node],
                    taxonomy.ranks[rank],
                    sizes[node],
                    nearest[node],
                    self._as_identity,
                    current_nodes == [node],
                )
                for node in np.argsort(nearest, kind="stable").tolist()
            ]
        return self._destinations_by_rank[rank]

    def list_new_taxa(self, name: str, rank: int, preferred_paths: Sequence[Taxon] = ()) -> list[Destination]:
        """Return a new taxon `name` under each possible parent: those of `preferred_paths`, the current one, then the
        others by distance.
        """
        curation = self._curation
        nearest = {parent.taxon: parent.distance for parent in self.list_existing_taxa(rank - 1)} if rank else {}
        current_path = curation.rule.to_path(curation.states[self._entries[0]].lineage)
        parents = dict.fromkeys(
            [*(path[:rank] for path in (*preferred_paths, current_path) if len(path) >= rank), *nearest]
        )
        return [
            Destination((*parent, name), curation.ranks[rank], 0, nearest.get(parent, np.nan), self._as_identity)
            for parent in parents
            if not name or (*parent, name) not in curation.taxonomy
        ]


def infer_new_taxon_rank(taxonomy: Taxonomy, entries: Sequence[int]) -> int:
    """Return the default rank of a new taxon of `entries`: their highest unnamed rank, if they share all taxa
    above it.
    """
    for rank in find_main_ranks(taxonomy):
        blocks = taxonomy.node_codes[rank, list(entries)]
        if (blocks != blocks[0]).any():
            break
        if taxonomy.codes[rank, entries[0]] < 0:
            return rank
    rank = taxonomy.choose_working_rank()
    groups = {taxonomy.paths[entry][: rank + 1] for entry in entries}
    if rank and len(groups) > 1 and groups <= taxonomy.find_covered_taxa(entries):
        return rank - 1  # a selection of complete taxa suggests a new parent
    return rank
