"""Parsing the lines of a pair list into arrays, one block at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.limits import check_matrix_size
from taxoheat.formats.matrices.rows import reject_cut_value
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.text import batches
from taxoheat.formats.text.cells import SUMMARY_LABELS, is_number, parse_value, quote_excerpt, split_cells
from taxoheat.formats.text.input_stream import BLANK_CHARACTERS, InputStream, Line
lazy from taxoheat.formats.matrices.scanning import scan_pairs

_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_CHECKED_TAIL_CHARS = 1 << 13


class PairColumns(NamedTuple):
    delimiter: str
    id_columns: tuple[int, int]
    value_column: int
    extents: Mapping[str, int]  # the columns that describe the alignment's extent, by role
    column_count: int
    header: list[str]  # concatenated files repeat it
    has_comments: bool = False
    ids_have_descriptions: bool = False  # they are whole FASTA headers

    @property
    def number_columns(self) -> tuple[int, ...]:
        return (self.value_column, *self.extents.values())


class PairBlock(NamedTuple):
    """A block of a pair list.

    Attributes
    ----------
    id_codes : (2, pairs) the indices of the ids
    values : (pairs,) the raw values
    lines : (pairs,) the line numbers
    extents : for each role of `PairColumns.extents`, (pairs,) the raw values
    """

    id_codes: NDArray[np.integer]
    values: DistanceArray
    lines: Sequence[int]
    extents: Mapping[str, NDArray[np.float32]]

    def get_flat_indices(self, entry_count: int) -> Indices:
        """Return the index of each pair in a flattened square matrix of `entry_count` entries."""
        return self.id_codes[0].astype(np.intp) * entry_count + self.id_codes[1]


def _make_block(
    columns: PairColumns, id_codes: NDArray[np.integer], numbers: DistanceArray, lines: Sequence[int]
) -> PairBlock:
    """Build a `PairBlock`. `numbers` has one row for each of `columns.number_columns`."""
    return PairBlock(id_codes, numbers[0], lines, dict(zip(columns.extents, numbers[1:], strict=True)))


def read_pair_blocks(
    source: InputStream, notices: NoticeList, columns: PairColumns, first_line: int
) -> tuple[list[str], list[PairBlock]]:
    """Return the ids in order of first occurrence, and the pairs from `first_line` on."""
    blocks = source.iter_blocks(first_line)
    first_block = next(blocks)
    is_long = len(first_block.text) >= batches.MIN_COMPILED_SCAN_CHARS

    @cache
    def decode_id(spelling: bytes) -> str:
        cells = split_cells(spelling.decode(), columns.delimiter)
        return cells[0] if len(cells) == 1 else ""

    def scan_block(block: Line) -> tuple[list[str], PairBlock] | None:
        result = scan_pairs(block.text, block.number, columns.delimiter, columns.id_columns, columns.number_columns)
        if result is None:
            return None
        names = list(map(decode_id, result[0]))
        return (names, _make_block(columns, *result[1:])) if all(names) else None

    def parse_block(block: Line) -> tuple[list[str], PairBlock]:
        if columns.has_comments:
            block = Line(block.number, _COMMENT.sub("", block.text))
        return (is_long and scan_block(block)) or _parse_lines(source, notices, columns, block)

    codes: dict[str, int] = {}
    spellings: dict[str, str] = {}  # by NFC form: accents may be decomposed, as in macOS file names
    pair_blocks = []
    checked_blocks = _reject_cut_value(source, columns, chain([first_block], blocks))
    for names, pairs in batches.map_batches(parse_block, checked_blocks):
        if columns.ids_have_descriptions:
            names = [name.split()[0] for name in names]
        ids = (spellings.setdefault(normalize("NFC", name), name) for name in names)
        indices = np.array([codes.setdefault(name, len(codes)) for name in ids])
        check_matrix_size(len(codes), source.path)
        pair_blocks.append(pairs._replace(id_codes=indices.astype(np.uint16).take(pairs.id_codes)))
    return list(codes), pair_blocks


def _reject_cut_value(source: InputStream, columns: PairColumns, blocks: Iterator[Line]) -> Iterator[Line]:
    """Yield `blocks`. Raise `InputError` if the file ends within a value."""
    preceding_text = ""
    for block in blocks:
        if not block.text.endswith("\n"):
            rows = [split_cells(text, columns.delimiter) for text in [*preceding_text.split("\n")[1:], block.text]]
            is_value_last = len(rows[-1]) == columns.value_column + 1
            if is_value_last and len({rows[-1][column] for column in columns.id_columns if column < len(rows[-1])}) > 1:
                reject_cut_value(source, [row[-1] for row in rows if len(row) == len(rows[-1])], block.number)
        preceding_text = block.text[-_CHECKED_TAIL_CHARS:]
        yield block


def _is_summary_row(cells: Sequence[str]) -> bool:
    label, *values = cells
    return label.rstrip(":").casefold() in SUMMARY_LABELS and all(map(is_number, filter(None, values)))


def _parse_lines(
    source: InputStream, notices: NoticeList, columns: PairColumns, block: Line
) -> tuple[list[str], PairBlock]:
    codes: dict[str, int] = {}
    id_codes, numbers, lines = list[int](), [], []
    is_terminated = block.text.endswith("\n")
    min_cell_count = max(*columns.id_columns, *columns.number_columns) + 1
    for line, text in enumerate(block.text.split("\n"), block.number):
        cells = split_cells(text, columns.delimiter)
        if not text.strip(BLANK_CHARACTERS) or cells == columns.header:
            continue
        has_ids = len(cells) >= min_cell_count and all(cells[column] for column in columns.id_columns)
        value = parse_value(cells[columns.value_column]) if has_ids else None
        if value is None and text.startswith("#"):
            continue
        if value is None and _is_summary_row(cells):
            notices.add(f"left out below the pairs: {quote_excerpt(text.strip())}.")
            continue
        if value is None or (len(cells) < columns.column_count and not is_terminated):
            cause = f"{quote_excerpt(text.strip())} is not two ids and a number"
            raise source.make_error(cause + ("" if is_terminated else "; the file seems cut off"), line)
        first, second = (cells[column] for column in columns.id_columns)
        if value < 0:
            cause = (
                f"{quote_excerpt(first)} against {quote_excerpt(second)} is {value:g}, but a value cannot be negative"
            )
            raise source.make_error(cause, line)
        id_codes += codes.setdefault(first, len(codes)), codes.setdefault(second, len(codes))
        numbers.append([value, *(parse_value(cells[column]) for column in columns.extents.values())])
        lines.append(line)
    with np.errstate(over="ignore"):
        table = np.array(numbers, np.float32).reshape(-1, len(columns.number_columns)).T
    return list(codes), _make_block(columns, np.array(id_codes, np.intp).reshape(-1, 2).T, table, lines)
