"""Pruning and rooting with ete3. No other module imports ete3, and these functions are for a job's thread.

Trees are passed as nodes, never as text, because ete3's Newick code corrupts names. Its `prune` is recursive, so we
call its primitive, `delete`. For rooting it receives only the nodes that move: with all nodes of a large tree, the
garbage collector would block the GUI thread.
"""

import re
import sys
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
lazy from ete3 import TreeNode

from taxoheat.core.arrays import Indices, Mask
from taxoheat.model.phylogeny import Phylogeny


@cache
def _import_node_class() -> Any:
    sys.modules["ete3.treeview"] = None  # type: ignore[assignment]  # it would load PyQt5, which aborts PySide6
    warnings.filterwarnings("ignore", module=r".*ete3")  # its source triggers warnings in current Python
    return TreeNode


def _build_ete_nodes(phylogeny: Phylogeny, indices: Indices) -> dict[int, Any]:
    """Return ete3 nodes for `indices`: the root and some of its descendants.

    Each node's name is its index. So is its support, which ete3 keeps with the branch when it reroots.
    """
    node_class = _import_node_class()
    lengths = phylogeny.effective_lengths.tolist()
    parents = phylogeny.parents.tolist()
    nodes = {node: node_class(name=node, dist=lengths[node], support=node) for node in indices.tolist()}
    for node in indices[1:].tolist():
        nodes[parents[node]].add_child(nodes[node])
    return nodes


def _from_ete_nodes(phylogeny: Phylogeny, root: Any, names: list[str]) -> Phylogeny:
    """Return the tree under the ete3 node `root`. A node without children represents its whole clade in `phylogeny`."""
    children = phylogeny.get_children() + [[]] * (len(names) - len(phylogeny.names))
    lengths = np.resize(phylogeny.effective_lengths, len(names))
    for node in list(root.traverse("levelorder")):
        lengths[node.name] = np.nan if node is root else node.dist
        children[node.name] = [child.name for child in node.children] or children[node.name]
        node.up = None  # break the reference cycles, or the garbage collector would free them on the GUI thread
    return Phylogeny.from_children(children, lengths, names, root.name)


def _match_length_presence(result: Phylogeny, source: Phylogeny) -> Phylogeny:
    """Return `result`, with NaN lengths if `source` has no lengths."""
    return result if source.has_lengths else replace(result, lengths=result.lengths * np.nan)


def prune_tree(phylogeny: Phylogeny, is_retained: Mask) -> Phylogeny:
    """Return the tree of the tips in `is_retained`, preserving their order and distances, without unifurcations."""
    nodes = list(_build_ete_nodes(phylogeny, np.arange(len(is_retained))).values())
    for node, retain in zip(nodes[:0:-1], is_retained[:0:-1].tolist(), strict=True):
        if not retain and len(node.children) < 2:
            node.delete(prevent_nondicotomic=False, preserve_branch_length=True)
    for node in nodes:
        node.children.sort(key=lambda child: child.name)  # `delete` appends the child last
    root = nodes[0].children[0].detach() if len(nodes[0].children) == 1 else nodes[0]
    return _match_length_presence(_from_ete_nodes(phylogeny, root, list(phylogeny.names)), phylogeny)


def _remove_unifurcations(phylogeny: Phylogeny) -> Phylogeny:
    """Remove the nodes with one child: ete3 would convert such a root into a tip."""
    return prune_tree(phylogeny, phylogeny.is_tip) if (np.bincount(phylogeny.parents[1:]) == 1).any() else phylogeny


def _reroot_tree(phylogeny: Phylogeny, target: int) -> Phylogeny:
    """Root at the midpoint of the branch above `target`.

    Supports stay with their splits; broken clades lose their names.
    """
    nodes = _build_ete_nodes(
        phylogeny, np.append(0, np.flatnonzero(np.isin(phylogeny.parents, phylogeny.get_root_path(target)[:-1])))
    )
    ancestors, names = nodes[target].get_ancestors(), list(phylogeny.names)
    nodes[0].set_outgroup(nodes[target])
    added = [child for node in ancestors for child in node.children if child.name not in nodes]
    for node in added:
        node.name = len(names)
        names.append("")
    for node in ancestors + added:
        branch = int(node.support)
        is_support = not phylogeny.is_tip[branch] and re.fullmatch(r"[\d./]+", phylogeny.names[branch])
        names[node.name] = phylogeny.names[branch] if is_support else ""
    return _from_ete_nodes(phylogeny, nodes[0], names)


def _find_midpoint_node(phylogeny: Phylogeny) -> int:
    """Return the node whose branch contains the midpoint of the longest path. That path ends at the deepest tip."""
    depths, parents, tips = phylogeny.depths, phylogeny.parents, phylogeny.tips
    path = phylogeny.get_root_path(tips[depths[tips].argmax()])
    side_nodes = np.setdiff1d(np.flatnonzero(np.isin(parents, path)), path)
    far_extent = (depths[side_nodes] + phylogeny.heights[side_nodes] - 2 * depths[parents[side_nodes]]).max()
    return int(path[1 + np.searchsorted(depths[path[1:-1]], (depths[path[-1]] - far_extent) / 2)])


def root_at_midpoint(phylogeny: Phylogeny) -> Phylogeny:
    """Return `phylogeny` rooted halfway between the two most distant tips."""
    if len(phylogeny.tips) == 1:
        return phylogeny
    phylogeny = _remove_unifurcations(phylogeny)
    rooted = _reroot_tree(phylogeny, _find_midpoint_node(phylogeny))
    sides, lengths = [1, rooted.clade_ends[1]], rooted.lengths.copy()
    total_length, (left, right) = lengths[sides].sum(), rooted.heights[sides]
    left_length = np.clip((total_length + right - left) / 2, 0, total_length)
    lengths[sides] = left_length, total_length - left_length
    return _match_length_presence(replace(rooted, lengths=lengths), phylogeny).to_ladderised()


def root_at_outgroup(phylogeny: Phylogeny, outgroup: Mask) -> tuple[Phylogeny, int]:
    """Root on the branch that separates `outgroup` from the most other tips.

    Return the tree, and the number of other tips on the outgroup's side.
    """
    marked = outgroup[phylogeny.tips]
    phylogeny = _remove_unifurcations(phylogeny)
    outgroup = phylogeny.is_tip.copy()
    outgroup[phylogeny.tips] = marked
    outgroup_counts, sizes = phylogeny.count_per_clade(outgroup)[1:], phylogeny.count_per_clade(phylogeny.is_tip)[1:]
    side_sizes = np.select(
        [outgroup_counts == marked.sum(), outgroup_counts == 0], [sizes, len(marked) - sizes], len(marked)
    )
    rooted = _reroot_tree(phylogeny, 1 + int(side_sizes.argmin()))
    return _match_length_presence(rooted, phylogeny).to_ladderised(), int(side_sizes.min() - marked.sum())
