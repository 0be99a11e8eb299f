"""The three-way merge of one entry's state.

A decision made on this side is never overturned by a merge, unless its author is a colleague who has now changed it.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from taxoheat.curation.merge.decisions import MERGED_FIELDS, FieldChange, TheirEntry, fills_higher_ranks
from taxoheat.curation.merge.lineages import LineageMerge, MergeConflictError, find_differing_ranks
from taxoheat.model.curation import EntryState, Opinion
from taxoheat.model.finding import PLACEMENT_TOPIC, SEQUENCE_KINDS, DecisionKey, FindingKind
from taxoheat.model.taxonomy import Lineage, format_lineage

_NOTE_SEPARATOR = " | "


def _split_notes(text: str) -> list[str]:
    """Return the notes that merges have joined in `text`. Projects of format 2 have one on each line."""
    return [note for line in text.splitlines() for note in line.split(_NOTE_SEPARATOR)]


def _has_subject_among(keys: Iterable[DecisionKey], names: Iterable[str]) -> bool:
    """Return whether one of `keys`, as a decision about a whole taxon, concerns one of `names`.

    The name must be complete in the key's subject: `Bacillus` matches neither `Bacillus_A` nor `Bacillus cereus`.
    """
    subjects = [key.subject for key in keys if key.subject]
    patterns = (rf"(^|[ ;]){re.escape(name)}($|;| to | under )" for name in names if name and subjects)
    return any(re.search(pattern, subject) for pattern in patterns for subject in subjects)


def _strip_reason(opinion: Opinion) -> Opinion:
    """Return the fields that identify `opinion`."""
    return opinion._replace(reason="", lineage=() if opinion.is_remark else opinion.lineage)


class EntryMerge:
    """Merges one entry. After `merge_fields`, `state` is the result and `applied_fields` has the changed fields.

    `conflicts` has (decision, reason) pairs. `our_authors` are the names under which our curator makes edits.
    """

    def __init__(
        self,
        their_entry: TheirEntry,
        state: EntryState,
        our_changes: list[FieldChange],
        our_authors: Collection[str],
        lineages: LineageMerge,
        title: str,
    ) -> None:
        self.state, self.applied_fields, self.conflicts = state, set[str](), list[tuple[str, str]]()
        self._their_entry, self._our_changes, self._our_authors = their_entry, our_changes, our_authors
        self._lineages, self._title = lineages, title
        self._base, self._theirs = lineages.convert_state(their_entry.base), lineages.convert_state(their_entry.state)
        self._opinions: list[Opinion] = []

    def merge_fields(self) -> None:
        fields = {change.field for change in self._their_entry.changes}
        mergers = {
            "lineage": self._merge_lineage,
            "excluded": self._merge_excluded,
            "trusted": self._merge_trusted,
            "rejected": self._merge_rejected,
            "deferred": self._merge_deferred,
            "note": self._merge_note,
            "reversed": self._merge_reversed,
            "metadata": self._merge_metadata,
        }
        for field in filter(fields.__contains__, mergers):
            mergers[field]()
        if self.applied_fields:
            self.state = self.state.drop_matched_opinions()
        self._store_opinions()

    def queue_fields(self, reason: str) -> None:
        """Apply nothing, and record a conflict with `reason` for each of their decisions that our state lacks."""
        base, theirs, ours = self._base, self._theirs, self.state
        if any(
            ours.lineage[rank] != theirs.lineage[rank] for rank in find_differing_ranks(base.lineage, theirs.lineage)
        ):
            self._add_conflict("lineage", reason, is_placement=True)
        for field in MERGED_FIELDS:
            if field != "lineage" and getattr(theirs, field) not in (getattr(base, field), getattr(ours, field)):
                self._add_conflict(field, reason, is_placement=field == "excluded")
        self._store_opinions()

    def _store_opinions(self) -> None:
        """Add the new opinions to `state`. Those that an earlier merge left stay as they are."""
        existing = {_strip_reason(opinion) for opinion in self.state.opinions}
        if not existing.issuperset(map(_strip_reason, self._opinions)):
            sources = {opinion.source for opinion in self._opinions}
            others = (opinion for opinion in self.state.opinions if opinion.source not in sources)
            self.state = replace(self.state, opinions=(*others, *self._opinions))

    def _apply_field(self, field: str, value: Any) -> None:
        if value != getattr(self.state, field):
            self.state = replace(self.state, **{field: value})
            self.applied_fields.add(field)

    def _get_our_decisions(self, field: str) -> list[FieldChange]:
        """Return our changes to `field` that their change may not override."""
        author = self._their_entry.get_last_origin(field).author
        changes = (change for change in self._our_changes if change.field == field and change.is_applied)
        return [change for change in changes if change.origin.author != author or author in self._our_authors]

    def _add_conflict(self, field: str, reason: str, is_placement: bool = False) -> None:
        """Record a conflict on `field`. With `is_placement` its opinion can be accepted; otherwise it is a remark."""
        decision, origin = self._their_entry.describe_decisions(field), self._their_entry.get_last_origin(field)
        self.conflicts.append((decision, reason))
        their_reason = f" ({origin.reason.rstrip('.')})" if origin.reason else ""
        our_origins = [change.origin for change in self._our_changes if change.is_applied and change.field != "note"][
            -1:
        ]
        our_edit = "".join(
            f" The last edit here: {our_origin.label}{our_origin.reason and f' ({our_origin.reason})'}."
            for our_origin in our_origins
        )
        explanation = f"Their edit: {origin.label}{their_reason}. It was not merged because {reason}.{our_edit}"
        source = f"{origin.author} in {self._title}" if origin.author else self._title
        base = self._base if field == "lineage" else self._theirs  # a mark is about the whole lineage
        lineage = self._lineages.build_opinion_lineage(base, self._theirs, self.state)
        opinion = Opinion(source, lineage, self._theirs.excluded, explanation)
        if not is_placement or self.state.matches_opinion(opinion):
            remark = Opinion.create_remark(source, self.state.lineage, decision, explanation)
            if _strip_reason(remark) not in map(_strip_reason, self._opinions):
                self._opinions.append(remark)
        elif all(existing.is_remark for existing in self._opinions):
            self._opinions.append(opinion)

    def _merge_lineage(self) -> None:
        base, theirs, ours = self._base, self._theirs, self.state
        missing_rank = self._lineages.find_missing_rank(self._their_entry)
        if missing_rank:
            self._add_conflict("lineage", f"here there is no rank {missing_rank}")
        if base.lineage == theirs.lineage:
            if not missing_rank and self._get_our_decisions("lineage") and self._get_placement_conflict():
                self._add_conflict("lineage", "they moved it back, and here it has been moved", is_placement=True)
            return
        is_renaming = self._is_renaming()
        if is_renaming:
            theirs = self._drop_inapplicable_renames(theirs)
        try:
            lineage = self._lineages.merge_lineage(base, theirs, ours)
            changed = find_differing_ranks(ours.lineage, lineage)
            if changed:
                self._check_against_our_decisions(lineage, changed, is_renaming)
        except MergeConflictError as error:
            self._add_conflict("lineage", str(error), is_placement=True)
            return
        if changed:
            is_same_placement = is_renaming or fills_higher_ranks(ours.lineage, lineage)
            state = replace(ours, lineage=lineage) if is_same_placement else ours.with_new_placement(lineage)
            former = state.former_names | (theirs.former_names - base.former_names)
            former = frozenset((rank, name) for rank, name in former if name != lineage[rank])
            self.state = replace(state, excluded=ours.excluded, former_names=former)
            self.applied_fields.add("lineage")

    def _drop_inapplicable_renames(self, theirs: EntryState) -> EntryState:
        """Return `theirs` without their renames of taxa out of which we have moved the entry."""
        base, is_renamed = self._base, partial(self._lineages.is_renaming, self._base, theirs)
        vacated = [
            rank
            for rank in self._get_moved_ranks()
            if is_renamed(rank) and self.state.lineage[rank] != base.lineage[rank]
        ]
        lineage = tuple(
            base.lineage[rank] if rank in vacated or (rank < max(vacated, default=0) and not is_renamed(rank)) else name
            for rank, name in enumerate(theirs.lineage)
        )
        former = frozenset(former_name for former_name in theirs.former_names if former_name[0] not in vacated)
        return replace(theirs, lineage=lineage, former_names=former)

    def _is_renaming(self) -> bool:
        """Return whether the entry's lineage changed only because they renamed or merged its taxa."""
        lowest = find_differing_ranks(self._base.lineage, self._theirs.lineage)[-1]
        moves = (change for change in self._their_entry.changes if change.field == "lineage")
        only_renamed = all(change.is_renaming for change in moves)
        return only_renamed and self._lineages.is_renaming(self._base, self._theirs, lowest)

    def _check_against_our_decisions(self, lineage: Lineage, changed: list[int], is_renaming: bool) -> None:
        ours = self.state
        if _has_subject_among(ours.rejected, (ours.lineage[rank] for rank in changed)):
            raise MergeConflictError("this change has been rejected here")
        for change in self._get_our_decisions("lineage"):
            our_ranks = find_differing_ranks(change.before.lineage, change.after.lineage)
            if fills_higher_ranks(change.before.lineage, change.after.lineage) and changed[-1] > max(
                our_ranks, default=0
            ):
                continue  # we named the parents of a taxon, and they moved the entry out of that taxon
            ranks = set(changed).intersection(our_ranks)
            if any(change.before.lineage[rank] == lineage[rank] for rank in ranks):
                raise MergeConflictError(f"it reverses the edit '{change.origin.label}'")
            is_moved = any(not self._lineages.is_renaming(self._base, self._theirs, rank) for rank in ranks)
            if ranks and (is_moved or not is_renaming) and not change.is_renaming:
                raise MergeConflictError(f"it overrides the edit '{change.origin.label}'")
        if is_renaming or fills_higher_ranks(ours.lineage, lineage):
            return
        if ours.is_confirmed and self._are_rejections_ours():
            raise MergeConflictError("here a finding was rejected, and the entry kept as filed")
        if not any(ours.lineage[rank] for rank in changed):
            return  # a name at a blank rank does not move a trusted or excluded entry
        if ours.trusted and not self._theirs.trusted and (self._get_our_decisions("trusted") or not self._base.trusted):
            raise MergeConflictError("here it is trusted")
        if ours.excluded and not self._theirs.excluded and self._get_our_decisions("excluded"):
            raise MergeConflictError("here it is excluded")

    def _are_rejections_ours(self) -> bool:
        """Return false if the rejections were loaded on both sides, or came from the colleague who now decides
        otherwise.
        """
        came_from_them = any(change.field == "rejected" for change in self._our_changes)
        return bool(self._get_our_decisions("rejected")) or not (
            came_from_them or self.state.rejected <= self._base.rejected
        )

    def _get_moved_ranks(self) -> set[int]:
        """Return the ranks at which we have moved the entry."""
        moves = [change for change in self._get_our_decisions("lineage") if not change.is_renaming]
        return {rank for change in moves for rank in find_differing_ranks(change.before.lineage, change.after.lineage)}

    def _get_placement_conflict(self) -> str:
        """Return the reason why a mark, which applies to one placement, cannot be transferred to ours, or ""."""
        if self._lineages.is_same_placement(self._theirs, self.state, self._get_moved_ranks()):
            return ""
        return f"here it is filed under {format_lineage(self.state.lineage) or 'no taxon'}"

    def _merge_excluded(self) -> None:
        their_value, ours = self._theirs.excluded, self.state
        if their_value == ours.excluded or (
            their_value == self._base.excluded and not self._get_our_decisions("excluded")
        ):
            return
        if self._get_our_decisions("excluded"):
            reason = f"here it has been {'excluded' if ours.excluded else 'restored'}"
        elif their_value and ours.rejected and self._are_rejections_ours():
            reason = "here a finding about it was rejected"
        elif their_value and ours.trusted and not self._theirs.trusted:
            reason = "here it is trusted"
        elif self._opinions:
            reason = "its lineage is in conflict"
        else:
            reason = self._get_placement_conflict() if their_value else ""
        if reason:
            self._add_conflict("excluded", reason, is_placement=True)
        else:
            self._apply_field("excluded", their_value)

    def _get_mark_conflict(self) -> str:
        return (
            "here it is excluded"
            if self.state.excluded and not self._theirs.excluded
            else self._get_placement_conflict()
        )

    def _merge_trusted(self) -> None:
        their_value = self._theirs.trusted
        if their_value in (self._base.trusted, self.state.trusted):
            return
        if self._get_our_decisions("trusted"):
            self._add_conflict("trusted", f"here it is {'no longer ' if their_value else ''}trusted")
        elif their_value and self._get_mark_conflict():
            self._add_conflict("trusted", self._get_mark_conflict(), is_placement=True)
        else:
            self._apply_field("trusted", their_value)

    def _get_key_changes(self, field: str) -> tuple[frozenset[DecisionKey], frozenset[DecisionKey]]:
        """Return the keys that they added to and removed from `field`, except decisions about opinions, which are not
        merged.

        A move clears keys itself, and those that remain are about the new placement.
        """
        base, theirs = (
            frozenset(key for key in getattr(state, field) if key.topic != FindingKind.CONFLICT or key.marker)
            for state in (self._base, self._theirs)
        )
        if self._base.lineage != self._theirs.lineage:
            return theirs, frozenset()
        return theirs - base, base - theirs

    def _merge_rejected(self) -> None:
        added, removed = self._get_key_changes("rejected")
        ours, theirs = self.state, self._theirs
        replaced = [theirs.lineage[rank] for rank in find_differing_ranks(theirs.lineage, ours.lineage)]
        for key in sorted(added - ours.rejected):
            if key.topic == PLACEMENT_TOPIC or (ours.excluded and not theirs.excluded and not key.subject):
                reason = self._get_mark_conflict()
            else:
                is_accepted = _has_subject_among([key], replaced) or (
                    key.topic == FindingKind.REVERSED and key.marker in ours.reversed
                )
                reason = "here that finding was accepted" if is_accepted else ""
            if reason:
                self._add_conflict("rejected", reason, is_placement=key.topic != FindingKind.REVERSED)
            else:
                self._apply_field("rejected", self.state.rejected | {key})
        if removed & ours.rejected and self._get_our_decisions("rejected"):
            self._add_conflict("rejected", "here the finding was rejected")
        else:
            self._apply_field("rejected", self.state.rejected - removed)

    def _merge_deferred(self) -> None:
        """Merge the deferrals. A deferral decides nothing, so it is dropped where it no longer applies."""
        added, removed = self._get_key_changes("deferred")
        if self._get_placement_conflict():
            added = frozenset(key for key in added if key.topic in SEQUENCE_KINDS)
        self._apply_field("deferred", (self.state.deferred | added) - removed - self.state.rejected)

    def _merge_note(self) -> None:
        """Merge the notes, which are compared whole."""
        base, theirs, ours = (_split_notes(state.note) for state in (self._base, self._theirs, self.state))
        retained = [note for note in ours if note in theirs or note not in base]
        added = [note for note in theirs if note not in base and note not in ours]
        if added or retained != ours:
            self._apply_field("note", self._theirs.note if ours == base else _NOTE_SEPARATOR.join(retained + added))

    def _merge_reversed(self) -> None:
        added, removed = self._theirs.reversed - self._base.reversed, self._base.reversed - self._theirs.reversed
        merged = (self.state.reversed | added) - removed
        is_rejected = any(key.topic == FindingKind.REVERSED and key.marker in added for key in self.state.rejected)
        if merged != self.state.reversed and (is_rejected or self._get_our_decisions("reversed")):
            self._add_conflict("reversed", "here the strand was decided otherwise")
        else:
            self._apply_field("reversed", merged)

    def _merge_metadata(self) -> None:
        base, theirs, cells = dict(self._base.metadata), dict(self._theirs.metadata), dict(self.state.metadata)
        for column in sorted(base.keys() | theirs.keys()):
            if theirs.get(column) in (base.get(column), cells.get(column)):
                continue
            if cells.get(column) != base.get(column):
                self._add_conflict("metadata", f"here {column} is '{cells.get(column, 'as loaded')}'")
            elif column in theirs:
                cells[column] = theirs[column]
            else:
                del cells[column]
        if cells != dict(self.state.metadata):
            self._apply_field("metadata", tuple(sorted(cells.items())))
