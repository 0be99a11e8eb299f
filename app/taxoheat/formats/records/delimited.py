"""Reading a delimited text table as `Fields`.

Cells are separated by tabs, commas, semicolons or spaces. The header may be missing, or lack its corner cell as in R's
output. A title, a footer, comments and QIIME 2's `#q2:types` row are skipped.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from operator import itemgetter

from taxoheat.core.plurals import format_count
from taxoheat.formats.matrices.grid_names import is_numbered_header
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.records.ncbi_dump import is_ncbi_dump, read_dump_fields
from taxoheat.formats.records.record_counter import RecordCounter
from taxoheat.formats.records.splitting import TableRecord, iter_quoted_records
from taxoheat.formats.taxonomies.columns import column_types
from taxoheat.formats.taxonomies.columns.rank_consistency import infer_implied_rank
from taxoheat.formats.taxonomies.lineages import parsing
from taxoheat.formats.taxonomies.selection import parse_conditions
from taxoheat.formats.text.cells import (
    SPACE,
    SUMMARY_LABELS,
    format_examples,
    get_id_pattern,
    is_number,
    parse_value,
    quote_excerpt,
    split_cells,
    unescape_formula,
)
from taxoheat.formats.text.input_stream import BLANK_CHARACTERS, InputStream
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import TOP_TAXON_RANKS
from taxoheat.nomenclature.scientific_name import NameKind, parse_name

_SAMPLED_ROW_COUNT = 1000
_WORD = re.compile(r"[^\W\d_]{3}")
_LATIN_ENDINGS = ("a", "ae", "i", "s", "x", "um", "on", "er", "or")
_MARKDOWN_RULE = re.compile(r"(:?-{3,}:?)?")  # a cell of the line below a Markdown table's header
_YEAR = re.compile(r"(1[7-9]|20)\d\d\)?")
_ID_AND_LINEAGE = re.compile(r"([^\s;,]+) +([^\t]*;\s*|\w+__[^\t]*;[^\t]*)")


def _detect_delimiter(source: InputStream) -> str | None:
    """Return the delimiter that gives the most lines the same cell count, or None for an id, spaces and a lineage."""
    texts = [line.text[:4000] for line in source.head]
    texts = [text for text in texts if not text.startswith("# ")] or texts
    if 2 * sum("\t" in text for text in texts) >= len(texts):
        return "\t"
    if all(_ID_AND_LINEAGE.fullmatch(text) for text in texts):
        return None

    def count_consistent_lines(delimiter: str) -> float:
        cell_counts = Counter(len(split_cells(text, delimiter)) for text in texts)
        return max((count for cell_count, count in cell_counts.items() if cell_count > 1), default=0)

    # Of two that fit equally, one that is always followed by a space is punctuation, as in `Linnaeus, 1758`.
    sample = "".join(texts)
    candidates = sorted("\t,;|", key=lambda delimiter: sample.count(delimiter + " ") == sample.count(delimiter))
    best = max(candidates, key=count_consistent_lines)
    return (
        best
        if 2 * count_consistent_lines(best) >= count_consistent_lines(SPACE) and count_consistent_lines(best)
        else SPACE
    )


def _split_line(text: str, delimiter: str | None) -> list[str]:
    return split_cells(text, delimiter) if delimiter else text.split(None, 1)


def _get_head_cells(source: InputStream) -> list[list[str]]:
    delimiter = _detect_delimiter(source)
    return [_split_line(line.text[:4000], delimiter) for line in source.head]


def is_taxonomy_table(source: InputStream) -> bool:
    """Return whether the first lines have the headings or lineages of a taxonomy, regardless of numeric columns."""
    if is_ncbi_dump(source):
        return True
    rows = [row for row in _get_head_cells(source) if len(row) > 1]
    for index, row in enumerate(rows[:3]):
        if column_types.find_exported_rank_columns(row):
            return True
        if is_numbered_header(row):
            return False
        if any(map(column_types.is_taxonomic, row[1:])):
            next_rows = rows[index + 1 : index + 3]
            # The entries of a matrix may be named group1 and group2.
            return not next_rows or not all(
                next_row[0] in row and parse_value(next_row[1]) is not None for next_row in next_rows
            )
        if any(map(column_types.is_scientific_name_heading, row[1:])) or _has_name_and_attributes(row):
            return not any(next_row[0] in row for next_row in rows[index + 1 : index + 3])
    return 2 * sum(_contains_taxon(row[1:]) for row in rows) > len(rows)


def _has_name_and_attributes(header: Sequence[str]) -> bool:
    """Return whether `header` has the heading `Name` and an attribute such as `Latitude`, as no matrix does."""
    keys = list(map(column_types.get_heading_key, header))
    return "name" in keys and any(column_types.is_metadata(key) for key in keys[1:] if key != "name")


def _contains_taxon(cells: Sequence[str]) -> bool:
    """Return whether `cells` contain a lineage, a kingdom, or a scientific name without measurements beside it."""
    if any(map(_WORD.search, filter(parsing.is_lineage, cells))) or not TOP_TAXON_RANKS.keys().isdisjoint(cells):
        return True
    if any(is_number(cell) and not _YEAR.fullmatch(cell) for cell in cells):
        return False
    return any(map(_is_scientific_name, cells))


def _is_scientific_name(cell: str) -> bool:
    """Return whether `cell` is a species, a name such as `Apis sp.`, or a name with an author and a year."""
    if len(cell) > 200:
        return False
    name = parse_name(cell)
    return column_types.is_species_name(cell) or name.kind is NameKind.OPEN or name.year is not None


def has_sequence_role(options: ReadOptions) -> bool:
    return any(item.casefold().endswith("=sequence") for item in options.columns)


def has_sequences(source: InputStream) -> bool:
    rows = _get_head_cells(source)
    if any(map(column_types.is_sequence, chain.from_iterable(rows[:3]))):
        return is_taxonomy_table(source)
    data_rows = [row[1:] for row in rows[1:] if len(row) > 2]
    columns = list(zip(*data_rows, strict=False))
    has_dna = any(map(column_types.contains_dna, columns)) or (
        any(map(column_types.is_plain_dna, rows[0][1:])) and any(map(column_types.contains_plain_dna, columns))
    )
    return has_dna and is_delimited_table(source)


def is_delimited_table(source: InputStream) -> bool:
    """Return whether the first lines of `source` form a table."""
    rows = _get_head_cells(source)
    cell_counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(cell_counts.values(), default=0) >= max(
        2, len(rows) * (0.75 if _detect_delimiter(source) == SPACE else 0.4)
    )


def _iter_records(source: InputStream, notices: NoticeList) -> Iterator[TableRecord]:
    delimiter = _detect_delimiter(source)
    if delimiter and delimiter != SPACE:
        records = iter_quoted_records(source, notices, delimiter)
    else:
        records = (TableRecord(number, _split_line(text, delimiter)) for number, text in source.iter_lines())
    clean = lru_cache(1 << 16)(
        lambda cell: unescape_formula(cell.strip())
    )  # names recur, so interning them saves memory
    for line, raw in records:
        cells = list(map(clean, raw))
        if (cells[0].strip(BLANK_CHARACTERS) or "".join(cells).strip(BLANK_CHARACTERS)) and not _is_comment(cells):
            yield TableRecord(line, cells)


def _is_comment(cells: list[str]) -> bool:
    if cells[0][:1].isalnum():
        return False
    is_markdown_rule = len(cells) > 1 and all(map(_MARKDOWN_RULE.fullmatch, cells))
    return (
        is_markdown_rule
        or cells[0].startswith("#q2:")
        or (len(cells) == 1 and cells[0].startswith(("#", "```", "\x1a")))
    )


def _is_data_cell(cell: str) -> bool:
    """Return whether `cell` cannot be a heading."""
    return (
        parsing.is_lineage(cell)
        or cell in TOP_TAXON_RANKS
        or column_types.contains_dna([cell])
        or column_types.is_plain_dna(cell)
        or ("." in cell and is_number(cell))
    )


def _has_familiar_heading(cells: Sequence[str]) -> bool:
    """Return whether `cells` have the heading of an id or of names. In a row of data, `species` is a taxon's rank."""
    if column_types.is_id(cells[0]) or any(map(column_types.is_scientific_name_heading, cells)):
        return True
    has_names = any(cell in TOP_TAXON_RANKS or column_types.is_species_name(cell) for cell in cells)
    return any(map(column_types.is_taxonomic, cells)) and (not has_names or sum(map(column_types.is_rank, cells)) > 1)


