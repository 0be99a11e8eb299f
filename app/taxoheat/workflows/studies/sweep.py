"""The sweep of Ng et al. (2012): DBSCAN on the hybrid distance, for each weight of gred and each radius (eps).

A point is scored by its Jaccard index against labels. Without labels, the score is the mean silhouette on the clustered
distance, with 0 for a singleton.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taxoheat.clustering import dbscan
from taxoheat.clustering.agreement import compute_agreement
from taxoheat.clustering.method import ClusteringInput
from taxoheat.clustering.silhouette import compute_silhouettes
from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances import measures
from taxoheat.distances.alignment_free import hybrid
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import AnySequences
from taxoheat.model.taxonomy import Taxonomy

RADII = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
WEIGHTS = (0.0, *RADII)  # the paper's, and d² alone
MIN_SAMPLES = 2
FIXED_SETTINGS = tuple(setting for setting in measures.MEASURES["hybrid"].parameters if setting.name != "weight")
"""The settings of the hybrid distance that a sweep does not vary."""


class SweepPoint(NamedTuple):
    weight: float
    radius: float
    score: float
    labels: Indices  # from 0, by descending cluster size; -1 for an omitted entry

    @property
    def cluster_count(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Sweep:
    ids: tuple[str, ...]
    settings: measures.Settings
    parts: hybrid.HybridComponents
    score_name: str
    points: tuple[SweepPoint, ...]  # grouped by weight

    @property
    def best_point(self) -> SweepPoint:
        """The first point with the highest score."""
        return max(self.points, key=lambda point: point.score)

    def compute_matrix(self, weight: float) -> DistanceMatrix:
        return DistanceMatrix(self.ids, self.parts.combine_weighted(weight))


def can_score(taxonomy: Taxonomy, rank: int, entries: Indices) -> bool:
    """Return whether `entries` have at least two taxa at `rank`, of which at least one has several members."""
    codes = taxonomy.codes[rank, entries]
    return 1 < len(np.unique(codes[codes >= 0])) < int(np.count_nonzero(codes >= 0))


def run_sweep(
    data: AnySequences,
    reference: tuple[Taxonomy, int] | None = None,
    settings: measures.Settings | None = None,
    weights: Sequence[float] = WEIGHTS,
    radii: Sequence[float] = RADII,
    entries: Indices | None = None,
    progress: Progress = ignore_progress,
) -> Sweep:
    """Cluster at each of `weights` and `radii`. `reference` is a taxonomy of the sequences and a rank index.

    If `entries` is given, only those entries are clustered.
    """
    resolved_settings = measures.validate_measure("hybrid", data).resolve_settings(settings or {})
    del resolved_settings["weight"]
    if not (len(weights) and len(radii) and all(0 <= parameter <= 1 for parameter in (*weights, *radii))):
        raise InputError("a sweep needs weights and radii, each from 0 to 1")
    selected = np.arange(len(data)) if entries is None else entries
    if len(selected) < 2:
        raise InputError("a sweep needs at least two entries")
    if reference and not can_score(*reference, selected):
        raise InputError("the labels cannot score a clustering: they need two groups, and one with several members")
    parts = hybrid.compute_components(data.unaligned, progress, **resolved_settings)
    points: list[SweepPoint] = []

    def report_progress(step: str, fraction: float) -> None:
        progress("Sweeping", len(points) / (len(weights) * len(radii)))

    def score_weight(weight: float) -> None:
        matrix = DistanceMatrix(data.ids, parts.combine_weighted(weight))
        unlabelled = Dataset.from_distances(matrix, TaxonomyTable((), ("group",), ()), np.full(len(data), -1))
        clustering_input = ClusteringInput(
            unlabelled, selected, lambda: np.empty((len(selected), 0)), progress=report_progress
        )
        for radius in radii:
            labels = np.full(len(data), -1)
            labels[selected] = _renumber_by_size(
                dbscan.cluster_dbscan(clustering_input, {"threshold": radius, "min_samples": MIN_SAMPLES}).labels
            )
            if reference:
                value = compute_agreement(labels, *reference).jaccard
            else:
                value = float(compute_silhouettes(clustering_input.distances, labels[selected], report_progress).mean())
            points.append(SweepPoint(weight, radius, value, labels))

    for weight in weights:
        score_weight(weight)
    return Sweep(data.ids, resolved_settings, parts, "Jaccard index" if reference else "Silhouette", tuple(points))


def _renumber_by_size(labels: Indices) -> Indices:
    _, inverse, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[inverse]
