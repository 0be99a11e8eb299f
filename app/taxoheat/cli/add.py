"""`taxoheat add`"""

import argparse
from contextlib import closing
from pathlib import Path

from taxoheat.cli.common import add_input_options, get_read_options, print_notices, show_progress_bar
from taxoheat.formats.options import ReadOptions
from taxoheat.model.taxonomy import format_lineage
from taxoheat.workbench.autosave import open_project
from taxoheat.workbench.lazy_jobs import LazyJobRunner
from taxoheat.workflows.additions import EXISTING_ID_POLICIES, read_addition
from taxoheat.workflows.finders import DEFAULT_FINDER, run_review

_MAX_PRINTED_FINDINGS = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="the project to add to; undo in the window takes it back")
    add("data", type=Path, metavar="DATA", help="sequences, or a distance matrix")
    add("taxonomy", nargs="?", type=Path, metavar="TAXONOMY", help="the lineages of the new entries")
    add("--marker", metavar="NAME", help="the marker that the sequences join; a new name makes a new marker")
    add(
        "--existing",
        choices=EXISTING_ID_POLICIES,
        help="what to do with ids that the marker has: skip them, or add them as ID_2",
    )
    add_input_options(parser, include_trusted=False)
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    paths, options = [path for path in (args.data, args.taxonomy) if path], ReadOptions(**get_read_options(args))
    with show_progress_bar() as progress, closing(open_project(args.project, progress)) as project:
        old_entry_count = len(project.dataset)
        addition = read_addition(project, paths, args.marker, args.existing, options, progress)
        project.jobs = LazyJobRunner()  # no ordering is needed without a heatmap
        addition.apply_to(project)
        finder_review = run_review(
            project.method or DEFAULT_FINDER, project.dataset, project.curation, project.settings, progress
        )
    print_notices(addition.notices)
    first_entry = old_entry_count if len(project.dataset) > old_entry_count else 0
    findings = [finding for finding in finder_review.report.findings if finding.entry >= first_entry]
    print(f"Done: {addition.label}. Findings to review{' among them' if first_entry else ''}: {len(findings):,}.")
    for finding in findings[:_MAX_PRINTED_FINDINGS]:
        print(
            project.dataset.ids[finding.entry],
            finding.kind,
            f"{finding.confidence:.2f}",
            format_lineage(finding.proposed),
            sep="\t",
        )
