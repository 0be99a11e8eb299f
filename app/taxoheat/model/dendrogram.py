"""A dendrogram with a fixed leaf order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import FLOAT32_RELATIVE_TOLERANCE, Indices
lazy from taxoheat.model.dendrogram_links import link_merges


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Merges of adjacent ranges of `order`, children first. No method is recursive, so the depth is unlimited.

    Merge k closes the gap between positions `gaps[k]` and `gaps[k] + 1`, at `heights[k]`, which is never below its
    children's. Nodes 0 to n - 1 are the positions, and node n + k is merge k.
    """

    order: Indices
    gaps: Indices
    heights: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def shape(self) -> DendrogramShape:
        leaf_count = len(self)
        children = np.empty((leaf_count - 1, 2), np.intp)
        first, last = np.arange(2 * leaf_count - 1), np.arange(2 * leaf_count - 1)
        centres = first.astype(np.float64) + 0.5
        link_merges(np.array(self.gaps, np.intp), children, first, last, centres)
        return DendrogramShape(children, first, last, centres, np.concatenate([np.zeros(leaf_count), self.heights]))

    def cut_into_clusters(self, cluster_count: int) -> Indices:
        """Return each entry's label among `cluster_count` clusters, numbered from 0 along `order`."""
        cut_merges = np.argsort(self.heights, kind="stable")[max(len(self) - cluster_count, 0) :]
        starts = np.zeros(len(self), np.intp)
        starts[self.gaps[cut_merges] + 1] = 1
        labels = np.empty_like(starts)
        labels[self.order] = starts.cumsum()
        return labels

    def with_extra_leaves(self, leaves: Indices) -> Dendrogram:
        """Return a copy with `leaves` appended as one unresolved clade that joins at the root."""
        if not len(leaves):
            return self
        return Dendrogram(
            np.concatenate([self.order, leaves]),
            np.concatenate([self.gaps, len(self) + np.arange(len(leaves) - 1), [len(self) - 1]]),
            np.concatenate([self.heights, np.zeros(len(leaves) - 1), [1.1 * self.heights.max(initial=0)]]),
        )

    def count_clusters(self, threshold: float) -> int:
        """Return the number of clusters of a cut at `threshold`, which is inclusive to float32 precision."""
        return 1 + int((self.heights > threshold * (1 + FLOAT32_RELATIVE_TOLERANCE)).sum())


@dataclass(frozen=True, eq=False)
class DendrogramShape:
    """Node geometry. `children` has one row per merge; the rest give each node's leaf range and drawing position."""

    children: Indices
    first: Indices
    last: Indices
    centres: NDArray[np.float64]
    heights: NDArray[np.float64]