def _is_header(first_row: list[str], records: Sequence[TableRecord], data_ids: Sequence[str]) -> bool:
    """Return whether `first_row` differs in form from the `records` below it."""
    if sum(map(column_types.is_rank, first_row)) > 1:
        return True
    if not records or any(map(_is_data_cell, first_row[1:])):
        return False
    if not first_row[0] or all(len(record.cells) == len(first_row) + 1 for record in records):
        return True
    if any(column_types.is_rank(cell) or column_types.is_scientific_name_heading(cell) for cell in first_row):
        # Concatenated files repeat the header, but a `rank` column of data also contains the word `species`.
        records = [record for record in records if record.cells != first_row]
    elif not any(map(column_types.is_taxonomic, first_row)) and (
        first_row[0] in data_ids or _has_names_like_records(first_row, records)
    ):
        return False
    if any(
        cell and record.cells[index : index + 1] == [cell] for record in records for index, cell in enumerate(first_row)
    ):
        return False
    if any(map(column_types.is_scientific_name_heading, first_row)):
        return True
    pattern = get_id_pattern(first_row[0])
    is_same_pattern = "0" in pattern and any(get_id_pattern(record.cells[0]) == pattern for record in records)
    return not is_same_pattern and all(map(is_name, filter(None, first_row[1:2])))


