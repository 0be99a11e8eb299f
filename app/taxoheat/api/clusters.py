"""The API's methods for clustering and barcode gaps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from taxoheat.api import frames
from taxoheat.api.base import ProjectBase
from taxoheat.api.lookup import Ids
from taxoheat.clustering import SETTINGS
from taxoheat.core.errors import InputError
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.clusters import COUNT
from taxoheat.workflows.barcode_gap import compute_gap_table
from taxoheat.workflows.clusters import cluster_trials
from taxoheat.workflows.clusters.clustering import (
    FULL_RANK,
    SCORE_TITLES,
    ClusteringRequest,
    format_scores,
    run_clustering,
)
from taxoheat.workflows.inputs import measurement

type Dimensions = int | Literal["full"] | None


class ClusterMethods(ProjectBase):
    def cluster(
        self,
        method: str = "average",
        *,
        clusters: int | None = None,
        threshold: float | None = None,
        rank: str | None = None,
        ids: Ids | None = None,
        svd_rank: Dimensions = None,
        dimensions: Dimensions = None,
        **settings: Any,
    ) -> frames.Clusters:
        """Cluster the entries, and compare the clusters with the taxa of `rank`. The taxonomy is not modified."""
        if clusters is not None and threshold is not None:
            raise InputError(f"give either `clusters` or `threshold`, got {clusters=} and {threshold=}")
        request = self._build_request(ids, rank, svd_rank, dimensions)
        request = replace(request, method=method, threshold=threshold, count=clusters, options=tuple(settings.items()))
        return frames.from_clustering(run_clustering(self._project.dataset, self._project.curation.taxonomy, request))

    def _build_request(
        self, ids: Ids | None, rank: str | None = None, svd_rank: Dimensions = None, dimensions: Dimensions = None
    ) -> ClusteringRequest:
        rank_values = [value for value in (svd_rank, dimensions) if value is not None]
        if len(rank_values) > 1 or any(value != "full" and value < 1 for value in rank_values):
            raise InputError(
                f"give either `svd_rank` or `dimensions`, as 1 or more, or 'full'; got {svd_rank=} and {dimensions=}"
            )
        return ClusteringRequest(
            rank=None if rank is None else self._project.curation.taxonomy.get_rank_index(rank),
            entries=None if ids is None else tuple(self._resolve_entries(ids)),
            dimensions=next((FULL_RANK if value == "full" else value for value in rank_values), None),
            svd=svd_rank is not None,
        )

    def compare_methods(
        self,
        *,
        svd_rank: int | None = None,
        dimensions: int | None = None,
        clusters: int | None = None,
        rank: str | None = None,
        ids: Ids | None = None,
        **settings: Any,
    ) -> pd.DataFrame:
        """Return the scores of every clustering method, at `svd_rank` or `dimensions` and at full rank."""
        if unknown_names := sorted(settings.keys() - SETTINGS.keys()):
            raise InputError(f"no clustering method takes {format_examples(unknown_names)}")
        project = self._project
        request = self._build_request(ids, rank, svd_rank, dimensions).with_settings({COUNT.name: clusters, **settings})
        results = cluster_trials.compare_methods(project.dataset, project.curation.taxonomy, request)
        frame = frames.from_rows(
            ((result.request.method, *format_scores(result).values()) for result in results),
            ("method", *SCORE_TITLES),
            text_column="method",
        )
        frame.insert(1, "rank", [str(result.request.dimensions or "full") for result in results])
        return frame

    def kdc_search(
        self, positive: str | Sequence[str], negative: str | Sequence[str] = (), *, ids: Ids | None = None
    ) -> pd.DataFrame:
        """Return the trials of kdcSearch, best first. A control is a taxon's name, or comma-separated ids."""
        dataset, taxonomy = self._project.dataset, self._project.curation.taxonomy
        names = [[controls] if isinstance(controls, str) else list(controls) for controls in (positive, negative)]
        request = replace(self._build_request(ids), svd=measurement.has_sequences(dataset))
        rows = cluster_trials.run_kdc_search(dataset, taxonomy, request, names[0], names[1])
        frame = frames.from_rows(
            (row.format_cells() for row in rows), cluster_trials.TRIAL_COLUMNS, text_column="controls"
        )
        entries_by_round = {row.trial.round: row.trial.entries for row in rows}
        ids_by_round = {
            round_number: [dataset.ids[entry] for entry in entries]
            for round_number, entries in entries_by_round.items()
        }
        return frame.assign(ids=frame["round"].map(ids_by_round))

    def barcode_gaps(self, rank: str | None = None, cutoff: float | None = None) -> pd.DataFrame:
        """Return each taxon's maximum internal distance, nearest other taxon, cluster count at `cutoff`, and grade (A
        to E).
        """
        dataset, curation = self._project.dataset, self._project.curation
        rank_index = None if rank is None else curation.taxonomy.get_rank_index(rank)
        return frames.from_barcode_gaps(curation.ranks, compute_gap_table(dataset, curation, rank_index, cutoff))
