"""The evidence about one entry: its fit to taxa, its nearest neighbours and its marks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from taxoheat.curation.document import Document
from taxoheat.formats.exports.taxonomies.species import SpeciesRanks
from taxoheat.model.dataset import Dataset
from taxoheat.model.distance_format import format_distance
from taxoheat.model.finding import Finding
from taxoheat.model.marker import Marker
from taxoheat.statistics.taxon_fit import TaxonFit, compute_taxon_fits, get_identity_label

_NEIGHBOUR_COUNT = 5


@dataclass(frozen=True, eq=False)
class EntryFits:
    """An entry's fit to up to two taxa. With `as_identity`, distances are displayed as percent identities."""

    by_role: dict[str, TaxonFit]
    as_identity: bool

    @property
    def max_distance(self) -> float:
        """The largest distance in any fit, or 1 if that is 0."""
        limits = (np.max([*fit.distances[-1:], *(fit.typical_range or ()), 0]) for fit in self.by_role.values())
        return float(max(limits)) or 1.0


def get_finding_marker(dataset: Dataset, finding: Finding | None) -> Marker:
    """Return the marker whose distances `finding` cites, or else the active marker."""
    return next((marker for marker in dataset.markers if finding and marker.name == finding.marker), dataset.marker)


def compute_entry_fits(document: Document, marker: Marker, entry: int, findings: Iterable[Finding]) -> EntryFits:
    """Return the fits of `entry` on `marker`. Of `findings`, those on other markers are ignored."""
    marker_findings = [finding for finding in findings if finding.marker in ("", marker.name)]
    distances = document.dataset.get_entry_distances(marker)
    fits = compute_taxon_fits(distances, document.curation.taxonomy, entry, marker_findings)
    return EntryFits(fits, bool(get_identity_label(marker)))


def list_nearest_entries(dataset: Dataset, marker: Marker, entry: int) -> dict[int, str]:
    """Return the formatted distance from `entry` to each of its nearest neighbours on `marker`, nearest first."""
    row = dataset.get_entry_distances(marker).get_pairs(np.array(entry), np.arange(len(dataset)))
    nearest = np.argpartition(row, min(_NEIGHBOUR_COUNT, len(row) - 1))[: _NEIGHBOUR_COUNT + 1]
    nearest = nearest[np.lexsort((nearest, row[nearest]))]
    neighbours = [other for other in nearest.tolist() if other != entry and np.isfinite(row[other])]
    as_identity = bool(get_identity_label(marker))
    return {other: format_distance(float(row[other]), as_identity) for other in neighbours[:_NEIGHBOUR_COUNT]}


def list_entry_marks(document: Document, entry: int) -> list[str]:
    """Return the labels of the marks that `entry` has, such as "trusted"."""
    state, loaded_lineage = document.curation.states[entry], document.loaded.states[entry].lineage
    species = SpeciesRanks(document.curation.ranks, document.curation.rule)
    organism = document.dataset.entries.descriptions[entry]
    marks = {
        "trusted": state.trusted,
        "excluded": state.excluded,
        "filing confirmed": state.is_confirmed,
        "deferred": bool(state.deferred),
        "needs a new combination": species.is_new_combination(loaded_lineage, state.lineage, organism),
    }
    return [label for label, is_set in marks.items() if is_set]
