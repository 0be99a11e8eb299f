"""A marker: one source of evidence about some or all of the entries, such as a gene or an ANI matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.settings import Settings
from taxoheat.model.distances import Distances
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.model.thresholds import Thresholds

LOADED_MEASURE = "as loaded"
"""The name of the measure that a marker starts with."""
DEFAULT_MARKER_NAME = "main"
"""The name of a marker that was given none."""


class Derivation(NamedTuple):
    """How a marker was cut from the earlier marker named `parent`. The primers are IUPAC text, from 5' to 3'."""

    parent: str
    forward_primer: str
    reverse_primer: str


@dataclass(frozen=True, eq=False)
class Marker:
    """Distances and sequences, with one row for each of `members`.

    Attributes
    ----------
    members : (rows,) the entry of each row
    measures : the distances that have been computed, by measure name
    measure : the name of the active measure
    alignment : as loaded or, if there are `sequences` too, as computed from those
    sequences : the sequences that were loaded unaligned
    identity : the loaded distances are 1 minus this: "identity" of sequences, "ANI", "AAI", or "" if unknown
    demarcation : the identities that delimit ranks under the loaded distances, if they have been declared
    derivation : set for a marker that is part of another, and so is not independent evidence
    settings : the settings of the computed measures, by measure name
    """

    name: str
    members: Indices
    measures: Mapping[str, Distances]
    measure: str = LOADED_MEASURE
    alignment: Alignment | None = None
    sequences: Sequences | None = None
    identity: str = ""
    demarcation: Thresholds | None = None
    derivation: Derivation | None = None
    settings: Mapping[str, Settings] = frozendict()

    def __len__(self) -> int:
        return len(self.members)

    @property
    def distances(self) -> Distances:
        return self.measures[self.measure]

    @property
    def input_sequences(self) -> AnySequences | None:
        """The sequences as read from the input file, or None for a matrix."""
        return self.sequences or self.alignment

    def get_head(self, row_count: int) -> Marker:
        """Return the first `row_count` rows of the marker, with only the loaded measure."""
        loaded, rows = self.measures[LOADED_MEASURE], np.arange(row_count)
        return replace(
            self,
            members=self.members[:row_count],
            measures={LOADED_MEASURE: loaded.to_dense(rows) if loaded.is_dense else loaded.get_subset(rows)},
            measure=LOADED_MEASURE,
            alignment=self.alignment and self.alignment.get_subset(rows),
            sequences=self.sequences and self.sequences.get_subset(rows),
        )

    def with_measure(self, name: str, distances: Distances | None = None, settings: Settings | None = None) -> Marker:
        """Return a copy whose active measure is `name`: one of `measures`, or new `distances` between the same rows.

        `settings` are those with which the distances were computed.
        """
        distances = self.measures.get(name) if distances is None else distances
        if distances is None:
            raise InputError(f"there is no measure '{name}'; choose from {', '.join(self.measures)}")
        if distances.ids != self.distances.ids:
            raise InputError(f"the distances '{name}' are not between this project's entries, in their order")
        if name == LOADED_MEASURE and distances is not self.measures[name]:
            raise InputError(f"the distances '{name}' cannot be replaced; give the new ones another name")
        all_settings = self.settings if settings is None else {**self.settings, name: settings}
        return replace(self, measures={**self.measures, name: distances}, measure=name, settings=all_settings)


def find_root_markers(markers: Iterable[Marker]) -> dict[str, str]:
    """Map each marker's name to that of its first ancestor, or to itself if it is not derived."""
    roots: dict[str, str] = {}
    for marker in markers:
        parent = marker.derivation.parent if marker.derivation else marker.name
        roots[marker.name] = roots.get(parent, parent)
    return roots
