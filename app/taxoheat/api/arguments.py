"""Conversion of the paths and the read options that a script passes."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.formats.options import ReadOptions, parse_list
from taxoheat.formats.text.cells import format_examples

type FilePath = str | os.PathLike[str]


def to_path(file: FilePath) -> Path:
    """Return `file` as a `Path` with `~` expanded, since no shell does that for a script."""
    return Path(os.path.expanduser(file))  # noqa: PTH111 - Path.expanduser raises on a name such as ~draft.tsv


def normalise_read_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return `options` as fields of `ReadOptions`.

    A list may be a comma-separated string, a sheet or a column may be a number, and `columns` and `where` may be dicts.
    """
    defaults = {option.name: option.default for option in fields(ReadOptions)}
    if unknown_names := sorted(options.keys() - defaults.keys()):
        raise InputError(
            f"there is no option {format_examples(unknown_names)}; those for reading are {', '.join(defaults)}"
        )

    def normalise_value(name: str, value: Any) -> str | tuple[str, ...]:
        if defaults[name] is None:
            return str(value)
        if isinstance(value, Mapping):
            value_lists = {key: [item] if isinstance(item, str | int) else item for key, item in value.items()}
            return tuple(f"{key}={item}" for key, values in value_lists.items() for item in values)
        return parse_list(value) if isinstance(value, str) else tuple(map(str, value))

    return {name: normalise_value(name, value) for name, value in options.items() if value is not None}
