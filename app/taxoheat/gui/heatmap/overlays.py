"""Painters for the overlays on the cells: outlines, values, the selection, a finding's two taxa and the cut line."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from taxoheat.core.arrays import Indices
from taxoheat.gui.heatmap.layers import Layer, get_layer_at, map_to_palette
from taxoheat.gui.heatmap.margins import ALIGN_CENTRE, clip_painter, draw_elided_text, map_heights_to_x
from taxoheat.gui.heatmap.regions import TICK_AREA_PIXELS, Regions
from taxoheat.gui.heatmap.scale import Colouring
from taxoheat.gui.heatmap.scene import FindingTaxon, Scene
from taxoheat.gui.widgets.theme import LIGHT_THEME, SELECTION_COLOUR, Theme
from taxoheat.model.taxonomy import Taxon

FILED_COLOUR, PROPOSED_COLOUR = "#ff9d42", "#8fe3ff"
_LUMINANCE_WEIGHTS = 0.3, 0.59, 0.11  # of red, green and blue
_MAX_SELECTION_BOX_COUNT = 12


def paint_outlines(painter: QPainter, regions: Regions, scene: Scene) -> None:
    bounds = regions.cells.adjusted(-2, -2, 2, 2)
    with clip_painter(painter, regions.cells):
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for strip, alpha in zip(reversed(scene.outlined_strips), (235, 130), strict=False):
            xs = np.clip(regions.columns.to_pixels(strip.edges), bounds.left(), bounds.right())
            ys = np.clip(regions.rows.to_pixels(strip.edges), bounds.top(), bounds.bottom())
            runs = np.flatnonzero((np.diff(xs) >= 6) & (np.diff(ys) >= 6) & (strip.colours > 0))
            painter.setPen(QPen(QColor(255, 255, 255, alpha), 1))
            painter.drawRects([QRectF(xs[run], ys[run], xs[run + 1] - xs[run], ys[run + 1] - ys[run]) for run in runs])


def _format_cell_value(distance: float, colouring: Colouring, extra_digits: int) -> str:
    """Format `distance` in about five characters plus `extra_digits`."""
    if not math.isfinite(distance):
        return "?" if math.isnan(distance) else "far"
    if colouring.as_identity:
        return f"{100 * (1 - distance):.{1 + extra_digits}f}" if distance else "100"
    if 0.001 <= distance < 1:
        return f"{distance:.{3 + extra_digits}f}"
    return f"{distance:.{3 + extra_digits if 1 <= distance < 1000 else 1 + extra_digits}g}"


def paint_cell_values(painter: QPainter, regions: Regions, scene: Scene, layers: Sequence[Layer]) -> None:
    """Paint the value of each visible cell, if the cells are large enough."""
    rows, columns, order = regions.rows, regions.columns, scene.ordering.order
    all_identities = all(layer.colouring.as_identity for layer in layers)
    font_size = regions.pitch / (2.75 if all_identities else 3.3)  # of text that would fill a cell
    if font_size < 0.64 * regions.line_height:
        return
    extra_digits = int(font_size >= regions.line_height)
    blocks = [layer.distances.get_block(order[rows.visible_slice], order[columns.visible_slice]) for layer in layers]
    palette_indices, colours = map_to_palette(layers, blocks, rows.visible_slice, columns.visible_slice)
    is_light = (colours @ _LUMINANCE_WEIGHTS > 120)[palette_indices].tolist()
    values = {layer: block.tolist() for layer, block in zip(layers, blocks, strict=True)}
    text_colours = QColor("white"), QColor(LIGHT_THEME.foreground)
    with clip_painter(painter, regions.cells):
        font = painter.font()
        font.setPixelSize(int(min(font_size, 0.82 * regions.line_height)))
        painter.setFont(font)
        for y, row in enumerate(range(rows.visible_slice.start, rows.visible_slice.stop)):
            for x, column in enumerate(range(columns.visible_slice.start, columns.visible_slice.stop)):
                layer = get_layer_at(layers, row, column)
                cell = QRectF(columns.to_pixel(column), rows.to_pixel(row), columns.pitch, rows.pitch)
                painter.setPen(text_colours[is_light[y][x]])
                painter.drawText(
                    cell, ALIGN_CENTRE, _format_cell_value(values[layer][y][x], layer.colouring, extra_digits)
                )


def _paint_boxes(painter: QPainter, boxes: Sequence[QRectF], pen: QPen, halo: QColor) -> None:
    """Outline `boxes` with `pen` over a `halo`, because no single colour contrasts with the whole colour scale."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for current_pen in (QPen(halo, pen.widthF() + 2), pen):
        current_pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(current_pen)
        painter.drawRects(boxes)


def paint_selection(painter: QPainter, regions: Regions, positions: Indices) -> None:
    """Outline the selected row `positions`. The lines run beside the rows, so that their cells remain visible."""
    left = regions.marks.left()
    cells = regions.cells
    bands = regions.rows.get_bands(positions, min_pixels=6)
    has_few_bands = len(bands) <= _MAX_SELECTION_BOX_COUNT
    with clip_painter(painter, cells.adjusted(left - cells.left(), 0, 0, 0)):
        width = (cells.right() if has_few_bands else cells.left()) - left - 1
        boxes = [QRectF(left, start, width, stop - start) for start, stop in bands]
        _paint_boxes(
            painter, boxes, QPen(QColor(SELECTION_COLOUR), 1), QColor(255, 255, 255, 150 if has_few_bands else 0)
        )
    ticks = QRectF(cells.left(), cells.top() - TICK_AREA_PIXELS, cells.width(), TICK_AREA_PIXELS - 1)
    for start, stop in regions.columns.get_bands(positions, min_pixels=3):
        painter.fillRect(QRectF(start, ticks.top(), stop - start, ticks.height()) & ticks, SELECTION_COLOUR)


