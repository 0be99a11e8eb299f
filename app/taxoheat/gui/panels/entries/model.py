"""The Qt table model of the entries. A cell is read only when it becomes visible."""

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QWidget

from taxoheat.core.arrays import Indices
from taxoheat.curation.entry_table import ColumnKind, EntryTable
from taxoheat.gui.panels.table import ModelIndex
from taxoheat.gui.widgets.text import format_tooltip
from taxoheat.workbench.project import OpenProject

# As numbers, since `data` is called for every role of every cell, and enums are slow.
_DISPLAY, _EDIT, _TOOLTIP, _BACKGROUND, _FOREGROUND = 0, 2, 3, 8, 9
_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _READ_ONLY_FLAGS | Qt.ItemFlag.ItemIsEditable


class EntryModel(QAbstractTableModel):
    """`rows` has the entry index of each row. The rows of `highlighted_entries` get a highlight background."""

    def __init__(self, project: OpenProject, view: QWidget) -> None:
        super().__init__(view)
        self._project, self._view = project, view
        self.table = EntryTable(project)
        self.rows: Indices = np.empty(0, np.intp)
        self.highlighted_entries: frozenset[int] = frozenset()

    def show_rows(self, rows: Indices) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def set_table(self, table: EntryTable) -> None:
        """Show the cells of `table`, after an edit. The row order is unchanged, as in a spreadsheet."""
        is_reshaped = table.columns != self.table.columns
        if is_reshaped:
            self.beginResetModel()
        self.table = table
        if is_reshaped:
            self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_column_title = role == _DISPLAY and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section].name if is_column_title else None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE_FLAGS if self.table.columns[index.column()].is_editable else _READ_ONLY_FLAGS

    def data(self, index: ModelIndex, role: int = 0) -> str | QBrush | None:
        if role not in (_DISPLAY, _EDIT, _TOOLTIP, _BACKGROUND, _FOREGROUND):
            return None
        entry, column = int(self.rows[index.row()]), self.table.columns[index.column()]
        if role == _BACKGROUND:
            return self._view.palette().highlight() if entry in self.highlighted_entries else None
        text = self.table.get_cell(entry, column)
        if role != _FOREGROUND:
            return text and format_tooltip(text) if role == _TOOLTIP else text
        curation = self._project.curation
        if curation.states[entry].excluded or (column.kind is ColumnKind.RANK and not curation.rule.is_name(text)):
            return self._view.palette().placeholderText()
        return self._view.palette().link() if self.table.is_edited(entry, column) else None
