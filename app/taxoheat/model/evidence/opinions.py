"""Facts about the opinion of a `source`: a colleague or another taxonomy. A `reason` is quoted from the opinion."""

from dataclasses import dataclass
from enum import Enum, auto

from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.taxonomy import Taxon


@dataclass(frozen=True, slots=True)
class ProposedExclusion:
    source: str
    reason: str


@dataclass(frozen=True, slots=True)
class OpinionRemark:
    """An opinion that is not about the entry's placement."""

    source: str
    reason: str


@dataclass(frozen=True, slots=True)
class ProposedLineage:
    """The project's `old_names` and the source's `new_names`, from the first rank at which they differ."""

    source: str
    old_names: Taxon
    new_names: Taxon
    is_excluded: bool


@dataclass(frozen=True, slots=True)
class OpinionReason:
    reason: str


class ChangeVerdict(Enum):
    SUPPORTED = auto()
    UNDECIDED = auto()
    OPPOSED = auto()


@dataclass(frozen=True, slots=True)
class ChangeDistances:
    """The median distances from the changed entries to their nearest neighbours in the `old` and `new` taxa."""

    verdict: ChangeVerdict
    old: TaxonDistance | None
    new: TaxonDistance | None
    as_identity: bool


@dataclass(frozen=True, slots=True)
class NameOnlyChange:
    """Neither the old nor the new taxon has another member to compare with."""


OpinionFact = ProposedExclusion | OpinionRemark | ProposedLineage | OpinionReason | ChangeDistances | NameOnlyChange
