"""Building a taxonomy from the rows of a file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from unicodedata import normalize

from taxoheat.core.messages import Message
from taxoheat.core.unique_names import make_names_unique
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.taxonomies.columns import column_types
from taxoheat.formats.taxonomies.columns.column_mapping import ColumnMapping, describe_mapping
from taxoheat.formats.taxonomies.corrections import apply_taxonomy_options
from taxoheat.formats.taxonomies.lineages import parsing
from taxoheat.formats.taxonomies.lineages.annotations import strip_column_annotations
from taxoheat.formats.taxonomies.normalisation import normalise_lineages
from taxoheat.formats.taxonomies.selection import RowSelection
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.titles import extract_organism

_JOINED_NAMES = re.compile(r"[^\W\d]\s*[,|]\s*[^\W\d]")


def build_table(source: InputStream, context: ReadContext, selection: RowSelection) -> TaxonomyTable:
    """Return the taxonomy in `selection`, with one row per id regardless of its number of markers."""
    fields, mapping = selection.fields, selection.mapping
    _check_ids(source, selection)
    ranks, names, has_stated_ranks = _read_lineages(context, fields, mapping)
    if not ranks and not context.options.ranks:
        if mapping.lineage is not None:
            raise source.make_error("every lineage is empty")
        cause = f"no column holds a rank or a lineage; the columns are {format_examples(fields.names, 12)}"
        raise source.make_error(
            Message(t"{cause}. Give them their roles with {refer_to_option('columns')}"), fields.get_line_number(0)
        )
    ids, rows = _find_first_rows(selection.ids)
    metadata = _build_metadata(selection, ids, rows)
    headings = make_names_unique([*ranks, *metadata])
    lineage_rows = tuple(names) if len(ids) == len(names) else tuple(names[row] for row in rows)
    other_columns = dict(zip(headings[len(ranks) :], metadata.values(), strict=True))
    table = apply_taxonomy_options(
        source,
        context,
        TaxonomyTable(ids, tuple(headings[: len(ranks)]), lineage_rows, other_columns),
        selection.detected,
    )
    if not has_stated_ranks or not _is_self_describing(fields, mapping):
        context.notices.add(describe_mapping(fields, mapping, table.ranks))
    return table


def _check_ids(source: InputStream, selection: RowSelection) -> None:
    if all("\t" in name for name in selection.ids) and not column_types.find_exported_rank_columns(
        selection.fields.headings
    ):
        cause = (
            f"every id holds a tab, as {quote_excerpt(selection.ids[0])} does, so a spreadsheet may have split the rows"
        )
        hint = "give the original file, or split its columns at the tabs"
        raise source.make_error(f"{cause} wrongly; {hint}", selection.fields.get_line_number(0))


def _is_self_describing(fields: Fields, mapping: ColumnMapping) -> bool:
    """Return whether the headings identify every column, so that nothing in `mapping` was inferred."""
    if mapping.ids != [0] or column_types.is_taxonomic(fields.headings[0]):
        return False
    if column_types.find_exported_rank_columns(fields.headings):
        return True
    other_columns = set(range(1, len(fields.columns))) - set(mapping.taxonomic_columns)
    ranks_are_headed = all(column_types.is_taxonomic(fields.headings[index]) for index in mapping.ranks)
    return ranks_are_headed and all(column_types.is_metadata(fields.headings[index]) for index in other_columns)


def _read_lineages(
    context: ReadContext, fields: Fields, mapping: ColumnMapping
) -> tuple[tuple[str, ...], list[Lineage], bool]:
    """Return the ranks, each row's lineage, and whether any lineage strings stated their ranks."""
    is_exported = bool(column_types.find_exported_rank_columns(fields.headings))
    ranks, has_stated_ranks = tuple(mapping.ranks.values()), True
    cells = [
        fields.columns[index] if is_exported else strip_column_annotations(fields.columns[index])
        for index in mapping.ranks
    ]
    names: list[Lineage] = list(zip(*cells, strict=True)) if cells else [()] * len(fields)
    is_abridged = _is_name_column_abridged(fields, mapping)
    if mapping.lineage is not None:
        texts = fields.columns[mapping.lineage]
        if is_abridged:
            texts = [extract_organism(text) or text for text in texts]
        lineage_ranks, parsed, has_stated_ranks = parsing.parse_lineages(texts, context.options.ranks)
        if ranks and is_abridged:
            lineage_ranks, parsed = _select_missing_ranks(lineage_ranks, parsed, ranks)
        ranks, names = _merge_rank_columns(lineage_ranks, parsed, ranks, names)
    elif (
        len(cells) == 1
        and not is_exported
        and column_types.compute_match_fraction(cells[0], _JOINED_NAMES.search) > 0.5
    ):
        joined = next(filter(_JOINED_NAMES.search, cells[0]))
        context.notices.add(
            f"{quote_excerpt(joined)} was read as one name; in a lineage, put semicolons between the names."
        )
    if ranks and not is_exported:
        has_lineage_strings = mapping.lineage is not None and not is_abridged
        fill_down = bool(cells) and not (has_lineage_strings or fields.is_from_headers)
        names, notices = normalise_lineages(names, fill_down=fill_down)
        for notice in notices:
            context.notices.add(notice)
    # Pasted names contain no-break spaces and decomposed accents, which would create two taxa that look identical.
    normalised = {
        lineage: lineage if "".join(lineage).isascii() else _normalise_unicode(lineage) for lineage in set(names)
    }
    if ranks and not any(map(any, normalised)):
        context.notices.add("every lineage is empty.")
    return ranks, [normalised[lineage] for lineage in names], has_stated_ranks


