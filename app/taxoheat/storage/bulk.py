"""Conversion of a marker's sequences and distances to and from table rows. Every row has a checksum."""

import io
import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.limits import check_matrix_size
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.genome_distances import GenomeDistanceMatrix
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.storage import schema
from taxoheat.storage.rows import DatabaseRow, to_json
from taxoheat.storage.schema import BAND_ROW_COUNT, require_valid
lazy from taxoheat.distances.packed import PackedDistances

type BulkRows = Iterator[tuple[str, DatabaseRow]]
"""(table name, row) pairs."""

_REVERSE_COMPLEMENT_ARRAY = "turned"
_FRACTIONS_PREFIX = "aligned fractions: "  # before the first row of each band
_RESULT_PREFIX = "result: "  # before the name of each array of `Distances.persistent_cache`


def _serialise_lower_row(distances: Distances, row: int) -> bytes:
    """Return the distances from `row` to the rows before it, as bytes."""
    if isinstance(distances, DistanceMatrix):
        return np.asarray(distances.values[row, :row], schema.FLOAT_DTYPE).tobytes()
    return np.asarray(distances.get_block(np.array([row]), np.arange(row)), schema.FLOAT_DTYPE).tobytes()


def compute_fingerprint(distances: Distances, row_count: int | None = None) -> int:
    """Return a checksum that identifies the distances among the first `row_count` rows, or among all."""
    return zlib.crc32(_serialise_lower_row(distances, (len(distances) if row_count is None else row_count) - 1))


def estimate_size(marker: Marker, measure: str) -> float:
    """Return the approximate size of `measure` in the file, in bytes."""
    return 2.3 * len(marker) ** 2 if marker.measures[measure].is_dense else 2000.0 * len(marker)


def iter_measure_rows(marker_index: int, marker: Marker, measure: str, first_row: int = 0) -> BulkRows:
    """Yield the table rows of `measure` from `first_row` on, and finally the row that marks it as complete.

    The sequences are written with the loaded measure.
    """
    if measure == LOADED_MEASURE:
        yield from _iter_sequence_rows(marker_index, schema.ALIGNED, marker.alignment, first_row)
        yield from _iter_sequence_rows(marker_index, schema.UNALIGNED, marker.sequences, first_row)
        if marker.alignment:
            yield _build_array_row(
                marker_index, measure, _REVERSE_COMPLEMENT_ARRAY, marker.alignment.is_reverse_complement
            )
    distances, parameters = marker.measures[measure], None
    if distances.is_dense:
        for row in range(first_row, len(distances)):
            lower_row = _serialise_lower_row(distances, row)
            yield "distances", (marker_index, measure, row, zlib.crc32(lower_row), lower_row)
    else:
        assert isinstance(distances, PackedDistances)
        state, arrays = distances.get_state()
        parameters = to_json({**state, "fingerprint": compute_fingerprint(distances)})
        yield from (_build_array_row(marker_index, measure, name, array) for name, array in arrays.items())
    if isinstance(distances, GenomeDistanceMatrix):
        for start in range(0, len(distances), BAND_ROW_COUNT):
            band = np.asarray(distances.aligned_fractions[start : start + BAND_ROW_COUNT], schema.FLOAT_DTYPE)
            yield _build_array_row(marker_index, measure, f"{_FRACTIONS_PREFIX}{start}", band)
    yield "measures", (marker_index, measure, len(distances), parameters)


def _iter_sequence_rows(marker_index: int, kind: str, sequences: AnySequences | None, first_row: int) -> BulkRows:
    if sequences:
        for start in range(first_row - first_row % BAND_ROW_COUNT, len(sequences), BAND_ROW_COUNT):
            text = b"\n".join(map(bytes, sequences.residues[start : start + BAND_ROW_COUNT]))
            yield "sequences", (marker_index, kind, start, zlib.compress(text, 1))


def _build_array_row(marker_index: int, measure: str, name: str, array: NDArray[Any]) -> tuple[str, DatabaseRow]:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return "arrays", (marker_index, measure, name, zlib.compress(file.getbuffer(), 1))


def build_result_row(marker_index: int, measure: str, name: str, array: NDArray[Any]) -> tuple[str, DatabaseRow]:
    return _build_array_row(marker_index, measure, _RESULT_PREFIX + name, array)


def read_results(db: sqlite3.Connection, marker_index: int, measure: str) -> dict[str, NDArray[Any]]:
    """Return the stored results of `measure`, by name. A damaged one is omitted, since it can be recomputed."""
    results = {}
    for name in _list_array_names(db, marker_index, measure):
        if name.startswith(_RESULT_PREFIX):
            with suppress(ValueError):
                results[name.removeprefix(_RESULT_PREFIX)] = _read_array(db, marker_index, measure, name)
    return results


def delete_other_results(db: sqlite3.Connection, marker_index: int, measure: str, names: Iterable[str]) -> None:
    """Delete the stored results of `measure`, except those in `names`."""
    query = """DELETE FROM arrays WHERE marker = ? AND measure = ? AND name GLOB ?
        AND name NOT IN (SELECT value FROM json_each(?))"""
    db.execute(query, [marker_index, measure, f"{_RESULT_PREFIX}*", to_json([_RESULT_PREFIX + name for name in names])])


