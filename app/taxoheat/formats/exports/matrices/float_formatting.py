"""Formatting rows of distances as text, with the fewest digits that round-trip as float32."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks

_POWERS = np.array([float(f"1e{power}") for power in range(60)])
_MAX_CELL_BYTES = 64  # the smallest positive float32 has 44 zeros after the decimal point
_BATCH_ROW_COUNT, _CHUNK_ROW_COUNT = 128, 8  # per batch, and per parallel chunk
_UNKNOWN, _FAR = tuple(b"NaN"), tuple(b"Inf")
_ZERO, _POINT = b"0."


@compile_kernel
def _find_shortest_decimal(value: float) -> tuple[int, int]:
    """Return the digits of `value` as an integer, and how many of them follow the decimal point."""
    min_decimal_count = max(1, -math.floor(math.log10(value))) if value > 0 else 1
    for decimal_count in range(min_decimal_count, min_decimal_count + 9):
        digits = round(value * _POWERS[decimal_count])
        if np.float32(digits / _POWERS[decimal_count]) == value:
            break
    return digits, decimal_count


@compile_kernel
def _format_row(row: DistanceArray, delimiter: int, text: NDArray[np.uint8]) -> int:
    """Write `row` into `text` backwards from its end, and return the start offset."""
    offset = len(text)
    for value in row[::-1]:
        if np.isfinite(value):
            digits, decimal_count = _find_shortest_decimal(abs(np.float64(value)))
            while digits or decimal_count >= 0:
                offset -= 1
                text[offset] = _ZERO + digits % 10
                digits, decimal_count = digits // 10, decimal_count - 1
                if decimal_count == 0:
                    offset -= 1
                    text[offset] = _POINT
        else:
            offset -= 3
            text[offset], text[offset + 1], text[offset + 2] = _UNKNOWN if np.isnan(value) else _FAR
        offset -= 1
        text[offset] = delimiter
    return offset


def format_distance_rows(values: DistanceArray, delimiter: str) -> Iterator[str]:
    """Yield each row of `values` as text, with `delimiter` before every cell."""
    for start in range(0, len(values), _BATCH_ROW_COUNT):
        yield from _format_batch(values[start : start + _BATCH_ROW_COUNT], ord(delimiter))


def _format_batch(rows: DistanceArray, delimiter: int) -> list[str]:
    lines = [""] * len(rows)

    def format_chunk(start: int, stop: int) -> None:
        text = np.empty(_MAX_CELL_BYTES * rows.shape[1], np.uint8)
        lines[start:stop] = [text[_format_row(row, delimiter, text) :].tobytes().decode() for row in rows[start:stop]]

    run_parallel_chunks(format_chunk, len(rows), chunk_size=_CHUNK_ROW_COUNT)
    return lines
