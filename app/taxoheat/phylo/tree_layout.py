"""The row positions of a tree's nodes when it is drawn with some clades collapsed."""

import numpy as np

from taxoheat.core.arrays import Mask
from taxoheat.model.phylogeny import Phylogeny


class TreeLayout:
    """A row layout in which each row is a tip or a collapsed clade.

    Attributes
    ----------
    rows : the node in each row
    is_expanded : whether each node's children are drawn
    starts, stops, centres : the rows that each node spans. A hidden node has the row of its collapsed ancestor.
    """

    def __init__(self, phylogeny: Phylogeny, collapsed: Mask) -> None:
        collapsed_nodes, size = np.flatnonzero(collapsed), len(collapsed) + 1
        deltas = np.bincount(collapsed_nodes + 1, minlength=size) - np.bincount(
            phylogeny.clade_ends[collapsed_nodes], minlength=size
        )
        is_hidden = deltas.cumsum()[:-1] > 0
        is_row = ~is_hidden & (phylogeny.is_tip | collapsed)
        self.rows, self.is_expanded = np.flatnonzero(is_row), ~is_hidden & ~is_row
        self.starts, self.stops = phylogeny.get_clade_ranges(is_row)
        self.starts = self.starts - is_hidden
        self.centres = (self.starts + self.stops) / 2
