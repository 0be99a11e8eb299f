"""Distances that are computed on demand from the bit planes of an alignment, without a matrix."""

from collections.abc import Mapping
from functools import cached_property, partial
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.substitution_models import SUBSTITUTION_MODELS
from taxoheat.model.distances import Distances
from taxoheat.model.sequences import Alignment
from taxoheat.neighbours.inverted_file import NeighbourTable, search_inverted_file
from taxoheat.sequence.bit_planes import (
    PackedAlignment,
    PlaneIndices,
    compute_mismatch_block,
    count_pair_sites,
    pack_sorted_by_gaps,
)
from taxoheat.sequence.min_overlap import MIN_OVERLAP, clip_min_overlap

MAX_DENSE_ENTRY_COUNT = 25_000
"""Above this entry count, aligned sequences are measured on demand and no matrix is built."""
TABLE_NEIGHBOUR_COUNT = 32
"""The number of neighbours that the table stores for each entry."""
MAX_EXACT_PAIR_COUNT = 200_000_000
"""A search over at most this many pairs is exhaustive."""
PROBED_CELL_COUNT = 64
"""The number of cells of the inverted file that a query searches. More cells miss fewer neighbours."""
_CENTRES_PER_ROOT = 4
"""The centre count is this multiple of the square root of the candidate count."""
_BLOCK_CELL_COUNT = 1 << 18
_MAX_ESTIMATE_ROW_COUNT = 16


