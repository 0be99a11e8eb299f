"""Clusters, their relation to taxa, and the two settings that cut a clustering."""

from dataclasses import dataclass

from taxoheat.core.arrays import Indices
from taxoheat.core.settings import Setting
from taxoheat.model.taxonomy import Taxon

COUNT = Setting("clusters", "count", "how many clusters to make", int, None, 1)
THRESHOLD = Setting("threshold", "distance", "the greatest distance that joins entries", float, None, 0)


@dataclass(frozen=True, eq=False)
class Cluster:
    label: int
    entries: Indices
    taxa: tuple[tuple[Taxon, int], ...]  # with each taxon's member count in this cluster, descending
    verdict: str
    cltlf: int


@dataclass(frozen=True, eq=False)
class TaxonClusterCounts:
    """The clusters that contain a taxon's members, with the member count of each, in descending order of count."""

    taxon: Taxon
    clusters: tuple[tuple[Cluster, int], ...]

    @property
    def is_split(self) -> bool:
        return len(self.clusters) > 1

    @property
    def is_lumped(self) -> bool:
        return any(len(cluster.taxa) > 1 for cluster, _ in self.clusters)

    @property
    def verdict(self) -> str:
        if self.is_split:
            return "split and lumped" if self.is_lumped else "split"
        return "lumped" if self.is_lumped else "recovered"
