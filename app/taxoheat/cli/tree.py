"""`taxoheat tree`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import add_input_options, get_read_options, print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option, check_outputs, parse_data_path
from taxoheat.core.errors import InputError
from taxoheat.curation.document import Document
from taxoheat.formats.exports import newick
from taxoheat.formats.text.cells import format_examples
from taxoheat.phylo.methods import DEFAULT_METHOD, METHODS
from taxoheat.workflows import local_trees, trees
from taxoheat.workflows.inputs import loader
from taxoheat.workflows.inputs.join import NO_TAXONOMY_NOTICE
from taxoheat.workflows.lookup import resolve_entries


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=parse_data_path, metavar="DATA", help="a distance matrix, or sequences")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="TREE", help="the Newick file to write")
    methods = "; ".join(f"{name}: {method.title}" for name, method in METHODS.items())
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help=f"{methods} (default: %(default)s)")
    parser.add_argument(
        "--taxonomy", type=Path, metavar="FILE", help="for --taxon and --around, unless the data has lineages"
    )
    parser.add_argument("--taxon", metavar="NAME", help="build the tree of this taxon's entries only")
    around_help = "build the local tree of this entry and its 30 most telling neighbours, with a bootstrap"
    parser.add_argument("--around", metavar="ID", help=around_help)
    parser.add_argument(
        "--bootstrap", type=int, default=0, metavar="N", help="label the branches with their support in N replicates"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: %(default)s)")
    root = parser.add_mutually_exclusive_group()
    root.add_argument("--midpoint", action="store_true", help="root halfway between the two tips furthest apart")
    root.add_argument("--outgroup", action="append", metavar="ID", help="root on this entry; repeat it for a group")
    add_input_options(parser, include_trusted=False)
    add_overwrite_option(parser)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    if args.around and (args.taxon or args.bootstrap or args.seed or args.method != DEFAULT_METHOD):
        raise InputError("--around cannot be combined with --taxon, --method, --bootstrap or --seed")
    files = [path for path in (args.data, args.taxonomy) if path]
    overwrite_policy = check_outputs(args, [args.output], files)
    with show_progress_bar() as progress:
        dataset = loader.load_files(files, progress=progress, **get_read_options(args))
        matrix, notices = (
            dataset.distances,
            tuple(notice for notice in dataset.notices if notice != NO_TAXONOMY_NOTICE),
        )
        if unknown_ids := [name for name in args.outgroup or () if name not in matrix.ids]:
            raise InputError(f"--outgroup: no entry has the id {format_examples(unknown_ids)}")
        entries = resolve_entries(dataset.entries.taxonomy, dataset.ids, args.taxon).tolist() if args.taxon else None
        if args.around:
            if args.around not in dataset.entries.index_by_id:
                raise InputError(f"no entry has the id '{args.around}'")
            entry = dataset.entries.index_by_id[args.around]
            tree = local_trees.build_entry_tree(dataset, Document(dataset).curation, entry, (), progress)
        elif args.bootstrap:
            tree = local_trees.build_bootstrap_tree(dataset, entries, args.method, args.bootstrap, args.seed, progress)
        else:
            tree = trees.build_distance_tree(matrix, args.method, progress, entries)
        if args.midpoint:
            tree = trees.root_tree_at_midpoint(tree)
        elif args.outgroup:
            tree, root_notices = trees.root_tree_on_outgroup(tree, [matrix.ids.index(name) for name in args.outgroup])
            notices += root_notices
    with overwrite_policy.write_staged_file(args.output) as staging_path:
        notices += newick.write_newick(tree.phylogeny, staging_path)
    print_notices(notices)
    print(f"The tree of {len(tree.phylogeny.tips):,} entries is in {args.output}.")
