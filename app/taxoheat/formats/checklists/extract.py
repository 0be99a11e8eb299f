"""Extracting the part of a checklist that a project stores."""

from collections.abc import Collection
from functools import cache

from taxoheat.formats.checklists.name_search import ListedName, NameIndex, parse_listed_name
from taxoheat.formats.checklists.name_table import NameTable
from taxoheat.nomenclature.authorship import find_year
from taxoheat.nomenclature.checklist import Checklist, NameUsage
from taxoheat.nomenclature.scientific_name import parse_name

MAX_COMPLETE_NAME_COUNT = 50_000
"""A checklist of up to this many names is stored whole."""
_UNRANKED = ("", "no rank", "clade", "unranked")


def extract_checklist(table: NameTable, names: Collection[str], title: str, path: str) -> Checklist:
    """Return the usages of `names` in `table` with their accepted names and ancestors, or all of a small `table`."""
    builder, index = _UsageBuilder(table), NameIndex(table.names)
    keys = {parse_name(name).key for name in names}
    rows = {row for row in index.find_candidates(keys) if builder.parse_row(row).name.key in keys}
    keys -= {builder.parse_row(row).name.key for row in rows}
    missing = [name for name in sorted(names) if parse_name(name).key in keys]
    similar = index.find_similar_names([name for name in map(parse_name, missing) if name.is_latin])
    if len(table.names) <= MAX_COMPLETE_NAME_COUNT:
        rows = set(range(len(table.names)))
    for row in list(rows):
        rows.update(builder.list_lineage_rows(builder.list_synonym_chain(row)[-1]))
    usages = dict.fromkeys(builder.build_usage(row) for row in sorted(rows) if table.names[row])
    return Checklist(
        title,
        tuple(usages),
        {name: similar.get(parse_name(name).key, "") for name in missing},
        is_complete=len(rows) == len(table.names),
        path=path,
        name_count=len(table.names),
        scope=table.scope,
    )


class _UsageBuilder:
    """Builds the usages of a table's rows, and parses each row at most once."""

    def __init__(self, table: NameTable) -> None:
        self._table = table
        self.parse_row = cache(self._parse_row)
        self._get_lineage = cache(self._build_lineage)

    def _parse_row(self, row: int) -> ListedName:
        return parse_listed_name(self._table.names[row], self._table.authors[row])

    def _get_name(self, row: int) -> str:
        return self.parse_row(row).name.name_without_authors

    def _get_rank(self, row: int) -> str:
        rank = self._table.ranks[row]
        return "" if rank in _UNRANKED else rank.replace("superkingdom", "domain")

    def list_synonym_chain(self, row: int) -> list[int]:
        """Return `row` and the rows that its links lead to, up to an accepted name, a missing link or a cycle."""
        rows = [row]
        while (row := int(self._table.accepted[row])) >= 0 and row not in rows:
            rows.append(row)
        return rows

    def list_lineage_rows(self, row: int) -> list[int]:
        """Return the rows from the root down to `row`."""
        rows: list[int] = []
        while row >= 0 and row not in rows:
            rows.append(row)
            row = int(self._table.parents[row])
        return rows[::-1]

    def _build_lineage(self, row: int) -> tuple[tuple[str, str], ...]:
        rows = self.list_lineage_rows(row)
        return tuple((self._get_rank(item), self._get_name(item)) for item in rows if self._get_rank(item))

    def build_usage(self, row: int) -> NameUsage:
        table, chain = self._table, self.list_synonym_chain(row)
        last = chain[-1]
        is_accepted = table.accepted[last] == last
        has_replacement = is_accepted or (last != row and table.accepted[last] < 0)
        caveat = ""
        if last != row or not is_accepted:
            caveats = (text for item in chain for text in (table.caveats[item], self.parse_row(item).concept) if text)
            caveat = next(caveats, "")
        authors = table.authors[row] or self.parse_row(row).name.authors
        parent = int(table.parents[last])
        return NameUsage(
            name=self._get_name(row),
            accepted=self._get_name(last) if has_replacement else "",
            rank=self._get_rank(last),
            parents=self._get_lineage(parent) if parent != last else (),
            year=find_year(table.get_citation(row)) or find_year(authors),
            type_species=self._get_name(table.types[row]) if table.types[row] >= 0 else "",
            authors=authors,
            caveat=caveat,
        )
