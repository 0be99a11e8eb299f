"""A window that opens, saves and exports its project, and accepts dropped files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent

from taxoheat.core import garbage_collection
from taxoheat.gui.dialogs.messages import find_open_form, prompt_choice
from taxoheat.gui.files.export_controller import ExportController
from taxoheat.gui.files.open_controller import OpenController
from taxoheat.gui.files.recent_menu import RecentMenu
from taxoheat.gui.files.save_controller import SaveController
from taxoheat.gui.widgets.text import elide_text
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.projects import find_project_file
lazy from taxoheat.gui.dialogs.addition import AdditionDialog


def _get_local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class FileWindow(ProjectWindow):
    def __init__(self, is_interactive: bool = True) -> None:
        super().__init__(is_interactive)
        self._is_close_confirmed = False
        self.jobs.uncancellable_jobs |= {JobId.OPEN, JobId.EXPORT}
        self.recent_menu = RecentMenu(self, self.preferences, lambda paths: self.open_controller.open_files(paths))
        self.save_controller = SaveController(self, self.recent_menu)
        self.open_controller = OpenController(self, self.save_controller)
        self.export_controller = ExportController(self, self.save_controller)
        self.project_attaching.connect(self._attach_project)
        self.cancel_requested.connect(self._cancel_file_jobs)
        self.setAcceptDrops(True)

    def _attach_project(self, project: OpenProject) -> None:
        self.export_controller.reset_directories()
        self.save_controller.attach_project(project)

    def _cancel_file_jobs(self) -> None:
        self.jobs.cancel_jobs(JobId.OPEN, JobId.EXPORT)
        self.save_controller.cancel_save()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _get_local_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source would delete the files
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _get_local_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            QTimer.singleShot(0, self, lambda: self.call_reporting_errors(lambda: self._handle_dropped_files(paths)))

    def _handle_dropped_files(self, paths: list[Path]) -> None:
        """Open `paths`. If they are data files and a project is open, first ask whether to add them to it."""
        project, open_as_new = self.project, partial(self.open_controller.open_files, paths)
        if project is None or find_project_file(paths):
            open_as_new()
            return
        choices: dict[str, Callable[[], None]] = {
            "Open as a new project": open_as_new,
            "Add to this project…": lambda: AdditionDialog(self, project, paths).open(),
        }
        prompt_choice(
            self, "Open or add?", f"Open {elide_text(paths[0].name)} as a new project, or add it to this one?", choices
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_close_confirmed and (find_open_form(self) or not self.commit_pending_input()):
            event.ignore()
            return
        if not self._is_close_confirmed and self.save_controller.has_unsaved_work:
            event.ignore()
            self.save_controller.confirm_close(self.close_without_prompt)
            return
        self.window_layout.save_preferences()
        if self.workspace:
            self.workspace.project.close()
            self.workspace.release_resources()
        self.jobs.close()
        garbage_collection.unfreeze_gc()

    def close_without_prompt(self) -> None:
        self._is_close_confirmed = True
        self.close()
