"""Type aliases for common array types, and slices of index arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type DistanceArray = NDArray[np.float32]
type Float64Array = NDArray[np.float64]
type Int32Array = NDArray[np.int32]
type ByteArray = NDArray[np.uint8]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

FLOAT32_RELATIVE_TOLERANCE = 1e-6
"""A stored distance that differs from a threshold by less than this fraction counts as equal to it."""


def split_into_chunks[Items: (range, NDArray[Any])](items: Items, chunk_size: int) -> list[Items]:
    """Return consecutive slices of `items` of length `chunk_size`. The last may be shorter."""
    return [items[start : start + chunk_size] for start in range(0, len(items), chunk_size)]


def split_block_rows(rows: Indices, column_count: int) -> list[Indices]:
    """Return chunks of `rows` such that a float32 block of `column_count` columns takes about 32 MiB."""
    return split_into_chunks(rows, 1 + (1 << 23) // (1 + column_count))


def split_runs(order: Indices, labels: Indices) -> list[Indices]:
    """Split `order` wherever the entries' label changes."""
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def sample_evenly(entries: Indices, count: int) -> Indices:
    """Return at most `count` of `entries`, evenly spaced."""
    return entries if len(entries) <= count else entries[(2 * np.arange(count) + 1) * len(entries) // (2 * count)]
