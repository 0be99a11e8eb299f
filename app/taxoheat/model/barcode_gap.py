"""The barcode gaps and grades of the taxa at one rank."""

from dataclasses import dataclass

from taxoheat.core.arrays import Indices
from taxoheat.core.settings import Setting
from taxoheat.model.taxonomy import Taxon

GRADES = frozendict(
    {
        "A": "one cluster of its own, more than 10 entries",
        "B": "one cluster of its own, 3 to 10 entries",
        "C": "several clusters of its own",
        "D": "fewer than 3 entries",
        "E": "shares a cluster with another taxon",
    }
)

CUTOFF = Setting("cutoff", "Cut-off", "the greatest distance that links two entries in a cluster", float, None)


@dataclass(frozen=True, eq=False)
class TaxonGap:
    """The barcode gap of one taxon. An unknown distance is NaN.

    Attributes
    ----------
    entries : the members, as row indices of the distances
    max_within : the maximum distance between two members
    nearest_taxon : the nearest other taxon, or ()
    min_between : the minimum distance from a member to a member of `nearest_taxon`
    """

    taxon: Taxon
    entries: Indices
    max_within: float
    nearest_taxon: Taxon
    min_between: float
    cluster_count: int
    grade: str

    @property
    def gap(self) -> float:
        return self.min_between - self.max_within


@dataclass(frozen=True, eq=False)
class BarcodeGaps:
    rank: int
    cutoff: float
    taxa: tuple[TaxonGap, ...]
