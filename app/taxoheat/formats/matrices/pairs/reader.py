"""A pair list: two ids and a value on each line, as mothur, Mash, FastANI, skani, BLAST and snp-dists write it.

A header, a row number before the ids, and further columns are allowed. A pair may be listed in one direction or both.
An omitted pair was beyond the cutoff or had no hit, and is too far to measure. The exception is a list of queries
against references, in which two queries, or two references, were never compared and are unknown. The pairs
that are missing from a list that was cut off are also unknown.
"""

from collections import Counter
from unicodedata import normalize

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.matrices.grid import reject_multiline_cells
from taxoheat.formats.matrices.pairs import alignment_coverage, column_headings, truncation
from taxoheat.formats.matrices.pairs.alignment_coverage import MIN_COVERAGE, MIN_SPECIES_COVERAGE, SPECIES_IDENTITY
from taxoheat.formats.matrices.pairs.blocks import PairBlock, PairColumns, read_pair_blocks
from taxoheat.formats.matrices.pairs.layout import PairLayout, find_layout, find_sequence_name_columns
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import DIAGONAL_VALUES, refer_to_option, require_name_index
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.text.cells import format_examples, quote_excerpt, split_cells, unescape_formula
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.distances import iter_upper_tiles

_TOOL_HEADERS = frozendict(
    {
        "Mash": ("reference", "query", "distance", "p-value", "shared hashes"),
        "FastANI": column_headings.FASTANI_HEADER,
        "BLAST": column_headings.BLAST_HEADER,
        "BLAST in part": column_headings.BLAST_HEADER[:4],
    }
)


def read_pair_list(source: InputStream, context: ReadContext) -> ParsedContent[RawMatrix]:
    return read_with_layout(source, context, find_layout(source))


def read_with_layout(source: InputStream, context: ReadContext, layout: PairLayout) -> ParsedContent[RawMatrix]:
    preamble = source.head[: layout.start]
    reject_multiline_cells(
        source, preamble[-1:], layout.delimiter
    )  # otherwise half a pair would be mistaken for a title
    title = [line for line in preamble if split_cells(line.text, layout.delimiter) != layout.header]
    if title and not layout.has_comments:
        context.notices.add(f"left out above the pairs: {format_examples([line.text.strip() for line in title], 2)}.")
    headings = _get_headings(layout)
    numeric_columns = _list_numeric_columns(layout)
    columns = _select_columns(source, context, layout, headings, numeric_columns)
    value_columns = [headings[column] for column in numeric_columns]
    detected = DetectedFormat(value_columns=value_columns, value_column=headings[columns.value_column])
    with attach_format(detected):
        return ParsedContent(_read_pairs(source, context, layout, columns, detected.value_column), detected)


def _read_pairs(
    source: InputStream, context: ReadContext, layout: PairLayout, columns: PairColumns, value_heading: str
) -> RawMatrix:
    names, blocks = read_pair_blocks(source, context.notices, columns, source.head[layout.start].number)
    ids = list(map(unescape_formula, names))
    _report_similar_ids(context.notices, ids)
    file_blocks, are_hits = blocks, alignment_coverage.are_hits(columns.extents)
    if are_hits:
        _reject_fractional_sites(source, blocks)
        hit_count = sum(len(pairs.values) for pairs in blocks)
        blocks = [alignment_coverage.merge_hits(blocks, len(ids))]
        if hit_count > len(blocks[0].values):
            context.notices.add("a pair with several hits got their mean identity, weighted by length.")
    kind = context.options.values or _infer_kind_from_heading(value_heading, blocks)
    values, is_listed = _build_square(source, context.notices, ids, blocks)
    no_hits = _find_no_hits(blocks, kind)
    is_listed[*no_hits] = False
    low_coverage, partial_matches = _find_poorly_covered(blocks, kind)
    values[*low_coverage] = values[*partial_matches] = np.nan
    for rows, other_rows in iter_upper_tiles(len(ids)):  # a pair that is listed once applies to both directions
        tile, transposed = values[rows, other_rows], values[other_rows, rows].T
        np.copyto(tile, transposed, where=np.isnan(tile))
        np.copyto(transposed, tile, where=np.isnan(transposed))
    is_far = _find_omitted_pairs(is_listed, kind)
    if is_far.any():
        is_absent = is_far.copy() if no_hits.size else is_far
        is_absent[*no_hits] = is_absent[*no_hits[::-1]] = False
        if truncation.is_truncated(file_blocks, values, is_absent, kind, are_hits):
            is_far &= ~is_absent
            context.notices.add(
                "the list seems cut off, since a distance threshold does not explain which pairs are missing. "
                "They count as unknown; check that the file is complete."
            )
    if far_count := np.count_nonzero(is_far) // 2:
        context.notices.add(f"{far_count:,} pairs are not in the list, and count as too far to measure.")
    _apply_coverage(context.notices, values, is_far, low_coverage, partial_matches)
    return RawMatrix(ids, values, kind=kind, is_far=is_far if is_far.any() else None)


