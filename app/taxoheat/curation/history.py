"""The edit history. An edit stores its entries' states before and after, so an undo replays nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import DatasetExtent
from taxoheat.model.entries import Entries
from taxoheat.model.marker import Marker
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.nomenclature.checklist import Checklist


class EditOrigin(NamedTuple):
    """The metadata of an edit as first made, which identifies it in every copy of the project and after a merge."""

    label: str
    reason: str
    author: str
    timestamp: datetime


LOAD_ORIGIN = EditOrigin("Take the values of their original files", "", "", datetime.fromtimestamp(0, UTC))
"""The origin of what a merge takes from the other project's loaded states. It is a key, so it is constant."""


class MergeCredit(NamedTuple):
    """An edit of another project, from which a merge took one field of some entries' states."""

    origin: EditOrigin
    field: str
    entries: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Edit:
    """One step of the history. `before` omits the entries that the edit adds. `extent` is that of the data after it.

    A merge has `credits`. An edit with a `checklist` replaces the previous checklist.
    """

    label: str
    before: Mapping[int, EntryState]
    after: Mapping[int, EntryState]
    extent: DatasetExtent
    reason: str = ""
    author: str = ""
    timestamp: datetime = field(default_factory=lambda: datetime.now().astimezone())
    credits: tuple[MergeCredit, ...] = ()
    checklist: Checklist | None = None

    @property
    def origin(self) -> EditOrigin:
        return EditOrigin(self.label, self.reason, self.author, self.timestamp)

    @property
    def merged_edits(self) -> list[Edit]:
        """The other project's edits that this merge applied, each with the entries that it changed here."""
        entries: dict[EditOrigin, dict[int, None]] = {}
        for credit in self.credits:
            entries.setdefault(credit.origin, {}).update(dict.fromkeys(credit.entries))
        edits = []
        for origin, origin_entries in entries.items():
            label, reason, author, timestamp = (
                origin._replace(timestamp=self.timestamp) if origin == LOAD_ORIGIN else origin
            )
            before = {entry: self.before[entry] for entry in origin_entries if entry in self.before}
            after = {entry: self.after[entry] for entry in origin_entries}
            edits.append(Edit(label, before, after, self.extent, reason, author, timestamp))
        return edits


@dataclass(frozen=True, eq=False)
class History:
    """The edits: `edits[:position]` are applied, and the rest can be redone. `start` is the extent as loaded."""

    start: DatasetExtent
    edits: tuple[Edit, ...] = ()
    position: int = 0

    @property
    def applied_edits(self) -> tuple[Edit, ...]:
        return self.edits[: self.position]

    @property
    def undoable_edit(self) -> Edit | None:
        return self.edits[self.position - 1] if self.position else None

    @property
    def redoable_edit(self) -> Edit | None:
        return self.edits[self.position] if self.position < len(self.edits) else None

    @property
    def extent(self) -> DatasetExtent:
        return self.get_extent_at(self.position)

    @property
    def checklist(self) -> Checklist | None:
        return next((edit.checklist for edit in reversed(self.applied_edits) if edit.checklist), None)

    def get_extent_at(self, position: int) -> DatasetExtent:
        return self.edits[position - 1].extent if position else self.start

    def with_edit(self, edit: Edit) -> History:
        """Return the history with `edit` applied. Undone edits are dropped."""
        return replace(self, edits=(*self.applied_edits, edit), position=self.position + 1)

    def get_states_at(self, position: int) -> dict[int, EntryState]:
        """Return the states, by entry, that moving from the current position to `position` would set."""
        states: dict[int, EntryState] = {}
        for edit in reversed(self.edits[position : self.position]):
            states.update(edit.before)
        for edit in self.edits[self.position : position]:
            states.update(edit.after)
        entry_count = self.get_extent_at(position).entries
        return {entry: state for entry, state in states.items() if entry < entry_count}


@dataclass(frozen=True, eq=False)
class CurationWork:
    """A project's curation without its data: each entry's loaded and current state, and the edits between them.

    `entries` and `markers` are those of the file, including undone additions. The markers have no measures.
    `phylogeny` is the active tree, or else the one that was loaded with the data.
    """

    name: str
    ids: tuple[str, ...]
    loaded: Curation
    curation: Curation
    history: History
    entries: Entries
    markers: tuple[Marker, ...]
    phylogeny: Phylogeny | None = None
