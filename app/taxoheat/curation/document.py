"""A data set under curation, with its history. Every change is one edit, which can be undone."""

import copy
import getpass
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.history import Edit, History, MergeCredit
from taxoheat.curation.measures import transfer_measures
from taxoheat.curation.taxon_changes import follow_history
from taxoheat.formats.taxonomies.columns.marks import read_marks
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import Dataset, DatasetExtent
from taxoheat.model.entries import Entries
from taxoheat.model.marker import Marker
from taxoheat.model.phylogeny import Tree
from taxoheat.nomenclature.checklist import Checklist


def get_default_author() -> str:
    try:
        return os.environ.get("TAXOHEAT_AUTHOR") or getpass.getuser()
    except KeyError, OSError:  # the account has no name, as in some containers
        return ""


@dataclass(frozen=True, eq=False)
class ProjectData:
    """The content of a project file, from which all other state is derived.

    `dataset` has everything that was ever added, undone or not, with every rank that was loaded. `loaded` has the
    initial state of each of those entries.
    """

    dataset: Dataset
    loaded: Curation
    history: History

    @classmethod
    def from_dataset(cls, dataset: Dataset, trusted_column: str | None = None) -> ProjectData:
        """Create the data of a new project. The entries' initial states come from the taxonomy's mark columns."""
        loaded, notices = read_marks(dataset, trusted_column)
        dataset = replace(dataset, notices=dataset.notices + notices, trusted_column=trusted_column)
        return cls(dataset, loaded, History(dataset.extent))

    def drop_undone_data(self) -> ProjectData:
        extent = replace(self.history.extent, ranks=self.loaded.ranks)
        if extent == self.dataset.extent:
            return self
        return ProjectData(
            self.dataset.with_extent(extent), _truncate_curation(self.loaded, extent.entries), self.history
        )


