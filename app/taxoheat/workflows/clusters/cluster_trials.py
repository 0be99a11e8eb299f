"""Batches of clusterings: every method at a reduced rank and at full rank, and kdcSearch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from taxoheat.clustering import METHODS, kdc
from taxoheat.clustering.kdc import KdcTrial
from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dataset import Dataset
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workflows.clusters.clustering import (
    FULL_RANK,
    Clustering,
    ClusteringRequest,
    compute_coordinates,
    format_score,
    get_requested_entries,
    run_clustering,
)
from taxoheat.workflows.lookup import resolve_entries

MAX_ENTRY_COUNT = 6_000
TRIAL_COLUMNS = frozendict(
    {
        "round": "Round",
        "entries": "Entries",
        "k": "Rank k",
        "d": "Distance d",
        "c": "Clusters c",
        "cltlf_median": "Median cLtlf",
        "cltlf_sum": "ΣcLtlf",
        "lcq": "Lcq",
        "controls": "Controls",
    }
)


def _validate_entries(request: ClusteringRequest, dataset: Dataset, operation_name: str) -> Indices:
    entries = get_requested_entries(request, dataset)
    if len(entries) > MAX_ENTRY_COUNT:
        raise InputError(
            f"{operation_name} takes at most {MAX_ENTRY_COUNT:,} entries, not {len(entries):,}. Confine it to a taxon"
        )
    return entries


def compare_methods(
    dataset: Dataset, taxonomy: Taxonomy, request: ClusteringRequest, progress: Progress = ignore_progress
) -> list[Clustering]:
    """Run each method at `request.dimensions` and then at full rank, with those settings of `request` that it
    accepts.
    """
    if not request.dimensions:
        raise InputError("the comparison needs a reduced rank to set against the full one")
    _validate_entries(request, dataset, "the comparison")
    results: list[Clustering] = []
    for method_index, (name, method) in enumerate(METHODS.items()):
        method_request = replace(request, method=name).with_settings(
            {setting.name: request.get_explicit_settings().get(setting.name) for setting in method.settings}
        )

        def report_progress(
            _: str, __: float, title: str = method.title, fraction: float = method_index / len(METHODS)
        ) -> None:
            progress(title, fraction)

        for rank_request in (method_request, replace(method_request, dimensions=FULL_RANK)):
            results.append(
                run_clustering(dataset, taxonomy, rank_request, results[-2] if method_index else None, report_progress)
            )
    return results


@dataclass(frozen=True, eq=False)
class KdcRow:
    """One trial of the search `search_request`. `failed_controls` names the controls that it does not satisfy."""

    trial: KdcTrial
    search_request: ClusteringRequest
    failed_controls: tuple[str, ...]

    def build_request(self) -> ClusteringRequest:
        """Return the request that reproduces the clusters of the trial."""
        trial, request = self.trial, self.search_request
        entries = request.entries if trial.round == 1 else tuple(trial.entries.tolist())
        return ClusteringRequest(
            "greedy", None, trial.cluster_count, request.rank, entries, trial.svd_rank, request.svd
        )

    def format_cells(self) -> list[str]:
        """Return the cells of `TRIAL_COLUMNS`."""
        trial, quality = self.trial, self.trial.quality
        return [
            *map(str, (trial.round, len(trial.entries), trial.svd_rank, f"{trial.distance:.7g}", trial.cluster_count)),
            *(f"{quality.median:g}", str(quality.total), format_score(quality.lcq, 2)),
            f"fails {', '.join(self.failed_controls)}" if self.failed_controls else "all met",
        ]


def run_kdc_search(
    dataset: Dataset,
    taxonomy: Taxonomy,
    request: ClusteringRequest,
    positive: Sequence[str],
    negative: Sequence[str] = (),
    progress: Progress = ignore_progress,
) -> list[KdcRow]:
    """Run kdcSearch and return its trials, best first.

    `request` selects the entries, and either SVD or principal coordinates. Each control in `positive` and `negative` is
    a taxon's name, or comma-separated ids.
    """
    names = [*positive, *negative]
    controls = [resolve_entries(taxonomy, dataset.ids, name) for name in names]
    trials = kdc.search_kdc_grid(
        partial(compute_coordinates, dataset, request.svd, FULL_RANK, progress),
        _validate_entries(request, dataset, "kdcSearch"),
        taxonomy,
        controls[: len(positive)],
        controls[len(positive) :],
        progress,
    )
    return [
        KdcRow(trial, request, tuple(name for name, is_met in zip(names, trial.satisfied, strict=True) if not is_met))
        for trial in trials
    ]
