"""Summaries of edits: one row for each distinct change that an edit made, with the entries that it affected."""

from collections import defaultdict
from typing import NamedTuple

from taxoheat.formats.exports.reports.change_log import LoggedEdit, list_marks
from taxoheat.model.curation import EntryState
from taxoheat.model.taxonomy import format_lineage


class EditOutcome(NamedTuple):
    """The difference between the states before and after an edit, and the entries that have that difference."""

    before: str
    after: str
    entries: list[int]


def summarise_edit(edit: LoggedEdit) -> list[EditOutcome]:
    """Return the distinct outcomes of `edit`. Unchanged names are omitted, so a renamed phylum is one outcome."""
    entries_by_states: dict[tuple[EntryState | None, EntryState], list[int]] = defaultdict(list)
    for entry, state in edit.after.items():
        entries_by_states[edit.before.get(entry), state].append(entry)
    entries_by_text: dict[tuple[str, str], list[int]] = defaultdict(list)
    for (before, after), entries in entries_by_states.items():
        entries_by_text[_describe_difference(before, after)] += entries
    return [EditOutcome(*texts, sorted(entries)) for texts, entries in entries_by_text.items()]


def _describe_difference(before: EntryState | None, after: EntryState) -> tuple[str, str]:
    if before is None:
        return "", "added"
    if len(before.lineage) != len(after.lineage):  # a rank was added or removed
        return "", ""
    changed_ranks = [rank for rank, name in enumerate(after.lineage) if name != before.lineage[rank]]

    def describe_state(state: EntryState, other: EntryState) -> str:
        marks = [mark for mark in list_marks(state) if mark not in list_marks(other)]
        names = (
            [format_lineage(state.lineage[changed_ranks[0] : changed_ranks[-1] + 1]).lstrip(";") or "unnamed"]
            if changed_ranks
            else []
        )
        return ", ".join(names + marks)

    return describe_state(before, after), describe_state(after, before)
