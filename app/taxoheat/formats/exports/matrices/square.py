"""A square table of distances, with the ids in its first row and its first column."""

from pathlib import Path

from taxoheat.formats.output.atomic_write import (
    format_escaped_line,
    get_delimiter,
    get_formula_notices,
    open_text_output,
)
from taxoheat.model.distances import DistanceMatrix
lazy from taxoheat.formats.exports.matrices.float_formatting import format_distance_rows


def write_square(matrix: DistanceMatrix, path: Path) -> tuple[str, ...]:
    delimiter = get_delimiter(path)
    escaped_cells: dict[str, None] = {}
    with open_text_output(path) as file:
        file.write(format_escaped_line(("id", *matrix.ids), delimiter, escaped_cells) + "\n")
        for name, cells in zip(matrix.ids, format_distance_rows(matrix.values, delimiter), strict=True):
            file.write(format_escaped_line([name], delimiter, escaped_cells) + cells + "\n")
    return get_formula_notices(path, escaped_cells)
