"""Adding entries or a marker to a project. Existing lineages, sequences and distances are not modified."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message, OptionReference
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.unique_names import allocate_unique_name
from taxoheat.curation.document import DataExtension, Document
from taxoheat.formats.exports.reports.curation_tables import list_metadata_columns
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InMemoryFile
from taxoheat.model.curation import EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.model.entries import Entries, TaxonomyTable
from taxoheat.model.marker import DEFAULT_MARKER_NAME, Marker
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.nomenclature.ranks import match_ranks
from taxoheat.workflows.inputs import loader, measurement
from taxoheat.workflows.inputs.join import NO_TAXONOMY_NOTICE
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.names import extend_checklist

SKIP, RENAME = "skip", "rename"
EXISTING_ID_POLICIES = frozendict({SKIP: "Skip them", RENAME: "Add them under new ids"})
"""The label of each policy for a new sequence whose id is already in the marker."""


class ExistingIdsError(InputError):
    """New sequences have ids that the marker already has, and no policy was given."""


@dataclass(frozen=True, eq=False)
class Addition:
    """A pending addition. `dataset` is the document's `base_dataset` with the new data appended.

    `markers` have the active measures, and `checklist` is the document's if the new names have extended it.
    `cells` has the new metadata of entries that the project had a row for, by entry and column.
    """

    dataset: Dataset
    label: str
    notices: tuple[str, ...]
    markers: tuple[Marker, ...]
    checklist: Checklist | None
    cells: Mapping[int, Mapping[str, str]]

    def apply_to(self, document: Document, reason: str = "") -> None:
        document.extend_dataset(self.label, self.dataset, reason, self.markers, self.checklist, self.cells)


def read_addition(
    document: Document,
    paths: Sequence[Path | InMemoryFile],
    marker_name: str | None = None,
    existing_id_policy: str | None = None,
    options: ReadOptions | None = None,
    progress: Progress = ignore_progress,
) -> Addition:
    """Read `paths` and build their addition to `document`. See `build_addition`."""
    return build_addition(
        document,
        loader.read_files(paths, options or ReadOptions(), progress),
        marker_name,
        existing_id_policy,
        progress,
    )


def build_addition(
    document: Document,
    inputs: LoadedInputs,
    marker_name: str | None = None,
    existing_id_policy: str | None = None,
    progress: Progress = ignore_progress,
) -> Addition:
    """Build the addition of `inputs` to `document`, without applying it.

    Sequences extend the marker `marker_name`, or the only marker. A new name or a matrix creates a marker.
    `existing_id_policy` is a key of `EXISTING_ID_POLICIES`.
    """
    if existing_id_policy is not None and existing_id_policy not in EXISTING_ID_POLICIES:
        choices = " or ".join(EXISTING_ID_POLICIES)
        raise InputError(f"existing must be {choices}, got {quote_excerpt(existing_id_policy)}")
    rule = document.curation.rule
    if (inputs.options.placeholders or inputs.options.real_names) and (rule | inputs.table.rule) != rule:
        raise InputError("placeholders and real names are set when a project is created, and cannot be changed")
    base = dataset = document.base_dataset
    notices = [notice for notice in inputs.notices + inputs.joined.notices if notice != NO_TAXONOMY_NOTICE]
    table = _normalise_column_names(_normalise_rank_names(inputs.table, document), document.dataset.entries)
    inputs_by_marker = _assign_inputs_to_markers(base, replace(inputs, table=table), marker_name)
    if repeated_ids := _find_repeated_ids(base, inputs_by_marker):
        id_summary = f"{len(repeated_ids):,} ({format_examples(repeated_ids)})"
        if existing_id_policy is None:
            skip, rename = (
                OptionReference("existing", key, label.lower()) for key, label in EXISTING_ID_POLICIES.items()
            )
            raise ExistingIdsError(
                Message(t"the project already has some of these ids: {id_summary}. Choose: {skip}, or {rename}")
            )
        if existing_id_policy == SKIP:
            notices.append(f"Skipped, since the project has their ids: {id_summary}.")
        else:
            inputs_by_marker = _rename_repeated_ids(base, inputs_by_marker, repeated_ids)
            notices.append(f"Added with a number after their ids, which were taken: {id_summary}.")
    row_by_entry: dict[int, int] = {}
    for name, marker_inputs in inputs_by_marker.items():
        add_to_dataset = _extend_marker if any(marker.name == name for marker in base.markers) else _add_marker
        dataset, marker_rows = add_to_dataset(dataset, name, marker_inputs, notices, progress)
        row_by_entry |= marker_rows
    if dataset.extent == base.extent:
        raise InputError(f"there is nothing to add: the project has every sequence of {inputs.name}")
    unknown_ranks = [rank for rank in table.ranks if rank not in (*base.entries.table.ranks, *document.curation.ranks)]
    if len(dataset) > len(base) and (
        hidden_ranks := unknown_ranks + [rank for rank in document.hidden_ranks if rank in table.ranks]
    ):
        notices.append(f"The project has no rank {format_examples(hidden_ranks)}. Add the rank to see those names.")
    dataset = replace(dataset, sources=tuple(dict.fromkeys(base.sources + inputs.sources)))
    extension = document.plan_extension(dataset, document.curation.ranks)
    placed = document.place_new_entries(extension)
    if moved_ids := [
        dataset.ids[entry] for entry, state in placed.items() if state.lineage != extension.loaded.states[entry].lineage
    ]:
        notices.append(
            "New entries that follow your earlier renames, merges or new parents of their taxa: "
            f"{len(moved_ids):,} ({format_examples(moved_ids)})."
        )
    markers = document.compute_measures(dataset, progress)
    notices += describe_lost_measures(document, markers)
    states = dict(enumerate(extension.curation.states[len(base) :], len(base))) | placed
    checklist = check_new_names(document.curation.checklist, extension, states, progress)
    entries = replace(dataset.entries, corrections=document.dataset.entries.corrections)
    cells = _collect_new_cells(entries, table, row_by_entry, notices)
    return Addition(dataset, _format_edit_label(base, dataset, inputs.name), tuple(notices), markers, checklist, cells)


def _collect_new_cells(
    entries: Entries, table: TaxonomyTable, row_by_entry: Mapping[int, int], notices: list[str]
) -> dict[int, dict[str, str]]:
    """Return the metadata in `table` for the cells of `entries` that are blank and not corrected."""
    new_cells: dict[int, dict[str, str]] = defaultdict(dict)
    for column in list_metadata_columns(table):
        old_cells, differing_ids = entries.get_column(column), []
        for entry, row in row_by_entry.items():
            cell = table.columns[column][row] if row >= 0 else ""
            if cell in ("", old_cells[entry]):
                continue
            if old_cells[entry] or entry in entries.corrections.get(column, ()):
                differing_ids.append(entries.ids[entry])
            else:
                new_cells[entry][column] = cell
        if differing_ids:
            notices.append(
                f"Entries that keep their value in the column {quote_excerpt(column)}, where the new file has another: "
                f"{len(differing_ids):,} ({format_examples(differing_ids)})."
            )
    return dict(new_cells)


def describe_lost_measures(document: Document, markers: Sequence[Marker]) -> list[str]:
    """Return a notice for each active measure of `document` that `markers`, which have more rows, lack."""
    return [
        f"The measure '{old.measure}' cannot be computed for the new sequences, so {old.name} uses '{new.measure}'."
        for old, new in zip(document.dataset.markers, markers, strict=False)
        if old.measure != new.measure
    ]


def check_new_names(
    checklist: Checklist | None, extension: DataExtension, states: Mapping[int, EntryState], progress: Progress
) -> Checklist | None:
    """Return `checklist` extended by the names in `states`, which are by entry, or None if it needs no change."""
    if not checklist or not states:
        return None
    curation, descriptions = extension.curation, extension.dataset.entries.descriptions
    taxonomy = Taxonomy(curation.ranks, (state.lineage for state in states.values()), curation.rule)
    return extend_checklist(checklist, taxonomy, [descriptions[entry] for entry in states], progress)


def _assign_inputs_to_markers(base: Dataset, inputs: LoadedInputs, marker_name: str | None) -> dict[str, LoadedInputs]:
    if marker_name is not None and not marker_name.strip():
        raise InputError("a marker needs a name")
    inputs_by_marker = (
        {marker_name.strip(): inputs} if marker_name and not inputs.other_markers else inputs.split_by_marker()
    )
    if (
        marker_name
        or inputs.other_markers
        or (inputs.marker != DEFAULT_MARKER_NAME and base.markers[0].name != DEFAULT_MARKER_NAME)
    ):
        names_by_casefold = {marker.name.casefold(): marker.name for marker in base.markers}
        return {
            names_by_casefold.get(name.casefold(), name): marker_inputs
            for name, marker_inputs in inputs_by_marker.items()
        }
    names = [marker.name for marker in base.markers if marker.input_sequences]
    if isinstance(inputs.data, Distances) or not names:
        return {inputs.name.partition(".")[0] or inputs.name: inputs}
    if len(names) > 1:
        raise InputError(f"say which marker the sequences belong to: {format_examples(names, 10)}, or a new one")
    return {names[0]: inputs}


def _format_edit_label(base: Dataset, dataset: Dataset, source_name: str) -> str:
    parts = [f"marker {marker.name}" for marker in dataset.markers[len(base.markers) :]]
    if len(dataset) > len(base):
        parts.append(format_count(len(dataset) - len(base)))
    sequence_count = sum(dataset.extent.markers) - sum(base.extent.markers)
    return f"Add {' and '.join(parts) or format_count(sequence_count, 'sequence', 'sequences')} from {source_name}"


def _find_repeated_ids(base: Dataset, inputs_by_marker: Mapping[str, LoadedInputs]) -> list[str]:
    """Return the ids of the new sequences that their marker already has."""
    repeated_ids: list[str] = []
    for marker in (candidate for candidate in base.markers if candidate.name in inputs_by_marker):
        data = inputs_by_marker[marker.name].data
        if isinstance(data, Distances) or marker.input_sequences is None:
            raise InputError(
                "only sequences can join sequences, so these data cannot join the marker "
                f"{quote_excerpt(marker.name)}; "
                "add them as a marker with a new name"
            )
        marker_ids = set(marker.distances.ids)
        repeated_ids += (entry_id for entry_id in data.ids if entry_id in marker_ids)
    return list(dict.fromkeys(repeated_ids))


def _rename_repeated_ids(
    base: Dataset, inputs_by_marker: Mapping[str, LoadedInputs], repeated_ids: list[str]
) -> dict[str, LoadedInputs]:
    """Append a numeric suffix to each of `repeated_ids`. An entry gets the same new id in all its markers."""
    used_ids = set(base.ids).union(*(marker_inputs.data.ids for marker_inputs in inputs_by_marker.values()))
    new_ids = {entry_id: allocate_unique_name(entry_id, used_ids) for entry_id in repeated_ids}
    return {
        name: replace(
            marker_inputs,
            data=replace(
                marker_inputs.data, ids=tuple(new_ids.get(entry_id, entry_id) for entry_id in marker_inputs.data.ids)
            ),
        )
        for name, marker_inputs in inputs_by_marker.items()
    }


def _extend_marker(
    dataset: Dataset, name: str, inputs: LoadedInputs, notices: list[str], progress: Progress
) -> tuple[Dataset, dict[int, int]]:
    """Append the new sequences to the marker `name`, skipping those whose id it already has.

    Also return the row in `inputs.table`, or -1, of each entry that gets a sequence.
    """
    marker, data = dataset.markers[dataset.get_marker_index(name)], inputs.data
    assert not isinstance(data, Distances)
    marker_ids = set(marker.distances.ids)
    rows = np.flatnonzero([entry_id not in marker_ids for entry_id in data.ids])
    if not len(rows):
        return dataset, {}
    new_sequences = data.unaligned.get_subset(rows)
    dataset, members = append_missing_entries(
        dataset, new_sequences.ids, inputs.table, inputs.joined.rows[rows], notices
    )
    marker = measurement.extend_marker(marker, new_sequences, members, progress)
    return dataset.with_marker(marker), dict(zip(members.tolist(), inputs.joined.rows[rows].tolist(), strict=True))


def _add_marker(
    dataset: Dataset, name: str, inputs: LoadedInputs, notices: list[str], progress: Progress
) -> tuple[Dataset, dict[int, int]]:
    """Add the marker `name`. Its ids are matched to the project's in the same way as a taxonomy's ids.

    Also return the row in `inputs.table`, or -1, of each of its entries.
    """
    input_ids, joined = inputs.data.ids, None
    with suppress(InputError):
        joined = match_table(input_ids, TaxonomyTable(dataset.ids, (), ((),) * len(dataset)))
    if joined is None:
        raise InputError(
            f"no id of the new marker is in the project. It has {format_examples(input_ids, 3)}; "
            f"the project has {format_examples(dataset.ids, 3)}"
        )
    if joined.inexact:
        notices.append(f"Ids joined by a near match: {len(joined.inexact):,}, such as {', '.join(joined.inexact[:3])}.")
    ids = tuple(
        dataset.ids[entry] if entry >= 0 else input_id
        for input_id, entry in zip(input_ids, joined.rows.tolist(), strict=True)
    )
    dataset, members = append_missing_entries(dataset, ids, inputs.table, inputs.joined.rows, notices)
    # The measure uses the project's lineages, as it would use those of a taxonomy file.
    taxonomy = dataset.entries.taxonomy.get_subset(members)
    marker, marker_notices = measurement.build_marker(replace(inputs.data, ids=ids), progress, taxonomy)
    notices += marker_notices
    marker = replace(marker, name=name, members=members, identity=marker.identity or inputs.identity)
    return dataset.with_marker(marker), dict(zip(members.tolist(), inputs.joined.rows.tolist(), strict=True))


def append_missing_entries(
    dataset: Dataset, ids: Sequence[str], table: TaxonomyTable, rows: Indices, notices: list[str]
) -> tuple[Dataset, Indices]:
    """Return `dataset` extended by the `ids` that it lacks, and the entry index of each id.

    `rows` gives each id's row in `table`, or -1.
    """
    entries = dataset.entries
    input_row_by_id = {entry_id: row for entry_id, row in zip(ids, rows.tolist(), strict=True) if row >= 0}
    new_ids = [entry_id for entry_id in ids if entry_id not in entries.index_by_id]
    unmatched_row_by_id = {
        entries.table.ids[row]: row for row in np.setdiff1d(np.arange(len(entries.table.ids)), entries.rows)
    }
    has_content = bool(table.ranks or table.columns)
    appended_ids = [
        entry_id
        for entry_id in new_ids
        if entry_id in input_row_by_id and entry_id not in unmatched_row_by_id and has_content
    ]
    row_by_id = unmatched_row_by_id | {
        entry_id: row for row, entry_id in enumerate(appended_ids, len(entries.table.ids))
    }
    combined_table = entries.table
    if appended_ids:
        new_rows = table.get_subset([input_row_by_id[entry_id] for entry_id in appended_ids])
        rule = entries.table.rule  # a project's rule is fixed
        combined_table = combined_table.concatenate_rows(replace(new_rows, ids=tuple(appended_ids), rule=rule))
        names = {name for lineage in set(new_rows.lineages) for name in lineage}
        if placeholders := sorted(name for name in names if table.rule.is_name(name) and not rule.is_name(name)):
            notices.append(f"New names that this project treats as placeholders: {format_examples(placeholders)}.")
    if reused_ids := [entry_id for entry_id in new_ids if entry_id in unmatched_row_by_id]:
        notices.append(f"New entries that have the lineage from the project's first taxonomy: {len(reused_ids):,}.")
    if table.ranks and (existing_count := len(ids) - len(new_ids)):
        notices.append(f"Entries that the project had already, and that keep their lineages: {existing_count:,}.")
    all_rows = np.append(entries.rows, np.array([row_by_id.get(entry_id, -1) for entry_id in new_ids], np.intp))
    extended = Entries(entries.ids + tuple(new_ids), combined_table, all_rows)
    return replace(dataset, entries=extended), np.array([extended.index_by_id[entry_id] for entry_id in ids], np.intp)


def _normalise_column_names(table: TaxonomyTable, entries: Entries) -> TaxonomyTable:
    """Return `table` with the spelling of `entries` for each column that differs only in case or spacing."""
    columns: dict[str, tuple[str, ...]] = {}
    for name, cells in table.columns.items():
        known_name = name if name in entries.column_names else entries.find_column_name([name]) or name
        columns[name if known_name in table.columns or known_name in columns else known_name] = cells
    return replace(table, columns=columns)


def _normalise_rank_names(table: TaxonomyTable, document: Document) -> TaxonomyTable:
    """Return `table` without its empty ranks, and with the project's current or initial names for the others."""
    current_ranks, initial_ranks = document.curation.ranks, document.history.start.ranks
    known_ranks = next(
        (
            candidate_ranks
            for candidate_ranks in (current_ranks, initial_ranks)
            if None not in match_ranks(candidate_ranks, table.ranks)
        ),
        current_ranks + tuple(rank for rank in document.project_data.loaded.ranks if rank not in current_ranks),
    )
    rank_indices = match_ranks(known_ranks, table.ranks)
    ranks = tuple(
        rank if rank_index is None else known_ranks[rank_index]
        for rank, rank_index in zip(table.ranks, rank_indices, strict=True)
    )
    distinct_lineages = set(table.lineages)
    used_ranks = tuple(
        rank for rank_index, rank in enumerate(ranks) if any(lineage[rank_index] for lineage in distinct_lineages)
    )
    return replace(table, ranks=ranks).with_ranks(used_ranks)
