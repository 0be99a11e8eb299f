"""`taxoheat sites`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import add_input_options, get_read_options, print_notices, show_progress_bar
from taxoheat.cli.files import add_overwrite_option
from taxoheat.core.errors import InputError
from taxoheat.curation.document import Document
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.project_file import is_project
from taxoheat.workflows import projects, site_comparison
from taxoheat.workflows.inputs import loader
from taxoheat.workflows.lookup import resolve_entries


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="sequences, aligned or not; or a project")
    parser.add_argument("taxonomy", nargs="?", type=Path, metavar="TAXONOMY", help="rank columns or lineage strings")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for the results")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--entry", metavar="ID", help="compare this entry with its own taxon and the nearest other")
    subject.add_argument(
        "--taxon", metavar="NAME", help="compare a taxon's entries, or ID,ID,..., with their consensus"
    )
    parser.add_argument("--against", metavar="TAXON", help="with --entry: the other taxon, in place of the nearest")
    add_input_options(parser, include_trusted=False)
    add_overwrite_option(parser)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    if args.against and not args.entry:
        raise InputError("--against needs --entry")
    if args.taxonomy and is_project(args.data):
        raise InputError("TAXONOMY cannot be combined with a project, which has its own", args.taxonomy)
    files = [path for path in (args.data, args.taxonomy) if path]
    overwrite_policy = OverwritePolicy(tuple(files), args.overwrite)
    overwrite_policy.check_directory(args.output, site_comparison.COMPARISON_FILES)
    with show_progress_bar() as progress:
        if is_project(args.data):
            document = projects.read_stored_project(args.data, progress).to_document()
        else:
            document = Document(loader.load_files(files, progress=progress, **get_read_options(args)))
            print_notices(document.notices)
        dataset, curation = document.dataset, document.curation
        if args.entry is None:
            entries = resolve_entries(curation.taxonomy, dataset.ids, args.taxon)
            comparison = site_comparison.compare_entries(dataset, entries, progress)
        elif args.entry in dataset.entries.index_by_id:
            other_entries = (
                resolve_entries(curation.taxonomy, dataset.ids, args.against).tolist() if args.against else []
            )
            other_taxon = curation.taxonomy.find_common_taxon(other_entries)
            entry = dataset.entries.index_by_id[args.entry]
            comparison = site_comparison.compare_entry(dataset, curation, entry, (), other_taxon, progress)
        else:
            raise InputError(f"no entry has the id '{args.entry}'")
    print_notices(site_comparison.write_comparison(comparison, args.output, overwrite_policy))
    print(comparison.format_summary(), f"The results are in {args.output}.", sep="\n")