def _is_name_column_abridged(fields: Fields, mapping: ColumnMapping) -> bool:
    """Return whether a table's lineage column has names of which only genus and species are read."""
    if mapping.lineage is None or fields.is_from_headers:
        return False
    is_organism = column_types.is_organism_heading(fields.headings[mapping.lineage])
    has_lineages = column_types.compute_match_fraction(fields.columns[mapping.lineage], parsing.is_lineage) > 0.5
    return (
        (is_organism or bool(mapping.ranks))
        and not has_lineages
        and (column_types.compute_match_fraction(fields.columns[mapping.lineage], column_types.is_species_name) > 0)
    )


def _select_missing_ranks(
    ranks: Sequence[str], lineages: Sequence[Lineage], column_ranks: Sequence[str]
) -> tuple[tuple[str, ...], list[Lineage]]:
    """Return the genus and the species of `lineages`, unless `column_ranks` include them."""
    missing_ranks = {"genus", "species"} - set(map(column_types.get_heading_key, column_ranks))
    is_selected = [rank in missing_ranks for rank in ranks]
    return tuple(compress(ranks, is_selected)), [tuple(compress(lineage, is_selected)) for lineage in lineages]


def _normalise_unicode(lineage: Lineage) -> Lineage:
    return tuple(normalize("NFC", name).replace("\xa0", " ") for name in lineage)


def _merge_rank_columns(
    ranks: Sequence[str], names: list[Lineage], added_ranks: Sequence[str], added: Sequence[Lineage]
) -> tuple[tuple[str, ...], list[Lineage]]:
    """Merge the lineages `names` with the columns `added`. An added rank goes above the first lower one, or
    else last.
    """
    if not added_ranks:
        return tuple(ranks), names
    all_ranks = [*ranks, *added_ranks]
    order = list(range(len(ranks)))
    for index, rank in enumerate(added_ranks, len(ranks)):
        level = column_types.get_rank_level(rank)
        lower = (
            position
            for position, rank_index in enumerate(order)
            if level and (column_types.get_rank_level(all_ranks[rank_index]) or 0) > level
        )
        order.insert(next(lower, len(order)), index)
    rows = (first + second for first, second in zip(names, added, strict=True))
    return tuple(all_ranks[index] for index in order), [tuple(row[index] for index in order) for row in rows]


def _find_first_rows(ids: Sequence[str]) -> tuple[tuple[str, ...], Sequence[int]]:
    """Return the distinct `ids`, and the row of the first occurrence of each."""
    first: dict[str, int] = {}
    for row, name in enumerate(ids):
        first.setdefault(name, row)
    return tuple(first), list(first.values())


def _build_metadata(selection: RowSelection, ids: Sequence[str], rows: Sequence[int]) -> dict[str, tuple[str, ...]]:
    """Return the columns that are neither id nor rank.

    One that differs between a specimen's markers is split by marker.
    """
    fields, mapping = selection.fields, selection.mapping
    used = set(mapping.ranks if _is_name_column_abridged(fields, mapping) else mapping.taxonomic_columns)
    if len(mapping.ids) == 1 and (
        not mapping.is_inferred_by_join or list(fields.columns[mapping.ids[0]]) == selection.ids
    ):
        used.add(mapping.ids[0])
    metadata_names = {index: name for index, name in enumerate(fields.names) if index not in used}
    # An export's ids have the heading `id`, so no other column may use it.
    metadata_names = {index: "original_id" if name == "id" else name for index, name in metadata_names.items()}
    if len(ids) == len(fields):
        return {name: tuple(fields.columns[index]) for index, name in metadata_names.items()}
    by_marker: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (name, marker) in enumerate(zip(selection.ids, selection.markers, strict=True)):
        by_marker[marker][name] = row
    metadata = {}
    for index, heading in metadata_names.items():
        column = fields.columns[index]
        if index not in mapping.sequences and len(set(zip(selection.ids, column, strict=True))) == len(ids):
            metadata[heading] = tuple(column[row] for row in rows)
        elif index != mapping.marker:
            for marker, row_by_id in by_marker.items():
                cells = tuple(column[row_by_id[name]] if name in row_by_id else "" for name in ids)
                if any(map(column_types.is_filled, cells)):
                    metadata[f"{heading} ({marker or 'no marker'})"] = cells
    return metadata
