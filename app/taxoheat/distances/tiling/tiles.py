"""Tiled computation of distance matrices: the lower triangle is split into tiles, which run in parallel.

A tile depends only on its arguments, and a `TileFunction` can be pickled, so another machine can compute it.
"""

from collections.abc import Callable, Sequence, Sized
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, split_into_chunks
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress

type DistanceBlock = NDArray[np.floating]
type TileFunction = Callable[[range, range], Sequence[DistanceBlock]]
"""Returns a block of shape (rows, columns) for each output matrix. Only cells with row > column are read."""
type CombineFunction = Callable[[DistanceArray, np.float32, np.float32], DistanceArray]
"""Combines one block of each matrix into distances, given the minimum and maximum of the whole first matrix."""


def choose_tile_size(sequences: Sequence[Sized]) -> int:
    """Return the tile size for a measure whose time per pair grows with the length of `sequences`."""
    return int(np.clip(64_000 // (1 + np.mean([len(sequence) for sequence in sequences])), 1, 128))


def to_slices(rows: range, columns: range, top: int = 0, left: int = 0) -> tuple[slice, slice]:
    """Return `rows` and `columns` as slices of an array whose origin is at `top` and `left`."""
    return slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)


@dataclass(frozen=True, eq=False)
class Tiling:
    """A prepared distance computation, in square tiles of `tile_size` entries."""

    compute_tile: TileFunction
    entry_count: int
    step: str
    tile_size: int = 256
    matrix_count: int = 1
    combine: CombineFunction | None = None

    def compute_blocks(self, rows: range, columns: range) -> DistanceArray:
        """Return one tile, as (matrices, rows, columns). A tile on the diagonal is symmetrised."""
        blocks = np.array(self.compute_tile(rows, columns), np.float32)
        if rows == columns:
            blocks = np.tril(blocks, -1)
            return blocks + blocks.swapaxes(1, 2)
        return blocks

    def compute_chunk(self, rows: range, columns: range) -> DistanceArray:
        """Return a square of whole tiles.

        They are computed separately, because rounding may depend on a product's shape.
        """
        chunk = np.empty((self.matrix_count, len(rows), len(columns)), np.float32)
        for tile_rows in split_into_chunks(rows, self.tile_size):
            for tile_columns in split_into_chunks(
                range(columns.start, min(columns.stop, tile_rows.stop)), self.tile_size
            ):
                chunk[:, *to_slices(tile_rows, tile_columns, rows.start, columns.start)] = blocks = self.compute_blocks(
                    tile_rows, tile_columns
                )
                if rows == columns:
                    chunk[:, *to_slices(tile_columns, tile_rows, rows.start, rows.start)] = blocks.swapaxes(1, 2)
        return chunk

    def compute_matrices(self, progress: Progress) -> list[DistanceArray]:
        """Return the symmetric matrices, computed in memory. `progress` can cancel between tiles."""
        matrices = []
        for _ in range(self.matrix_count):
            check_matrix_size(self.entry_count)
            # `np.full` commits the pages, so the next memory check counts them.
            matrices.append(np.full((self.entry_count,) * 2, 0, np.float32))
        spans = split_into_chunks(range(self.entry_count), self.tile_size)
        tops, lefts = np.tril_indices(len(spans))

        def fill_tiles(start: int, stop: int) -> None:
            for top, left in zip(tops[start:stop], lefts[start:stop], strict=True):
                rows, columns = spans[top], spans[left]
                for values, block in zip(matrices, self.compute_blocks(rows, columns), strict=True):
                    values[to_slices(rows, columns)], values[to_slices(columns, rows)] = block, block.T

        run_parallel_chunks(fill_tiles, len(tops), self.step, progress, chunk_size=1 + len(tops) // 50_000)
        return matrices


TILING_RUNNER: ContextVar[Callable[[Tiling, Progress], list[DistanceArray]]] = ContextVar(
    "runner", default=Tiling.compute_matrices
)
"""The runner to which `run_tiles` delegates."""


def run_tiles(
    compute_tile: TileFunction, entry_count: int, step: str, progress: Progress, tile_size: int = 256
) -> list[DistanceArray]:
    """Return the matrices of `compute_tile` in memory, computed by the current `TILING_RUNNER`."""
    return TILING_RUNNER.get()(Tiling(compute_tile, entry_count, step, tile_size), progress)
