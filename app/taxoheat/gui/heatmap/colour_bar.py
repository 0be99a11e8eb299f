"""The colour bars, each with a histogram of the distances. Distance 0 is at the bottom."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from taxoheat.gui.heatmap.layers import PALETTES, Layer, build_indexed_image
from taxoheat.gui.heatmap.margins import ALIGN_RIGHT, draw_elided_text
from taxoheat.gui.heatmap.regions import PADDING_PIXELS, Regions
from taxoheat.gui.heatmap.scale import UNKNOWN_COLOUR_INDEX, Colouring
from taxoheat.gui.widgets.theme import Theme
from taxoheat.model.thresholds import to_distance
from taxoheat.workflows.views.distance_histogram import DistanceHistogram

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def compute_bar_rects(regions: Regions, layer_count: int) -> list[QRectF]:
    """Return each layer's bar rectangle, including tick labels. With two layers, the upper triangle's is on top.

    Two bars also leave space for a heading each.
    """
    bar, line_height = regions.colour_bar, regions.line_height
    if layer_count == 1:
        return [bar]
    heading_height, spacing = 1.3 * line_height, 3.8 * line_height
    height = max((bar.height() - 2 * heading_height - spacing) / 2, line_height)
    upper = QRectF(bar.left(), bar.top() + heading_height, bar.width(), height)
    return [upper.translated(0, height + spacing + heading_height), upper]


def get_ramp_rect(bar: QRectF, line_height: int) -> QRectF:
    """Return the part of `bar` that holds the colour ramp and the histogram, without the tick labels."""
    return bar.adjusted(2.2 * line_height, 0, 0, 0)


def _compute_ticks(max_value: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10(max_value / 4))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if max_value / (unit * multiple) <= 7)
    return [step * index for index in range(int(max_value / step) + 1)]


def _choose_tick_unit(max_value: float, colouring: Colouring) -> tuple[float, str]:
    """Return the unit of the tick labels and the bar's title. A tick label has at most five characters."""
    power = math.floor(math.log10(max_value))
    if colouring.as_identity or -2 <= power <= 3:
        return 1, colouring.title
    return 10.0**power, f"{colouring.title} / 10{str(power).translate(_SUPERSCRIPTS)}"


def paint_colour_bars(painter: QPainter, regions: Regions, layers: Sequence[Layer], theme: Theme) -> None:
    for index, bar in enumerate(compute_bar_rects(regions, len(layers))):
        _paint_colour_bar(painter, bar, regions.line_height, layers[index], PALETTES[index], theme)
        if len(layers) > 1:
            _paint_heading(painter, bar, regions.line_height, layers[index].marker, index > 0, theme)


def _paint_heading(painter: QPainter, bar: QRectF, line_height: int, marker: str, is_upper: bool, theme: Theme) -> None:
    """Paint an icon of the layer's triangle, followed by the name `marker`."""
    rect = QRectF(bar.left(), bar.top() - 1.6 * line_height, bar.width() + PADDING_PIXELS, line_height)
    box = QRectF(rect.left(), rect.top() + 0.2 * line_height, 0.65 * line_height, 0.65 * line_height)
    painter.setPen(QColor(theme.foreground))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
    painter.setBrush(QColor(theme.foreground))
    painter.drawPolygon([box.topLeft(), box.topRight() if is_upper else box.bottomLeft(), box.bottomRight()])
    draw_elided_text(painter, rect.adjusted(line_height, 0, 0, 0), marker)


def _paint_colour_bar(
    painter: QPainter, bar: QRectF, line_height: int, layer: Layer, colours: NDArray[np.uint8], theme: Theme
) -> None:
    histogram, colouring = layer.histogram, layer.colouring
    unit, title = _choose_tick_unit(histogram.max_distance, colouring)
    rect = get_ramp_rect(bar, line_height)
    ramp = QRectF(rect.left(), rect.top(), 0.7 * line_height, rect.height())
    distances = np.linspace(histogram.max_distance, 0, 1024, dtype=np.float32)
    painter.drawImage(ramp, build_indexed_image(colouring.to_palette_indices(distances[:, None]), colours))
    _paint_histogram(painter, rect.adjusted(ramp.width() + 2, 0, 0, 0), histogram, theme)

    thresholds = [
        (to_distance(identity), rank)
        for rank, identity in colouring.bands
        if to_distance(identity) <= histogram.max_distance
    ]
    max_label_y = math.inf  # the largest y at which the next tick label fits
    for tick, rank in (
        [(0.0, ""), *thresholds] if thresholds else [(tick, "") for tick in _compute_ticks(histogram.max_distance)]
    ):
        y = rect.bottom() - tick / histogram.max_distance * rect.height()
        if rank:
            painter.fillRect(QRectF(ramp.right(), y - 0.5, rect.right() - ramp.right(), 1), theme.muted_foreground)
        if y <= max_label_y:
            max_label_y = y - 0.8 * line_height
            painter.setPen(QColor(theme.muted_foreground))
            label_rect = QRectF(rect.left() - 3 * line_height - 3, y - line_height / 2, 3 * line_height, line_height)
            draw_elided_text(painter, label_rect, colouring.format_number(tick / unit), ALIGN_RIGHT)
            painter.setPen(QColor(theme.foreground))
            draw_elided_text(
                painter, QRectF(ramp.right() + 2, y, rect.right() - ramp.right() + PADDING_PIXELS, line_height), rank
            )
    painter.setPen(QColor(theme.muted_foreground))
    title_rect = QRectF(bar.left() - 4, rect.bottom() + 0.7 * line_height, bar.width() + 4, line_height)
    draw_elided_text(painter, title_rect.adjusted(-8, 0, 0, 0), title, ALIGN_RIGHT)
    if histogram.has_unknown:
        title_rect.translate(0, line_height + 2)
        left = title_rect.right() - painter.fontMetrics().horizontalAdvance("unknown") - line_height + 2
        painter.fillRect(
            QRectF(left, title_rect.top() + 3, line_height - 6, line_height - 6),
            QColor(*colours[UNKNOWN_COLOUR_INDEX].tolist()),
        )
        draw_elided_text(painter, title_rect, "unknown", ALIGN_RIGHT)


def _paint_histogram(painter: QPainter, rect: QRectF, histogram: DistanceHistogram, theme: Theme) -> None:
    """Paint `histogram` as one polygon, because adjacent bars show seams in a vector figure."""
    xs = rect.left() + np.sqrt(histogram.counts / histogram.counts.max(initial=1)) * rect.width()
    ys = np.linspace(rect.bottom(), rect.top(), len(xs) + 1)
    corners = np.column_stack([np.pad(xs.repeat(2), 1, constant_values=rect.left()), ys.repeat(2)])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.border))
    painter.drawPolygon([QPointF(*corner) for corner in corners.tolist()])
