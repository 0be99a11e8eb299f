"""`taxoheat distances`"""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from taxoheat.cli.common import add_input_options, format_option, get_read_options, print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option, check_outputs
from taxoheat.core.errors import InputError
from taxoheat.distances.measures import MEASURES, PARAMETERS
from taxoheat.distances.tiling.scheduler import connect_scheduler
from taxoheat.finders.soscc.screens import Screens
from taxoheat.formats import writing
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.workflows.inputs import measurement, set_files
from taxoheat.workflows.inputs.distributed import DistanceOutput, measure_to_file
from taxoheat.workflows.inputs.specimens import read_specimens
from taxoheat.workflows.studies.sweep import RADII, WEIGHTS, Sweep, run_sweep

_OPTION_DEPENDENCIES = frozendict(
    {
        "weights": "sweep",
        "eps": "sweep",
        "against": "labels",
        "write_labels": "group_by",
        "tiles": "scheduler",
    }
)


def parse_numbers(text: str) -> list[float]:
    return sorted(set(map(float, text.split(","))))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sequences",
        type=Path,
        metavar="SEQUENCES",
        help="DNA, RNA or protein, aligned or not; or a folder with a FASTA file for each entry",
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="MATRIX", help="the file to write")
    add_overwrite_option(parser)
    formats = [name for name, writer in writing.WRITERS.items() if writer.content_type is DistanceMatrix]
    parser.add_argument("--to", choices=formats, help="without it, MATRIX's extension decides")
    parser.add_argument(
        "--within", type=float, metavar="D", help="write only a list of the pairs at most this far apart"
    )
    measure_help = "; ".join(f"{name}: {measure.summary}" for name, measure in MEASURES.items())
    default = "(default: p, or svd for what cannot be aligned)"
    parser.add_argument("--metric", choices=MEASURES, metavar="NAME", help=f"{measure_help} {default}")

    add = parser.add_argument_group("the measures' settings").add_argument
    for name, setting in PARAMETERS.items():
        text = f"{', '.join(key for key, measure in MEASURES.items() if setting in measure.parameters)}: {setting.help}"
        if setting.value_type is bool:
            add(format_option(name), action="store_true", default=None, help=text)
        else:
            add(
                format_option(name),
                type=setting.value_type,
                metavar="N",
                help=f"{text} (default: {setting.default or 'automatic'})",
            )

    add = parser.add_argument_group("entries made of several sequences").add_argument
    add("--labels", type=Path, metavar="TABLE", help="a table with a row for each sequence")
    add("--group-by", metavar="COLUMN", help="sequences with the same name in this column are one entry")
    add("--write-labels", type=Path, metavar="FILE", help="write a taxonomy of those entries, to go with the matrix")

    add = parser.add_argument_group("screens, which leave sequences out").add_argument
    add("--min-length", type=int, metavar="RESIDUES", help="shorter sequences")
    add("--max-ambiguous", type=float, metavar="PERCENT", help="sequences with more ambiguities")

    add = parser.add_argument_group("the sweep of the hybrid distance").add_argument
    add("--sweep", action="store_true", help="score DBSCAN at each weight and eps, and write the best weight's matrix")
    add("--against", metavar="COLUMN", help="the labels to score against; without --labels, the silhouette scores")
    for option, values in {"--weights": WEIGHTS, "--eps": RADII}.items():
        add(option, type=parse_numbers, metavar="A,B", help=f"default: {', '.join(f'{value:g}' for value in values)}")

    add = parser.add_argument_group("on a Dask cluster, for more entries than memory holds").add_argument
    add("--scheduler", metavar="ADDRESS", help="such as tcp://HOST:8786; repeat an interrupted command to resume it")
    add("--tiles", type=Path, metavar="FILE", help="keep the tiles here (default: MATRIX.tiles, deleted at the end)")
    add_input_options(parser, include_trusted=False)
    parser.set_defaults(run=_run_command)


