"""The barcode gap of each taxon at a rank, and its grade as in BAGS (Fontes et al. 2021).

BAGS grades a species by its BINs, which only BOLD assigns. We substitute single-linkage clusters at a cut-off.

The table is exact for a dense matrix, and for up to `MAX_EXACT_ENTRY_COUNT` sequences. Above that it is estimated from
each entry's nearest neighbours, and from samples of large taxa and clusters.
"""

import math

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import (
    FLOAT32_RELATIVE_TOLERANCE,
    DistanceArray,
    Indices,
    Mask,
    sample_evenly,
    split_block_rows,
)
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.top_k import create_top_k
from taxoheat.model.barcode_gap import CUTOFF, BarcodeGaps, TaxonGap
from taxoheat.model.distances import Distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.neighbours.nearest import LIST_LENGTH, NeighbourLists, find_neighbours
from taxoheat.statistics.sampling import sample_by_group
from taxoheat.statistics.single_linkage import label_clusters

MAX_EXACT_ENTRY_COUNT = 12_000
"""Above this entry count, the table of on-demand distances is estimated."""
MAX_SAMPLED_PAIR_COUNT = 30_000_000
"""The number of pairs that each sampled step of an estimated table measures."""
LARGE_TAXON_SIZE = 1_000
"""In an estimated table, a larger taxon's maximum distance comes from samples."""


def compute_barcode_gaps(
    distances: Distances,
    taxonomy: Taxonomy,
    rank: int,
    cutoff: float | None = None,
    excluded: Mask | None = None,
    progress: Progress = ignore_progress,
) -> BarcodeGaps:
    """Return the barcode gap and the grade of each taxon at `rank`.

    If `cutoff` is None, use the value that lies in the gap of the most taxa. Unnamed entries can link clusters.
    """
    cutoff = CUTOFF.validate_value(cutoff)
    included = np.arange(len(distances)) if excluded is None else np.flatnonzero(~excluded)
    named = included[taxonomy.codes[rank, included] >= 0]
    if not len(named):
        return BarcodeGaps(rank, cutoff or 0.0, ())
    nodes, taxon_indices = np.unique(taxonomy.codes[rank, named], return_inverse=True)
    codes = np.full(len(distances) + 1, -1)  # the extra last element maps the neighbour index -1 to the code -1
    codes[named] = taxon_indices
    members = np.split(named[np.argsort(taxon_indices, kind="stable")], np.bincount(taxon_indices).cumsum()[:-1])
    is_exact = distances.is_dense or len(included) <= MAX_EXACT_ENTRY_COUNT
    lists = NeighbourLists(*create_top_k(len(distances), LIST_LENGTH, np.float32))
    lists.neighbours[included], lists.distances[included] = find_neighbours(
        distances, included, LIST_LENGTH, included, progress
    )
    within = np.empty(len(members))
    for taxon_index, entries in enumerate(members):
        progress("Distances within taxa", taxon_index / len(members))
        within[taxon_index] = _compute_max_distance(distances, entries, is_exact, progress)
    nearest, between = _find_nearest_taxa(distances, lists, codes, members, is_exact, progress)
    cutoff = _choose_cutoff(within, between) if cutoff is None else cutoff
    labels = label_clusters(distances, lists, cutoff, None if is_exact else MAX_SAMPLED_PAIR_COUNT, progress)
    measured = named[lists.neighbours[named, 0] >= 0]
    pair_taxa, pair_clusters = np.unique([codes[measured], labels[measured]], axis=1)
    cluster_counts = np.bincount(pair_taxa, minlength=len(members))
    is_shared = np.isin(np.arange(len(members)), pair_taxa[np.bincount(pair_clusters)[pair_clusters] > 1])
    sizes = np.bincount(codes[measured], minlength=len(members))
    grades = np.select([is_shared, sizes < 3, cluster_counts > 1, sizes <= 10], list("EDCB"), "A")
    paths = [taxonomy.nodes[rank][node] for node in nodes.tolist()]
    nearest_paths = [paths[taxon_index] if taxon_index >= 0 else () for taxon_index in nearest.tolist()]
    columns = paths, members, within.tolist(), nearest_paths, between.tolist(), cluster_counts.tolist(), grades.tolist()
    return BarcodeGaps(rank, cutoff, tuple(TaxonGap(*row) for row in zip(*columns, strict=True)))


