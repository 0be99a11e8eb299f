"""A rooted tree with branch lengths, as built from the distances or read from a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.model.dendrogram import Dendrogram


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """A tree with its nodes in preorder, so the root is node 0 and has the parent -1. No method is recursive."""

    parents: Indices
    lengths: NDArray[np.float64]  # NaN where the input file has no value
    names: tuple[str, ...]  # one name per node; "" for most internal nodes

    @classmethod
    def from_children(
        cls, children: Sequence[Sequence[int]], lengths: ArrayLike, names: Sequence[str], root: int
    ) -> Phylogeny:
        """Build a tree from nodes in any numbering. Nodes that are unreachable from `root` are dropped."""
        nodes: list[int] = []
        parents, stack = [], [(root, -1)]
        while stack:
            node, parent = stack.pop()
            stack += [(child, len(nodes)) for child in reversed(children[node])]
            nodes.append(node)
            parents.append(parent)
        return cls(np.array(parents, np.intp), np.asarray(lengths, float)[nodes], tuple(names[node] for node in nodes))

    @classmethod
    def from_dendrogram(cls, tree: Dendrogram, ids: Sequence[str]) -> Phylogeny:
        """Convert `tree`. A branch length is half the difference in height, so two tips' distance is their merge
        height.
        """
        shape, leaf_count = tree.shape, len(tree)
        if leaf_count == 1:  # few programs read a tree that is a bare name
            return cls(np.array([-1, 0]), np.array([np.nan, 0.0]), ("", ids[tree.order[0]]))
        lengths = np.full(len(shape.heights), np.nan)
        lengths[shape.children] = (shape.heights[leaf_count:, None] - shape.heights[shape.children]) / 2
        names = [ids[entry] for entry in tree.order.tolist()] + [""] * (leaf_count - 1)
        return cls.from_children([[]] * leaf_count + shape.children.tolist(), lengths, names, len(names) - 1)

    @cached_property
    def clade_ends(self) -> Indices:
        """The clade of node k is `range(k, clade_ends[k])`."""
        parents = self.parents.tolist()
        ends = list(range(1, len(parents) + 1))
        for node in range(len(parents) - 1, 0, -1):
            ends[parents[node]] = max(ends[parents[node]], ends[node])
        return np.array(ends, np.intp)

    @cached_property
    def is_tip(self) -> Mask:
        return np.bincount(self.parents[1:], minlength=len(self.parents)) == 0

    @cached_property
    def tips(self) -> Indices:
        return np.flatnonzero(self.is_tip)

    @cached_property
    def tip_names(self) -> tuple[str, ...]:
        return tuple(self.names[tip] for tip in self.tips.tolist())

    def get_clade_ranges(self, node_mask: Mask) -> tuple[Indices, Indices]:
        """Return the start and stop index of each node's clade in the list of the nodes in `node_mask`."""
        cumulative_counts = np.append(0, node_mask.cumsum())
        return cumulative_counts[:-1], cumulative_counts[self.clade_ends]

    def count_per_clade(self, node_mask: Mask) -> Indices:
        """Return the number of nodes of `node_mask` in each node's clade."""
        starts, stops = self.get_clade_ranges(node_mask)
        return stops - starts

    @cached_property
    def has_lengths(self) -> bool:
        return not np.isnan(self.lengths[1:]).all()

    @cached_property
    def effective_lengths(self) -> NDArray[np.float64]:
        """The branch lengths for computation: 0 where negative or absent, but all 1 if all are absent."""
        return np.append(0.0, np.fmax(self.lengths[1:], 0.0 if self.has_lengths else 1.0))

    @cached_property
    def depths(self) -> NDArray[np.float64]:
        """Each node's distance from the root."""
        depths = self.effective_lengths.tolist()
        for node, parent in enumerate(self.parents[1:].tolist(), 1):
            depths[node] += depths[parent]
        return np.array(depths)

    @cached_property
    def heights(self) -> NDArray[np.float64]:
        """Each node's distance to the farthest tip of its clade."""
        parents, lengths = self.parents.tolist(), self.effective_lengths.tolist()
        heights = [0.0] * len(parents)
        for node in range(len(parents) - 1, 0, -1):
            heights[parents[node]] = max(heights[parents[node]], heights[node] + lengths[node])
        return np.array(heights)

    def get_root_path(self, node: int) -> Indices:
        """Return the nodes from the root down to `node`."""
        return np.flatnonzero(self.clade_ends[: node + 1] > node)

    def find_common_ancestor(self, first: int, last: int) -> int:
        """Return the last common ancestor of the tips `first` and `last`, and so of all tips between them."""
        return int(self.parents[first + 1 : last + 1].min(initial=first))

    def get_children(self, node_order: Indices | None = None) -> list[list[int]]:
        """Return each node's children, in preorder or in `node_order`, a permutation of all nodes."""
        children: list[list[int]] = [[] for _ in self.names]
        parents = self.parents.tolist()
        for node in range(len(parents)) if node_order is None else node_order.tolist():
            if node:
                children[parents[node]].append(node)
        return children

    def to_ladderised(self) -> Phylogeny:
        """Return the same tree with the larger clade first at each node."""
        by_size = np.argsort(-self.count_per_clade(self.is_tip), kind="stable")
        return self.from_children(self.get_children(by_size), self.lengths, self.names, 0)


@dataclass(frozen=True, eq=False)
class Tree:
    """A phylogeny whose tips are mapped to a data set's entries. It need not contain every entry."""

    title: str
    phylogeny: Phylogeny
    ids: tuple[str, ...]  # the ids of the data set's entries

    @cached_property
    def entries(self) -> Indices:
        """Each node's entry, or -1. Of tips that share a name, the first is the entry."""
        unassigned_entries = {name: entry for entry, name in enumerate(self.ids)}
        entries = np.full(len(self.phylogeny.names), -1, np.intp)
        entries[self.phylogeny.tips] = [unassigned_entries.pop(name, -1) for name in self.phylogeny.tip_names]
        return entries

    def get_members(self, node: int) -> Indices:
        """Return the entries in the clade of `node`."""
        entries = self.entries[node : self.phylogeny.clade_ends[node]]
        return entries[entries >= 0]

    def get_tip_mask(self, entries: ArrayLike) -> Mask:
        """Return the mask of the nodes whose entry is in `entries`."""
        return np.isin(self.entries, entries)

    @cached_property
    def dendrogram(self) -> Dendrogram:
        """The ultrametric form of the tree, over all entries.

        A node's height is twice the distance to its farthest tip, which restores UPGMA's own heights. A polytomy is
        several merges at one height. Entries that are not in the tree come last, and join at the root.
        """
        phylogeny, tree_entries = self.phylogeny, self.get_members(0)
        nodes = np.flatnonzero(self.entries >= 0)
        # Of the nodes after one tip and up to the next, the earliest parent is the ancestor of both tips.
        ancestors = np.zeros(len(self.ids) - 1, np.intp)
        if len(nodes) > 1:
            ancestors[: len(nodes) - 1] = np.minimum.reduceat(phylogeny.parents[: nodes[-1] + 1], nodes[:-1] + 1)
        gaps = np.argsort(-ancestors, kind="stable")
        order = np.append(tree_entries, np.setdiff1d(np.arange(len(self.ids)), tree_entries))
        return Dendrogram(order, gaps, 2 * phylogeny.heights[ancestors[gaps]])
