"""Edits of the table of entries: cells, find and replace, and ranks. Each function makes one edit, or none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property

from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.curation.document import Document
from taxoheat.curation.edits import describe_entries
from taxoheat.curation.entry_table import ColumnKind, EntryColumn, EntryTable
from taxoheat.formats.taxonomies.lineages.parsing import is_lineage, parse_ranked_names
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.model.curation import EntryState
from taxoheat.model.taxonomy import Lineage, Taxon, Taxonomy
from taxoheat.nomenclature.ranks import MAIN_RANKS

type CellEdits = Mapping[EntryColumn, Mapping[int, str]]
"""New texts, by column and entry."""


def set_cells(document: Document, cells: CellEdits, reason: str = "") -> None:
    """Set `cells` as one edit. A rank's cell takes a name or a lineage; a known taxon's name also sets its parents."""
    states = _compute_edited_states(document, cells, set())
    document.apply_edit(_format_label(document, cells, list(states)), states, reason)


def _compute_edited_states(document: Document, cells: CellEdits, renamed_taxa: set[Taxon]) -> dict[int, EntryState]:
    """Return the changed states. A new name for one of `renamed_taxa` is a rename, and any other is a move."""
    read_only_columns = [column.name for column in cells if not column.is_editable]
    if read_only_columns:
        raise InputError(f"the column '{read_only_columns[0]}' can't be edited")
    by_entry: dict[int, list[tuple[EntryColumn, str]]] = defaultdict(list)
    for column, texts in cells.items():
        for entry, text in texts.items():
            by_entry[entry].append((column, text))
    table, old_states = EntryTable(document), document.curation.states
    editor, rule = _LineageEditor(document.curation.taxonomy), document.curation.rule

    @cache  # many entries share a state, and get the same cells
    def with_names(state: EntryState, edited_cells: tuple[tuple[EntryColumn, str], ...]) -> EntryState:
        lineage = editor.edit_lineage(
            state.lineage, [(column.name, _normalise_cell(text)) for column, text in edited_cells]
        )
        if lineage == state.lineage:
            return state
        path, ranks = (
            rule.to_path(state.lineage),
            [document.curation.ranks.index(column.name) for column, _ in edited_cells],
        )
        if not all(path[: rank + 1] in renamed_taxa and rule.is_name(lineage[rank]) for rank in ranks):
            return replace(state.with_new_placement(lineage), excluded=state.excluded)
        former_names = (state.with_renamed_taxon(lineage, rank).former_names for rank in ranks)
        return replace(state, lineage=lineage, former_names=frozenset().union(*former_names))

    states = {}
    for entry, edited_cells in by_entry.items():
        state = with_names(old_states[entry], tuple(cell for cell in edited_cells if cell[0].kind is ColumnKind.RANK))
        for column, text in edited_cells:
            if column.kind is ColumnKind.NOTE:
                state = replace(state, note=_normalise_cell(text))
            elif column.kind is ColumnKind.METADATA and text != table.get_cell(entry, column):
                state = _apply_correction(
                    state, column.name, _normalise_cell(text), table.get_original_cell(entry, column.name)
                )
        if state != old_states[entry]:
            states[entry] = state
    return states


def _normalise_cell(text: str) -> str:
    normalised = " ".join(text.split())
    if not normalised.isprintable():
        raise InputError(f"a cell can't hold a control character, as {normalised!r} does")
    return normalised


def _apply_correction(state: EntryState, column: str, text: str, original_text: str) -> EntryState:
    corrections = dict(state.metadata) | {column: text}
    if text == original_text:
        del corrections[column]
    return replace(state, metadata=tuple(sorted(corrections.items())))


def _format_label(document: Document, cells: CellEdits, entries: list[int]) -> str:
    subject = describe_entries(document, entries)
    names = ", ".join(column.name for column in cells)
    texts = {_normalise_cell(text) for column_texts in cells.values() for text in set(column_texts.values())}
    if len(texts) != 1:
        return f"Edit {names} of {subject}"
    return f"Set {names} of {subject} to {min(texts)}" if min(texts) else f"Clear {names} of {subject}"


def find_main_ranks(taxonomy: Taxonomy) -> list[int]:
    """Return the indices of the ranks, without intermediate ones, such as a suborder, that under 50% of entries
    have.
    """
    named_fractions = (taxonomy.codes >= 0).mean(axis=1)
    return [
        rank
        for rank, name in enumerate(taxonomy.ranks)
        if name.casefold() in MAIN_RANKS or not 0 < named_fractions[rank] < 0.5
    ]


class _LineageEditor:
    """Converts the texts entered in rank cells to lineages."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy, self._ranks, self._main_ranks = taxonomy, taxonomy.ranks, find_main_ranks(taxonomy)

    @cached_property
    def _taxa_by_name(self) -> list[dict[str, list[Taxon]]]:
        by_rank: list[dict[str, list[Taxon]]] = [{} for _ in self._ranks]
        for taxa, nodes in zip(by_rank, self._taxonomy.nodes, strict=True):
            for node in nodes:
                if node[-1]:
                    taxa.setdefault(node[-1], []).append(node)
        return by_rank

    def edit_lineage(self, lineage: Lineage, edited_cells: Iterable[tuple[str, str]]) -> Lineage:
        """Return `lineage` with `edited_cells` applied, which are (rank name, text) pairs."""
        names: dict[int, str] = {}
        for rank_name, text in edited_cells:
            rank = self._ranks.index(rank_name)
            if text != lineage[rank]:
                names |= self._assign_ranks(text, rank) if is_lineage(text) else {rank: text}
            else:
                names.setdefault(rank, text)
        if not names:
            return lineage
        top_rank = min(names)
        parents = (
            lineage[:top_rank]
            if names[top_rank] == lineage[top_rank]
            else self._infer_parents(lineage[:top_rank], names[top_rank])
        )
        return (*parents, *(names.get(rank, lineage[rank]) for rank in range(top_rank, len(lineage))))

    def _infer_parents(self, current_parents: Lineage, name: str) -> Lineage:
        """Return the parents of the only taxon `name` at the next rank.

        An epithet or a number can occur under any parent.
        """
        homonyms = self._taxa_by_name[len(current_parents)].get(name, [])
        if (
            len(homonyms) != 1
            or not name[0].isupper()
            or homonyms[0][:-1] == self._taxonomy.rule.to_path(current_parents)
        ):
            return current_parents
        member = self._taxonomy.get_members(homonyms[0])[0]
        return self._taxonomy.lineages[member][: len(current_parents)]

    def _assign_ranks(self, text: str, cell_rank: int) -> dict[int, str]:
        """Return the names of the lineage `text` by rank, from its first to its last.

        A name gets the rank that its prefix states, or else the rank where it is known, or else the next. An unknown
        first name gets `cell_rank`, unless the lineage is complete.
        """
        names, main_ranks = parse_ranked_names(text), self._main_ranks
        if len(names) == len(self._ranks) and not any(prefix_rank for prefix_rank, _ in names):
            return dict(enumerate(name for _, name in names))
        rank_keys = [rank.casefold() for rank in self._ranks]
        names_by_rank: dict[int, str] = {}
        for prefix_rank, name in names:
            lower_ranks = range(max(names_by_rank, default=-1) + 1, len(self._ranks))
            starts_at_cell = not names_by_rank and len(names) != len(main_ranks)
            next_ranks = [cell_rank] if starts_at_cell else [rank for rank in lower_ranks if rank in main_ranks]
            known_ranks = [rank for rank in lower_ranks if name in self._taxa_by_name[rank]]
            if prefix_rank in rank_keys:
                ranks = [rank for rank in lower_ranks if rank_keys[rank] == prefix_rank]
            elif prefix_rank and not name:
                continue
            else:
                ranks = known_ranks if prefix_rank else known_ranks + next_ranks
            if not ranks:
                raise InputError(
                    f"there is no rank for {quote_excerpt(name)} in {quote_excerpt(text)}: the ranks are "
                    f"{', '.join(self._ranks)}"
                )
            names_by_rank[ranks[0]] = name
        return {
            rank: names_by_rank.get(rank, "")
            for rank in range(min(names_by_rank, default=0), max(names_by_rank, default=-1) + 1)
        }


