"""A matrix as a grid of cells, separated by tabs, commas, semicolons, bars or spaces.

The grid is square or one triangle, with or without the diagonal. The entries are named by a header, by the first cell
of each row, or by both, in which case the rows may be in any order. As in R's output, the header may lack its corner
cell, and a printed `dist` lacks the first row and the last column. The entries of a grid without names are numbered. A
title above the grid, a row of units, a row of totals, and text or another grid below it are skipped with a notice.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from unicodedata import normalize

import numpy as np

from taxoheat.formats.matrices.grid_names import make_name_reorderer
from taxoheat.formats.matrices.rows import SQUARE, NamedRow, RowCollector
from taxoheat.formats.matrices.values import RawMatrix, is_diagonal_value
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import DIAGONAL_VALUES
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.text.cells import (
    SPACE,
    format_examples,
    get_id_pattern,
    is_number,
    parse_value,
    quote_cell,
    quote_excerpt,
    split_cells,
    split_first_cell,
    unescape_formula,
)
from taxoheat.formats.text.duplicates import deduplicate_ids
from taxoheat.formats.text.input_stream import InputStream, Line

_LEADING_CHARS = 4000  # the prefix of a line that is used to classify it
_SUMMARY = re.compile(r"(grand )?totals?|sums?|means?|average|median|min(imum)?|max(imum)?", re.IGNORECASE)
_MAX_LEADING_CELL_COUNT = 70  # so that long rows with equal cell counts remain equal after truncation


@dataclass(frozen=True)
class _GridLayout:
    delimiter: str
    start: int  # the index of the first row in `source.head`
    header: list[str] | None
    has_row_names: bool


def parse_leading_cells(text: str, delimiter: str, max_chars: int = _LEADING_CHARS) -> list[str]:
    """Return the cells in the first `max_chars` characters of the line `text`."""
    cells = split_cells(text[:max_chars], delimiter)
    return (cells[:-1] if len(text) > max_chars else cells)[:_MAX_LEADING_CELL_COUNT] or [""]


def _count_values(cells: list[str]) -> int:
    """Return the number of values after the first cell, or 0 unless they are the majority of the non-empty cells."""
    values = list(map(parse_value, filter(None, cells[1:])))
    count = len(values) - values.count(None)
    return count if 2 * count > len(values) else 0


def _detect_delimiter(head: list[Line]) -> str | None:
    """Return the delimiter that best splits the lines `head` into rows of values, or None."""
    scores = {}
    for delimiter in "\t;,|" + SPACE:
        counts = [_count_values(parse_leading_cells(line.text, delimiter, 600)) for line in head]
        # Down-weight spaces, which also split a name such as `strain 12`, and a line that has tabs.
        scores[delimiter] = sum(counts) / (3.5 if delimiter == SPACE else 1) * (4 * sum(map(bool, counts)) >= len(head))
    best = max(scores, key=lambda delimiter: scores[delimiter])
    return best if scores[best] else None


def is_grid(source: InputStream) -> bool:
    delimiter = _detect_delimiter(source.head)
    if delimiter is None:
        return False
    # A long two-column table assigns groups to ids.
    return len(source.head) < 4 or any(len(parse_leading_cells(line.text, delimiter)) != 2 for line in source.head)


def is_narrow(source: InputStream) -> bool:
    """Return whether the first rows have too few values for a matrix, as in a table with a year or coordinates."""
    delimiter = _detect_delimiter(source.head) or SPACE
    counts = [_count_values(parse_leading_cells(line.text, delimiter)) for line in source.head]
    return 2 * max(counts) < sum(map(bool, counts))


def _has_diagonal(rows: list[list[str]], offset: int) -> bool:
    """Return whether `rows`, from cell `offset` on, have the diagonal of a matrix."""
    cells = np.array([parse_value(row[index]) for index, row in enumerate(rows, offset) if index < len(row)], float)
    return len(cells) > 1 and any(is_diagonal_value(cells, kind).all() for kind in DIAGONAL_VALUES)


def _is_unlabelled(rows: list[list[str]]) -> bool:
    """Return whether `rows` start with values instead of names."""
    return _has_diagonal(rows, 0) and all(is_number(row[0]) for row in rows[:2]) and len(rows[0]) <= len(rows[1])


def _is_name_header(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether the first of `rows`, given untruncated as `header`, lists the names of the others."""
    header_names, row_names = set(header) - {""}, [row[0] for row in rows[1:4]]
    if not _count_values(rows[0]) or not header[0]:
        return len(header_names.intersection(row_names)) >= 2
    # In a row of values, integers may coincide with the ids of the next rows; in an unlabelled grid they always do.
    if len(row_names) < 2 or (row_names[0] != header[0] and _is_unlabelled(rows)):
        return False
    if any(header[corner : corner + 3] == row_names[: len(header) - corner] for corner in (0, 1)):
        return True
    names = {row[0] for row in rows[1:9] if _count_values(row)}
    return (
        len(header_names) == sum(map(bool, header))
        and len(names) > 1
        and names <= header_names
        and not _has_diagonal(rows, 1)
    )


