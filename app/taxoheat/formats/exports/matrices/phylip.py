"""A square PHYLIP matrix with one row per line: strict for PHYLIP's programs, or relaxed with whole names."""

import re
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.unique_names import allocate_unique_name
from taxoheat.formats.matrices.phylip import get_id_table_path
from taxoheat.formats.output.atomic_write import write_lines, write_table
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.taxonomies.join import STRICT_NAME_LENGTH
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.distances import DistanceMatrix
lazy from taxoheat.formats.exports.matrices.float_formatting import format_distance_rows

# PHYLIP counts bytes, and rejects Newick punctuation. A spreadsheet evaluates a line that begins with one of `=@+-`.
_NOT_STRICT = re.compile(r"""[^!-~]|[():;,\[\]'"]|^[#=@+-]""")
_NOT_RELAXED = re.compile(r"""\s|^(["#=@+-]|'(?='*[=@+-]))""")


def _write_matrix(matrix: DistanceMatrix, names: Sequence[str], path: Path) -> None:
    rows = zip(names, format_distance_rows(matrix.values, " "), strict=True)
    write_lines(path, chain([f"{len(matrix):5}"], (name.ljust(STRICT_NAME_LENGTH) + cells for name, cells in rows)))


def write_relaxed(matrix: DistanceMatrix, path: Path) -> tuple[str, ...]:
    used_names = set(matrix.ids)
    names = [
        allocate_unique_name(_NOT_RELAXED.sub("_", name), used_names) if _NOT_RELAXED.search(name) else name
        for name in matrix.ids
    ]
    _write_matrix(matrix, names, path)
    changes = [f"{old} → {new}" for old, new in zip(matrix.ids, names, strict=True) if old != new]
    return (
        (f"{path.name}: names were altered to suit PHYLIP: {format_examples(changes, len(changes))}.",)
        if changes
        else ()
    )


def _make_strict_names(ids: Sequence[str]) -> list[str]:
    """Return a strict name for each of `ids`. An invalid id is cut to ten characters, and numbered on a collision."""
    used_names = {name for name in ids if len(name) <= STRICT_NAME_LENGTH and not _NOT_STRICT.search(name)}
    valid_ids, numbers, names = set(used_names), count(1), []
    for name in ids:
        truncated = _NOT_STRICT.sub("_", name)[:STRICT_NAME_LENGTH]
        while name not in valid_ids and truncated in used_names:
            suffix = f"~{next(numbers)}"
            truncated = truncated[: STRICT_NAME_LENGTH - len(suffix)] + suffix
        used_names.add(truncated)
        names.append(truncated)
    return names


def write_strict(matrix: DistanceMatrix, path: Path) -> tuple[str, ...]:
    """Write `matrix` with strict names. Every distance must be finite, since PHYLIP cannot represent other values."""
    if not all(np.isfinite(row).all() for row in matrix.values):
        raise InputError("PHYLIP cannot hold a distance that is unknown or too far; write 'phylip-relaxed'", path)
    names = _make_strict_names(matrix.ids)
    altered_count = sum(name != full_id for name, full_id in zip(names, matrix.ids, strict=True))
    with OverwritePolicy().write_staged_file(path) as staged:
        _write_matrix(matrix, names, staged)
        if altered_count:
            write_table(get_id_table_path(staged), ("name", "id"), zip(names, matrix.ids, strict=True))
    notice = (
        f"{path.name}: ids altered to suit PHYLIP's ten characters: {altered_count:,}; {get_id_table_path(path).name} "
        "lists them."
    )
    return (notice,) if altered_count else ()
