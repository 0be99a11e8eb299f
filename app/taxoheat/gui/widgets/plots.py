"""Plot widgets that follow the window's theme."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QToolTip

from taxoheat.gui.widgets.theme import get_theme

CATEGORY_COLOURS = (
    "#4477aa",
    "#ee7733",
    "#228833",
    "#aa3377",
    "#33bbee",
    "#ccbb44",
    "#cc3311",
    "#009988",
    "#8866cc",
    "#996633",
)
"""Mostly from Paul Tol's colour-blind-safe sets."""
NO_CATEGORY_COLOUR = "#9aa2ad"
"""The colour of points that belong to no category."""
_HIT_RADIUS_PIXELS = 7  # around a point


class SelectionViewBox(pg.ViewBox):
    """A view box in which a left-button drag selects a rectangle and any other drag pans."""

    rectangle_selected = Signal(QRectF, bool)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton:
            self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))
        elif event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.rectangle_selected.emit(QRectF(*corners).normalized(), bool(event.modifiers()))
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def find_point_at(self, points: NDArray[Any], scene_position: QPointF) -> list[int]:
        """Return the index of the row of `points`, shape (n, 2), under `scene_position`, as a list of length 0 or 1."""
        if not len(points):
            return []
        target = self.mapSceneToView(scene_position)
        pixel_distances = np.hypot(*((points - (target.x(), target.y())) / self.viewPixelSize()).T)
        return [int(pixel_distances.argmin())] if pixel_distances.min() <= _HIT_RADIUS_PIXELS else []


def find_points_in_rectangle(points: NDArray[Any], rectangle: QRectF) -> list[int]:
    is_inside = (points >= (rectangle.left(), rectangle.top())) & (points <= (rectangle.right(), rectangle.bottom()))
    return np.flatnonzero(is_inside.all(axis=1)).tolist()


class ThemedPlot(pg.PlotWidget):
    def __init__(self, view_box: pg.ViewBox | None = None) -> None:
        super().__init__(viewBox=view_box, enableMenu=False)
        self.setMinimumHeight(5 * self.fontMetrics().height())
        margin = self.fontMetrics().height() / 2  # the axis titles and the top tick label extend beyond their axes
        self.plotItem.layout.setContentsMargins(margin, margin, 1, margin)
        for side in ("left", "bottom"):
            self.plotItem.getAxis(side).enableAutoSIPrefix(False)
        self._apply_theme()

    def show_tooltip(self, scene_position: QPointF, text: str) -> None:
        """Show `text` as a tooltip at `scene_position`."""
        QToolTip.showText(self.mapToGlobal(self.mapFromScene(scene_position)), text, self)

    def _apply_theme(self) -> None:
        theme = get_theme(self.palette())
        self.setBackground(theme.background)
        for side in ("left", "bottom"):
            self.plotItem.getAxis(side).setPen(theme.border)
            self.plotItem.getAxis(side).setTextPen(theme.muted_foreground)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and vars(self).get("plotItem"):
            self._apply_theme()
        super().changeEvent(event)
