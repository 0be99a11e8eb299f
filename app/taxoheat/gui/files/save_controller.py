"""Opening and saving project files, and recovery of drafts after a crash."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.gui.dialogs.messages import choose_file, find_open_form, prompt_choice, show_message
from taxoheat.gui.files.preparation import prepare_heatmap
from taxoheat.gui.files.recent_menu import RecentMenu
from taxoheat.gui.widgets.text import elide_text
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.workbench import project_files
from taxoheat.workbench.autosave import Autosave, get_autosave
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.project_files import LoadedProject, RecoverableDraft
from taxoheat.workflows.views.distance_histogram import DistanceHistogram

PROJECT_FILE_FILTER = f"Taxoheat projects ({project_files.PROJECT_FILE_PATTERN})"


class SaveController:
    """Saves the window's project. A non-interactive window writes nothing."""

    def __init__(self, window: ProjectWindow, recent_menu: RecentMenu) -> None:
        self._window, self._recent_menu = window, recent_menu
        self._on_saved: Callable[[], None] | None = None
        timer = QTimer(window, interval=2000)
        timer.timeout.connect(self._save_view_state)
        timer.start()

    @property
    def autosave(self) -> Autosave | None:
        return get_autosave(self._window.project) if self._window.project else None

    @property
    def has_unsaved_work(self) -> bool:
        return JobId.SAVE in self._window.jobs.running or bool(self.autosave and self.autosave.has_unsaved_edits)

    @property
    def default_directory(self) -> Path:
        """The initial directory of file dialogs."""
        project, autosave = self._window.project, self.autosave
        reference_path = (autosave and (autosave.path or autosave.origin)) or (
            project and next(iter(project.dataset.sources), None)
        )
        return reference_path.parent if reference_path and reference_path.parent.is_dir() else Path.cwd()

    def format_title(self, project: OpenProject) -> str:
        autosave = get_autosave(project)
        if autosave and autosave.path:
            return elide_text(autosave.path.name)
        name = f"Copy of {autosave.origin.name}" if autosave and autosave.origin else project.dataset.name
        return f"{elide_text(name)} (edited)" if autosave and autosave.has_unsaved_edits else elide_text(name)

    def attach_project(self, project: OpenProject) -> None:
        if self._window.is_interactive:
            autosave = get_autosave(project) or Autosave(project)
            autosave.prepare_draft()
            file = autosave.path or autosave.origin
            self._recent_menu.add_item([file] if file else project.dataset.sources)

    def _save_view_state(self) -> None:
        if self.autosave:  # a failure here loses no edit, and the next edit reports it in a dialog
            self.autosave.save_view_state_async(lambda error: self._window.status_bar.set_message(str(error)))

    def choose_project(self) -> None:
        choose_file(
            self._window,
            "Open project",
            self.default_directory,
            f"{PROJECT_FILE_FILTER};;All files (*)",
            self.open_project,
        )

    def open_project(self, path: Path) -> None:
        window = self._window
        if self.autosave and self.autosave.path == path.resolve():
            window.status_bar.set_message(f"{path.name} is open already")
            return

        def load_project(progress: Progress) -> tuple[LoadedProject, DistanceHistogram]:
            loaded = project_files.load_project(path, window.jobs, not window.is_interactive, progress)
            return loaded, prepare_heatmap(loaded.project.dataset, progress)

        window.jobs.submit_job(
            JobId.OPEN, load_project, lambda loaded: self.confirm_close(partial(self._show_project, *loaded))
        )
        window.refresh_state()

    def _show_project(self, loaded: LoadedProject, histogram: DistanceHistogram) -> None:
        window = self._window
        if self.autosave:
            self.autosave.close()
        try:
            if window.is_interactive:
                loaded.attach_file()
        except InputError as error:
            text = f"{error}.\n\nEdits are not written to that file. Use Save to write this copy to a new file."
            show_message(window, "Opened as a copy", text, is_warning=True)
        window.show_project(loaded.project, histogram)

    def save_project(self) -> None:
        if self.autosave and self.autosave.path:
            self.autosave.save_view_state(force=True)
            self.autosave.write_pending_measures()
            self._window.status_bar.set_message(f"Saved in {self.autosave.path}. Each edit is saved as you make it.")
        else:
            self.choose_save_path()

    def choose_save_path(self, on_saved: Callable[[], None] | None = None) -> None:
        project, autosave = self._window.project, self.autosave
        assert project and autosave
        suggested_path = self.default_directory / project_files.suggest_file_name(project, autosave.origin)
        choose_file(
            self._window,
            "Save project as",
            autosave.path or suggested_path,
            PROJECT_FILE_FILTER,
            partial(self.save_as, on_saved=on_saved),
            suggested_path.suffix,
        )

    def save_as(self, path: Path, on_saved: Callable[[], None] | None = None) -> None:
        window = self._window

        def on_done() -> None:
            self._recent_menu.add_item([path.resolve()])
            window.status_bar.set_message(f"Saved in {path}. From now on each edit is saved as you make it.")
            window.refresh_state()
            callback, self._on_saved = self._on_saved, None
            if callback:
                callback()

        def on_error(error: Exception) -> None:
            self._on_saved = None
            window.show_error(error)

        assert self.autosave
        self._on_saved = on_saved
        try:
            self.autosave.save_as(path, on_done, on_error)
        except InputError as error:
            on_error(error)

    def cancel_save(self) -> None:
        self._on_saved = None
        if self.autosave:
            self.autosave.cancel_save()

    def confirm_close(self, on_confirmed: Callable[[], None]) -> None:
        """Call `on_confirmed`, which closes the open project, once its edits are saved or discarded.

        An open form is completed first. If the text in a cell is rejected, the project stays open.
        """
        if form := find_open_form(self._window):
            form.finished.connect(lambda: QTimer.singleShot(0, self._window, lambda: self.confirm_close(on_confirmed)))
            return
        if not self._window.commit_pending_input():
            return
        project, autosave = self._window.project, self.autosave

        def discard_edits(autosave: Autosave) -> None:
            autosave.close(discard=True)
            on_confirmed()

        if JobId.SAVE in self._window.jobs.running:
            self._on_saved = on_confirmed
        elif project and autosave and autosave.has_unsaved_edits:
            choices: dict[str, Callable[[], None]] = {
                "Save…": partial(self.choose_save_path, on_confirmed),
                "Discard edits": partial(discard_edits, autosave),
            }
            state = "have not been saved" if project.has_unexported_edits else "are exported, but not saved"
            text = f"Your edits to {elide_text(project.dataset.name)} {state} as a project, which keeps their history."
            prompt_choice(self._window, "Unsaved edits", text, choices)
        else:
            on_confirmed()

    def prompt_recovery(self, is_user_request: bool = False) -> None:
        """Offer to recover abandoned drafts. With `is_user_request`, also report that there are none."""
        if abandoned_drafts := project_files.list_recoverable_drafts():
            self._prompt_next_draft(abandoned_drafts)
        elif is_user_request:
            show_message(self._window, "Unsaved work", "There is no unsaved work to recover.")

    def _prompt_next_draft(self, abandoned_drafts: Sequence[RecoverableDraft]) -> None:
        if not abandoned_drafts:
            return
        draft, *older_drafts = abandoned_drafts

        def delete_draft() -> None:
            draft.delete_file()
            self._prompt_next_draft(older_drafts)

        def confirm_deletion() -> None:
            prompt_choice(self._window, "Delete unsaved work", "Deletion cannot be undone.", {"Delete": delete_draft})

        choices: dict[str, Callable[[], None]] = {
            "Recover": partial(self.open_project, draft.path),
            "Delete…": confirm_deletion,
        }
        if older_drafts:
            choices["Show the next"] = partial(self._prompt_next_draft, older_drafts)
        text = (
            f"Taxoheat exited before your work on {elide_text(draft.name)} was saved. Recoverable: "
            f"{draft.summary}.\n\n"
            "If you cancel, it stays under File › Recover unsaved work."
        )
        prompt_choice(self._window, "Unsaved work", text, choices)
