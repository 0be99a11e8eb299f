"""A preview of the first rows of a taxonomy, with a combo box for the role of each column."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette, QWheelEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QTableWidget, QTableWidgetItem

from taxoheat.formats.detected_format import DetectedFormat
from taxoheat.formats.options import COLUMN_ROLES, METADATA
from taxoheat.gui.widgets.text import elide_text, format_tooltip
from taxoheat.nomenclature.ranks import MAIN_RANKS

_MAX_COLUMN_COUNT = 200
_VISIBLE_COLUMN_COUNT = 10  # that fit without scrolling


class _RoleBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the event, so that scrolling the table does not change a role."""
        event.ignore()


class ColumnRoleTable(QTableWidget):
    """`role_selected` passes a column's name and its new role, which may be a rank name."""

    role_selected = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.boxes: dict[str, QComboBox] = {}

    def show_rows(self, detected: DetectedFormat) -> None:
        names = list(detected.columns)
        roles = list(detected.roles) or [METADATA] * len(names)
        if not self.boxes.keys() <= set(names) or len(self.boxes) != min(len(names), _MAX_COLUMN_COUNT):
            # In a wide table the columns in use come first. The order is fixed while the user changes roles.
            is_wide = len(names) > _VISIBLE_COLUMN_COUNT
            order = sorted(range(len(names)), key=lambda index: is_wide and roles[index] == METADATA)
            self._add_columns([names[index] for index in order[:_MAX_COLUMN_COUNT]])
        self.setRowCount(1 + len(detected.rows))
        for column_index, (name, box) in enumerate(self.boxes.items()):
            index = names.index(name)
            box.setCurrentIndex(box.findData(roles[index]))
            for row, cells in enumerate(detected.rows, 1):
                self.setItem(row, column_index, self._create_item(cells[index], roles[index] == METADATA))
            self.resizeColumnToContents(column_index)
        self.resizeRowToContents(0)

    def _add_columns(self, names: list[str]) -> None:
        self.clear()
        self.setColumnCount(len(names))
        self.setRowCount(1)
        self.setHorizontalHeaderLabels([elide_text(name, 30) for name in names])
        self.boxes = {}
        for column_index, name in enumerate(names):
            box = self.boxes[name] = _RoleBox()
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            box.setAccessibleName(f"Role of {name}")
            for role in (*COLUMN_ROLES, *MAIN_RANKS):
                box.addItem(role, role)
            box.insertSeparator(len(COLUMN_ROLES))
            box.activated.connect(partial(self._on_role_activated, name))
            self.setCellWidget(0, column_index, box)

    def _on_role_activated(self, name: str, index: int) -> None:
        self.role_selected.emit(name, self.boxes[name].itemData(index))

    def _create_item(self, cell: str, is_metadata: bool) -> QTableWidgetItem:
        item = QTableWidgetItem(elide_text(cell, 100 if ";" in cell and not is_metadata else 28))
        item.setToolTip(format_tooltip(elide_text(cell, 400)))
        if is_metadata:
            item.setForeground(self.palette().brush(QPalette.ColorRole.PlaceholderText))
        return item
