"""Selection of the entries for a local tree."""

from collections.abc import Sequence

import numpy as np

from taxoheat.core.arrays import Indices, Mask, sample_evenly
from taxoheat.model.distances import Distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.sequence.sites.sides import ComparisonSide

NEIGHBOUR_TIP_COUNT = 30
_NEAREST_COUNT = 6  # the number of nearest entries that are included regardless of taxon
_MEMBERS_PER_SIDE = 6
_TYPES_PER_SIDE = 2
_SEARCH_DEPTH = 2000  # the number of nearest entries that are searched for further taxa
_OUTGROUP_TIPS_PER_ENTRY = 30


def select_informative_neighbours(
    neighbours: Indices, sides: Sequence[ComparisonSide], taxonomy: Taxonomy, trusted: Mask
) -> Indices:
    """Return the `neighbours` (sorted by distance) that are most informative about an entry's placement.

    They are the nearest few, then each side's nearest members and types, then the nearest member of each further taxon.
    The nearest 30 alone would often be copies of one sequence.
    """
    candidates = [neighbours[:_NEAREST_COUNT]]
    for side in sides:
        candidates += [side.members[:_MEMBERS_PER_SIDE], side.members[trusted[side.members]][:_TYPES_PER_SIDE]]
    searched = neighbours[:_SEARCH_DEPTH]
    _, first_indices = np.unique(taxonomy.node_codes[taxonomy.choose_working_rank(), searched], return_index=True)
    candidates += [searched[np.sort(first_indices)], searched]
    return _select_first_distinct(np.concatenate(candidates), NEIGHBOUR_TIP_COUNT)


def select_outgroup(distances: Distances, entries: Indices, candidates: Indices, count: int) -> Indices:
    """Return up to `count` of `candidates`: the nearest to each entry, then the second nearest to each, and so on.

    Without an outgroup, any set of entries would appear to be a clade.
    """
    if not len(candidates):
        return candidates
    nearest, nearest_distances = distances.find_nearest(
        entries, min(_OUTGROUP_TIPS_PER_ENTRY, len(candidates)), candidate_entries=candidates
    )
    neighbour_ranks = np.broadcast_to(np.arange(nearest.shape[1]), nearest.shape)
    is_finite = np.isfinite(nearest_distances)
    return _select_first_distinct(
        nearest[is_finite][np.lexsort((nearest_distances[is_finite], neighbour_ranks[is_finite]))], count
    )


def select_representatives(entries: Indices, taxonomy: Taxonomy, trusted: Mask, count: int) -> Indices:
    """Return at most `count` of `entries`: one per taxon at the lowest rank that fits, plus evenly spaced others.

    A type is preferred as the representative of its taxon.
    """
    if len(entries) <= count:
        return entries
    types_first = entries[np.argsort(~trusted[entries], kind="stable")]
    selected = entries[:0]
    for blocks in taxonomy.node_codes:
        _, first_indices = np.unique(blocks[types_first], return_index=True)
        if len(first_indices) <= count:
            selected = types_first[first_indices]
    others = np.setdiff1d(entries, selected)
    return (
        np.union1d(selected, sample_evenly(others, count - len(selected)))
        if len(selected) < count
        else np.sort(selected)
    )


def _select_first_distinct(entries: Indices, count: int) -> Indices:
    _, first_indices = np.unique(entries, return_index=True)
    return entries[np.sort(first_indices)[:count]]
