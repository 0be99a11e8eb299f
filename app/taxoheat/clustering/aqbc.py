"""Adaptive quality-based clustering (De Smet et al. 2002): find a locally densest sphere, fit its radius, remove it.

Distances from the centre are a mixture, fitted by EM, of a spherical Gaussian cluster and a uniform background. The
radius is where the membership probability falls to the significance level.

The method was designed for expression profiles scaled to unit variance. That scaling would make coordinates
meaningless, so we distribute the background over the ball that contains all entries. The axes differ greatly in
variance, so we use the effective dimension, (Σλ)² / Σλ² over the axes' variances. Entries in no sphere become
singletons.
"""

import numpy as np
lazy from scipy.special import expit, gammaln, logit

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.core.arrays import Float64Array
from taxoheat.core.settings import Setting, Settings

SIGNIFICANCE = Setting("significance", "significance", "how likely a member must be to belong", float, 0.95, 0.5, 0.999)
_SHRINK_STEP_COUNT = 30
_MAX_ITERATIONS = 50
_MAX_FAILURE_COUNT = 50


def cluster_aqbc(inputs: ClusteringInput, settings: Settings) -> Partition:
    points = inputs.points
    variances = points.var(axis=0)
    labels = np.arange(len(inputs))
    unassigned = np.arange(len(inputs))
    if not variances.any():
        return Partition(np.zeros_like(labels))
    points = (points - points.mean(axis=0)) / np.sqrt(variances.sum())
    dimension, failure_count = variances.sum() ** 2 / (variances**2).sum(), 0
    while len(unassigned) > 1 and failure_count < _MAX_FAILURE_COUNT:
        inputs.progress("Clustering", 1 - len(unassigned) / len(inputs))
        remaining, radius = points[unassigned], 0.5
        centre = remaining.mean(axis=0)
        for search_radius in np.linspace(
            max(_measure_distances(centre, remaining).max(), radius), radius, _SHRINK_STEP_COUNT
        ):
            centre = _shift_centre(centre, remaining, search_radius)
        for _ in range(_MAX_ITERATIONS):
            centre = _find_stable_centre(centre, remaining, radius)
            extent, previous = _measure_distances(centre, points).max(), radius
            radius = _fit_radius(
                _measure_distances(centre, remaining), radius, extent, dimension, settings["significance"]
            )
            if abs(radius - previous) <= 0.1 * previous:
                break
        is_inside = _select_inside(centre, remaining, radius)
        labels[unassigned[is_inside]] = unassigned[is_inside][0]
        unassigned, failure_count = unassigned[~is_inside], 0 if is_inside.sum() > 1 else failure_count + 1
    return Partition(labels)


def _measure_distances(centre: Float64Array, points: Float64Array) -> Float64Array:
    return np.linalg.norm(points - centre, axis=1)


def _select_inside(centre: Float64Array, points: Float64Array, radius: float) -> np.ndarray:
    """Return the mask of the `points` in the sphere or, if it is empty, of the nearest."""
    distances = _measure_distances(centre, points)
    return distances <= max(radius, distances.min())


def _shift_centre(centre: Float64Array, points: Float64Array, radius: float) -> Float64Array:
    return points[_select_inside(centre, points, radius)].mean(axis=0)


def _find_stable_centre(centre: Float64Array, points: Float64Array, radius: float) -> Float64Array:
    for _ in range(_MAX_ITERATIONS):
        previous, centre = centre, _shift_centre(centre, points, radius)
        if np.array_equal(previous, centre):
            break
    return centre


def _fit_radius(distances: Float64Array, radius: float, extent: float, dimension: float, significance: float) -> float:
    squares, membership = distances**2, (distances <= max(radius, distances.min())).astype(float)
    for _ in range(_MAX_ITERATIONS):
        weight = np.clip(membership.mean(), 1e-9, 1 - 1e-9)
        scale = max(2 * (membership @ squares) / (dimension * membership.sum()), 1e-10)  # twice the variance
        # The log odds of membership at the centre. Both densities grow as r^(dimension − 1), which cancels.
        log_odds = logit(weight) + dimension / 2 * np.log(extent**2 / scale) - gammaln(dimension / 2 + 1)
        previous, membership = membership, expit(log_odds - squares / scale)
        if np.abs(membership - previous).max() < 1e-4 or membership.sum() < 1e-6:
            break
    return float(np.sqrt(scale * max(log_odds - logit(significance), 0)))
