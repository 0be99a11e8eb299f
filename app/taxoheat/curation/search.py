"""Searching entries by their ids, names, former names, metadata, notes and marks.

Every word of a query must occur in some field, ignoring case. `"two words"` must occur together, `column:text` in that
column or rank, and `is:mark` requires a mark. A query that consists only of ids finds those entries.
"""

import re
from collections.abc import Callable
from functools import cached_property

from taxoheat.curation.document import Document
from taxoheat.model.curation import EntryState
from taxoheat.model.entries import normalise_heading

MARK_PREDICATES: frozendict[str, Callable[[EntryState, EntryState], object]] = frozendict(
    {
        "edited": lambda current, loaded: current.has_different_placement(loaded),
        "excluded": lambda current, loaded: current.excluded,
        "trusted": lambda current, loaded: current.trusted,
        "rejected": lambda current, loaded: current.rejected,
        "deferred": lambda current, loaded: current.deferred,
        "noted": lambda current, loaded: current.note,
    }
)
_TERM = re.compile(r'(?:[^\s"]|"[^"]*"?)+')


def split_query(query: str) -> list[str]:
    """Return the case-folded terms of `query`. Double quotes group words."""
    return [term.replace('"', "") for term in _TERM.findall(query.casefold())]


def _join_rank_names(rank: int, state: EntryState) -> str:
    return "\n".join(
        [state.lineage[rank], *(name for former_rank, name in state.former_names if former_rank == rank)]
    ).strip()


class EntrySearch:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._entries = document.dataset.entries

    def _invalidate_stale_cache(self) -> None:
        """Clear the cached metadata if an edit has corrected them."""
        if self._entries is not self._document.dataset.entries:
            self._entries = self._document.dataset.entries
            vars(self).pop("_metadata_texts", None)

    def find_entries(self, query: str) -> list[int]:
        self._invalidate_stale_cache()
        words = query.replace(",", " ").split()
        if len(words) > 1 and all(word in self._entries.index_by_id for word in words):
            return list(dict.fromkeys(self._entries.index_by_id[word] for word in words))
        terms = split_query(query)
        matches = list(range(len(self._entries.index_by_id))) if any(terms) else []
        for term in terms:
            matches = list(filter(self._build_predicate(term), matches))
        if query.strip() in self._entries.index_by_id:
            matches = list(dict.fromkeys([self._entries.index_by_id[query.strip()], *matches]))
        return matches

    @cached_property
    def _metadata_texts(self) -> list[str]:
        """Each entry's id and metadata."""
        dataset = self._document.dataset
        rows = zip(dataset.ids, *map(dataset.entries.get_column, dataset.entries.column_names), strict=True)
        return ["\n".join(row).casefold() for row in rows]

    def _build_predicate(self, term: str) -> Callable[[int], object]:
        states, loaded = self._document.curation.states, self._document.loaded.states
        field, colon, text = term.partition(":")
        if field == "is" and text in MARK_PREDICATES:
            return lambda entry: MARK_PREDICATES[text](states[entry], loaded[entry])
        if colon and (cells := self._get_field_cells(normalise_heading(field))):
            return lambda entry: cells[entry] and text in cells[entry].casefold()
        metadata_texts = self._metadata_texts
        matching_lineages = {
            lineage for lineage in {state.lineage for state in states} if term in "\n".join(lineage).casefold()
        }
        all_former = {state.former_names for state in states}
        matching_former_names = {former for former in all_former if any(term in name.casefold() for _, name in former)}
        return lambda entry: (
            term in metadata_texts[entry]
            or states[entry].lineage in matching_lineages
            or states[entry].former_names in matching_former_names
            or term in states[entry].note.casefold()
        )

    def _get_field_cells(self, field: str) -> list[str]:
        dataset, curation = self._document.dataset, self._document.curation
        for rank, name in enumerate(curation.ranks):
            if normalise_heading(name) == field:
                return [_join_rank_names(rank, state) for state in curation.states]
        if field == "id":
            return list(dataset.ids)
        if field == "note":
            return [state.note for state in curation.states]
        column = dataset.entries.find_column_name([field])
        return dataset.entries.get_column(column) if column else []
