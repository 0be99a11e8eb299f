"""Entries that consist of several sequences, such as the proteins of a species or the segments of a strain."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import SEGMENT_SEPARATOR, AnySequences, Sequences
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.workflows.inputs.measurement import measure_distances, require_sequences


def get_column_values(table: TaxonomyTable, rows: Indices, column: str) -> list[str]:
    """Return the value of each of `rows` in `column`, which is a rank or another column, matched case-insensitively."""
    columns = {
        rank: tuple(lineage[rank_index] for lineage in table.lineages) for rank_index, rank in enumerate(table.ranks)
    }
    columns.update(table.columns)
    for heading, cells in columns.items():
        if heading.casefold() == column.casefold():
            return [cells[row] if row >= 0 else "" for row in rows]
    raise InputError(
        f"the labels have no column {quote_excerpt(column)}; they have {format_examples(list(columns), 20)}"
    )


def _get_common_value(cells: Iterable[str]) -> str:
    distinct = set(cells)
    return distinct.pop() if len(distinct) == 1 else ""


def group_sequences(
    data: AnySequences, table: TaxonomyTable, rows: Indices, column: str
) -> tuple[Sequences, TaxonomyTable, tuple[str, ...]]:
    """Group the sequences by their name in `column`.

    Return one entry per name, a table of the values that each entry's sequences have in common, and notices.
    """
    data.validate_single_alphabet()
    members: dict[str, list[int]] = defaultdict(list)
    for entry, name in enumerate(get_column_values(table, rows, column)):
        members[name if is_name(name) else ""].append(entry)
    ungrouped_ids = [data.ids[entry] for entry in members.pop("", ())]
    if len(members) < 2:
        raise InputError(f"the column {quote_excerpt(column)} names fewer than two sets of these sequences")
    residues = data.unaligned.residues
    sets = Sequences(
        tuple(members),
        tuple(SEGMENT_SEPARATOR.join(residues[entry] for entry in indices) for indices in members.values()),
    )
    set_rows = [rows[indices].tolist() for indices in members.values()]
    lineages = [
        tuple(map(_get_common_value, zip(*(table.lineages[row] for row in indices), strict=True)))
        for indices in set_rows
    ]
    columns = {
        heading: tuple(_get_common_value(cells[row] for row in indices) for indices in set_rows)
        for heading, cells in table.columns.items()
    }
    notices = []
    if ungrouped_ids:
        notices.append(
            f"Sequences with no {column}, which were left out: {len(ungrouped_ids):,} "
            f"({format_examples(ungrouped_ids)})."
        )
    sizes = sorted(map(len, members.values()))
    if sizes[0] != sizes[-1]:
        notices.append(f"The entries hold from {sizes[0]:,} to {sizes[-1]:,} sequences each.")
    nonempty_columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    return sets, TaxonomyTable(sets.ids, table.ranks, tuple(lineages), nonempty_columns), tuple(notices)


def group_dataset(dataset: Dataset, column: str, progress: Progress = ignore_progress) -> Dataset:
    """Return a new dataset whose entries are the active marker's sequences, grouped by `column`."""
    rows = dataset.entries.rows[dataset.marker.members]
    sets, table, notices = group_sequences(require_sequences(dataset), dataset.entries.table, rows, column)
    matrix, measure_notices = measure_distances(sets, progress=progress)
    name = f"{dataset.name} by {column}"
    return Dataset.from_distances(
        matrix, table, np.arange(len(sets)), name, dataset.sources, notices + measure_notices, sequences=sets
    )