@dataclass(frozen=True, eq=False)
class DataExtension:
    """A document's next data and ranks, for one edit to apply.

    Attributes
    ----------
    project_data : the project with the data appended
    loaded, curation : the initial and the current states of all entries under the new ranks
    markers : the markers with their active measures, where those were computed in advance
    """

    project_data: ProjectData
    loaded: Curation
    curation: Curation
    markers: tuple[Marker, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.project_data.dataset

    @property
    def extent(self) -> DatasetExtent:
        return replace(self.dataset.extent, ranks=self.curation.ranks)


def _reveal_ranks(state: EntryState, initial: EntryState, ranks: Collection[int]) -> EntryState:
    """Return `state` with the names of `initial` at `ranks`, unless the entry has been moved."""
    pairs = list(enumerate(zip(state.lineage, initial.lineage, strict=True)))
    if any(rank not in ranks and name != old and (rank, old) not in state.former_names for rank, (name, old) in pairs):
        return state
    return replace(state, lineage=tuple(old if rank in ranks else name for rank, (name, old) in pairs))


def _truncate_curation(curation: Curation, entry_count: int) -> Curation:
    return curation if entry_count == len(curation.states) else replace(curation, states=curation.states[:entry_count])


def _with_states(curation: Curation, states: Mapping[int, EntryState], history: History) -> Curation:
    extent = history.extent
    if history.checklist is not curation.checklist:
        curation = replace(curation, checklist=history.checklist)
    if extent.ranks == curation.ranks and extent.entries == len(curation.states):
        return curation.with_states(states)
    merged = (states.get(entry) or curation.states[entry] for entry in range(extent.entries))
    return replace(curation, ranks=extent.ranks, states=tuple(merged))


def _read_initial_states(dataset: Dataset, first_entry: int) -> tuple[EntryState, ...]:
    """Return the states of the entries from `first_entry` on. A column that only earlier entries fill is ignored."""
    if first_entry == len(dataset):
        return ()
    table = dataset.entries.table
    added = Entries(dataset.ids[first_entry:], table, dataset.entries.rows[first_entry:])
    filled_table = replace(
        table, columns={name: cells for name, cells in table.columns.items() if any(added.get_column(name))}
    )
    added = replace(added, table=filled_table)
    trusted_column = dataset.trusted_column
    has_trusted_column = trusted_column is not None and added.find_column_name([trusted_column]) is not None
    return read_marks(replace(dataset, entries=added), trusted_column if has_trusted_column else None)[0].states


def _apply_corrections(dataset: Dataset, curation: Curation) -> Dataset:
    """Return `dataset` with the metadata corrections of `curation`."""
    corrections: dict[str, dict[int, str]] = defaultdict(dict)
    for entry, state in enumerate(curation.states):
        for column, cell in state.metadata:
            corrections[column][entry] = cell
    if corrections == dataset.entries.corrections:
        return dataset
    return replace(dataset, entries=replace(dataset.entries, corrections=dict(corrections)))


class Document:
    """A data set with its curation and history. Its attributes are immutable values, which an edit replaces.

    Attributes
    ----------
    dataset : the data at the current step of the history
    loaded : the initial states of those entries, under the current ranks
    curation : their current states
    author : the author of subsequent edits
    tree : the active tree, which is not part of the history
    """

    def __init__(self, data: Dataset | ProjectData, trusted_column: str | None = None) -> None:
        self.project_data = data if isinstance(data, ProjectData) else ProjectData.from_dataset(data, trusted_column)
        self.author = get_default_author()
        self.tree: Tree | None = None
        self._previous_markers: tuple[Marker, ...] = ()  # before the last change of extent, for undo and redo
        history = self.project_data.history
        self.dataset = self.project_data.dataset.with_extent(history.extent)
        self.loaded = self.curation = self._get_loaded_curation(history.extent)
        if history.position:
            states = replace(history, position=0).get_states_at(history.position)
            self.curation = _with_states(self.loaded, states, history)
            self.dataset = _apply_corrections(self.dataset, self.curation)

    @property
    def history(self) -> History:
        return self.project_data.history

    @property
    def notices(self) -> tuple[str, ...]:
        return self.dataset.notices

    def set_tree(self, tree: Tree) -> None:
        self.tree = tree

    def create_snapshot(self) -> Document:
        """Return a shallow copy that a job can read while the document is edited."""
        return copy.copy(self)

    def apply_edit(
        self,
        label: str,
        states: Mapping[int, EntryState],
        reason: str = "",
        author: str | None = None,
        credits: tuple[MergeCredit, ...] = (),
        checklist: Checklist | None = None,
        extension: DataExtension | None = None,
    ) -> None:
        """Set the new `states`, by entry, as one step of the history. An edit that changes nothing is not recorded.

        With `extension`, the same step applies its data and ranks, and `states` are under those ranks.
        """
        current_states = self.curation.states
        if extension:
            first_entry = len(current_states) if extension.curation.ranks == self.curation.ranks else 0
            after = dict(enumerate(extension.curation.states[first_entry:], first_entry)) | dict(states)
            project_data, extent = extension.project_data, extension.extent
        else:
            after = {entry: state for entry, state in states.items() if state != current_states[entry]}
            if not (after or checklist):
                return
            project_data, extent = self.project_data.drop_undone_data(), self.history.extent
        before = {entry: current_states[entry] for entry in after if entry < len(current_states)}
        author = self.author if author is None else author
        edit = Edit(label, before, after, extent, reason, author, credits=credits, checklist=checklist)
        project_data = replace(project_data, history=self.history.with_edit(edit))
        self._commit_change(project_data, after, extension.markers if extension else (), is_new=True)

    def plan_extension(self, dataset: Dataset, ranks: tuple[str, ...]) -> DataExtension:
        """Return the change to `ranks` and to `dataset`, which is `base_dataset` with any new data appended.

        A new rank has no names, unless it is one of `hidden_ranks`: entries that were not moved get their loaded names.
        """
        entry_count, table_ranks = len(self.dataset), dataset.entries.table.ranks
        old_states = _truncate_curation(self.project_data.loaded, entry_count).with_ranks(table_ranks).states
        all_loaded = replace(
            self.project_data.loaded, ranks=table_ranks, states=old_states + _read_initial_states(dataset, entry_count)
        )
        loaded, states = all_loaded.with_ranks(ranks), self.curation.with_ranks(ranks).states
        if revealed_ranks := {ranks.index(rank) for rank in self.hidden_ranks if rank in ranks}:
            pairs = zip(states, loaded.states[:entry_count], strict=True)
            states = tuple(_reveal_ranks(state, initial, revealed_ranks) for state, initial in pairs)
        curation = replace(self.curation, ranks=ranks, states=states + loaded.states[entry_count:])
        return DataExtension(ProjectData(dataset, all_loaded, self.history), loaded, curation)

    def compute_measures(self, dataset: Dataset, progress: Progress = ignore_progress) -> tuple[Marker, ...]:
        """Return the markers of `dataset`, which extends `base_dataset`, with the measures that are active here."""
        return transfer_measures(dataset, self.dataset.markers, progress=progress)

    def set_ranks(self, label: str, ranks: Sequence[str], reason: str = "") -> None:
        """Add, remove or reorder ranks, as one edit. `ranks` are matched by name."""
        if not ranks or len({rank.casefold() for rank in ranks}) < len(ranks):
            raise InputError("a taxonomy needs at least one rank, and each rank a name of its own")
        hidden = {rank.casefold(): rank for rank in self.hidden_ranks}
        ranks = tuple(hidden.get(rank.casefold(), rank) for rank in ranks)
        if ranks != self.curation.ranks:
            self.apply_edit(label, {}, reason, extension=self.plan_extension(self.base_dataset, ranks))

    @property
    def hidden_ranks(self) -> list[str]:
        """The ranks that came with added entries and that the project has never used."""
        history = self.history
        used_ranks = set(history.start.ranks).union(*(edit.extent.ranks for edit in history.applied_edits))
        return [rank for rank in self.project_data.loaded.ranks if rank not in used_ranks]

    def extend_dataset(
        self,
        label: str,
        dataset: Dataset,
        reason: str = "",
        markers: tuple[Marker, ...] = (),
        checklist: Checklist | None = None,
        cells: Mapping[int, Mapping[str, str]] = frozendict(),
    ) -> None:
        """Add entries or markers, as one edit. `dataset` is `base_dataset` with those appended.

        The new entries follow the earlier changes of their taxa. `markers` is the result of `compute_measures`.
        `cells` has metadata by entry and column. It does not replace the curator's corrections.
        """
        extension = replace(self.plan_extension(dataset, self.curation.ranks), markers=markers)
        states = self.place_new_entries(extension)
        for entry, entry_cells in cells.items():
            state = states.get(entry) or extension.curation.states[entry]
            states[entry] = replace(state, metadata=tuple(sorted({**entry_cells, **dict(state.metadata)}.items())))
        self.apply_edit(label, states, reason, checklist=checklist, extension=extension)

    def place_new_entries(self, extension: DataExtension) -> dict[int, EntryState]:
        """Return the states, by entry, of the new entries of `extension` whose taxa earlier edits have changed."""
        entry_count = len(self.dataset)
        loaded = extension.loaded.states[entry_count:]
        placed = follow_history(self.history, self.curation, loaded) if loaded else []
        return {entry_count + index: state for index, state in enumerate(placed) if state != loaded[index]}

    @property
    def base_dataset(self) -> Dataset:
        """The data to append to: those in use, without corrections, and with every rank that was loaded."""
        return self.project_data.drop_undone_data().dataset

    def undo(self) -> None:
        self.set_history_position(self.history.position - 1)

    def redo(self) -> None:
        self.set_history_position(self.history.position + 1)

    def compute_markers_at(self, position: int, progress: Progress = ignore_progress) -> tuple[Marker, ...]:
        """Return the markers after `position` edits, with the measures that are active now. This can be slow."""
        dataset = self.project_data.dataset.with_extent(self.history.get_extent_at(position))
        return transfer_measures(dataset, self.dataset.markers, self._previous_markers, progress)

    def set_history_position(self, position: int, markers: tuple[Marker, ...] = ()) -> None:
        """Undo or redo until `position` edits are applied. `markers` may be the result of `compute_markers_at`."""
        history = self.history
        position = max(0, min(position, len(history.edits)))
        if position != history.position:
            project_data = replace(self.project_data, history=replace(history, position=position))
            self._commit_change(
                project_data, history.get_states_at(position), markers or self._previous_markers, is_new=False
            )

    def _commit_change(
        self,
        project_data: ProjectData,
        states: Mapping[int, EntryState],
        cached_markers: tuple[Marker, ...],
        is_new: bool,
    ) -> None:
        """Persist `project_data`, then update the document. If persisting raises, nothing has changed."""
        previous, extent, dataset = self.create_snapshot(), project_data.history.extent, self.dataset
        curation = _with_states(self.curation, states, project_data.history)
        has_new_extent = extent != self.history.extent
        if has_new_extent:
            dataset = project_data.dataset.with_extent(extent)
            markers = transfer_measures(dataset, self.dataset.markers, cached_markers)
            active_index = min(self.dataset.active_marker_index, len(markers) - 1)
            dataset = replace(dataset, markers=markers, active_marker_index=active_index)
        if has_new_extent or any(
            state.metadata != self.curation.states[entry].metadata for entry, state in states.items()
        ):
            dataset = _apply_corrections(dataset, curation)
        self._store_project_data(project_data)
        self.project_data, self.curation, self.dataset = project_data, curation, dataset
        if has_new_extent:
            self.loaded = self._get_loaded_curation(extent)
            # Only computed measures are slow to restore; without one, the old matrices are released.
            self._previous_markers = tuple(marker for marker in previous.dataset.markers if len(marker.measures) > 1)
        self._on_changed(previous, states, is_new)

    def _get_loaded_curation(self, extent: DatasetExtent) -> Curation:
        return _truncate_curation(self.project_data.loaded, extent.entries).with_ranks(extent.ranks)

    def _store_project_data(self, project_data: ProjectData) -> None:
        """Persist `project_data`. This is a hook for a subclass that has a file."""

    def _on_changed(self, previous: Document, states: Mapping[int, EntryState], is_new: bool) -> None:
        """Handle a change.

        This is a hook for a subclass with derived results. `is_new` is false for an undo or a redo.
        """
