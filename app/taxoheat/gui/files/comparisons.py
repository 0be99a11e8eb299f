"""Comparison of the open project with another file: a project to merge, another taxonomy, or a checklist."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from taxoheat.core.progress import Progress
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.messages import choose_file, show_message
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.files.save_controller import PROJECT_FILE_FILTER
from taxoheat.gui.window.workspace import Workspace
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.workbench.autosave import get_autosave
from taxoheat.workbench.job_ids import JobId
from taxoheat.workflows.names import read_checklist, use_checklist
lazy from taxoheat.curation.comparison import Difference
lazy from taxoheat.curation.merge import Conflict, MergeResult
lazy from taxoheat.gui.dialogs.listing import ListingDialog
lazy from taxoheat.workflows.merge import merge_file
lazy from taxoheat.workflows.opinions import SecondOpinion, read_second_opinion

_ALL_FILES_FILTER = "All files (*)"


def choose_project(window: FileWindow, title: str, is_carry_on: bool = False) -> None:
    choose_file(
        window,
        title,
        window.save_controller.default_directory,
        f"{PROJECT_FILE_FILTER};;{_ALL_FILES_FILTER}",
        partial(merge_project, window, is_carry_on=is_carry_on),
    )


def choose_other_taxonomy(window: FileWindow) -> None:
    choose_file(
        window,
        "Compare with",
        window.save_controller.default_directory,
        _ALL_FILES_FILTER,
        partial(compare_taxonomy, window),
    )


def choose_checklist(window: FileWindow) -> None:
    choose_file(
        window,
        "Choose a checklist",
        window.save_controller.default_directory,
        _ALL_FILES_FILTER,
        partial(check_names, window),
    )


def _submit_job[Result](
    window: FileWindow,
    job_id: JobId,
    path: Path,
    compute: Callable[[Document, Path, Progress], Result],
    on_result: Callable[[Workspace, Result], None],
) -> None:
    """Run `compute` on a snapshot, and resubmit it if the curation has changed by the time it finishes."""
    project = window.project
    assert project
    snapshot = project.create_snapshot()

    def on_done(result: Result) -> None:
        assert window.workspace
        if project.curation is snapshot.curation:
            on_result(window.workspace, result)
        else:
            _submit_job(window, job_id, path, compute, on_result)

    project.jobs.submit_job(job_id, partial(compute, snapshot, path), on_done)


def merge_project(window: FileWindow, path: Path, is_carry_on: bool = False) -> None:
    def on_merged(workspace: Workspace, merged: MergeResult) -> None:
        project, curation = workspace.project, workspace.project.curation

        def on_written() -> None:
            if project.curation is curation:
                apply_merge(workspace, merged)
            else:
                merge_project(window, path, is_carry_on)

        if merged.extension and (autosave := get_autosave(project)):
            autosave.write_ahead(merged.extension.dataset, on_written)
        else:
            apply_merge(workspace, merged)

    def apply_merge(workspace: Workspace, merged: MergeResult) -> None:
        merged.apply_to(workspace.project)
        lines = merged.summary_lines
        if merged.conflicts:
            lines.append("The review lists the conflicts: A takes their side, and R keeps yours.")
        if merged.has_changes:
            lines.append("Undo takes it all back in one step.")
        title = f"{'Carried on from' if is_carry_on else 'Merged with'} {path.name}"
        ListingDialog(
            workspace, workspace.project, title, "\n".join(lines), Conflict._fields, merged.conflicts, path
        ).show()

    _submit_job(window, JobId.MERGE, path, partial(merge_file, is_carry_on=is_carry_on), on_merged)


def compare_taxonomy(window: FileWindow, path: Path) -> None:
    def on_compared(workspace: Workspace, opinion: SecondOpinion) -> None:
        opinion.apply_to(workspace.project)
        comparison, title = opinion.comparison, f"Compared with {path.name}"
        conflict_note = "\nThe review lists the differences as conflicts. Undo removes them." if opinion.states else ""
        text = comparison.summary + conflict_note
        ListingDialog(
            workspace, workspace.project, title, text, Difference._fields, comparison.differences, path
        ).show()

    _submit_job(window, JobId.COMPARE, path, read_second_opinion, on_compared)


def check_names(window: FileWindow, path: Path) -> None:
    def on_checklist_read(workspace: Workspace, checklist: Checklist) -> None:
        summary = use_checklist(workspace.project, checklist)
        show_message(workspace, "Checklist", f"{summary}\nThe review lists the results as findings of the kind 'name'.")

    _submit_job(window, JobId.READ_CHECKLIST, path, read_checklist, on_checklist_read)
