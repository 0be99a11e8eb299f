"""Facts about a whole taxon. `as_identity` means that distances are shown as identities."""

from dataclasses import dataclass

from taxoheat.model.evidence.citations import CitedEntry, CitedNeighbour, CitedTaxon


@dataclass(frozen=True, slots=True)
class UnplacedCluster:
    """`entry_count` entries form a cluster that fits no taxon. `nearest` is the nearest entry of another taxon."""

    entry_count: int
    nearest: CitedNeighbour | None
    as_identity: bool


@dataclass(frozen=True, slots=True)
class ParentComparison:
    """The taxon does not fit `parent`. `own` and `other` are the nearest to its member `example` in each parent."""

    parent: CitedTaxon
    proposed_parent: CitedTaxon | None
    example: CitedEntry
    own: CitedNeighbour | None
    other: CitedNeighbour | None
    as_identity: bool


@dataclass(frozen=True, slots=True)
class SeparatePart:
    """The most doubtful of `part_count` parts outside the core, and the core's nearest entry to its `example`."""

    entry_count: int
    part_count: int
    example: CitedEntry
    nearest: CitedNeighbour
    as_identity: bool


@dataclass(frozen=True, slots=True)
class TaxonOverlap:
    """`near_count` of the taxon's `entry_count` members are about as near to `other_taxon` as to their own."""

    near_count: int
    entry_count: int
    other_taxon: CitedTaxon
    median_distance: float
    as_identity: bool


@dataclass(frozen=True, slots=True)
class ConspecificTypes:
    """The `distance` from the species' type to that of `other_species` is within the limit of one species."""

    other_species: CitedTaxon
    distance: float
    as_identity: bool


TaxonFact = UnplacedCluster | ParentComparison | SeparatePart | TaxonOverlap | ConspecificTypes
