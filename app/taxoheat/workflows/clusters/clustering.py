"""Clustering all or some entries by any method, and comparing the clusters with the taxa of one rank."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.clustering import METHODS, hierarchical
from taxoheat.clustering.agreement import Agreement, compute_agreement
from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.clustering.silhouette import compute_silhouettes
from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import validate_settings
from taxoheat.model.clusters import COUNT, THRESHOLD
from taxoheat.model.dataset import Dataset
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.distances import FAR_FACTOR, Distances
from taxoheat.model.sequences import AnySequences
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.model.thresholds import to_distance
from taxoheat.statistics.coordinates import LANDMARK_COUNT, compute_principal_coordinates
from taxoheat.statistics.sampling import filter_covered
from taxoheat.workflows.inputs import measurement
lazy from taxoheat.distances import subspace
lazy from taxoheat.sequence.align import multiple_alignment

FULL_RANK = 0
"""The value of `ClusteringRequest.dimensions` that selects all axes."""

DEFAULT_DIMENSIONS = 50


@dataclass(frozen=True)
class ClusteringRequest:
    """The parameters of a clustering. Without `threshold` and `count`, the cluster count is the taxon count of `rank`.

    With `dimensions`, the entries are points: principal coordinates or, with `svd`, their k-mer counts at that SVD
    rank. Otherwise a method uses the distance matrix or, if it needs points, the first `DEFAULT_DIMENSIONS` principal
    coordinates.
    """

    method: str = "average"
    threshold: float | None = None
    count: int | None = None
    rank: int | None = None
    entries: tuple[int, ...] | None = None  # None selects all entries
    dimensions: int | None = None
    svd: bool = False
    options: tuple[tuple[str, float], ...] = ()  # the method's other settings

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", tuple(sorted(dict(self.options).items())))
        if self.entries is not None:
            object.__setattr__(self, "entries", tuple(sorted(set(map(int, self.entries)))))
        if self.svd and self.dimensions is None:
            object.__setattr__(self, "dimensions", FULL_RANK)

    def get_explicit_settings(self) -> dict[str, Any]:
        """Return the settings that are not None, by name."""
        settings = {THRESHOLD.name: self.threshold, COUNT.name: self.count, **dict(self.options)}
        return {name: value for name, value in settings.items() if value is not None}

    def with_settings(self, settings: dict[str, Any]) -> ClusteringRequest:
        """Return a copy that has only `settings`. A value of None selects the method's default."""
        explicit_settings = {name: value for name, value in settings.items() if value is not None}
        threshold, count = explicit_settings.pop(THRESHOLD.name, None), explicit_settings.pop(COUNT.name, None)
        return replace(self, threshold=threshold, count=count, options=tuple(explicit_settings.items()))

    def validate_settings(self) -> None:
        """Raise `InputError` if the method, its settings, `dimensions` or `entries` are invalid."""
        if self.method not in METHODS:
            raise InputError(f"there is no clustering method '{self.method}'; choose from {', '.join(METHODS)}")
        validate_settings(METHODS[self.method].settings, self.get_explicit_settings(), self.method)
        if self.dimensions is not None and self.dimensions < 0:
            raise InputError(f"the number of dimensions must be 1 or more, not {self.dimensions}")
        if self.entries is not None and len(self.entries) < 2:
            raise InputError("clustering needs at least two entries")


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of a request.

    `labels` count from 0 in the order of `dendrogram`, in which each cluster is a clade. An omitted entry has -1.
    """

    request: ClusteringRequest
    rank: int
    dendrogram: Dendrogram  # covers all entries
    height: float | None  # of the cut, if the method is hierarchical
    labels: Indices
    agreement: Agreement
    threshold: float | None  # the value that was used, if the method has a threshold
    silhouettes: NDArray[np.float64]  # per entry; NaN if undefined
    matrix: Distances = field(repr=False)
    memo: dict[str, Any] = field(repr=False)

    @property
    def silhouette(self) -> float:
        return float(np.nanmean(self.silhouettes)) if len(self.agreement.clusters) > 1 else np.nan


def build_identity_request(request: ClusteringRequest, dataset: Dataset, identity: float) -> ClusteringRequest:
    """Return `request` cut at percent `identity`. A method without a threshold is replaced by the default method."""
    if dataset.distances.far_distance > FAR_FACTOR:
        raise InputError("some distances are above 1, so they cannot be read as identities")
    if THRESHOLD not in METHODS[request.method].settings:
        request = ClusteringRequest()
    return replace(request, threshold=to_distance(identity), count=None)


def get_requested_entries(request: ClusteringRequest, dataset: Dataset) -> Indices:
    """Return the entries of `request` that are in the active marker."""
    return filter_covered(dataset.distances, None if request.entries is None else np.array(request.entries, np.intp))


def count_taxa(taxonomy: Taxonomy, rank: int, entries: Indices) -> int | None:
    """Return the number of taxa that `entries` have at `rank`, or None if it is less than 2."""
    taxon_count = int((np.unique(taxonomy.codes[rank, entries]) >= 0).sum())
    return taxon_count if taxon_count > 1 else None


def _select_sequences(dataset: Dataset, entries: Indices) -> AnySequences:
    data, rows = measurement.require_sequences(dataset), dataset.get_marker_rows(dataset.marker)[entries]
    return data if np.array_equal(rows, np.arange(len(data))) else data.get_subset(rows)


def compute_coordinates(
    dataset: Dataset, use_svd: bool, dimensions: int, progress: Progress, entries: Indices
) -> Float64Array:
    """Return the coordinates of `entries`, from a decomposition of those entries only. Zero-variance axes are
    dropped.
    """
    if use_svd:
        return measurement.compute_svd_coordinates(
            _select_sequences(dataset, entries).unaligned, dimensions or None, progress
        )
    axis_count = min(dimensions or LANDMARK_COUNT, LANDMARK_COUNT, len(entries))
    points, variance_fractions = compute_principal_coordinates(dataset.distances, entries, axis_count, progress)
    return points[:, : max(1, np.count_nonzero(variance_fractions))]


def _compute_subspace_distances(use_svd: bool, clustering_input: ClusteringInput, **settings: Any) -> DistanceArray:
    """Return the local subspace distances of the aligned sequences.

    The points are used instead if there are no sequences, or if coordinates were requested.
    """
    subspace.check_vector_count(len(clustering_input))
    data = (
        measurement.require_sequences(clustering_input.dataset)
        if measurement.has_sequences(clustering_input.dataset)
        else None
    )
    if data is not None and not data.has_sets and not clustering_input.uses_points:
        alignment = multiple_alignment.ensure_aligned(
            _select_sequences(clustering_input.dataset, clustering_input.entries), clustering_input.progress
        )
        products = subspace.compute_gram_matrix(alignment, clustering_input.progress)
    else:
        products = clustering_input.points @ clustering_input.points.T
        if not use_svd:  # principal coordinates are centred; a constant axis allows affine subspaces
            products += products.diagonal().mean() or 1.0
    return subspace.compute_local_distances(products, progress=clustering_input.progress, **settings)


def run_clustering(
    dataset: Dataset,
    taxonomy: Taxonomy,
    request: ClusteringRequest,
    previous: Clustering | None = None,
    progress: Progress = ignore_progress,
) -> Clustering:
    """Run `request`, reusing the intermediate results of `previous` where they apply.

    If `previous` has the same request, its clusters are reused and only the agreement with `taxonomy` is recomputed.
    """
    request.validate_settings()
    rank = taxonomy.choose_working_rank() if request.rank is None else request.rank
    if previous and not (
        previous.matrix is dataset.distances and _get_input_key(previous.request) == _get_input_key(request)
    ):
        previous = None
    is_count_from_rank = (
        COUNT in METHODS[request.method].settings and request.count is None and request.threshold is None
    )
    if previous and previous.request == (
        request if is_count_from_rank else replace(request, rank=previous.request.rank)
    ):
        return replace(
            previous, request=request, rank=rank, agreement=compute_agreement(previous.labels, taxonomy, rank)
        )

    entries = get_requested_entries(request, dataset)
    if not len(entries):
        raise InputError(f"the marker {dataset.marker.name} has none of these entries")
    uses_points = request.dimensions is not None
    dimensions = DEFAULT_DIMENSIONS if request.dimensions is None else request.dimensions
    get_points = partial(compute_coordinates, dataset, request.svd, dimensions, progress, entries)
    clustering_input = ClusteringInput(
        dataset,
        entries,
        get_points,
        uses_points,
        progress,
        dict(previous.memo) if previous else {},
        partial(_compute_subspace_distances, request.svd),
    )
    _ = clustering_input.distances  # evaluated first, so that the size limit is checked before any method runs
    partition = _compute_partition(clustering_input, request, count_taxa(taxonomy, rank, entries))
    tree = partition.tree or hierarchical.build_cluster_dendrogram(clustering_input, labels=partition.labels)
    labels, silhouette_widths = np.full(len(taxonomy), -1), np.full(len(taxonomy), np.nan)
    labels[entries[tree.order]] = np.append(0, np.diff(partition.labels[tree.order]) != 0).cumsum()
    silhouette_widths[entries] = compute_silhouettes(clustering_input.distances, labels[entries], progress)
    if previous and partition.tree and previous.request.method == request.method:
        dendrogram = previous.dendrogram
    else:
        taxonomy_order = np.argsort(taxonomy.node_codes[-1], kind="stable")
        dendrogram = replace(tree, order=entries[tree.order]).with_extra_leaves(
            taxonomy_order[labels[taxonomy_order] < 0]
        )
        _ = dendrogram.shape  # precomputed here to keep it off the GUI thread
    height, agreement = partition.threshold if partition.tree else None, compute_agreement(labels, taxonomy, rank)
    return Clustering(
        request,
        rank,
        dendrogram,
        height,
        labels,
        agreement,
        partition.threshold,
        silhouette_widths,
        dataset.distances,
        clustering_input.cache,
    )


def _get_input_key(request: ClusteringRequest) -> tuple[object, ...]:
    return request.entries, request.dimensions, request.svd


def _compute_partition(
    clustering_input: ClusteringInput, request: ClusteringRequest, taxon_count: int | None
) -> Partition:
    method = METHODS[request.method]
    values = {setting.name: setting.default for setting in method.settings} | request.get_explicit_settings()
    if COUNT in method.settings and request.threshold is None:
        values[COUNT.name] = min(
            len(clustering_input), request.count or taxon_count or hierarchical.estimate_cluster_count(clustering_input)
        )
    return method.run(clustering_input, values)


def describe_request(request: ClusteringRequest) -> str:
    """Return a description of the method and the explicit settings of `request`."""
    method = METHODS[request.method]
    explicit_settings = request.get_explicit_settings()
    parts = [
        method.title,
        *(
            f"{setting.title} {explicit_settings[setting.name]:.4g}"
            for setting in method.settings
            if setting.name in explicit_settings
        ),
    ]
    if request.dimensions is not None:
        parts.append(f"{'SVD' if request.svd else 'principal coordinates'} at rank {request.dimensions or 'full'}")
    if request.entries is not None:
        parts.append(f"{len(request.entries):,} entries")
    return ", ".join(parts).replace("rank full", "full rank")


SCORE_TITLES = frozendict(
    {
        "clusters": "Clusters",
        "adjusted_rand": "Adj. Rand",
        "jaccard": "Jaccard",
        "silhouette": "Silhouette",
        "cltlf_sum": "ΣcLtlf",
        "cltlf_median": "Median cLtlf",
        "lcq": "Lcq",
        "miss_rate": "Miss rate",
        "p_value": "p",
    }
)
"""The display title of each score, by its column name."""


def format_scores(clustering: Clustering) -> dict[str, str]:
    """Return the text of each score of `SCORE_TITLES`, or "" if it is undefined."""
    agreement, quality, misses = clustering.agreement, clustering.agreement.quality, clustering.agreement.misses
    values = (
        str(len(agreement.clusters)),
        *(format_score(score) for score in (agreement.adjusted_rand, agreement.jaccard, clustering.silhouette)),
        *((str(quality.total), f"{quality.median:g}", format_score(quality.lcq, 2)) if quality.total else ("",) * 3),
        *((format_score(misses.rate), misses.p_text) if misses.group_count > 1 else ("", "")),
    )
    return dict(zip(SCORE_TITLES, values, strict=True))


def format_score(value: float, decimals: int = 3) -> str:
    return "" if np.isnan(value) else f"{value:.{decimals}f}"
