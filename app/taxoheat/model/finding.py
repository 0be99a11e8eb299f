"""The findings that finders report about entries and about taxa."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.model.distances import Distances
from taxoheat.model.evidence import Facts
from taxoheat.model.evidence.sentences import format_evidence
from taxoheat.model.taxonomy import Lineage, Taxon


class FindingKind(StrEnum):
    MISPLACED = "misplaced"  # belongs in another named taxon
    FOREIGN = "foreign"  # does not belong where it is filed, and no named taxon fits
    UNNAMED = "unnamed"  # lacks a name that can be filled
    DOUBTFUL = "doubtful"  # needs review; never applied
    CHIMERA = "chimera"  # its sequence is made of parts of two others
    OFF_TARGET = "off-target"  # its sequence is similar to no other in the marker
    REVERSED = "reversed"  # its sequence is on the other strand
    FRAMESHIFT = "frameshift"  # a stop codon or an indel breaks the reading frame
    POOR = "poor"  # its sequence is unusually short or ambiguous
    IDENTICAL = "identical"  # one sequence has two names
    NAME = "name"  # a name is misspelled, out of date or unknown
    CONFLICT = "conflict"  # curators, markers or taxonomies disagree


PLACEMENT_KINDS = frozenset({FindingKind.MISPLACED, FindingKind.FOREIGN, FindingKind.UNNAMED, FindingKind.DOUBTFUL})
"""A finding can change between these kinds as the taxonomy changes, so one decision covers them all."""
SEQUENCE_KINDS = frozenset(
    {FindingKind.CHIMERA, FindingKind.OFF_TARGET, FindingKind.REVERSED, FindingKind.FRAMESHIFT, FindingKind.POOR}
)
"""Findings of these kinds do not depend on the entry's lineage."""
PLACEMENT_TOPIC = "placement"
OPINIONS_FINDER = "opinions"
"""The name of the finder that reports the opinions of colleagues and of other taxonomies."""


class FindingAction(StrEnum):
    """The edit that accepting a finding makes."""

    NONE = "none"
    REFILE = "refile"  # the entry gets the proposed lineage, and decisions about its old placement are cleared
    RENAME = "rename"  # the entry gets the proposed lineage, and stays in the same taxon
    EXCLUDE = "exclude"
    REVERSE = "reverse"


class DecisionKey(NamedTuple):
    """Identifies a rejection or a deferral. `topic` is a kind or `PLACEMENT_TOPIC`, and `subject` a group's label."""

    topic: str
    marker: str
    subject: str = ""


@dataclass(frozen=True)
class Neighbour:
    entry: int = -1  # -1 if there is none
    distance: float = math.nan


NO_NEIGHBOUR = Neighbour()


def find_nearest_neighbours(distances: Distances, entries: Indices, candidate_entries: Indices) -> list[Neighbour]:
    """Return the nearest neighbour in `candidate_entries` of each of `entries`, or `NO_NEIGHBOUR`."""
    if not len(candidate_entries):
        return [NO_NEIGHBOUR] * len(entries)
    neighbours, min_distances = distances.find_nearest(entries, 1, candidate_entries)
    pairs = zip(neighbours[:, 0].tolist(), min_distances[:, 0].tolist(), strict=True)
    return [NO_NEIGHBOUR if entry < 0 else Neighbour(entry, distance) for entry, distance in pairs]


@dataclass(frozen=True)
class Finding:
    """One finder's result for one entry, on one marker. An entry may have several findings.

    Attributes
    ----------
    rank : the highest rank in question
    facts : the evidence, as data; see `model.evidence`
    inside_neighbour, outside_neighbour : the entry's nearest neighbours inside and outside its taxon at `rank`
    new_taxon : findings that share this label are proposed as one new taxon
    explicit_action : overrides the action that follows from the kind and the proposal; see `action`
    group : findings that share this label, their finder and their marker are one row of the queue, with one decision.
        Except for placement kinds, the label must be the same in every run, because decisions are keyed by it.
    related_entries : other entries that the evidence depends on, such as a chimera's parents
    site : a 0-based position in the entry's own sequence, such as a chimera's breakpoint
    finder, marker : set when the finder is run. `marker` is "" for a finding that depends on no marker.
    """

    entry: int
    kind: FindingKind
    rank: int
    confidence: float
    current: Lineage
    proposed: Lineage
    facts: Facts = ()
    inside_neighbour: Neighbour = NO_NEIGHBOUR
    outside_neighbour: Neighbour = NO_NEIGHBOUR
    new_taxon: str = ""
    explicit_action: FindingAction | None = None
    group: str = ""
    related_entries: tuple[int, ...] = ()
    site: int | None = None
    finder: str = ""
    marker: str = ""

    def __hash__(self) -> int:
        return self.entry

    @property
    def evidence(self) -> str:
        """The sentences for `facts`."""
        return format_evidence(self.facts)

    @cached_property
    def action(self) -> FindingAction:
        """The effect of accepting. By default, a foreign entry with no new lineage is an outlier to exclude."""
        if self.explicit_action is not None:
            return self.explicit_action
        if self.kind is FindingKind.DOUBTFUL:
            return FindingAction.NONE
        if self.proposed != self.current:
            return FindingAction.REFILE
        return FindingAction.EXCLUDE if self.kind is FindingKind.FOREIGN else FindingAction.NONE

    @property
    def is_exclusion(self) -> bool:
        return self.action is FindingAction.EXCLUDE

    @property
    def is_opinion(self) -> bool:
        """Whether it is another party's opinion, which only a curator may accept."""
        return self.kind is FindingKind.CONFLICT and self.finder == OPINIONS_FINDER

    @cached_property
    def row_key(self) -> tuple[str, str, str | tuple[int, str]]:
        """A key that is equal for the findings in one row of the queue."""
        return self.finder, self.marker, self.group or (self.entry, self.decision_key.topic)

    @cached_property
    def decision_key(self) -> DecisionKey:
        if self.kind in PLACEMENT_KINDS:
            return DecisionKey(PLACEMENT_TOPIC, self.marker)
        return DecisionKey(self.kind.value, self.marker, self.group)


class TaxonFindingKind(StrEnum):
    SPLIT = "split"  # its members fall into separate parts
    INDISTINGUISHABLE = "indistinguishable"  # the distances do not separate it from another taxon
    WRONG_PARENT = "wrong parent"
    NEW = "new"  # entries that belong together and fit no named taxon


@dataclass(frozen=True)
class TaxonFinding:
    """A finding about `taxon`, a path whose length gives the rank. A new taxon's path ends in its `new_taxon` label."""

    taxon: Taxon
    kind: TaxonFindingKind
    facts: Facts = ()
    entries: tuple[int, ...] = ()
    marker: str = ""

    @property
    def detail(self) -> str:
        """The sentences for `facts`."""
        return format_evidence(self.facts)


@dataclass(frozen=True)
class FinderReport:
    """A finder's results, in descending order of confidence.

    `p_mislabelled`, of shape (entries,), is each label's probability of being wrong, or NaN where it was not tested.
    """

    findings: tuple[Finding, ...] = ()
    taxa: tuple[TaxonFinding, ...] = ()
    p_mislabelled: NDArray[np.float64] | None = field(default=None, compare=False, repr=False)
