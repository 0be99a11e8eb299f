"""The entries as a sortable, filterable table of text, with a column for each rank and each metadata field."""

import re
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.curation.document import Document
from taxoheat.curation.search import split_query
from taxoheat.formats.taxonomies.columns import marks
from taxoheat.model.curation import EntryState

_EXPORT_COLUMNS = (marks.STATUS, marks.ORIGINAL, marks.CONFIRMED, marks.NOTE)


class ColumnKind(Enum):
    ID = auto()
    RANK = auto()
    METADATA = auto()
    MARKS = auto()
    NOTE = auto()


class EntryColumn(NamedTuple):
    kind: ColumnKind
    name: str

    @property
    def is_editable(self) -> bool:
        return self.kind not in (ColumnKind.ID, ColumnKind.MARKS)


class EntryTable:
    """A snapshot of a document's entries as a table."""

    def __init__(self, document: Document) -> None:
        self._entries, self._curation, self._loaded = document.dataset.entries, document.curation, document.loaded
        self._texts: dict[EntryColumn, list[str]] = {}
        self._distinct: dict[EntryColumn, tuple[list[str], Indices]] = {}
        # These columns were read as marks, and an export regenerates them.
        hidden = {marks.TRUSTED, *(_EXPORT_COLUMNS if marks.is_export(self._entries.table.columns) else ())}
        metadata = [EntryColumn(ColumnKind.METADATA, name) for name in self._entries.column_names if name not in hidden]
        description = self._entries.description_column
        self.columns = [
            EntryColumn(ColumnKind.ID, "id"),
            *(column for column in metadata if column.name == description),
            *(EntryColumn(ColumnKind.RANK, rank) for rank in self._curation.ranks),
            *(column for column in metadata if column.name != description),
            EntryColumn(ColumnKind.MARKS, "marks"),
            EntryColumn(ColumnKind.NOTE, marks.NOTE),
        ]

    def find_column(self, name: str) -> EntryColumn | None:
        """Return the column `name`, or None. Case is ignored unless it distinguishes two columns."""
        matches = [column for column in self.columns if column.name.casefold() == name.casefold()]
        return min(matches, key=lambda column: column.name != name, default=None)

    def get_column(self, name: str) -> EntryColumn:
        column = self.find_column(name)
        if column is None:
            raise InputError(
                f"there is no column '{name}'; choose from {', '.join(candidate.name for candidate in self.columns)}"
            )
        return column

    def get_cell(self, entry: int, column: EntryColumn) -> str:
        state = self._curation.states[entry]
        match column.kind:
            case ColumnKind.ID:
                return self._entries.ids[entry]
            case ColumnKind.RANK:
                return state.lineage[self._curation.ranks.index(column.name)]
            case ColumnKind.MARKS:
                return _format_marks(state)
            case ColumnKind.NOTE:
                return state.note
        return dict(state.metadata).get(column.name, self.get_original_cell(entry, column.name))

    def get_original_cell(self, entry: int, name: str) -> str:
        """Return the cell of `entry` in the metadata column `name`, as read from the taxonomy file."""
        cells, row = self._entries.table.columns.get(name), self._entries.rows[entry]
        return cells[row] if cells and row >= 0 else ""

    def is_edited(self, entry: int, column: EntryColumn) -> bool:
        if column.kind is ColumnKind.RANK:
            rank = self._curation.ranks.index(column.name)
            return self._curation.states[entry].lineage[rank] != self._loaded.states[entry].lineage[rank]
        return column.kind is ColumnKind.METADATA and self.get_cell(entry, column) != self.get_original_cell(
            entry, column.name
        )

    def get_texts(self, column: EntryColumn) -> list[str]:
        """Return each entry's cell in `column`. The result is cached."""
        if column not in self._texts:
            self._texts[column] = self._read_column(column)
        return self._texts[column]

    def _read_column(self, column: EntryColumn) -> list[str]:
        states = self._curation.states
        match column.kind:
            case ColumnKind.ID:
                return list(self._entries.ids)
            case ColumnKind.RANK:
                rank = self._curation.ranks.index(column.name)
                return [state.lineage[rank] for state in states]
            case ColumnKind.MARKS:
                return list(map(_format_marks, states))
            case ColumnKind.NOTE:
                return [state.note for state in states]
        return self._entries.get_column(column.name)

    def _encode_column(self, column: EntryColumn) -> tuple[list[str], Indices]:
        """Return the distinct texts of `column`, and each entry's index among them."""
        if column not in self._distinct:
            texts = self.get_texts(column)
            codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            self._distinct[column] = list(codes), np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts))
        return self._distinct[column]

    def sort_entries(self, column: EntryColumn, entries: Indices, descending: bool = False) -> Indices:
        """Return `entries` sorted stably by `column`, with empty cells last. A numeric column is sorted by value."""
        distinct, codes = self._encode_column(column)
        keys: list[float] | list[str]
        try:
            keys = [float(text or 0) for text in distinct]
        except ValueError:
            keys = [text.casefold() for text in distinct]
        sort_positions = np.empty(len(distinct), np.intp)
        sort_positions[sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)] = np.arange(len(keys))
        if "" in distinct:
            sort_positions[distinct.index("")] = len(distinct)
        return entries[np.argsort(sort_positions[codes[entries]], kind="stable")]

    def match_query(self, query: str) -> Mask:
        """Return the mask of the entries that match every term of `query`, ignoring case.

        A term is text that any cell contains, `column:text` for one column's cell, or `column=text` for that entire
        cell. `rank=` alone also matches placeholders. Double quotes group words.
        """
        is_match = np.ones(len(self._entries), bool)
        for term in split_query(query):
            is_match &= self._match_term(term)
        return is_match

    def _match_term(self, term: str) -> Mask:
        name, operator, value = [*re.split("([:=])", term, maxsplit=1), "", ""][:3]
        column = self.find_column(name) if operator else None
        if column is None:
            return np.any([self._match_substring(candidate, term) for candidate in self.columns], axis=0)
        if operator == ":":
            return self._match_substring(column, value)
        distinct, codes = self._encode_column(column)
        if column.kind is ColumnKind.RANK and not value:
            return np.array([not self._curation.rule.is_name(text) for text in distinct])[codes]
        return np.array([text.casefold() == value for text in distinct])[codes]

    def _match_substring(self, column: EntryColumn, value: str) -> Mask:
        distinct, codes = self._encode_column(column)
        return np.array([value in text.casefold() for text in distinct])[codes]


def _format_marks(state: EntryState) -> str:
    if state.trusted:
        return "trusted, excluded" if state.excluded else "trusted"
    return "excluded" if state.excluded else ""


def build_exact_term(column: EntryColumn, text: str) -> str:
    """Return the query term that matches exactly `text` in `column`."""
    term = f"{column.name}={text}"
    return term if len(term.split()) == 1 else f'"{term}"'
