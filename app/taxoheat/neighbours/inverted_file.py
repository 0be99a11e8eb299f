"""Nearest neighbours without measuring every pair, by an inverted file (Jégou et al. 2011).

Some entries serve as centres, and every candidate belongs to the cell of its nearest centre. A query is compared with
the members of the cells whose centres are nearest to it. A neighbour in any other cell is missed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices, Int32Array, split_into_chunks
from taxoheat.core.batches import run_batches
from taxoheat.core.progress import Progress
from taxoheat.core.top_k import create_top_k, update_top_k

type NeighbourTable = Int32Array
"""Of shape (entries, k), nearest first. Unused slots hold -1."""
type BlockMeasure = Callable[[Indices, Indices], Float64Array]
"""Returns the distances from some entries to others as a new array, with NaN for unknown. It must be picklable."""

BATCH_SIZE = 2048
"""The maximum number of queries in a batch, and of members in one block."""
_CENTRE_BLOCK_HEIGHT = 256  # so that a block stays in the CPU cache


def search_inverted_file(
    measure: BlockMeasure,
    queries: Indices,
    candidates: Indices,
    k: int,
    progress: Progress,
    *,
    centres: Indices,
    probe_count: int,
    ties_by_index: bool,
) -> NeighbourTable:
    """Return the approximate `k` nearest `candidates` of each of `queries`, from the cells of `probe_count` `centres`.

    Ties are resolved by entry index with `ties_by_index`, otherwise by the order of `centres` and then of `candidates`.
    """
    entries = np.union1d(queries, candidates)
    probes = np.empty((entries[-1] + 1, min(probe_count, len(centres))), np.int32)
    batches = split_into_chunks(entries, BATCH_SIZE)

    def store_probes(index: int, result: NeighbourTable) -> None:
        probes[batches[index]] = result

    find_cells = partial(_find_nearest_centres, measure, centres, probes.shape[1])
    run_batches(find_cells, batches, store_probes, "Grouping the sequences", progress)
    entry_cells = probes[:, 0]
    members = candidates[np.argsort(entry_cells[candidates], kind="stable")]
    starts = np.searchsorted(entry_cells[members], np.arange(len(centres) + 1))
    # Queries of one cell probe much the same cells, which are then fetched once for all of them.
    query_batches = split_into_chunks(np.argsort(entry_cells[queries], kind="stable"), BATCH_SIZE)
    neighbours = np.empty((len(queries), k), np.int32)

    def store_neighbours(index: int, result: NeighbourTable) -> None:
        neighbours[query_batches[index]] = result

    probe_batches = [(queries[indices], probes[queries[indices]]) for indices in query_batches]
    search_cells = partial(_search_cells, measure, members, starts, k, ties_by_index)
    run_batches(search_cells, probe_batches, store_neighbours, "Finding neighbours", progress)
    return neighbours


def _find_nearest_centres(measure: BlockMeasure, centres: Indices, k: int, entries: Indices) -> NeighbourTable:
    """Return the indices in `centres` of the `k` nearest to each of `entries`."""
    cells, distances = create_top_k(len(entries), k, np.float64)
    no_cells, all_cells = np.full(len(entries), -1), np.arange(len(centres))
    for rows in split_into_chunks(np.arange(len(entries)), _CENTRE_BLOCK_HEIGHT):
        block = measure(entries[rows], centres)
        block[np.isnan(block)] = np.inf  # an entry with no distance to any centre still needs a cell
        update_top_k(block, rows, no_cells, all_cells, cells, distances, False)
    return cells.astype(np.int32)


def _search_cells(
    measure: BlockMeasure,
    members: Indices,
    starts: Indices,
    k: int,
    ties_by_index: bool,
    batch: tuple[Indices, NeighbourTable],
) -> NeighbourTable:
    """Search the probed cells of `batch`, a (queries, probes) pair. Cell c holds `members[starts[c]:starts[c + 1]]`."""
    queries, probes = batch
    neighbours, distances = create_top_k(len(queries), k, np.float64)
    order = np.argsort(probes, axis=None, kind="stable")
    cells, first_indices = np.unique(probes.ravel()[order], return_index=True)
    for cell, rows in zip(cells, np.split(order // probes.shape[1], first_indices[1:]), strict=True):
        for cell_members in split_into_chunks(members[starts[cell] : starts[cell + 1]], BATCH_SIZE):
            block = measure(queries[rows], cell_members)
            update_top_k(block, rows, queries, cell_members, neighbours, distances, ties_by_index)
    return neighbours.astype(np.int32)
