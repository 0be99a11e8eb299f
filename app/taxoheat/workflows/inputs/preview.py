"""The summary of input files that is displayed before they are opened."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taxoheat.core.progress import Progress
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import Alignment
from taxoheat.workflows.inputs.measure import LoadedInputs


@dataclass(frozen=True)
class InputPreview:
    """`issues` maps titles to lists, which are empty if the files are complete and consistent."""

    inputs: LoadedInputs
    size_text: str
    issues: dict[str, list[str]]
    placeholders: list[str]


def build_preview(inputs: LoadedInputs, progress: Progress) -> InputPreview:
    data, joined = inputs.data, inputs.joined
    if isinstance(data, DistanceMatrix):
        size_text = f"{len(data):,} × {len(data):,}"
    elif isinstance(data, Alignment):
        size_text = f"{len(data):,} aligned sequences of {data.residues.shape[1]:,} sites"
    else:
        size_text = f"{len(data):,} sequences, which will be aligned"
    if inputs.other_markers:
        size_text = f"{inputs.marker} has {size_text}; " + ", ".join(
            f"{name} has {len(sequences):,}" for name, sequences in inputs.other_markers.items()
        )
    issues = {
        "Not in taxonomy": joined.missing,
        "Not in data": joined.extra,
        "Near matches": joined.inexact,
        "Missing cells": _describe_missing_cells(data, progress) if isinstance(data, DistanceMatrix) else [],
    }
    placeholder_counts = Counter(
        text
        for lineage in inputs.table.lineages
        for text in set(lineage)
        if text and not inputs.table.rule.is_name(text)
    )
    return InputPreview(
        inputs, size_text, issues, [f"{text} ({count:,})" for text, count in placeholder_counts.most_common()]
    )


def _describe_missing_cells(matrix: DistanceMatrix, progress: Progress) -> list[str]:
    """Return a line for each entry that has unknown distances, in descending order of their count."""
    sortable_lines = []
    for entry, row in enumerate(matrix.values):
        progress("Looking for missing cells", entry / len(matrix))
        unknown_columns = np.flatnonzero(np.isnan(row))
        if len(unknown_columns):
            id_summary = format_examples([matrix.ids[column] for column in unknown_columns[:3]]) + (
                "…" if len(unknown_columns) > 3 else ""
            )
            sortable_lines.append(
                (-len(unknown_columns), f"{matrix.ids[entry]}: {len(unknown_columns):,} unknown, to {id_summary}")
            )
    return [line for _, line in sorted(sortable_lines)]
