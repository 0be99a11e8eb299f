"""Tests of the labels of each rank, from the lowest up. An entry that is mislabelled at one rank is ignored above it.

At each rank the initial references are the cores of the taxa. Any other part becomes a reference only if it fits them,
so a misplaced group cannot support itself.
"""

from dataclasses import dataclass, replace

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices, Mask
from taxoheat.finders.confidence import MISLABEL_THRESHOLD
from taxoheat.finders.evidence import posterior
from taxoheat.finders.evidence.anchors import NameAnchors
from taxoheat.finders.evidence.features import OWN, FeatureExtractor, TaxonFeatures
from taxoheat.finders.evidence.logit import NEW_TAXON, RankScale, compute_probabilities, estimate_scale
from taxoheat.finders.evidence.mixing import MIN_GROUP_SIZE, MixingDetector
from taxoheat.finders.evidence.parts import find_parts
from taxoheat.finders.evidence.posterior import SEPARATE_THRESHOLD, ErrorPrior
from taxoheat.finders.input import FinderInput
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.neighbours.graph import NO_INDEX

QUERY_SIZE = 3
"""The number of members that represent a group."""
_MAX_ITERATIONS = 4
_MAX_REFERENCE_P_WRONG = 0.05
"""Above the working rank, errors occur in groups. So there a reference's `p_wrong` must not exceed this."""
_SCALE_SAMPLE_SIZE = 1000
_MAX_LINK_RADII = 1.5
"""In units of `RankScale.radius`. A link that spans a barcode gap does not join a part."""
_CLOSEST_COUNT = 4
_OUTSIDE_PARENT_FACTOR = 0.2
"""The core-score factor for entries in a group that is separate from the core of its parent."""
_TIE_RATIO = 1.15
"""Two core scores within this ratio are a tie."""
_UNDECIDED_PROBABILITY = 0.49
"""The probability assigned to a conflict that must not move any entry."""
_DECISIVE_RATIO = 0.9
"""A taxon is clearly the nearest if its distance is below this fraction of the distance to the next."""
_RESOLUTION_MARGIN = 1.25
"""One difference, in units of the graph's resolution, with a margin for sequences of different lengths."""


@dataclass(frozen=True, eq=False)
class RankResult:
    """The parts of every taxon at one rank. A taxon with one part is not tested at its own rank.

    Attributes
    ----------
    parts : (entries,) each entry's part, or `NO_INDEX` if it is unnamed here or mislabelled at a lower rank
    taxa, sizes : (parts,) like all arrays below
    is_core : the part retains its taxon's name
    is_tied : it conflicts with another part with an equal core score
    is_mixed : its close relatives have other names, which are also doubtful
    p_wrong : the posterior probability that its label is wrong
    p_own : the probability, from the distances alone, that it belongs with the rest of its taxon
    """

    rank: int
    scale: RankScale
    parts: Indices
    taxa: Indices
    sizes: Indices
    is_core: Mask
    is_tied: Mask
    is_mixed: Mask
    p_wrong: Float64Array
    p_own: Float64Array

    def to_entry_mask(self, is_selected: Mask) -> Mask:
        """Convert a mask of shape (parts,) to the mask of those parts' members, of shape (entries,)."""
        return np.append(is_selected, False)[self.parts]


