"""Facts about names that follow from the data alone: spelling variants, and binomials under another genus."""

from dataclasses import dataclass

from taxoheat.model.evidence.citations import CitedTaxon, TaxonDistance


@dataclass(frozen=True, slots=True)
class SpellingVariant:
    """The name of `variant` is similar to `preferred_name`, whose taxon has `preferred_count` entries."""

    variant: CitedTaxon
    preferred_name: str
    preferred_count: int


@dataclass(frozen=True, slots=True)
class SameLetters:
    """The two names differ only in case, spacing, accents, authors or subgenus."""


@dataclass(frozen=True, slots=True)
class SharedChild:
    """Both taxa have a child called `name`."""

    name: str


@dataclass(frozen=True, slots=True)
class OrganismSpelling:
    """Most of the variant's entries have the preferred spelling `name` in their own names."""

    name: str


@dataclass(frozen=True, slots=True)
class NestedEntries:
    """Most of the variant's entries are nearest to the preferred taxon `name`."""

    name: str


@dataclass(frozen=True, slots=True)
class BinomialSpelling:
    """The binomials of all entries in `genus` have another `spelling` of it."""

    genus: CitedTaxon
    spelling: str
    is_in_checklist: bool


@dataclass(frozen=True, slots=True)
class GenusMismatch:
    """The binomial `species` contradicts the `genus` of the entry's lineage."""

    species: str
    genus: str


@dataclass(frozen=True, slots=True)
class ContradictoryLineage:
    """The binomial is itself part of the lineage."""


@dataclass(frozen=True, slots=True)
class NearerGenus:
    """The distances to the nearest members of the lineage's genus, `own`, and of the binomial's, `other`."""

    own: TaxonDistance
    other: TaxonDistance
    as_identity: bool


@dataclass(frozen=True, slots=True)
class DistantGenus:
    """The `distance` to the nearest member of the lineage's genus, and the typical one within a genus."""

    distance: float
    typical_distance: float
    as_identity: bool


NameFact = (
    SpellingVariant
    | SameLetters
    | SharedChild
    | OrganismSpelling
    | NestedEntries
    | BinomialSpelling
    | GenusMismatch
    | ContradictoryLineage
    | NearerGenus
    | DistantGenus
)
