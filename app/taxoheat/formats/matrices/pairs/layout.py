"""Detecting the id and value columns of a pair list from its first lines."""

import math
import re
from itertools import combinations
from typing import NamedTuple

from taxoheat.formats.matrices.pairs import column_headings
from taxoheat.formats.taxonomies.columns.column_types import is_taxonomic
from taxoheat.formats.text.cells import SPACE, get_id_pattern, is_number, parse_value, split_cells
from taxoheat.formats.text.input_stream import InputStream

_MAX_LINE_CHARS = 4000  # the rest of a longer line is ignored
_MAX_TITLE_LINE_COUNT = 6
_BLAST_FIELDS = "# Fields:"
_RAXML_PAIR = re.compile(r"\S+ \S+ \t \d")


class PairLayout(NamedTuple):
    delimiter: str
    start: int  # the index of the first pair in `source.head`
    id_columns: tuple[int, int]  # 0-based indices
    value_column: int  # unless a heading or the user selects another
    rows: list[list[str]]  # the pairs in `source.head`
    header: list[str]  # one heading per column, or empty
    has_comments: bool = False  # between the pairs, as in BLAST's format 7

    def get_column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows if index < len(row)]

    @property
    def id_pairs(self) -> list[tuple[str, str]]:
        return [(row[self.id_columns[0]], row[self.id_columns[1]]) for row in self.rows]

    @property
    def numeric_columns(self) -> list[int]:
        """The indices of the numeric columns, other than the id columns."""
        indices = (index for index in range(len(self.rows[0])) if index not in self.id_columns)
        return [index for index in indices if _is_numeric(self.get_column(index))]

    @property
    def tool(self) -> str:
        """The program that wrote the list, as detected from the numbers after the ids, or ""."""
        has_text_ids = all(parse_value(second) is None for _, second in self.id_pairs)
        ids_recur = 2 * len(set(self.get_column(self.id_columns[0]))) <= len(self.rows)
        if not (has_text_ids or ids_recur):  # a numeric grid can match any tool's layout
            return ""
        tails = [row[self.id_columns[1] + 1 :] for row in self.rows]
        for name, is_match in {"Mash": _is_mash, "FastANI": _is_fastani, "BLAST": _is_blast}.items():
            if 4 * sum(map(is_match, tails)) > 3 * len(tails):
                return name
        is_all_against_all = set(self.get_column(self.id_columns[0])) & set(self.get_column(self.id_columns[1]))
        if is_all_against_all and not self.header and all(map(_is_partial_blast, tails)):
            return "BLAST in part"
        return ""


def _is_mash(cells: list[str]) -> bool:
    """Return whether `cells` are a distance, a p-value and the shared hashes."""
    return len(cells) == 3 and bool(re.fullmatch(r"\d+/\d+", cells[2]))


def _is_fastani(cells: list[str]) -> bool:
    """Return whether `cells` are an identity, and the matched and total fragment counts."""
    identity, matched, total = _parse_numbers(cells, 3)
    return len(cells) == 3 and 60 <= identity <= 100 and matched <= total and matched % 1 == total % 1 == 0


def _is_blast(cells: list[str]) -> bool:
    identity, length, _, _, *positions, e_value, score = _parse_numbers(cells, 10)
    is_counts = all(cell.isdigit() for cell in cells)  # as in a table of abundances
    has_span = all(number >= 1 for number in (length, *positions))
    return identity <= 100 and has_span and e_value <= 100 and score >= 0 and not is_counts


def _is_partial_blast(cells: list[str]) -> bool:
    """Return whether `cells` are an identity with BLAST's three decimals, a length, and any custom columns."""
    return len(cells) > 1 and bool(re.fullmatch(r"(100|[6-9]\d)\.\d{3}", cells[0])) and cells[1].isdigit()


def _parse_numbers(cells: list[str], count: int) -> list[float]:
    """Return the values of the first `count` of `cells`, with NaN for text or a missing cell."""
    values = [parse_value(cell) for cell in [*cells, *[""] * count][:count]]
    return [math.nan if value is None else value for value in values]


def _is_numeric(cells: list[str]) -> bool:
    value_count = sum(parse_value(cell) is not None for cell in cells)
    return any(map(is_number, cells)) and 4 * value_count >= 3 * len(cells)


def _split_line(text: str, delimiter: str) -> list[str]:
    return split_cells(text[:_MAX_LINE_CHARS], delimiter) or [""]


