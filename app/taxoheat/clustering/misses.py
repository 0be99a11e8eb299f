"""The miss rate of a clustering, and its p-value (Wallace et al. 2015, section 2.2)."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array, eye_array, hstack
lazy from scipy.sparse.csgraph import min_weight_full_bipartite_matching
lazy from scipy.special import bdtr

from taxoheat.core.arrays import Indices


class MissCounts(NamedTuple):
    error_count: int
    entry_count: int
    group_count: int

    @property
    def rate(self) -> float:
        return self.error_count / self.entry_count if self.entry_count else np.nan

    @property
    def p_value(self) -> float:
        """The probability of at most `error_count` errors if each entry is assigned to a group at random."""
        return float(bdtr(self.error_count, self.entry_count, 1 - 1 / self.group_count)) if self.entry_count else np.nan

    @property
    def p_text(self) -> str:
        return "<1e-300" if self.p_value < 1e-300 else f"{self.p_value:.2g}"


def count_misses(labels: Indices, truth: Indices) -> MissCounts:
    """Count the errors under the best one-to-one matching of clusters to groups, skipping -1 in `labels` or `truth`."""
    is_labelled = (labels >= 0) & (truth >= 0)
    if not is_labelled.any():
        return MissCounts(0, 0, 0)
    groups, clusters = (
        np.unique(array[is_labelled], return_inverse=True)[1].astype(np.int32) for array in (truth, labels)
    )
    contingency = csr_array((np.ones(len(groups)), (groups, clusters)))
    # One empty cluster per group guarantees a full matching. Edge weights must be non-zero, so 1 is added.
    contingency.data += 1
    weights = hstack([contingency, eye_array(contingency.shape[0])], format="csr")
    matched = weights[min_weight_full_bipartite_matching(weights, maximize=True)] - 1
    return MissCounts(len(groups) - int(matched.sum()), len(groups), contingency.shape[0])
