"""The input of a finder."""

from collections.abc import Sequence
from dataclasses import dataclass

from taxoheat.core.arrays import Mask
from taxoheat.core.progress import Progress
from taxoheat.core.settings import Settings
from taxoheat.model.distances import Distances
from taxoheat.model.evidence.citations import CitedEntry, CitedTaxon
from taxoheat.model.marker import Marker
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.neighbours.graph import NeighbourGraph, get_neighbour_graph
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.statistics.taxon_fit import get_identity_label


@dataclass(frozen=True, eq=False)
class FinderInput:
    """One marker and the curation state of its members.

    Arrays, and the entries in the report, are indexed by its rows.

    Attributes
    ----------
    taxonomy : the current lineages, in which an excluded entry has no names
    organisms : each row's organism name, or ""
    trusted : (rows,) types, which anchor their names and are never moved
    confirmed : (rows,) the entries whose placement the curator has confirmed on this marker
    unreliable : (rows,) the entries whose sequence an earlier finder rejected; they are not used as references
    """

    marker: Marker
    taxonomy: Taxonomy
    organisms: Sequence[str]
    excluded: Mask
    trusted: Mask
    confirmed: Mask
    unreliable: Mask
    settings: Settings
    checklist: Checklist | None = None

    @property
    def distances(self) -> Distances:
        return self.marker.distances

    @property
    def as_identity(self) -> bool:
        """Whether the marker's distances are shown as percent identities."""
        return bool(get_identity_label(self.marker))

    def get_graph(self, progress: Progress) -> NeighbourGraph:
        """Return the marker's neighbour graph. It is built on first use, since most finders do not need it."""
        return get_neighbour_graph(self.distances, progress)

    def cite_entry(self, row: int) -> CitedEntry:
        return CitedEntry(self.distances.ids[row], self.organisms[row], self.taxonomy.paths[row], self.taxonomy.ranks)

    def cite_taxon(self, taxon: Taxon) -> CitedTaxon:
        return CitedTaxon(taxon, self.taxonomy.ranks)