def _is_preamble(row: list[str], next_rows: list[list[str]]) -> bool:
    """Return whether the numeric `row` is a title such as `Table 1`, or a header that numbers the columns."""
    nonempty = [cell for cell in row if cell]
    are_integers = len(set(nonempty)) == len(nonempty) and all(cell.isdigit() for cell in nonempty[1:])
    has_valid_length = len(nonempty) == 2 < len(next_rows[0]) - 1 or len(nonempty) <= len(next_rows[0]) == len(
        next_rows[1]
    )
    return are_integers and has_valid_length and (_is_unlabelled(next_rows) or _has_diagonal(next_rows, 1))


def _is_numbering_row(row: list[str]) -> bool:
    """Return whether `row` numbers the columns from 1."""
    return len(row) > 2 and not is_number(row[0]) and row[1:] == [str(number) for number in range(1, len(row))]


def _detect_layout(head: list[Line], delimiter: str) -> _GridLayout:
    rows = [parse_leading_cells(line.text, delimiter) for line in head]
    if len(rows) == 2 and len(rows[0]) <= len(rows[1]) == 2 and rows[0][-1] == rows[1][0] and not _is_unlabelled(rows):
        return _GridLayout(delimiter, 1, rows[0], True)  # a single entry
    start = next((index for index, row in enumerate(rows) if _count_values(row)), 0)
    if start + 2 < len(rows) and _is_numbering_row(rows[start]) and not any(rows[start + 1][1:]) and rows[start + 1][0]:
        return _GridLayout(delimiter, start + 1, split_cells(head[start].text, delimiter), True)
    for index in range(min(start + 3, len(head))):
        header = split_cells(head[index].text, delimiter) or [""]
        if (
            index <= start or not _count_values(rows[index]) or len(rows[start]) < len(rows[index]) - 1
        ) and _is_name_header(header, rows[index:]):
            return _GridLayout(delimiter, index + 1, header, True)
    while (
        start + 2 < len(rows)
        and not _has_diagonal(rows[start:], 1)
        and not _is_unlabelled(rows[start:])
        and _is_preamble(rows[start], rows[start + 1 :])
    ):
        start += 1
    if start and not any(rows[start - 1][1:]) and len(rows) > start + 1 and _is_unlabelled(rows[start - 1 :]):
        start -= 1  # the one-cell first row of a lower triangle
    has_row_names = not _is_unlabelled(rows[start:])
    if start:
        header = split_cells(head[start - 1].text, delimiter)
        heading_count, cell_count = (
            sum(map(bool, header)),
            max(len(split_cells(line.text, delimiter)) for line in head[start : start + 2]),
        )
        if heading_count > 1 and (
            cell_count - 2 <= heading_count <= cell_count or (delimiter != SPACE and heading_count > cell_count)
        ):
            return _GridLayout(delimiter, start, header, has_row_names)
        # A lone name is the first row of a triangle without a diagonal; above a matrix with a diagonal it is a title.
        is_same_pattern = get_id_pattern(header[0]) == get_id_pattern(rows[start][0])
        if (
            heading_count == 1
            and has_row_names
            and _count_values(rows[start]) == 1
            and (is_same_pattern or not _has_diagonal(rows[start:], 1))
        ):
            start -= 1
    return _GridLayout(delimiter, start, None, has_row_names)


def _get_column_names(layout: _GridLayout, head: list[Line]) -> list[str]:
    """Return the header without its corner cell."""
    header = list(layout.header or [])
    while header and not header[-1]:
        header.pop()
    if not layout.has_row_names or not header:
        return header
    first_row = split_cells(head[layout.start].text, layout.delimiter)
    if not header[0]:
        has_corner = True
    elif any(first_row[len(header) : len(header) + 1]):  # a value for every cell of the header
        has_corner = False
    elif header[1:2] == first_row[:1]:  # or R's printed `dist`, which begins with the second entry
        rows = [parse_leading_cells(line.text, layout.delimiter) for line in head[layout.start :]]
        has_corner = len(first_row) != 2 or not is_number(first_row[1]) or _has_diagonal(rows, 1) or len(rows) < 2
    else:
        has_corner = header[0] != first_row[0]
    return header[has_corner:]


