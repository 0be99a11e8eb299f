"""Entry orders that follow a taxonomy: steps 1, 4, 7 and 8 of Garrity & Lilburn (2005).

Where the paper is silent we use average linkage, and put a taxon's unnamed entries after its named children. The nested
order is our addition: step 7 within each parent, which keeps every taxon contiguous.

If distances are computed on demand, a set that is too large to cluster is ordered by landmarks.
"""

import operator
from collections import Counter
from collections.abc import Sequence

import numpy as np

from taxoheat.clustering.linkage import compute_linkage
from taxoheat.core.arrays import Indices, Mask, sample_evenly, split_runs
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import Distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.statistics.means import compute_medioid_matrix
from taxoheat.statistics.sampling import filter_covered
from taxoheat.statistics.submatrix import build_submatrix

MAX_CLUSTERED_COUNT = 2000
"""The maximum number of entries or groups that are ordered by clustering, if distances are computed on demand."""
LANDMARK_COUNT = 256
"""The number of sampled entries by which a larger group is divided."""


def group_in_input_order(taxonomy: Taxonomy, rank: int, entries: Indices) -> list[Indices]:
    """Group `entries` by their taxon at `rank`. Under each parent, the taxa are ordered by their first entries."""
    keys = []
    for upper_rank in range(rank + 1):
        _, first, inverse = np.unique(taxonomy.node_codes[upper_rank, entries], return_index=True, return_inverse=True)
        unnamed_below = (taxonomy.codes[upper_rank : rank + 1, entries] < 0).all(axis=0)
        is_named = np.bincount(inverse, ~unnamed_below) > 0
        keys.append(np.where(is_named, first, len(entries))[inverse])
    return split_runs(entries[np.lexsort(keys[::-1])], taxonomy.node_codes[rank]) if len(entries) else []


def order_within_groups(
    distances: Distances,
    groups: Sequence[Indices],
    binarise_at: float | None = None,
    progress: Progress = ignore_progress,
) -> list[Indices]:
    """Order each group's members by hierarchical clustering."""
    ordered = []
    for index, group in enumerate(groups):
        progress("Ordering within taxa", index / len(groups))
        ordered.append(_order_by_similarity(distances, group, binarise_at))
    return ordered


def _order_by_similarity(distances: Distances, entries: Indices, binarise_at: float | None = None) -> Indices:
    if len(entries) < 3:
        return entries
    if not distances.is_dense:
        present = filter_covered(distances, entries)
        if len(present) < len(entries):
            absent = entries[~np.isin(entries, present)]
            return np.concatenate([_order_by_similarity(distances, present, binarise_at), absent])
        if len(entries) > MAX_CLUSTERED_COUNT:
            return _order_by_landmarks(distances, entries, binarise_at)
    values, rows, far = build_submatrix(distances, entries)
    order = compute_linkage(values, rows, far, binarise_at=binarise_at).order
    return order if distances.is_dense else entries[order]


def _order_by_landmarks(distances: Distances, entries: Indices, binarise_at: float | None) -> Indices:
    """Cluster a sample, assign every entry to its nearest sampled entry, and order each resulting cell recursively."""
    landmarks = _order_by_similarity(distances, sample_evenly(entries, LANDMARK_COUNT), binarise_at)
    neighbours, nearest_distances = distances.find_nearest(entries, 1, candidate_entries=landmarks)
    landmark_indices = np.full(len(distances) + 1, len(landmarks))  # the last element is for -1: no known distance
    landmark_indices[landmarks] = np.arange(len(landmarks))
    cells = landmark_indices[neighbours[:, 0]]
    is_landmark = np.isin(entries, landmarks)
    cells[is_landmark] = landmark_indices[entries[is_landmark]]
    ordered = []
    for cell in split_runs(np.lexsort((nearest_distances[:, 0], cells)), cells):
        # Identical entries share one landmark. Recursion would never shrink that cell, so it stays sorted by distance.
        is_smaller = len(cell) <= len(entries) // 2
        ordered.append(_order_by_similarity(distances, entries[cell], binarise_at) if is_smaller else entries[cell])
    return np.concatenate(ordered)


def order_by_medioids(
    distances: Distances, groups: Sequence[Indices], progress: Progress = ignore_progress
) -> list[Indices]:
    """Cluster the medioid matrix, then smooth: fix the first group, sort the rest by distance to it, and repeat."""
    if len(groups) < 3:
        return list(groups)
    if len(groups) > MAX_CLUSTERED_COUNT and not distances.is_dense:
        by_first_member = {int(group[0]): group for group in groups}
        order = _order_by_similarity(distances, np.array(list(by_first_member)))
        return [by_first_member[member] for member in order.tolist()]
    means = compute_medioid_matrix(distances, groups, progress)
    order = compute_linkage(means, np.arange(len(groups)), distances.far_distance).order
    for fixed in range(len(order) - 2):
        progress("Smoothing", fixed / len(order))
        rest = order[fixed + 1 :]
        rest[:] = rest[np.argsort(means[order[fixed], rest], kind="stable")]
    return [groups[index] for index in order]