def _detect_ids_first_layout(cells: list[list[str]], delimiter: str, column: int) -> PairLayout | None:
    """Return the layout of two ids and a number after `column` row-number columns, or None."""
    first, second, third = column, column + 1, column + 2
    is_pair = [len(row) > third and all(row[first:third]) and parse_value(row[third]) is not None for row in cells]
    if not any(is_pair[:_MAX_TITLE_LINE_COUNT]):
        return None
    start = is_pair.index(True)
    rows = [row for row, is_match in zip(cells, is_pair, strict=True) if is_match]
    is_numbered = all(cell.isdigit() or not cell for row in cells[start:] for cell in row[:column])
    if not is_numbered or 4 * len(rows) < 3 * (len(cells) - start) or not any(is_number(row[third]) for row in rows):
        return None
    ids = {name for row in rows for name in row[first:third]}
    while start and len(cells[start - 1]) > third and ids.intersection(cells[start - 1][first:third]):
        start -= 1  # a pair with an invalid value, which must not be mistaken for the header
    preamble = [row for row in cells[:start] if len(row) > third]
    # A row of units may come between the header and the pairs.
    headers = [row for row in preamble if any(map(column_headings.is_measure, row[third:]))] or cells[:start][-1:]
    header = headers[-1] if headers and headers[-1] in preamble else []
    return PairLayout(delimiter, start, (first, second), third, rows, header)


def _detect_headed_layout(cells: list[list[str]], delimiter: str) -> PairLayout | None:
    """Return a layout in which a heading names the measure and two text columns share ids, in any order, or None."""
    for start, header in enumerate(cells[:_MAX_TITLE_LINE_COUNT], 1):
        rows = cells[start:]
        if len(rows) < 2 or not 3 <= len(header) <= 40 or any(len(row) != len(header) for row in rows):
            continue
        columns = [list(column) for column in zip(*rows, strict=True)]
        numeric_columns = [index for index, column in enumerate(columns) if _is_numeric(column)]
        text_columns = [index for index, column in enumerate(columns) if index not in numeric_columns and all(column)]
        for value in column_headings.find_value_columns(header, numeric_columns)[:1]:
            if not column_headings.is_measure(header[value]):
                continue
            for first, second in combinations(text_columns, 2):
                if columns[first] != columns[second] and set(columns[first]) & set(columns[second]):
                    return PairLayout(delimiter, start, (first, second), value, rows, header)
    return None


def _detect_commented_blast_layout(source: InputStream) -> PairLayout | None:
    """Return the layout of BLAST's format 7, which names its columns in a comment above each query's hits, or None."""
    fields = next((line.text for line in source.head if line.text.startswith(_BLAST_FIELDS)), None)
    hits = [index for index, line in enumerate(source.head) if not line.text.startswith("#")]
    if not fields or not hits:
        return None
    header = split_cells(fields.removeprefix(_BLAST_FIELDS), ",")
    delimiter = "\t" if "\t" in source.head[hits[0]].text else SPACE
    rows = [_split_line(source.head[index].text, delimiter) for index in hits]
    rows = [row for row in rows if len(row) > 2]
    query, subject = _find_id_field(header, "query"), _find_id_field(header, "subject")
    if query is None or subject is None or not rows or any(len(row) <= max(query, subject) for row in rows):
        return None
    return PairLayout(delimiter, hits[0], (query, subject), 2, rows, header, has_comments=True)


def _find_id_field(fields: list[str], side: str) -> int | None:
    return next((index for index, name in enumerate(fields) if re.match(f"{side} (id|acc|gi)", name.lower())), None)


def _find_candidate_layouts(source: InputStream) -> list[PairLayout]:
    """Return the layouts in which the lines of `source.head` parse as two ids and a value."""
    blast = _detect_commented_blast_layout(source)
    if blast:
        return [blast]
    layouts = []
    is_tabbed = 2 * sum("\t" in line.text.strip() for line in source.head) > len(source.head)
    is_tabbed &= not all(_RAXML_PAIR.match(line.text) for line in source.head)
    for delimiter in "\t" if is_tabbed else ";," + SPACE:
        cells = [_split_line(line.text, delimiter) for line in source.head]
        layouts += [_detect_ids_first_layout(cells, delimiter, column) for column in (0, 1, 2)]
        layouts.append(_detect_headed_layout(cells, delimiter))
    return [layout for layout in layouts if layout]


