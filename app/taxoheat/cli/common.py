"""Options and output functions that the commands share."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NoReturn

lazy from tqdm import tqdm

from taxoheat.core.errors import InputError
from taxoheat.core.messages import OptionReference, render_message
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.options import (
    COLUMN_ROLES,
    DIAGONAL_VALUES,
    LAYOUTS,
    ReadOptions,
    parse_list,
)


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises `InputError` instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def format_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def render_with_flags(message: str) -> str:
    """Return `message` with its option references as command-line options."""

    def format_reference(reference: OptionReference) -> str:
        if reference.name == "overwrite":
            return "add --overwrite"
        return " ".join(filter(None, [format_option(reference.name), reference.value]))

    return render_message(message, format_reference)


def format_help_section(title: str, descriptions: Mapping[str, str]) -> str:
    width = max(map(len, descriptions)) + 2
    return "\n".join([f"{title}:", *(f"  {name:{width}}{description}" for name, description in descriptions.items())])


def add_input_options(parser: argparse.ArgumentParser, include_trusted: bool = True) -> None:
    add = parser.add_argument_group("reading", "Corrections of what is recognised in the files.").add_argument
    add(
        "--values",
        choices=DIAGONAL_VALUES,
        help="what a matrix holds, where the file doesn't show it: distances, or similarities out of 1 or out of 100",
    )
    add("--layout", choices=LAYOUTS, help="how to read the data, where its format is mistaken")
    add("--matrix", metavar="NAME", help="which matrix or sheet of several holds the data, by name or number")
    add("--value-column", metavar="COLUMN", help="which column of a list of pairs holds the values")
    add("--sheet", metavar="NAME", help="which sheet of several holds the taxonomy, by name or number")
    add("--id-column", metavar="COLUMN", help="the taxonomy's column of ids, by heading or number")
    for option, (syntax, description) in {
        "--columns": (
            "COLUMN=ROLE",
            f"what columns or header fields are: {', '.join(COLUMN_ROLES)}, or a rank such as genus",
        ),
        "--where": ("COLUMN=VALUE", "read only these rows, or with != the others; the column may be a rank"),
    }.items():
        add(option, metavar=f"{syntax},…", type=parse_list, action="extend", default=[], help=description)
    for option, description in {
        "--ranks": "the taxonomy's rank columns from the top down, or names for its ranks, or for those to be built",
        "--placeholders": "more texts that, like 'uncultured', name no taxon",
        "--real-names": "texts that name a taxon although they look like placeholders",
    }.items():
        add(option, metavar="A,B", type=parse_list, default=(), help=description)
    if include_trusted:
        add("--trusted", metavar="COLUMN", help="the taxonomy's column that marks trusted entries")


def get_read_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the fields of `ReadOptions` from `args`, as keyword arguments for the readers."""
    return {option.name: getattr(args, option.name) for option in fields(ReadOptions)}


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {render_with_flags(notice)}", file=sys.stderr)


@contextmanager
def show_progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    with tqdm(total=1.0, leave=False, delay=0.5, miniters=0, bar_format="{desc:28} {bar} {elapsed}") as bar:

        def report_progress(step: str, fraction: float) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(fraction - bar.n)

        yield report_progress
