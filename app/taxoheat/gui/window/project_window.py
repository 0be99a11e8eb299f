"""A window that shows one project: its workspace, its jobs, its status bar and its errors."""

import traceback
from collections.abc import Callable
from itertools import compress

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QMainWindow, QMessageBox, QToolTip

from taxoheat.core import garbage_collection
from taxoheat.core.errors import InputError, describe_error
from taxoheat.gui.dialogs.base import Dialog
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.widgets.text import elide_text
from taxoheat.gui.widgets.theme import DARK_THEME, Theme
from taxoheat.gui.window.layout import WindowLayout
from taxoheat.gui.window.status_bar import StatusBar
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.preferences import Preferences
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.views.distance_histogram import DistanceHistogram


class ProjectWindow(QMainWindow):
    """Shows one project. If not `is_interactive`, it stores errors in `error` instead of showing dialogs.

    Signals: `project_attaching` passes a project that is about to be shown, `cancel_requested` reports a click on
    Cancel, and `state_changed` reports that the menus and the title need an update.
    """

    project_attaching, cancel_requested, state_changed = Signal(object), Signal(), Signal()
    _callback_posted = Signal(object)

    def __init__(self, is_interactive: bool = True) -> None:
        super().__init__()
        self.is_interactive = is_interactive
        self.error: Exception | None = None
        self.workspace: Workspace | None = None
        self.commands: dict[str, QAction] = {}
        self._history_position = 0  # at the last status bar message
        self._callback_posted.connect(self._run_posted_callback, Qt.ConnectionType.QueuedConnection)
        self.jobs = JobRunner(self._callback_posted.emit, self.show_error, start_delay=0.03)
        self.jobs.uncancellable_jobs.add(JobId.DRAW_HEATMAP)
        self.jobs.wait_for = dict.fromkeys(
            (JobId.DRAW_HEATMAP, JobId.BUILD_DENDROGRAM, JobId.BUILD_TEMPLATE, JobId.WRITE_DISTANCES), JobId.FIND
        )
        self.preferences = Preferences(is_persistent=is_interactive)
        self.window_layout = WindowLayout(self, self.preferences)
        self.status_bar = StatusBar(self.jobs, self._cancel_jobs)
        self.setStatusBar(self.status_bar)

    def refresh_state(self) -> None:
        self.state_changed.emit()

    @property
    def project(self) -> OpenProject | None:
        return self.workspace.project if self.workspace else None

    @property
    def is_idle(self) -> bool:
        return not self.jobs.running and not (self.workspace and self.workspace.heatmap.cells.is_pooling_pending)

    def _run_posted_callback(self, function: Callable[[], None]) -> None:
        self.call_reporting_errors(function)
        if self.project is None:
            self.refresh_state()
        if not self.jobs.running:
            garbage_collection.freeze_gc()

    def call_reporting_errors(self, function: Callable[[], object]) -> None:
        """Call `function`, and pass any `InputError` to `show_error`."""
        try:
            function()
        except InputError as error:
            self.show_error(error)

    def commit_pending_input(self) -> bool:
        """Apply the text that is being typed in a cell or a spin box. Return False if it is rejected."""
        if isinstance(focus_widget := QApplication.focusWidget(), QAbstractSpinBox):
            focus_widget.interpretText()
        return self.workspace is None or self.workspace.entries_panel.sheet.commit_pending_edit()

    def show_project(self, project: OpenProject, histogram: DistanceHistogram) -> None:
        if self.project:
            for dialog in self.findChildren(Dialog):
                dialog.close()
            self.project.close()
        project.author = self.preferences.get_value("author", "") or project.author
        self.project_attaching.emit(project)
        self._history_position = project.history.position
        project.add_listener(self._on_project_changed)  # before the panels, which it replaces if the extent changes
        self._build_workspace(project, histogram)
        project.start_jobs()
        self.status_bar.set_message("")
        self.refresh_state()

    def _build_workspace(self, project: OpenProject, histogram: DistanceHistogram) -> None:
        if self.workspace:
            self.workspace.release_resources()
            self.workspace.destroyed.connect(garbage_collection.unfreeze_gc)
        self.workspace = Workspace(project, histogram, self.commands)
        self.workspace.distribute_width(self.width())
        self.setCentralWidget(self.workspace)
        self.window_layout.restore_splitters(self.workspace)
        self.workspace.hover_text_changed.connect(self.status_bar.set_hover_text)
        self.workspace.visible_panels_changed.connect(self.refresh_state)
        self.workspace.review_panel.entries.setFocus()

    def _rebuild_workspace(self, previous: Workspace) -> None:
        """Replace the workspace `previous` by one for the same project. Typing continues in the same field."""
        pending_edit, query = previous.entries_panel.sheet.take_pending_edit(), previous.taxonomy_panel.filter.text()
        focus_states = [field.hasFocus() for field in previous.text_inputs]
        self._build_workspace(previous.project, previous.heatmap.histogram)
        assert self.workspace
        self.workspace.show()
        self.workspace.taxonomy_panel.filter.setText(query)
        for field in compress(self.workspace.text_inputs, focus_states):
            field.activateWindow()
            field.setFocus()
        if pending_edit:
            self.workspace.entries_panel.show_rows(pending_edit)

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if ProjectChange.EXTENT in event and self.workspace:
            self._rebuild_workspace(self.workspace)
        if ProjectChange.CURATION in event and self.project:
            history = self.project.history
            is_undo, self._history_position = history.position < self._history_position, history.position
            edit = history.redoable_edit if is_undo else history.undoable_edit
            assert edit is not None
            self.status_bar.set_message(f"{'Undone' if is_undo else 'Done'}: {elide_text(edit.label, 120)}")
        self.refresh_state()

    def set_theme(self, theme: Theme, should_save: bool = True) -> None:
        if should_save:
            self.preferences.set_value("dark", theme is DARK_THEME)
        QApplication.setPalette(theme.build_palette())
        QApplication.setPalette(theme.build_menu_palette(), "QMenu")  # type: ignore[arg-type]
        QToolTip.setPalette(theme.build_palette())
        self.setPalette(
            theme.build_palette()
        )  # takes effect immediately; the application's palette arrives later, by an event

    def show_error(self, error: Exception) -> None:
        if not self.is_interactive:
            self.error = error
            return
        text, details = describe_error(error), ""
        if text is None:
            text = f"Internal error in Taxoheat: {error!r}. Your edits are not affected."
            details = "".join(traceback.format_exception(error))
        # An error in a paint handler recurs on every frame, so identical messages are shown only once.
        if not any(box.isVisible() and box.text() == text for box in self.findChildren(QMessageBox)):
            show_message(self, "Taxoheat", text, details, is_warning=True)

    def _cancel_jobs(self) -> None:
        self.cancel_requested.emit()
        if self.project:
            self.project.stop_jobs()
        self.refresh_state()
