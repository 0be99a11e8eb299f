"""Conversion of results to pandas objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from taxoheat.curation.history import Edit
from taxoheat.model.barcode_gap import BarcodeGaps
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.finding import Finding, TaxonFinding
from taxoheat.model.taxonomy import format_lineage
from taxoheat.workflows import barcode_gap
from taxoheat.workflows.clusters.clustering import Clustering


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each entry's cluster, from 1, and scores against one rank and the distances. An undefined score is NaN."""

    labels: pd.Series[int] = field(repr=False)
    adjusted_rand: float
    jaccard: float
    silhouette: float


def build_id_index(ids: Iterable[str]) -> pd.Index:
    return pd.Index(list(ids), dtype=str, name="id")


def from_rows(rows: Iterable[Sequence[object]], columns: Iterable[str], text_column: str) -> pd.DataFrame:
    """Return a command's table, with every column except `text_column` numeric. An empty cell is NaN, and `<x` is x."""
    frame = pd.DataFrame(list(rows), columns=list(columns))
    for name in frame.columns.drop(text_column):
        frame[name] = pd.to_numeric(frame[name].astype(str).str.removeprefix("<"))
    return frame


def from_matrix(matrix: DistanceMatrix) -> pd.DataFrame:
    """Return a read-only view of `matrix`, since a copy may take gigabytes."""
    index = build_id_index(matrix.ids)
    return pd.DataFrame(matrix.values, index, index.rename(None), copy=False)


def from_taxonomy_table(table: TaxonomyTable) -> pd.DataFrame:
    ranks = dict(zip(table.ranks, zip(*table.lineages, strict=True), strict=True))
    return pd.DataFrame({**ranks, **table.columns}, build_id_index(table.ids))


def from_findings(dataset: Dataset, findings: Sequence[Finding]) -> pd.DataFrame:
    columns = {
        "kind": [finding.kind.value for finding in findings],
        "rank": [dataset.entries.table.ranks[finding.rank] for finding in findings],
        "current": [format_lineage(finding.current) for finding in findings],
        "proposed": [format_lineage(finding.proposed) for finding in findings],
        "evidence": [finding.evidence for finding in findings],
        "new_taxon": [finding.new_taxon for finding in findings],
        "marker": [finding.marker for finding in findings],
        "finder": [finding.finder for finding in findings],
        "action": [finding.action.value for finding in findings],
        "group": [finding.group for finding in findings],
    }
    frame = pd.DataFrame(columns, build_id_index(dataset.ids[finding.entry] for finding in findings), dtype=str)
    frame.insert(2, "confidence", pd.Series([finding.confidence for finding in findings], frame.index, float))
    return frame


def from_taxon_findings(ranks: Sequence[str], findings: Iterable[TaxonFinding]) -> pd.DataFrame:
    rows = [
        (format_lineage(finding.taxon), ranks[len(finding.taxon) - 1], finding.kind.value, finding.detail)
        for finding in findings
    ]
    return pd.DataFrame(rows, columns=["taxon", "rank", "kind", "detail"], dtype=str)


def from_barcode_gaps(ranks: Sequence[str], gaps: BarcodeGaps) -> pd.DataFrame:
    return pd.DataFrame(barcode_gap.build_gap_rows(ranks, gaps), columns=list(barcode_gap.COLUMNS))


def from_edits(ids: Sequence[str], edits: Iterable[Edit]) -> pd.DataFrame:
    """Return a row for each edit. `merged` has a dict of the other columns for each edit that a merge imported."""
    columns = ["what", "why", "when", "ids", "author"]

    def build_row(edit: Edit) -> dict[str, object]:
        cells = edit.label, edit.reason, edit.timestamp, [ids[entry] for entry in edit.after], edit.author
        return dict(zip(columns, cells, strict=True))

    rows = [build_row(edit) | {"merged": list(map(build_row, edit.merged_edits))} for edit in edits]
    return pd.DataFrame(rows, columns=[*columns, "merged"])


def from_clustering(clustering: Clustering) -> Clusters:
    labels = pd.Series(clustering.labels + 1, build_id_index(clustering.matrix.ids), name="cluster")[
        clustering.labels >= 0
    ]
    return Clusters(labels, clustering.agreement.adjusted_rand, clustering.agreement.jaccard, clustering.silhouette)
