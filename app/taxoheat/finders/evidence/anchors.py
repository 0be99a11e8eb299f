"""Anchors, which tie a name to some members of its taxon: a type, a type genus, or a matching organism name."""

import re

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices, Mask
from taxoheat.finders.evidence.posterior import EPSILON, mark_maxima
from taxoheat.finders.input import FinderInput
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.neighbours.graph import NO_INDEX

_TYPE_FACTOR, _TYPE_GENUS_FACTOR, _NO_NAME_MATCH_FACTOR = 1e40, 30.0, 1e-6
"""Factors of a part's core score."""
_FORMED_FROM_GENUS = re.compile(r"(.{3,}?)(aceae|oideae|ineae|ales|idae|inae)")
_MAX_ENDING_LENGTH = 2
"""A stem drops or adds at most this many letters: Clostridi-um, Pseudomona-d."""


def is_type_genus(genus: str, taxon: str) -> bool:
    """Return whether `taxon` is formed from the stem of `genus`, as the codes require for families and orders."""
    match = _FORMED_FROM_GENUS.fullmatch(taxon) if genus[:3] == taxon[:3] else None
    if not match:
        return False
    stem_length = max(len(genus), len(match[1])) - _MAX_ENDING_LENGTH
    return genus[:stem_length] == match[1][:stem_length]


class NameAnchors:
    """The anchors of a taxonomy. `genus_rank` is the working rank if no rank is named genus.

    In the methods, `parts` has the shape (entries,).
    """

    def __init__(self, taxonomy: Taxonomy, data: FinderInput, working_rank: int) -> None:
        self._taxonomy, self._organisms, self._unreliable = taxonomy, data.organisms, data.unreliable
        ranks = taxonomy.ranks
        self.genus_rank = (
            find_rank_index("genus", ranks) if find_rank_index("genus", ranks) < len(ranks) else working_rank
        )
        # A type anchors its lowest name that another entry shares. A species' type is no evidence about a family.
        self._anchored_ranks = np.full(len(taxonomy), NO_INDEX)
        for rank in range(working_rank, len(ranks)):
            codes = taxonomy.codes[rank]
            self._anchored_ranks[data.trusted & (codes != NO_INDEX) & (taxonomy.count_members(rank)[codes] > 1)] = rank

    def has_type(self, rank: int, parts: Indices, tested: Indices) -> Mask:
        return np.isin(tested, parts[self._anchored_ranks == rank])

    def compute_factors(
        self, rank: int, parts: Indices, tested: Indices, taxa: Indices, sizes: Indices
    ) -> Float64Array:
        """Return the factor of the core score of each part in `tested`. `taxa` and `sizes` are parallel to `tested`."""
        factors = np.where(self.has_type(rank, parts, tested), _TYPE_FACTOR, 1.0)
        factors *= np.where(np.isin(tested, parts[~self._unreliable]), 1.0, EPSILON)
        if rank < self.genus_rank:
            counts = self._count_type_genus_members(rank, parts)[tested]
            return factors * np.where(mark_maxima(taxa, counts) & (counts > 0), _TYPE_GENUS_FACTOR, 1.0)
        has_name_match = np.isin(tested, parts[self._filter_name_matches(rank, np.flatnonzero(np.isin(parts, tested)))])
        # About 12 entries with other organism names, such as clones, still outweigh one with a matching name.
        penalty = _NO_NAME_MATCH_FACTOR ** (sizes**-0.25)
        return factors * np.where(~has_name_match & np.isin(taxa, taxa[has_name_match]), penalty, 1.0)

    def _count_type_genus_members(self, rank: int, parts: Indices) -> Indices:
        """Return each part's count of members of the type genus; shape (parts,)."""
        is_type = np.array([is_type_genus(path[-1], path[rank]) for path in self._taxonomy.nodes[self.genus_rank]])
        members = is_type[self._taxonomy.node_codes[self.genus_rank]] & (parts != NO_INDEX)
        return np.bincount(parts[members], minlength=parts.max() + 1)

    def _filter_name_matches(self, rank: int, entries: Indices) -> Indices:
        """Return the `entries` whose organism name contains the name of their taxon at `rank`, as whole words."""
        paths, organisms = self._taxonomy.paths, self._organisms
        is_match = [
            f" {paths[entry][rank]} ".replace("_", " ") in f" {organisms[entry]} ".replace("_", " ")
            for entry in entries.tolist()
        ]
        return entries[np.array(is_match, bool)]
