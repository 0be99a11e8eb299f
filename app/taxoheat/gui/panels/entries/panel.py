"""The table of entries, with its filter and its commands."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QMenu, QVBoxLayout, QWidget

from taxoheat.core.arrays import Indices
from taxoheat.curation.entry_table import EntryTable, build_exact_term
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.panels.entries.dialogs import ReplaceDialog
from taxoheat.gui.panels.entries.editor import PendingEdit
from taxoheat.gui.panels.entries.sheet import Sheet
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import capitalise_first, create_button, create_label, create_menu_button
from taxoheat.gui.window.menus import ENTRY_ACTION_NAMES
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject

_FILTER_TOOLTIP = (
    "Rows must match every word.\n"
    "marine: any cell contains it\n"
    "genus:bacil: the genus contains it\n"
    "genus=Bacillus: the genus is exactly that\n"
    "genus=: the genus has no name\n"
    'Put a term with spaces in "double quotes".'
)
_DEBOUNCE_MS = 200  # milliseconds


@dataclass(frozen=True)
class EntriesPanelState:
    KEY: ClassVar[str] = "entries"
    query: str = ""


class EntriesPanel(QWidget):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._project, self._actions = project, actions
        self._order: Indices | None = None  # of all the entries, once the panel has been shown
        self._selection_guard = ReentrancyGuard()
        self._pending_changes = ProjectChange(0)
        self.sheet = Sheet(project)
        self.filter = QLineEdit(project.view_state.load(EntriesPanelState).query, clearButtonEnabled=True)
        self.filter.setPlaceholderText("Filter, such as: marine genus=Bacillus")
        self.filter.setToolTip(_FILTER_TOOLTIP)
        self.selection_only, self.count = QCheckBox("Selection only"), create_label()
        fill_button, replace_button = create_button("Fill down"), create_button("Replace…")
        fill_button.setToolTip("Copy the first selected cell of each column to those below it")

        controls = QHBoxLayout()
        controls.setContentsMargins(6, 4, 6, 2)
        ranks_button = create_menu_button("Ranks", [actions["add-rank"], actions["remove-rank"]])
        for widget in (self.filter, self.selection_only, self.count, fill_button, replace_button, ranks_button):
            controls.addWidget(widget, int(widget is self.filter))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(controls)
        layout.addWidget(self.sheet, 1)

        self.debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self.debounce_timer.timeout.connect(self.apply_filter)
        self.filter.textChanged.connect(lambda: self.debounce_timer.start())
        self.filter.textChanged.connect(lambda text: project.view_state.save(EntriesPanelState(text)))
        self.filter.returnPressed.connect(self.apply_filter)
        self.selection_only.toggled.connect(self.apply_filter)
        fill_button.clicked.connect(self.sheet.fill_down)
        replace_button.clicked.connect(self.start_replace)
        header = self.sheet.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort_rows)
        self.sheet.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.sheet.customContextMenuRequested.connect(self._show_menu)
        self.sheet.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.sheet.edit_rejected.connect(
            self._show_edit_error, Qt.ConnectionType.QueuedConnection
        )  # once the editor has closed
        subscribe(self, project, self._on_project_changed)

    def showEvent(self, event: QShowEvent) -> None:
        if self._order is None or self._pending_changes:
            self.apply_filter()

    def apply_filter(self) -> None:
        self.show_rows(self.sheet.take_pending_edit())

    def show_rows(self, pending_edit: PendingEdit | None) -> None:
        """List the rows that match the filter, and reopen the editor of `pending_edit`, whose row is always listed."""
        if self._order is None:
            self._order = np.argsort(self._project.curation.taxonomy.node_codes[-1], kind="stable")
            self.sheet.fit_columns()
        self.debounce_timer.stop()
        self._pending_changes = ProjectChange(0)
        is_match = self.sheet.entries.table.match_query(self.filter.text())
        if self.selection_only.isChecked():
            is_match &= np.isin(np.arange(len(is_match)), self._project.selection)
        index_by_id = self._project.dataset.entries.index_by_id
        if pending_edit and pending_edit.target.current_id in index_by_id:
            is_match[index_by_id[pending_edit.target.current_id]] = True
        self.sheet.entries.show_rows(self._order[is_match[self._order]])
        self.count.setText(f"{is_match.sum():,} of {len(is_match):,}")
        self._show_selection()
        if pending_edit:
            self.sheet.resume_edit(pending_edit)

    def _sort_rows(self, column_index: int, order: Qt.SortOrder) -> None:
        table = self.sheet.entries.table
        if self._order is not None and column_index >= 0:
            self._order = table.sort_entries(
                table.columns[column_index], self._order, order == Qt.SortOrder.DescendingOrder
            )
            self.apply_filter()
            self.sheet.scrollToTop()

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if ProjectChange.CURATION in event:
            table = EntryTable(self._project)
            pending_edit = self.sheet.take_pending_edit() if table.columns != self.sheet.entries.table.columns else None
            self.sheet.entries.set_table(table)
            if pending_edit:
                self.sheet.resume_edit(pending_edit)
            self.sheet.viewport().update()
        if not self.isVisible():
            self._pending_changes |= event.changes & (ProjectChange.CURATION | ProjectChange.SELECTION)
        elif ProjectChange.SELECTION in event and not self._selection_guard.is_active:
            if self.selection_only.isChecked() and ProjectChange.CURATION not in event:
                self.apply_filter()
            else:
                self._show_selection()

    def _show_selection(self) -> None:
        """Highlight the rows of entries that were selected elsewhere. Qt is too slow with many disjoint
        selected rows.
        """
        sheet, selection = self.sheet, self._project.selection
        rows = np.flatnonzero(np.isin(sheet.entries.rows, selection))
        if np.array_equal(rows, sheet.get_selected_rows()):
            sheet.entries.highlighted_entries = frozenset()
        else:
            with self._selection_guard.activate():
                sheet.clearSelection()
            sheet.entries.highlighted_entries = frozenset(() if len(rows) == len(sheet.entries.rows) else selection)
            bar = sheet.verticalScrollBar()
            if len(rows) and not ((rows >= bar.value()) & (rows < bar.value() + bar.pageStep())).any():
                sheet.updateGeometries()
                bar.setValue(int(rows[0]) - 2)
        sheet.viewport().update()

    def _on_selection_changed(self) -> None:
        if not self._selection_guard.is_active:
            self.sheet.entries.highlighted_entries = frozenset()
            with self._selection_guard.activate():
                self._project.select_entries(self.sheet.entries.rows[self.sheet.get_selected_rows()].tolist())
            self.sheet.viewport().update()

    def start_replace(self) -> None:
        if self.sheet.commit_pending_edit():
            ReplaceDialog(self, self._project, self.sheet.entries.rows.tolist()).open()

    def _show_edit_error(self, reason: str) -> None:
        show_message(self, "Nothing was changed", capitalise_first(f"{reason}."), is_warning=True)

    def _add_filter_term(self, term: str) -> None:
        self.filter.setText(f"{self.filter.text()} {term}".strip())
        self.apply_filter()

    def _show_menu(self, point: QPoint) -> None:
        sheet, menu = self.sheet, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, keys in (
            ("Copy", "Ctrl+C"),
            ("Paste", "Ctrl+V"),
            ("Fill down", "Ctrl+D"),
            ("Clear", "Del"),
            ("Select the column", "Ctrl+Space"),
        ):
            menu.addAction(text, QKeySequence(keys), sheet.commands[keys])
        index = sheet.indexAt(point)
        if index.isValid():
            term = build_exact_term(sheet.entries.table.columns[index.column()], index.data())
            menu.addAction("Show only rows with this value", partial(self._add_filter_term, term))
        menu.addSeparator()
        menu.addActions([self._actions[name] for name in ENTRY_ACTION_NAMES])
        menu.popup(sheet.viewport().mapToGlobal(point))
