"""The two groups with which an entry is compared: its current taxon, and an alternative taxon."""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.model.distances import Distances
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.taxonomy import Taxon, Taxonomy, get_lowest_name, list_path_taxa


class ComparisonSide(NamedTuple):
    role: str  # such as "filed" or "proposed"
    name: str
    members: Indices  # in ascending order of distance from the entry


def sort_by_distance(distances: Distances, entry: int, is_usable: Mask) -> Indices:
    """Return the other usable entries with a known distance from `entry`, in ascending order of distance."""
    row = distances.get_block(np.array([entry]), np.arange(len(distances)))[0]
    is_known = is_usable & ~np.isnan(row)
    is_known[entry] = False
    others = np.flatnonzero(is_known)
    return others[np.argsort(row[others], kind="stable")]


def choose_sides(
    entry: int, neighbours: Indices, taxonomy: Taxonomy, finding: Finding | None = None, other: Taxon = ()
) -> list[ComparisonSide]:
    """Return at most two disjoint sides. `neighbours` are the candidate members, in ascending order of distance.

    The first is the lowest taxon of `entry` that has other members. The second is `other`, otherwise the taxon that
    `finding` proposes, otherwise that of the nearest entry outside the first. A chimera's sides are its two parents.
    """
    if finding and finding.kind is FindingKind.CHIMERA and len(finding.related_entries) == 2 and not other:
        return [
            ComparisonSide(role, get_lowest_name(taxonomy.paths[parent]) or "no taxon", np.array([parent]))
            for role, parent in zip(("first parent", "second parent"), finding.related_entries, strict=True)
        ]
    current_taxa = list_path_taxa(taxonomy.paths[entry])
    role, alternative = "other", other
    if finding and not other:
        proposed = [
            taxon for taxon in list_path_taxa(taxonomy.rule.to_path(finding.proposed)) if taxon not in current_taxa
        ]
        role, alternative = "proposed", _find_lowest_with_members(proposed, neighbours, taxonomy)
    outside = neighbours[~_is_member(alternative, neighbours, taxonomy)]
    own_taxon = _find_lowest_with_members(current_taxa, outside, taxonomy)
    is_in_own = _is_member(own_taxon, outside, taxonomy)
    sides = [ComparisonSide("filed", own_taxon[-1], outside[is_in_own])] if own_taxon else []
    if alternative:
        sides.append(ComparisonSide(role, alternative[-1], neighbours[_is_member(alternative, neighbours, taxonomy)]))
    elif not is_in_own.all():
        sides.append(_build_nearest_side(outside[~is_in_own], taxonomy, len(own_taxon) or len(taxonomy.ranks)))
    return [side for side in sides if len(side.members)]


def _is_member(taxon: Taxon, entries: Indices, taxonomy: Taxonomy) -> Mask:
    return np.isin(entries, taxonomy.get_members(taxon)) if taxon else np.zeros(len(entries), bool)


def _find_lowest_with_members(taxa: list[Taxon], entries: Indices, taxonomy: Taxonomy) -> Taxon:
    return next((taxon for taxon in reversed(taxa) if _is_member(taxon, entries, taxonomy).any()), ())


def _build_nearest_side(entries: Indices, taxonomy: Taxonomy, depth: int) -> ComparisonSide:
    """Return the taxon at `depth` of the first of `entries` that is named there, or all `entries` if none is."""
    named = entries[taxonomy.codes[depth - 1, entries] >= 0]
    if not len(named):
        return ComparisonSide("nearest", "other entries", entries)
    taxon = taxonomy.paths[named[0]][:depth]
    return ComparisonSide("nearest", taxon[-1], entries[_is_member(taxon, entries, taxonomy)])
