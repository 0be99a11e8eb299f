"""`taxoheat trials`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import print_notices, show_progress_bar
from taxoheat.cli.studies import add_measure_options, add_specimen_options, get_measure_options, read_labelled_sequences
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.workflows.studies.subspaces import DEFAULT_TRIAL_COUNT, TRIAL_COLUMNS, run_trials, summarise_trials


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="TABLE", help="write a row for each trial")
    add("--groups", type=int, default=2, metavar="K", help="taxa in a trial (default: %(default)s)")
    add("--trials", type=int, default=DEFAULT_TRIAL_COUNT, metavar="N", help="how many to run (default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="of the draws (default: %(default)s)")
    add_measure_options(parser, "subspace")
    add_specimen_options(parser, "DNA, RNA or protein; each trial's are aligned afresh")
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    settings = get_measure_options(args, "subspace")
    with show_progress_bar() as progress:
        specimens, overwrite_policy = read_labelled_sequences(args, [args.output], progress)
        reference = specimens.get_reference_taxonomy(args.by)
        assert reference
        trials = run_trials(specimens.data, *reference, args.groups, args.trials, args.seed, progress, **settings)
    print_notices(specimens.notices)
    if args.output:
        print_notices(
            write_table(args.output, TRIAL_COLUMNS, (trial.build_row() for trial in trials), overwrite_policy)
        )
    print(summarise_trials(trials))
