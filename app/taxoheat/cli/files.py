"""Checks of a command's files, which run before any long computation."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.project_file import is_project


def parse_data_path(text: str) -> Path:
    if is_project(text):
        raise argparse.ArgumentTypeError(f"{text} is a project; `taxoheat convert` writes its matrix and its taxonomy")
    return Path(text)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    text = "replace files that may hold someone's work; inputs and edited projects are never replaced"
    parser.add_argument("--overwrite", action="store_true", help=text)


def check_outputs(
    args: argparse.Namespace, outputs: Iterable[Path | None], inputs: Iterable[Path] = ()
) -> OverwritePolicy:
    """Raise `InputError` if any of the text files `outputs` cannot or may not be written. Return the overwrite
    policy.
    """
    paths, overwrite_policy = list(filter(None, outputs)), OverwritePolicy(tuple(inputs), args.overwrite)
    for path in paths:
        overwrite_policy.check_file(path)
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError("this output is text, not a workbook; a spreadsheet opens a .csv or .tsv file", path)
    resolved_paths = [path.resolve() for path in paths]
    if repeated_paths := [path for path in paths if resolved_paths.count(path.resolve()) > 1]:
        raise InputError("each output needs a file of its own, but this one is given twice", repeated_paths[0])
    return overwrite_policy
