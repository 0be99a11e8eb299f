"""The interface for distances between entries, and its dense-matrix implementation.

NaN means unknown, and +inf too distant to measure. The data are never permuted: an order or a selection is a vector of
indices.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import InitVar, dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.progress import Progress, ignore_progress
lazy from taxoheat.core.parallel import run_parallel_chunks
lazy from taxoheat.core.top_k import create_top_k, update_top_k

MAX_DISTANCE = 1e15
"""Squares of distances, and their sums, must stay within float32."""
FAR_FACTOR = 1.25
"""The ratio of the value that replaces +inf to the maximum finite distance."""
_MAX_DISTANCE_BITS = np.float32(MAX_DISTANCE).view(np.uint32)
_TILE_SIZE = 256
_BLOCK_CELL_COUNT = 1 << 21
_MIN_QUERY_BATCH_SIZE = 128  # for on-demand distances, where fetching a candidate costs more than measuring a pair


class Distances(ABC):
    """Symmetric float32 distances between the entries in `ids`, with 0 on the diagonal."""

    ids: tuple[str, ...]
    is_dense: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def cache(self) -> dict[Hashable, Any]:
        """Derived results that have the lifetime of this object."""
        return {}

    @cached_property
    def persistent_cache(self) -> dict[str, NDArray[Any]]:
        """Derived arrays that are slow to compute, which the project file stores with these distances."""
        return {}

    @property
    @abstractmethod
    def max_finite(self) -> float:
        """The maximum finite distance."""

    @cached_property
    def far_distance(self) -> float:
        """The value that replaces +inf in a mean: `FAR_FACTOR` times `max_finite`."""
        return float(np.float32(FAR_FACTOR * self.max_finite)) or 1.0

    @abstractmethod
    def get_block(self, rows: Indices, columns: Indices) -> DistanceArray:
        """Return the distances from `rows` to `columns` as a new array of shape (rows, columns)."""

    @abstractmethod
    def get_pairs(self, first: Indices, second: Indices) -> DistanceArray:
        """Return the distance of each pair of entries in `first` and `second`, which are broadcast together."""

    def find_nearest(
        self, entries: Indices, k: int, candidate_entries: Indices | None = None, progress: Progress = ignore_progress
    ) -> tuple[Indices, DistanceArray]:
        """Return the `k` nearest neighbours of `entries` and their distances, both (entries, k), nearest first.

        An entry is not its own neighbour, and NaN distances are skipped: unused slots hold -1 and NaN. Ties are
        resolved by the order of `candidate_entries`, which defaults to all entries.
        """
        queries = np.array(entries, np.intp)
        candidates = np.arange(len(self)) if candidate_entries is None else np.array(candidate_entries, np.intp)
        neighbours, distances = create_top_k(len(queries), k, np.float32)

        height = 1 + _BLOCK_CELL_COUNT // (1 + len(candidates))
        if not self.is_dense:
            height = max(height, _MIN_QUERY_BATCH_SIZE)
        width = max(len(candidates) if self.is_dense else _BLOCK_CELL_COUNT // height, 1)

        def search_chunk(start: int, stop: int) -> None:
            for left in range(0, len(candidates), width):
                columns = candidates[left : left + width]
                block = self.get_block(queries[start:stop], columns)
                update_top_k(block, np.arange(start, stop), queries, columns, neighbours, distances, False)

        if k:
            run_parallel_chunks(search_chunk, len(queries), "Finding neighbours", progress, height)
        return neighbours, distances

    def to_dense(self, entries: Indices | None = None, progress: Progress = ignore_progress) -> DistanceMatrix:
        """Return the matrix of `entries`, or of all entries. Raise `InputError` if it would not fit in memory."""
        indices = np.arange(len(self)) if entries is None else np.asarray(entries, np.intp)
        check_matrix_size(len(indices))
        values = np.empty((len(indices), len(indices)), np.float32)

        def fill_band(start: int, stop: int) -> None:
            band = self.get_block(indices[start:stop], indices[:stop])
            values[start:stop, :stop] = band
            values[:start, start:stop] = band[:, :start].T

        run_parallel_chunks(fill_band, len(indices), "Measuring distances", progress, _TILE_SIZE)
        return DistanceMatrix(tuple(self.ids[entry] for entry in indices.tolist()), values, is_valid=True)

    def get_subset(self, entries: Indices) -> Distances:
        """Return a view of the distances among `entries`, indexed from 0 in that order. Nothing is copied."""
        rows = np.asarray(entries, np.intp)
        return DistanceView(tuple(self.ids[entry] for entry in rows.tolist()), self, rows)


def iter_upper_tiles(entry_count: int) -> Iterator[tuple[slice, slice]]:
    """Yield the (rows, columns) of square tiles that cover the upper triangle.

    A tile and its transpose fit in the CPU cache together.
    """
    return combinations_with_replacement(
        [slice(start, start + _TILE_SIZE) for start in range(0, entry_count, _TILE_SIZE)], 2
    )


@dataclass(frozen=True, eq=False)
class DistanceMatrix(Distances):
    """Dense distances. `values` has shape (entries, entries); a float32 array is not copied, and becomes read-only.

    `is_valid` skips the validation of `values` that are symmetric distances by construction.
    """

    ids: tuple[str, ...]
    values: DistanceArray
    is_valid: InitVar[bool] = False
    is_dense = True

    def __post_init__(self, is_valid: bool) -> None:
        values = np.ascontiguousarray(self.values, np.float32)
        object.__setattr__(self, "ids", tuple(self.ids))
        object.__setattr__(self, "values", values)
        if values.shape != (len(self), len(self)):
            raise InputError(
                f"a matrix with {len(self)} ids must have shape {(len(self), len(self))}, got {values.shape}"
            )
        if not self.ids:
            raise InputError("the matrix has no entries")
        name, count = Counter(self.ids).most_common(1)[0]
        if count > 1:
            raise InputError(f"the id '{name}' occurs {count} times")
        if values.diagonal().any():
            entry = np.flatnonzero(values.diagonal())[0]
            raise InputError(f"the distance from '{self.ids[entry]}' to itself must be 0, got {values[entry, entry]:g}")
        for rows, columns in () if is_valid else iter_upper_tiles(len(self)):
            self._validate_tile(rows, columns)
        values.flags.writeable = False

    def _validate_tile(self, rows: slice, columns: slice) -> None:
        tile, transposed = self.values[rows, columns], self.values[columns, rows].T
        # Viewed as unsigned integers, negative values, infinity and NaN all exceed the valid finite distances.
        bits = tile.view(np.uint32)
        if bits.max() <= _MAX_DISTANCE_BITS and (bits == transposed.view(np.uint32)).all():
            return
        if (tile < 0).any():
            raise InputError(f"distances must not be negative, got {np.nanmin(tile):g}")
        is_too_large = tile > MAX_DISTANCE
        if is_too_large.any() and (tile[is_too_large] < np.inf).any():
            raise InputError(
                f"finite distances must be at most {MAX_DISTANCE:g}, got {tile[is_too_large].min():g}; "
                "use infinity for a distance that is too large to measure"
            )
        is_asymmetric = tile != transposed
        if is_asymmetric.any() and not (np.isnan(tile[is_asymmetric]) & np.isnan(transposed[is_asymmetric])).all():
            row, column = np.argwhere(is_asymmetric & ~(np.isnan(tile) & np.isnan(transposed)))[0]
            raise InputError(
                f"the matrix must be symmetric, got {tile[row, column]!s} and {transposed[row, column]!s} "
                f"between '{self.ids[rows][row]}' and '{self.ids[columns][column]}'"
            )

    @cached_property
    def max_finite(self) -> float:
        max_distance = 0.0
        for row in range(0, len(self), _TILE_SIZE):
            rows = self.values[row : row + _TILE_SIZE, row:]
            band_max = np.fmax.reduce(rows, axis=None)
            max_distance = max(max_distance, float(band_max if band_max < np.inf else rows[np.isfinite(rows)].max()))
        return max_distance

    def get_block(self, rows: Indices, columns: Indices) -> DistanceArray:
        if 4 * len(columns) > len(self) and len(rows) * len(self) <= 4 * _BLOCK_CELL_COUNT:
            return self.values[rows].take(columns, axis=1)  # whole rows are faster to read than scattered cells
        return self.values[np.ix_(rows, columns)]

    def get_pairs(self, first: Indices, second: Indices) -> DistanceArray:
        return self.values[first, second]

    def to_dense(self, entries: Indices | None = None, progress: Progress = ignore_progress) -> DistanceMatrix:
        if entries is None or np.array_equal(entries, np.arange(len(self))):
            return self
        return super().to_dense(entries, progress)


@dataclass(frozen=True, eq=False)
class DistanceView(Distances):
    """A reindexed view of `source`. `rows` has each entry's row in `source`, or -1 if it has none."""

    ids: tuple[str, ...]
    source: Distances
    rows: Indices

    @property
    def max_finite(self) -> float:
        return self.source.max_finite

    def get_block(self, rows: Indices, columns: Indices) -> DistanceArray:
        source_rows, source_columns = self.rows[rows], self.rows[columns]
        has_row, has_column = source_rows >= 0, source_columns >= 0
        source_block = self.source.get_block(source_rows[has_row], source_columns[has_column])
        if source_block.shape == (len(source_rows), len(source_columns)):
            return source_block
        block = np.full((len(source_rows), len(source_columns)), np.nan, np.float32)
        block[np.ix_(has_row, has_column)] = source_block
        block[np.equal.outer(rows, columns)] = 0
        return block

    def get_pairs(self, first: Indices, second: Indices) -> DistanceArray:
        first_rows, second_rows = self.rows[first], self.rows[second]
        measured = self.source.get_pairs(np.maximum(first_rows, 0), np.maximum(second_rows, 0))
        unknown = np.where(np.equal(first, second), np.float32(0), np.float32(np.nan))
        return np.where((first_rows >= 0) & (second_rows >= 0), measured, unknown)
