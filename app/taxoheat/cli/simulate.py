"""`taxoheat simulate`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option, check_outputs
from taxoheat.core.errors import InputError
from taxoheat.formats.output.atomic_write import write_lines, write_table
from taxoheat.phylo.mutation_tree import get_tree_name, simulate_trees
from taxoheat.workflows.studies.subspaces import (
    DEPTHS,
    RATES,
    SIMULATED_KAPPA,
    SITE_COUNT,
    TreeRank,
    compute_tree_ranks,
)

_DEFAULT_DEPTH, _DEFAULT_RATE = 4, 0.1


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="FASTA or, with --rank-table, a table")
    add("--depth", type=int, metavar="D", help=f"a tree has 2^(D+1) - 1 sequences (default: {_DEFAULT_DEPTH})")
    add("--rate", type=float, metavar="P", help=f"the chance that a branch redraws a site (default: {_DEFAULT_RATE})")
    add("--sites", type=int, default=SITE_COUNT.default, metavar="N", help=f"{SITE_COUNT.help} (default: %(default)s)")
    add("--trees", type=int, metavar="N", help="unrelated trees (default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="of the mutations (default: %(default)s)")
    add("--write-labels", type=Path, metavar="TABLE", help="write each sequence's tree, as a taxonomy")
    rank_table_help = (
        "write the ranks at depths 1 to 7 and rates 0.1 to 0.5 instead; --depth or --rate fixes one of the two"
    )
    add("--rank-table", action="store_true", help=rank_table_help)
    add("--kappa", type=float, metavar="X", help=f"in that table, the cost of a dimension (default: {SIMULATED_KAPPA})")
    add_overwrite_option(parser)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    overwrite_policy = check_outputs(args, (args.output, args.write_labels))
    if args.rank_table:
        if args.write_labels or args.trees is not None:
            raise InputError("--rank-table takes neither --trees nor --write-labels")
        depths, rates = DEPTHS if args.depth is None else [args.depth], RATES if args.rate is None else [args.rate]
        kappa = SIMULATED_KAPPA if args.kappa is None else args.kappa
        with show_progress_bar() as progress:
            rows = compute_tree_ranks(depths, rates, args.sites, kappa, args.seed, progress)
        print_notices(write_table(args.output, TreeRank._fields, rows, overwrite_policy))
        print(f"The table is in {args.output}.")
        return
    if args.kappa is not None:
        raise InputError("--kappa needs --rank-table")
    depth = _DEFAULT_DEPTH if args.depth is None else args.depth
    rate = _DEFAULT_RATE if args.rate is None else args.rate
    alignment = simulate_trees(depth, rate, args.sites, 1 if args.trees is None else args.trees, args.seed)
    records = zip(alignment.ids, alignment.unaligned.residues, strict=True)
    write_lines(args.output, (f">{name}\n{bases.decode()}" for name, bases in records), overwrite_policy)
    if args.write_labels:
        labels = ((name, get_tree_name(name)) for name in alignment.ids)
        print_notices(write_table(args.write_labels, ("id", "group"), labels, overwrite_policy))
    print(f"The sequences are in {args.output}.")
