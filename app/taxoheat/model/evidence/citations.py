"""The taxa and entries that facts refer to, with the names that they had when the finder ran."""

from dataclasses import dataclass

from taxoheat.model.taxonomy import Taxon


@dataclass(frozen=True, slots=True)
class CitedTaxon:
    """The taxon at `path`, in a taxonomy whose rank names are `ranks`."""

    path: Taxon
    ranks: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def rank_name(self) -> str:
        return self.ranks[len(self.path) - 1]


@dataclass(frozen=True, slots=True)
class CitedEntry:
    """An entry with its `organism` name, or "", and its `path` over all `ranks`."""

    id: str
    organism: str
    path: Taxon
    ranks: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CitedNeighbour:
    entry: CitedEntry
    distance: float


@dataclass(frozen=True, slots=True)
class NearestMember(CitedNeighbour):
    """The nearest neighbour among the members of `taxon`."""

    taxon: CitedTaxon


@dataclass(frozen=True, slots=True)
class TaxonDistance:
    """The distance to the taxon called `name`. The fact that holds it defines how it is measured."""

    name: str
    distance: float
