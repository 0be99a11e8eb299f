"""Grids whose row names are not in the first column: after empty columns, after a row number, or last.

Empty spacer columns between the values are also dropped here.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from taxoheat.formats.text.cells import SPACE, parse_value, quote_cell, split_cells, split_first_cell
from taxoheat.formats.text.input_stream import Line


def is_numbered_header(header: Sequence[str]) -> bool:
    """Return whether `header` has two columns followed by those headed 1, 2 and so on, as in a published table."""
    return len(header) > 3 and list(header[2:]) == [str(number) for number in range(1, len(header) - 1)]


def make_name_reorderer(head: Sequence[Line], delimiter: str) -> Callable[[Iterable[Line]], Iterator[Line]]:
    """Return a function that moves the row names to the first column, in the lines of a grid that starts with
    `head`.
    """
    if delimiter == SPACE:
        return iter
    margin = delimiter * min(len(line.text) - len(line.text.lstrip(delimiter)) for line in head)
    transform = _select_line_transform(
        [split_cells(line.text.removeprefix(margin), delimiter) for line in head[:7]], delimiter
    )
    return lambda lines: (Line(number, transform(text.removeprefix(margin))) for number, text in lines)


def _select_line_transform(first_rows: list[list[str]], delimiter: str) -> Callable[[str], str]:
    def drop_row_number(text: str) -> str:
        return split_first_cell(text, delimiter)[1] or text

    def move_last_to_first(text: str) -> str:
        cells = split_cells(text, delimiter)
        return join_cells([cells[-1], *cells[:-1]])

    def drop_spacer_columns(gaps: set[int], text: str) -> str:
        return join_cells(
            cell for column, cell in enumerate(split_cells(text, delimiter)) if cell or column not in gaps
        )

    def join_cells(cells: Iterable[str]) -> str:
        return delimiter.join(quote_cell(cell, delimiter) for cell in cells) + "\n"

    for index, header in enumerate(first_rows[:4]):
        rows = first_rows[index + 1 : index + 4]
        if len(rows) < 2 or any(len(row) < 2 for row in rows):
            continue
        has_row_numbers = all(row[0].rstrip(".") == str(number) for number, row in enumerate(rows, 1))
        if is_numbered_header(header) and has_row_numbers and all(parse_value(row[1]) is None for row in rows):
            return drop_row_number
        if all(
            parse_value(row[0]) is not None and parse_value(row[-1]) is None and row[-1] in header[:-1] for row in rows
        ):
            return move_last_to_first
        if all(row[0] and row[0] in header[1:] and parse_value(row[0]) is None for row in rows) and header[-1]:
            unheaded = (column for column in range(1, len(header)) if not header[column])
            gaps = {column for column in unheaded if not any(any(row[column : column + 1]) for row in rows)}
            return partial(drop_spacer_columns, gaps) if gaps else str
    return str
