"""Dendrograms over the indices of a `ClusteringInput`, and their cuts."""

import math
from dataclasses import replace

import numpy as np

from taxoheat.clustering.linkage import compute_linkage
from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.clustering.silhouette import compute_silhouettes
from taxoheat.core.arrays import Indices
from taxoheat.core.settings import Settings
from taxoheat.model.dendrogram import Dendrogram

MAX_SCORED_ENTRY_COUNT = 2000
"""Above this entry count, the cuts of a dendrogram are scored on a sample."""


def build_cluster_dendrogram(
    inputs: ClusteringInput, linkage: str = "average", labels: Indices | None = None
) -> Dendrogram:
    """Return the dendrogram of `inputs`. With `labels`, each cluster is a clade.

    Ties are broken by id, so the result is independent of the input order.
    """
    values, rows, far = inputs.distances
    ids = [inputs.dataset.distances.ids[entry] for entry in inputs.entries.tolist()]
    id_order = np.array(sorted(range(len(ids)), key=ids.__getitem__))
    clades = None if labels is None else labels[id_order]
    tree = compute_linkage(values, rows[id_order], far, linkage, progress=inputs.progress, clades=clades)
    return replace(tree, order=np.searchsorted(rows, tree.order))


def _get_cached_dendrogram(inputs: ClusteringInput, linkage: str) -> Dendrogram:
    if linkage not in inputs.cache:
        inputs.cache[linkage] = build_cluster_dendrogram(inputs, linkage)
    return inputs.cache[linkage]


def cluster_hierarchical(linkage: str, inputs: ClusteringInput, settings: Settings) -> Partition:
    tree = _get_cached_dendrogram(inputs, linkage)
    count = settings["clusters"]
    height = settings["threshold"]
    if height is None:
        height = float(np.sort(np.append(tree.heights, 0))[len(tree) - count])
    else:
        count = tree.count_clusters(min(height, inputs.distances.max_threshold))
    return Partition(tree.cut_into_clusters(count), height, tree)


def estimate_cluster_count(inputs: ClusteringInput) -> int:
    """Return the cluster count with the best silhouette, out of about 20 cuts of the average-linkage dendrogram."""
    tree = _get_cached_dendrogram(inputs, "average")
    counts = np.unique([*range(2, 9), *np.geomspace(2, max(2, len(inputs) // 2), 16).round().astype(int)])
    counts = counts[counts <= max(2, len(inputs) - 1)]
    sample = np.sort(
        tree.order[:: math.ceil(len(inputs) / MAX_SCORED_ENTRY_COUNT)]
    )  # samples each clade in proportion to its size
    scores = [
        compute_silhouettes(inputs.distances, tree.cut_into_clusters(count), inputs.progress, sample).mean()
        for count in counts
    ]
    return int(counts[np.argmax(scores)])
