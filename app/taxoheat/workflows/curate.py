"""Batch curation: from input files or a project to a directory of results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.finders.soscc.screens import Screens, find_screened_entries
from taxoheat.formats.exports.reports.curation_tables import has_decisions
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.project_file import PROJECT_SUFFIX, is_project
from taxoheat.model.finding import PLACEMENT_KINDS, FindingKind
from taxoheat.storage.saving import TemporaryProjectFile, check_overwritable, get_data_view_values, validate_target
from taxoheat.storage.writer import StoredView
from taxoheat.workflows.finders import DEFAULT_FINDER, FINDERS, normalise_settings, run_review, validate_finder_settings
from taxoheat.workflows.inputs import loader
from taxoheat.workflows.names import read_checklist, use_checklist
from taxoheat.workflows.orders import DEFAULT_ORDER
from taxoheat.workflows.outputs import overwrite_policies
from taxoheat.workflows.outputs.export import CurationResults, build_results
from taxoheat.workflows.outputs.results_directory import (
    DIFFERENCES_FILE,
    MISFITS_FILE,
    OPTIONAL_FILES,
    RESULT_FILES,
    ExtraTable,
    HeatmapRenderer,
    write_results,
)
lazy from taxoheat.curation.comparison import Difference
lazy from taxoheat.curation.merge import Conflict
lazy from taxoheat.distances.tiling.scheduler import connect_scheduler
lazy from taxoheat.workflows.lookup import resolve_entries
lazy from taxoheat.workflows.merge import merge_file
lazy from taxoheat.workflows.opinions import read_second_opinion
lazy from taxoheat.workflows.projects import read_stored_project

PROJECT_FILE_NAME = f"project{PROJECT_SUFFIX}"


@dataclass(frozen=True)
class CurateRequest:
    """The inputs and options of a batch curation.

    `files` are the data and the taxonomy, or a project; if it is empty, the example is used. `gof_settings` holds only
    explicit values, and `gof_taxon` names the taxon to which SOSCC is limited.

    The decisions of `previous_project` are applied first. `comparison_path` is a taxonomy, a project or SATIVA's list,
    whose differences are listed and become findings. `checklist` has accepted names and synonyms.

    `scheduler_address` is that of a Dask cluster on which to align the sequences. `command` is quoted in the report.
    """

    files: Sequence[Path]
    output_directory: Path
    overwrite: bool = False
    read_options: Mapping[str, Any] = field(default_factory=dict)
    trusted: str | None = None
    method: str | None = None
    gof_settings: Settings = field(default_factory=dict)
    gof_taxon: str | None = None
    screens: Screens = field(default_factory=Screens)
    order: str = DEFAULT_ORDER
    as_filed: bool = False
    previous_project: Path | None = None
    comparison_path: Path | None = None
    checklist: Path | None = None
    scheduler_address: str | None = None
    command: Sequence[str] = ()

    @property
    def project_path(self) -> Path | None:
        return self.files[0] if self.files and is_project(self.files[0]) else None

    @property
    def input_paths(self) -> tuple[Path, ...]:
        return (*self.files, *filter(None, (self.previous_project, self.comparison_path, self.checklist)))


def run_curation(
    request: CurateRequest, draw_heatmap: HeatmapRenderer, progress: Progress = ignore_progress
) -> tuple[tuple[str, ...], list[str]]:
    """Run `request`, write the results, and return the notices and the summary lines."""
    validate_finder_settings("soscc", request.gof_settings)
    document, view, overwrite_policy = _open_document(request, progress)
    document.author = ""  # edits that result from options have no author
    extra_tables, summary_lines = _apply_auxiliary_inputs(request, document, progress)
    screen_notices = exclude_screened_entries(document, request.screens, progress)
    method = request.method or view.values.get("method") or DEFAULT_FINDER
    gof_settings = dict(request.gof_settings)
    if request.gof_taxon:
        ids = document.dataset.ids
        members = resolve_entries(document.curation.taxonomy, ids, request.gof_taxon)
        gof_settings["ids"] = [ids[entry] for entry in members.tolist()]
    raw_settings = dict.fromkeys(FINDERS, gof_settings) if gof_settings else view.values.get("settings", {})
    settings = normalise_settings(raw_settings)
    finder_review = run_review(method, document.dataset, document.curation, settings, progress)
    accept_all = request.project_path is None
    results = build_results(
        document, finder_review, settings, request.order, progress, accept_all, request.as_filed, request.command
    )
    results = replace(results, notices=results.notices + screen_notices)
    if request.previous_project:
        overwrite_policy = overwrite_policies.with_input_revision(overwrite_policy)
    new_project = None
    with ExitStack() as rollback:
        with (
            overwrite_policy.write_staged_directory(
                request.output_directory, RESULT_FILES + OPTIONAL_FILES
            ) as staging_directory,
            ExitStack() as staging_rollback,
        ):
            if request.project_path is None:
                new_view = StoredView(
                    {"method": method, "settings": settings, **get_data_view_values(document)}, document.tree
                )
                new_project = _write_project(
                    document, new_view, request.output_directory / PROJECT_FILE_NAME, staging_rollback, progress
                )
            notices = write_results(results, staging_directory, overwrite_policy, draw_heatmap, progress, extra_tables)
            rollback.push(staging_rollback.pop_all())
        if new_project:
            new_project.replace_target()
    return results.notices + notices, [*summary_lines, summarise_results(results)]


def _open_document(request: CurateRequest, progress: Progress) -> tuple[Document, StoredView, OverwritePolicy]:
    """Load the document of `request`, after checking that the output directory can be written."""
    optional_outputs = {MISFITS_FILE: request.previous_project, DIFFERENCES_FILE: request.comparison_path}
    output_names = [*RESULT_FILES, *(name for name, input_path in optional_outputs.items() if input_path)]
    if request.project_path:
        if len(request.files) > 1 or request.trusted or any(request.read_options.values()):
            cause = "a project holds its own data, so give no taxonomy and no option for reading"
            raise InputError(cause, request.project_path)
        stored = read_stored_project(request.project_path, progress)
        document = stored.to_document()
        overwrite_policy = overwrite_policies.build_document_policy(document, request.overwrite).with_inputs(
            request.input_paths
        )
        overwrite_policy.check_directory(request.output_directory, output_names)
        return document, stored.view, overwrite_policy
    overwrite_policy = overwrite_policies.build_file_policy(request.input_paths, request.overwrite)
    overwrite_policy.check_directory(request.output_directory, output_names)
    overwrite_policy.reject_input_path(request.output_directory / PROJECT_FILE_NAME)
    check_overwritable(request.output_directory / PROJECT_FILE_NAME)
    if request.files:
        with nullcontext() if request.scheduler_address is None else connect_scheduler(request.scheduler_address):
            dataset = loader.load_files(request.files, progress=progress, **request.read_options)
    else:
        dataset = loader.load_example("gamma", progress)
    if has_decisions(dataset.entries.table):
        overwrite_policy = overwrite_policies.with_input_revision(overwrite_policy)
    return Document(dataset, request.trusted), StoredView(), overwrite_policy


def _apply_auxiliary_inputs(
    request: CurateRequest, document: Document, progress: Progress
) -> tuple[dict[str, ExtraTable], list[str]]:
    """Apply the previous project, the comparison and the checklist. Return their tables and summary lines."""
    extra_tables, summary_lines = {}, []
    if request.previous_project:
        merged = merge_file(document, request.previous_project, progress, is_carry_on=True)
        merged.apply_to(document)
        extra_tables[MISFITS_FILE] = ExtraTable(Conflict._fields, merged.conflicts)
        summary_lines += merged.summary_lines
    if request.comparison_path:
        opinion = read_second_opinion(document, request.comparison_path, progress)
        opinion.apply_to(document)
        extra_tables[DIFFERENCES_FILE] = ExtraTable(Difference._fields, opinion.comparison.differences)
        summary_lines.append(opinion.comparison.summary)
    if request.checklist:
        summary_lines.append(use_checklist(document, read_checklist(document, request.checklist, progress)))
    return extra_tables, summary_lines


def _write_project(
    document: Document, view: StoredView, path: Path, rollback: ExitStack, progress: Progress
) -> TemporaryProjectFile:
    """Write `document` to a temporary file next to `path`. The caller renames it after the other outputs."""
    check_overwritable(path)  # checked again, since the file may have been edited during a long run
    validate_target(path.resolve(), document.dataset.sources)
    new_file = TemporaryProjectFile(path.resolve(), rollback)
    new_file.writer.set_pending_view(view)
    new_file.write_document(document, progress, by_curator=False)
    return new_file


def exclude_screened_entries(
    document: Document, screens: Screens, progress: Progress = ignore_progress
) -> tuple[str, ...]:
    """Exclude the entries that fail `screens`, and return a notice."""
    if screens == Screens():
        return ()
    failed_entries, entry_count = find_screened_entries(document.dataset, screens, progress), len(document.dataset)
    if len(failed_entries) == entry_count:
        raise InputError(f"all {entry_count:,} entries fail the screens, which leaves nothing to curate; loosen them")
    edits.set_excluded(document, failed_entries, reason="Failed a screen")
    return (f"Excluded by the screens: {len(failed_entries):,} of {entry_count:,} entries.",)


def summarise_results(results: CurationResults) -> str:
    assert results.review is not None
    report = results.review.report
    kind_counts = Counter(finding.kind for finding in report.findings)
    counts_text = ", ".join(
        f"{kind_counts[kind]:,} {kind}" for kind in FindingKind if kind_counts[kind] or kind in PLACEMENT_KINDS
    )
    text = f"{format_count(len(results.dataset))}: {counts_text}. Findings about whole taxa: {len(report.taxa):,}."
    if results.gof:
        text += f" gof by {results.curated.ranks[results.gof.rank]}: {results.gof.gof:.4g}."
    return text
