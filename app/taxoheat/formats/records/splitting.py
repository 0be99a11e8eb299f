"""Splitting the lines of a delimited table into records.

Quoting follows RFC 4180, so a quoted cell may span lines. Many tables are written without quoting, however, and contain
ditto marks, inch marks or unclosed quotes. A quote is therefore literal if it would join lines that are complete rows.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from taxoheat.formats.notices import NoticeList
from taxoheat.formats.text.cells import get_id_pattern, split_cells
from taxoheat.formats.text.input_stream import InputStream, Line


class TableRecord(NamedTuple):
    line: int
    cells: list[str]


def iter_quoted_records(source: InputStream, notices: NoticeList, delimiter: str) -> Iterator[TableRecord]:
    """Yield the records of `source`, with unstripped cells. Each line belongs to exactly one record."""
    unread, pushback = source.iter_all_lines(), deque[Line]()

    def iter_lines() -> Iterator[Line]:
        while line := pushback.popleft() if pushback else next(unread, None):
            yield line

    def iter_texts(consumed: list[Line]) -> Iterator[str]:
        for line in iter_lines():
            consumed.append(line)
            yield line.text

    max_cell_count = 0
    for line in iter_lines():
        if '"' not in line.text:
            cells = line.text.split(delimiter)
        else:
            continuation: list[Line] = []
            parsed = _parse_record(chain([line.text], iter_texts(continuation)), delimiter)
            if parsed is None or _has_literal_quote(line, continuation, parsed, delimiter, max_cell_count):
                pushback.extendleft(reversed(continuation))
                cells = _split_malformed_line(source, line, delimiter, spans_lines=bool(continuation))
            else:
                cells = parsed
                if continuation and "".join(cells).count(delimiter) >= len(cells) - 1 > 0:
                    notices.add(
                        f"lines {line.number} to {continuation[-1].number} are one row, as a quoted cell spans them."
                    )
        max_cell_count = max(max_cell_count, len(cells))
        yield TableRecord(line.number, cells)


def _parse_record(texts: Iterator[str], delimiter: str) -> list[str] | None:
    """Return the cells of the first record in `texts`, or None if its quoting is malformed."""
    try:
        return next(csv.reader(texts, delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def _split_literally(text: str, delimiter: str) -> list[str]:
    """Return the cells of the line `text`. A quote is literal unless it is one of a pair that encloses a cell."""
    separator = re.escape(delimiter)
    content = r'(?:[^"\t]|"")*' if delimiter == "\t" else rf'(?! *{separator})(?:[^"]|"")*'
    pattern = rf' *"({content})" *{separator}|([^{separator}]*){separator}'
    return [raw or quoted.replace('""', '"') for quoted, raw in re.findall(pattern, text.rstrip("\n") + delimiter)]


def _has_literal_quote(
    line: Line, continuation: Sequence[Line], parsed: Sequence[str], delimiter: str, max_cell_count: int
) -> bool:
    """Return whether `parsed`, the record in `line` and `continuation`, joins separate rows or separate cells."""
    if not continuation and len(parsed) >= max_cell_count:
        return False
    cells = _split_literally(line.text, delimiter)
    if not continuation:
        return len(cells) == max_cell_count
    texts = [text for _, text in continuation if text.strip()]
    if len(cells) < min(len(parsed), max_cell_count or len(parsed)):
        texts = [text for text in texts if '"' not in text]  # the others may complete the first line
    if len(cells) < 2 or not texts:
        return False
    id_pattern, is_padded = get_id_pattern(cells[0]), line.text.startswith(f"{cells[0]}{delimiter} ")

    def is_row(text: str) -> bool:
        row = _split_literally(text, delimiter)
        if delimiter == "\t":
            if len(row) > 1 and "0" in id_pattern and get_id_pattern(row[0]) == id_pattern:
                return True
        elif not is_padded and text.count(delimiter + " ") == text.count(delimiter):  # as in prose
            return False
        # Some programs omit the empty cells at the end of a row.
        return len(row) > 1 and (len(row) in (len(cells), max_cell_count) or len(row) > max(2, len(cells) / 2))

    return 2 * sum(map(is_row, texts)) >= len(texts)


def _split_malformed_line(source: InputStream, line: Line, delimiter: str, spans_lines: bool) -> list[str]:
    """Return the cells of `line`. Raise `InputError` if an unclosed quote makes the cell boundaries ambiguous."""
    cells = _split_literally(line.text, delimiter)
    if delimiter == "\t":
        return cells
    stripped = [cell.strip() for cell in cells]
    for index, cell in enumerate(stripped):
        if cell != '"' and cell.startswith('"') and cell.count('"') % 2:
            if "".join(stripped[index:]).count('"') % 2 or spans_lines:
                raise source.make_error("a quotation mark is never closed in its row; close or remove it", line.number)
            return split_cells(line.text, delimiter)  # text follows the closing quote
    return cells
