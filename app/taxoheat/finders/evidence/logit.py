"""The probability that a query belongs to each candidate taxon, or to a new one: a conditional logit.

With distances d in units of the rank's spacing, and L(d) = log((d + b) / (1 + b)) for a small offset b:

    score(taxon) = -w1 L(nearest) - w2 L(next nearest) - w3 L(median) + w4 log(size) - w5 [size = 1]
                   - w6 sqrt(L(nearest) - L(minimum)) - w7 gap log(max(nearest / radius, 1))
                   - w8 [another taxon above the working rank] log(max(nearest / its width, 1))
    score(new)   = w9 - w10 L(minimum)
    P            = softmax(sharpness * scores)

`minimum` is the distance to the nearest reference of any candidate, and `gap` is log2(spacing / radius), clipped to
between 0 and 1: it is 1 for a marker with a clear barcode gap.

The weights are fixed, and only the scale is estimated from the data set. Weights fitted to its labels would also learn
its errors, and then fail to detect them.
"""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Float64Array
from taxoheat.finders.evidence.features import ALTERNATIVES, OWN, TaxonFeatures

NEW_TAXON = -1
"""The column index of the probability of a new taxon."""

_OFFSET, _FINE_OFFSET = 0.3, 0.05
"""With these offsets, an identical sequence scores little more than a close one."""
_NEAREST_WEIGHT, _FINE_WEIGHT, _NEXT_NEAREST_WEIGHT = 4.0, 1.4, 3.2
_MEDIAN_WEIGHT, _UPPER_MEDIAN_WEIGHT = 2.5, 5.0
"""Above the working rank, a near neighbour is often misplaced in the same way, so the median has more weight."""
_SIZE_WEIGHT, _UPPER_SIZE_WEIGHT, _SINGLETON_PENALTY = 0.5, 0.0, 1.5
_EXCESS_WEIGHT, _RADIUS_WEIGHT = 0.7, 4.0
_NEW_BIAS, _UPPER_NEW_BIAS, _NEW_WEIGHT = 0.0, -1.0, 2.0
_MAX_LOG_DISTANCE = 3.0
_WIDTH_WEIGHT, _WIDTH_MARGIN, _MIN_WIDTH = 8.0, 1.2, 0.5
"""These stop a compact family from attracting every genus that has no nearer family."""
_MIN_SHARPNESS, _TARGET_AGREEMENT, _PSEUDOCOUNT = 0.3, 0.9, 5

_WITHIN_QUANTILE, _RADIUS_MARGIN, _MIN_ENTRY_COUNT, _MIN_TAXON_COUNT = 0.95, 0.1, 10, 4


@dataclass(frozen=True)
class RankScale:
    """The distances that are typical of one rank in one data set.

    Attributes
    ----------
    spacing : the median distance from a member to the nearest other taxon
    within_limit : the 95th percentile of the distance to the nearest member of the same taxon; NaN if too few have one
    is_upper_rank : the rank is above the working rank, so its members are taxa of that rank and not single entries
    sharpness : 1, or less if the distances predict the rank poorly
    widths : (taxa,) above the working rank, the median distance within each taxon
    """

    spacing: float
    within_limit: float
    is_upper_rank: bool
    sharpness: float
    widths: Float64Array | None = None

    @property
    def radius(self) -> float:
        """The start of the gap between within-taxon and between-taxon distances, if the marker has one."""
        if np.isnan(self.within_limit):
            return self.spacing
        return self.within_limit + _RADIUS_MARGIN * self.spacing


def estimate_scale(
    features: TaxonFeatures, weights: Float64Array, is_upper_rank: bool, known_fraction: float
) -> RankScale | None:
    """Return the scale from the leave-one-out `features` of a rank's members, or None without a positive distance."""
    sharpness = known_fraction**3  # fragments are compared on different sites
    own, other = features.nearest[:, OWN], features.nearest_alternative
    agreeing = own[own <= other]
    if is_upper_rank:
        # Where the marker is saturated, a taxon's nearest relative often has another parent.
        agreement = (len(agreeing) + _PSEUDOCOUNT) / (np.isfinite(own).sum() + _PSEUDOCOUNT)
        sharpness *= min(2 * float(agreement) / _TARGET_AGREEMENT - 1, 1.0)
    sharpness = max(sharpness, _MIN_SHARPNESS)
    min_count = _MIN_TAXON_COUNT if is_upper_rank else _MIN_ENTRY_COUNT
    within_limit = float(np.quantile(agreeing, _WITHIN_QUANTILE)) if len(agreeing) >= min_count else np.nan
    between = np.fmin.reduce(features.median[:, ALTERNATIVES], axis=1)
    is_known = between > 0
    if is_known.any():
        # Just below 0.5, so that rounding cannot decide an exact tie.
        spacing = np.quantile(between[is_known], 0.4999, weights=weights[is_known], method="inverted_cdf")
        return RankScale(float(spacing), within_limit, is_upper_rank, sharpness)
    within = features.median[:, OWN][features.median[:, OWN] > 0]
    return RankScale(2 * float(np.median(within)), within_limit, is_upper_rank, sharpness) if len(within) else None


def compute_probabilities(features: TaxonFeatures, scale: RankScale) -> Float64Array:
    """Return probabilities of shape (queries, candidates + 1). Each row sums to 1; its last column is a new taxon's."""

    def to_log_scale(distances: Float64Array, offset: float = _OFFSET) -> Float64Array:
        return np.log((distances / scale.spacing + offset) / (1 + offset))

    nearest = to_log_scale(features.nearest)
    minimum = np.fmin.reduce(nearest, axis=1, keepdims=True, initial=_MAX_LOG_DISTANCE)
    scores = -_NEAREST_WEIGHT * nearest - _FINE_WEIGHT * to_log_scale(features.nearest, _FINE_OFFSET)
    scores -= _NEXT_NEAREST_WEIGHT * to_log_scale(features.next_nearest)
    scores -= (_UPPER_MEDIAN_WEIGHT if scale.is_upper_rank else _MEDIAN_WEIGHT) * to_log_scale(features.median)
    scores += (_UPPER_SIZE_WEIGHT if scale.is_upper_rank else _SIZE_WEIGHT) * np.log(features.size)
    scores -= np.where(features.size == 1, _SINGLETON_PENALTY, 0.0)
    scores -= _EXCESS_WEIGHT * np.sqrt(nearest - minimum)
    gap = np.clip(np.log2(scale.spacing / scale.radius), 0, 1)
    scores -= _RADIUS_WEIGHT * gap * np.log(np.maximum(features.nearest / scale.radius, 1))
    if scale.widths is not None:
        limits = _WIDTH_MARGIN * np.fmax(scale.widths[features.taxa], _MIN_WIDTH * scale.spacing)
        scores[:, ALTERNATIVES] -= _WIDTH_WEIGHT * np.log(np.maximum(features.nearest / limits, 1))[:, ALTERNATIVES]
    odds = np.nan_to_num(
        np.exp(
            scale.sharpness
            * np.hstack([scores, (_UPPER_NEW_BIAS if scale.is_upper_rank else _NEW_BIAS) - _NEW_WEIGHT * minimum])
        )
    )
    result: Float64Array = odds / odds.sum(1, keepdims=True)
    return result