class LabelInference:
    """The probability that each entry's label is wrong, over all ranks.

    Attributes
    ----------
    codes : (ranks, entries) the taxonomy's codes
    results : for each rank that has a scale, from the lowest up
    p_wrong, ranks : (entries,) the maximum probability of a wrong label at any rank, and that rank
    cases : (entries,) an id of the part in which each entry was tested at that rank
    is_fixed : (entries,) trusted or confirmed, and therefore always a reference
    noise : see `posterior.estimate_marker_noise`
    """

    def __init__(self, extractor: FeatureExtractor, taxonomy: Taxonomy, data: FinderInput) -> None:
        self.extractor, self.taxonomy, self.data = extractor, taxonomy, data
        self.codes: Indices = taxonomy.codes
        self.working_rank = taxonomy.choose_working_rank()
        self.results: dict[int, RankResult] = {}
        self.p_wrong, self.ranks = np.zeros(len(taxonomy)), np.full(len(taxonomy), NO_INDEX)
        self.cases = np.full(len(taxonomy), NO_INDEX)
        self.is_fixed = data.trusted | data.confirmed
        self.noise = 0.0
        self.anchors = NameAnchors(taxonomy, data, self.working_rank)
        self._is_mislabelled = np.zeros(len(taxonomy), bool)
        scales = {rank: self._estimate_rank_scale(rank) for rank in range(len(taxonomy.ranks))}
        self._scales = {rank: scale for rank, scale in scales.items() if scale}
        self._is_outside_parent = np.zeros(len(taxonomy), bool)
        parent = self._find_parent_rank(self.working_rank)
        pretest = self._test_parent_rank(parent) if parent != NO_INDEX else None
        for index, rank in enumerate(reversed(self._scales)):
            extractor.report_progress(0.2 + 0.5 * index / len(self._scales))
            self.results[rank] = result = self._test_rank(rank)
            self._record_result(result, result.p_wrong)
        if pretest:  # the marker's noise is known only after the loop
            self._record_result(pretest, pretest.p_wrong / (1 + self.noise * pretest.sizes))

    def _test_parent_rank(self, rank: int) -> RankResult:
        """Test the rank above the working rank first, which reveals a misplaced group that outnumbers the true members.

        Mixed parts are excluded immediately, and are the only ones with a non-zero `p_wrong` in the result.
        """
        result = self._test_rank(rank)
        is_scattered = result.is_mixed & (result.p_wrong > MISLABEL_THRESHOLD)
        self._is_mislabelled &= result.to_entry_mask(is_scattered)
        is_group = ~result.is_core & (result.sizes >= MIN_GROUP_SIZE)
        self._is_outside_parent = result.to_entry_mask(is_group & (result.p_own < SEPARATE_THRESHOLD))
        return replace(result, p_wrong=is_scattered * result.p_wrong)

    def _record_result(self, result: RankResult, part_p_wrong: Float64Array) -> None:
        p_wrong = np.append(part_p_wrong, 0.0)[result.parts]
        is_worse = p_wrong > self.p_wrong
        self.p_wrong[is_worse], self.ranks[is_worse] = p_wrong[is_worse], result.rank
        self.cases[is_worse] = self.cases.max() + 1 + result.parts[is_worse]

    def _find_parent_rank(self, rank: int) -> int:
        """Return the nearest higher rank at which most entries of `rank` are named, or `NO_INDEX`."""
        is_named = self.codes[rank] != NO_INDEX
        upper_ranks = (index for index in reversed(self._scales) if index < rank)
        return next(
            (index for index in upper_ranks if 2 * (self.codes[index, is_named] != NO_INDEX).sum() > is_named.sum()),
            NO_INDEX,
        )

    def _select_initial_references(self, labels: Indices) -> Indices:
        """Return `labels` without unreliable entries and those whose nearest named neighbours all have other names."""
        labels = np.where(self.data.unreliable, NO_INDEX, labels)
        closest = np.append(labels, NO_INDEX)[self.extractor.graph.neighbours[:, :_CLOSEST_COUNT].T]
        is_outlier = (closest != labels).all(0) & (closest != NO_INDEX).any(0)
        sizes, outlier_counts = np.bincount(labels + 1), np.bincount(labels + 1, is_outlier)
        is_removable = (sizes > 2) & (outlier_counts < sizes)
        return np.where(is_outlier & is_removable[labels + 1], NO_INDEX, labels)

    def _estimate_rank_scale(self, rank: int) -> RankScale | None:
        """Return the scale of `rank`.

        Above the working rank the members are child taxa, as entries are near their siblings.
        """
        references, order = self._select_initial_references(self.codes[rank]), self.extractor.graph.order
        groups = np.arange(len(references))
        members = order[references[order] != NO_INDEX]
        if rank < self.working_rank:
            for below in range(self.working_rank, rank, -1):
                groups = np.where(self.codes[below] != NO_INDEX, (below + 1) * len(groups) + self.codes[below], groups)
            members = members[np.sort(np.unique(groups[members], return_index=True)[1])]
        sample = members[:_SCALE_SAMPLE_SIZE]
        features = self.extractor.compute_features(references, sample[:, None], references[sample], groups)
        # Neither one huge taxon nor many tiny ones should determine the scale.
        weights = np.bincount(references[members])[references[sample]] ** -0.5
        scale = estimate_scale(features, weights, rank < self.working_rank, self.extractor.graph.known_fraction)
        if scale and scale.is_upper_rank:
            return replace(scale, widths=self.extractor.compute_widths(references, len(self.taxonomy.nodes[rank])))
        return scale

    def _test_rank(self, rank: int) -> RankResult:
        scale, labels = self._scales[rank], np.where(self._is_mislabelled, NO_INDEX, self.codes[rank])
        parts = find_parts(self.extractor.graph, labels, min(scale.spacing, _MAX_LINK_RADII * scale.radius))
        sizes = np.bincount(parts + 1)[1:]
        count = len(sizes)
        taxa = np.zeros(count, np.intp)
        taxa[parts[parts != NO_INDEX]] = labels[parts != NO_INDEX]
        flags = np.ones(count, bool), np.zeros(count, bool), np.zeros(count, bool)
        result = RankResult(rank, scale, parts, taxa, sizes, *flags, np.zeros(count), np.ones(count))
        tested = np.flatnonzero(np.bincount(taxa)[taxa] > 1)
        if len(tested):
            prior = self._build_prior(rank, labels)
            self._test_parts(result, labels, tested, prior)
            self._apply_type_priority(result, labels, tested, prior)
        return result

    def _build_prior(self, rank: int, labels: Indices) -> ErrorPrior:
        parents = np.zeros(len(self.taxonomy.nodes[rank]), np.intp)
        if rank:
            parents[self.taxonomy.node_codes[rank]] = self.taxonomy.node_codes[rank - 1]
        if rank >= self.working_rank:
            misclassified = posterior.ENTRY_ERROR_PRIOR
        elif rank >= min(self.anchors.genus_rank, self.working_rank) - 1 or rank == find_rank_index(
            "family", self.taxonomy.ranks
        ):
            misclassified = posterior.TAXON_ERROR_PRIOR
        else:
            misclassified = posterior.HIGHER_TAXON_ERROR_PRIOR
        sizes = np.bincount(labels + 1, minlength=len(parents) + 1)[1:]
        return ErrorPrior(parents, sizes, misclassified, rank < self.working_rank)

    def _test_parts(self, result: RankResult, labels: Indices, tested: Indices, prior: ErrorPrior) -> None:
        """Fill in `result` for the `tested` parts. The first iteration only selects the cores."""
        rank, scale, parts = result.rank, result.scale, result.parts
        taxa, sizes = result.taxa[tested], result.sizes[tested]
        queries = self.extractor.graph.sample_members(parts, tested, QUERY_SIZE)
        reliable = np.where(self.data.unreliable, NO_INDEX, labels)
        anchor_factors = self.anchors.compute_factors(rank, parts, tested, taxa, sizes)
        if not scale.is_upper_rank:
            anchor_factors[self._is_outside_parent[queries[:, 0]]] *= _OUTSIDE_PARENT_FACTOR
        mixing = None
        if prior.base_prior == posterior.TAXON_ERROR_PRIOR:
            mixing = MixingDetector(
                self.extractor.graph, reliable, parts, tested, self.codes[self.working_rank], scale.spacing
            )
        is_mixed = is_very_close = np.zeros(len(tested), bool)
        is_rejected = self._select_initial_references(labels) != labels
        for iteration in range(1 + _MAX_ITERATIONS):
            features = self.extractor.compute_features(np.where(is_rejected, NO_INDEX, reliable), queries, taxa, parts)
            p_taxa = compute_probabilities(features, scale)
            if iteration != 1:  # the cores alone under-represent the other taxa
                parent_fit = self._compute_parent_fit(rank, is_rejected, queries)
                core_scores = anchor_factors * prior.compute_core_scores(
                    features, p_taxa, sizes, scale.spacing, parent_fit
                )
                is_core = posterior.mark_maxima(taxa, core_scores)
                core_odds = posterior.compute_core_odds(taxa, core_scores, is_core)
                core_sizes = np.bincount(taxa, sizes * is_core).astype(np.intp)[taxa]
            if mixing:
                is_mixed, is_very_close = mixing.find_mixed_parts(is_rejected, features)
            odds = prior.compute_membership_odds(features, p_taxa, sizes, core_sizes, is_mixed, is_very_close)
            p_wrong = self._compute_p_wrong(odds + core_odds, is_core, features, scale, is_mixed)
            is_unproven = (iteration == 0) | (p_wrong > MISLABEL_THRESHOLD)
            if scale.is_upper_rank:
                is_unproven |= (p_wrong > _MAX_REFERENCE_P_WRONG) | (p_taxa[:, OWN] < SEPARATE_THRESHOLD)
            was_rejected, is_rejected = is_rejected, self._get_movable_members(result, tested[is_unproven & ~is_core])
            if iteration > 1 and (is_rejected == was_rejected).all():
                break

        is_wrong = p_wrong > MISLABEL_THRESHOLD
        if not scale.is_upper_rank:
            self.noise = max(self.noise, posterior.estimate_marker_noise(sizes, is_wrong, len(labels)))
        name_count = int(np.count_nonzero(prior.sizes))
        noisy_odds = posterior.adjust_for_noise(odds + core_odds, self.noise, taxa, sizes, is_wrong, name_count)
        p_wrong = self._compute_p_wrong(noisy_odds, is_core, features, scale, is_mixed)
        is_tied = ~is_core & (odds < 1) & (core_odds > 1 / _TIE_RATIO)
        is_tied |= is_core & np.isin(taxa, taxa[is_tied])
        self._is_mislabelled |= self._get_movable_members(result, tested[is_wrong & ~is_tied])
        result.is_core[tested], result.is_tied[tested], result.is_mixed[tested] = is_core, is_tied, is_mixed
        result.p_wrong[tested] = np.where(is_tied, _UNDECIDED_PROBABILITY, p_wrong)
        result.p_own[tested] = np.where(np.isinf(odds), 1.0, p_taxa[:, OWN])

    def _get_movable_members(self, result: RankResult, parts: Indices) -> Mask:
        """Return the mask of the members of `parts`, except the fixed entries; shape (entries,)."""
        is_selected = np.zeros(len(result.sizes), bool)
        is_selected[parts] = True
        return result.to_entry_mask(is_selected) & ~self.is_fixed

    def _compute_parent_fit(self, rank: int, is_rejected: Mask, queries: Indices) -> Float64Array:
        """Return the probability that each query belongs to its parent, with its whole taxon left out."""
        parent_rank = self._find_parent_rank(rank)
        if parent_rank == NO_INDEX:
            return np.ones(len(queries))
        parents = self.codes[parent_rank, queries[:, 0]]
        references = np.where(
            is_rejected | self._is_mislabelled | self.data.unreliable, NO_INDEX, self.codes[parent_rank]
        )
        features = self.extractor.compute_features(references, queries[:, :1], parents, self.taxonomy.node_codes[rank])
        p_taxa = compute_probabilities(features, self._scales[parent_rank])
        # A parent with no other child is equivalent to a new taxon.
        return np.where(np.isnan(features.nearest[:, OWN]), p_taxa[:, NEW_TAXON], p_taxa[:, OWN])

    def _apply_type_priority(self, result: RankResult, labels: Indices, tested: Indices, prior: ErrorPrior) -> None:
        """If the only part with a type does not belong with the rest of its taxon, mark the rest as wrong."""
        typed = tested[self.anchors.has_type(result.rank, result.parts, tested)]
        typed = typed[np.bincount(result.taxa[typed])[result.taxa[typed]] == 1]
        if not len(typed):
            return
        queries = self.extractor.graph.sample_members(result.parts, typed, QUERY_SIZE)
        features = self.extractor.compute_features(
            np.where(self.data.unreliable, NO_INDEX, labels), queries, result.taxa[typed], result.parts
        )
        sizes, all_false = result.sizes[typed], np.zeros(len(typed), bool)
        odds = prior.compute_membership_odds(
            features, compute_probabilities(features, result.scale), sizes, sizes, all_false, all_false
        )
        taxon_p_wrong = np.zeros(len(prior.sizes))
        taxon_p_wrong[result.taxa[typed]] = self._compute_p_wrong(odds, all_false, features, result.scale, all_false)
        np.maximum(result.p_wrong, taxon_p_wrong[result.taxa] * ~result.is_core, out=result.p_wrong)
        self._is_mislabelled |= result.to_entry_mask(result.p_wrong > MISLABEL_THRESHOLD) & ~self.is_fixed

    def _compute_p_wrong(
        self, correct_odds: Float64Array, is_core: Mask, features: TaxonFeatures, scale: RankScale, is_mixed: Mask
    ) -> Float64Array:
        """Convert odds to `p_wrong`, capped for the parts that must not move.

        Those are the cores, and the unmixed parts whose own taxon is clearly the nearest, or is close and equally near.
        """
        p_wrong = 1 / (1 + correct_odds)
        own, other = features.nearest[:, OWN], features.nearest_alternative
        is_nearest = own < _DECISIVE_RATIO * other
        is_nearest |= (own <= scale.radius) & (own < other + _RESOLUTION_MARGIN * self.extractor.graph.resolution)
        return np.where(is_core | (is_nearest & ~is_mixed), np.minimum(p_wrong, _UNDECIDED_PROBABILITY), p_wrong)
