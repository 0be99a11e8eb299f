"""Blocks of cells as clipboard text, in the dialect of Excel and LibreOffice.

Tabs separate cells, and line breaks separate rows. Unlike in a CSV file, a spreadsheet quotes only a cell that contains
a tab or a line break, so other quotation marks are part of the text.
"""

import re
from collections.abc import Iterable

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.curation.cell_edits import CellEdits
from taxoheat.curation.entry_table import ColumnKind, EntryTable
from taxoheat.formats.text.cells import escape_formula, quote_cell, unescape_formula

type Block = list[list[str]]

_LINE_BREAK = re.compile(r"\r\n?|\n")
_QUOTED_CELL = r'"(?:[^"]|"")*+"'
_CELL_AND_TERMINATOR = re.compile(rf"({_QUOTED_CELL}|[^\t\r\n]*)(\t|\r\n?|\n)")
_SEPARATOR = re.compile(r"[\t\r\n]")
# What lies between two unrelated quotation marks, such as ditto marks, and is unlikely inside one cell.
_SPAN_OF_CELLS = re.compile(r'\A"[\t\r\n]|\r\n|\t[^\t\r\n]*[\r\n]|[\r\n][^\t\r\n]*\t')


def format_block(rows: Iterable[Iterable[str]]) -> str:
    """Return the text for `rows`, with formulas escaped. `parse_block` reverses it."""
    return "".join("\t".join(map(_encode_cell, row)) + "\n" for row in rows)


def _encode_cell(cell: str) -> str:
    escaped = escape_formula(cell)
    return quote_cell(escaped, "\t") if escaped.startswith('"') or _SEPARATOR.search(escaped) else escaped


def _decode_cell(cell: str) -> str:
    is_encoded = re.fullmatch(_QUOTED_CELL, cell) and ('"' in cell[1:-1] or _SEPARATOR.search(cell))
    return unescape_formula(cell[1:-1].replace('""', '"') if is_encoded else cell)


def parse_block(text: str, html: str = "", selected_row_count: int = 0) -> Block:
    """Return the rows of `text`.

    Quotation marks around a separator may enclose one cell, or belong to two cells. The first of these that
    distinguishes the two readings decides: the row count of `html`, which is the same block as an HTML table; rows of
    equal length; `selected_row_count`, if it exceeds 1; the enclosed text.
    """
    if not text.endswith(("\r", "\n")):
        text += "\n"
    literal = [line.split("\t") for line in _LINE_BREAK.split(text)[:-1]]
    block = _split_quoted_cells(text) if '"' in text else literal
    if block != literal:
        html_row_count = len(re.findall(r"<tr[\s>]", html, re.IGNORECASE))
        is_plausible = not any(_SPAN_OF_CELLS.search(cell) for row in block for cell in row)

        def score_reading(rows: Block) -> tuple[bool, ...]:
            is_rectangular = len(set(map(len, rows))) == 1
            is_preferred = (rows is not literal) == is_plausible
            return len(rows) == html_row_count, is_rectangular, len(rows) == selected_row_count > 1, is_preferred

        block = max(block, literal, key=score_reading)
    return [list(map(_decode_cell, row)) for row in block]


def _split_quoted_cells(text: str) -> Block:
    """Split `text`, which ends in a line break, except inside cells that are enclosed in quotation marks."""
    rows: Block = [[]]
    for cell, terminator in _CELL_AND_TERMINATOR.findall(text):
        rows[-1].append(cell)
        if terminator != "\t":
            rows.append([])
    return rows[:-1]


def map_block_to_cells(
    block: Block, table: EntryTable, listed_entries: Indices, selected_rows: Indices, first_column: int
) -> CellEdits:
    """Return the edits that paste `block` at `selected_rows`, which index `listed_entries`, from `first_column` on.

    One line fills all selected rows. Several lines extend down from the first, unless there is a row for each.
    """
    rows, column_count = selected_rows, max(1, *map(len, block))
    if len(block) == 1:
        block = block * len(rows)
    elif len(rows) != len(block):
        rows = np.arange(rows[0], rows[0] + len(block))
    if rows[-1] >= len(listed_entries) or first_column + column_count > len(table.columns):
        raise InputError(
            f"the {len(block):,} rows and {column_count:,} columns on the clipboard do not fit in the table "
            f"from row {rows[0] + 1:,}, column {first_column + 1:,}"
        )
    entries, cells = listed_entries[rows].tolist(), {}
    for offset, column in enumerate(table.columns[first_column : first_column + column_count]):
        texts = [line[offset] if offset < len(line) else "" for line in block]
        if column.is_editable:
            cells[column] = dict(zip(entries, texts, strict=True))
        elif column.kind is ColumnKind.ID and texts != [table.get_cell(entry, column) for entry in entries]:
            raise InputError("the ids cannot be edited, and those on the clipboard are not the ids of these rows")
    return cells
