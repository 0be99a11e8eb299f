"""Stage 4 of loading: computing the distances of the joined inputs, which gives the dataset."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.detected_format import DetectedFormat
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import JoinResult, match_table
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import Entries, TaxonomyTable
from taxoheat.model.marker import DEFAULT_MARKER_NAME, Marker
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.workflows.inputs.measurement import build_marker


@dataclass(frozen=True, eq=False)
class LoadedInputs:
    """Input files that have been read and joined. Distances are not yet computed, so that the user can preview them.

    `data` belongs to the marker named `marker`. `joined` covers its entries, followed by those that occur only in
    `other_markers`.
    """

    data: DistanceMatrix | Alignment | Sequences
    table: TaxonomyTable
    joined: JoinResult
    name: str
    sources: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()
    phylogeny: Phylogeny | None = None
    options: ReadOptions = ReadOptions()  # noqa: RUF009 - it is immutable
    marker: str = DEFAULT_MARKER_NAME
    other_markers: Mapping[str, AnySequences] = field(default_factory=dict)
    identity: str = ""  # applies to a matrix; see `Marker`
    detected_formats: Mapping[str, DetectedFormat] = field(default_factory=dict)  # by role

    def build_dataset(self, progress: Progress = ignore_progress) -> Dataset:
        """Compute the distances of each marker, and return the dataset. An additional marker that fails is omitted."""
        ids = tuple(dict.fromkeys(name for data in (self.data, *self.other_markers.values()) for name in data.ids))
        entries = Entries(ids, self.table, self.joined.rows)
        first_marker, notices = self._build_named_marker(self.marker, self.data, entries, progress)
        markers = [first_marker]
        for name, sequences in self.other_markers.items():
            try:
                marker, marker_notices = self._build_named_marker(name, sequences, entries, progress)
                markers.append(marker)
                notices += tuple(Message(t"{name}: {notice}") for notice in marker_notices if notice not in notices)
            except InputError as error:
                notices += (Message(t"The marker {name} was left out: {error.message}."),)
        notices = self.notices + notices + self.joined.notices
        explicit_options = {name: value for name, value in asdict(self.options).items() if value}
        return Dataset(entries, tuple(markers), 0, self.name, self.sources, notices, self.phylogeny, explicit_options)

    def _build_named_marker(
        self, name: str, data: DistanceMatrix | AnySequences, entries: Entries, progress: Progress
    ) -> tuple[Marker, tuple[str, ...]]:
        members = np.array([entries.index_by_id[entry_id] for entry_id in data.ids], np.intp)
        marker, notices = build_marker(data, progress, self.table.build_taxonomy(entries.rows[members]))
        return replace(marker, name=name, members=members, identity=marker.identity or self.identity), notices

    def split_by_marker(self) -> dict[str, LoadedInputs]:
        """Return single-marker inputs for each marker name."""
        if not self.other_markers:
            return {self.marker: self}
        markers = {self.marker: self.data, **self.other_markers}
        return {
            name: replace(self, data=data, joined=match_table(data.ids, self.table), marker=name, other_markers={})
            for name, data in markers.items()
        }