def _get_headings(layout: PairLayout) -> list[str]:
    """Return a heading for each column: the file's, the default of the tool that wrote it, or the column number."""
    column_count = max(map(len, layout.rows))
    header = layout.header
    if len(header) == column_count - 1 and layout.id_columns[0]:  # R writes no heading above the row numbers
        header = ["", *header]
    if layout.tool and not any(map(column_headings.is_measure, header)):
        header = [""] * layout.id_columns[0] + list(_TOOL_HEADERS[layout.tool])
    padded = [*header, *[""] * column_count][:column_count]
    return [heading or str(number) for number, heading in enumerate(padded, 1)]


def _list_numeric_columns(layout: PairLayout) -> list[int]:
    if layout.value_column > layout.id_columns[1] and layout.value_column == layout.id_columns[0] + 2:
        return [column for column in layout.numeric_columns if column > layout.id_columns[1]]  # not the row numbers
    return layout.numeric_columns


def _select_columns(
    source: InputStream, context: ReadContext, layout: PairLayout, headings: list[str], numeric_columns: list[int]
) -> PairColumns:
    value = _select_value_column(source, context, layout, headings, numeric_columns)
    extents = {}
    if column_headings.is_local_identity(headings[value]):
        extents = column_headings.find_extent_columns(
            headings, [column for column in numeric_columns if column != value]
        )
    if layout.tool == "FastANI" and not extents:  # user-supplied headings
        extents = {"matched_fragments": layout.value_column + 1, "query_fragments": layout.value_column + 2}
    names = find_sequence_name_columns(layout)
    if names:
        context.notices.add(
            f"the ids are those in {quote_excerpt(headings[names[0]])} and {quote_excerpt(headings[names[1]])}."
        )
    ids = names or layout.id_columns
    return PairColumns(
        layout.delimiter, ids, value, extents, len(layout.rows[0]), layout.header, layout.has_comments, bool(names)
    )


def _select_value_column(
    source: InputStream, context: ReadContext, layout: PairLayout, headings: list[str], numeric_columns: list[int]
) -> int:
    requested = context.options.value_column
    candidates = column_headings.find_value_columns(headings, numeric_columns) or [layout.value_column]
    value = (
        require_name_index(source, requested, headings, refer_to_option("value_column")) if requested else candidates[0]
    )
    numeric_headings = [headings[column] for column in numeric_columns]
    if requested and value not in numeric_columns:
        raise source.make_error(
            f"the column {quote_excerpt(headings[value])} holds no numbers; these do: "
            f"{format_examples(numeric_headings, 30)}"
        )
    if len(numeric_columns) > 1 and not requested:
        alternatives = [headings[column] for column in candidates[1:] if not layout.tool]
        hint = (
            Message(t" {refer_to_option('value_column')} picks another, such as {format_examples(alternatives)}.")
            if alternatives
            else ""
        )
        context.notices.add(Message(t"the values are those in the column {quote_excerpt(headings[value])}.{hint}"))
    return value


def _reject_fractional_sites(source: InputStream, blocks: list[PairBlock]) -> None:
    for pairs in blocks:
        for role in ("query_end", "subject_end"):
            is_fraction = np.modf(pairs.extents.get(role, np.zeros(1)))[0] > 0
            if is_fraction.any():
                cause = "a position in a sequence is not a whole number; save the file without thousands separators"
                raise source.make_error(cause, pairs.lines[int(is_fraction.argmax())])


def _build_square(
    source: InputStream, notices: NoticeList, ids: list[str], blocks: list[PairBlock]
) -> tuple[DistanceArray, Mask]:
    """Return the (entries, entries) values, with NaN for unlisted pairs, and the mask of the listed cells."""
    values = np.full((len(ids), len(ids)), np.nan, np.float32)
    is_listed = np.zeros(values.shape, bool)
    for pairs in blocks:
        cells = pairs.get_flat_indices(len(ids))
        values.ravel()[cells] = pairs.values
        is_listed.ravel()[cells] = True
    if np.count_nonzero(is_listed) < sum(len(pairs.values) for pairs in blocks):
        _reject_conflicts(source, ids, blocks, values)
        notices.add("pairs that are listed twice with one value were read once.")
    return values, is_listed


def _reject_conflicts(source: InputStream, ids: list[str], blocks: list[PairBlock], values: DistanceArray) -> None:
    """Raise `InputError` if a pair is listed with different values. `values` contains the last value of each pair."""
    for pairs in blocks:
        cells = pairs.get_flat_indices(len(ids))
        stored = values.take(cells)
        differs = (stored != pairs.values) & ~(np.isnan(stored) & np.isnan(pairs.values))
        if not differs.any():
            continue
        index = int(differs.argmax())
        occurrences = (
            (block, np.flatnonzero(block.get_flat_indices(len(ids)) == cells[index])) for block in reversed(blocks)
        )
        last_line = next(block.lines[int(indices[-1])] for block, indices in occurrences if len(indices))
        pair = " against ".join(quote_excerpt(ids[code]) for code in pairs.id_codes[:, index])
        cause = f"{pair} has different values in lines {pairs.lines[index]} and {last_line}"
        hint = "If these are BLAST's hits, add a header that names the columns, or use its format 7"
        raise source.make_error(f"{cause}. {hint}", pairs.lines[index])


