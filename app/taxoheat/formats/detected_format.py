"""The format and structure detected in a file, which a result returns and an error carries."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from taxoheat.core.errors import InputError


@dataclass(frozen=True)
class DetectedFormat:
    """The format and structure detected in a file.

    Attributes
    ----------
    parts, part : the names of its sheets or matrices, and the selected one
    columns, roles, rows : a taxonomy's column names, the role of each column, and its first rows
    value_columns, value_column : the candidate value columns of a pair list, and the selected one
    """

    title: str = ""
    parts: Sequence[str] = ()
    part: str = ""
    values: str | None = None
    columns: Sequence[str] = ()
    roles: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    value_columns: Sequence[str] = ()
    value_column: str = ""

    def merge(self, other: DetectedFormat) -> DetectedFormat:
        """Return a copy in which the non-empty fields of `other` take precedence."""
        return replace(self, **{name: value for name, value in vars(other).items() if value})


def get_partial_format(error: InputError) -> DetectedFormat:
    """Return what had been detected in the file that raised `error`."""
    detected: DetectedFormat = error.partial_results.get("format", DetectedFormat())
    return detected


@contextmanager
def attach_format(detected: DetectedFormat) -> Iterator[None]:
    """Attach `detected` to an `InputError` raised in the block. The fields of an inner block take precedence."""
    try:
        yield
    except InputError as error:
        error.partial_results["format"] = detected.merge(get_partial_format(error))
        raise


def get_formats_by_role(error: Exception) -> Mapping[str, DetectedFormat]:
    """Return what had been detected in each input file when loading them raised `error`."""
    return error.partial_results.get("formats", {}) if isinstance(error, InputError) else {}


@contextmanager
def attach_formats_by_role(formats: Mapping[str, DetectedFormat], parsed_role: str | None = None) -> Iterator[None]:
    """Attach `formats` to an `InputError` raised in the block, with its partial format under `parsed_role`."""
    try:
        yield
    except InputError as error:
        error.partial_results["formats"] = {
            role: detected.merge(get_partial_format(error)) if role == parsed_role else detected
            for role, detected in formats.items()
        }
        raise