def _has_names_like_records(first_row: list[str], records: Sequence[TableRecord]) -> bool:
    """Return whether a cell of `first_row` implies the same rank as the names below it."""
    columns = zip(*(record.cells for record in records[:20]), strict=False)
    return any(
        (rank := infer_implied_rank([cell])) and rank == infer_implied_rank(column)
        for cell, column in zip(first_row, columns, strict=False)
        if not column_types.is_scientific_name_heading(cell)
    )


def _read_header_and_body(source: InputStream, context: ReadContext) -> tuple[list[str] | None, list[TableRecord], int]:
    """Return the header, the rows, and the number of further rows that the `where` filter rejected."""
    counter = RecordCounter(source, context.notices)
    remaining = counter.count_records(_iter_records(source, context.notices))
    records = list(islice(remaining, _SAMPLED_ROW_COUNT))
    first_rows = [record.cells for record in records[:20]]
    table_indices = [index for index, cells in enumerate(first_rows) if sum(map(bool, cells)) > 1 or not cells[0]]
    if not table_indices:
        raise source.make_error("a taxonomy needs a column of ids, and a lineage column or one column per rank")
    cell_count = Counter(len(record.cells) for record in records).most_common(1)[0][0]
    header_candidates = (index for index in table_indices[:4] if _has_familiar_heading(first_rows[index]))
    # A row of group headings, such as `Taxonomy`, may precede the row that names the ranks.
    start = max(
        (index for index in header_candidates if len(first_rows[index]) >= cell_count - 1),
        key=lambda index: len(set(filter(column_types.is_rank, first_rows[index]))) > 1,
        default=table_indices[0],
    )
    has_header = column_types.is_id(first_rows[start][0]) or _is_header(
        first_rows[start], records[start + 1 :], context.data_ids
    )
    if not has_header:
        start = table_indices[0]
        while start and len(first_rows[start - 1]) > 1 and " " not in first_rows[start - 1][0]:
            start -= 1  # an id with an empty lineage
    titles = format_examples([cells[0] for cells in first_rows[:start]], 2)
    counter.omit_records(start, f"left out above the table: {titles}.")
    header = first_rows[start] if has_header else None
    is_rejected = _make_row_filter(source, context, header or [])
    body, repeated_header_count, filtered_count = [], 0, 0
    for index, record in enumerate(chain(records[start + has_header :], remaining)):
        if record.cells == header:  # of concatenated files
            repeated_header_count += 1
        elif index >= _SAMPLED_ROW_COUNT and is_rejected(record.cells):
            filtered_count += 1
        else:
            body.append(record)
    counter.omit_records(
        repeated_header_count, f"left out {format_count(repeated_header_count, 'repeat', 'repeats')} of the header."
    )
    body = _strip_footer(counter, body)
    counter.verify_count(has_header + len(body) + filtered_count)
    return header, body, filtered_count


def _make_row_filter(source: InputStream, context: ReadContext, headings: list[str]) -> Callable[[list[str]], bool]:
    """Return a test for rows that the `where` filter certainly rejects, so that a subset of a huge table fits in
    memory.
    """
    checks = [
        (headings.index(condition.column), condition)
        for condition in parse_conditions(source, context.options)
        if condition.column in headings
    ]

    def is_rejected(cells: list[str]) -> bool:
        return (
            bool(checks)
            and len(cells) == len(headings)
            and not all("__" in cells[index] or condition.is_match(cells[index]) for index, condition in checks)
        )

    return is_rejected


