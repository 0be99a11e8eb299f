"""Tiles on disk, from which an interrupted run resumes and a matrix is read one band of rows at a time.

The file starts with a signature and a digest of the inputs. A slot follows for each chunk of the lower triangle, row by
row: a checksum, and then the chunk as little-endian float32. A chunk is a square of whole tiles. Only a slot with a
valid checksum counts as done, so a run may stop at any moment, even on power loss.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import isqrt
from pathlib import Path
from typing import BinaryIO

import numpy as np

from taxoheat.core.arrays import DistanceArray, split_into_chunks
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.distances.tiling.tiles import Tiling

MAX_CHUNK_SIZE = 512  # the side of a chunk, and so the number of rows in memory at once
_TILES_PER_CHUNK_SIDE = 4
_SIGNATURE = b"Taxoheat tiles 1\n"
_DIGEST_BYTES = 32
_HEADER_BYTES = len(_SIGNATURE) + _DIGEST_BYTES


def _get_chunk_size(tiling: Tiling) -> int:
    return min(
        tiling.entry_count, tiling.tile_size * max(1, min(_TILES_PER_CHUNK_SIDE, MAX_CHUNK_SIZE // tiling.tile_size))
    )


def _get_slot_bytes(tiling: Tiling) -> int:
    return _DIGEST_BYTES + 4 * tiling.matrix_count * _get_chunk_size(tiling) ** 2


def _get_chunk_index(top: int, left: int = 0) -> int:
    return top * (top + 1) // 2 + left


def get_max_file_size(tiling: Tiling) -> int:
    """Return an upper bound, in bytes, on the size of the finished file of `tiling`."""
    return _HEADER_BYTES + _get_slot_bytes(tiling) * _get_chunk_index(-(-tiling.entry_count // _get_chunk_size(tiling)))


class TileFile:
    """An open tile file.

    Over the finished chunks, `unknown_counts` has each entry's NaNs and `far_count` the +inf pairs.
    """

    def __init__(self, file: BinaryIO, path: Path, tiling: Tiling, input_key: bytes) -> None:
        self.path, self.tiling, self._file = path, tiling, file
        self.spans = split_into_chunks(range(tiling.entry_count), _get_chunk_size(tiling))
        self.is_done = np.zeros(_get_chunk_index(len(self.spans)), bool)
        self.unknown_counts, self.far_count = np.zeros(tiling.entry_count, np.intp), 0
        self._low = self._high = np.float32("nan")
        shape = f"{tiling.entry_count} {tiling.tile_size} {_get_chunk_size(tiling)} {tiling.matrix_count}"
        self._header = _SIGNATURE + hashlib.sha256(input_key + shape.encode()).digest()
        header = file.read(_HEADER_BYTES)
        if header and not header.startswith(_SIGNATURE):
            raise InputError(
                "this is not a file of tiles, and would be overwritten; name another file for the tiles", path
            )
        if header != self._header and file.read(1):
            raise InputError(
                "these tiles are of other sequences, other settings or another version of Taxoheat. "
                "Repeat the command that made them, delete the file, or name another file for the tiles",
                path,
            )
        file.seek(0)
        file.write(self._header)
        file.flush()

    def get_chunk_ranges(self, index: int) -> tuple[range, range]:
        """Return the rows and columns of the chunk `index`."""
        top = (isqrt(8 * index + 1) - 1) // 2
        return self.spans[top], self.spans[index - _get_chunk_index(top)]

    def scan_existing_chunks(self, progress: Progress) -> None:
        """Mark as done the chunks that an earlier run wrote completely."""
        written_count = min(
            len(self.is_done), -(-(self.path.stat().st_size - _HEADER_BYTES) // _get_slot_bytes(self.tiling))
        )
        for index in range(written_count):
            progress("Checking earlier tiles", index / written_count)
            chunk = self._read_chunk(index)
            if chunk is not None:
                self._record_chunk(index, chunk)

    def write_chunk(self, index: int, chunk: DistanceArray) -> None:
        data = chunk.astype("<f4", copy=False).tobytes()
        self._seek_slot(index)
        self._file.write(self._compute_checksum(index, data) + data)
        self._file.flush()
        self._record_chunk(index, chunk)

    def read_band(self, top: int) -> DistanceArray:
        """Return the full rows of `spans[top]`. Every chunk must be done."""
        rows = self.spans[top]
        band = np.empty((len(rows), self.tiling.entry_count), np.float32)
        for left, columns in enumerate(self.spans):
            chunk = self._read_chunk(_get_chunk_index(max(top, left), min(top, left)))
            if chunk is None:
                raise InputError("a tile is damaged; repeat the command to compute it again", self.path)
            block = self.tiling.combine(chunk.copy(), self._low, self._high) if self.tiling.combine else chunk[0]
            band[:, columns.start : columns.stop] = block if left <= top else block.T
        np.fill_diagonal(band[:, rows.start :], 0)
        return band

    def _seek_slot(self, index: int) -> None:
        self._file.seek(_HEADER_BYTES + index * _get_slot_bytes(self.tiling))

    def _compute_checksum(self, index: int, data: bytes) -> bytes:
        return hashlib.sha256(b"%b%d %b" % (self._header, index, data)).digest()

    def _read_chunk(self, index: int) -> DistanceArray | None:
        rows, columns = self.get_chunk_ranges(index)
        self._seek_slot(index)
        checksum, data = (
            self._file.read(_DIGEST_BYTES),
            self._file.read(4 * self.tiling.matrix_count * len(rows) * len(columns)),
        )
        if checksum != self._compute_checksum(index, data):
            return None
        return np.frombuffer(data, "<f4").reshape(-1, len(rows), len(columns))

    def _record_chunk(self, index: int, chunk: DistanceArray) -> None:
        self.is_done[index] = True
        rows, columns = self.get_chunk_ranges(index)
        is_unknown = np.isnan(chunk).any(axis=0)
        if is_unknown.any():
            self.unknown_counts[rows] += is_unknown.sum(axis=1)
            self.unknown_counts[columns] += is_unknown.sum(axis=0) if rows != columns else 0
        self.far_count += int(np.isinf(chunk).sum()) // (2 if rows == columns else 1)
        if self.tiling.combine:
            pairs = chunk[0][np.tril_indices(len(rows), -1)] if rows == columns else chunk[0]
            self._low = np.fmin.reduce(pairs, axis=None, initial=self._low)
            self._high = np.fmax.reduce(pairs, axis=None, initial=self._high)


@contextmanager
def open_tile_file(path: Path, tiling: Tiling, input_key: bytes) -> Iterator[TileFile]:
    """Open or create the tile file at `path`. `input_key` identifies everything that the tiles' values depend on."""
    try:
        with path.open("r+b" if path.exists() else "x+b") as file:
            yield TileFile(file, path, tiling, input_key)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from None


class TileRows:
    """The finished matrix, whose rows can be sliced or iterated as an array's. One band is cached in memory."""

    def __init__(self, tile_file: TileFile, step: str, progress: Progress) -> None:
        self._row_count, self._band_size = tile_file.tiling.entry_count, len(tile_file.spans[0])

        @lru_cache(1)
        def get_band(top: int) -> DistanceArray:
            progress(step, top / len(tile_file.spans))
            return tile_file.read_band(top)

        self._get_band = get_band

    def __len__(self) -> int:
        return self._row_count

    def _get_row(self, row: int) -> DistanceArray:
        return self._get_band(row // self._band_size)[row % self._band_size].copy()  # a view would retain the band

    def __iter__(self) -> Iterator[DistanceArray]:
        return map(self._get_row, range(len(self)))

    def __getitem__(self, rows: slice) -> DistanceArray:
        indices = range(len(self))[rows]
        return np.fromiter(map(self._get_row, indices), np.dtype((np.float32, len(self))), len(indices))
