"""Loading a project file for a window, naming a new one, and listing the drafts that can be recovered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.project_file import PROJECT_SUFFIX
from taxoheat.storage import drafts
from taxoheat.storage.reader import StoredProject
from taxoheat.workbench.autosave import Autosave, read_and_upgrade
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.view_state import restore_project
from taxoheat.workflows.projects import read_stored_project

PROJECT_FILE_PATTERN = f"*{PROJECT_SUFFIX}"


@dataclass(frozen=True, eq=False)
class LoadedProject:
    """A project that was read from a file, and whose edits are not yet written to it."""

    project: OpenProject
    stored: StoredProject

    def attach_file(self) -> None:
        """Write further edits to the file. If this raises `InputError`, they go to a draft instead."""
        Autosave(self.project).attach_file(self.stored)


def load_project(
    path: Path, jobs: JobRunner, is_read_only: bool, progress: Progress = ignore_progress
) -> LoadedProject:
    """Read the project at `path`, on any thread. Unless `is_read_only`, a file of an older format is upgraded."""
    stored = read_stored_project(path, progress) if is_read_only else read_and_upgrade(path, progress)
    return LoadedProject(restore_project(stored, jobs), stored)


def suggest_file_name(project: OpenProject, origin: Path | None) -> str:
    """Return a file name for `project`, which is a copy of the file `origin` if that is given."""
    stem = project.dataset.name.partition(".")[0].partition(",")[0] or "project"
    return f"{origin.stem} copy{PROJECT_SUFFIX}" if origin else f"{stem}{PROJECT_SUFFIX}"


@dataclass(frozen=True)
class RecoverableDraft:
    """A draft that no window has open. `summary` gives its edit count and the time of its last edit."""

    path: Path
    name: str
    summary: str
    delete_file: Callable[[], None]


def list_recoverable_drafts() -> list[RecoverableDraft]:
    """Return the drafts that a terminated process left, newest first."""
    return [
        RecoverableDraft(draft.path, draft.name, _describe_draft(draft), partial(drafts.discard_draft, draft))
        for draft in drafts.list_abandoned_drafts()
    ]


def _describe_draft(draft: drafts.Draft) -> str:
    content = (
        "a file that may be damaged" if draft.edit_count is None else format_count(draft.edit_count, "edit", "edits")
    )
    return f"{content}, as of {draft.timestamp.astimezone():%d %B %Y, %H:%M}"
