"""Matching their markers and entries to ours, and selecting the data that a merge adds.

A merge takes all their data. Carrying on does not take the entries of their original files that we lack, because the
new release has withdrawn those. An id identifies an entry only if its sequences agree.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.unique_names import allocate_unique_name
from taxoheat.curation.document import Document
from taxoheat.curation.history import CurationWork, History
from taxoheat.curation.merge.decisions import is_same_taxon
from taxoheat.model.distances import Distances
from taxoheat.model.marker import DEFAULT_MARKER_NAME, LOADED_MEASURE, Marker
from taxoheat.model.sequences import reverse_complement
lazy from taxoheat.distances.extension import validate_new_sequences

type MarkerReader = Callable[[], Sequence[Marker]]
"""Returns their markers with distances, which are read only if they are needed."""

_UNIQUE_SUFFIXES = re.compile(r"(_\d+)+$")


class MarkerContent:
    """The rows of `marker`, the marker at `index`, that are applied in `history`, by entry id.

    `added_ids` are those of the rows that an edit added.
    """

    def __init__(self, marker: Marker, index: int, ids: Sequence[str], history: History) -> None:
        self.marker, self.index, self.name = marker, index, marker.name
        self.is_added = index >= len(history.start.markers)
        members = marker.members[: history.extent.markers[index]].tolist()
        self.row_by_id = {ids[entry]: row for row, entry in enumerate(members)}
        self.added_ids = {ids[entry] for entry in members[0 if self.is_added else history.start.markers[index] :]}

    @cached_property
    def sequences(self) -> dict[str, bytes]:
        """Each id's residues, without gaps and with T for U. A matrix has none."""
        data = self.marker.input_sequences
        residues = data.unaligned.residues if data else ()
        return {
            entry_id: sequence.replace(b"U", b"T") for entry_id, sequence in zip(self.row_by_id, residues, strict=False)
        }


@dataclass(eq=False)
class DataMatch:
    """The correspondence of their data to the merged data.

    Attributes
    ----------
    is_carry_on : their project is on an older release of our data
    markers : their markers, each with our marker, or None
    marker_names : the merged name of each of their markers
    entry_ids : the merged id of each of their ids; a withdrawn entry is absent
    replaced_ids : their ids whose sequence the new release has replaced
    refiled_ids : the ids that the original files of the two sides have in different taxa
    has_same_specimens : the original files have most of the shared ids in the same taxa
    """

    is_carry_on: bool
    markers: dict[MarkerContent, MarkerContent | None] = field(default_factory=dict)
    marker_names: dict[str, str] = field(default_factory=dict)
    entry_ids: dict[str, str] = field(default_factory=dict)
    replaced_ids: set[str] = field(default_factory=set)
    refiled_ids: list[str] = field(default_factory=list)
    has_same_specimens: bool = False

    def get_required_ids(self, theirs: MarkerContent) -> Set[str]:
        """Return the ids of the rows of `theirs` that our marker gets, if it lacks them."""
        return theirs.added_ids if self.is_carry_on else theirs.row_by_id.keys()

    def translate_rows(self, theirs: MarkerContent) -> dict[str, int]:
        """Return the rows of `theirs` by merged id, without those of withdrawn entries."""
        return {self.entry_ids[key]: row for key, row in theirs.row_by_id.items() if key in self.entry_ids}

    def select_added_rows(self, theirs: MarkerContent) -> dict[str, int]:
        """Return the rows of `theirs` that the merge adds, by merged id."""
        ours, rows = self.markers[theirs], self.translate_rows(theirs)
        if ours is None:
            return rows
        renamed_ids = {key for key in theirs.row_by_id if self.entry_ids.get(key, key) != key}
        is_same_kind = bool(theirs.sequences) == bool(ours.sequences)
        required_rows = {theirs.row_by_id[key] for key in self.get_required_ids(theirs) | renamed_ids if is_same_kind}
        return {key: row for key, row in rows.items() if row in required_rows and key not in ours.row_by_id}


def _is_same_sequence(first: bytes, second: bytes) -> bool:
    return first == second or first == reverse_complement(second)


def is_same_strand(first: bytes, second: bytes) -> bool:
    """Return whether one of the sequences contains the other."""
    return bool(first and second) and (first in second or second in first)


