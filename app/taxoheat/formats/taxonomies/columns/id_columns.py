"""Inferring the id column: the one that joins the data, or else one that is unique."""

import re
from collections.abc import Collection, Sequence

from taxoheat.formats.records.fields import ColumnCells, Fields
from taxoheat.formats.taxonomies.columns import column_types
from taxoheat.formats.taxonomies.join import ACCESSION, count_matches, strip_version

_POSITION = re.compile(r"|start|stop|end|.*sort")
_SPECIMEN_HEADINGS = ("voucher", "strain", "isolate", "label", "name")
_CODE = re.compile(r"\S*\d\S*( \S+)?|\S+ \S*\d\S*")
_DECIMAL = re.compile(r"-?\d+[.,]\d+")
_DATE = re.compile(r"(\d{4}([-/])\d\d\2\d\d|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\3\d{4})([ T].*)?")
_MEASUREMENT = re.compile(
    r".*(length|size|count|reads|abundance|elevation|altitude|depth|year|latitude|longitude)|lat|lon|notes?|comments?|remarks?"
)


def get_ids(fields: Fields, indices: Sequence[int]) -> ColumnCells:
    """Return the cells of the columns `indices`, joined by full stops."""
    if len(indices) == 1:
        return fields.columns[indices[0]]
    return list(map(".".join, zip(*(fields.columns[index] for index in indices), strict=True)))


def _is_unique(column: ColumnCells) -> bool:
    return all(column) and len(set(column)) == len(column)


def _extend_with_position_columns(fields: Fields, index: int) -> list[int]:
    """Return `index` and the following columns that disambiguate its duplicates, such as `start` and `stop`."""
    indices = [index]
    for next_index in range(index + 1, min(index + 3, len(fields.columns))):
        if not _POSITION.fullmatch(column_types.get_heading_key(fields.headings[next_index])):
            break
        if not all(map(str.isdigit, fields.columns[next_index])):
            break
        indices.append(next_index)
    return indices if len(indices) == 3 or fields.headings[indices[-1]] else [index]


def infer_id_columns(fields: Fields, assigned: Collection[int]) -> list[int]:
    """Return the id columns of a table that is read without data. The `assigned` columns have other roles."""
    unassigned = [index for index in range(len(fields.columns)) if index not in assigned] or [0]
    first, heading, cells = unassigned[0], fields.headings[unassigned[0]], fields.columns[unassigned[0]]
    distinct_count = len(set(cells))
    extended = _extend_with_position_columns(fields, first)
    is_silva = [column_types.get_heading_key(fields.headings[index]) for index in extended[1:]] == ["start", "stop"]
    if is_silva or (distinct_count < len(cells) and len(extended) > 1 and _is_unique(get_ids(fields, extended))):
        return extended
    id_headed = [index for index in unassigned if column_types.is_id(fields.headings[index])]
    for index in id_headed:  # BOLD's `record_id` and `sampleid` may come first, but `processid` names the specimen
        if (
            column_types.get_heading_key(fields.headings[index]) == "processid"
            and column_types.get_heading_key(heading) != "id"
        ):
            return [index]
    exact_headed = [index for index in id_headed if column_types.get_heading_key(fields.headings[index]) == "id"]
    if exact_headed and (first == exact_headed[0] or first not in id_headed):
        return exact_headed[:1]
    is_row_number = cells[0] in ("0", "1") and all(cell == str(row) for row, cell in enumerate(cells, int(cells[0])))
    has_other_role = first not in id_headed and (
        column_types.is_taxonomic(heading)
        or column_types.is_sequence(heading)
        or column_types.is_scientific_name_heading(heading)
        or is_row_number
        or _is_measurement(heading, cells)
        or all(cell.startswith("0.") for cell in cells)
    )
    if fields.is_from_headers or (not has_other_role and _is_unique(cells)):
        return id_headed[:1] if id_headed and (has_other_role or distinct_count < len(cells)) else [first]
    keys = _find_key_columns(fields, unassigned)
    if first in keys and not has_other_role:
        return [first]
    if id_headed:
        return [next((index for index in id_headed if index in keys), id_headed[0])]
    if is_row_number:
        return [first]
    # A few duplicates among codes are errors to report, and no reason to take another column.
    is_mostly_unique = distinct_count > 0.8 * len(cells) and _contains_codes(cells)
    is_attribute = column_types.is_metadata(heading) and column_types.get_heading_key(heading) not in _SPECIMEN_HEADINGS
    if is_mostly_unique and not has_other_role and not is_attribute:
        return [first]
    return [_select_key_column(fields, keys, unassigned)]