def _order_named_groups(
    distances: Distances, taxonomy: Taxonomy, rank: int, groups: Sequence[Indices], progress: Progress
) -> list[Indices]:
    named = [group for group in groups if taxonomy.codes[rank, group[0]] >= 0]
    return order_by_medioids(distances, named, progress) + [
        group for group in groups if taxonomy.codes[rank, group[0]] < 0
    ]


def compute_listed_order(
    distances: Distances, taxonomy: Taxonomy, file_order: Indices, progress: Progress = ignore_progress
) -> Indices:
    """Return the entries with the taxa in `file_order`, and clustered within each taxon of the lowest rank."""
    groups = group_in_input_order(taxonomy, len(taxonomy.ranks) - 1, file_order)
    return np.concatenate(order_within_groups(distances, groups, progress=progress))


def compute_nested_order(
    distances: Distances, taxonomy: Taxonomy, file_order: Indices, progress: Progress = ignore_progress
) -> Indices:
    """Return the entries with the children of each taxon in medioid order, so that every taxon is contiguous."""
    groups = [np.concatenate(group_in_input_order(taxonomy, len(taxonomy.ranks) - 1, file_order))]
    for rank in range(len(taxonomy.ranks)):
        groups = [
            child
            for parent in groups
            for child in _order_named_groups(
                distances, taxonomy, rank, split_runs(parent, taxonomy.node_codes[rank]), progress
            )
        ]
    return np.concatenate(order_within_groups(distances, groups, progress=progress))


def compute_free_order(
    distances: Distances, taxonomy: Taxonomy, file_order: Indices, progress: Progress = ignore_progress
) -> Indices:
    """Order the groups at the working rank regardless of their parents, so a higher taxon can be non-contiguous."""
    rank = taxonomy.choose_working_rank()
    groups = split_runs(compute_listed_order(distances, taxonomy, file_order, progress), taxonomy.node_codes[rank])
    return np.concatenate(_order_named_groups(distances, taxonomy, rank, groups, progress))


def update_order(order: Indices, before: Taxonomy, after: Taxonomy) -> Indices:
    """Return `order` with each reassigned entry at the end of its new taxon.

    Other entries and renamed taxa do not move.
    """
    if len(before.ranks) != len(after.ranks):
        return order  # adding or removing a rank moves no entry
    is_unmoved = _find_unmoved(before, after)[order]
    if is_unmoved.all():
        return order
    unmoved, reassigned = order[is_unmoved], order[~is_unmoved]
    insertion_indices = np.full(len(reassigned), len(unmoved))
    depths = np.zeros(len(reassigned), np.intp)
    first_members = []
    for rank, blocks in enumerate(after.node_codes):
        ends = np.zeros(len(after.nodes[rank]), np.intp)
        np.maximum.at(ends, blocks[unmoved], np.arange(1, len(unmoved) + 1))
        exists = ends[blocks[reassigned]] > 0
        insertion_indices[exists] = ends[blocks[reassigned[exists]]]
        depths[exists] = rank + 1
        _, first, inverse = np.unique(blocks[reassigned], return_index=True, return_inverse=True)
        first_members.append(first[inverse])
    # If a genus and its family end at the same index, the genus's new entries precede the family's new genus.
    # Taxa that move together keep their relative order.
    insertion_order = np.lexsort((*first_members[::-1], -depths, insertion_indices))
    return np.insert(unmoved, insertion_indices[insertion_order], reassigned[insertion_order])


def _find_unmoved(before: Taxonomy, after: Taxonomy) -> Mask:
    """Return the mask of the entries whose taxon at every rank is unchanged, apart from renaming."""
    # An edit preserves the identity of unchanged path objects. Equal but distinct paths are matched by name below.
    is_unmoved = np.fromiter(map(operator.is_, before.paths, after.paths, strict=True), bool, len(after))
    unchanged, changed = np.flatnonzero(is_unmoved), np.flatnonzero(~is_unmoved)
    for rank in range(len(after.ranks)):
        if len(changed):
            changed = changed[_is_in_successor(before, after, rank, unchanged, changed)]
    is_unmoved[changed] = True
    return is_unmoved


def _is_in_successor(before: Taxonomy, after: Taxonomy, rank: int, unchanged: Indices, changed: Indices) -> Mask:
    """Return the mask over `changed` of the entries whose new node at `rank` is the successor of their old node.

    The nodes above `rank` are known to match. A node's successor is the node of the same name, otherwise the node that
    received most of its members, unless either of them is already matched.
    """
    old_nodes, new_nodes = before.nodes[rank], after.nodes[rank]
    old_blocks, new_blocks = before.node_codes[rank], after.node_codes[rank]
    successors = np.full(len(old_nodes), -1)
    successors[old_blocks[unchanged]] = new_blocks[unchanged]
    is_matched = np.zeros(len(new_nodes), bool)
    is_matched[successors[successors >= 0]] = True
    moves = Counter(zip(old_blocks[changed].tolist(), new_blocks[changed].tolist(), strict=True))
    same_name = [(old, new) for old, new in moves if old_nodes[old][-1] == new_nodes[new][-1]]
    new_name = [(old, new) for (old, new), _ in moves.most_common() if new_nodes[new][-1]]
    for old, new in same_name + new_name:
        if successors[old] < 0 and not is_matched[new]:
            successors[old] = new
            is_matched[new] = True
    return successors[old_blocks[changed]] == new_blocks[changed]
