"""The tree widget, with zooming, panning and selection."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QToolTip

from taxoheat.core.arrays import Mask
from taxoheat.gui.panels.tree.drawing import TreeDrawing, TreeGeometry
from taxoheat.gui.widgets.text import format_tooltip
from taxoheat.gui.widgets.theme import get_theme
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.phylogeny import Tree

_WHEEL_ZOOM_FACTOR = 1.4
_MAX_SCROLL_MODE_ROWS = 50  # up to this count, rows are always labelled and the wheel scrolls instead of zooming


class TreeView(QAbstractScrollArea):
    """`get_selection` returns the entries to highlight. `picked` emits the entries that the user selects instead."""

    picked = Signal(object)

    def __init__(self, get_selection: Callable[[], Sequence[int]]) -> None:
        super().__init__()
        self._get_selection, self._message = get_selection, ""
        self.tree_geometry: TreeGeometry | None = None
        self._top, self._pitch = 0.0, 0.0  # a pitch of 0 fits the whole tree at any size
        self._press_state: tuple[QPointF, float] | None = None
        self._has_dragged = False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_message(self, text: str) -> None:
        """Show `text` instead of a tree."""
        self.tree_geometry, self._message = None, text
        self._set_view_position(0, 0)

    def show_tree(
        self, tree: Tree, dataset: Dataset, curation: Curation, rank: int, collapse_taxa: bool = False
    ) -> None:
        """Show `tree`. Toggled clades keep their state if `tree`, `rank` and `collapse_taxa` are unchanged."""
        old = self.tree_geometry
        toggled_nodes = (
            old.toggled_nodes
            if old and old.tree is tree and (old.rank, old.collapse_taxa) == (rank, collapse_taxa)
            else set()
        )
        self._set_tree_geometry(TreeGeometry(tree, dataset, curation, rank, collapse_taxa, toggled_nodes))

    def _set_tree_geometry(self, tree_geometry: TreeGeometry) -> None:
        """Show `tree_geometry`. If the tree is unchanged, the node at the centre of the view keeps its position."""
        old, top, pitch = self.tree_geometry, 0.0, 0.0
        if old and old.tree is tree_geometry.tree:
            middle = min(int(self._top + self._tree_height / self.pitch / 2), len(old.layout.rows) - 1)
            top, pitch = self._top + tree_geometry.layout.starts[old.layout.rows[middle]] - middle, self._pitch
        self.tree_geometry = tree_geometry
        self._set_view_position(top, pitch)

    @property
    def _row_count(self) -> int:
        return len(self.tree_geometry.layout.rows) if self.tree_geometry else 1

    @property
    def _tree_height(self) -> int:
        """The viewport height in pixels, minus one line for the scale bar."""
        return max(self.viewport().height() - self.fontMetrics().height(), 1)

    @property
    def _max_pitch(self) -> float:
        return 1.25 * self.fontMetrics().height()

    @property
    def _fitting_pitch(self) -> float:
        min_pitch = self.fontMetrics().height() if self._row_count <= _MAX_SCROLL_MODE_ROWS else 0
        return max(min(self._tree_height / self._row_count, self._max_pitch), min_pitch)

    @property
    def pitch(self) -> float:
        return max(self._pitch, self._fitting_pitch)

    def build_drawing(self) -> TreeDrawing:
        assert self.tree_geometry
        line_height = self.fontMetrics().height()
        return TreeDrawing(
            self.tree_geometry,
            max(self.viewport().width(), 8 * line_height),
            self._tree_height,
            line_height,
            self._top,
            self.pitch,
        )

    def _set_view_position(self, top: float, pitch: float) -> None:
        self._pitch = min(pitch, self._max_pitch) if pitch > self._fitting_pitch else 0.0
        height, bar = self._tree_height, self.verticalScrollBar()
        max_top = max(self._row_count - height / self.pitch, 0)
        self._top = min(max(top, 0), max_top)
        with QSignalBlocker(bar):
            bar.setRange(0, round(max_top * self.pitch))
            bar.setPageStep(height)
            bar.setSingleStep(round(self._max_pitch))
            bar.setValue(round(self._top * self.pitch))
        self.viewport().update()

    def zoom_to_all(self) -> None:
        self._set_view_position(0, 0)

    def show_selection(self, zoom: bool, centre: bool = False) -> None:
        """Scroll to the selected tips. If `zoom` and `centre` are False, do not scroll when any is already visible."""
        self.viewport().update()
        if self.tree_geometry is None:
            return
        rows, height = self.tree_geometry.layout.starts[self._get_selected_tips()], self._tree_height
        if not len(rows):
            return
        if zoom:
            pitch = max(min(height / (np.ptp(rows) + 3), self._max_pitch), self._fitting_pitch)
            self._set_view_position((rows[0] + rows[-1] + 1 - height / pitch) / 2, pitch)
        elif centre or not ((rows + 1 > self._top) & (rows < self._top + height / self.pitch)).any():
            self._set_view_position(rows[len(rows) // 2] + 0.5 - height / self.pitch / 2, self._pitch)

    def _get_selected_tips(self) -> Mask:
        assert self.tree_geometry
        return self.tree_geometry.tree.get_tip_mask(self._get_selection())

    def _find_node_at(self, point: QPointF) -> int | None:
        return self.build_drawing().find_node_at(point) if self.tree_geometry else None

    @property
    def _hint(self) -> str:
        return "" if self._row_count <= _MAX_SCROLL_MODE_ROWS else "Wheel to zoom, double-click to collapse"

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, area = get_theme(self.palette()), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(area, theme.background)
            if self.tree_geometry:
                self.build_drawing().paint(painter, theme, self._get_selected_tips(), self._hint)
            else:
                painter.setPen(theme.muted_foreground)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_view_position(self._top, self._pitch)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._set_view_position(self.verticalScrollBar().value() / self.pitch, self._pitch)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._row_count <= _MAX_SCROLL_MODE_ROWS:
            super().wheelEvent(event)
            return
        y = event.position().y()
        pitch = max(
            min(self.pitch * _WHEEL_ZOOM_FACTOR ** (event.angleDelta().y() / 120), self._max_pitch), self._fitting_pitch
        )
        self._set_view_position(self._top + y / self.pitch - y / pitch, pitch)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press_state, self._has_dragged = (event.position(), self._top), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_state:
            shift = event.position() - self._press_state[0]
            self._has_dragged |= shift.manhattanLength() >= QApplication.startDragDistance()
            if self._has_dragged:
                self._set_view_position(self._press_state[1] - shift.y() / self.pitch, self._pitch)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click, self._press_state = self._press_state and not self._has_dragged, None
        if not is_click or not self.tree_geometry:
            return
        node = self._find_node_at(event.position())
        entries = [] if node is None else self.tree_geometry.tree.get_members(node).tolist()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            selection, clicked_entries = self._get_selection(), set(entries)
            entries = (
                [entry for entry in selection if entry not in clicked_entries]
                if clicked_entries <= set(selection)
                else [*selection, *entries]
            )
        self.picked.emit(entries)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        node = self._find_node_at(event.position())
        if node and self.tree_geometry and not self.tree_geometry.phylogeny.is_tip[node]:
            self._set_tree_geometry(self.tree_geometry.with_toggled_node(node))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.tree_geometry:
            node = self._find_node_at(QPointF(event.pos()))
            QToolTip.showText(
                event.globalPos(), "" if node is None else format_tooltip(self.tree_geometry.describe_node(node)), self
            )
            return True
        return super().viewportEvent(event)
