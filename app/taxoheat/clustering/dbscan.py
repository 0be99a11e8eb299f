"""DBSCAN (Ester et al. 1996), with noise as singletons. Entries at an unknown distance are not neighbours.

The default radius is the one at which 90% of the entries are core entries.

scikit-learn's implementation rejects unknown and infinite distances, and allocates twice the size of the matrix.
"""

import numpy as np

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.core.settings import Setting, Settings

MIN_SAMPLES = Setting("min_samples", "core size", "the entries, itself included, around a core entry", int, 2, 1)


def cluster_dbscan(inputs: ClusteringInput, settings: Settings) -> Partition:
    matrix = inputs.distances
    count = len(inputs)
    radius = settings["threshold"]
    core_distances = np.full(count, np.inf)  # the radius at which an entry becomes core
    kth = settings["min_samples"] - 1
    if kth < count:
        for index in range(count):
            inputs.progress("Finding core entries", index / count)
            core_distances[index] = np.partition(matrix.get_row(index), kth)[kth]
    if radius is None:
        finite = core_distances[np.isfinite(core_distances)]
        radius = float(np.percentile(finite, 90)) if len(finite) else 0.0
    limit = matrix.get_inclusive_limit(radius)
    is_core = core_distances <= limit
    labels = np.full(count, -1)
    visited_count = 0
    for seed in np.flatnonzero(is_core).tolist():
        if labels[seed] < 0:
            labels[seed], frontier = seed, [seed]
            while frontier:
                visited_count += 1
                inputs.progress("Clustering", visited_count / count)
                new_members = np.flatnonzero((matrix.get_row(frontier.pop()) <= np.float64(limit)) & (labels < 0))
                labels[new_members] = seed
                frontier += new_members[is_core[new_members]].tolist()
    return Partition(np.where(labels < 0, np.arange(count), labels), radius)