class PackedDistances(Distances):
    """On-demand distances, equal to a matrix's. Only `max_finite` and a large `find_nearest` are approximate."""

    def __init__(self, ids: tuple[str, ...], bits: PackedAlignment, model: str, min_overlap: float) -> None:
        """`model` is a key of `SUBSTITUTION_MODELS`. A pair that shares fewer than `min_overlap` sites is NaN."""
        self.ids, self.bits, self.model, self.min_overlap = ids, bits, model, float(min_overlap)
        self.planes: PlaneIndices = tuple(range(bits.shape[1] - 1))
        self._table: NeighbourTable | None = None

    @classmethod
    def from_alignment(
        cls,
        alignment: Alignment,
        model: str = "p",
        min_overlap: int = MIN_OVERLAP,
        progress: Progress = ignore_progress,
    ) -> PackedDistances:
        effective_overlap = clip_min_overlap(min_overlap, alignment.residues.shape[1])
        return cls(alignment.ids, pack_sorted_by_gaps(alignment, progress), model, effective_overlap)

    def get_state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return what `from_state` needs besides the alignment: JSON-serialisable parameters, and named arrays."""
        arrays = {} if self._table is None else {"neighbours": self._table}
        return {"model": self.model, "least": self.min_overlap}, arrays

    @classmethod
    def from_state(
        cls, alignment: Alignment, parameters: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> PackedDistances:
        """Restore the result of `get_state`. Raise `ValueError` or `KeyError` if it does not match `alignment`."""
        if parameters["model"] not in SUBSTITUTION_MODELS:
            raise ValueError(f"model must be one of {', '.join(SUBSTITUTION_MODELS)}, got '{parameters['model']}'")
        restored = cls(alignment.ids, pack_sorted_by_gaps(alignment), parameters["model"], parameters["least"])
        if "neighbours" in arrays:
            table = np.asarray(arrays["neighbours"], np.int32)
            if table.ndim != 2 or len(table) != len(restored) or table.min() < -1 or table.max() >= len(restored):
                raise ValueError(
                    f"neighbours must have {len(restored):,} rows of indices from -1 to {len(restored) - 1:,}, "
                    f"got shape {table.shape}"
                )
            restored._table = table
        return restored

    @cached_property
    def max_finite(self) -> float:
        """An estimate: a sample is compared with all entries, then the entries farthest from it, for three rounds."""
        all_entries = np.arange(len(self))
        rows, max_distance = all_entries[:: 1 + len(self) // _MAX_ESTIMATE_ROW_COUNT], 0.0
        for _ in range(3):
            block = self.get_block(rows, all_entries)
            column_maxima = np.max(block, axis=0, where=np.isfinite(block), initial=0)
            rows, max_distance = (
                np.argsort(-column_maxima, kind="stable")[:_MAX_ESTIMATE_ROW_COUNT],
                max(max_distance, float(column_maxima.max())),
            )
        return max_distance

    def get_block(self, rows: Indices, columns: Indices) -> DistanceArray:
        row_entries, column_entries = self._validate_indices(rows), self._validate_indices(columns)
        block = np.empty((len(row_entries), len(column_entries)), np.float32)
        height = 256
        width = _BLOCK_CELL_COUNT // min(height, 1 + len(row_entries))
        for top in range(0, len(row_entries), height):
            for left in range(0, len(column_entries), width):
                part = row_entries[top : top + height], column_entries[left : left + width]
                get_mismatches = partial(compute_mismatch_block, self.bits, self.min_overlap, *part)
                block[top : top + height, left : left + width] = SUBSTITUTION_MODELS[self.model](
                    get_mismatches, self.planes
                )
        return block

    def get_pairs(self, first: Indices, second: Indices) -> DistanceArray:
        first_array, second_array = np.broadcast_arrays(first, second)
        first_entries, second_entries = self._validate_indices(first_array), self._validate_indices(second_array)
        values = np.empty(len(first_entries), np.float32)

        def measure_chunk(start: int, stop: int) -> None:
            get_mismatches = partial(
                self._compute_pair_mismatches, first_entries[start:stop], second_entries[start:stop]
            )
            values[start:stop] = SUBSTITUTION_MODELS[self.model](get_mismatches, self.planes)

        run_parallel_chunks(measure_chunk, len(first_entries), chunk_size=_BLOCK_CELL_COUNT)
        return values.reshape(first_array.shape)

    def count_shared_sites(self, first: Indices, second: Indices) -> NDArray[np.int32]:
        """Return each pair's count of sites where both have an unambiguous residue.

        `first` and `second` are broadcast.
        """
        first_array, second_array = np.broadcast_arrays(first, second)
        return count_pair_sites(
            self.bits, self._validate_indices(first_array), self._validate_indices(second_array), self.planes
        )[0].reshape(first_array.shape)

    def _compute_pair_mismatches(self, first: Indices, second: Indices, planes: PlaneIndices) -> Float64Array:
        overlaps, differences = count_pair_sites(self.bits, first, second, planes)
        fractions = differences / np.where(overlaps >= self.min_overlap, overlaps, np.nan)
        fractions[first == second] = 0
        return fractions

    def _validate_indices(self, entries: Indices) -> Indices:
        """Return `entries` as a flat copy, with negative indices counted from the end. Kernels check no bounds."""
        flat = np.array(entries, np.intp).ravel()
        if len(flat) and not -len(self) <= flat.min() <= flat.max() < len(self):
            raise IndexError(f"entry indices {flat.min()} to {flat.max()} are out of range for {len(self):,} entries")
        flat[flat < 0] += len(self)
        return flat

    def get_neighbour_table(self, progress: Progress = ignore_progress) -> NeighbourTable:
        """Return every entry's neighbours by p-distance. The result is cached."""
        if self._table is None:
            all_entries = np.arange(len(self))
            self._table = self._search_approximately(all_entries, all_entries, TABLE_NEIGHBOUR_COUNT, progress)
        return self._table

    def find_nearest(
        self, entries: Indices, k: int, candidate_entries: Indices | None = None, progress: Progress = ignore_progress
    ) -> tuple[Indices, DistanceArray]:
        """Search exhaustively for a small request. A large one uses the table, and searches for the incomplete rows."""
        queries = self._validate_indices(entries)
        candidates = np.arange(len(self)) if candidate_entries is None else self._validate_indices(candidate_entries)
        if not k or len(queries) * len(candidates) <= MAX_EXACT_PAIR_COUNT:
            return super().find_nearest(queries, k, candidates, progress)
        neighbours = self._look_up_neighbours(queries, k, candidates, progress)
        incomplete = np.flatnonzero(neighbours[:, -1] < 0)
        if len(incomplete) * len(candidates) <= MAX_EXACT_PAIR_COUNT:
            neighbours[incomplete] = super().find_nearest(queries[incomplete], k, candidates, progress)[0]
        else:
            neighbours[incomplete] = self._search_approximately(queries[incomplete], candidates, k, progress)
        distances = self.get_pairs(queries[:, None], neighbours)
        distances[neighbours < 0] = np.nan
        order = np.argsort(distances, axis=1, kind="stable")  # Kimura distances and p-distances may sort differently
        return np.take_along_axis(neighbours, order, 1), np.take_along_axis(distances, order, 1)

    def _search_approximately(
        self, queries: Indices, candidates: Indices, k: int, progress: Progress
    ) -> NeighbourTable:
        """Search an inverted file by p-distance.

        Its centres are full-length candidates: a conserved fragment is near everything, so its cell would be huge.
        """
        lengths = self.count_shared_sites(candidates, candidates)
        full_length_entries = candidates[lengths >= 0.9 * np.median(lengths)]
        centre_count = min(len(full_length_entries), _CENTRES_PER_ROOT * isqrt(len(candidates)))
        centres = np.sort(np.random.default_rng(0).choice(full_length_entries, centre_count, replace=False))
        measure = partial(compute_mismatch_block, self.bits, self.min_overlap, planes=self.planes)
        return search_inverted_file(
            measure,
            queries,
            candidates,
            k,
            progress,
            centres=centres,
            probe_count=PROBED_CELL_COUNT,
            ties_by_index=True,
        )

    def _look_up_neighbours(self, queries: Indices, k: int, candidates: Indices, progress: Progress) -> Indices:
        neighbours = np.full((len(queries), k), -1, np.intp)
        if k <= TABLE_NEIGHBOUR_COUNT:
            is_candidate = np.zeros(len(self) + 1, bool)  # the last slot is for index -1
            is_candidate[candidates] = True
            table_rows = self.get_neighbour_table(progress)[queries]
            indices = np.cumsum(is_candidate[table_rows], axis=1, dtype=np.int16) - 1
            is_selected = is_candidate[table_rows] & (indices < k)
            neighbours[np.nonzero(is_selected)[0], indices[is_selected]] = table_rows[is_selected]
        return neighbours

    def get_subset(self, entries: Indices) -> PackedDistances:
        """Return the distances among `entries`, with their part of the neighbour table."""
        rows = self._validate_indices(entries)
        if np.array_equal(rows, np.arange(len(self))):
            return self
        subset = PackedDistances(
            tuple(self.ids[row] for row in rows.tolist()), self.bits[rows], self.model, self.min_overlap
        )
        if self._table is not None:
            new_indices = np.full(len(self) + 1, -1, np.int32)
            new_indices[rows] = np.arange(len(rows))
            subset._table = new_indices[self._table[rows]]
        return subset

    def with_added_rows(self, alignment: Alignment, progress: Progress = ignore_progress) -> PackedDistances:
        """Return the distances of `alignment`, which has these entries first and then new ones."""
        extended = PackedDistances(
            alignment.ids, pack_sorted_by_gaps(alignment, progress), self.model, self.min_overlap
        )
        if self._table is None:
            return extended
        added = np.arange(len(self), len(extended))
        if len(added) * len(extended) > MAX_EXACT_PAIR_COUNT:
            extended.get_neighbour_table(progress)
            return extended
        neighbour_count = self._table.shape[1]
        added_rows, _ = extended.find_nearest(added, neighbour_count, progress=progress)
        table = np.concatenate([self._table, added_rows.astype(np.int32)])
        old = np.arange(len(self))
        radii = np.where(self._table[:, -1] < 0, np.inf, extended.get_pairs(old, self._table[:, -1].astype(np.intp)))
        changed = old[extended.find_nearest(old, 1, added, progress)[1][:, 0] < radii]
        merged = np.hstack([self._table[changed], extended.find_nearest(changed, neighbour_count, added, progress)[0]])
        distances = np.where(merged < 0, np.nan, extended.get_pairs(changed[:, None], merged))
        table[changed] = np.take_along_axis(
            merged, np.argsort(distances, axis=1, kind="stable")[:, :neighbour_count], 1
        )
        extended._table = table
        return extended