def _is_measurement(heading: str, column: ColumnCells) -> bool:
    """Return whether `column` contains dates, quantities or remarks, which may be unique by chance."""
    has_heading = bool(_MEASUREMENT.fullmatch(column_types.get_heading_key(heading)))
    return has_heading or column_types.compute_match_fraction(column, _DATE.fullmatch) > 0.5


def _contains_codes(column: ColumnCells) -> bool:
    return column_types.compute_match_fraction(column, _CODE.fullmatch) > 0.8


def _find_key_columns(fields: Fields, indices: Sequence[int]) -> list[int]:
    """Return those of the columns `indices` in which only identical rows, or a specimen's markers, share a value."""
    row_count = len(set(zip(*fields.columns, strict=True)))
    marker_columns = [
        column
        for heading, column in zip(fields.headings, fields.columns, strict=True)
        if column_types.is_marker_heading(heading)
        or (column_types.is_gene_heading(heading) and column_types.contains_gene_names(column))
    ]

    def is_key(column: ColumnCells) -> bool:
        if not all(column):
            return False
        value_count = len(set(column))
        has_markers = bool(marker_columns) and value_count > 1 and not column_types.contains_gene_names(column)
        return value_count == row_count or (
            has_markers and len(set(zip(column, marker_columns[0], strict=True))) == row_count
        )

    return [index for index in indices if is_key(fields.columns[index])]


def _select_key_column(fields: Fields, keys: Sequence[int], unassigned: Sequence[int]) -> int:
    """Return the replacement for a first column that is not an id, or that column if there is none."""
    first = unassigned[0]

    def can_be_id(index: int) -> bool:
        heading, column = fields.headings[index], fields.columns[index]
        is_sequence = column_types.is_sequence(heading) or column_types.contains_dna(column)
        is_measurement = _is_measurement(heading, column) or (
            column_types.compute_match_fraction(column, _DECIMAL.fullmatch) > 0.5
        )
        is_rank = column_types.is_taxonomic(heading) and not column_types.is_taxonomic(fields.headings[first])
        return not (is_sequence or is_measurement or is_rank)

    def get_priority(index: int) -> tuple[bool, bool]:
        return column_types.is_taxonomic(fields.headings[index]), not _contains_codes(fields.columns[index])

    mostly_unique = (
        index
        for index in unassigned
        if len(set(column := fields.columns[index])) > 0.8 * len(fields) and all(column) and _contains_codes(column)
    )
    candidates = list(filter(can_be_id, keys)) or list(filter(can_be_id, mostly_unique))
    return min(candidates, key=get_priority, default=first)


def extract_accessions(cell: str) -> list[str]:
    """Return the ids in `cell`. ICTV lists a virus's segments in one cell, as `RNA1: AB000001; RNA2: AB000002`."""
    return (ACCESSION.findall(cell) if re.search(r"[;:(]", cell) else None) or [cell]


def select_join_columns(
    fields: Fields, default_columns: list[int], data_ids: Sequence[str], assigned: Collection[int]
) -> list[int]:
    """Return `default_columns`, unless another column contains more than twice as many of `data_ids`."""
    match_count = count_matches(data_ids, get_ids(fields, default_columns))
    if 2 * match_count >= min(len(data_ids), len(fields)):
        return default_columns
    data_keys = set(map(strip_version, data_ids))
    candidates = [[index] for index in range(len(fields.columns)) if index not in assigned]
    candidates.append(_extend_with_position_columns(fields, default_columns[0]))
    best, best_count = default_columns, 2 * match_count
    for candidate in candidates:
        cells = (cell for cell in get_ids(fields, candidate) if len(cell) < 500)
        matches = [name for cell in cells for name in map(strip_version, extract_accessions(cell)) if name in data_keys]
        # Counts and codes match a few numeric ids by chance, but they contain duplicates.
        if len(set(matches)) > max(best_count, 0.8 * len(matches)):
            best, best_count = candidate, len(set(matches))
    return best
