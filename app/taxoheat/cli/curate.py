"""`taxoheat curate`"""

import argparse
import sys
from pathlib import Path

from taxoheat.cli.common import add_input_options, format_option, get_read_options, print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option
from taxoheat.core.errors import InputError
from taxoheat.finders.soscc.screens import Screens
from taxoheat.gui import launch
from taxoheat.workflows.curate import CurateRequest, run_curation
from taxoheat.workflows.finders import DEFAULT_FINDER, FINDERS, GOF_SETTINGS
from taxoheat.workflows.orders import DEFAULT_ORDER, ORDERS
from taxoheat.workflows.outputs.results_directory import DIFFERENCES_FILE, MISFITS_FILE


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        metavar="DATA",
        help="a distance matrix or sequences; or a project, to export as it stands",
    )
    parser.add_argument("taxonomy", nargs="?", type=Path, metavar="TAXONOMY", help="rank columns or lineage strings")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for the results")
    add_overwrite_option(parser)
    parser.add_argument(
        "--example", action="store_true", help="use the 916 Gammaproteobacteria that come with Taxoheat"
    )
    methods = "; ".join(f"{name}: {finder.summary}" for name, finder in FINDERS.items())
    parser.add_argument("--method", choices=FINDERS, metavar="NAME", help=f"{methods} (default: {DEFAULT_FINDER})")
    add_input_options(parser)
    orders = "; ".join(f"{name}: {order.title}" for name, order in ORDERS.items())
    figure = parser.add_argument_group("the figure and its tree")
    figure.add_argument(
        "--order", choices=ORDERS, default=DEFAULT_ORDER, metavar="NAME", help=f"{orders} (default: %(default)s)"
    )
    figure.add_argument(
        "--as-filed", action="store_true", help="draw the input's taxonomy, in which findings are stripes"
    )
    gof = parser.add_argument_group("the gof test")
    for setting in GOF_SETTINGS:
        text = f"{setting.help} (default: {setting.default or 'automatic'})"
        gof.add_argument(
            format_option(setting.name), type=setting.value_type, metavar=setting.name[0].upper(), help=text
        )
    gof.add_argument("--taxon", metavar="NAME", help="test, or run SOSCC on, only this taxon")
    screens = parser.add_argument_group("screens, which exclude entries before the run")
    screens.add_argument("--min-length", type=int, metavar="RESIDUES", help="shorter sequences")
    screens.add_argument("--max-ambiguous", type=float, metavar="PERCENT", help="sequences with more ambiguities")
    screens.add_argument("--max-distance", type=float, metavar="D", help="entries further than this from most others")
    comparison_group = parser.add_argument_group("other releases and taxonomies")
    carry_on_help = f"first apply this project's decisions, and list in {MISFITS_FILE} those that no longer fit"
    comparison_group.add_argument("--carry-on", type=Path, metavar="PROJECT", help=carry_on_help)
    compare_help = (
        f"a taxonomy, a project or SATIVA's .mis: list its differences in {DIFFERENCES_FILE}, and as conflicts"
    )
    comparison_group.add_argument("--compare", type=Path, metavar="FILE", help=compare_help)
    checklist_help = "check the names against NCBI's taxdump, a Darwin Core or ColDP archive, or LPSN's or GTDB's table"
    comparison_group.add_argument("--checklist", type=Path, metavar="FILE", help=checklist_help)
    scheduler_help = "align and find neighbours on a Dask cluster, such as tcp://HOST:8786"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=scheduler_help)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    if args.example == bool(args.data):
        raise InputError("give either DATA and TAXONOMY, or a PROJECT, or --example")
    if args.example and any(get_read_options(args).values()):
        print_notices(["The example is always read alike, so the options for reading were ignored."])
    request = CurateRequest(
        files=[path for path in (args.data, args.taxonomy) if path],
        output_directory=args.output,
        overwrite=args.overwrite,
        read_options=get_read_options(args),
        trusted=args.trusted,
        method=args.method,
        gof_taxon=args.taxon,
        gof_settings={
            setting.name: getattr(args, setting.name)
            for setting in GOF_SETTINGS
            if getattr(args, setting.name) is not None
        },
        screens=Screens(args.min_length, args.max_ambiguous, args.max_distance),
        order=args.order,
        as_filed=args.as_filed,
        previous_project=args.carry_on,
        comparison_path=args.compare,
        checklist=args.checklist,
        scheduler_address=args.scheduler,
        command=["taxoheat", *sys.argv[1:]],
    )
    with show_progress_bar() as progress:
        notices, summary = run_curation(request, launch.draw_heatmap, progress)
    print_notices(notices)
    print(*summary, f"The results are in {args.output}.", sep="\n")
