"""The exports of an open project. Each holds a snapshot, so that it can be written on any thread."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from taxoheat.core.messages import Notices
from taxoheat.core.progress import Progress
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.formats.output.overwrite_policy import OverwriteConfirmationError, OverwritePolicy
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import finders, orders
from taxoheat.workflows.outputs import conversion, export
from taxoheat.workflows.outputs.overwrite_policies import build_document_policy
from taxoheat.workflows.outputs.results_directory import RESULT_FILES, write_results


def snapshot_results(project: OpenProject) -> Callable[[Progress], export.CurationResults]:
    """Capture the current state of `project`, and return a function that computes its results on any thread."""
    document, review, method, settings = project.create_snapshot(), project.review, project.method, project.settings
    order, is_stale = project.ordering or orders.DEFAULT_ORDER, JobId.FIND in project.jobs.running

    def compute_results(progress: Progress) -> export.CurationResults:
        current_review = review
        if is_stale and method:
            current_review = finders.run_review(method, document.dataset, document.curation, settings, progress)
        return export.build_results(document, current_review, settings, order, progress)

    return compute_results


@dataclass(frozen=True, eq=False)
class PendingExport:
    """An export to `target` that has not started. `write` takes `overwrite` and `progress`, and runs on any thread."""

    target: Path
    check_target: Callable[[], object]
    write: Callable[[bool, Progress], Notices]

    def find_conflicts(self) -> list[Path]:
        """Return the files that only `overwrite` replaces. Raise `InputError` if `target` cannot be written at all."""
        try:
            self.check_target()
        except OverwriteConfirmationError as error:
            return error.paths
        return []


def prepare_results_export(
    project: OpenProject,
    output_directory: Path,
    draw_figure: Callable[[Path, export.CurationResults, Progress], Notices],
) -> PendingExport:
    """Return the export of the tables, the figure, its tree and the report to `output_directory`."""
    compute_results, overwrite_policy = snapshot_results(project), build_document_policy(project)

    def write(overwrite: bool, progress: Progress) -> Notices:
        confirmed_policy = replace(overwrite_policy, overwrite=overwrite)
        return write_results(compute_results(progress), output_directory, confirmed_policy, draw_figure, progress)

    return PendingExport(
        output_directory, partial(overwrite_policy.check_directory, output_directory, RESULT_FILES), write
    )


def prepare_format_export(
    project: OpenProject,
    target: Path,
    to: str | None = None,
    sequences: Path | None = None,
    marker: str | None = None,
    dereplicate: str | None = None,
) -> PendingExport:
    """Return the export of `project` in the format `to`. The parameters are those of `convert_file`."""
    sources = conversion.build_export_sources(project, project.tree, project.ordering, len(project.findings), marker)
    sources = sources.with_sequences(sequences)

    def write(overwrite: bool, progress: Progress) -> Notices:
        return sources.write_to(target, to, progress, dereplicate, overwrite)

    return PendingExport(target, partial(sources.validate_target, target, to), write)


def prepare_figure_export(
    project: OpenProject, path: Path, save_figure: Callable[[Path, Progress], None]
) -> PendingExport:
    """Return the export of a figure to `path`. `save_figure` receives a staging path with the same name."""
    overwrite_policy = build_document_policy(project)

    def write(overwrite: bool, progress: Progress) -> Notices:
        with replace(overwrite_policy, overwrite=overwrite).write_staged_file(path) as staging_path:
            save_figure(staging_path, progress)
        return ()

    return PendingExport(path, partial(overwrite_policy.check_file, path), write)


def save_listing(
    project: OpenProject, path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], source: Path
) -> Notices:
    """Write a table that describes the file `source`. It replaces any file at `path` but an input or a project."""
    return write_table(path, header, rows, OverwritePolicy((source, *project.dataset.sources), overwrite=True))
