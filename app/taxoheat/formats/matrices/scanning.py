"""Compiled fast paths for the rows of a large matrix and the lines of a long pair list.

They accept only unsigned decimals and the keys of `cells.SPECIAL_VALUES`. Any other input falls back to
`cells.parse_value`, which parses or rejects it. Offsets are unsigned, which avoids numba's check for negative indices,
and a final newline terminates every loop.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from taxoheat.core.arrays import ByteArray, DistanceArray, Int32Array
from taxoheat.core.parallel import compile_kernel
from taxoheat.formats.text.cells import SPECIAL_VALUES

_SPELLINGS = frozendict(
    {
        spelling: value
        for word, value in SPECIAL_VALUES.items()
        for spelling in (word, word.upper(), word.title(), word.replace("nan", "NaN"))
        if len(word) < 8
    }
)
_KEYS = np.array([int.from_bytes(spelling.encode()) for spelling in _SPELLINGS], np.int64)
_VALUES = np.array(list(_SPELLINGS.values()))
_POWERS = np.array(
    [float(f"1e{exponent}") for exponent in range(23)]
)  # all powers of ten that a float64 represents exactly
_NEWLINE, _SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _POINT, _DIGIT_0, _DIGIT_9, _E = b'\n "+,-.09e'
_ZERO, _ONE, _TEN = np.uint64(0), np.uint64(1), np.uint64(10)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_INVALID = -1.0
_SKIPPED, _FIRST_NUMBER_ROLE = -1, 2  # a column's role: 0 and 1 are the ids
_SLOT_BITS = 18  # half of the slots exceed the maximum entry count of a matrix

# `_nrt` is private, but no public option stops numba counting references at every cell, which is 3 times slower.
_compile_scanner = partial(compile_kernel, _nrt=False)
_compile_inline = partial(_compile_scanner, inline="always")


def scan_row(text: str, delimiter: str, out: DistanceArray) -> int:
    """Parse the cells of `text` into `out`, which must be large enough. Return their count, or -1 on failure."""
    data = np.frombuffer((text if text.endswith("\n") else text + "\n").encode(), np.uint8)
    return _scan_row_bytes(data, ord(delimiter), out)


def scan_pairs(
    text: str, first_line: int, delimiter: str, id_columns: tuple[int, int], number_columns: Sequence[int]
) -> tuple[list[bytes], Int32Array, DistanceArray, Sequence[int]] | None:
    """Parse `id_columns` and `number_columns` from the lines of `text`, which are numbered from `first_line`.

    Return the raw ids including any quotes, each pair's (2, pairs) indices into them, the (number_columns, pairs)
    values, and the line numbers. Return None on failure.
    """
    if not text.endswith("\n"):
        return None
    data = text.encode()
    array = np.frombuffer(data, np.uint8)
    line_count = np.count_nonzero(array == _NEWLINE)
    id_codes, lines = np.empty((2, line_count), np.int32), np.empty(line_count, np.int32)
    values = np.empty((len(number_columns), line_count), np.float32)
    columns = [*id_columns, *number_columns]
    roles = np.full(max(columns) + 1, _SKIPPED, np.int32)
    roles[columns] = np.arange(len(columns))
    slots, spans = np.full(1 << _SLOT_BITS, -1, np.int32), np.empty((1 << _SLOT_BITS - 1, 2), np.int32)
    pair_count, id_count = _scan_pair_bytes(array, ord(delimiter), roles, id_codes, values, lines, slots, spans)
    if pair_count < 0:
        return None
    spellings = [data[start:stop] for start, stop in zip(*spans[:id_count].T.tolist(), strict=True)]
    line_numbers = (
        range(first_line, first_line + line_count)
        if pair_count == line_count
        else (first_line + lines[:pair_count]).data
    )
    return spellings, id_codes[:, :pair_count], values[:, :pair_count], line_numbers


@_compile_inline
def _scan_value(data: ByteArray, offset: Any, delimiter: int) -> tuple[float, Any]:
    """Return the value that starts at `offset`, or `_INVALID`, and its end offset."""
    start, mantissa, exponent, value = offset, _ZERO, 0, _INVALID
    while _DIGIT_0 <= data[offset] <= _DIGIT_9:
        mantissa, offset = mantissa * _TEN + np.uint64(data[offset] - _DIGIT_0), offset + _ONE
    digit_count = np.int64(offset - start)
    if digit_count:
        if data[offset] == _POINT or (data[offset] == _COMMA and delimiter != _COMMA):
            offset += _ONE
            point = offset
            while _DIGIT_0 <= data[offset] <= _DIGIT_9:
                mantissa, offset = mantissa * _TEN + np.uint64(data[offset] - _DIGIT_0), offset + _ONE
            exponent = -int(np.int64(offset - point))
        is_valid = digit_count - exponent <= 19 + (data[start] == _DIGIT_0)
        if data[offset] | 32 == _E and (data[offset + _ONE] == _PLUS or data[offset + _ONE] == _MINUS):
            sign, power, offset = 1 if data[offset + _ONE] == _PLUS else -1, 0, offset + _ONE + _ONE
            is_valid &= _DIGIT_0 <= data[offset] <= _DIGIT_9
            while _DIGIT_0 <= data[offset] <= _DIGIT_9 and power < 100:
                power, offset = power * 10 + int(np.int64(data[offset])) - _DIGIT_0, offset + _ONE
            exponent += sign * power
        if is_valid and abs(exponent) < len(_POWERS):
            value = mantissa / _POWERS[-exponent] if exponent <= 0 else mantissa * _POWERS[exponent]
    else:
        key = 0
        while data[offset] != delimiter and data[offset] != _NEWLINE and offset - start < 7:
            key, offset = key * 256 + int(np.int64(data[offset])), offset + _ONE
        for key_index in range(len(_KEYS)):
            if _KEYS[key_index] == key:
                value = _VALUES[key_index]
                break
    return value, offset


@_compile_scanner
def _scan_row_bytes(data: ByteArray, delimiter: int, out: DistanceArray) -> int:
    offset, value_count = _ZERO, 0
    while True:
        while data[offset] == _SPACE:
            offset += _ONE
        if delimiter == _SPACE and data[offset] == _NEWLINE:
            return value_count
        value, offset = _scan_value(data, offset, delimiter)
        if value == _INVALID or value_count == len(out):
            return -1
        out[value_count] = value
        value_count += 1
        if data[offset] == _NEWLINE:
            return value_count
        if data[offset] != delimiter:
            return -1
        offset += _ONE


@_compile_inline
def _hash_cell(data: ByteArray, offset: Any, delimiter: int) -> tuple[Any, Any]:
    """Return a hash of the cell that starts at `offset`, and its end offset."""
    digest, terminator = _ZERO, _QUOTE if data[offset] == _QUOTE else delimiter
    offset += np.uint64(terminator == _QUOTE)
    while data[offset] != terminator and data[offset] != _NEWLINE:
        digest, offset = (digest << np.uint64(5)) + digest + np.uint64(data[offset]), offset + _ONE
    return digest, offset + np.uint64(data[offset] == _QUOTE)


@_compile_inline
def _find_slot(data: ByteArray, start: Any, stop: Any, digest: Any, slots: Int32Array, spans: Int32Array) -> Any:
    """Return the slot that contains the code of the id `data[start:stop]`, or else the empty slot for it."""
    slot = digest * _HASH_MULTIPLIER >> np.uint64(64 - _SLOT_BITS)
    while slots[slot] >= 0:
        code = np.uint64(slots[slot])
        stored_offset, offset = np.uint64(spans[code, 0]), start
        if np.uint64(spans[code, 1]) - stored_offset == stop - start:
            while offset < stop and data[offset] == data[stored_offset]:
                offset, stored_offset = offset + _ONE, stored_offset + _ONE
            if offset == stop:
                break
        slot = slot + _ONE & np.uint64(len(slots) - 1)
    return slot


@_compile_scanner
def _scan_pair_bytes(
    data: ByteArray,
    delimiter: int,
    roles: Int32Array,
    id_codes: Int32Array,
    values: DistanceArray,
    lines: Int32Array,
    slots: Int32Array,
    spans: Int32Array,
) -> tuple[int, int]:
    """Return the pair and id counts. `slots` is a hash table of the ids, and `spans` locates their first
    occurrences.
    """
    offset, pair_count, id_count, last_column = _ZERO, 0, 0, len(roles) - 1
    for line in range(len(lines)):
        if data[offset] != _NEWLINE:
            for column in range(last_column + 1):
                while data[offset] == _SPACE:
                    offset += _ONE
                start, role = offset, roles[column]
                if role >= _FIRST_NUMBER_ROLE:
                    value, offset = _scan_value(data, offset, delimiter)
                    if value == _INVALID or (offset == start and delimiter == _SPACE):
                        return -1, 0
                    values[role - _FIRST_NUMBER_ROLE, pair_count] = value
                else:
                    digest, offset = _hash_cell(data, offset, delimiter)
                    if role != _SKIPPED:
                        slot = _find_slot(data, start, offset, digest, slots, spans)
                        if slots[slot] < 0:
                            if id_count == len(spans):
                                return -1, 0
                            slots[slot], spans[id_count, 0], spans[id_count, 1] = id_count, start, offset
                            id_count += 1
                        id_codes[role, pair_count] = slots[slot]
                if data[offset] != delimiter and (data[offset] != _NEWLINE or column < last_column):
                    return -1, 0
                offset += np.uint64(column < last_column)
            while data[offset] != _NEWLINE:
                offset += _ONE
            lines[pair_count] = line
            pair_count += 1
        offset += _ONE
    return pair_count, id_count
