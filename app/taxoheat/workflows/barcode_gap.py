"""The barcode-gap table of a curation, on the active marker."""

import math
from collections.abc import Sequence
from pathlib import Path

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.substitution_models import SUBSTITUTION_MODELS
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.model.barcode_gap import BarcodeGaps
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.taxonomy import format_lineage
from taxoheat.sequence.genetic_code import INVERTEBRATE, VERTEBRATE, detect_reading_frame
from taxoheat.statistics.barcode_gap import compute_barcode_gaps

COLUMNS = "taxon", "rank", "grade", "entries", "clusters", "within", "between", "nearest", "cutoff", "parent"
BIN_CUTOFF = 0.022
"""The single-linkage step with which BOLD's BINs begin (Ratnasingham & Hebert 2013)."""


def compute_gap_table(
    dataset: Dataset,
    curation: Curation,
    rank: int | None = None,
    cutoff: float | None = None,
    progress: Progress = ignore_progress,
) -> BarcodeGaps:
    """Compute the barcode gaps at `rank`, by default the working rank.

    For the species of an animal barcode, `cutoff` defaults to `BIN_CUTOFF`.
    """
    taxonomy = curation.taxonomy
    rank = taxonomy.choose_working_rank() if rank is None else rank
    if cutoff is None and taxonomy.ranks[rank].casefold() == "species" and _is_mitochondrial_gene(dataset.marker):
        cutoff = BIN_CUTOFF
    is_omitted = curation.excluded | (dataset.get_marker_rows(dataset.marker) < 0)
    return compute_barcode_gaps(dataset.distances, taxonomy, rank, cutoff, is_omitted, progress)


def _is_mitochondrial_gene(marker: Marker) -> bool:
    """Return whether `marker` is a mitochondrial gene with per-site distances, to which `BIN_CUTOFF` applies."""
    if marker.alignment is None or marker.measure not in (LOADED_MEASURE, *SUBSTITUTION_MODELS):
        return False
    coding = detect_reading_frame(marker.alignment)
    return coding is not None and coding.code in (VERTEBRATE, INVERTEBRATE)


def build_gap_rows(ranks: Sequence[str], gaps: BarcodeGaps) -> list[tuple[str | float, ...]]:
    """Return the values of `COLUMNS` for each taxon."""
    return [
        (
            gap.taxon[-1],
            ranks[gaps.rank],
            gap.grade,
            len(gap.entries),
            gap.cluster_count,
            gap.max_within,
            gap.min_between,
            gap.nearest_taxon[-1] if gap.nearest_taxon else "",
            gaps.cutoff,
            format_lineage(gap.taxon[:-1]),
        )
        for gap in gaps.taxa
    ]


def write_gaps(path: Path, ranks: Sequence[str], gaps: BarcodeGaps) -> tuple[str, ...]:
    """Write the table to `path` and return notices. An unknown distance is an empty cell."""
    return write_table(path, COLUMNS, (map(_format_cell, row) for row in build_gap_rows(ranks, gaps)))


def _format_cell(value: str | float) -> str | float:
    if not isinstance(value, float):
        return value
    return "" if math.isnan(value) else f"{value:.6g}"