def _decompress_blob(blob: bytes) -> bytes:
    try:
        return zlib.decompress(blob)
    except zlib.error:
        raise ValueError("the data fail their checksum") from None


def _list_array_names(db: sqlite3.Connection, marker_index: int, measure: str) -> list[str]:
    query = "SELECT name FROM arrays WHERE marker = ? AND measure = ?"
    return [name for (name,) in db.execute(query, [marker_index, measure])]


def _read_array(db: sqlite3.Connection, marker_index: int, measure: str, name: str) -> NDArray[Any]:
    query = "SELECT npy FROM arrays WHERE marker = ? AND measure = ? AND name = ?"
    row = db.execute(query, [marker_index, measure, name]).fetchone()
    require_valid(row, f"the array '{name}' is missing")
    return np.load(io.BytesIO(_decompress_blob(row[0])), allow_pickle=False)


def _read_residues(db: sqlite3.Connection, marker_index: int, kind: str, count: int) -> list[bytes]:
    """Return the first `count` sequences of `kind`, or an empty list if the marker has none."""
    residues: list[bytes] = []
    query = "SELECT residues FROM sequences WHERE marker = ? AND kind = ? AND row = ?"
    while len(residues) < count:
        band = db.execute(query, [marker_index, kind, len(residues)]).fetchone()
        if band is None:
            require_valid(not residues, "sequences are missing")
            break
        residues += _decompress_blob(band[0]).split(b"\n")
    return residues[:count]


def read_sequences(db: sqlite3.Connection, marker_index: int, ids: tuple[str, ...]) -> Sequences | None:
    residues = _read_residues(db, marker_index, schema.UNALIGNED, len(ids))
    return Sequences(ids, tuple(residues)) if residues else None


def read_alignment(db: sqlite3.Connection, marker_index: int, ids: tuple[str, ...]) -> Alignment | None:
    rows = _read_residues(db, marker_index, schema.ALIGNED, len(ids))
    if not rows:
        return None
    residues = np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(ids), -1)
    if _REVERSE_COMPLEMENT_ARRAY not in _list_array_names(db, marker_index, LOADED_MEASURE):  # as in format 1
        return Alignment(ids, residues)
    return Alignment(ids, residues, _read_array(db, marker_index, LOADED_MEASURE, _REVERSE_COMPLEMENT_ARRAY))


def read_packed(
    db: sqlite3.Connection, marker_index: int, measure: str, parameters: str, alignment: Alignment
) -> Distances | None:
    """Return on-demand distances, or None if they were computed from another alignment than `alignment`."""
    state = json.loads(parameters)
    names = (name for name in _list_array_names(db, marker_index, measure) if not name.startswith(_RESULT_PREFIX))
    arrays = {name: _read_array(db, marker_index, measure, name) for name in names}
    distances = PackedDistances.from_state(alignment, state, arrays)
    return distances if compute_fingerprint(distances) == state["fingerprint"] else None


def read_matrix(
    db: sqlite3.Connection, marker_index: int, measure: str, ids: tuple[str, ...], progress: Progress
) -> DistanceMatrix:
    entry_count = len(ids)
    check_matrix_size(entry_count)
    values = np.zeros((entry_count, entry_count), np.float32)
    query = (
        "SELECT crc32, earlier FROM distances WHERE marker = ? AND measure = ? AND row >= ? AND row < ? ORDER BY row"
    )
    lock = threading.Lock()

    def read_band(start: int, stop: int) -> None:
        band = slice(start, stop)
        with lock:
            rows = db.execute(query, [marker_index, measure, start, stop]).fetchall()
        require_valid(len(rows) == stop - start, "distances are missing")
        for row, (crc, lower_row) in enumerate(rows, start):
            require_valid(
                len(lower_row) == 4 * row and zlib.crc32(lower_row) == crc, "the distances fail their checksum"
            )
            values[row, :row] = np.frombuffer(lower_row, schema.FLOAT_DTYPE)
        values[band, band] += values[band, band].T.copy()
        for column in range(0, start, BAND_ROW_COUNT):
            values[column : column + BAND_ROW_COUNT, band] = values[band, column : column + BAND_ROW_COUNT].T

    run_parallel_chunks(
        read_band,
        entry_count,
        "Reading the distances",
        lambda step, fraction: progress(step, fraction**2),
        BAND_ROW_COUNT,
    )
    if not any(name.startswith(_FRACTIONS_PREFIX) for name in _list_array_names(db, marker_index, measure)):
        return DistanceMatrix(ids, values)
    fractions = np.empty_like(values)
    for start in range(0, entry_count, BAND_ROW_COUNT):
        fractions[start : start + BAND_ROW_COUNT] = _read_array(
            db, marker_index, measure, f"{_FRACTIONS_PREFIX}{start}"
        )
    return GenomeDistanceMatrix(ids, values, aligned_fractions=fractions)
