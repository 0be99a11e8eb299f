"""Facts about an entry's sequence. A `site` is a 0-based position in that sequence."""

from dataclasses import dataclass

from taxoheat.model.evidence.citations import CitedEntry, CitedTaxon


@dataclass(frozen=True, slots=True)
class ReverseStrand:
    """The reverse complement matches the marker. `is_misaligned` if the input alignment has the other strand."""

    is_misaligned: bool


@dataclass(frozen=True, slots=True)
class NoHomology:
    """The sequence does not match the marker's majority.

    Attributes
    ----------
    partner : another such sequence that it matches
    on_target_taxon : the entry's taxon, if its other members show that the entry is no distant lineage
    """

    partner: CitedEntry | None
    on_target_taxon: CitedTaxon | None


@dataclass(frozen=True, slots=True)
class NoFiniteDistance:
    """Every distance to the entry is unknown or, if `is_saturated`, at least one is infinite and none is finite."""

    is_saturated: bool


@dataclass(frozen=True, slots=True)
class ChimericParents:
    """The identities to the two `parents`, as fractions, before `site` and from it."""

    site: int
    parents: tuple[CitedEntry, CitedEntry]
    start_identities: tuple[float, ...]
    end_identities: tuple[float, ...]
    is_confident: bool


@dataclass(frozen=True, slots=True)
class FrameIndel:
    """An indel at `site` breaks the reading frame of `reference`."""

    site: int
    reference: CitedEntry


@dataclass(frozen=True, slots=True)
class StopCodons:
    """The `sites` of stop codons in the frame of `reference`, under the genetic code `code_name`."""

    sites: tuple[int, ...]
    code_name: str
    reference: CitedEntry


@dataclass(frozen=True, slots=True)
class ShortSequence:
    length: int
    median_length: float
    is_protein: bool


@dataclass(frozen=True, slots=True)
class AmbiguousResidues:
    count: int
    fraction: float
    is_protein: bool


@dataclass(frozen=True, slots=True)
class SharedSequence:
    """The names at `rank_name` of the entries with this sequence, each with its entry count, most frequent first."""

    rank_name: str
    name_counts: tuple[tuple[str, int], ...]


SequenceFact = (
    ReverseStrand
    | NoHomology
    | NoFiniteDistance
    | ChimericParents
    | FrameIndel
    | StopCodons
    | ShortSequence
    | AmbiguousResidues
    | SharedSequence
)
