"""The Linnaean quality of clusters (Santos et al. 2011).

A cluster's cLtlf is its size times the number of ranks at which all its members have the same name. As in the paper,
species and lower ranks are not counted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from taxoheat.core.arrays import Indices
from taxoheat.model.taxonomy import Taxonomy


def compute_cltlf(labels: Indices, taxonomy: Taxonomy) -> Indices:
    """Return each cluster's cLtlf. `labels` are consecutive from 0, and an unclustered entry has -1."""
    ranks = [rank.casefold() for rank in taxonomy.ranks]
    rank_count = ranks.index("species") if "species" in ranks[1:] else len(ranks)
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    sizes, codes = np.bincount(labels[order]), taxonomy.codes[:rank_count, order]
    starts = sizes.cumsum() - sizes
    min_codes, max_codes = np.minimum.reduceat(codes, starts, axis=1), np.maximum.reduceat(codes, starts, axis=1)
    return sizes * ((min_codes == max_codes) & (min_codes >= 0)).sum(axis=0)


@dataclass(frozen=True)
class LinnaeanQuality:
    """The sum, sample standard deviation and median of the clusters' cLtlf."""

    total: int
    deviation: float
    median: float

    @property
    def lcq(self) -> float:
        """`total` divided by `deviation`; NaN if all clusters have the same score, or there is only one."""
        return self.total / self.deviation if self.deviation else np.nan


def summarise_cltlf(scores: ArrayLike) -> LinnaeanQuality:
    values = np.asarray(scores)
    return LinnaeanQuality(
        int(values.sum()), float(values.std(ddof=1)) if len(values) > 1 else np.nan, float(np.median(values))
    )
