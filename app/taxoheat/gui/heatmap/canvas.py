"""The heatmap widget: it draws a scene at a view position, and handles zooming and panning."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsWidget

from taxoheat.core.arrays import Indices
from taxoheat.gui.heatmap.cells import CellImage
from taxoheat.gui.heatmap.colour_bar import compute_bar_rects, get_ramp_rect
from taxoheat.gui.heatmap.layers import Layer
from taxoheat.gui.heatmap.limit_handles import LimitHandles
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.heatmap.scale import Colouring
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.viewport import Viewport, ViewPosition
from taxoheat.gui.widgets.theme import get_theme
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workflows.views.distance_histogram import DistanceHistogram

_WHEEL_ZOOM_FACTOR = 1.35  # per wheel step, as in pyqtgraph


class _PaintCallbackItem(QGraphicsWidget):
    def __init__(self, paint_callback: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint_callback = paint_callback
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint_callback(painter)


class Canvas(pg.GraphicsView):
    """The cells and the colour limit handles. `paint_callback` paints everything else."""

    hint_changed = Signal(str)
    moved = Signal()

    regions: Regions | None = None
    heatmap_scene: Scene | None = None
    _is_initialised = False  # pyqtgraph's constructor sends events before the attributes exist

    def __init__(self, jobs: JobRunner, layer: Layer, paint_callback: Callable[[QPainter], None]) -> None:
        super().__init__(background=None)
        self.layers: Sequence[Layer] = [layer]
        self.view_position = ViewPosition()
        self.top_inset = 0  # pixels reserved at the top
        self._is_setting_range = False  # the view box is being set by code, not dragged
        self.setMinimumSize(420, 240)
        self.view_box = pg.ViewBox(invertY=True, enableMenu=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self.cells = CellImage(jobs)
        self.view_box.addItem(self.cells, ignoreBounds=True)
        self._margins = _PaintCallbackItem(paint_callback)
        self.handles = LimitHandles(), LimitHandles()  # by layer
        for z_value, item in enumerate((self.view_box, self._margins, *self.handles)):
            item.setZValue(z_value)
            self.addItem(item)

        self.view_box.sigRangeChanged.connect(self._on_range_changed)
        self._is_initialised = True
        self._apply_theme()

    @property
    def colouring(self) -> Colouring:
        return self.layers[0].colouring

    @property
    def histogram(self) -> DistanceHistogram:
        return self.layers[0].histogram

    def get_small_font(self) -> QFont:
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        return font

    def repaint_margins(self) -> None:
        self._margins.update()

    def set_layers(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self._show_layers()
        self.repaint_margins()

    def _show_layers(self) -> None:
        if self.regions is None or self.heatmap_scene is None:
            return
        self.cells.show_view(self.layers, self.heatmap_scene.ordering.order, self.regions)
        bars = compute_bar_rects(self.regions, len(self.layers))
        for handles, bar, layer in zip(self.handles, bars, self.layers, strict=False):
            handles.update_geometry(get_ramp_rect(bar, self.regions.line_height), layer)
        for handles in self.handles[len(self.layers) :]:
            handles.hide()

    def _build_viewport(self) -> Viewport:
        assert self.heatmap_scene is not None
        area = QRectF(self.viewport().rect()).adjusted(0, self.top_inset, 0, 0)
        return Viewport(area, self.heatmap_scene, QFontMetrics(self.get_small_font()), self.devicePixelRatioF())

    def set_view_position(self, view_position: ViewPosition) -> None:
        self._margins.setGeometry(QRectF(self.viewport().rect()))
        self.repaint_margins()
        if self.heatmap_scene is None:
            return
        regions = self.regions = self._build_viewport().compute_regions(view_position)
        self.view_position = replace(view_position, top=regions.rows.span[0], left=regions.columns.span[0])
        self._is_setting_range = True
        self.view_box.setGeometry(regions.cells)
        self.view_box.setRange(xRange=regions.columns.span, yRange=regions.rows.span)
        self._is_setting_range = False
        self._show_layers()
        self.moved.emit()

    def _on_range_changed(self, *_: object) -> None:
        if not self._is_setting_range:
            (left, _), (top, _) = self.view_box.viewRange()
            self.set_view_position(ViewPosition(top, left, self.view_position.pitch))

    def pan_to_cell(self, row: float, column: float) -> None:
        self.set_view_position(self._build_viewport().compute_view_position(self.view_position.pitch, row, column))

    def zoom_to_all(self) -> None:
        self.set_view_position(ViewPosition())

    def zoom_by(self, factor: float) -> None:
        if self.regions:
            row, column = sum(self.regions.rows.span) / 2, sum(self.regions.columns.span) / 2
            self.set_view_position(
                self._build_viewport().compute_view_position(self.regions.pitch * factor, row, column)
            )

    def show_positions(self, positions: Indices) -> None:
        """Zoom to the rows at `positions` on the diagonal, with a few surrounding rows for comparison."""
        if self.regions and len(positions):
            viewport = self._build_viewport()
            start, stop = int(positions.min()), int(positions.max()) + 1
            pitch = min(viewport.compute_fitting_pitch((stop - start) * 1.15 + 2), self.regions.line_height + 1)
            self.set_view_position(viewport.compute_view_position(pitch, (start + stop) / 2, (start + stop) / 2))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom at the pointer. Over a margin, zoom at the adjacent point of the diagonal, where the labelled
        taxon is.
        """
        regions, point = self.regions, event.position()
        if regions is None:
            return
        rows, columns = regions.rows, regions.columns
        y_fraction = min(max((point.y() - rows.origin) / rows.length, 0), 1)
        x_fraction = min(max((point.x() - columns.origin) / columns.length, 0), 1)
        row = rows.to_position(rows.origin + y_fraction * rows.length)
        column = columns.to_position(columns.origin + x_fraction * columns.length)
        if not regions.cells.contains(point):
            if 0 < y_fraction < 1:
                column, x_fraction = row, y_fraction
            else:
                row, y_fraction = column, x_fraction
        pitch = regions.pitch * _WHEEL_ZOOM_FACTOR ** (event.angleDelta().y() / 120)
        self.set_view_position(self._build_viewport().compute_view_position(pitch, row, column, y_fraction, x_fraction))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hint_changed.emit("")

    def _apply_theme(self) -> None:
        theme = get_theme(self.palette())
        self.setBackground(theme.background)
        for handles in self.handles:
            handles.apply_theme(theme)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._is_initialised:
            self.set_view_position(self.view_position)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._is_initialised:
            self._apply_theme()
