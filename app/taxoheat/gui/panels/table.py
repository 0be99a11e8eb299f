"""A read-only table whose cells are formatted only when they become visible."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QBrush, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QTableView

from taxoheat.gui.widgets.dragging import drag_selection
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.gui.widgets.text import format_tooltip

type ModelIndex = QModelIndex | QPersistentModelIndex
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled


class _TableModel(QAbstractTableModel):
    def __init__(self, table: ItemTable, header: Sequence[str], format_cells: Callable[[Any], Sequence[str]]) -> None:
        super().__init__(table)
        self.header, self.format_cells = header, format_cells
        self.items: Sequence[Any] = ()
        self._table = table

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_column_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.header[section] if is_column_title else None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: ModelIndex, role: int = 0) -> str | QBrush | None:
        if role == 9 and self._table.is_dimmed(self.items[index.row()]):  # foreground
            return self._table.palette().placeholderText()
        if role not in (0, 3):  # display and tooltip: this is called for every role of every cell, and enums are slow
            return None
        text = self.format_cells(self.items[index.row()])[index.column()]
        return format_tooltip(text) if role else text


class ItemTable(QTableView):
    """`picked` emits the selected items, only when the user selects them.

    `placeholder_text` is shown if there are no rows. After `setDragEnabled`, dragging a row drags the selection.
    """

    picked = Signal(object)

    def __init__(
        self, header: Sequence[str], format_cells: Callable[[Any], Sequence[str]], lines_per_row: int = 1
    ) -> None:
        super().__init__()
        self._model = _TableModel(self, header, format_cells)
        self._selection_guard = ReentrancyGuard()
        self.placeholder_text = ""
        self.is_dimmed: Callable[[Any], bool] = lambda item: False
        self.setModel(self._model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() * lines_per_row + 4 + 3 * lines_per_row)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setSectionsClickable(False)
        # With a shared selection model, the header would query every selected cell on each repaint.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self._model, self))
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setVisible(len(header) > 1)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.clicked.connect(
            self._on_selection_changed
        )  # a clicked row may already be highlighted for part of the selection

    @property
    def items(self) -> Sequence[Any]:
        return self._model.items

    def set_widths(self, *character_counts: int) -> None:
        for column, count in enumerate(character_counts):
            self.setColumnWidth(column, count * self.fontMetrics().averageCharWidth() + 12)

    def show_items(self, items: Sequence[Any]) -> None:
        scroll_position = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.items = items
        self._model.endResetModel()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll_position)

    def get_selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection()
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})  # type: ignore[attr-defined]

    def set_selected_rows(self, rows: Iterable[int]) -> None:
        """Select `rows` without emitting `picked`."""
        requested_rows = list(rows)
        if requested_rows == self.get_selected_rows():
            return
        selection, last_column = QItemSelection(), self._model.columnCount() - 1
        for _, pairs in groupby(
            enumerate(requested_rows), lambda pair: pair[1] - pair[0]
        ):  # Qt is slow with many spans
            run = [row for _, row in pairs]
            selection.select(self._model.index(run[0], 0), self._model.index(run[-1], last_column))
        with self._selection_guard.activate():
            self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            if requested_rows:
                first_index = self._model.index(requested_rows[0], 0)
                self.selectionModel().setCurrentIndex(first_index, QItemSelectionModel.SelectionFlag.NoUpdate)
                self.scrollTo(first_index)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.items:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                text_rect = self.viewport().rect().adjusted(12, 0, -12, 0)
                painter.drawText(
                    text_rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder_text
                )

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag_selection(self)

    def keyboardSearch(self, search: str) -> None:
        """Disable type-ahead search, because letters are window shortcuts."""

    def _on_selection_changed(self) -> None:
        if not self._selection_guard.is_active:
            self.picked.emit([self.items[row] for row in self.get_selected_rows()])
