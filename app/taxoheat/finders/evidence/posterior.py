"""The posterior probability that a part of a taxon has the wrong label.

There are three hypotheses. With P from `logit`, and the part left out of its own taxon:

    the label is an error         e = sum over the other taxa c, and a new taxon, of P(c) * prior(label | c)
    it belongs with the rest      P(own)
    it is the taxon's true core   e * core score / (the sum of the other parts' core scores)

So P(wrong) = 1 / (1 + odds of belonging + odds of being the core), where the first odds are P(own) / e.
"""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices, Mask
from taxoheat.finders.evidence.features import ALTERNATIVES, OWN, TaxonFeatures
from taxoheat.finders.evidence.logit import NEW_TAXON

DOUBTFUL_THRESHOLD = 0.2
SEPARATE_THRESHOLD = 0.1
"""A part is separate from the rest of its taxon if P(own) is below this."""
EPSILON = 1e-30

ENTRY_ERROR_PRIOR, TAXON_ERROR_PRIOR, HIGHER_TAXON_ERROR_PRIOR = 0.01, 0.02, 0.003
"""The prior of a label for a part of another named taxon: up to the working rank, above it, and above the family."""
_SIBLING_PRIOR = 0.06
"""The additional prior of a label swap between sibling taxa, divided among the siblings."""
_UNIFORM_PRIOR, _SIZE_PRIOR = 0.003, 0.01
"""The prior of a label for an entry of no named taxon: divided among the taxa equally, and by their sizes."""
_GROUP_ERROR_FACTOR = 0.15
"""Label swaps of several entries at once, or of a whole taxon, are rarer by this factor."""

_LARGE_PART_FACTOR = 0.2
"""The factor for a part that is larger than the core, and so lost the name on other evidence."""
_MISSING_TAXON_PRIOR = 0.3
"""The prior of a label for a part of a taxon that the taxonomy lacks, whose members have arbitrary labels."""

_SIZE_POWER, _ISOLATION_POWER, _PARENT_POWER, _SWAP_POWER = 2.5, 2.0, 0.4, 1.5
_MIN_ISOLATION, _MIN_PARENT_FIT, _SWAP_WEIGHT = 0.1, 1e-6, 10.0

_BASE_GROUP_ERROR_RATE, _PSEUDOCOUNT = 0.04, 200
_NOISE_FACTOR, _RANDOM_CONFLICT_FACTOR = 12.0, 3.0