def _is_trimmed_copy(first: bytes, second: bytes) -> bool:
    return is_same_strand(first, second) or is_same_strand(first, reverse_complement(second))


def _get_stem(name: str) -> str:
    """Return `name` without the suffixes that earlier merges may have appended."""
    return _UNIQUE_SUFFIXES.sub("", name)


def _find_differing_ids(theirs: MarkerContent, ours: MarkerContent) -> tuple[set[str], int]:
    """Return the ids that have different sequences in the two markers, and the count of ids that both have."""
    shared_ids = theirs.sequences.keys() & ours.sequences.keys()
    differing_ids = {key for key in shared_ids if not _is_same_sequence(theirs.sequences[key], ours.sequences[key])}
    return differing_ids, len(shared_ids)


def _can_share_marker(match: DataMatch, theirs: MarkerContent, ours: MarkerContent) -> bool:
    """Return whether `ours`, whose name fits, can hold the sequences of `theirs`."""
    required_ids = match.get_required_ids(theirs)
    if not required_ids:
        return True
    their_data, our_data = theirs.marker.input_sequences, ours.marker.input_sequences
    if not their_data or not our_data:
        return False
    if theirs.is_added or (match.has_same_specimens and not match.is_carry_on):
        differing_ids, shared_count = _find_differing_ids(theirs, ours)
        other_count = sum(not _is_trimmed_copy(theirs.sequences[key], ours.sequences[key]) for key in differing_ids)
        if (len(differing_ids) if theirs.is_added else other_count) > max(1, shared_count / 2):
            return False  # two genes were given one name
    if missing_rows := [theirs.row_by_id[key] for key in required_ids - ours.row_by_id.keys()]:
        try:
            validate_new_sequences(our_data, their_data.get_subset(np.array(missing_rows)))
        except InputError:
            return False
    return True


def _has_same_content(theirs: MarkerContent, ours: MarkerContent) -> bool:
    differing_ids, shared_count = _find_differing_ids(theirs, ours)
    return 2 * len(differing_ids) < shared_count


def _may_be_copy(theirs: MarkerContent, ours: MarkerContent) -> bool:
    """Return false if their curator added `theirs` under a name that differs by more than a merge's suffix."""
    return not theirs.is_added or _get_stem(theirs.name).casefold() == _get_stem(ours.name).casefold()


def _match_markers(match: DataMatch, our_markers: list[MarkerContent]) -> None:
    """Set `match.markers`: by name; then two first markers if one has the default name; then by their sequences."""

    def has_same_name(theirs: MarkerContent, ours: MarkerContent) -> bool:
        return theirs.name.casefold() == ours.name.casefold()

    def is_default_pair(theirs: MarkerContent, ours: MarkerContent) -> bool:
        return theirs.index == ours.index == 0 and DEFAULT_MARKER_NAME in (theirs.name, ours.name)

    def is_renamed_copy(theirs: MarkerContent, ours: MarkerContent) -> bool:
        return _may_be_copy(theirs, ours) and _has_same_content(theirs, ours)

    for is_match in (has_same_name, is_default_pair, is_renamed_copy):
        for theirs in [marker for marker, ours in match.markers.items() if ours is None]:
            candidates = (ours for ours in our_markers if ours not in match.markers.values() and is_match(theirs, ours))
            match.markers[theirs] = next((ours for ours in candidates if _can_share_marker(match, theirs, ours)), None)


