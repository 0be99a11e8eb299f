"""The tree widget of the Taxonomy panel. It accepts a dropped selection on a taxon."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QDragLeaveEvent, QDragMoveEvent, QDropEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QTreeWidget,
)

from taxoheat.gui.panels.table import ModelIndex
from taxoheat.gui.panels.taxonomy_rows import NUMBER_ALIGNMENT, LoadMoreItem, TaxonomyItem
from taxoheat.gui.widgets.dragging import SELECTION_MIME_TYPE, drag_selection
from taxoheat.gui.widgets.text import format_tooltip
from taxoheat.model.taxonomy import Taxon


class _TaxonNameDelegate(QStyledItemDelegate):
    """Elides multi-word taxon names in the middle, because Incertae Sedis XI and XII differ only at the end."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().initStyleOption(option, index)
        if " " in option.text and index.sibling(index.row(), 1).data():  # only a taxon has a size
            option.textElideMode = Qt.TextElideMode.ElideMiddle


class TaxonomyView(QTreeWidget):
    """The selection can be dragged from this view, and dropped on any taxon for which `describe_drop` returns a
    text.
    """

    dropped = Signal(object)

    def __init__(self, describe_drop: Callable[[Taxon], str]) -> None:
        super().__init__(columnCount=3)
        self._describe_drop, self._drop_target_rect = describe_drop, QRect()
        self.setHeaderLabels(["Taxon", "Size", "!"])
        self.headerItem().setToolTip(2, "Findings that await a decision")
        for column in (1, 2):
            self.headerItem().setTextAlignment(column, NUMBER_ALIGNMENT)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(1)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setUniformRowHeights(True)
        self.setIndentation(8)
        self.setItemDelegateForColumn(0, _TaxonNameDelegate(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragDrop)
        self.setDropIndicatorShown(False)
        self.setAutoExpandDelay(700)

    def resize_count_columns(self, entry_count: int, finding_count: int) -> None:
        for column, widest_text in ((1, max(f"{entry_count:,}", "Size", key=len)), (2, f"{finding_count:02,}")):
            self.header().resizeSection(column, self.fontMetrics().horizontalAdvance(f"  {widest_text}"))

    @property
    def selected_items(self) -> list[TaxonomyItem]:
        return [item for item in self.selectedItems() if isinstance(item, TaxonomyItem)]

    def selectionCommand(self, index: ModelIndex, event: QEvent | None = None) -> QItemSelectionModel.SelectionFlag:
        if isinstance(self.itemFromIndex(index), LoadMoreItem):
            return QItemSelectionModel.SelectionFlag.NoUpdate
        return super().selectionCommand(index, event)

    def keyboardSearch(self, search: str) -> None:
        """Disable type-ahead search, because letters are window shortcuts."""

    def mimeTypes(self) -> list[str]:
        return [SELECTION_MIME_TYPE]

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag_selection(self)

    def _find_drop_taxon(self, event: QDropEvent) -> Taxon:
        """Return the taxon that would accept the drop `event`, or (). An entry's row counts as its parent taxon."""
        item = self.itemAt(event.position().toPoint())
        if isinstance(item, TaxonomyItem) and isinstance(item.key, int):
            item = item.parent()
        if not (
            isinstance(item, TaxonomyItem)
            and isinstance(item.key, tuple)
            and event.mimeData().hasFormat(SELECTION_MIME_TYPE)
        ):
            return ()
        return item.key if item.key and item.key[-1] and self._describe_drop(item.key) else ()

    def _highlight_drop_target(self, row_rect: QRect) -> None:
        self._drop_target_rect = row_rect
        self.viewport().update()
        if row_rect.isEmpty():
            QToolTip.hideText()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # scrolls near the edges, and expands the branch under the pointer
        taxon, point = self._find_drop_taxon(event), event.position().toPoint()
        event.setAccepted(bool(taxon))
        self._highlight_drop_target(self.visualRect(self.indexAt(point)) if taxon else QRect())
        if taxon:
            tooltip_point = self.viewport().mapToGlobal(
                QPoint(self.viewport().width(), self._drop_target_rect.top() - 16)
            )
            QToolTip.showText(tooltip_point, format_tooltip(self._describe_drop(taxon)), self)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        super().dragLeaveEvent(event)
        self._highlight_drop_target(QRect())

    def dropEvent(self, event: QDropEvent) -> None:
        taxon = self._find_drop_taxon(event)
        self.dragLeaveEvent(QDragLeaveEvent())
        event.setAccepted(bool(taxon))
        if taxon:
            self.dropped.emit(taxon)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._drop_target_rect.isEmpty():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(self.palette().link(), 2))
                painter.drawRect(
                    1, self._drop_target_rect.top(), self.viewport().width() - 2, self._drop_target_rect.height()
                )