def _report_similar_ids(notices: NoticeList, ids: list[str]) -> None:
    """Add a notice of near-identical `ids`: a typo in one line creates an entry that is far from all others."""
    keys = [normalize("NFKC", name).casefold().rstrip(".") for name in ids]
    counts = Counter(keys)
    similar_ids = sorted(name for name, key in zip(ids, keys, strict=True) if counts[key] > 1)
    if similar_ids:
        notices.add(f"these ids look alike, and are separate entries: {format_examples(similar_ids, 10)}.")


def _infer_kind_from_heading(heading: str, blocks: list[PairBlock]) -> str | None:
    if column_headings.is_similarity(heading):
        return "percent" if any((pairs.values > 1).any() for pairs in blocks) else "fraction"
    return "distance" if column_headings.is_distance(heading) else None


def _find_poorly_covered(blocks: list[PairBlock], kind: str | None) -> tuple[Indices, Indices]:
    """Return two (2, pairs) arrays of id indices.

    The first has the pairs below `MIN_COVERAGE`. The second has the other pairs that reach `SPECIES_IDENTITY` but are
    below `MIN_SPECIES_COVERAGE`.
    """
    low_coverage, partial_matches = [blocks[0].id_codes[:, :0]], [blocks[0].id_codes[:, :0]]
    coverages = alignment_coverage.compute_coverages(blocks)
    if coverages and kind in ("percent", "fraction"):
        for pairs, coverage in zip(blocks, coverages, strict=True):
            is_pair = pairs.id_codes[0] != pairs.id_codes[1]
            is_low = coverage < MIN_COVERAGE
            is_partial = (coverage < MIN_SPECIES_COVERAGE) & (pairs.values >= SPECIES_IDENTITY * DIAGONAL_VALUES[kind])
            low_coverage.append(pairs.id_codes[:, is_pair & is_low])
            partial_matches.append(pairs.id_codes[:, is_pair & is_partial & ~is_low])
    return np.hstack(low_coverage, dtype=np.intp), np.hstack(partial_matches, dtype=np.intp)


def _apply_coverage(
    notices: NoticeList, values: DistanceArray, is_far: Mask, low_coverage: Indices, partial_matches: Indices
) -> None:
    """Mark the `low_coverage` pairs in `is_far`. A pair with enough coverage in its other direction keeps that
    value.
    """

    def select_missing(id_codes: Indices) -> Indices:
        return np.unique(np.sort(id_codes[:, np.isnan(values[*id_codes])], axis=0), axis=1)

    low_coverage, partial_matches = select_missing(low_coverage), select_missing(partial_matches)
    is_far[*low_coverage] = is_far[*low_coverage[::-1]] = True
    is_far[*partial_matches] = is_far[*partial_matches[::-1]] = False
    far_count = np.count_nonzero(is_far[*low_coverage])
    if far_count:
        notices.add(
            f"{far_count:,} pairs align over less than {MIN_COVERAGE:.0%} of the shorter sequence, "
            "and count as too far to measure."
        )
    if partial_matches.size:
        notices.add(
            f"{partial_matches.shape[1]:,} pairs have {SPECIES_IDENTITY:.0%} identity or more over less than "
            f"{MIN_SPECIES_COVERAGE:.0%} of the shorter sequence, and count as unknown."
        )


def _find_no_hits(blocks: list[PairBlock], kind: str | None) -> Indices:
    """Return the (2, pairs) id indices of the pairs whose percent identity is listed as NA."""
    id_codes = (pairs.id_codes[:, np.isnan(pairs.values)] for pairs in blocks if kind == "percent")
    return np.hstack([blocks[0].id_codes[:, :0], *id_codes], dtype=np.intp)


def _find_omitted_pairs(is_listed: Mask, kind: str | None) -> Mask:
    """Return the mask of the pairs that were compared but are not in the list. It overwrites `is_listed`."""
    is_first, is_second = is_listed.any(axis=1), is_listed.any(axis=0)
    # With as many pairs as entries, a list that has no id in both columns is no triangle with a threshold.
    is_dense = np.count_nonzero(is_listed) > min(is_first.sum() * is_second.sum() / 2, len(is_listed) - 1)
    is_two_sided = is_listed.diagonal().any() or (not (is_first & is_second).any() and (is_dense or kind == "percent"))
    is_far = is_listed
    for rows, columns in iter_upper_tiles(len(is_far)):
        is_absent = ~(is_listed[rows, columns] | is_listed[columns, rows].T)
        is_far[rows, columns], is_far[columns, rows] = is_absent, is_absent.T
    np.fill_diagonal(is_far, False)
    if is_two_sided:
        for side in (is_first & ~is_second, is_second & ~is_first):
            is_far[np.ix_(side, side)] = False
    return is_far
