"""Persisting a project: to its own file once it has one, and otherwise to a draft that the first edit creates."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.document import ProjectData
from taxoheat.model.dataset import Dataset
from taxoheat.storage import drafts, saving, schema
from taxoheat.storage.lock import ProjectLock
from taxoheat.storage.reader import StoredProject
from taxoheat.storage.rows import DatabaseTemplate
from taxoheat.storage.schema import SaveError, translate_write_errors
from taxoheat.storage.writer import ProjectWriter, build_database_template
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.view_state import restore_project, serialise_view_state
from taxoheat.workflows.projects import read_stored_project


class Autosave:
    """Writes each edit of a project to disk. Call its methods only on the thread that owns the project."""

    def __init__(self, project: OpenProject) -> None:
        self.origin: Path | None = None  # a file that the project was read from, but that is not writable
        self._project = project
        self._writer: ProjectWriter | None = None
        self._lock: ProjectLock | None = None
        self._template: DatabaseTemplate | None = None
        self._save_rollback = ExitStack()  # rolls back a save in progress
        project.autosave = self
        project.jobs.uncancellable_jobs |= {
            JobId.WRITE_DISTANCES,
            JobId.SAVE,
            JobId.BUILD_TEMPLATE,
            JobId.WRITE_VIEW_STATE,
        }

    @property
    def path(self) -> Path | None:
        """The project's own file, or None if it has only a draft."""
        return self._writer.path if self._writer and self._writer.path.parent != drafts.get_drafts_directory() else None

    @property
    def has_unsaved_edits(self) -> bool:
        return self.path is None and self._writer is not None and self._project.history.position > 0

    def attach_file(self, stored: StoredProject) -> None:
        """Write further edits to the file of `stored`. If this raises, edits go to a draft instead."""
        self.origin = path = stored.path
        if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            raise SaveError("the file or its directory is read-only", path)
        with ExitStack() as rollback:
            lock = ProjectLock(path)
            rollback.callback(lock.release)
            if stored.version < schema.VERSION:
                raise SaveError(f"cannot upgrade the file from format {stored.version} to {schema.VERSION}", path)
            writer = ProjectWriter(path, stored.revision)
            rollback.callback(writer.close)
            writer.dataset, writer.edits = stored.project_data.dataset, stored.project_data.history.edits
            writer.tree, writer.measures = stored.view.tree, dict(stored.measures)
            writer.set_pending_view(serialise_view_state(self._project))
            writer.write_view()
            rollback.pop_all()
        self.origin, self._writer, self._lock = None, writer, lock
        self.write_pending_measures()

    def prepare_draft(self) -> None:
        """Build a draft's database template in memory as a job, so that the first edit is not delayed."""
        project_data = self._project.project_data

        def build_template(_: Progress) -> None:
            with suppress(UnicodeError):  # the first edit reports the error
                self._template = build_database_template(project_data)

        if not self._writer:
            self._project.jobs.submit_job(JobId.BUILD_TEMPLATE, build_template, lambda _: None)

    def commit_history(self, project_data: ProjectData) -> None:
        """Write the history of `project_data`. It is on disk when this returns."""
        try:
            if self._writer:
                self._writer.commit_edits(project_data)
            else:
                self._create_draft(project_data)
        except SaveError as error:
            raise InputError(f"The edit was not made: {error}. Fix the error, or use Save as.") from error

    def _create_draft(self, project_data: ProjectData) -> None:
        path = drafts.create_draft_path()
        with ExitStack() as rollback, translate_write_errors(path):
            lock = ProjectLock(path)
            rollback.callback(lock.release)
            writer = ProjectWriter(path)
            rollback.callback(writer.delete_file)
            writer.write_template(self._template or build_database_template(self._project.project_data), self.origin)
            writer.commit_edits(project_data)
            self._writer, self._lock = writer, lock
            try:
                self.write_pending_measures()  # raises only if jobs run synchronously
            except BaseException:
                self._writer = self._lock = None
                raise
            rollback.pop_all()

    def write_pending_measures(self) -> None:
        """Submit a job that writes the measures that the file does not have yet."""
        project, writer = self._project, self._writer

        def on_write_error(error: Exception) -> None:
            advice = "Edits are still saved. Use Save as, with a directory that has enough free space."
            wrapped_error = InputError(f"The distances were not saved: {error}. {advice}")
            project.jobs.on_error(wrapped_error if isinstance(error, SaveError) else error)

        if writer is None or JobId.WRITE_DISTANCES in project.jobs.running:
            return
        pending = writer.find_pending_measures(project.dataset)
        if pending.markers:
            project.jobs.submit_job(
                JobId.WRITE_DISTANCES,
                partial(writer.write_measures, pending),
                lambda _: self.write_pending_measures(),
                on_write_error,
            )

    def write_ahead(self, new_dataset: Dataset, on_finished: Callable[[], None]) -> None:
        """Submit a job that writes the bulk data of `new_dataset`, so that the edit that adds it is fast.

        `on_finished` is called even on failure; the edit then writes the missing data or reports the error.
        """
        project = self._project
        if not self._writer:
            with suppress(SaveError):
                self._create_draft(project.project_data)
        if self._writer:
            task = partial(
                self._writer.write_measures, self._writer.find_pending_measures(project.dataset, new_dataset)
            )
            project.jobs.submit_job(JobId.WRITE_AHEAD, task, lambda _: on_finished(), lambda _: on_finished())
        else:
            on_finished()

    def save_view_state(self, force: bool = False) -> None:
        """Write the selection, the settings, the tree and the view state, if they have changed or `force` is set."""
        if self._writer and (self._writer.set_pending_view(serialise_view_state(self._project)) or force):
            self._writer.write_view()

    def save_view_state_async(self, on_error: Callable[[Exception], None]) -> None:
        """Run `save_view_state` as a job, since it is slow with a large tree or a busy disk."""
        writer = self._writer
        if writer and writer.set_pending_view(serialise_view_state(self._project)):
            self._project.jobs.submit_job(
                JobId.WRITE_VIEW_STATE, lambda _: writer.write_view(), lambda _: None, on_error
            )

    def save_as(
        self,
        path: Path,
        on_success: Callable[[], None] = lambda: None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Write a complete new file next to `path` as a job, and rename it to `path` atomically.

        Edits made in the meantime go to the old file or draft, and are copied at the end.
        """
        self.cancel_save()
        project, path, rollback = self._project, path.resolve(), self._save_rollback

        def finish_save(_: None) -> None:
            try:
                writer.commit_edits(project.project_data)
                if writer.set_pending_view(serialise_view_state(project)):
                    writer.write_view()
                if self._writer and lock is self._lock:
                    self._writer.close()  # Windows can't replace an open file
                    rollback.callback(self._writer.reopen_connection)
                new_file.replace_target()
            except Exception as error:
                handle_error(error)
                return
            rollback.pop_all()
            if lock is self._lock:
                project.jobs.cancel_jobs(JobId.WRITE_DISTANCES, JobId.WRITE_VIEW_STATE)
            else:
                self._close_writer(discard=self.path is None)
            self.origin, self._writer, self._lock = None, writer, lock
            self.write_pending_measures()
            on_success()

        def handle_error(error: Exception) -> None:
            rollback.close()
            if on_error is None:
                raise error
            on_error(error)

        try:
            saving.validate_target(path, project.dataset.sources)
            new_file = saving.TemporaryProjectFile(path, rollback, self._lock if path == self.path else None)
            writer, lock = new_file.writer, new_file.lock
            writer.set_pending_view(serialise_view_state(project))
            project.jobs.submit_job(
                JobId.SAVE, partial(new_file.write_document, project.create_snapshot()), finish_save, handle_error
            )
        except BaseException:
            rollback.close()
            raise

    def cancel_save(self) -> None:
        self._project.jobs.cancel_jobs(JobId.SAVE)
        self._save_rollback.close()

    def _close_writer(self, discard: bool) -> None:
        self._project.jobs.cancel_jobs(JobId.WRITE_DISTANCES, JobId.BUILD_TEMPLATE, JobId.WRITE_VIEW_STATE)
        if self._writer and self._lock:
            if discard:
                self._writer.delete_file()
            else:
                self._writer.close()
            self._lock.release()
        self._writer = self._lock = None

    def close(self, discard: bool = False) -> None:
        """Stop persisting the project. A draft with applied edits is retained for recovery, unless `discard` is set."""
        if self._project.autosave is self:
            self.cancel_save()
            with suppress(SaveError):  # the edits are already committed
                self.save_view_state(
                    force=JobId.WRITE_VIEW_STATE in self._project.jobs.running
                )  # that job may be writing an older state
            self._close_writer(self.path is None and (discard or not self.has_unsaved_edits))
            self._project.autosave = None


def get_autosave(project: OpenProject) -> Autosave | None:
    return project.autosave if isinstance(project.autosave, Autosave) else None


def read_and_upgrade(path: Path, progress: Progress = ignore_progress) -> StoredProject:
    """Read a project file for editing. A file of an older format is first upgraded, if it is writable."""
    stored = read_stored_project(path, progress)
    if stored.version == schema.VERSION:
        return stored
    with suppress(SaveError):  # on failure it opens as a copy
        return saving.upgrade_project(stored, serialise_view_state(restore_project(stored, JobRunner())), progress)
    return stored


def read_project(path: Path | str, progress: Progress = ignore_progress) -> OpenProject:
    """Return the project at `path`, detached from its file: edits are not persisted, and jobs run synchronously."""
    return restore_project(read_stored_project(path, progress), JobRunner(progress=progress))


def open_project(path: Path | str, progress: Progress = ignore_progress) -> OpenProject:
    """Return the project at `path`, with each edit written to that file until `close`."""
    stored = read_and_upgrade(Path(path), progress)
    project = restore_project(stored, JobRunner(progress=progress))
    Autosave(project).attach_file(stored)
    return project


def write_project(project: OpenProject, path: Path | str) -> None:
    """Save a `project` whose jobs run synchronously. If it has an autosave, further edits go to `path`."""
    autosave = get_autosave(project)
    if autosave:
        autosave.save_as(Path(path))
    else:
        saving.save_project(project, serialise_view_state(project), Path(path))
