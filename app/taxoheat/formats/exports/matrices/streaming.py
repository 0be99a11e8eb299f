"""Writers that consume a matrix row by row, so that it need not be in memory at once."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from taxoheat.core.arrays import DistanceArray
from taxoheat.formats.output.atomic_write import (
    format_escaped_line,
    get_delimiter,
    get_formula_notices,
    open_text_output,
    write_atomically,
)
from taxoheat.model.distances import DistanceMatrix


def write_npz(ids: Sequence[str], rows: Iterable[DistanceArray], path: Path) -> tuple[str, ...]:
    """Write the arrays `ids` and `distances` as `numpy.savez` would."""
    with write_atomically(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        with archive.open("ids.npy", "w", force_zip64=True) as member:
            np.save(member, np.array(ids))
        with archive.open("distances.npy", "w", force_zip64=True) as member:
            header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (len(ids), len(ids))}
            np.lib.format.write_array_header_1_0(member, header)
            member.writelines(row.tobytes() for row in rows)
    return ()


def write_matrix_npz(matrix: DistanceMatrix, path: Path) -> tuple[str, ...]:
    return write_npz(matrix.ids, matrix.values, path)


def write_pairs(ids: Sequence[str], rows: Iterable[DistanceArray], max_distance: float, path: Path) -> tuple[str, ...]:
    """Write each pair at most `max_distance` apart, once. Every entry is paired with itself, so none is omitted."""
    delimiter, limit = get_delimiter(path), np.float32(max_distance)
    escaped_cells: dict[str, None] = {}
    names = [format_escaped_line([name], delimiter, escaped_cells) + delimiter for name in ids]
    with open_text_output(path) as file:
        file.write(delimiter.join(("id1", "id2", "distance")) + "\n")
        for entry, row in enumerate(rows):
            near_entries = np.flatnonzero(row[: entry + 1] <= limit)
            texts = row[near_entries].astype(str).tolist()
            file.writelines(
                f"{names[entry]}{names[other]}{text}\n" for other, text in zip(near_entries, texts, strict=True)
            )
    return get_formula_notices(path, escaped_cells)
