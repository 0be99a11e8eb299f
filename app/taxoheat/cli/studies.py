"""Options and input handling that the commands on subspaces and sets share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taxoheat.cli.common import add_input_options, format_option, get_read_options
from taxoheat.cli.files import add_overwrite_option, check_outputs
from taxoheat.core.progress import Progress
from taxoheat.distances.measures import MEASURES
from taxoheat.finders.soscc.screens import Screens
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.workflows.inputs import set_files
from taxoheat.workflows.inputs.specimens import Specimens, read_specimens


def add_specimen_options(parser: argparse.ArgumentParser, sequences_help: str, required: bool = True) -> None:
    parser.add_argument("sequences", type=Path, metavar="SEQUENCES", help=sequences_help)
    parser.add_argument("--labels", type=Path, required=required, metavar="TABLE", help="a taxonomy, or other labels")
    by_help = "the rank or column that gives the groups (default: the lowest rank at which most entries share a taxon)"
    parser.add_argument("--by", metavar="COLUMN", help=by_help)
    add_overwrite_option(parser)
    add_input_options(parser, include_trusted=False)


def add_measure_options(parser: argparse.ArgumentParser, measure: str) -> None:
    for setting in MEASURES[measure].parameters:
        option = format_option(setting.name)
        if setting.name == "realign":  # every trial realigns
            continue
        if setting.value_type is bool:
            parser.add_argument(option, action="store_true", help=setting.help)
        else:
            text = f"{setting.help} (default: {setting.default or 'automatic'})"
            parser.add_argument(option, type=setting.value_type, metavar="N", help=text)


def get_measure_options(args: argparse.Namespace, measure: str) -> dict[str, Any]:
    return {
        setting.name: setting.validate_value(getattr(args, setting.name))
        for setting in MEASURES[measure].parameters
        if setting.name in args
    }


def read_labelled_sequences(
    args: argparse.Namespace, outputs: Iterable[Path | None], progress: Progress
) -> tuple[Specimens, OverwritePolicy]:
    """Check that `outputs` may be written, and then read the specimens. Return them and the overwrite policy."""
    overwrite_policy = check_outputs(
        args, outputs, [*set_files.list_input_files(args.sequences), *filter(None, [args.labels])]
    )
    group_by = getattr(args, "group_by", None)
    return read_specimens(
        args.sequences, args.labels, group_by, Screens(), progress, **get_read_options(args)
    ), overwrite_policy
