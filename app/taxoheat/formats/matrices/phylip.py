"""A PHYLIP distance matrix: the entry count on its own line, then a name and values for each entry.

The matrix is square or one triangle, with or without the diagonal, and a row may wrap over several lines. A name ends
at the first tab or space. If parsing fails that way, names are the strict ten characters, which may contain spaces or
adjoin the first value. Names that collide at ten characters become `name~1`, `name~2`. A file may contain several
consecutive matrices. mothur, IQ-TREE, Clustal Omega, Mash, FastANI and skani write this layout.

Names that Taxoheat truncated for PHYLIP are restored from the id table that it wrote next to the matrix.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.errors import InputError
from taxoheat.formats.matrices.rows import MATRIX_SHAPES, NamedRow, RowCollector
from taxoheat.formats.matrices.values import MIN_ANI, RawMatrix
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import DIAGONAL_VALUES
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.taxonomies.join import STRICT_NAME_LENGTH
from taxoheat.formats.text.cells import (
    SPACE,
    format_examples,
    parse_value,
    split_cells,
    split_first_cell,
    unescape_formula,
)
from taxoheat.formats.text.input_stream import InputStream

_COUNT = re.compile(r"\s*(\d{1,9})\s*", re.ASCII)
_NOT_MEASURED = -1  # from dnadist and protdist, for sequences that do not overlap or are saturated
_MAX_WRAPPED_LINE_CHARS = 1000  # no program wraps at a longer line

type RowSplitter = Callable[[str], tuple[str, str | None]]


def _find_count_line(source: InputStream) -> int | None:
    """Return the index in `source.head` of the entry count, which is the first non-comment line, or None."""
    for index, line in enumerate(source.head):
        if not line.text.startswith("#"):
            return index if _COUNT.fullmatch(line.text) else None
    return None


def is_phylip_matrix(source: InputStream) -> bool:
    index = _find_count_line(source)
    if index is None:
        return False
    # The number may instead be an id: one without a lineage, or the first row of a triangle without its diagonal.
    next_rows = [
        re.split(r"[\s,;]+", line.text[:_MAX_WRAPPED_LINE_CHARS].strip()) for line in source.head[index + 1 : index + 3]
    ]
    if (
        next_rows
        and "\t" in source.head[index].text.lstrip()
        and parse_value(next_rows[0][-1]) is None
        and next_rows[0][1:]
    ):
        return False
    if len(next_rows) == 2 and all(len(cells) == 1 and cells[0].isdigit() for cells in next_rows):
        return False
    is_triangle_start = [len(cells) for cells in next_rows] == [2, 3] and next_rows[0][0].isdigit()
    return not is_triangle_start or (
        parse_value(next_rows[0][1]) in DIAGONAL_VALUES.values() and next_rows[0][1] == next_rows[1][2]
    )


def _get_max_row_length(lengths: list[int], entry_count: int) -> int:
    """Return the maximum number of values in the next row, given the `lengths` of the preceding rows."""
    if len(lengths) > 1:
        return lengths[-1] + lengths[1] - lengths[0]
    if not lengths or lengths[0] == entry_count:
        return entry_count
    return lengths[0] + (1 if lengths[0] <= 1 else -1)


def _iter_rows(
    source: InputStream,
    entry_count: int,
    count_index: int,
    delimiter: str,
    split_name: RowSplitter,
    on_remainder: Callable[[int], None],
) -> Iterator[NamedRow]:
    """Yield the unwrapped rows. A line continues a row if it starts with a value and fits within the row's length.

    `on_remainder` receives the number of the first line below the matrix, if there is one.
    """
    lengths: list[int] = []
    row, parts, length = None, [""], 0
    for line in islice(source.iter_lines(), count_index + 1, None):
        cells = line.text.split() if len(line.text) < _MAX_WRAPPED_LINE_CHARS else []
        if row and cells and parse_value(cells[0]) is not None:
            is_triangle_start = (
                not lengths and length <= 1 and not line.text[0].isspace()
            )  # the first row of a lower triangle
            if not is_triangle_start and length + len(cells) <= _get_max_row_length(lengths, entry_count):
                parts.append(line.text)
                length += len(cells)
                continue
        if row:
            yield _join_row_parts(row, parts, delimiter)
            lengths.append(length)
        if len(lengths) >= entry_count and (_COUNT.fullmatch(line.text) or line.text.startswith("#")):
            on_remainder(line.number)
            return
        name, text = split_name(line.text)
        row, parts = NamedRow(line.number, name, text), [text or ""]
        length = len(parts[0].split()) if cells or len(lengths) < 2 else _get_max_row_length(lengths, entry_count)
    if row:
        yield _join_row_parts(row, parts, delimiter)


def _join_row_parts(row: NamedRow, parts: list[str], delimiter: str) -> NamedRow:
    return row if len(parts) == 1 else row._replace(text=delimiter.join(filter(None, map(str.strip, parts))))


def _read_with_splitter(
    source: InputStream, count_index: int, delimiter: str, split_name: RowSplitter
) -> ParsedContent[RawMatrix]:
    entry_count = int(source.head[count_index].text)
    if not entry_count:
        raise source.make_error("the matrix has no entries", source.head[count_index].number)
    remainder_lines: list[int] = []
    rows = RowCollector(
        source,
        _iter_rows(source, entry_count, count_index, delimiter, split_name, remainder_lines.append),
        delimiter,
        entry_count,
    )
    values, shape = rows.to_square(entry_count)
    rows.reject_cut_last_row(shape)
    for row in values:
        row[row == _NOT_MEASURED] = np.nan
    is_ani_layout = delimiter == "\t" and shape is MATRIX_SHAPES[2]
    kind = "percent" if is_ani_layout and _is_ani_matrix(values) else None
    raw_matrix = RawMatrix(rows.names, values, rows.lines, is_ani_layout, kind)
    return ParsedContent(raw_matrix, remainder_line=min(remainder_lines, default=None))


def _is_ani_matrix(values: DistanceArray) -> bool:
    """Return whether every value is a high percentage or no hit. Counts of differences would be integers."""
    has_decimals = False
    for row in values:
        hits = row[row > 0]
        if ((hits < 100 * MIN_ANI) | (hits > 100)).any():
            return False
        has_decimals = has_decimals or bool((hits % 1).any())
    return has_decimals


def read_phylip_matrix(source: InputStream, context: ReadContext) -> ParsedContent[RawMatrix]:
    count_index = _find_count_line(source)
    if count_index is None:
        raise source.make_error("a PHYLIP matrix begins with its number of entries", source.head[0].number)
    body = [line.text.strip() for line in source.head[count_index + 1 :]]
    is_tabbed = any("\t" in text for text in body) and not any(" " in text.partition("\t")[2] for text in body)
    delimiter = "\t" if is_tabbed else SPACE
    splitters: list[RowSplitter] = [lambda text: split_first_cell(text.lstrip() or text, delimiter)]
    if not is_tabbed:
        splitters += [lambda text: (text[:STRICT_NAME_LENGTH].strip(), text[STRICT_NAME_LENGTH:]), _split_spaced_name]
    errors = []
    for split_name in splitters:
        context.notices.clear()
        try:
            parsed = _read_with_splitter(source, count_index, delimiter, split_name)
        except InputError as error:
            errors.append(error.with_traceback(None))
            continue
        if split_name is splitters[0] and not is_tabbed and _has_split_names(parsed.content, body):
            continue
        _restore_ids(source, context.notices, parsed.content.ids)
        rename_truncated_duplicates(context.notices, parsed.content.ids)
        return parsed
    raise errors[0]


def _has_split_names(raw_matrix: RawMatrix, body: list[str]) -> bool:
    """Return whether names such as `Strain 1` and `Strain 2` were parsed as one name followed by a value."""
    named_lines = [text for text in body if parse_value(split_first_cell(text, SPACE)[0]) is None]
    are_numbered = all(re.match(r"\S+ \d+(\s|$)", text) for text in named_lines)
    return (
        are_numbered
        and len(set(raw_matrix.ids)) < len(raw_matrix.ids)
        and any("." in text[STRICT_NAME_LENGTH:] for text in named_lines)
    )


def _split_spaced_name(text: str) -> tuple[str, str | None]:
    """Split `text` into a relaxed name with spaces, which ends at the first decimal number, and the values."""
    name, *rest = re.split(r"\s+(?=-?\d+\.\d+(?:\s|$))", text.strip(), maxsplit=1)
    return name, rest[0] if rest else None


def get_id_table_path(path: Path) -> Path:
    """Return the path of the table of full ids for the matrix at `path`, whose names are truncated."""
    return path.with_name(f"{path.name}.ids.tsv")


def _restore_ids(source: InputStream, notices: NoticeList, names: list[str]) -> None:
    table = get_id_table_path(source.path)
    if source.part or not table.is_file():
        return
    rows = [list(map(unescape_formula, split_cells(line.text, "\t"))) for line in InputStream(table).iter_lines()][1:]
    ids = {row[0]: row[1] for row in rows if len(row) == 2}
    if list(ids) == names:
        names[:] = ids.values()
        notices.add(f"the whole ids were taken from {table.name}.")


def rename_truncated_duplicates(notices: NoticeList, ids: list[str]) -> None:
    """Append `~1`, `~2` in place to those `ids` that collide after truncation to ten characters."""
    if max(map(len, ids), default=0) != STRICT_NAME_LENGTH:
        return
    collisions = {
        name: 0
        for name, occurrence_count in Counter(ids).items()
        if occurrence_count > 1 and len(name) >= STRICT_NAME_LENGTH - 1
    }
    for index, name in enumerate(ids):
        if name in collisions:
            collisions[name] += 1
            ids[index] = f"{name}~{collisions[name]}"
    if collisions:
        notices.add(f"names cut to ten characters collide, and got the suffixes ~1, ~2: {format_examples(collisions)}.")
