"""The main window: menus and a toolbar around the open project."""

from collections import defaultdict

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence

from taxoheat.core import garbage_collection
from taxoheat.core.plurals import format_count
from taxoheat.gui.actions import MENUS
from taxoheat.gui.actions.action import ActionSpec
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.widgets.text import create_label, elide_text, format_menu_text, format_shortcut
from taxoheat.gui.window.toolbar import Toolbar
from taxoheat.workbench.job_ids import JobId

_WELCOME_TEXT = "Drop a project here, or a matrix or sequences with their taxonomy. The File menu has examples."
# Without a role, macOS would move every item that begins with "About" into the application's menu.
_MENU_ROLES = frozendict({"about": QAction.MenuRole.AboutRole, "quit": QAction.MenuRole.QuitRole})


class MainWindow(FileWindow):
    def __init__(self, is_interactive: bool = True) -> None:
        super().__init__(is_interactive)
        self._build_menus()
        self.toolbar = Toolbar(self.commands)
        self.toolbar.marker_selected.connect(self._use_marker)
        self.addToolBar(self.toolbar)
        self._welcome_label = create_label()
        self._welcome_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setCentralWidget(self._welcome_label)
        self.resize(1366, 768)
        garbage_collection.freeze_gc()
        self.state_changed.connect(self._update_controls)
        self.refresh_state()

    def _build_menus(self) -> None:
        action_groups: dict[str, QActionGroup] = defaultdict(lambda: QActionGroup(self))
        for title, specs in MENUS.items():
            menu = self.menuBar().addMenu(title)
            for spec in specs:
                if spec is None:
                    menu.addSeparator()
                    continue
                menu.addAction(self._create_action(spec))
                if spec.name == "open-project":
                    menu.addMenu(self.recent_menu)
                if spec.group_name:
                    action_groups[spec.group_name].addAction(self.commands[spec.name])

    def _create_action(self, spec: ActionSpec) -> QAction:
        def run_action() -> None:
            if self.commit_pending_input() and spec.is_enabled(self):
                self.call_reporting_errors(lambda: spec.handler(self))
            self.refresh_state()

        command = self.commands[spec.name] = QAction(spec.text, self, checkable=spec.is_checked is not None)
        command.setIconText(spec.short_text or spec.text)
        command.setShortcuts([QKeySequence(key) for key in spec.keys])
        command.setToolTip((spec.tooltip or spec.text) + "".join(f" ({format_shortcut(key)})" for key in spec.keys[:1]))
        command.setStatusTip(spec.tooltip)  # a menu shows no tooltips
        command.setMenuRole(_MENU_ROLES.get(spec.name, QAction.MenuRole.NoRole))
        command.triggered.connect(run_action)
        return command

    def _update_controls(self) -> None:
        for spec in (spec for specs in MENUS.values() for spec in specs if spec):
            self.commands[spec.name].setEnabled(bool(spec.is_enabled(self)))
            self.commands[spec.name].setChecked(bool(spec.is_checked and spec.is_checked(self)))
        project = self.project
        self.toolbar.show_project(project)
        if project is None:
            self.setWindowTitle("Taxoheat")
            self._welcome_label.setText("Opening…" if JobId.OPEN in self.jobs.running else _WELCOME_TEXT)
            return
        for name, edit in (("undo", project.history.undoable_edit), ("redo", project.history.redoable_edit)):
            self.commands[name].setText(format_menu_text(f"{name.title()}: {edit.label}" if edit else name.title()))
        self.setWindowTitle(f"{self.save_controller.format_title(project)} – Taxoheat")
        measure_action = self.commands.get(f"measure:{project.measure}")
        self.status_bar.measure_label.setText(
            f"Distances: {measure_action.text() if measure_action else elide_text(project.measure, 30)}  ·"
        )
        self.status_bar.measure_label.setVisible(len(project.measures) > 1)
        selection_prefix = f"{len(project.selection):,} selected of " if project.selection else ""
        self.status_bar.selection_label.setText(selection_prefix + format_count(len(project.dataset)))

    def _use_marker(self, name: str) -> None:
        if self.project:
            self.project.use_marker(name)
