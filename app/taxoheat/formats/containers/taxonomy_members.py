"""Reading a taxonomy that is split over the members of an archive."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import batched

from taxoheat.core.messages import Message
from taxoheat.formats.containers.releases import are_alternative_clusterings
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.parsing import ReadResult
from taxoheat.formats.taxonomies.columns.column_types import get_rank_level
from taxoheat.formats.taxonomies.join import count_matches
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.ranks import match_ranks

type _NamedLineage = dict[str, str]
"""The name at each rank that has one."""


def _get_table(result: ReadResult) -> TaxonomyTable:
    assert isinstance(result.content, TaxonomyTable)
    return result.content


def merge_taxonomies(archive: InputStream, results: Sequence[ReadResult], data_ids: Sequence[str]) -> ReadResult:
    """Return the union of the tables in `results`. Its `files` are those that contributed rows.

    A table that adds no id is an alternative, and is omitted. Raise `InputError` if one that adds ids contradicts
    another. An id that is in several tables gets the names and cells of all of them.
    """
    id_set = set(data_ids)
    if are_alternative_clusterings(result.files[0].name for result in results):
        return max(results, key=lambda result: count_matches(data_ids, _get_table(result).ids))
    # A table of the data takes precedence over one of other entries.
    matching = [result for result in results if not id_set.isdisjoint(_get_table(result).ids)]
    owners: dict[str, tuple[ReadResult, _NamedLineage]] = {}
    used, tables = list[ReadResult](), list[TaxonomyTable]()
    for result in dict.fromkeys([*matching, *results]):
        table = _adopt_rank_names(_get_table(result), tables)
        new_rows = [row for row, name in enumerate(table.ids) if name not in owners]
        has_shared_ids = len(new_rows) < len(table.ids)
        adds_data_ids = not matching or any(table.ids[row] in id_set for row in new_rows)
        is_unrelated = bool(tables) and set(table.ranks).isdisjoint(tables[0].ranks)
        if not new_rows or is_unrelated or (has_shared_ids and not adds_data_ids):
            continue
        for name, lineage in zip(table.ids, table.lineages, strict=True):
            names = {rank: taxon for rank, taxon in zip(table.ranks, lineage, strict=True) if taxon}
            owner, owner_names = owners.setdefault(name, (result, names))
            if any(owner_names.get(rank, taxon) != taxon for rank, taxon in names.items()):
                files = f"{quote_excerpt(owner.files[0].name)} and {quote_excerpt(result.files[0].name)}"
                cause = f"the id {quote_excerpt(name)} has different lineages in {files}"
                raise archive.make_error(Message(t"{cause}; read one with {refer_to_option('sheet')}"))
            owner_names.update(names)
        used.append(result)
        tables.append(table)
    notices = tuple(dict.fromkeys(notice for result in used for notice in result.notices))
    return ReadResult(
        _merge_repeated_rows(_concatenate_tables(tables)),
        notices,
        files=[result.files[0] for result in used],
        detected=used[0].detected,
    )


def _adopt_rank_names(table: TaxonomyTable, others: list[TaxonomyTable]) -> TaxonomyTable:
    """Return `table` with the names that `others` have for its ranks, such as `domain` for `Superkingdom`."""
    known_ranks = list(dict.fromkeys(rank for other in others for rank in other.ranks))
    if {rank.casefold() for rank in known_ranks}.isdisjoint(rank.casefold() for rank in table.ranks):
        return table
    matches = zip(table.ranks, match_ranks(known_ranks, table.ranks), strict=True)
    return replace(table, ranks=tuple(rank if index is None else known_ranks[index] for rank, index in matches))


def _merge_repeated_rows(table: TaxonomyTable) -> TaxonomyTable:
    """Return `table` with one row per id, which has the first non-empty cell of each rank and column."""
    rows_by_id: dict[str, list[int]] = {}
    for row, entry_id in enumerate(table.ids):
        rows_by_id.setdefault(entry_id, []).append(row)
    if len(rows_by_id) == len(table.ids):
        return table

    def merge_cells(cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(next((cells[row] for row in rows if cells[row]), "") for rows in rows_by_id.values())

    lineages = tuple(zip(*map(merge_cells, zip(*table.lineages, strict=True)), strict=True))
    columns = {name: merge_cells(cells) for name, cells in table.columns.items()}
    return replace(table, ids=tuple(rows_by_id), lineages=lineages, columns=columns)


def _concatenate_tables(tables: list[TaxonomyTable]) -> TaxonomyTable:
    if len(tables) == 1:
        return tables[0]
    by_rank_count = sorted(tables, key=lambda table: -len(table.ranks))
    ranks = list(dict.fromkeys(rank for table in by_rank_count for rank in table.ranks))
    if len(ranks) > len(by_rank_count[0].ranks) and None not in map(get_rank_level, ranks):
        ranks.sort(key=lambda rank: get_rank_level(rank) or 0)
    while len(tables) > 1:  # in pairs, so that each row is copied a logarithmic number of times
        tables = [reduce(TaxonomyTable.concatenate_rows, pair) for pair in batched(tables, 2, strict=False)]
    return tables[0].with_ranks(tuple(ranks))
