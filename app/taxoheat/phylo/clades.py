"""The clades into which a taxon could be split, on a tree that also contains neighbours from other taxa."""

import numpy as np

from taxoheat.core.arrays import Indices, Mask, sample_evenly
from taxoheat.model.clades import Clade
from taxoheat.model.distances import Distances
from taxoheat.model.phylogeny import Tree
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.phylo.bootstrap import parse_supports
from taxoheat.statistics.medoid import MEDOID_SAMPLE_SIZE, find_medoid

MIN_SUPPORT_PERCENT = 70  # for a clade to count as well supported

type TaxonUnits = dict[int, Indices]
"""The indivisible parts of a taxon, keyed by the entry that represents each in the tree."""


def group_into_units(taxon: Taxon, taxonomy: Taxonomy, distances: Distances, usable: Mask, trusted: Mask) -> TaxonUnits:
    """Group each member of `taxon` with its highest lower taxon that is a proper subset; other members are singletons.

    A unit is represented by its type, otherwise by its medoid. A unit without a usable member is omitted.
    """
    members = taxonomy.get_members(taxon)
    unit_codes = np.full(len(members), -1)
    for rank in range(len(taxon), len(taxonomy.ranks)):
        codes = taxonomy.codes[rank, members]
        if (codes != codes[0]).any():
            unit_codes = np.where((unit_codes < 0) & (codes >= 0), rank * len(taxonomy) + codes, unit_codes)
    units = [members[unit_codes == code] for code in np.unique(unit_codes[unit_codes >= 0])] + list(
        members[unit_codes < 0, None]
    )
    tips = {}
    for unit in units:
        candidates = unit[usable[unit]]
        type_entries = candidates[trusted[candidates]]
        if len(candidates):
            sample = sample_evenly(type_entries if len(type_entries) else candidates, MEDOID_SAMPLE_SIZE)
            tips[find_medoid(distances, sample)] = unit
    return tips


def find_clades(tree: Tree, units: TaxonUnits, trusted: Mask) -> list[Clade]:
    """Return the clades that contain only members of the taxon, but not all of them.

    The maximal such clades come first, then the well-supported clades inside them; each kind in descending order of
    size.
    """
    phylogeny, supports = tree.phylogeny, parse_supports(tree.phylogeny)
    unit_counts = phylogeny.count_per_clade(tree.get_tip_mask(list(units)))
    is_pure = unit_counts == phylogeny.count_per_clade(phylogeny.is_tip)
    is_part = is_pure & (unit_counts < len(units))
    is_largest = is_part & ~np.append(False, is_part[phylogeny.parents[1:]])
    clades = []
    for node in np.flatnonzero(is_largest | (is_part & (supports >= MIN_SUPPORT_PERCENT))).tolist():
        entries = np.sort(np.concatenate([units[tip] for tip in tree.get_members(node).tolist()]))
        is_separate = not is_pure[phylogeny.parents[node]]
        clades.append(Clade(node, entries, float(supports[node]), entries[trusted[entries]], is_separate))
    return sorted(clades, key=lambda clade: (not is_largest[clade.node], -len(clade.entries)))


def choose_clade_to_split(clades: list[Clade]) -> Clade:
    """Return the first clade that can be split off, preferring a separate, well-supported one.

    A name stays with its type or, if no type is marked, with the largest clade.
    """
    has_type = any(len(clade.type_entries) for clade in clades)
    separable = [clade for clade in clades if not len(clade.type_entries)] if has_type else clades[1:]
    supported = [clade for clade in separable if clade.is_separate and clade.support >= MIN_SUPPORT_PERCENT]
    return (supported or separable or clades)[0]
