"""`taxoheat [FILE ...]`"""

import argparse
from pathlib import Path
lazy from importlib.metadata import version

from taxoheat.cli.common import CommandParser, add_input_options, get_read_options
from taxoheat.core.errors import InputError
lazy from taxoheat.formats.output.overwrite_policy import OverwritePolicy
lazy from taxoheat.gui import launch


def build_parser(command_help: str) -> CommandParser:
    parser = CommandParser(
        "taxoheat",
        usage="taxoheat [OPTION ...] [FILE ...]\n       taxoheat COMMAND ...",
        description=f"Curate a classification on a heatmap. With no file, the example opens.\n\n{command_help}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a project; or a matrix or sequences, with a taxonomy and a tree",
    )
    add_input_options(parser)
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png", help="save the window once it is idle, and exit")
    parser.add_argument("--overwrite", action="store_true", help="let the screenshot replace another file")
    parser.add_argument("--version", action="store_true", help="print the version, and exit")
    parser.set_defaults(run=_run_command)
    return parser


def _run_command(args: argparse.Namespace) -> None:
    if args.version:
        print(f"taxoheat {version('taxoheat')}")
        return
    for path in args.files:
        if not path.exists():
            raise InputError("there is no such file", path)
    if args.screenshot:
        OverwritePolicy(tuple(args.files), args.overwrite).check_file(args.screenshot)
    launch.run_window(args.files, args.trusted, args.screenshot, args.overwrite, **get_read_options(args))
