"""The kernel of `Dendrogram.shape`. It is a separate module so that reading a file does not import numba."""

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.core.parallel import compile_kernel


@compile_kernel
def link_merges(gaps: Indices, children: Indices, first: Indices, last: Indices, centres: NDArray[np.float64]) -> None:
    """Fill `children`, `first`, `last` and `centres` of a `DendrogramShape` for the merges in `gaps`."""
    leaf_count = len(gaps) + 1
    node_by_position = np.arange(leaf_count)  # valid at both ends of each run
    for merge in range(len(gaps)):
        node, left, right = leaf_count + merge, node_by_position[gaps[merge]], node_by_position[gaps[merge] + 1]
        children[merge, 0], children[merge, 1] = left, right
        first[node], last[node] = first[left], last[right]
        centres[node] = (centres[left] + centres[right]) / 2
        node_by_position[first[node]] = node_by_position[last[node]] = node
