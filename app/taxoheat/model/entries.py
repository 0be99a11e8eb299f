"""The entries that are classified: their ids, their lineages as loaded, and their metadata."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Lineage, Taxonomy, map_rank_indices, select_ranks
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, NameRule
from taxoheat.nomenclature.scientific_name import parse_taxon

_DESCRIPTION_COLUMNS = ("organism", "organism_name", "scientificname", "name", "description", "species", "strain")


def normalise_heading(name: str) -> str:
    """Return `name` case-folded and with underscores for spaces, for comparing column headings."""
    return name.casefold().replace(" ", "_")


@dataclass(frozen=True, eq=False)
class TaxonomyTable:
    """The rows of a taxonomy file, in file order. `columns` holds the columns that are neither the id nor a rank.

    `former_names` maps an id to the (rank name, former name) pairs of its taxa.
    """

    ids: tuple[str, ...]
    ranks: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    rule: NameRule = DEFAULT_RULE
    former_names: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)

    def with_ranks(self, ranks: tuple[str, ...]) -> TaxonomyTable:
        """Return a copy with exactly `ranks`. A new rank has no names."""
        if ranks == self.ranks:
            return self
        rank_indices = map_rank_indices(ranks, self.ranks)
        converted_lineages = {lineage: select_ranks(lineage, rank_indices) for lineage in set(self.lineages)}
        return replace(self, ranks=ranks, lineages=tuple(map(converted_lineages.__getitem__, self.lineages)))

    def get_subset(self, rows: Sequence[int]) -> TaxonomyTable:
        ids = tuple(self.ids[row] for row in rows)
        lineages = tuple(self.lineages[row] for row in rows)
        columns = {name: tuple(cells[row] for row in rows) for name, cells in self.columns.items()}
        return replace(self, ids=ids, lineages=lineages, columns=columns)

    def get_head(self, row_count: int, column_count: int) -> TaxonomyTable:
        """Return the first `row_count` rows, with the first `column_count` metadata columns."""
        columns = {name: cells[:row_count] for name, cells in islice(self.columns.items(), column_count)}
        return replace(self, ids=self.ids[:row_count], lineages=self.lineages[:row_count], columns=columns)

    def concatenate_rows(self, other: TaxonomyTable) -> TaxonomyTable:
        """Return these rows and then those of `other`. Ranks and columns are matched by name; new ones are appended."""
        ranks = tuple(dict.fromkeys(self.ranks + other.ranks))
        lineages = self.with_ranks(ranks).lineages + other.with_ranks(ranks).lineages
        columns = {name: self._get_cells(name) + other._get_cells(name) for name in {**self.columns, **other.columns}}
        former_names = {**other.former_names, **self.former_names}
        return TaxonomyTable(self.ids + other.ids, ranks, lineages, columns, self.rule | other.rule, former_names)

    def _get_cells(self, column: str) -> tuple[str, ...]:
        return self.columns.get(column) or ("",) * len(self.ids)

    def build_taxonomy(self, rows: Indices) -> Taxonomy:
        """Return the taxonomy of entries that have these `rows`. A row of -1 gives an unnamed entry."""
        unnamed = ("",) * len(self.ranks)
        return Taxonomy(self.ranks, (self.lineages[row] if row >= 0 else unnamed for row in rows), self.rule)


@dataclass(frozen=True, eq=False)
class Entries:
    """The entries, as indices into `ids`. `rows`, of shape (entries,), has each entry's row in `table`, or -1.

    `corrections` holds the cells that the curator has changed, by column and entry. It may add columns.
    """

    ids: tuple[str, ...]
    table: TaxonomyTable
    rows: Indices
    corrections: Mapping[str, Mapping[int, str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index_by_id(self) -> dict[str, int]:
        """The entry index of each id."""
        return {entry_id: entry for entry, entry_id in enumerate(self.ids)}

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The taxonomy of the lineages in `table`."""
        return self.table.build_taxonomy(self.rows)

    @cached_property
    def table_order(self) -> Indices:
        """The entries in the order of the taxonomy file, then those that have no row in it."""
        return np.argsort(np.where(self.rows < 0, len(self.table.ids), self.rows), kind="stable")

    @property
    def description_column(self) -> str | None:
        return self.find_column_name(_DESCRIPTION_COLUMNS)

    @cached_property
    def descriptions(self) -> list[str]:
        """The text to display beside each id, from a column such as `organism`."""
        name = self.description_column
        return self.get_column(name) if name else [""] * len(self.rows)

    def format_label(self, entry: int) -> str:
        """Return the id of `entry`, prefixed by its description, or else by its species as loaded if that is unique."""
        name = self.descriptions[entry] or self._unique_species.get(entry)
        return " · ".join(filter(None, (name, self.ids[entry])))

    @cached_property
    def _unique_species(self) -> dict[int, str]:
        taxonomy, rank = self.taxonomy, find_rank_index("species", self.table.ranks)
        if rank == len(taxonomy.ranks):
            return {}
        singletons = np.flatnonzero(taxonomy.count_members(rank)[taxonomy.node_codes[rank]] == 1)
        names = {entry: parse_taxon(taxonomy.paths[entry][: rank + 1]) for entry in singletons.tolist()}
        return {entry: name.canonical for entry, name in names.items() if name.binomial}

    @property
    def column_names(self) -> list[str]:
        return list({**self.table.columns, **self.corrections})

    def find_column_name(self, candidate_names: Iterable[str]) -> str | None:
        """Return the first column that matches one of `candidate_names`, ignoring case and spacing, or None."""
        names_by_key = {normalise_heading(name): name for name in self.column_names}
        return next((names_by_key[key] for key in map(normalise_heading, candidate_names) if key in names_by_key), None)

    def get_column(self, name: str) -> list[str]:
        """Return each entry's cell in the column `name`, one of `column_names`, with the corrections applied."""
        table_cells = self.table.columns.get(name)
        cells = (
            [table_cells[row] if row >= 0 else "" for row in self.rows.tolist()] if table_cells else [""] * len(self)
        )
        for entry, cell in self.corrections.get(name, {}).items():
            cells[entry] = cell
        return cells
