"""Spectral clustering (Ng, Jordan & Weiss 2002), which is the last step of LSA."""

import numpy as np
lazy from scipy.linalg import eigh
lazy from sklearn.cluster import KMeans

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.errors import InputError


def compute_spectral_labels(distances: DistanceArray, count: int) -> Indices:
    """Return `count` clusters by the affinity 1 − distance. Entries with identical embeddings are never separated.

    An entry with no known distance forms an additional cluster.
    """
    if not 1 <= count <= len(distances):
        raise InputError(f"{len(distances):,} entries cannot make {count:,} clusters")
    labels = count + np.arange(len(distances))
    connected = np.flatnonzero(np.count_nonzero(~np.isnan(distances), axis=1) > 1)
    size, count = len(connected), min(count, len(connected))
    affinity = np.nan_to_num(1 - distances[np.ix_(connected, connected)].astype(float))
    scale = affinity.sum(1) ** -0.5
    affinity *= scale * scale[:, None]
    values, vectors = eigh(affinity, subset_by_index=(size - count, size - 1), overwrite_a=True)
    points = vectors[:, np.abs(values) > 1e-9]  # the rest are arbitrary, and would separate identical entries
    points = (points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)).round(6)
    count = min(count, len(np.unique(points, axis=0)))
    labels[connected] = KMeans(count, n_init=10, random_state=0).fit_predict(points)
    return labels