def _strip_footer(counter: RecordCounter, body: list[TableRecord]) -> list[TableRecord]:
    """Return `body` without a final row of totals, and without lines of text after a blank line."""
    end = len(body)
    while end > 1 and " " in body[end - 1].cells[0] and not any(body[end - 1].cells[1:]):
        end -= 1
    if end < len(body) and (body[end].line == body[end - 1].line + 1 or " " in body[end - 1].cells[0]):
        end = len(body)
    if end > 1:
        label, *cells = body[end - 1].cells
        end -= label.casefold() in SUMMARY_LABELS and all(map(is_number, filter(None, cells)))
    footers = format_examples([record.cells[0] for record in body[end:]], 2)
    counter.omit_records(len(body) - end, f"left out below the table: {footers}.")
    return body[:end]


def _has_unquoted_citation(cells: Sequence[str]) -> bool:
    """Return whether a name in `cells` was split at the comma between its author and its year."""
    return any(
        _YEAR.fullmatch(year) and parse_name(f"{name}, {year}").authors not in ("", year)
        for name, year in pairwise(cells[1:])
    )


def _build_columns(
    source: InputStream, header: list[str] | None, body: list[TableRecord]
) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return the headings and the columns, after validating the cell count of every row in `body`."""
    cell_counts = Counter(len(record.cells) for record in body)
    modal_count = cell_counts.most_common(1)[0][0]
    if header is None:
        header = [""] * max(cell_counts)
    elif (
        modal_count == len(header) + 1
        and header[0]
        and not column_types.is_id(header[0])
        and any(record.cells[-1] for record in body)
        and not _has_unquoted_citation(body[0].cells)
    ):
        header = ["id", *header]
    min_cell_count = max(index for index, heading in enumerate(header) if heading or not index) + 1
    for line, cells in body:
        if len(cells) < min_cell_count or any(cells[len(header) :]):
            cause = f"{quote_excerpt(cells[0])} has {len(cells)} cells, where the header has {len(header)}"
            is_truncated = line == body[-1].line and len(cells) < min_cell_count
            if is_truncated:
                cause += "; the file seems cut off"
            elif _has_unquoted_citation(cells):
                cause += "; put a name that contains a comma in double quotes"
            raise source.make_error(cause, line)
        if len(cells) < len(header):
            cells += [""] * (len(header) - len(cells))
    rows = [record.cells for record in body]
    columns = [tuple(map(itemgetter(index), rows)) for index in range(len(header))]
    used_indices = [index for index, column in enumerate(columns) if header[index] or any(column)]
    return [header[index] for index in used_indices], [columns[index] for index in used_indices]


def _check_last_name(source: InputStream, notices: NoticeList, header: list[str], body: Sequence[TableRecord]) -> None:
    """Raise `InputError` if the file ends within a name, which a row with the same parent shows in full.

    A name with a Latin ending, such as `Alba` after `Albana`, may be complete, and gets only a notice.
    """
    *other_records, (line, cells) = body
    name = cells[-1]
    is_taxonomic = [column_types.is_taxonomic(heading) for heading in ["", "", *header][-2:]]
    if not name[-1:].isalpha() or not (is_taxonomic[-1] or parsing.is_lineage(name)):
        return
    siblings = {other[-1] for _, other in other_records if not is_taxonomic[0] or other[-2:-1] == cells[-2:-1]}
    full_names = [sibling for sibling in siblings if sibling.startswith(name)]
    is_prefix = full_names and all(full[len(name) :][:1].islower() and _WORD.search(full) for full in full_names)
    if not is_prefix or any(block.text.endswith("\n") for block in source.iter_blocks(line)):
        return
    if not name.endswith(_LATIN_ENDINGS):
        cause = f"the file seems cut off within {quote_excerpt(name)}; if that is complete, add a line end after it"
        raise source.make_error(cause, line)
    notices.add(
        f"the file ends without a line end in {quote_excerpt(name)}, which is a prefix of "
        f"{quote_excerpt(min(full_names))}; check that the file is complete."
    )


def read_fields(source: InputStream, context: ReadContext) -> Fields:
    if is_ncbi_dump(source):
        return read_dump_fields(source)
    header, body, filtered_count = _read_header_and_body(source, context)
    if not body:
        raise source.make_error("the taxonomy has a header but no rows")
    _check_last_name(source, context.notices, header or [], body)
    return Fields(
        *_build_columns(source, header, body), [record.line for record in body], filtered_count=filtered_count
    )
