"""Converting a file's rows to entries: applying the column mapping, filtering, and grouping rows by id."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.core.plurals import format_count
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.options import ReadOptions, find_name_index, refer_to_option, require_name_index
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.records.fields import ColumnCells, Fields
from taxoheat.formats.records.record_counter import RecordCounter
from taxoheat.formats.taxonomies.columns.column_mapping import ColumnMapping, build_mapping
from taxoheat.formats.taxonomies.columns.column_types import (
    extract_rank_name,
    find_exported_rank_columns,
    is_filled,
    is_id,
)
from taxoheat.formats.taxonomies.columns.id_columns import extract_accessions, get_ids
from taxoheat.formats.taxonomies.columns.rank_consistency import find_rank_conflict
from taxoheat.formats.taxonomies.join import strip_version
from taxoheat.formats.taxonomies.lineages import parsing
from taxoheat.formats.taxonomies.lineages.annotations import strip_column_annotations
from taxoheat.formats.taxonomies.normalisation import get_spelling_key
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.duplicates import deduplicate_ids
from taxoheat.formats.text.input_stream import InputStream

_PREVIEW_ROW_COUNT = 20


@dataclass(frozen=True, eq=False)
class RowSelection:
    """The selected rows. Each has an id and a marker, which may be "", and each (id, marker) pair is unique."""

    fields: Fields
    mapping: ColumnMapping
    ids: ColumnCells
    markers: ColumnCells
    detected: DetectedFormat = field(default_factory=DetectedFormat)


@dataclass(frozen=True)
class RowCondition:
    """A row filter: the cell in `column` is one of `values`, ignoring case, or none of them if `is_negated`."""

    column: str
    values: frozenset[str]
    is_negated: bool

    def is_match(self, cell: str) -> bool:
        return (cell.casefold() in self.values) != self.is_negated


def parse_conditions(source: InputStream, options: ReadOptions) -> list[RowCondition]:
    values: dict[tuple[str, bool], set[str]] = defaultdict(set)
    for item in options.where:
        match = re.fullmatch(r"\s*(.+?)\s*(!?)=\s*(.*?)\s*", item, re.DOTALL)
        if not match:
            raise source.make_error(
                Message(
                    t"{refer_to_option('where')} takes COLUMN=VALUE or COLUMN!=VALUE, and not {quote_excerpt(item)}"
                )
            )
        values[match[1], bool(match[2])].add(match[3].casefold())
    return [
        RowCondition(column, frozenset(column_values), is_negated)
        for (column, is_negated), column_values in values.items()
    ]


def build_selection(source: InputStream, context: ReadContext, fields: Fields) -> RowSelection:
    """Apply the column mapping and the `where` filter to `fields`, and resolve duplicate ids."""
    detected = DetectedFormat(columns=fields.names, rows=_get_preview_rows(fields))
    with attach_format(detected):
        mapping = build_mapping(source, fields, context.options, context.data_ids)
    detected = replace(detected, roles=[mapping.get_role(index) for index in range(len(fields.columns))])
    counter = RecordCounter(source, context.notices, len(fields) + fields.filtered_count)
    with attach_format(detected):
        _validate_ranks(source, fields, mapping)
        fields = _filter_rows(counter, context.options, fields, mapping)
    detected = replace(detected, rows=_get_preview_rows(fields))
    with attach_format(detected):
        return replace(_select_unique_rows(counter, fields, mapping, context.data_ids), detected=detected)


def _get_preview_rows(fields: Fields) -> list[tuple[str, ...]]:
    return list(zip(*(column[:_PREVIEW_ROW_COUNT] for column in fields.columns), strict=True))


def _select_unique_rows(
    counter: RecordCounter, fields: Fields, mapping: ColumnMapping, data_ids: Sequence[str]
) -> RowSelection:
    ids = get_ids(fields, mapping.ids)
    if mapping.is_inferred_by_join:
        fields, ids = _select_joinable_rows(counter, fields, ids, data_ids)
    markers = [""] * len(ids)
    if mapping.marker is not None:
        markers = [cell if is_filled(cell) else "" for cell in fields.columns[mapping.marker]]
    selection = RowSelection(fields, mapping, ids, markers)
    if not all(ids) or len(set(ids)) < len(ids):
        selection = _resolve_duplicates(counter, selection)
    counter.verify_count(len(selection.ids))
    return selection


def _validate_ranks(source: InputStream, fields: Fields, mapping: ColumnMapping) -> None:
    """Raise `InputError` if the names in a column contradict the rank that was inferred from its heading."""
    if fields.is_from_headers or find_exported_rank_columns(fields.headings):
        return
    ranks = {index: rank for index, rank in mapping.ranks.items() if index not in mapping.requested_columns}
    if conflict := find_rank_conflict(fields, ranks):
        index, implied_rank = conflict
        name, examples = (
            fields.names[index],
            format_examples(dict.fromkeys(filter(is_filled, fields.columns[index])), 2),
        )
        raise source.make_error(
            Message(
                t"the column {quote_excerpt(name)} contains names of the rank {implied_rank}: {examples}. "
                t"Correct the header, or set the column's role with {refer_to_option('columns')}"
            )
        )


def _get_cells(source: InputStream, fields: Fields, mapping: ColumnMapping, name: str) -> ColumnCells:
    """Return the column `name`, or the names at the rank `name` in the lineage column."""
    index = find_name_index(name, fields.names)
    if index is None:
        index = find_name_index(name, list(map(extract_rank_name, fields.names)))
    if index is not None:
        return strip_column_annotations(fields.columns[index])
    ranks, parsed = (
        parsing.parse_lineages(fields.columns[mapping.lineage])[:2] if mapping.lineage is not None else ((), [])
    )
    rank = require_name_index(source, name, [*ranks, *fields.names], refer_to_option("where"))
    return [lineage[rank] for lineage in parsed]


def _filter_rows(counter: RecordCounter, options: ReadOptions, fields: Fields, mapping: ColumnMapping) -> Fields:
    source = counter.source
    if not options.where:
        return fields
    rows: Sequence[int] = range(len(fields))
    for condition in parse_conditions(source, options):
        cells = _get_cells(source, fields, mapping, condition.column)
        matching_rows = [row for row in rows if condition.is_match(cells[row])]
        if not matching_rows:
            actual_values = format_examples(dict.fromkeys(cells[row] for row in rows), 8)
            raise source.make_error(
                Message(
                    t"no row passes {refer_to_option('where')}; {quote_excerpt(condition.column)} holds {actual_values}"
                )
            )
        rows = matching_rows
    counter.omit_records(
        len(fields) + fields.filtered_count - len(rows),
        Message(t"{len(rows):,} rows pass {refer_to_option('where')}, of {counter.total_count:,} in the file."),
    )
    return fields.select_rows(rows)


def _select_joinable_rows(
    counter: RecordCounter, fields: Fields, cells: ColumnCells, data_ids: Sequence[str]
) -> tuple[Fields, ColumnCells]:
    """Return the usable rows and their ids. A non-key column may have gaps, duplicates and several ids in a cell."""
    data_keys = set(map(strip_version, data_ids))
    counts, pairs = Counter(cells), []
    for row, cell in enumerate(cells):
        matches = [name for name in extract_accessions(cell) if strip_version(name) in data_keys]
        if matches or (cell and counts[cell] == 1):
            pairs += [(row, name) for name in matches or [cell]]
    row_count = len({row for row, _ in pairs})
    counter.total_count += len(pairs) - row_count  # a row with several ids becomes several records
    dropped_count = len(cells) - row_count
    counter.omit_records(
        dropped_count, f"{dropped_count:,} rows that are not in the data, and have no id of their own, were left out."
    )
    return fields.select_rows([row for row, _ in pairs]), [name for _, name in pairs]


def _is_id_guessed(selection: RowSelection) -> bool:
    """Return whether neither an option, a heading nor the data confirms the id column of a table."""
    fields, mapping = selection.fields, selection.mapping
    index = mapping.ids[0]
    is_confirmed = index in mapping.requested_columns or mapping.is_inferred_by_join or is_id(fields.headings[index])
    return not is_confirmed and not fields.is_from_headers


def _make_id_error(source: InputStream, selection: RowSelection, cause: str, line: int | None) -> InputError:
    name = quote_excerpt(selection.fields.names[selection.mapping.ids[0]])
    hint = Message(t"if the ids are not in the column {name}, set {refer_to_option('id_column')}")
    return source.make_error(Message(t"{cause}; {hint}"), line)


def _resolve_duplicates(counter: RecordCounter, selection: RowSelection) -> RowSelection:
    """Resolve rows with the same id, which must have the same lineage. Their sequences are several markers or
    copies.
    """
    source = counter.source
    fields, mapping, ids = selection.fields, selection.mapping, list(selection.ids)
    sequences = fields.sequences or (fields.columns[mapping.sequences[0]] if mapping.sequences else None)
    has_copies = sequences is not None and mapping.taxonomic_columns

    def are_identical(first: int, second: int) -> bool:
        return all(column[first] == column[second] for column in fields.columns)

    def are_equal(first: int, second: int) -> bool:
        if mapping.marker is None and not has_copies and not mapping.is_inferred_by_join:
            return are_identical(first, second)
        names = (fields.columns[index] for index in mapping.taxonomic_columns)
        return all(get_spelling_key(column[first]) == get_spelling_key(column[second]) for column in names)

    try:
        deduplicate_ids(source, counter.notices, ids, fields.lines, are_equal, add_notice=False)
    except InputError as error:
        if not _is_id_guessed(selection):
            raise
        raise _make_id_error(source, selection, error.cause, error.line) from None
    copies: dict[tuple[str, str], dict[object, int]] = defaultdict(dict)
    selected_rows, identical, differing, numbered = [], list[str](), list[str](), []
    for row, key in enumerate(zip(selection.ids, selection.markers, strict=True)):
        first = copies[key].setdefault(sequences[row] if sequences else None, row)
        if first == row:
            selected_rows.append(row)
            if len(copies[key]) > 1:
                ids[row] += f"~{len(copies[key])}"
                numbered.append(ids[row])
        elif are_identical(first, row):
            identical.append(ids[row])
        elif _is_id_guessed(selection):
            cause = f"the id {quote_excerpt(ids[row])} occurs twice with different data"
            raise _make_id_error(source, selection, cause, fields.get_line_number(row))
        else:
            differing.append(ids[row])
    counter.omit_records(
        len(identical), f"identical repeats were read once: {format_examples(dict.fromkeys(identical))}."
    )
    counter.omit_records(
        len(differing),
        f"left out {format_count(len(differing), 'row', 'rows')} differing from an earlier row only in metadata: "
        f"{format_examples(dict.fromkeys(differing))}.",
    )
    if numbered:
        counter.notices.add(f"an id that comes again with another sequence was numbered: {format_examples(numbered)}.")
    markers = [selection.markers[row] for row in selected_rows]
    return replace(
        selection, fields=fields.select_rows(selected_rows), ids=[ids[row] for row in selected_rows], markers=markers
    )
