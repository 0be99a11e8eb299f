"""The thumbnail of the whole matrix, with a box around the visible part."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from taxoheat.core.arrays import Indices
from taxoheat.gui.heatmap.layers import build_indexed_image, map_to_palette
from taxoheat.gui.heatmap.painting import Drawing
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.widgets.theme import Theme
from taxoheat.ordering.raster import sample_pixels


class Overview:
    def __init__(self) -> None:
        self._image = QImage()
        self._order: Indices | None = None
        self._cache_key: tuple[object, ...] = ()

    def paint(self, painter: QPainter, regions: Regions, drawing: Drawing, theme: Theme) -> None:
        rect, scene = regions.overview, drawing.scene
        if rect is None:
            return
        side, order = round(rect.width() * regions.pixel_ratio), scene.ordering.order
        if order is not self._order or (drawing.layers, side) != self._cache_key:
            values = [sample_pixels(layer.distances, order, order, 2 * side, 2 * side) for layer in drawing.layers]
            all_positions = slice(0, len(order))
            image = build_indexed_image(*map_to_palette(drawing.layers, values, all_positions, all_positions))
            smooth = Qt.TransformationMode.SmoothTransformation
            self._image = image.scaled(side, side, mode=smooth) if len(order) > side else image
            self._order, self._cache_key = order, (drawing.layers, side)
        painter.drawImage(rect, self._image)
        scale = rect.width() / len(scene)
        box = QRectF(
            *(
                rect.topLeft() + QPointF(x, y) * scale
                for x, y in zip(regions.columns.span, regions.rows.span, strict=True)
            )
        )
        if box.width() * box.height() < 0.999 * rect.width() ** 2:
            padding = max(0, 6 - min(box.width(), box.height())) / 2
            box.adjust(-padding, -padding, padding, padding)
            mask_path, mask_colour = QPainterPath(), QColor(theme.background)
            mask_path.addRect(rect)
            mask_path.addRect(box & rect)
            mask_colour.setAlpha(110)
            painter.fillPath(mask_path, mask_colour)
            painter.setPen(QPen(QColor(theme.foreground), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box)