def _is_unambiguous(layout: PairLayout) -> bool:
    """Return whether the ids in `layout` recur as in a pair list, and not as in a taxonomy or a small grid."""
    if any(map(is_taxonomic, layout.header)):
        return False
    if layout.has_comments or layout.tool:
        return True
    # Kaiju and Kraken write a status, an id and a taxon number.
    if set(layout.get_column(layout.id_columns[0])) <= {"C", "U"} and len(layout.rows[0]) > 3:
        return False
    pairs = layout.id_pairs
    first_ids, second_ids = map(set, zip(*pairs, strict=True))
    cell_counts = {len(row) - layout.id_columns[0] for row in layout.rows}
    if 2 * sum(parse_value(name) is None for name in second_ids) > len(second_ids):
        is_crossed = len(first_ids) < len(pairs) == len(set(pairs))
        is_single_pair = len(pairs) == 1 and cell_counts == {3} and "." in layout.rows[0][-1] and ";" not in pairs[0][1]
        # A triangle that is listed by column begins with every other entry against the first.
        is_first_column = len(second_ids) == 1 and len(set(map(get_id_pattern, first_ids | second_ids))) == 1
        is_hits = "aligned_length" in column_headings.find_extent_columns(layout.header, range(len(layout.header)))
        return bool(
            first_ids & second_ids
            or is_crossed
            or is_first_column
            or is_single_pair
            or (is_hits and len(set(pairs)) < len(pairs))
        )
    has_three_columns = cell_counts == {3} and len(pairs) > 3 and not any("." in name for name in second_ids)
    return (
        has_three_columns
        and layout.id_columns[0] <= bool(layout.header)
        and len(first_ids) < len(pairs)
        and bool(first_ids & second_ids or len(first_ids) == 1)
    )


def is_pair_list(source: InputStream) -> bool:
    return any(map(_is_unambiguous, _find_candidate_layouts(source)))


def find_layout(source: InputStream) -> PairLayout:
    layouts = _find_candidate_layouts(source)
    if not layouts:
        raise source.make_error("a list of pairs has two ids and a value on each line", source.head[0].number)
    # Ids may follow their indices, as in Vclust's output.
    return max(layouts, key=lambda layout: (_is_unambiguous(layout), parse_value(layout.id_pairs[0][1]) is None))


def detect_value_first_layout(source: InputStream) -> PairLayout | None:
    """Return the layout of a number followed by two ids on each line, or None."""
    for delimiter in "\t;," + SPACE:
        cells = [_split_line(line.text, delimiter) for line in source.head]
        is_pair = [len(row) > 2 and parse_value(row[0]) is not None and all(row[1:3]) for row in cells]
        start = is_pair.index(True) if any(is_pair[:_MAX_TITLE_LINE_COUNT]) else len(cells)
        rows = [row[:3] for row in cells[start:]]
        if len(rows) < 2 or not all(is_pair[start:]):
            continue
        values, first_ids, second_ids = map(set, zip(*rows, strict=True))
        # In a taxonomy the numbers would be ids, and a subgenus may have the name of its genus.
        are_ids = len(values) == len(rows) and all(map(str.isdigit, values))
        are_pairs = len({tuple(row[1:]) for row in rows}) == len(rows) and (
            first_ids & second_ids or len(first_ids) == 1
        )
        if are_pairs and not are_ids:
            previous_row = cells[start - 1] if start else []
            if (first_ids | second_ids).intersection(previous_row[1:3]):  # a pair with an invalid value, not a header
                start, previous_row = start - 1, []
            return PairLayout(delimiter, start, (1, 2), 0, rows, previous_row[:3] if len(previous_row) > 2 else [])
    return None


def find_sequence_name_columns(layout: PairLayout) -> tuple[int, int] | None:
    """Return the indices of skani's `Ref_name` and `Query_name`, or None unless it compared sequences within files."""
    headings = [heading.casefold() for heading in layout.header]
    if "ref_name" not in headings or "query_name" not in headings:
        return None
    names = headings.index("ref_name"), headings.index("query_name")
    rows = [row for row in layout.rows if len(row) > max(names)]
    for file, name in zip(layout.id_columns, names, strict=True):
        if len({(row[file], row[name]) for row in rows}) > len({row[file] for row in rows}):
            return names
    return None
