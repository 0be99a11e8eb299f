"""The events of an open project, and the list of their listeners."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property

from taxoheat.model.curation import Curation
from taxoheat.model.taxonomy import Taxon, list_path_taxa


class ProjectChange(Flag):
    CURATION = auto()
    SELECTION = auto()
    ORDERING = auto()
    REVIEW = auto()
    QUEUE_FILTER = auto()
    CLUSTERING = auto()
    TREE = auto()
    DISTANCES = auto()  # the active measure or marker has changed
    METADATA = auto()
    EXTENT = auto()  # entries, markers or ranks were added or removed, so every view must be rebuilt


@dataclass(frozen=True, eq=False)
class CurationDiff:
    """The effect of an edit, an undo or a redo. `candidates` includes every entry that is in both and may differ."""

    before: Curation = field(repr=False)
    after: Curation = field(repr=False)
    candidates: Collection[int] = field(repr=False)

    @cached_property
    def entries(self) -> frozenset[int]:
        """The entries that were added or removed, or whose state has changed."""
        before, after = self.before.states, self.after.states
        common_count, total_count = sorted((len(before), len(after)))
        changed = (entry for entry in self.candidates if entry < common_count and before[entry] != after[entry])
        return frozenset((*changed, *range(common_count, total_count)))

    @cached_property
    def taxa(self) -> frozenset[Taxon]:
        """The named taxa, at every rank, that have gained or lost a member."""
        path_pairs = {(_get_path(self.before, entry), _get_path(self.after, entry)) for entry in self.entries}
        return frozenset(taxon for old, new in path_pairs for taxon in {*list_path_taxa(old)} ^ {*list_path_taxa(new)})


def _get_path(curation: Curation, entry: int) -> Taxon:
    return curation.taxonomy.paths[entry] if entry < len(curation.states) else ()


@dataclass(frozen=True)
class ProjectEvent:
    """One notification. `diff` is set if and only if `changes` includes `ProjectChange.CURATION`."""

    changes: ProjectChange
    diff: CurationDiff | None = None

    def __contains__(self, change: ProjectChange) -> bool:
        return change in self.changes


type Listener = Callable[[ProjectEvent], object]


class Listeners:
    """Calls listeners in the order of registration. One that is removed during a notification is not called."""

    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def add(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def remove(self, listener: Listener) -> None:
        """Remove `listener`, if it is registered. Bound methods are equal if their object is the same one."""
        self._listeners = [other for other in self._listeners if other != listener]

    def clear(self) -> None:
        self._listeners = []

    def notify(self, event: ProjectEvent) -> None:
        for listener in tuple(self._listeners):
            if listener in self._listeners:
                listener(event)
