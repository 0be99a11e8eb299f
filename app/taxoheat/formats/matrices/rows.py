"""Collecting the values of a text matrix row by row, and arranging them as a square.

Both steps share one buffer, so reading takes little more memory than the matrix itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.formats.text import batches
from taxoheat.formats.text.cells import SPACE, is_number, parse_value, quote_excerpt, split_cells
from taxoheat.formats.text.input_stream import InputStream
lazy from taxoheat.formats.matrices.scanning import scan_row

_BATCH_CHARS = 1 << 21
_DIAGONAL_MARKS = {"x", "X", "ID"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SAMPLED_ROW_COUNT = 16
_MIN_FIXED_WIDTH_COUNT = 4


class NamedRow(NamedTuple):
    line: int
    name: str
    text: str | None  # the cells after the name


class MatrixShape(NamedTuple):
    """A matrix layout. `get_columns(i, n)` returns the columns in row `i` of `n`."""

    name: str
    get_columns: Callable[[int, int], range]


SQUARE = MatrixShape("a square matrix", lambda i, n: range(n))
MATRIX_SHAPES = (
    SQUARE,
    MatrixShape("a lower triangle", lambda i, n: range(i + 1)),
    MatrixShape("a lower triangle without its diagonal", lambda i, n: range(i)),
    MatrixShape("an upper triangle", lambda i, n: range(i, n)),
    MatrixShape("an upper triangle without its diagonal", lambda i, n: range(i + 1, n)),
)


@dataclass
class _RowSpan:
    """A row's location in the buffer. It has `cell_count` cells, and those after the first `filled_count` are blank."""

    start: int
    filled_count: int
    cell_count: int


