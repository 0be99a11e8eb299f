"""A history's changes to each entry, by field, and which of them the other side already has."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from taxoheat.curation.history import LOAD_ORIGIN, CurationWork, EditOrigin, History
from taxoheat.formats.taxonomies.columns.marks import EDITED, STATUS
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.finding import PLACEMENT_TOPIC
from taxoheat.model.taxonomy import Lineage, format_lineage, get_lowest_name, map_rank_indices

MERGED_FIELDS = ("lineage", "excluded", "trusted", "rejected", "deferred", "note", "reversed", "metadata")
_VERBS = frozendict(
    {
        "excluded": ("restore", "exclude"),
        "trusted": ("stop trusting", "trust"),
        "rejected": ("reopen", "reject a finding"),
        "deferred": ("resume", "defer"),
        "reversed": ("stop reversing", "reverse the sequence"),
    }
)


class FieldChange(NamedTuple):
    """One edit's change to one field of an entry's state. If `is_merged`, the states are those of a merge."""

    field: str
    origin: EditOrigin
    before: EntryState
    after: EntryState
    is_applied: bool = True
    is_merged: bool = False

    @property
    def is_renaming(self) -> bool:
        return bool(self.after.former_names - self.before.former_names)


def is_same_taxon(first: Lineage, second: Lineage) -> bool:
    """Return whether the lowest name of one lineage is in the other. The ranks may differ, and either may be empty."""
    return get_lowest_name(first) in ("", *second) or get_lowest_name(second) in ("", *first)


def fills_higher_ranks(before: Lineage, after: Lineage) -> bool:
    """Return whether `after` differs from `before` only by names at blank ranks above its lowest name."""
    return all(
        old == new or (not old and any(before[rank:]))
        for rank, (old, new) in enumerate(zip(before, after, strict=True))
    )


def _list_changed_fields(before: EntryState, after: EntryState) -> list[str]:
    return [field for field in MERGED_FIELDS if getattr(before, field) != getattr(after, field)]


def _build_converter(ranks: Sequence[str], source_ranks: Sequence[str]) -> Callable[[EntryState], EntryState]:
    return cache(partial(EntryState.with_ranks, rank_indices=map_rank_indices(ranks, source_ranks)))


def collect_field_changes(history: History, loaded: Curation) -> dict[int, list[FieldChange]]:
    """Return the changes of each entry of `loaded`, oldest first, under its ranks.

    A merge contributes those of the edits that it applied. An edit that adds an entry changes its loaded state.
    """
    changes: dict[int, list[FieldChange]] = defaultdict(list)
    list_changed_fields = cache(_list_changed_fields)
    for edit_index, edit in enumerate(history.edits):
        is_applied, old_ranks = edit_index < history.position, history.get_extent_at(edit_index).ranks
        if (not is_applied) if edit.credits else edit.extent.ranks != old_ranks:
            continue
        convert_before, convert_after = (
            _build_converter(loaded.ranks, ranks) for ranks in (old_ranks, edit.extent.ranks)
        )
        convert_loaded = _build_converter(edit.extent.ranks, loaded.ranks)
        origins = defaultdict(list)
        for credit in edit.credits:
            for entry in credit.entries:
                origins[entry, credit.field].append(credit.origin)
        for entry, state in edit.after.items():
            if entry >= len(loaded.states) or not (is_applied or entry < history.extent.entries):
                continue
            after = convert_after(state)
            if entry in edit.before:
                before = convert_before(edit.before[entry])
            else:
                before = convert_after(convert_loaded(loaded.states[entry]))
            for field in list_changed_fields(before, after):
                is_merged = (entry, field) in origins
                changes[entry] += [
                    FieldChange(field, origin, before, after, is_applied, is_merged)
                    for origin in origins.get((entry, field), [edit.origin])
                ]
    return changes


@dataclass(frozen=True, slots=True)
class TheirEntry:
    """An entry of the other project, under that project's ranks.

    `base` has each field's last value that both sides share, and `changes` lead from there to `state`.
    """

    base: EntryState
    state: EntryState
    changes: Sequence[FieldChange] = ()

    def get_last_origin(self, *fields: str) -> EditOrigin:
        """Return the origin of the last change to one of `fields`, or else of the last change."""
        return ([change for change in self.changes if change.field in fields] or self.changes)[-1].origin

    def describe_decisions(self, *fields: str) -> str:
        """Return a description of their decisions about `fields`, or about all changed fields."""
        return "; ".join(map(self._describe_field, fields or _list_changed_fields(self.base, self.state)))

    def _describe_field(self, field: str) -> str:
        state = self.state
        if field == "lineage":
            return f"move to {format_lineage(state.lineage) or 'no taxon'}"
        if field == "note":
            return f"note: {state.note}"
        if field == "metadata":
            return ", ".join(f"set {column} to '{cell}'" for column, cell in state.metadata) or "undo the corrections"
        if field == "rejected" and any(key.topic == PLACEMENT_TOPIC for key in state.rejected - self.base.rejected):
            return "keep as filed"
        return _VERBS[field][getattr(state, field) > getattr(self.base, field)]


class TheirHistory:
    """The changes of the entries of `work`. `rank_indices` has the index among its ranks of each of ours, or None.

    Unless `is_carry_on`, the names and marks that only their original files have are changes too.
    """

    def __init__(self, work: CurationWork, rank_indices: Sequence[int | None], is_carry_on: bool) -> None:
        self._is_carry_on, self._statuses = is_carry_on, work.entries.get_column(STATUS)
        self._work, self._changes = work, collect_field_changes(work.history, work.loaded)
        self._our_ranks = {their_rank: rank for rank, their_rank in enumerate(rank_indices) if their_rank is not None}
        self._entry_counts = [edit.extent.entries for edit in work.history.applied_edits]

    def find_addition(self, entry: int) -> EditOrigin | None:
        """Return the origin of the edit that added `entry`, or None if it was loaded at the start."""
        history = self._work.history
        return history.edits[bisect_right(self._entry_counts, entry)].origin if entry >= history.start.entries else None

    def build_entry(self, entry: int, our_loaded: EntryState | None, our_changes: list[FieldChange]) -> TheirEntry:
        """Return their `entry` with the changes that we lack. `our_loaded` is None if we lack the entry."""
        base, state = self._work.loaded.states[entry], self._work.curation.states[entry]
        all_changes = self._changes.get(entry, [])
        origin = self.find_addition(entry)
        if origin and not our_loaded:
            # Its loaded names may be older than the state that both sides share.
            placed = (change.after.lineage for change in all_changes if change.origin == origin)
            base = replace(base, lineage=next(placed, base.lineage))
        elif our_loaded and (origin or not self._is_carry_on):
            loaded, our_loaded = base, self._convert_our_state(our_loaded, base)
            base = _intersect_states(
                loaded, our_loaded, has_chosen_names=bool(origin) or self._statuses[entry] == EDITED
            )
            fields = _list_changed_fields(base, loaded)
            all_changes = [FieldChange(field, origin or LOAD_ORIGIN, base, loaded) for field in fields] + all_changes
        if not all_changes:
            return TheirEntry(base, state)
        ours = {(change.field, change.origin): change for change in our_changes}
        last_shared = {
            change.field: index for index, change in enumerate(all_changes) if (change.field, change.origin) in ours
        }
        first_unmerged = {}
        for field, index in last_shared.items():
            shared, our_change = all_changes[index], ours[field, all_changes[index].origin]
            ancestor, first_unmerged[field] = shared.after, index + 1
            has_own_changes = any(
                change.field == field and (field, change.origin) not in ours for change in all_changes[:index]
            )
            if shared.is_merged and not our_change.is_merged and has_own_changes:
                # They merged our edit into changes of their own, so only our state after that edit is common.
                our_state = self._convert_our_state(our_change.after, shared.before)
                if getattr(our_state, field) != getattr(ancestor, field):
                    ancestor, first_unmerged[field] = our_state, 0
            base = replace(base, **{field: getattr(ancestor, field)})
            if field == "lineage":
                base = replace(base, former_names=ancestor.former_names)
        changes = []
        for index, change in enumerate(all_changes):
            if change.is_applied:
                if index >= first_unmerged.get(change.field, 0) and (change.field, change.origin) not in ours:
                    changes.append(change)
            elif index == last_shared.get(change.field):  # they undid an edit that both sides have
                undo_origin = EditOrigin(f"Undo '{change.origin.label}'", "", "", change.origin.timestamp)
                changes.append(change._replace(origin=undo_origin))
        return TheirEntry(base, state, changes)

    def _convert_our_state(self, state: EntryState, their_state: EntryState) -> EntryState:
        """Return our `state` under their ranks. A rank that we lack has the name of `their_state`."""
        rank_indices = [self._our_ranks.get(rank) for rank in range(len(their_state.lineage))]
        lineage = tuple(
            name if index is None else state.lineage[index]
            for name, index in zip(their_state.lineage, rank_indices, strict=True)
        )
        return replace(state.with_ranks(rank_indices), lineage=lineage)


def _intersect_states(first: EntryState, second: EntryState, has_chosen_names: bool) -> EntryState:
    """Return the loaded state `first` without the names and marks that `second` lacks.

    A name that `second` contradicts is removed only if `has_chosen_names`: a curator added the entry with it, or
    edited it before an export.
    """
    lineage, name_pairs = first.lineage, zip(first.lineage, second.lineage, strict=True)
    if has_chosen_names:
        lineage = tuple(name if name == other else "" for name, other in name_pairs)
    elif is_same_taxon(first.lineage, second.lineage):
        lineage = tuple(name if other else "" for name, other in name_pairs)
    return EntryState(
        lineage,
        first.excluded and second.excluded,
        first.trusted and second.trusted,
        first.rejected & second.rejected,
        note=first.note if first.note == second.note else "",
    )
