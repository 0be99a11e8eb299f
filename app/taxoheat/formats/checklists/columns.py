"""Reading selected columns of a checklist's delimited table."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from taxoheat.formats.notices import NoticeList
from taxoheat.formats.records.splitting import iter_quoted_records
from taxoheat.formats.text.cells import split_cells
from taxoheat.formats.text.input_stream import InputStream

_MISSING_VALUES = frozenset({"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "\\N"})


@dataclass(frozen=True)
class ChecklistLayout:
    """The layout of a table.

    Attributes
    ----------
    columns : the index of each normalised heading
    header_line_count : the number of lines before the first row
    column_count : the number of cells in the header, or None if the table has no header of its own
    quote : the character that may enclose a cell, or ""
    defaults : the value of a column's empty cells, or of all rows if the column is not in `columns`
    encoding, line_terminator : as declared, or "" for the usual ones
    """

    columns: Mapping[str, int]
    delimiter: str
    header_line_count: int
    column_count: int | None = None
    quote: str = '"'
    defaults: Mapping[str, str] = field(default_factory=dict)
    encoding: str = ""
    line_terminator: str = ""


def normalise_heading(text: str) -> str:
    """Return `text` without namespace, case and separators: `dwc:taxonID` and `taxon_id` both give `taxonid`."""
    return re.sub(r".*[:/#]|[\W_]", "", text).casefold()


def find_header(source: InputStream, *required: str) -> ChecklistLayout | None:
    """Return the table's layout if one of its first lines has the `required` headings, or else None."""
    for number, text in source.head:
        splits = [(split_cells(text, delimiter), delimiter) for delimiter in "\t,;|"]
        for cells, delimiter in sorted(splits, key=lambda split: -len(split[0])):
            columns = {normalise_heading(cell): index for index, cell in reversed(list(enumerate(cells)))}
            if all(name in columns for name in required):
                return ChecklistLayout(columns, delimiter, number, len(cells))
    return None


def read_columns(source: InputStream, layout: ChecklistLayout, requested_columns: Collection[str]) -> pd.DataFrame:
    """Read `requested_columns` as text, with one row for each record. A column that the table lacks is empty."""
    columns: dict[str, list[str]] = {name: [] for name in requested_columns if name in layout.columns}
    targets = [(layout.columns[name], cells) for name, cells in columns.items()]
    min_cell_count = max((index + 1 for index, _ in targets), default=0)
    for record in _iter_records(source, layout):
        record += [""] * (min_cell_count - len(record))
        for index, cells in targets:
            cells.append(record[index])
    table = pd.DataFrame(
        {name: _clean_cells(cells, layout.defaults.get(name, "")) for name, cells in columns.items()}, dtype=object
    )
    for name in requested_columns:
        if name not in columns:
            table[name] = pd.Series(layout.defaults.get(name, ""), table.index, dtype=object)
    return table


def _clean_cells(cells: list[str], default: str) -> list[str]:
    """Return `cells` stripped, with `default` for a missing value. Equal cells share one string."""
    cleaned = {}
    for cell in set(cells):
        text = cell.strip()
        if text.endswith(".0") and text[:-2].isdecimal():  # pandas writes an integer column with gaps as floats
            text = text[:-2]
        cleaned[cell] = default if not text or text in _MISSING_VALUES else text
    return list(map(cleaned.__getitem__, cells))


def _convert_dialect(source: InputStream, layout: ChecklistLayout) -> InputStream:
    """Return `source` as UTF-8 with line feeds, and with `"` and the declared quote exchanged."""
    with source.open_binary() as file:
        try:
            text = file.read().decode(layout.encoding or "utf-8")
        except (UnicodeError, LookupError) as error:
            raise source.make_error(f"the text is not in its declared encoding ({error})") from None
    if layout.line_terminator:
        text = "\n".join(" ".join(line.splitlines()) for line in text.split(layout.line_terminator))
    return source.make_memory_part(source.part, _exchange_quotes(text, layout.quote).encode)


def _exchange_quotes(text: str, quote: str) -> str:
    return text if quote in '"' else text.translate(str.maketrans(f'{quote}"', f'"{quote}'))


def _iter_records(source: InputStream, layout: ChecklistLayout) -> Iterator[list[str]]:
    """Yield the cells of each record after the header that is not blank."""
    has_other_quote = layout.quote not in '"'
    if layout.encoding or layout.line_terminator or has_other_quote:
        source = _convert_dialect(source, layout)
    records: Iterator[tuple[int, list[str]]]
    if layout.quote and len(layout.delimiter) == 1:
        records = iter_quoted_records(source, NoticeList(source.path.name), layout.delimiter)
    else:
        records = ((number, text.split(layout.delimiter)) for number, text in source.iter_all_lines())
    for line_number, cells in records:
        if line_number <= layout.header_line_count or not any(map(str.strip, cells)):
            continue
        if layout.column_count and "".join(cells[layout.column_count :]).strip():
            cause = f"this row has {len(cells)} cells, but the header has {layout.column_count}; check its quotes"
            raise source.make_error(cause, line_number)
        yield [_exchange_quotes(cell, layout.quote) for cell in cells] if has_other_quote else cells


def get_first_nonempty(table: pd.DataFrame, *names: str) -> pd.Series:
    """Return, for each row of `table`, the first non-empty cell among the columns `names`."""
    cells = table[names[0]]
    for name in names[1:]:
        cells = cells.where(cells != "", table[name])
    return cells
