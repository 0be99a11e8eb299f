"""`taxoheat merge`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option, check_outputs
from taxoheat.core.errors import InputError
from taxoheat.curation.merge import Conflict
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.workflows.merge import merge_projects


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mine", type=Path, metavar="MINE", help="the project whose data and decisions are kept")
    parser.add_argument(
        "theirs", type=Path, metavar="THEIRS", help="the project whose data and decisions are merged in"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="PROJECT", help="the new project")
    parser.add_argument("--conflicts", type=Path, metavar="FILE", help="also list the conflicts in a table")
    add_overwrite_option(parser)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    overwrite_policy = check_outputs(args, [args.conflicts], [args.mine, args.theirs])
    if args.conflicts and args.conflicts.resolve() == args.output.resolve():
        raise InputError("each output needs a file of its own, but --output and --conflicts are the same", args.output)
    with show_progress_bar() as progress:
        merged = merge_projects(args.mine, args.theirs, args.output, progress)
    if args.conflicts:
        print_notices(write_table(args.conflicts, Conflict._fields, merged.conflicts, overwrite_policy))
    print(*merged.summary_lines, f"The merged project is {args.output}.", sep="\n")
    if merged.conflicts:
        print("Open it to review the conflicts.")
