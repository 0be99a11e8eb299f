"""Facts from a SOSCC run."""

from dataclasses import dataclass

from taxoheat.model.evidence.citations import TaxonDistance


@dataclass(frozen=True, slots=True)
class GofFailure:
    """An entry that has no member of its group within `gof`.

    Attributes
    ----------
    own : the nearest member of its group; None if it has no name at `rank_name`
    destination : the retained neighbour at which it was reinserted; None for an outlier
    """

    rank_name: str
    gof: float
    own: TaxonDistance | None
    destination: TaxonDistance | None


@dataclass(frozen=True, slots=True)
class LinkedOutliers:
    """The `ids` of outliers that are connected by distances within gof."""

    ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class MedioidRuns:
    """The names of the groups in each contiguous run that the taxon `name` has in the medioid order."""

    name: str
    runs: tuple[tuple[str, ...], ...]


SosccFact = GofFailure | LinkedOutliers | MedioidRuns
