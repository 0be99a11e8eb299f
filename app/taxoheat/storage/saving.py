"""Saving a project: writing a complete temporary file next to the target, and renaming it atomically."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.document import Document
from taxoheat.model.marker import LOADED_MEASURE
from taxoheat.storage import drafts
from taxoheat.storage.lock import ProjectLock
from taxoheat.storage.reader import StoredProject, open_database, read_revision
from taxoheat.storage.rows import read_properties
from taxoheat.storage.schema import VERSION, SaveError, translate_write_errors
from taxoheat.storage.writer import ProjectWriter, StoredView, build_database_template, remove_project_file


class TemporaryProjectFile:
    """A temporary file that is to replace `path`. Its removal is registered in `cleanup`.

    `lock` is the lock of `path`, if the caller already holds it.
    """

    def __init__(self, path: Path, cleanup: ExitStack, lock: ProjectLock | None = None) -> None:
        self.path, self.lock = path, lock or ProjectLock(path)
        if lock is None:
            cleanup.callback(self.lock.release)
        temporary = path.with_name(f".{path.name}-saving")
        remove_project_file(temporary)  # left by a crash
        self.writer = ProjectWriter(temporary, display_path=path)
        cleanup.callback(remove_project_file, temporary)
        cleanup.callback(self.writer.close)

    def write_document(self, document: Document, progress: Progress, by_curator: bool = True) -> None:
        with translate_write_errors(self.path):
            self.writer.write_template(build_database_template(document.project_data))
        self.writer.commit_edits(document.project_data, by_curator)
        self.writer.write_measures(self.writer.find_pending_measures(document.dataset), progress, is_exclusive=True)
        self.writer.write_view()

    def replace_target(self) -> None:
        self.writer.move_file(self.path)
        self.writer.write_view()  # its commit syncs the directory, and so the rename


def get_data_view_values(document: Document) -> dict[str, object]:
    """Return the active marker and measures of `document`, and the measures' settings, as values of a `StoredView`."""
    measures = {marker.name: marker.measure for marker in document.dataset.markers if marker.measure != LOADED_MEASURE}
    settings = {
        marker.name: {name: dict(values) for name, values in marker.settings.items()}
        for marker in document.dataset.markers
    }
    return {"marker": document.dataset.marker.name, "measures": measures, "measure_settings": settings}


def save_project(
    document: Document, view: StoredView, path: Path, by_curator: bool = True, progress: Progress = ignore_progress
) -> None:
    path = path.resolve()
    validate_target(path, document.dataset.sources)
    with ExitStack() as cleanup:
        new_file = TemporaryProjectFile(path, cleanup)
        new_file.writer.set_pending_view(StoredView({**view.values, **get_data_view_values(document)}, view.tree))
        new_file.write_document(document, progress, by_curator)
        new_file.replace_target()


def upgrade_project(stored: StoredProject, view: StoredView, progress: Progress) -> StoredProject:
    """Rewrite the file of `stored` in the current format. The old file is unchanged until the new one is complete."""
    with ExitStack() as cleanup:
        if not os.access(stored.path, os.W_OK):
            raise SaveError("the file is read-only", stored.path)
        new_file = TemporaryProjectFile(stored.path, cleanup)
        if read_revision(stored.path) != stored.revision:
            raise SaveError("another window or program has changed it", stored.path)
        new_file.writer.set_pending_view(view)
        new_file.write_document(stored.to_document(), progress, stored.view.values["edited"])
        new_file.replace_target()
    assert new_file.writer.revision
    return replace(stored, version=VERSION, revision=new_file.writer.revision, measures=new_file.writer.measures)


def validate_target(path: Path, sources: Sequence[Path]) -> None:
    """Raise `SaveError` if a project cannot be saved at `path`, or `path` is one of `sources`."""
    with translate_write_errors(path):
        if not path.parent.is_dir():
            raise SaveError("its directory does not exist", path)
        if path.parent == drafts.get_drafts_directory():
            raise SaveError("this directory is reserved for unsaved work; choose another", path)
        if path.exists() and (not path.is_file() or path in sources):
            raise SaveError("it is a directory, or one of the project's inputs", path)
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise SaveError("the file or its directory is read-only", path)


def check_overwritable(path: Path) -> None:
    """Raise `InputError` if `path` exists, unless it is a project that no curator has edited or has open."""
    if path.exists():
        with open_database(path) as db:
            if read_properties(db)["edited"]:
                cause = "this project holds a curator's edits, and would be overwritten; write somewhere else"
                raise InputError(cause, path)
        ProjectLock(path.resolve()).release()