def find_replacements(
    table: EntryTable,
    old: str,
    new: str,
    columns: Iterable[EntryColumn],
    entries: Iterable[int],
    whole: bool = False,
    match_case: bool = True,
) -> dict[EntryColumn, dict[int, str]]:
    """Return the cells that change if `old` is replaced by `new`: anywhere or, with `whole`, only as the entire
    cell.
    """
    if not old and not whole:
        raise InputError("give the text to find")
    pattern = re.compile(rf"\A{re.escape(old)}\Z" if whole else re.escape(old), 0 if match_case else re.IGNORECASE)
    entry_list, cells = list(entries), {}
    for column in columns:
        texts = table.get_texts(column)
        replaced = {text: pattern.sub(lambda _: new, text) for text in set(texts) if pattern.search(text)}
        changed = {text: result for text, result in replaced.items() if result != text}
        column_edits = (
            {entry: changed[texts[entry]] for entry in entry_list if texts[entry] in changed} if changed else {}
        )
        if column_edits:
            cells[column] = column_edits
    return cells


def replace_cells(document: Document, old: str, new: str, cells: CellEdits, reason: str = "") -> None:
    """Apply `cells` from `find_replacements`. A taxon whose name is replaced in all its entries is renamed."""
    taxonomy, renamed_taxa = document.curation.taxonomy, set[Taxon]()
    for column, texts in cells.items():
        if column.kind is ColumnKind.RANK:
            depth = taxonomy.ranks.index(column.name) + 1
            renamed_taxa.update(taxon for taxon in taxonomy.find_covered_taxa(texts) if len(taxon) == depth)
    count_text = format_count(sum(map(len, cells.values())), "cell", "cells")
    document.apply_edit(
        f"Replace {quote_excerpt(old)} by {quote_excerpt(new)} in {count_text}",
        _compute_edited_states(document, cells, renamed_taxa),
        reason,
    )


def add_rank(document: Document, name: str, above: str | None = None, reason: str = "") -> None:
    """Add the empty rank `name` above the rank `above`, or as the lowest."""
    ranks, rank = list(document.curation.ranks), _normalise_cell(name)
    if not rank or ";" in rank:
        raise InputError("a rank needs a name, without a semicolon")
    if EntryTable(document).find_column(rank):
        raise InputError(f"there is a column {quote_excerpt(rank)} already")
    ranks.insert(len(ranks) if above is None else document.curation.taxonomy.get_rank_index(above), rank)
    document.set_ranks(f"Add the rank {rank}", ranks, reason)


def remove_rank(document: Document, name: str, reason: str = "") -> None:
    """Remove the rank `name` and its names. Homonyms that differed only at that rank become one taxon."""
    ranks = list(document.curation.ranks)
    rank = ranks.pop(document.curation.taxonomy.get_rank_index(name))
    document.set_ranks(f"Remove the rank {rank}", ranks, reason)
