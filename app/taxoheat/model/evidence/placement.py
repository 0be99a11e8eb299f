"""Facts about the taxon that an entry belongs in. `as_identity` means that distances are shown as identities."""

from dataclasses import dataclass

from taxoheat.model.evidence.citations import CitedTaxon, NearestMember, TaxonDistance


@dataclass(frozen=True, slots=True)
class NeighbourComparison:
    """The entry's nearest neighbours in its current `taxon` and in the best alternative."""

    taxon: CitedTaxon
    own: NearestMember | None
    other: NearestMember | None
    as_identity: bool


@dataclass(frozen=True, slots=True)
class TiedParts:
    """The entry's taxon has several parts with an equal claim to its name."""


@dataclass(frozen=True, slots=True)
class NoBestTaxon:
    """No taxon is proposed at `rank_name`: none fits if `is_foreign`, and otherwise several do."""

    rank_name: str
    is_foreign: bool


@dataclass(frozen=True, slots=True)
class JointTest:
    """The entry was tested as one unit with `relative_count` others."""

    relative_count: int


@dataclass(frozen=True, slots=True)
class TrustedEntry:
    """The entry is trusted, so no move is applied."""


@dataclass(frozen=True, slots=True)
class ShortOverlap:
    """The entry shares with a cited neighbour only this `fraction` of the sites that full confidence requires."""

    fraction: float


@dataclass(frozen=True, slots=True)
class NameFromNeighbour:
    """The entry has no name at `rank_name`, and `neighbour` is in the proposed taxon."""

    rank_name: str
    neighbour: NearestMember
    as_identity: bool


@dataclass(frozen=True, slots=True)
class NameFromLineage:
    """The entry has no name at `rank_name`, where most members of its taxon `lower_name` have `proposed_name`."""

    rank_name: str
    lower_name: str
    proposed_name: str


@dataclass(frozen=True, slots=True)
class ClassComparison:
    """The distances, aggregated by `statistic` (such as "median"), to the proposed taxon and to the nearest other."""

    statistic: str
    assigned: TaxonDistance
    runner_up: TaxonDistance | None
    is_runner_up_allowed: bool


PlacementFact = (
    NeighbourComparison
    | TiedParts
    | NoBestTaxon
    | JointTest
    | TrustedEntry
    | ShortOverlap
    | NameFromNeighbour
    | NameFromLineage
    | ClassComparison
)
