"""The fit of one entry to a taxon: its distances to the members, compared with the distances among the members."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, sample_evenly
from taxoheat.model.distances import Distances
from taxoheat.model.finding import (
    NO_NEIGHBOUR,
    PLACEMENT_KINDS,
    Finding,
    FindingKind,
    Neighbour,
    find_nearest_neighbours,
)
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.taxonomy import Taxon, Taxonomy, list_path_taxa, trim_unnamed_ranks

_PAIR_SAMPLE_SIZE = 120
"""Number of members whose pairwise distances represent the taxon."""
_MAX_PLOTTED_MEMBER_COUNT = 2000


def get_identity_label(marker: Marker) -> str:
    """Return `Marker.identity` if the marker uses its loaded distances, otherwise ""."""
    return marker.identity if marker.measure == LOADED_MEASURE else ""


@dataclass(frozen=True, eq=False)
class TaxonFit:
    """An entry's finite `distances` to a taxon's members, ascending.

    `typical_range` is None if no pair of other members has a finite distance.
    """

    name: str
    distances: DistanceArray
    typical_range: tuple[float, float] | None  # the 5th and 95th percentiles


def compute_taxon_fits(
    distances: Distances, taxonomy: Taxonomy, entry: int, findings: Sequence[Finding]
) -> dict[str, TaxonFit]:
    """Return the fit of `entry` to up to two taxa, keyed by role: `filed`, and `proposed`, `runner-up` or `nearest`.

    They are the taxa of the entry's finding, and each fit starts at the neighbour that the finding's evidence cites.
    Entries proposed for removal from a taxon are excluded from it; otherwise a misplaced group would support itself.
    """
    placements = [candidate for candidate in findings if candidate.kind in PLACEMENT_KINDS]
    finding, path = (
        next((candidate for candidate in placements if candidate.entry == entry), None),
        taxonomy.paths[entry],
    )
    upper_ranks = path[: taxonomy.choose_working_rank() + 1]
    rank = finding.rank if finding else len(trim_unnamed_ranks(upper_ranks) or upper_ranks) - 1
    exclusion_ranks = np.full(len(taxonomy), len(path))  # the highest rank at which each entry is excluded
    for placement in placements:
        if placement.kind in (FindingKind.MISPLACED, FindingKind.FOREIGN):
            exclusion_ranks[placement.entry] = placement.rank
    exclusion_ranks[entry] = 0

    def fit_taxon(taxon: Taxon, cited: Neighbour) -> TaxonFit:
        members = taxonomy.get_members(taxon)
        retained = members[exclusion_ranks[members] >= len(taxon)]
        is_group_move = cited != NO_NEIGHBOUR and exclusion_ranks[cited.entry] < len(taxon)
        return _compute_fit(
            distances, entry, taxon[-1], members[members != entry] if is_group_move else retained, cited
        )

    fits_by_role = (
        {"filed": fit_taxon(path[: rank + 1], finding.inside_neighbour if finding else NO_NEIGHBOUR)}
        if path[rank]
        else {}
    )
    cited = (
        NO_NEIGHBOUR
        if not finding
        else finding.inside_neighbour
        if finding.kind is FindingKind.UNNAMED
        else finding.outside_neighbour
    )
    if finding and cited != NO_NEIGHBOUR:
        cited_path, proposed = taxonomy.paths[cited.entry], taxonomy.rule.to_path(finding.proposed)
        changed_ranks = [
            index
            for index in range(rank, len(path))
            if cited_path[index] and cited_path[index] == proposed[index] != path[index]
        ]
        role = "nearest" if not changed_ranks else "runner-up" if finding.kind is FindingKind.DOUBTFUL else "proposed"
        taxon = trim_unnamed_ranks(cited_path[: max(changed_ranks, default=rank) + 1])
        if taxon:
            return fits_by_role | {role: fit_taxon(taxon, cited)}
    proposed_taxa = list_path_taxa(taxonomy.rule.to_path(finding.proposed)) if finding else []
    destinations = [
        candidate for candidate in proposed_taxa if candidate in taxonomy and candidate != path[: len(candidate)]
    ]
    if finding and destinations:
        return fits_by_role | {
            "runner-up" if finding.kind is FindingKind.DOUBTFUL else "proposed": fit_taxon(
                destinations[-1], NO_NEIGHBOUR
            )
        }
    is_other_taxon = (
        (taxonomy.codes[rank] >= 0) & (taxonomy.codes[rank] != taxonomy.codes[rank, entry]) & (exclusion_ranks > rank)
    )
    neighbour = find_nearest_neighbours(distances, np.array([entry]), np.flatnonzero(is_other_taxon))[0]
    if np.isfinite(neighbour.distance):
        fits_by_role["nearest"] = fit_taxon(taxonomy.paths[neighbour.entry][: rank + 1], neighbour)
    return fits_by_role


def _compute_fit(distances: Distances, entry: int, name: str, members: Indices, cited: Neighbour) -> TaxonFit:
    sample = sample_evenly(members, _PAIR_SAMPLE_SIZE)
    within = distances.get_block(sample, sample)[np.triu_indices(len(sample), 1)]
    within = within[np.isfinite(within)]
    typical_range = tuple(np.percentile(within, (5, 95)).tolist()) if len(within) else None
    if cited == NO_NEIGHBOUR:
        values = distances.get_pairs(np.array(entry), members)
    else:
        plotted = sample_evenly(members, _MAX_PLOTTED_MEMBER_COUNT)
        values = distances.get_pairs(np.array(entry), plotted[plotted != cited.entry])
        # Members nearer than `cited` are themselves doubtful, and the finder ignored them.
        values = np.append(np.float32(cited.distance), values[values >= np.float32(cited.distance)])
    return TaxonFit(name, np.sort(values[np.isfinite(values)]), typical_range)
