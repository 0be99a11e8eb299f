"""The two handles on a colour bar that set its limits."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal

from taxoheat.gui.heatmap.layers import Layer
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.gui.widgets.theme import Theme


class LimitHandles(pg.ViewBox):
    """Coordinates are fractions of the bar, independent of the distance unit.

    `dragged` emits the two limits as distances.
    """

    dragged = Signal(float, float)

    def __init__(self) -> None:
        super().__init__(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.setRange(xRange=(0, 1), yRange=(0, 1))
        self.setFlag(self.GraphicsItemFlag.ItemClipsChildrenToShape, False)
        transparent_brush = pg.mkBrush(0, 0, 0, 0)
        self.region = pg.LinearRegionItem(
            (0, 1), "horizontal", transparent_brush, hoverBrush=transparent_brush, bounds=(0, 1)
        )
        for line in self.region.lines:
            line.setCursor(Qt.CursorShape.SizeVerCursor)
            line.addMarker("<|>", 0.85, 7)
        self.addItem(self.region, ignoreBounds=True)
        self.hide()
        self._max_distance = 1.0
        self._update_guard = ReentrancyGuard()
        self.region.sigRegionChanged.connect(self._on_region_changed)

    def update_geometry(self, ramp: QRectF, layer: Layer) -> None:
        self._max_distance = layer.histogram.max_distance
        with self._update_guard.activate():
            self.setGeometry(ramp)
            if not any(item.moving for item in (self.region, *self.region.lines)):
                self.region.setRegion([limit / self._max_distance for limit in layer.colouring.limits])
        self.setVisible(not layer.colouring.bands)

    def apply_theme(self, theme: Theme) -> None:
        for line in self.region.lines:
            line.setPen(theme.foreground, width=1.5)
            line.setHoverPen(theme.accent, width=3)

    def _on_region_changed(self) -> None:
        if not self._update_guard.is_active:
            low, high = self.region.getRegion()
            self.dragged.emit(low * self._max_distance, max(high, low + 0.001) * self._max_distance)