def _validate_arguments(args: argparse.Namespace, output: DistanceOutput) -> OverwritePolicy:
    for name, dependency in (*_OPTION_DEPENDENCIES.items(), ("against", "sweep")):
        if getattr(args, name) and not getattr(args, dependency):
            raise InputError(f"{format_option(name)} needs {format_option(dependency)}")
    if args.sweep and (args.metric not in (None, "hybrid") or args.weight is not None):
        raise InputError(
            "--sweep chooses the weight of the hybrid distance, so give no other --metric, and no --weight"
        )
    if args.sweep and args.scheduler is not None:
        raise InputError("--sweep needs the whole matrix in memory, so sweep a sample without --scheduler")
    if args.write_labels:
        writing.select_writer([TaxonomyTable], args.write_labels, "ranks")
    tile_path = (args.tiles or output.default_tile_path) if args.scheduler else None
    inputs = filter(None, (*set_files.list_input_files(args.sequences), args.labels))
    overwrite_policy = check_outputs(args, (args.output, args.write_labels), inputs)
    if tile_path:  # a tile file is validated by its own header, and resumed
        outputs = filter(None, (args.output, args.write_labels))
        if tile_path.resolve() in map(Path.resolve, outputs):
            raise InputError("each output needs a file of its own, but --tiles is also another output", tile_path)
        replace(overwrite_policy, overwrite=True).check_file(tile_path)
    return overwrite_policy


def _run_command(args: argparse.Namespace) -> None:
    output = DistanceOutput(args.output, args.to, args.within)
    overwrite_policy = _validate_arguments(args, output)
    output = replace(output, overwrite_policy=overwrite_policy)
    settings = {name: getattr(args, name) for name in PARAMETERS if getattr(args, name) is not None}
    screens = Screens(args.min_length, args.max_ambiguous)
    with (
        nullcontext() if args.scheduler is None else connect_scheduler(args.scheduler) as scheduler,
        show_progress_bar() as progress,
    ):
        if scheduler and not scheduler.count_threads():
            print_notices([f"The scheduler at {args.scheduler} has no workers yet. The work starts when one joins."])
        specimens = read_specimens(
            args.sequences, args.labels, args.group_by, screens, progress, **get_read_options(args)
        )
        if scheduler:
            notices = measure_to_file(scheduler, specimens.data, output, args.metric, settings, args.tiles, progress)
        elif args.sweep:
            weights, radii = args.weights or WEIGHTS, args.eps or RADII
            sweep_result = run_sweep(
                specimens.data,
                specimens.get_reference_taxonomy(args.against),
                settings,
                weights,
                radii,
                progress=progress,
            )
            matrix = sweep_result.compute_matrix(sweep_result.best_point.weight)
            notices = measurement.describe_matrix_gaps(matrix, "hybrid") + output.write_distances(
                matrix.ids, matrix.values
            )
        else:
            matrix, notices = specimens.measure_distances(args.metric, settings, progress)
            notices += output.write_distances(matrix.ids, matrix.values)
        if args.write_labels:
            with overwrite_policy.write_staged_file(args.write_labels) as staging_path:
                notices += writing.write_file(specimens.table, staging_path, "ranks")
    print_notices(specimens.notices + notices)
    if args.sweep:
        print(_format_sweep_grid(sweep_result))
    print(f"The distances between {len(specimens.data):,} entries are in {args.output}.")


def _format_sweep_grid(sweep_result: Sweep) -> str:
    rows = [list(points) for _, points in groupby(sweep_result.points, lambda point: point.weight)]
    best = sweep_result.best_point
    return "\n".join(
        [
            f"{sweep_result.score_name} of DBSCAN's clusters, by weight of gred (down) and eps (across):",
            " " * 6 + "".join(f"{point.radius:7g}" for point in rows[0]),
            *(f"{row[0].weight:<6g}" + "".join(f"{point.score:7.3f}" for point in row) for row in rows),
            f"Best: {best.score:.3f} at weight {best.weight:g} and eps {best.radius:g}. Clusters: "
            f"{best.cluster_count:,}.",
        ]
    )
