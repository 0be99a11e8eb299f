"""Facts from the combination of several markers' results for one entry."""

from dataclasses import dataclass
from enum import Enum, auto

from taxoheat.model.taxonomy import Taxon


class MarkerOutcome(Enum):
    SUPPORTS_LABEL = auto()
    UNDECIDED = auto()
    FITS_NO_TAXON = auto()
    PROPOSES_MOVE = auto()


@dataclass(frozen=True, slots=True)
class MarkerResult:
    """One marker's result. `destination` is the proposed lineage of `PROPOSES_MOVE`, to its lowest changed rank."""

    marker: str
    p_mislabelled: float
    outcome: MarkerOutcome
    destination: Taxon = ()


@dataclass(frozen=True, slots=True)
class MarkerComparison:
    """The `results` of the independent markers that tested the entry."""

    results: tuple[MarkerResult, ...]


@dataclass(frozen=True, slots=True)
class MarkerConflict:
    """One marker strongly rejects the label, and another strongly supports it."""


MarkerFact = MarkerComparison | MarkerConflict