def _iter_rows(
    source: InputStream,
    notices: NoticeList,
    lines: Iterable[Line],
    layout: _GridLayout,
    columns: list[str],
    on_remainder: Callable[[int], None],
) -> Iterator[NamedRow]:
    """Yield the rows up to the end of the grid. A duplicate row whose name heads only one column is yielded once.

    `on_remainder` receives the number of the first line below the grid, if there is one.
    """
    column_counts, delimiter = Counter(columns), layout.delimiter
    digests: dict[str, NamedRow] = {}
    row_count, previous_line = 0, source.head[layout.start].number - 1
    duplicates: list[NamedRow] = []
    for line in lines:
        if line.number <= previous_line:
            continue
        name, text = split_first_cell(line.text, delimiter) if layout.has_row_names else (str(row_count + 1), line.text)
        if name not in column_counts:
            cells = parse_leading_cells(line.text, delimiter, 200 + len(name))
            is_text = (
                not any(map(is_number, cells[layout.has_row_names :]))
                if delimiter != SPACE
                else not _count_values(cells)
            )
            if name.startswith("#") and is_text:
                continue
            is_units = is_text and not row_count and len(set(cells[1:]) - {""}) == 1 and parse_value(cells[-1]) is None
            if (
                columns
                and layout.has_row_names
                and (is_units or (row_count >= len(columns) and _SUMMARY.fullmatch(name)))
            ):
                notices.add(
                    f"line {line.number}, a row of {'units' if is_units else quote_excerpt(name)}, was left out."
                )
                continue
            is_repeated_header = (
                layout.header is not None
                and split_cells(line.text[:_LEADING_CHARS], delimiter)[:2] == layout.header[:2]
            )
            if (row_count >= len(columns) > 0 and (is_text or is_repeated_header)) or (
                is_text and row_count > 1 and line.number > previous_line + 1 and " " in line.text.strip()
            ):
                on_remainder(line.number)
                break
        row, previous_line = NamedRow(line.number, name, text), line.number
        if layout.has_row_names and column_counts[name] == 1:
            digest = row._replace(text=str(hash((text or "").rstrip())))
            if digests.setdefault(name, digest) is not digest:
                duplicates += [digests[name], digest]
                continue
        row_count += 1
        yield row
    names, line_numbers = [row.name for row in duplicates], [row.line for row in duplicates]
    deduplicate_ids(source, notices, names, line_numbers, lambda a, b: duplicates[a].text == duplicates[b].text)


def _count_text_columns(layout: _GridLayout, head: list[Line], columns: list[str]) -> tuple[int, int]:
    """Return the number of text columns, such as a species or a note, before the values and after them."""
    rows = [split_cells(line.text, layout.delimiter) for line in head[layout.start : layout.start + 3]]
    if not layout.has_row_names or len(rows) < 2 or any(len(row) <= len(columns) for row in rows):
        return 0, 0

    def is_text(column: int) -> bool:
        cells = [row[column + 1] for row in rows]
        is_row_name = any(row[0] == columns[column] for row in rows)
        return not is_row_name and not any(map(is_number, cells)) and any(parse_value(cell) is None for cell in cells)

    order = range(len(columns))
    leading_count, trailing_count = (len(list(takewhile(is_text, indices))) for indices in (order, reversed(order)))
    return (leading_count, trailing_count) if leading_count < len(columns) else (0, 0)


def _slice_cells(row: NamedRow, delimiter: str, value_slice: slice) -> str:
    return delimiter.join(quote_cell(cell, delimiter) for cell in split_cells(row.text or "", delimiter)[value_slice])


def reject_multiline_cells(source: InputStream, lines: Iterable[Line], delimiter: str) -> None:
    """Raise `InputError` if one of `lines` has a quoted cell that is not closed."""
    for number, text in lines:
        if text.count('"') % 2 and re.search(rf'(^|{re.escape(delimiter)})"[^"]*$', text):
            raise source.make_error(
                "a quotation mark is not closed; a cell of a matrix cannot hold a line break", number
            )