class RowCollector:
    """The rows of one matrix. `expected_count` is the number of entries, as estimated from the start of the file."""

    def __init__(self, source: InputStream, rows: Iterable[NamedRow], delimiter: str, expected_count: int) -> None:
        check_matrix_size(expected_count, source.path)
        self.source, self.delimiter = source, delimiter
        self.names: list[str] = []
        self.lines: list[int] = []
        self._spans: list[_RowSpan] = []
        self._diagonal_marks: dict[
            int, tuple[int, InputError]
        ] = {}  # by line: a mark that is valid only on the diagonal
        self._capacity, self._used_count = expected_count, 0
        self._buffer, self._last_text = np.empty(expected_count**2, np.float32), ""
        for row, values in self._parse_rows(_reject_thousands_separators(source, iter(rows), delimiter)):
            self._append_row(row, values)
            self._last_text = row.text or ""

    def _parse_rows(self, rows: Iterator[NamedRow]) -> Iterator[tuple[NamedRow, DistanceArray]]:
        first_batch = _read_batch(rows, batches.MIN_COMPILED_SCAN_CHARS)
        if sum(len(row.text or "") for row in first_batch) < batches.MIN_COMPILED_SCAN_CHARS:
            return ((row, self._parse_values(row)) for row in first_batch)
        other_batches = iter(lambda: _read_batch(rows, _BATCH_CHARS), [])
        return chain.from_iterable(batches.map_batches(self._scan_batch, chain([first_batch], other_batches)))

    def _scan_batch(self, batch: list[NamedRow]) -> list[tuple[NamedRow, DistanceArray]]:
        out, parsed = np.empty(sum(len(row.text or "") + 1 for row in batch), np.float32), []
        for row in batch:
            value_count = scan_row(row.text, self.delimiter, out) if row.text else -1
            parsed.append((row, out[:value_count] if value_count >= 0 else self._parse_values(row)))
            out = out[max(value_count, 0) :]
        return parsed

    def _parse_values(self, row: NamedRow) -> DistanceArray:
        cells = [] if row.text is None else split_cells(row.text, self.delimiter)
        try:
            if "_" in (row.text or ""):  # Python parses 1_0 as 10
                raise ValueError
            values: list[float | None] = list(map(float, cells))
        except ValueError:
            parsed_cells = {cell: parse_value(cell) for cell in set(cells)}
            values = [parsed_cells[cell] for cell in cells]
            if None in values:
                column = values.index(None)
                cause = (
                    f"value {column + 1} of {quote_excerpt(row.name)} is {quote_excerpt(cells[column])}, which is not "
                    "a number"
                )
                error = self.source.make_error(f"{cause}; write NA for an unknown distance", row.line)
                if values.count(None) > 1 or cells[column] not in _DIAGONAL_MARKS:
                    raise error from None
                values[column], self._diagonal_marks[row.line] = np.nan, (column, error)
        with np.errstate(over="ignore"):
            return np.array(values, np.float32)

    def _append_row(self, row: NamedRow, values: DistanceArray) -> None:
        filled_count = len(values)
        if filled_count and self.delimiter != SPACE and np.isnan(values[-1]) and row.text:
            stripped = row.text.rstrip(self.delimiter + ' "\n')
            filled_count = filled_count - row.text.count(self.delimiter, len(stripped)) if stripped else 0
        if self._used_count + filled_count > len(self._buffer):
            self._ensure_capacity(max(self._capacity, filled_count))
            self._buffer.resize(self._used_count + filled_count + self._used_count // 8, refcheck=False)
        self._buffer[self._used_count : self._used_count + filled_count] = values[:filled_count]
        self._spans.append(_RowSpan(self._used_count, filled_count, len(values)))
        self._used_count += filled_count
        self.names.append(row.name)
        self.lines.append(row.line)

    def _ensure_capacity(self, entry_count: int) -> None:
        if entry_count > self._capacity:
            check_matrix_size(entry_count, self.source.path)
            self._capacity = entry_count

    @property
    def is_first_row_empty(self) -> bool:
        return not self._spans[0].filled_count

    def to_square(self, entry_count: int | None = None) -> tuple[DistanceArray, MatrixShape]:
        """Return the matrix, with NaN for absent cells, and its shape. `entry_count` is the declared count, if any."""
        row_count, shape = len(self.names), self._detect_shape(entry_count)
        for index, line in enumerate(self.lines):
            if (
                line in self._diagonal_marks
                and shape.get_columns(index, row_count).start + self._diagonal_marks[line][0] != index
            ):
                raise self._diagonal_marks[line][1]
        self._ensure_capacity(row_count)
        self._buffer.resize(row_count**2, refcheck=False)
        values = self._buffer.reshape(row_count, row_count)
        # Copy from the last row backwards: no row's buffer offset exceeds its offset in the square.
        for index, span in reversed(list(enumerate(self._spans))):
            first_column = shape.get_columns(index, row_count).start
            if span.start != index * row_count + first_column:
                values[index, first_column : first_column + span.filled_count] = self._buffer[
                    span.start : span.start + span.filled_count
                ]
            values[index, :first_column] = values[index, first_column + span.filled_count :] = np.nan
        return values, shape

    def reject_cut_last_row(self, shape: MatrixShape) -> None:
        """Raise `InputError` if the file ends within its last value, and that value is not on the diagonal."""
        row_count = len(self.names)
        if (
            self._last_text.endswith(tuple("0123456789.,"))
            and shape.get_columns(row_count - 1, row_count).stop < row_count
        ):
            reject_cut_value(self.source, split_cells(self._last_text, self.delimiter), self.lines[-1])

    def _detect_shape(self, declared_count: int | None) -> MatrixShape:
        spans, row_count = self._spans, len(self._spans)
        if not row_count and not declared_count:
            raise self.source.make_error("the matrix has no entries")

        def iter_mismatches(entry_count: int, shape: MatrixShape) -> Iterator[int]:
            for index, span in enumerate(spans):
                if not span.filled_count <= len(shape.get_columns(index, entry_count)) <= span.cell_count:
                    yield index

        sizes = (
            [declared_count]
            if declared_count
            else [row_count, *(span.cell_count for span in spans[:2] if span.cell_count > 1)]
        )
        candidates = list(product(sizes, MATRIX_SHAPES))
        exact_match = next(
            (candidate for candidate in candidates if next(iter_mismatches(*candidate), None) is None), None
        )
        entry_count, shape = exact_match or min(
            candidates, key=lambda candidate: len(list(iter_mismatches(*candidate)))
        )
        index = next(iter_mismatches(entry_count, shape), entry_count)
        if index < entry_count:
            expected, span = len(shape.get_columns(index, entry_count)), spans[index]
            actual = span.filled_count if span.filled_count > expected else span.cell_count
            cause = (
                f"{quote_excerpt(self.names[index])} has {actual} values, where {shape.name} of {entry_count} has "
                f"{expected}"
            )
            is_truncated = index == row_count - 1 and actual < expected
            raise self.source.make_error(
                cause + ("; the file seems cut off" if is_truncated else ""), self.lines[index]
            )
        if row_count < entry_count:
            cause = f"the matrix ends after {row_count} of its {entry_count} rows; it is cut off, or not square"
            raise self.source.make_error(cause, self.lines[-1] if row_count else None)
        if row_count > entry_count:
            cause = (
                f"there are {row_count} rows for {entry_count} columns; {quote_excerpt(self.names[entry_count])} is "
                "one too many"
            )
            raise self.source.make_error(cause, self.lines[entry_count])
        return shape


def reject_cut_value(source: InputStream, cells: Sequence[str], line: int) -> None:
    """Raise `InputError` if the last of `cells`, which ends the file, has fewer decimals than all of the others."""
    *other_counts, last_count = (len(cell.replace(",", ".").partition(".")[2]) for cell in cells)
    # A writer that omits trailing zeros may by chance give the others equal lengths, but then none ends in a zero.
    is_fixed_width = len(set(other_counts)) == 1 and any(cell.endswith("0") for cell in cells[:-1])
    if (
        is_fixed_width
        and len(other_counts) >= _MIN_FIXED_WIDTH_COUNT
        and last_count < other_counts[0]
        and is_number(cells[-1])
    ):
        cause = f"the last value, {quote_excerpt(cells[-1])}, has fewer decimals than the others and no line end"
        raise source.make_error(f"{cause}; the file seems cut off. If it is complete, add a line end", line)


def _reject_thousands_separators(source: InputStream, rows: Iterator[NamedRow], delimiter: str) -> Iterator[NamedRow]:
    """Yield `rows`. Raise `InputError` for a count such as 1,350 among integers, which would parse as a decimal."""
    ambiguous: list[tuple[NamedRow, str]] = []
    has_integers = False
    for index, row in enumerate(rows):
        yield row
        text = row.text or ""
        if index >= _SAMPLED_ROW_COUNT and not any(separator in text for separator in '.,"' if separator != delimiter):
            continue
        cells = set(split_cells(text, delimiter)) - {"0", "1", "100"}
        separated_cells = sorted(cell for cell in cells if "." in cell or "," in cell)
        if not all(map(_THOUSANDS.fullmatch, separated_cells)) or any(
            len(cell) > 3 and cell.isdigit() for cell in cells
        ):
            ambiguous.clear()
            break
        has_integers = has_integers or any(map(str.isdigit, cells))
        ambiguous += [(row, cell) for cell in separated_cells[:1]]
        if len(ambiguous) == _SAMPLED_ROW_COUNT:
            break
    if has_integers and ambiguous:
        row, cell = ambiguous[0]
        cause = f"{quote_excerpt(cell)} stands among whole numbers, and may be a decimal or have a thousands separator"
        raise source.make_error(f"{cause}; save the file without separators, or with four decimals", row.line)
    yield from rows


def _read_batch(rows: Iterator[NamedRow], remaining_chars: int) -> list[NamedRow]:
    batch = []
    for row in rows:
        batch.append(row)
        remaining_chars -= len(row.text or "")
        if remaining_chars <= 0:
            break
    return batch
