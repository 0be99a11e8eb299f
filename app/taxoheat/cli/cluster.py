"""`taxoheat cluster`"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from taxoheat.cli.common import add_input_options, format_option, get_read_options, print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option, check_outputs, parse_data_path
from taxoheat.clustering import METHODS, SETTINGS
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.model.dataset import Dataset
from taxoheat.workflows.clusters import cluster_files, cluster_trials
from taxoheat.workflows.clusters.clustering import (
    FULL_RANK,
    SCORE_TITLES,
    Clustering,
    ClusteringRequest,
    describe_request,
    format_scores,
    run_clustering,
)
from taxoheat.workflows.inputs import measurement, set_files
from taxoheat.workflows.inputs.join import NO_TAXONOMY_NOTICE
from taxoheat.workflows.lookup import resolve_entries

type CommandOutput = tuple[Sequence[str], list[list[str]], str]
"""The header and the rows of the output file, and the text to print."""

_MAX_PRINTED_TRIALS = 10


def parse_rank(text: str) -> int:
    if text != "full" and int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, or 'full'; got {text}")
    return FULL_RANK if text == "full" else int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=parse_data_path, metavar="DATA", help="a distance matrix, or sequences")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="TABLE", help="the file to write")
    methods = "; ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
    parser.add_argument(
        "--method", choices=METHODS, metavar="NAME", help=f"{methods} (default: {ClusteringRequest.method})"
    )

    add = parser.add_argument_group("the methods' settings").add_argument
    for name, setting in SETTINGS.items():
        method_names = ", ".join(key for key, method in METHODS.items() if setting in method.settings)
        text = f"{method_names}: {setting.help} (default: {setting.default or 'automatic'})"
        add(format_option(name), type=setting.value_type, metavar="N" if setting.value_type is int else "X", help=text)

    add = parser.add_argument_group("the taxonomy").add_argument
    add("--taxonomy", type=Path, metavar="FILE", help="print how well the clusters agree with it")
    add("--rank", help="the rank to compare with (default: the lowest at which most entries have company)")
    add("--taxon", metavar="NAME", help="cluster only this taxon's entries")
    add("--group-by", metavar="COLUMN", help="sequences with the same name in this column are one entry")

    add = parser.add_argument_group("coordinates in place of the distances").add_mutually_exclusive_group().add_argument
    add("--svd-rank", type=parse_rank, metavar="K", help="the SVD of the sequences' word counts, at rank K or 'full'")
    add("--dimensions", type=parse_rank, metavar="K", help="K principal coordinates, or 'full'")

    group = parser.add_argument_group("choosing a method and a rank", "TABLE then has a row for each clustering tried.")
    add = group.add_mutually_exclusive_group().add_argument
    add("--compare", action="store_true", help="run every method at rank K and at full rank")
    add("--kdc", action="store_true", help="kdcSearch: try greedy at many ranks and counts, on the SVD of sequences")
    add = partial(group.add_argument, action="append", default=[], metavar="NAME")
    add("--positive", help="a taxon, or ids with commas, that must be whole and alone in a cluster; may be repeated")
    add("--negative", help="a taxon, or ids with commas, that no other entry's cluster may take in; may be repeated")
    group.add_argument("--apply", type=int, metavar="ROW", help="write the clusters of this row of kdcSearch instead")
    add_input_options(parser, include_trusted=False)
    add_overwrite_option(parser)
    parser.set_defaults(run=_run_command)


def _build_request(args: argparse.Namespace) -> ClusteringRequest:
    """Return the request for `args`. Raise `InputError` for inconsistent options, before any file is read."""
    use_svd = args.svd_rank is not None
    request = ClusteringRequest(
        args.method or ClusteringRequest.method, dimensions=args.svd_rank if use_svd else args.dimensions, svd=use_svd
    )
    request = request.with_settings({name: getattr(args, name) for name in SETTINGS})
    for name, value in request.get_explicit_settings().items():
        SETTINGS[name].validate_value(value)
    if not args.kdc and (args.positive or args.negative or args.apply is not None):
        raise InputError("--positive, --negative and --apply need --kdc")
    if args.kdc and (args.method or request.get_explicit_settings() or request.dimensions):
        raise InputError("--kdc chooses the rank and count itself, so give no method, setting or rank")
    if args.kdc and not args.positive:
        raise InputError("--kdc needs --positive, a taxon that should form a cluster of its own")
    if args.compare and (args.method or not request.dimensions):
        raise InputError("--compare runs every method: give no --method, but a rank with --svd-rank or --dimensions")
    if not args.compare:
        if request.count is not None and request.threshold is not None:
            raise InputError(f"give either --clusters or --threshold, got {request.count} and {request.threshold:g}")
        request.validate_settings()
    return request


def _run_command(args: argparse.Namespace) -> None:
    request, files = _build_request(args), [path for path in (args.data, args.taxonomy) if path]
    overwrite_policy = check_outputs(
        args, [args.output], [input_path for path in files for input_path in set_files.list_input_files(path)]
    )
    use_svd = request.svd or (args.kdc and request.dimensions is None)
    with show_progress_bar() as progress:
        dataset = cluster_files.load_cluster_dataset(files, args.group_by, use_svd, progress, **get_read_options(args))
        taxonomy = dataset.entries.taxonomy
        if request.svd and not measurement.has_sequences(dataset):
            raise InputError("--svd-rank needs sequences; --dimensions reduces a matrix", args.data)
        request = replace(request, svd=use_svd and measurement.has_sequences(dataset))
        if (args.kdc or args.rank) and (taxonomy.codes < 0).all():
            raise InputError(f"{'--kdc' if args.kdc else '--rank'} needs a --taxonomy")
        if args.rank:
            request = replace(request, rank=taxonomy.get_rank_index(args.rank))
        if args.taxon:
            members = resolve_entries(taxonomy, dataset.ids, args.taxon)
            request = replace(request, entries=tuple(members.tolist()))
        if args.kdc:
            header, rows, text = _run_search(args, dataset, request, progress)
        elif args.compare:
            header, rows, text = _format_comparison(
                cluster_trials.compare_methods(dataset, taxonomy, request, progress)
            )
        else:
            header, rows, text = _format_clustering(dataset, run_clustering(dataset, taxonomy, request, None, progress))
    notices = [notice for notice in dataset.notices if notice != NO_TAXONOMY_NOTICE]
    print_notices([*notices, *write_table(args.output, header, rows, overwrite_policy)])
    print(f"{text}\nThe table is in {args.output}.")


def _format_clustering(dataset: Dataset, clustering: Clustering) -> CommandOutput:
    labels, taxon_counts, scores = (
        clustering.labels.tolist(),
        clustering.agreement.taxon_counts,
        format_scores(clustering),
    )
    rows = [[name, str(label + 1)] for name, label in zip(dataset.ids, labels, strict=True) if label >= 0]
    lines = {
        "Clusters": scores["clusters"],
        "Distance": "" if clustering.threshold is None else f"{clustering.threshold:.6g}",
    }
    if clustering.request.count not in (None, len(clustering.agreement.clusters)):
        lines["Clusters"] += " (the nearest to the count that the method reached)"
    lines["Silhouette"] = scores["silhouette"]
    if taxon_counts:
        lines |= {
            "Compared with": dataset.entries.taxonomy.ranks[clustering.rank],
            "Adjusted Rand": scores["adjusted_rand"],
            "Jaccard": scores["jaccard"],
            "Taxa split": f"{sum(counts.is_split for counts in taxon_counts)} of {len(taxon_counts)}",
            "Taxa lumped": f"{sum(counts.is_lumped for counts in taxon_counts)} of {len(taxon_counts)}",
            "Sum of cLtlf": scores["cltlf_sum"],
            "Median cLtlf": scores["cltlf_median"],
            "Lcq": scores["lcq"],
            "Miss rate": scores["miss_rate"],
            "p by chance": scores["p_value"],
        }
    text = "\n".join(f"{title + ':':15}{value}" for title, value in lines.items() if value)
    return ("id", "cluster"), rows, f"{describe_request(clustering.request)}\n{text}"


def _format_comparison(results: list[Clustering]) -> CommandOutput:
    header = "method", "rank", *SCORE_TITLES
    rows = [
        [result.request.method, str(result.request.dimensions or "full"), *format_scores(result).values()]
        for result in results
    ]
    return header, rows, _format_table(header, rows)


def _run_search(
    args: argparse.Namespace, dataset: Dataset, request: ClusteringRequest, progress: Progress
) -> CommandOutput:
    taxonomy = dataset.entries.taxonomy
    results = cluster_trials.run_kdc_search(dataset, taxonomy, request, args.positive, args.negative, progress)
    if args.apply is not None:
        if not 1 <= args.apply <= len(results):
            raise InputError(f"there is no row {args.apply}; --apply must be from 1 to {len(results):,}")
        request = results[args.apply - 1].build_request()
        return _format_clustering(dataset, run_clustering(dataset, taxonomy, request, None, progress))
    header = "row", *cluster_trials.TRIAL_COLUMNS
    rows = [[str(number), *result.format_cells()] for number, result in enumerate(results, 1)]
    passed_count = sum(result.trial.is_passing for result in results)
    text = f"{passed_count:,} of {len(results):,} trials meet every control. The best:"
    return header, rows, f"{text}\n{_format_table(header, rows[:_MAX_PRINTED_TRIALS])}"


def _format_table(header: Sequence[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in (header, *rows))