def _compute_max_distance(distances: Distances, entries: Indices, is_exact: bool, progress: Progress) -> float:
    """Return the maximum distance among `entries`, or NaN.

    For a large taxon, unless `is_exact`, compare a sample with all members, then the members furthest from it, and so
    on.
    """
    if len(entries) < 2:
        return math.nan

    def compute_maxima(rows: Indices) -> DistanceArray:
        """Return each entry's maximum distance to another entry in `rows`, or -1; shape (entries,)."""
        maxima = np.full(len(entries), -1, np.float32)
        for row_chunk in split_block_rows(rows, len(entries)):
            if len(entries) > LARGE_TAXON_SIZE:
                progress("Distances within taxa", row_chunk[0] / len(entries))
            block = distances.get_block(entries[row_chunk], entries)
            block[np.arange(len(row_chunk)), row_chunk] = np.nan
            maxima = np.fmax(maxima, np.fmax.reduce(block))
        return maxima

    all_rows = np.arange(len(entries))
    if is_exact or len(entries) <= LARGE_TAXON_SIZE:
        maxima = compute_maxima(all_rows)
    else:
        maxima = compute_maxima(sample_evenly(all_rows, 100))
        for _ in range(2):
            maxima = np.fmax(maxima, compute_maxima(np.argsort(-maxima)[:100]))
    return float(maxima.max()) if maxima.max() >= 0 else math.nan


def _find_nearest_taxa(
    distances: Distances,
    lists: NeighbourLists,
    codes: Indices,
    members: list[Indices],
    is_exact: bool,
    progress: Progress,
) -> tuple[Indices, NDArray[np.float64]]:
    """Return each taxon's nearest other taxon (or -1) and the distance to it, both of shape (taxa,)."""
    named = np.flatnonzero(codes >= 0)
    neighbour_codes = codes[lists.neighbours]
    is_other = (neighbour_codes >= 0) & (neighbour_codes != codes[:-1, None])
    nearest, between = np.full(len(members), -1), np.full(len(members), np.nan)

    def update_nearest(taxa: Indices, others: Indices, values: DistanceArray) -> None:
        order = np.lexsort((others, values, taxa))
        best = order[np.unique(taxa[order], return_index=True)[1]]
        best = best[~np.isnan(values[best]) & ~(values[best] >= between[taxa[best]])]
        nearest[taxa[best]], between[taxa[best]] = others[best], values[best]

    sources = named[is_other[named].any(axis=1)]
    slots = is_other[sources].argmax(axis=1)
    update_nearest(codes[sources], neighbour_codes[sources, slots], lists.distances[sources, slots])
    update_nearest(neighbour_codes[sources, slots], codes[sources], lists.distances[sources, slots])
    # If a member's neighbour list ends below the current minimum, an unlisted non-member may be nearer.
    last_distances = lists.distances[named, -1]
    unresolved = (
        named[~np.isnan(last_distances) & ~(last_distances >= between[codes[named]])] if len(members) > 1 else named[:0]
    )
    if not is_exact:
        unresolved = sample_by_group(unresolved, codes[unresolved], MAX_SAMPLED_PAIR_COUNT // len(named))
    for rows in split_block_rows(unresolved, len(named)):
        progress("Distances between taxa", rows[0] / len(codes))
        block = distances.get_block(rows, named)
        block[codes[rows, None] == codes[named]] = np.nan
        values = np.fmin.reduce(block, axis=1)
        non_members = named[(block == values[:, None]).argmax(axis=1)]
        if not is_exact:  # an unsampled member may be nearer still
            for index in np.flatnonzero(~np.isnan(values)):
                values[index] = np.fmin.reduce(distances.get_pairs(non_members[index], members[codes[rows[index]]]))
        update_nearest(codes[rows], codes[non_members], values)
    return nearest, between


def _choose_cutoff(within: NDArray[np.float64], between: NDArray[np.float64]) -> float:
    """Return the midpoint of the range in the gap of the most taxa, or the median of `within` if none has a gap."""
    has_gap = within < between
    if not has_gap.any():
        finite_within = within[np.isfinite(within)]
        return float(np.median(finite_within)) if len(finite_within) else 0.0
    starts, ends = np.sort(within[has_gap]), np.sort(between[has_gap])
    start = starts[np.argmax(np.searchsorted(starts, starts, "right") - np.searchsorted(ends, starts, "right"))]
    end = ends[ends > start][0]
    middle = (start + end) / 2 if end < math.inf else start
    rounded = (float(f"{middle:.{digits}g}") for digits in range(2, 9))
    return next((value for value in rounded if start <= value * (1 + FLOAT32_RELATIVE_TOLERANCE) < end), float(start))
