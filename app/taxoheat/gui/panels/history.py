"""The History panel. Selecting an edit selects its entries; a double click restores the state just after it.

The edits that a merge imported are listed below the merge.
"""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QToolButton

from taxoheat.curation.history import Edit
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.window.menus import install_context_menu
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject


class HistoryPanel(ItemTable):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        def format_cells(item: tuple[int, Edit]) -> list[str]:
            step_number, edit = item
            undone_prefix = "" if step_number <= project.history.position else "(undone) "
            is_step = step_number > len(project.history.edits) or edit is project.history.edits[step_number - 1]
            step, description = (str(step_number), edit.label) if is_step else ("", f"    {edit.label}")
            return [step, f"{edit.timestamp:%Y-%m-%d %H:%M}", undone_prefix + description, edit.author, edit.reason]

        super().__init__(["Step", "When", "What", "Who", "Why"], format_cells)
        self._project = project
        self.placeholder_text = "Your edits will be listed here. Double-click one to go back to it."
        self.set_widths(5, 19, 44, 12)
        self.is_dimmed = lambda item: item[0] > project.history.position
        self.revert = QToolButton()
        self.revert.setDefaultAction(actions["revert"])
        header_layout = QHBoxLayout(self.horizontalHeader())
        header_layout.setContentsMargins(0, 0, 0, 0)
        header_layout.addWidget(self.revert, alignment=Qt.AlignmentFlag.AlignRight)
        self.horizontalHeader().setMinimumHeight(self.revert.sizeHint().height())
        self.picked.connect(lambda items: project.select_entries(entry for _, edit in items for entry in edit.after))
        self.doubleClicked.connect(lambda index: project.request_history_position(self.items[index.row()][0]))
        install_context_menu(self, actions, ("undo", "redo"), ("revert",))
        subscribe(self, project, self._on_project_changed)
        self._on_project_changed(ProjectEvent(ProjectChange.CURATION))

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if ProjectChange.CURATION in event:
            steps = list(enumerate(self._project.history.edits, 1))[::-1]
            self.show_items(
                [
                    (step_number, listed_edit)
                    for step_number, edit in steps
                    for listed_edit in (edit, *edit.merged_edits[::-1])
                ]
            )
