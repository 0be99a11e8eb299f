"""The loaded data: the entries, and one or more markers that provide evidence about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.model.distances import Distances, DistanceView
from taxoheat.model.entries import Entries, TaxonomyTable
from taxoheat.model.marker import DEFAULT_MARKER_NAME, LOADED_MEASURE, Marker
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment, Sequences


@dataclass(frozen=True)
class DatasetExtent:
    """The size of the data set at one step of the history. Data are only appended, so counts identify the step's data.

    `rows` and `columns` count those of the taxonomy table, and `markers` has the row count of each marker.
    """

    ranks: tuple[str, ...]
    entries: int
    rows: int
    columns: int
    markers: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Entries and their markers. `active_marker_index` selects the marker that is displayed, ordered and clustered.

    `read_options` are the options with which `sources` were read, as JSON values. `trusted_column` is the column that
    the user named as marking trusted entries.
    """

    entries: Entries
    markers: tuple[Marker, ...]
    active_marker_index: int = 0
    name: str = ""
    sources: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()
    phylogeny: Phylogeny | None = None  # the tree that was opened with the data, if any
    read_options: Mapping[str, Any] = field(default_factory=dict)
    trusted_column: str | None = None

    @classmethod
    def from_distances(
        cls,
        distances: Distances,
        table: TaxonomyTable,
        rows: Indices,
        name: str = "",
        sources: tuple[Path, ...] = (),
        notices: tuple[str, ...] = (),
        alignment: Alignment | None = None,
        sequences: Sequences | None = None,
        phylogeny: Phylogeny | None = None,
    ) -> Dataset:
        """Build a data set with one marker and an entry for each row of `distances`.

        `rows` has each entry's row in `table`, or -1.
        """
        members = np.arange(len(distances))
        marker = Marker(
            DEFAULT_MARKER_NAME, members, {LOADED_MEASURE: distances}, alignment=alignment, sequences=sequences
        )
        return cls(Entries(distances.ids, table, rows), (marker,), 0, name, sources, notices, phylogeny)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def ids(self) -> tuple[str, ...]:
        return self.entries.ids

    @property
    def marker(self) -> Marker:
        return self.markers[self.active_marker_index]

    @cached_property
    def distances(self) -> Distances:
        """The active marker's distances, indexed by entry."""
        return self.get_entry_distances(self.marker)

    def get_marker_rows(self, marker: Marker) -> Indices:
        """Return each entry's row in `marker`, or -1, with shape (entries,)."""
        rows = np.full(len(self), -1, np.intp)
        rows[marker.members] = np.arange(len(marker))
        return rows

    def get_entry_distances(self, marker: Marker) -> Distances:
        """Return the distances of `marker`, indexed by entry. They are NaN for an entry that is not in the marker."""
        marker_distances = marker.distances
        if marker_distances.ids == self.ids:
            return marker_distances
        view = marker_distances.cache.get("by entry")
        if view is None or view.ids != self.ids:
            view = marker_distances.cache["by entry"] = DistanceView(
                self.ids, marker_distances, self.get_marker_rows(marker)
            )
        return view

    @property
    def extent(self) -> DatasetExtent:
        table = self.entries.table
        return DatasetExtent(table.ranks, len(self), len(table.ids), len(table.columns), tuple(map(len, self.markers)))

    def with_extent(self, extent: DatasetExtent) -> Dataset:
        """Return the data set truncated to the counts of `extent`, and with its ranks."""
        if extent == self.extent:
            return self
        table = self.entries.table.get_head(extent.rows, extent.columns).with_ranks(extent.ranks)
        entries = Entries(self.ids[: extent.entries], table, self.entries.rows[: extent.entries])
        markers_and_counts = zip(self.markers, extent.markers, strict=False)
        markers = tuple(
            marker if len(marker) == row_count else marker.get_head(row_count)
            for marker, row_count in markers_and_counts
        )
        return replace(
            self, entries=entries, markers=markers, active_marker_index=min(self.active_marker_index, len(markers) - 1)
        )

    def get_marker_index(self, name: str) -> int:
        """Return the index of the marker called `name`. Raise `InputError` if there is none."""
        names = [marker.name for marker in self.markers]
        if name not in names:
            raise InputError(f"there is no marker '{name}'; choose from {', '.join(names)}")
        return names.index(name)

    def with_marker(self, marker: Marker) -> Dataset:
        """Return a copy in which `marker` replaces the marker of the same name, or is appended."""
        markers = {candidate.name: candidate for candidate in (*self.markers, marker)}
        return replace(self, markers=tuple(markers.values()))