def paint_finding_taxa(
    painter: QPainter, regions: Regions, finding_taxa: Sequence[FindingTaxon], position: int
) -> None:
    """Outline each taxon's squares on the diagonal, and tag the largest. Tags face away from the row at `position`."""
    tags = []
    with clip_painter(painter, regions.cells):
        for finding_taxon in finding_taxa:
            positions = np.sort(finding_taxon.positions)
            runs = np.split(positions, np.flatnonzero(np.diff(positions) * regions.pitch > regions.pitch + 3) + 1)
            squares = (_get_diagonal_square(regions, run[0], run[-1] + 1) for run in runs)
            boxes = [box for box in squares if box.intersects(regions.cells)]
            pen = QPen(QColor(PROPOSED_COLOUR if finding_taxon.is_proposed else FILED_COLOUR), 2)
            if finding_taxon.is_proposed:
                pen.setDashPattern([5, 2.5])
            _paint_boxes(painter, boxes, pen, QColor(LIGHT_THEME.foreground))
            if boxes:
                tags.append((max(boxes, key=QRectF.height), finding_taxon))
        occupied_rect = QRectF()
        tags.sort(key=lambda tag: tag[0].center().y())
        for index, (box, finding_taxon) in enumerate(tags):
            is_below = index > 0 or (len(tags) == 1 and box.center().y() > regions.rows.to_pixel(position))
            occupied_rect = _paint_tag(painter, regions, box, finding_taxon, is_below, occupied_rect)


def _get_diagonal_square(regions: Regions, start: float, stop: float) -> QRectF:
    """Return the diagonal square from `start` to `stop`, enlarged to be visible and clipped just outside the cells."""
    box = QRectF(
        *(QPointF(regions.columns.to_pixel(position), regions.rows.to_pixel(position)) for position in (start, stop))
    )
    padding = max(3, 12 - box.height()) / 2
    return box.adjusted(-padding, -padding, padding, padding) & regions.cells.adjusted(-5, -5, 5, 5)


def _paint_tag(
    painter: QPainter, regions: Regions, box: QRectF, finding_taxon: FindingTaxon, is_below: bool, occupied_rect: QRectF
) -> QRectF:
    text, cells = f"{finding_taxon.role}: {finding_taxon.taxon[-1]}", regions.cells.adjusted(2, 2, -2, -2)
    width, height = min(painter.fontMetrics().horizontalAdvance(text) + 12, cells.width()), regions.line_height + 3
    x, y = (box.right() - width + 1, box.bottom() + 3) if is_below else (box.left() - 1, box.top() - height - 3)
    x, y = max(cells.left(), min(x, cells.right() - width)), max(cells.top(), min(y, cells.bottom() - height))
    tag = QRectF(x, y, width, height)
    if tag.intersects(occupied_rect):
        tag.moveTop(
            occupied_rect.bottom() + 2
            if occupied_rect.bottom() + 2 + height <= cells.bottom()
            else occupied_rect.top() - height - 2
        )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(LIGHT_THEME.foreground))
    painter.setBrush(QColor(PROPOSED_COLOUR if finding_taxon.is_proposed else FILED_COLOUR))
    painter.drawRoundedRect(tag, 3, 3)
    draw_elided_text(painter, tag.adjusted(3, 0, -3, 0), text, ALIGN_CENTRE)
    return tag


def paint_cut(painter: QPainter, regions: Regions, scene: Scene, height: float, theme: Theme) -> None:
    x, top = round(float(map_heights_to_x(regions, scene, np.array(height)))), regions.tree.top()
    with clip_painter(painter, regions.tree.adjusted(-5, -8, 5, 0)):
        painter.setPen(QPen(QColor(theme.accent), 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x, top, x, regions.tree.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.accent))
        painter.drawPolygon([QPointF(x - 5, top - 6), QPointF(x + 5, top - 6), QPointF(x, top + 3)])


def paint_drop_target(painter: QPainter, regions: Regions, scene: Scene, taxon: Taxon, theme: Theme) -> None:
    """Outline `taxon`, the drop target of a dragged selection, in the row and column strips of its rank."""
    positions = scene.get_positions(scene.ordering.taxonomy.get_members(taxon))
    for (strip, row_rect), (_, column_rect) in zip(regions.row_strips, regions.column_strips, strict=True):
        if strip.taxa and len(strip.taxa[0]) == len(taxon):
            boxes = [
                QRectF(row_rect.left(), start, row_rect.width(), stop - start) & row_rect
                for start, stop in regions.rows.get_bands(positions, 4)
            ]
            boxes += [
                QRectF(start, column_rect.top(), stop - start, column_rect.height()) & column_rect
                for start, stop in regions.columns.get_bands(positions, 4)
            ]
            _paint_boxes(painter, boxes, QPen(QColor(theme.accent), 2), QColor(theme.background))
