"""Mapping their decisions to our markers, which may have other names, or a sequence on the other strand."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from taxoheat.curation.history import CurationWork, Edit
from taxoheat.curation.merge.matching import DataMatch, is_same_strand
from taxoheat.model.curation import EntryState
from taxoheat.model.finding import DecisionKey


def map_to_markers(work: CurationWork, match: DataMatch) -> CurationWork:
    """Return `work` with the merged marker names in its decisions, and only the reversals that apply to our data."""
    work = _drop_inapplicable_reversals(work, match)
    new_names = {old: new for old, new in match.marker_names.items() if old != new}
    return _rename_markers(work, new_names) if new_names else work


def _rename_markers(work: CurationWork, new_names: Mapping[str, str]) -> CurationWork:
    def rename_keys(keys: frozenset[DecisionKey]) -> frozenset[DecisionKey]:
        return frozenset(key._replace(marker=new_names.get(key.marker, key.marker)) for key in keys)

    @cache  # many entries share a state
    def rename_in_state(state: EntryState) -> EntryState:
        rejected, deferred = rename_keys(state.rejected), rename_keys(state.deferred)
        markers = frozenset(new_names.get(name, name) for name in state.reversed)
        return replace(state, rejected=rejected, deferred=deferred, reversed=markers)

    def rename_in_edit(edit: Edit) -> Edit:
        before, after = (
            {entry: rename_in_state(state) for entry, state in states.items()} for states in (edit.before, edit.after)
        )
        return replace(edit, before=before, after=after)

    loaded, curation = (
        replace(source, states=tuple(map(rename_in_state, source.states))) for source in (work.loaded, work.curation)
    )
    history = replace(work.history, edits=tuple(map(rename_in_edit, work.history.edits)))
    return replace(work, loaded=loaded, curation=curation, history=history)


def _drop_inapplicable_reversals(work: CurationWork, match: DataMatch) -> CurationWork:
    """Keep only reversals of sequences on the same strand: a newer release may have corrected the strand already."""
    states = list(work.curation.states)
    for theirs, ours in match.markers.items():
        added_rows = match.select_added_rows(theirs)
        for entry, their_id in enumerate(work.ids):
            merged_id = match.entry_ids.get(their_id)
            if theirs.name not in states[entry].reversed or merged_id is None or merged_id in added_rows:
                continue
            our_sequence = ours.sequences.get(merged_id) if ours else None
            if not our_sequence or not is_same_strand(theirs.sequences.get(their_id, b""), our_sequence):
                states[entry] = replace(states[entry], reversed=states[entry].reversed - {theirs.name})
    return replace(work, curation=replace(work.curation, states=tuple(states)))
