"""Proposal of taxa for doubtful entries, and of names for unnamed entries."""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.finders.confidence import MISLABEL_THRESHOLD
from taxoheat.finders.evidence.features import OWN
from taxoheat.finders.evidence.inference import QUERY_SIZE, LabelInference
from taxoheat.finders.evidence.lineage_gaps import is_unranked
from taxoheat.finders.evidence.logit import NEW_TAXON, compute_probabilities
from taxoheat.finders.evidence.parts import find_parts
from taxoheat.finders.evidence.posterior import DOUBTFUL_THRESHOLD, SEPARATE_THRESHOLD
from taxoheat.model.names import find_rank_index
from taxoheat.model.thresholds import PRESETS, get_max_distance
from taxoheat.neighbours.graph import NEIGHBOURS_PER_LEVEL, NO_INDEX
from taxoheat.statistics.taxon_fit import get_identity_label

_MIN_RATIO, _MIN_UPPER_RATIO = 1.2, 3.0
"""The destination of an entry must be more probable than a new taxon, and this many times the runner-up.

Above the working rank a group near several taxa is often a new one, so the ratio is higher.
"""
_MIN_PROPOSAL_PROBABILITY = 0.8
"""The minimum probability of a name that is proposed although the entry does not need one."""
_MIN_RETAIN_PROBABILITY = 0.1
"""Above the rank of its error, an entry retains a name whose probability exceeds this."""
_MAX_DISTANCE_FACTOR = 1.2
"""A higher taxon does not fit beyond this multiple of `RankScale.within_limit`."""
_MAX_LINK_SPACINGS = 0.75
"""Entries without a destination form one new taxon if links of up to this many spacings connect them."""
_MIN_REFERENCE_P_OWN = 0.5
"""A non-core part is a reference for unnamed entries only if its `p_own` is at least this."""
_UNNAMED_WEIGHT = 2.0
"""Each nearer unnamed relative adds this many times the probability of a new taxon."""
_RESIDUAL_ERROR_RATE = 0.04
"""The probability that a name is wrong although the distances support it."""


@dataclass(frozen=True)
class _TaxonChoice:
    """For each entry: the most probable other taxon, the probabilities with its own taxon left out, and `p_own`."""

    taxon: Indices
    nearest: Float64Array
    p_best: Float64Array
    p_runner_up: Float64Array
    p_new: Float64Array
    p_own: Float64Array
    own_nearest: Float64Array


