"""The command line: argument parsing only, with a module for each command.

A command's module is imported on demand, so that `--help` does not import numba.
"""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from taxoheat.cli import window
from taxoheat.cli.common import CommandParser, format_help_section, render_with_flags
from taxoheat.core.errors import InputError, describe_error
from taxoheat.core.garbage_collection import raise_gc_threshold
from taxoheat.gui.qt_startup import QtUnavailableError

_COMMANDS = frozendict(
    {
        "curate": "find misfiled entries, and write the revised taxonomy",
        "merge": "join two curators' work on one data set",
        "add": "add new entries, or another marker, to a project",
        "distances": "measure the distances between sequences",
        "cluster": "cluster the entries, and set the result against a taxonomy",
        "tree": "build a tree",
        "sites": "compare sequences site by site: an entry with two taxa, or a taxon with its consensus",
        "subspaces": "estimate each taxon's rank, and the angles between taxa",
        "trials": "test subspace clustering on random samples of taxa",
        "simulate": "make sequences by a random mutation tree",
        "dispersion": "map sets of sequences by their distances to two taxa",
        "convert": "write a matrix, a taxonomy or a tree in another format",
    }
)


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    first = arguments[0] if arguments else "-"
    if first in _COMMANDS:
        parser = CommandParser(f"taxoheat {first}", description=_COMMANDS[first])
        import_module(f"taxoheat.cli.{first}").add_options(parser)
        return parser.parse_intermixed_args(arguments[1:])
    if first.isalpha() and not Path(first).exists():
        raise InputError(f"there is no such file, nor such a command (they are {', '.join(_COMMANDS)})", Path(first))
    parser = window.build_parser(
        format_help_section("commands, which open no window (each has its own --help)", _COMMANDS)
    )
    args, unknown_arguments = parser.parse_known_intermixed_args(arguments)
    if unknown_arguments:
        parser.error(f"the window has no option {unknown_arguments[0]}; a command, such as curate, must come first")
    return args


def set_openblas_thread_timeout() -> None:
    """Make idle OpenBLAS threads sleep, instead of spinning after each small product on a core that the finder needs.

    This has an effect only before numpy is imported.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # as a power of two, in cycles


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether the reader of stdout, such as `head`, has closed the pipe. Windows reports that as EINVAL."""
    return isinstance(error, BrokenPipeError) or (
        os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    )


def main(argv: Sequence[str] | None = None) -> int:
    set_openblas_thread_timeout()
    raise_gc_threshold()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot encode every character of names and help
    try:
        args = _parse_arguments(list(sys.argv[1:] if argv is None else argv))
        args.run(args)
        print(end="", flush=True)
    except QtUnavailableError as error:
        print(f"taxoheat: {error}", file=sys.stderr)
        return 1
    except Exception as error:
        if isinstance(error, OSError) and _is_closed_pipe(error):
            sys.stdout = None
            return 141
        message = describe_error(error)
        if message is None:
            raise
        print(f"taxoheat: {render_with_flags(message)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
