"""`taxoheat subspaces`"""

import argparse
from itertools import combinations
from pathlib import Path

from taxoheat.cli.common import print_notices, show_progress_bar
from taxoheat.cli.studies import add_specimen_options, read_labelled_sequences
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.workflows.studies.subspaces import SURVEY_KAPPA, run_subspace_survey


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="TABLE", help="the file for each taxon's ranks")
    add("--angles", type=Path, metavar="TABLE", help="write the smallest principal angle of each pair of taxa")
    add("--distribution", type=Path, metavar="TABLE", help="write the share of the pairs within each degree")
    add(
        "--kappa",
        type=float,
        default=SURVEY_KAPPA.default,
        metavar="X",
        help=f"{SURVEY_KAPPA.help} (default: %(default)g)",
    )
    add_specimen_options(parser, "DNA, RNA or protein, aligned or not")
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    with show_progress_bar() as progress:
        specimens, overwrite_policy = read_labelled_sequences(
            args, (args.output, args.angles, args.distribution), progress
        )
        reference = specimens.get_reference_taxonomy(args.by)
        assert reference
        result = run_subspace_survey(specimens.data, *reference, args.kappa, progress)
    notices = write_table(args.output, result.COLUMNS, map(result.build_row, range(len(result.taxa))), overwrite_policy)
    if args.angles:
        pairs = zip(combinations((taxon[-1] for taxon in result.taxa), 2), result.pair_angles.tolist(), strict=True)
        notices += write_table(
            args.angles,
            ("taxon", "other", "angle"),
            ((*pair, round(angle, 1)) for pair, angle in pairs),
            overwrite_policy,
        )
    if args.distribution:
        notices += write_table(
            args.distribution,
            ("angle", "share"),
            enumerate(result.compute_angle_distribution().round(6).tolist()),
            overwrite_policy,
        )
    print_notices(specimens.notices + notices)
    print(f"{result}\nThe table is in {args.output}.")