@dataclass(frozen=True)
class ErrorPrior:
    """The prior of label errors at one rank. `parents` and `sizes` have the shape (taxa,)."""

    parents: Indices
    sizes: Indices
    base_prior: float
    is_upper_rank: bool

    def compute_membership_odds(
        self,
        features: TaxonFeatures,
        p_taxa: Float64Array,
        sizes: Indices,
        core_sizes: Indices,
        is_mixed: Mask,
        is_very_close: Mask,
    ) -> Float64Array:
        """Return each part's odds of belonging to its taxon; +inf if no distance to that taxon is known.

        `is_mixed` and `is_very_close` come from `MixingDetector`.
        """
        own = features.taxa[:, OWN]
        p_others = p_taxa[:, OWN + 1 : NEW_TAXON]
        swaps = _SIBLING_PRIOR * self._compute_p_sibling(features, p_taxa)
        any_label = _UNIFORM_PRIOR / np.count_nonzero(self.sizes) + _SIZE_PRIOR * self.sizes[own] / self.sizes.sum()
        swaps += p_taxa[:, NEW_TAXON] * any_label / sizes
        swaps *= self._get_rarity(sizes)
        # A taxon with a part as large as its core is more likely to be wide than wrong.
        core_fraction = core_sizes / (core_sizes + sizes - 1)
        weight = core_fraction**2 * np.where(sizes > core_sizes, _LARGE_PART_FACTOR, 1.0)
        error = (
            swaps
            + p_others.sum(1) * self.base_prior * weight
            + _MISSING_TAXON_PRIOR * (p_taxa[:, NEW_TAXON] * is_mixed + p_others.sum(1) * is_very_close)
        )
        return np.where(np.isnan(features.nearest[:, OWN]), np.inf, p_taxa[:, OWN] / (error + EPSILON))

    def compute_core_scores(
        self, features: TaxonFeatures, p_taxa: Float64Array, sizes: Indices, spacing: float, parent_fit: Float64Array
    ) -> Float64Array:
        """Return each part's score for being the core of its taxon, which retains the name.

        A true core is large, lies in no other taxon, fits the parent, and is not easily explained by a label swap.
        """
        isolation = np.minimum(features.nearest_alternative / spacing, 1) + _MIN_ISOLATION
        swap = (
            self._get_rarity(sizes)
            * self._compute_p_sibling(features, p_taxa)
            / (p_taxa[:, OWN + 1 :].sum(1) + EPSILON)
        )
        scores: Float64Array = (
            sizes**_SIZE_POWER * isolation**_ISOLATION_POWER / (1 + _SWAP_WEIGHT * swap) ** _SWAP_POWER
        )
        return scores * (parent_fit + _MIN_PARENT_FIT) ** _PARENT_POWER

    def _get_rarity(self, sizes: Indices) -> Float64Array:
        return np.where((sizes > 1) | self.is_upper_rank, _GROUP_ERROR_FACTOR, 1.0)

    def _compute_p_sibling(self, features: TaxonFeatures, p_taxa: Float64Array) -> Float64Array:
        """Return each part's probability of belonging to a sibling taxon, divided by the number of siblings."""
        parents = self.parents[features.taxa[:, OWN]]
        sibling_counts = np.bincount(self.parents, self.sizes > 0)[parents] - 1
        is_sibling = self.parents[features.taxa[:, ALTERNATIVES]] == parents[:, None]
        p_sibling: Float64Array = (p_taxa[:, OWN + 1 : NEW_TAXON] * is_sibling).sum(1) / sibling_counts.clip(1)
        return p_sibling


def mark_maxima(taxa: Indices, values: Float64Array | Indices) -> Mask:
    """Return the mask of the part with the maximum value in each taxon. Of nearly equal values, the first is marked."""
    order = np.lexsort((-np.log(values + EPSILON).round(4), taxa))
    is_maximum = np.zeros(len(taxa), bool)
    is_maximum[order[np.unique(taxa[order], return_index=True)[1]]] = True
    return is_maximum


def compute_core_odds(taxa: Indices, scores: Float64Array, is_core: Mask) -> Float64Array:
    # The core is summed separately, because a type's score would absorb the others in floating point.
    core_sum, rest_sum = np.bincount(taxa, scores * is_core)[taxa], np.bincount(taxa, scores * ~is_core)[taxa]
    odds: Float64Array = scores / (np.where(is_core, rest_sum, core_sum + rest_sum - scores) + EPSILON)
    return odds


def calibrate_p_wrong(p_wrong: Float64Array) -> Float64Array:
    """Lower the probabilities below 0.5: weak conflicts are errors less often than the model predicts."""
    return np.minimum(p_wrong, 2 * p_wrong**2)


def estimate_marker_noise(sizes: Indices, is_wrong: Mask, entry_count: int) -> float:
    """Return the excess rate of group conflicts: 0 at or below the base rate, and 1 at twice the base rate.

    Label swaps affect single entries. Many group conflicts suggest a fault in the marker or its alignment.
    """
    wrong_in_groups = int(sizes[is_wrong & (sizes > 1)].sum())
    return max(wrong_in_groups / (entry_count + _PSEUDOCOUNT) / _BASE_GROUP_ERROR_RATE - 1, 0.0)


def adjust_for_noise(
    odds: Float64Array, noise: float, taxa: Indices, sizes: Indices, is_wrong: Mask, name_count: int
) -> Float64Array:
    """Return the `odds` of correct labels on a noisy marker.

    They rise most for groups and for names with many conflicts.
    """
    expected_count = _RANDOM_CONFLICT_FACTOR * np.count_nonzero(is_wrong & (sizes == 1)) / name_count
    excess = (np.bincount(taxa, is_wrong)[taxa] - 1 - expected_count).clip(0) + sizes - 1
    result: Float64Array = odds * (1 + _NOISE_FACTOR * min(noise, 1)) + noise * excess
    return result
