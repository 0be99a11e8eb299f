"""k-means, and the two methods that it initialises, as Santos et al. (2011) ran them in WEKA.

EM fits a mixture of diagonal Gaussians. MDBC fits one diagonal Gaussian to each k-means cluster, once, and assigns each
entry to the most likely. On an axis where a cluster has zero variance, MDBC uses the variance of all entries.
"""

import numpy as np
lazy from sklearn.cluster import KMeans
lazy from sklearn.mixture import GaussianMixture

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.core.arrays import Float64Array
from taxoheat.core.errors import InputError
from taxoheat.core.settings import Settings

_MIN_VARIANCE = 1e-6  # as a fraction of the mean variance per axis
_MAX_MEMBERSHIP_COUNT = 30_000_000  # entries × clusters: EM allocates several arrays of this size


def _standardise_points(points: Float64Array) -> Float64Array:
    """Centre `points` and scale them to unit mean variance, so that no result depends on the unit of the distances."""
    return (points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).mean()) or 1.0)


def cluster_k_means(inputs: ClusteringInput, settings: Settings) -> Partition:
    points = _standardise_points(inputs.points).round(5)  # identical entries differ by the decomposition's rounding
    count = min(settings["clusters"], len(np.unique(points, axis=0)))
    restart_count, fits = 10 if len(inputs) * count <= 1_000_000 else 2, []
    for seed in range(restart_count):
        inputs.progress("Clustering", seed / restart_count)
        fits.append(KMeans(count, n_init=1, random_state=seed).fit(points))
    return Partition(np.unique(min(fits, key=lambda fit: fit.inertia_).labels_, return_inverse=True)[1])


def _compute_moments(
    inputs: ClusteringInput, settings: Settings
) -> tuple[Float64Array, Float64Array, Float64Array, Float64Array]:
    """Return the standardised points, and each k-means cluster's weight, mean and variance."""
    points, labels = _standardise_points(inputs.points), cluster_k_means(inputs, settings).labels
    groups = [points[labels == label] for label in range(labels.max() + 1)]
    means, variances = np.array([[group.mean(axis=0), group.var(axis=0)] for group in groups]).swapaxes(0, 1)
    return points, np.bincount(labels) / len(labels), means, variances


def cluster_mixture(inputs: ClusteringInput, settings: Settings) -> Partition:
    if len(inputs) == 1:  # GaussianMixture rejects a single sample
        return cluster_k_means(inputs, settings)
    if len(inputs) * settings["clusters"] > _MAX_MEMBERSHIP_COUNT:
        raise InputError(
            f"EM can make at most {_MAX_MEMBERSHIP_COUNT // len(inputs):,} clusters of {len(inputs):,} entries"
        )
    points, weights, means, variances = _compute_moments(inputs, settings)
    inputs.progress("Fitting the mixture", 0.0)
    model = GaussianMixture(
        len(weights),
        covariance_type="diag",
        reg_covar=_MIN_VARIANCE,
        max_iter=500,
        init_params="random_from_data",
        weights_init=weights,
        means_init=means,
        precisions_init=1 / (variances + _MIN_VARIANCE),
        random_state=0,
    )
    return Partition(model.fit_predict(points))


def cluster_by_density(inputs: ClusteringInput, settings: Settings) -> Partition:
    points, weights, means, variances = _compute_moments(inputs, settings)
    variances = np.where(variances > _MIN_VARIANCE, variances, points.var(axis=0) + _MIN_VARIANCE)
    max_density, labels = np.full(len(points), -np.inf), np.zeros(len(points), np.intp)
    for label, (weight, mean, variance) in enumerate(zip(weights, means, variances, strict=True)):
        inputs.progress("Reassigning by density", label / len(weights))
        density = np.log(weight) - (np.log(variance).sum() + (points - mean) ** 2 @ (1 / variance)) / 2
        labels[density > max_density] = label
        max_density = np.maximum(max_density, density)
    return Partition(labels)
