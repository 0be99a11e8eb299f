"""NumPy's `.npz`, with the arrays `ids` (text, bytes or numbers) and `distances`.

`distances` is square, or condensed as SciPy's `pdist` gives it. Arrays under other names are used if there is
only one square of numbers and one list to name it. Nothing is ever unpickled, since that can run code.
"""

import math
import sys
import tokenize
import zipfile
from typing import IO, Any, NamedTuple

import numpy as np

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.text.cells import format_examples
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.distances import iter_upper_tiles


class _ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    is_fortran_order: bool
    dtype: np.dtype[Any]


def is_npz(source: InputStream) -> bool:
    # The first member's name follows a 30-byte header, which ends with the lengths of the name and the extra field.
    sample = source.sample
    return sample.startswith(b"PK\3\4") and sample[30 : 30 + int.from_bytes(sample[26:28], "little")].endswith(b".npy")


def _read_header(member: IO[bytes]) -> _ArrayHeader:
    major, _ = np.lib.format.read_magic(member)
    return _ArrayHeader(
        *(np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0)(member)
    )


def read_npz(source: InputStream, context: ReadContext) -> RawMatrix:
    with source.open_binary() as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(source, context.notices, archive)
        except (zipfile.BadZipFile, ValueError, TypeError, RuntimeError, SyntaxError, tokenize.TokenError) as error:
            if isinstance(error, InputError):
                raise
            raise source.make_error(f"the .npz file is cut off or damaged ({error})") from None


def _read_archive(source: InputStream, notices: NoticeList, archive: zipfile.ZipFile) -> RawMatrix:
    arrays = {}
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = _read_header(member)

    def select_array(expected_name: str, dimension_count: int) -> str:
        candidates = [
            name for name, array in arrays.items() if len(array.shape) == dimension_count and name != "distances"
        ]
        if expected_name not in arrays and len(candidates) != 1:
            raise source.make_error(
                f"the arrays 'ids' and 'distances' are needed, and the file holds {format_examples(arrays)}"
            )
        name = expected_name if expected_name in arrays else candidates[0]
        if arrays[name].dtype.hasobject:
            hint = f"np.asarray({expected_name}, dtype={'str' if expected_name == 'ids' else 'float'})"
            raise source.make_error(f"'{name}' holds Python objects, which are unsafe to load; save {hint} instead")
        if name != expected_name:
            notices.add(f"the array '{name}' was taken as '{expected_name}'.")
        return name

    values_name, ids_name = select_array("distances", 2), select_array("ids", 1)
    ids_header, array = arrays[ids_name], arrays[values_name]
    if len(ids_header.shape) != 1 or ids_header.dtype.kind not in "USiuf":
        raise source.make_error(f"'{ids_name}' must be a list of names or numbers")
    entry_count = ids_header.shape[0]
    if array.dtype.kind not in "iuf":
        raise source.make_error(f"'{values_name}' must hold real numbers, got {array.dtype}")
    if array.shape not in ((entry_count, entry_count), (math.comb(entry_count, 2),)):
        raise source.make_error(f"'{values_name}' has the shape {array.shape}, which does not fit {entry_count:,} ids")
    check_matrix_size(entry_count, source.path)
    with archive.open(f"{ids_name}.npy") as member:
        _read_header(member)
        raw_ids = np.frombuffer(member.read(), ids_header.dtype, entry_count)
    if ids_header.dtype.kind == "U" and (raw_ids.view(f"{ids_header.dtype.byteorder}u4") > sys.maxunicode).any():
        raise ValueError("its ids are not text")
    with archive.open(f"{values_name}.npy") as member:
        return RawMatrix(list(map(_format_id, raw_ids.tolist())), _read_values(source, member, entry_count))


def _format_id(name: str | bytes | float) -> str:
    if isinstance(name, bytes):
        return name.decode(errors="backslashreplace")
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _read_values(source: InputStream, member: IO[bytes], entry_count: int) -> DistanceArray:
    """Read the matrix one row at a time, so that a float64 copy is never allocated."""
    array = _read_header(member)
    values = np.zeros((entry_count, entry_count), np.float32)
    for index in range(entry_count):
        source.report_progress(index / entry_count)
        row = values[index] if len(array.shape) == 2 else values[index, index + 1 :]
        with np.errstate(over="ignore", invalid="ignore"):
            row[:] = np.frombuffer(member.read(len(row) * array.dtype.itemsize), array.dtype, len(row))
    for rows, columns in iter_upper_tiles(entry_count) if len(array.shape) == 1 else ():
        values[columns, rows] += values[rows, columns].T
    return values  # in Fortran order this is the transpose, which gives the same distances