class Placement:
    """The proposed taxon of each entry. Each array has the shape (entries,).

    Attributes
    ----------
    p_wrong, ranks : as in the inference, except that a taxon whose core has the wrong parent follows its core
    cases : an id shared by the entries of one doubtful part; `NO_INDEX` if the label is not doubtful
    retained_from : a doubtful entry retains its names from this rank down, because those taxa move with it
    destination_ranks, destinations : the proposed taxon; a rank of `NO_INDEX` means no taxon
    is_new : the entry fits no named taxon at some rank at which it needs one
    new_ranks, clusters : the highest rank at which it is left unnamed, and its cluster of relatives at that rank
    p_named : for an unnamed entry with a destination, the probability that the names are correct
    references : (ranks, entries) the taxon for which each entry is evidence, or `NO_INDEX`
    targets : (ranks, entries) the same, plus the doubtful entries that do not move, which others can join
    """

    def __init__(self, inference: LabelInference) -> None:
        self._inference = inference
        count = len(inference.p_wrong)
        self.p_wrong, self.ranks = inference.p_wrong.copy(), inference.ranks.copy()
        self.cases = np.where(self.p_wrong >= DOUBTFUL_THRESHOLD, inference.cases, NO_INDEX)
        self.destination_ranks, self.destinations, self.new_ranks, self.clusters = np.full((4, count), NO_INDEX)
        self.retained_from = np.full(count, len(inference.codes))
        self.is_new, self.p_named = np.zeros(count, bool), np.zeros(count)
        for rank in range(len(inference.codes) - 1, 0, -1):
            self._move_with_cores(rank)
        is_doubtful = (self.cases != NO_INDEX) & ~inference.is_fixed
        is_revoked = is_doubtful & (np.arange(len(inference.codes))[:, None] < self.retained_from)
        self.references: Indices = np.where(is_revoked | inference.data.unreliable, NO_INDEX, inference.codes)
        is_unmoved = (self.p_wrong <= MISLABEL_THRESHOLD) & ~inference.data.unreliable
        self.targets: Indices = np.where(is_unmoved, inference.codes, self.references)
        self._assign_doubtful_entries()
        self._assign_unnamed_entries()

    def _move_with_cores(self, rank: int) -> None:
        """Move a taxon as a whole if most of its core is doubtful at a higher rank."""
        inference, codes = self._inference, self._inference.codes[rank]
        result = inference.results.get(rank)
        in_core = codes != NO_INDEX
        is_outlier = (self.p_wrong > MISLABEL_THRESHOLD) & (self.ranks >= rank)
        if result:  # a taxon has no part if all its members were excluded before its rank was tested
            is_divided = np.isin(codes, codes[self.cases != self.cases[self._get_representatives(rank)[codes]]])
            in_core &= result.to_entry_mask(result.is_core) | (~np.isin(codes, result.taxa) & ~is_divided)
            is_outlier |= (
                ~in_core
                & (self.p_wrong > MISLABEL_THRESHOLD)
                & ~result.to_entry_mask(result.p_own >= SEPARATE_THRESHOLD)
            )
        order = inference.extractor.graph.order
        movers = order[(in_core & (self.cases != NO_INDEX) & (self.ranks < rank))[order]]
        movers = movers[np.lexsort((-self.p_wrong[movers], codes[movers]))]
        taxon_count = len(inference.taxonomy.nodes[rank])
        core_sizes = np.bincount(codes[in_core], minlength=taxon_count)
        taxa, starts, counts = np.unique(codes[movers], return_index=True, return_counts=True)
        is_majority = 2 * counts > core_sizes[taxa]
        medians = np.full(taxon_count + 1, NO_INDEX)
        medians[taxa[is_majority]] = movers[
            starts[is_majority] + core_sizes[taxa[is_majority]] // 2
        ]  # the core's median member
        members = np.flatnonzero((medians[codes] != NO_INDEX) & ~is_outlier)
        for values in (self.p_wrong, self.ranks, self.cases):
            values[members] = values[medians[codes[members]]]
        self.retained_from[members] = rank

    def _choose_taxa(
        self, rank: int, references: Indices, entries: Indices, units: Indices, own_taxa: Indices
    ) -> _TaxonChoice:
        """Return the best taxon other than `own_taxa` for each entry. Entries that share a unit get the same result."""
        inference = self._inference
        _, first, unit_indices = np.unique(units, return_index=True, return_inverse=True)
        groups = np.full(len(self.cases), NO_INDEX)
        groups[entries] = unit_indices
        queries = inference.extractor.graph.sample_members(groups, np.arange(len(first)), QUERY_SIZE)
        is_divided = np.bincount(unit_indices, own_taxa != own_taxa[first][unit_indices], len(first)) > 0
        features = inference.extractor.compute_features(
            references, queries, np.where(is_divided, NO_INDEX, own_taxa[first]), groups
        )
        scale = inference.results[rank].scale
        own_features = compute_probabilities(features, scale)[unit_indices, OWN], features.nearest[unit_indices, OWN]
        features.nearest[:, OWN] = np.nan
        p_taxa = compute_probabilities(features, scale)[unit_indices]
        best = unit_indices, p_taxa[:, :NEW_TAXON].argmax(1)
        runner_up, probability = np.sort(p_taxa[:, :NEW_TAXON], axis=1)[:, -2:].T
        taxon = features.taxa[best], features.nearest[best]
        return _TaxonChoice(*taxon, probability, runner_up, p_taxa[:, NEW_TAXON], *own_features)

    def _get_unit_ids(self, entries: Indices, ranks: Indices) -> Indices:
        """Return an id for each entry's taxon at its rank in `ranks`, or for the entry itself past the last rank."""
        codes = self._inference.codes
        taxa = codes[ranks.clip(max=len(codes) - 1), entries]
        return ranks * len(self.cases) + np.where(ranks < len(codes), taxa, entries)

    def _cluster_relatives(self, rank: int, entries: Indices, units: Indices) -> Indices:
        """Return a cluster id for each of `entries`. The members of a unit get the same id."""
        labels = np.full(len(self.cases), NO_INDEX)
        labels[entries] = 0
        max_length = _MAX_LINK_SPACINGS * self._inference.results[rank].scale.spacing
        clusters = find_parts(self._inference.extractor.graph, labels, max_length)[entries]
        unit_indices = np.unique(units, return_inverse=True)[1]
        lowest = np.full(len(entries), len(entries))
        np.minimum.at(lowest, unit_indices, clusters)
        return lowest[unit_indices]

    def _assign_doubtful_entries(self) -> None:
        """Propose the lowest taxon that clearly fits. Its lineage supplies the higher ranks."""
        inference, codes = self._inference, self._inference.codes
        is_pending = self.cases != NO_INDEX
        lowest_named = len(codes) - 1 - (codes[::-1] != NO_INDEX).argmax(0)
        needed_ranks = np.maximum(self.ranks, np.minimum(lowest_named, inference.working_rank))
        for rank, result in inference.results.items():
            entries = np.flatnonzero(is_pending & (rank < self.retained_from))
            if not len(entries):
                continue
            own, is_needed = codes[rank, entries], rank <= needed_ranks[entries]
            is_wrong = rank >= self.ranks[entries]
            units = self._get_unit_ids(entries, self.retained_from[entries])
            clusters = self._cluster_relatives(rank, entries, units)
            # Relatives without a destination at the lower ranks are assigned together.
            if result.scale.is_upper_rank:
                units = np.where(self.is_new[entries], -1 - clusters, units)  # negative ids are unique
            choice = self._choose_taxa(rank, self.targets[rank], entries, units, own)
            limit = _MAX_DISTANCE_FACTOR * result.scale.within_limit if result.scale.is_upper_rank else np.inf
            is_fit = (choice.p_best > choice.p_new) & ~(choice.nearest > limit)
            is_decisive = (
                choice.p_best > (_MIN_UPPER_RATIO if result.scale.is_upper_rank else _MIN_RATIO) * choice.p_runner_up
            )
            is_assigned = is_fit & np.where(
                is_needed & is_wrong, is_decisive, choice.p_best > _MIN_PROPOSAL_PROBABILITY
            )
            # A descendant of the taxon that the entry must leave is not a valid destination.
            error_ranks = self.ranks[entries]
            is_assigned &= ~is_wrong | (
                codes[error_ranks, self._get_representatives(rank)[choice.taxon]] != codes[error_ranks, entries]
            )
            is_retained = ~is_wrong & (choice.p_own > _MIN_RETAIN_PROBABILITY) & ~(choice.own_nearest > limit)
            is_assigned |= is_retained
            self._set_destinations(entries[is_assigned], rank, np.where(is_retained, own, choice.taxon)[is_assigned])
            is_pending[entries[is_assigned]] = False
            self.is_new[entries] |= is_needed & ~is_fit & ~is_retained & (own != NO_INDEX)
            is_unnamed = ~is_assigned & (own != NO_INDEX)
            self.new_ranks[entries[is_unnamed]], self.clusters[entries[is_unnamed]] = rank, clusters[is_unnamed]

    def _assign_unnamed_entries(self) -> None:
        """Propose the lowest taxon that is probable and consistent with the entry's existing names."""
        inference, codes = self._inference, self._inference.codes
        is_pending = (self.cases == NO_INDEX) & ~inference.data.unreliable & ~inference.data.excluded
        named_below = np.full(len(is_pending), len(codes))
        for rank in reversed(range(len(codes))):
            entries = np.flatnonzero(is_pending & (codes[rank] == NO_INDEX))
            if rank in inference.results and len(entries) and not is_unranked(inference.taxonomy.ranks[rank]):
                is_pending[self._propose_names(rank, entries, self._get_unit_ids(entries, named_below[entries]))] = (
                    False
                )
            named_below[codes[rank] != NO_INDEX] = rank

    def _propose_names(self, rank: int, entries: Indices, units: Indices) -> Indices:
        """Propose names at `rank`, and return the entries that received one."""
        inference, result = self._inference, self._inference.results[rank]
        is_unsupported = (
            result.to_entry_mask(~result.is_core & (result.p_own < _MIN_REFERENCE_P_OWN)) & ~inference.is_fixed
        )
        references = np.where(is_unsupported | (self.p_wrong > MISLABEL_THRESHOLD), NO_INDEX, self.references[rank])
        no_taxa = np.full(len(entries), NO_INDEX)
        minima = inference.extractor.graph.find_nearest_labelled(entries, references, no_taxa, is_inside=False)[1]
        is_near = np.isin(units, units[minima <= self._get_max_naming_distance(rank)])
        entries = entries[is_near]
        choice = self._choose_taxa(rank, references, entries, units[is_near], no_taxa[is_near])
        # Unnamed relatives that are nearer than any reference suggest a taxon that has no name.
        nearer_counts = (
            inference.extractor.graph.distances[entries, :NEIGHBOURS_PER_LEVEL] < minima[is_near, None]
        ).sum(1)
        probability = choice.p_best / (1 + _UNNAMED_WEIGHT * nearer_counts * choice.p_new) * (1 - _RESIDUAL_ERROR_RATE)
        codes, target_codes = (
            inference.codes[:rank, entries],
            inference.codes[:rank, self._get_representatives(rank)[choice.taxon]],
        )
        is_assigned = (probability > _MIN_PROPOSAL_PROBABILITY) & ((codes == NO_INDEX) | (codes == target_codes)).all(0)
        self._set_destinations(entries[is_assigned], rank, choice.taxon[is_assigned])
        self.p_named[entries[is_assigned]] = probability[is_assigned]
        return entries[is_assigned]

    def _get_max_naming_distance(self, rank: int) -> float:
        """Return the distance limit for naming. A published cut-off also applies, since species may be wide."""
        scale, identity = self._inference.results[rank].scale, get_identity_label(self._inference.data.marker)
        limit = min(scale.radius, scale.spacing)
        if identity and rank >= find_rank_index("species", self._inference.taxonomy.ranks):
            return min(limit, float(get_max_distance(PRESETS.get(identity, PRESETS["16S rRNA"]).identities["species"])))
        return limit

    def _get_representatives(self, rank: int) -> Indices:
        """Return an arbitrary member of each taxon; shape (taxa + 1,)."""
        members = np.zeros(len(self._inference.taxonomy.nodes[rank]) + 1, np.intp)
        members[self._inference.codes[rank]] = np.arange(len(self.cases))
        return members

    def _set_destinations(self, entries: Indices, rank: int, taxa: Indices) -> None:
        self.destination_ranks[entries], self.destinations[entries] = rank, taxa
