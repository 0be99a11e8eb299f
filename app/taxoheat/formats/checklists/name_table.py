"""A whole checklist as linked rows: the common output of all checklist readers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from taxoheat.core.arrays import Indices
from taxoheat.formats.checklists.name_search import StringArray, group_rows_by_key
from taxoheat.nomenclature.ranks import STANDARD_RANKS
from taxoheat.nomenclature.scientific_name import parse_name

CLASSIFICATION_RANKS = STANDARD_RANKS[:-1]
"""The ranks that a table may have as columns, from the top."""


@dataclass(frozen=True)
class NameTable:
    """Each array has the shape (names,). A link is the number of another row, or -1.

    Attributes
    ----------
    names : the texts as given, which may include the authors
    accepted : the row itself for an accepted name, the link of a synonym, or -1 for another name without a link
    caveats : the status of a name that is not accepted, if it has no link or its link is not certain; otherwise ""
    types : the link from a genus to its type species
    get_citation : returns a row's year of publication, or a text that contains it, if `authors` may lack it
    scope : a taxon without a row, or a code of nomenclature, that covers all names; or ""
    """

    names: StringArray
    authors: StringArray
    ranks: StringArray
    parents: Indices
    accepted: Indices
    caveats: StringArray
    types: Indices
    get_citation: Callable[[int], str] = lambda row: ""
    scope: str = ""


def to_string_array(column: pd.Series) -> StringArray:
    return column.to_numpy(dtype=object, copy=True)


def make_empty_strings(row_count: int) -> StringArray:
    return np.full(row_count, "", object)


def make_empty_links(row_count: int) -> Indices:
    return np.full(row_count, -1, np.intp)


def find_linked_rows(links: pd.Series, ids: pd.Series) -> Indices:
    """Return, for each of `links`, the index of its first occurrence in `ids`, or -1."""
    index = pd.Index(ids)
    if ids.dtype.kind == "i" and index.is_unique:
        return index.get_indexer(pd.Index(links))
    rows = np.flatnonzero(~ids.duplicated() & (ids != ""))
    return np.append(rows, -1)[index[rows].get_indexer(pd.Index(links))]


def with_classification(table: NameTable, columns: pd.DataFrame) -> NameTable:
    """Return `table` with each parentless name, except linked synonyms, linked to the parent in its rank `columns`.

    Rows are added for taxa that have none.
    """
    row_count = len(table.names)
    ranks = [rank for rank in CLASSIFICATION_RANKS if rank in columns and columns[rank].any()]
    lineages = columns[ranks].to_numpy()
    is_accepted = table.accepted == np.arange(row_count)
    orphans = np.flatnonzero((is_accepted | (table.accepted < 0)) & (table.parents < 0))
    higher_rows = np.flatnonzero(is_accepted & pd.Series(table.ranks).isin(ranks))
    keys = {name: parse_name(name).key for name in pd.unique(lineages[orphans].ravel()) if name}
    rows_by_key = group_rows_by_key(table.names[higher_rows], table.authors[higher_rows], set(keys.values()))
    parents = table.parents.tolist()
    added: list[tuple[str, str]] = []
    taxa: dict[tuple[int, str, int], int] = {}

    def find_or_add_taxon(lineage: list[str], level: int, parent: int) -> int:
        # A row whose own columns name other ancestors is a homonym.
        matches = [
            row
            for row in higher_rows[rows_by_key.get(keys[lineage[level]], [])].tolist()
            if table.ranks[row] == ranks[level]
            and all(
                own == name or not (own and name) for own, name in zip(lineages[row], lineage[:level], strict=False)
            )
        ]
        if len(matches) != 1:
            added.append((ranks[level], lineage[level]))
            parents.append(parent)
            return len(parents) - 1
        if parents[matches[0]] < 0:
            parents[matches[0]] = parent
        return matches[0]

    for row, lineage in zip(orphans.tolist(), lineages[orphans].tolist(), strict=True):
        parent = -1
        for level, name in enumerate(lineage):
            if ranks[level] == table.ranks[row] or name == table.names[row]:
                break
            if name:
                if (level, name, parent) not in taxa:
                    taxa[level, name, parent] = find_or_add_taxon(lineage, level, parent)
                parent = taxa[level, name, parent]
        if parent >= 0:
            parents[row] = parent
    return replace(
        table,
        names=np.append(table.names, np.array([name for _, name in added], object)),
        authors=np.append(table.authors, make_empty_strings(len(added))),
        ranks=np.append(table.ranks, np.array([rank for rank, _ in added], object)),
        parents=np.array(parents, np.intp),
        accepted=np.append(table.accepted, np.arange(row_count, row_count + len(added))),
        caveats=np.append(table.caveats, make_empty_strings(len(added))),
        types=np.append(table.types, make_empty_links(len(added))),
    )