def _match_entries(match: DataMatch, work: CurationWork, our_ids: Sequence[str]) -> None:
    """Set `match.entry_ids` and `match.replaced_ids`."""
    pairs = [(theirs, ours) for theirs, ours in match.markers.items() if ours]
    colliding_ids = set[str]()
    for theirs, ours in pairs:
        for key in _find_differing_ids(theirs, ours)[0]:
            if key in theirs.added_ids or key in ours.added_ids:
                colliding_ids.add(key)
            elif not _is_trimmed_copy(theirs.sequences[key], ours.sequences[key]):
                (match.replaced_ids if match.is_carry_on else colliding_ids).add(key)
    match.replaced_ids -= colliding_ids
    same_ids = set(our_ids).intersection(work.ids) - colliding_ids
    match.entry_ids = {key: key for key in work.ids if key in same_ids}

    def is_same_entry(their_id: str, our_id: str) -> bool:
        sequence_pairs = [
            (theirs.sequences[their_id], ours.sequences[our_id])
            for theirs, ours in pairs
            if their_id in theirs.sequences and our_id in ours.sequences
        ]
        return bool(sequence_pairs) and all(_is_same_sequence(*pair) for pair in sequence_pairs)

    # An earlier merge, in either direction, may have added a colliding entry under its id with a suffix.
    variants: dict[str, list[str]] = defaultdict(list)
    for our_id in our_ids if colliding_ids else ():
        if our_id not in same_ids:
            variants[_get_stem(our_id)].append(our_id)
    used_ids = {*our_ids, *work.ids}
    for entry, their_id in enumerate(work.ids):
        is_withdrawn = match.is_carry_on and entry < work.history.start.entries and their_id not in colliding_ids
        if their_id in same_ids or is_withdrawn:
            continue
        candidates = [
            our_id
            for our_id in variants[_get_stem(their_id)]
            if min(our_id, their_id, key=len) in colliding_ids or their_id in colliding_ids
        ]
        if our_id := next((key for key in candidates if is_same_entry(their_id, key)), ""):
            variants[_get_stem(their_id)].remove(our_id)
        elif their_id in colliding_ids:
            our_id = allocate_unique_name(their_id, used_ids)
        match.entry_ids[their_id] = our_id or their_id


def _has_same_values(ours: MarkerContent, their_distances: Distances, their_rows: dict[str, int]) -> bool:
    """Return whether the matrix `ours` equals `their_distances` where they overlap. `their_rows` are by merged id."""
    shared_ids = [key for key in their_rows if key in ours.row_by_id]
    if ours.sequences or len(shared_ids) < min(2, len(their_rows)):
        return False
    rows, our_rows = (np.array([by_id[key] for key in shared_ids], np.intp) for by_id in (their_rows, ours.row_by_id))
    our_distances = ours.marker.measures[LOADED_MEASURE]
    return all(
        np.array_equal(their_distances.get_pairs(row, rows), our_distances.get_pairs(our_row, our_rows), equal_nan=True)
        for row, our_row in zip(rows, our_rows, strict=True)
    )


def _compare_loaded_lineages(match: DataMatch, document: Document, work: CurationWork) -> None:
    """Set `match.refiled_ids` and `match.has_same_specimens`."""
    ours = dict(zip(document.dataset.ids, document.loaded.states[: document.history.start.entries], strict=False))
    theirs = dict(zip(work.ids, work.loaded.states[: work.history.start.entries], strict=False))
    named_ids = [key for key in theirs if key in ours and any(theirs[key].lineage) and any(ours[key].lineage)]
    match.refiled_ids = [key for key in named_ids if not is_same_taxon(theirs[key].lineage, ours[key].lineage)]
    match.has_same_specimens = 2 * len(match.refiled_ids) < len(named_ids)


def match_data(document: Document, work: CurationWork, read_markers: MarkerReader, is_carry_on: bool) -> DataMatch:
    """Match the markers and entries of `work` to those of `document`."""
    dataset = document.dataset
    our_markers = [
        MarkerContent(marker, index, dataset.ids, document.history) for index, marker in enumerate(dataset.markers)
    ]
    their_markers = [
        MarkerContent(marker, index, work.ids, work.history)
        for index, marker in enumerate(work.markers[: len(work.history.extent.markers)])
    ]
    match = DataMatch(is_carry_on, dict.fromkeys(their_markers))
    _compare_loaded_lineages(match, document, work)
    _match_markers(match, our_markers)
    _match_entries(match, work, dataset.ids)
    used_names = {marker.name.casefold() for marker in our_markers}
    for theirs in their_markers:
        if not theirs.sequences and not match.markers[theirs]:
            rows, distances = match.translate_rows(theirs), read_markers()[theirs.index].measures[LOADED_MEASURE]
            candidates = (ours for ours in our_markers if _may_be_copy(theirs, ours))
            match.markers[theirs] = next((ours for ours in candidates if _has_same_values(ours, distances, rows)), None)
        if our_marker := match.markers[theirs]:
            match.marker_names[theirs.name] = our_marker.name
        else:
            suffix = allocate_unique_name(theirs.name.casefold(), used_names).removeprefix(theirs.name.casefold())
            match.marker_names[theirs.name] = theirs.name + suffix
    return match