def read_grid(source: InputStream, context: ReadContext) -> ParsedContent[RawMatrix]:
    delimiter = _detect_delimiter(source.head) or SPACE
    reject_multiline_cells(source, source.head, delimiter)
    reorder = make_name_reorderer(source.head, delimiter)
    head = list(reorder(source.head))
    layout = _detect_layout(head, delimiter)
    columns = _get_column_names(layout, head)
    title = head[: layout.start if layout.header is None else layout.start - 1]
    if title:
        context.notices.add(f"left out above the matrix: {format_examples([line.text.strip() for line in title], 2)}.")
    remainder_lines: list[int] = []
    row_iterator = _iter_rows(
        source, context.notices, reorder(source.iter_lines()), layout, columns, remainder_lines.append
    )
    leading_count, trailing_count = _count_text_columns(layout, head, columns)
    if leading_count or trailing_count:
        value_slice = slice(leading_count, len(columns) - trailing_count)
        context.notices.add(
            f"columns of text were left out: {format_examples(columns[:leading_count] + columns[value_slice.stop :])}."
        )
        row_iterator = (row._replace(text=_slice_cells(row, delimiter, value_slice)) for row in row_iterator)
        columns = columns[value_slice]
    names = [split_first_cell(line.text, layout.delimiter)[0] for line in head[layout.start :]]
    is_r_dist = (
        layout.has_row_names and len(columns) > 1 and names[0] == columns[1] != columns[0] and columns[0] not in names
    )
    if is_r_dist:
        row_iterator = chain([NamedRow(head[layout.start - 1].number, columns[0], None)], row_iterator)
    value_count = len(split_cells(head[layout.start].text, layout.delimiter)) - layout.has_row_names
    rows = RowCollector(source, row_iterator, layout.delimiter, len(columns) or value_count)
    columns = _match_unicode_forms(rows.names, columns)
    if is_r_dist:
        columns.append(rows.names[-1])
    elif _is_numbering_row(["", *columns]) and len(rows.names) == len(columns) + 1 and rows.is_first_row_empty:
        columns.append(str(len(rows.names)))  # published tables omit the empty last column of a lower triangle
    elif 0 < len(columns) < len(rows.names) and set(columns) < set(rows.names):
        extra_index = min(map(rows.names.index, set(rows.names) - set(columns)))
        name = rows.names[extra_index]
        cause = f"the row {quote_excerpt(name)} has no column of that name" if name else "this row has no name"
        raise source.make_error(f"{cause}; remove it, if it is not an entry", rows.lines[extra_index])
    if len(rows.names) == 1 and len(columns) < 2 and columns != rows.names:
        cause = f"only one row of values was found, {quote_excerpt(rows.names[0])}, and no header names it"
        raise source.make_error(f"{cause}; give each entry a line of its own", rows.lines[0])
    values, shape = rows.to_square(len(columns))
    rows.reject_cut_last_row(shape)
    if layout.has_row_names and columns != rows.names and np.isnan(values.diagonal()).all():
        _reject_values_as_names(source, rows)
    ids = rows.names if layout.has_row_names else columns or rows.names
    if not layout.has_row_names and not columns:
        context.notices.add(f"the matrix has no names, so its entries are numbered 1 to {len(ids)}.")
    if columns and columns != ids:
        if shape is SQUARE and sorted(columns) == sorted(ids) and len(set(ids)) == len(ids):
            column_indices = {name: column for column, name in enumerate(columns)}
            order = np.array([column_indices[name] for name in ids])
            for row in values:
                row[:] = row[order]
        else:
            _validate_column_aliases(
                source, context.notices, rows, columns, has_diagonal=not np.isnan(values.diagonal()).all()
            )
    raw_matrix = RawMatrix([unescape_formula(name) for name in ids], values, rows.lines)
    return ParsedContent(raw_matrix, remainder_line=min(remainder_lines, default=None))


def _match_unicode_forms(names: list[str], columns: list[str]) -> list[str]:
    """Return `columns`, each replaced by the one of `names` that is equal to it after Unicode normalisation."""
    spellings, exact = {normalize("NFC", name): name for name in names}, set(names)
    return [column if column in exact else spellings.get(normalize("NFC", column), column) for column in columns]


def _reject_values_as_names(source: InputStream, rows: RowCollector) -> None:
    """Reject a triangle without names or diagonal, which would parse as a smaller one named by its first column."""
    values = [parse_value(name) for name in rows.names]
    if all(value is not None and value <= 100 for value in values) and not all(map(str.isdigit, rows.names)):
        cause = (
            f"the rows begin with values, such as {quote_excerpt(rows.names[0])}; put each entry's id before its row"
        )
        raise source.make_error(cause, rows.lines[0])


def _validate_column_aliases(
    source: InputStream, notices: NoticeList, rows: RowCollector, columns: list[str], has_diagonal: bool
) -> None:
    """Accept `columns` that are numbered, or renamed like R's `X101`, only if they are in the order of `rows`."""
    names, column_names = set(rows.names), set(columns)
    differing = [index for index, name in enumerate(rows.names) if name != columns[index]]
    is_numbered = columns == [str(number + 1) for number in range(len(columns))]
    for index in differing:
        name, column = rows.names[index], columns[index]
        if not is_numbered and (name in column_names or column in names or not has_diagonal):
            cause = f"row {index + 1} is {quote_excerpt(name)}, but column {index + 1} is {quote_excerpt(column)}"
            raise source.make_error(f"{cause}; rows and columns must name the same entries", rows.lines[index])
    name, column = rows.names[differing[0]], columns[differing[0]]
    notices.add(
        f"the rows' names are used, since {len(differing):,} columns have others: {quote_excerpt(column)} for "
        f"{quote_excerpt(name)}."
    )
