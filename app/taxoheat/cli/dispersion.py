"""`taxoheat dispersion`"""

import argparse
from dataclasses import astuple
from pathlib import Path

import numpy as np

from taxoheat.cli.common import print_notices, show_progress_bar
from taxoheat.cli.studies import add_measure_options, add_specimen_options, get_measure_options, read_labelled_sequences
from taxoheat.core.errors import InputError
from taxoheat.finders.nearest_taxon import RULES, run_leave_one_out
from taxoheat.formats.options import parse_list
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workflows.studies import dispersion

_EXPERIMENT_COLUMNS = "times", "right", "tested", "least_margin", "mean_margin"


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="TABLE", help="the file for each set's place on the map")
    add("--group-by", metavar="COLUMN", help="sequences with the same name in this column are one set")
    add("--classes", type=parse_list, default=(), metavar="A,B", help="the taxa of the two axes (default: the largest)")
    add("--rule", choices=RULES, default="mean", help="the distance to a taxon (default: %(default)s)")
    add_measure_options(parser, "covariance")
    add("--times", type=int, metavar="N", help=dispersion.LENGTH_FACTOR.help)
    add("--lengths", action="store_true", help="the length experiment: write the margin at each of several lengths")
    add("--copies", type=int, metavar="N", help="in that experiment, redraw one set of each taxon N times")
    add("--seed", type=int, default=0, metavar="N", help="of the redrawing (default: %(default)s)")
    add_specimen_options(parser, "a file of sequences, or a folder with a FASTA file for each set", required=False)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    if args.sequences.is_file() and not args.group_by:
        raise InputError(
            "SEQUENCES must be a directory of FASTA files, or a file with --labels and --group-by", args.sequences
        )
    if (args.by or args.classes or args.lengths) and not args.labels:
        raise InputError("--by, --classes and --lengths need --labels")
    if args.lengths and (args.times is not None or args.classes):
        raise InputError("--lengths cannot be combined with --times or --classes")
    if args.copies is not None and not args.lengths:
        raise InputError("--copies needs --lengths")
    settings = get_measure_options(args, "covariance") | {"seed": args.seed}
    with show_progress_bar() as progress:
        specimens, overwrite_policy = read_labelled_sequences(args, [args.output], progress)
        taxonomy, rank = specimens.get_reference_taxonomy(args.by) or (
            Taxonomy(["group"], [[""]] * len(specimens.data)),
            0,
        )
        codes = taxonomy.codes[rank]
        if args.lengths:
            checks = dispersion.run_length_experiment(
                specimens.data, codes, copies=args.copies, rule=args.rule, progress=progress, **settings
            )
            notices = write_table(
                args.output,
                _EXPERIMENT_COLUMNS,
                ((factor, *astuple(check)) for factor, check in checks.items()),
                overwrite_policy,
            )
            lines = [f"{factor:>3}×  {check}" for factor, check in checks.items()]
        else:
            classes = dispersion.select_classes(taxonomy, rank, args.classes)
            matrix = dispersion.compute_set_distances(specimens.data, args.times, progress, **settings)
            dispersion_map = dispersion.compute_dispersion_map(
                matrix, np.arange(len(matrix)), codes, classes, args.rule, progress
            )
            axes = dispersion.get_axis_names(taxonomy, rank, classes)
            entry_points = zip(dispersion_map.entries, dispersion_map.points.tolist(), strict=True)
            rows = ((matrix.ids[entry], taxonomy.paths[entry][rank], *point) for entry, point in entry_points)
            notices = write_table(args.output, ("id", "taxon", *axes), rows, overwrite_policy)
            lines = [str(run_leave_one_out(matrix, codes, args.rule, progress))] if classes else []
    print_notices(specimens.notices + notices)
    print(*lines, f"The table is in {args.output}.", sep="\n")
