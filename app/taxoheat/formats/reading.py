"""Reading one file of any supported format: detection, then parsing."""

from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.detection import DetectedFile, detect_file
from taxoheat.formats.format_table import DATA, TAXONOMY, TREE
from taxoheat.formats.options import DIAGONAL_VALUES, LAYOUTS, ReadOptions, refer_to_option
from taxoheat.formats.parsing import ReadResult, parse_single_file, resolve_values
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.entries import TaxonomyTable
lazy from taxoheat.formats.containers.parts import ContainerParser

__all__ = ["DATA", "TAXONOMY", "TREE", "parse_file", "read_data", "read_file", "read_taxonomy"]


def parse_file(file: DetectedFile, role: str | None, data: ReadResult | None = None) -> ReadResult:
    """Parse `file` in `role`, or in its default role.

    For a taxonomy, `data` is the data to join it to. A matrix must then pass through `resolve_values`.
    """
    for option, allowed in {"values": list(DIAGONAL_VALUES), "layout": list(LAYOUTS)}.items():
        value = getattr(file.options, option)
        if value is not None and value not in allowed:
            raise InputError(Message(t"{refer_to_option(option)} must be one of {', '.join(allowed)}, not '{value}'"))
    if file.get_format(role).list_parts:
        result = ContainerParser(file, role, data).parse_parts()
    else:
        result = parse_single_file(file, role, data.ids if data else ())
    file.source.report_progress(1.0)
    return result


def _read_path(
    path: Path, options: ReadOptions, progress: Progress, role: str | None, table: TaxonomyTable | None = None
) -> ReadResult:
    return resolve_values(parse_file(detect_file(InputStream(path, progress), options), role), table)


def read_file(
    path: Path, progress: Progress = ignore_progress, *, role: str | None = None, **options: Any
) -> ReadResult:
    """Read `path` in `role`, or in its default role. `options` are the fields of `ReadOptions`."""
    return _read_path(path, ReadOptions(**options), progress, role)


def read_data(
    path: Path,
    values: str | None = None,
    table: TaxonomyTable | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> ReadResult:
    """Read a matrix or sequences from `path`.

    `values` is the kind of value in a matrix. If None, it is inferred from the diagonal or the format, or else from
    `table`. Raise `AmbiguousValuesError` if that fails.
    """
    return _read_path(path, ReadOptions(values, **options), progress, DATA, table)


def read_taxonomy(path: Path, progress: Progress = ignore_progress, **options: Any) -> ReadResult:
    return read_file(path, progress, role=TAXONOMY, **options)
