"""Painters for the margins: strips, dendrogram, marks and labels.

Each paints only what is visible and large enough to see, so its cost scales with pixels and not with entries.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, cycle, pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from taxoheat.core.arrays import Indices
from taxoheat.gui.heatmap.latin_names import abbreviate_genus
from taxoheat.gui.heatmap.regions import MIN_NAMED_RUN_LINES, Axis, Regions
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.strips import Strip
from taxoheat.gui.widgets.theme import LIGHT_THEME, Theme
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.nomenclature.scientific_name import Span

ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ALIGN_CENTRE = Qt.AlignmentFlag.AlignCenter
_SINGLE_LINE_FLAGS = Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
_MIN_CLADE_PIXELS = 5  # a smaller clade is drawn as one line


@contextmanager
def clip_painter(painter: QPainter, rect: QRectF) -> Iterator[None]:
    painter.save()
    painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
    try:
        yield
    finally:
        painter.restore()


def replace_unprintable(text: str) -> str:
    """Replace the unprintable characters in `text` with spaces. A control character makes an SVG file invalid."""
    return text if text.isprintable() else "".join(character if character.isprintable() else " " for character in text)


def draw_elided_text(
    painter: QPainter, rect: QRectF, text: str, align: Qt.AlignmentFlag = ALIGN_LEFT, italic_spans: Sequence[Span] = ()
) -> None:
    """Draw `text` on one line, elided to fit `rect`. The ascending `italic_spans` are in italics."""
    text = replace_unprintable(text)
    elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()))
    if not text or (elided != text and len(elided) <= 3):
        return
    if not italic_spans:
        painter.drawText(rect, align | _SINGLE_LINE_FLAGS, elided)
        return
    regular_font, italic_font = painter.font(), painter.font()
    italic_font.setItalic(True)
    bounds = pairwise([0, *chain.from_iterable(italic_spans), len(elided)])
    pieces = [
        (elided[start:end], font)
        for (start, end), font in zip(bounds, cycle((regular_font, italic_font)), strict=False)
    ]
    widths = [QFontMetricsF(font).horizontalAdvance(piece) for piece, font in pieces]
    unused_width = rect.width() - sum(widths)
    left = {ALIGN_LEFT: 0, ALIGN_CENTRE: unused_width / 2, ALIGN_RIGHT: unused_width}[align]
    for (piece, font), width in zip(pieces, widths, strict=True):
        painter.setFont(font)  # the last piece is regular, which restores the painter's font
        painter.drawText(rect.adjusted(left, 0, 0, 0), ALIGN_LEFT | _SINGLE_LINE_FLAGS, piece)
        left += width


@contextmanager
def rotate_painter(painter: QPainter, rect: QRectF) -> Iterator[QRectF]:
    """Rotate `painter` so that text runs upward, and yield `rect` in the rotated coordinates."""
    with clip_painter(painter, rect):
        painter.rotate(-90)
        yield QRectF(-rect.bottom(), rect.left(), rect.height(), rect.width())


def paint_margins(painter: QPainter, regions: Regions, scene: Scene, theme: Theme, selected_positions: Indices) -> None:
    """Paint the strips, the dendrogram, the marks and the labels."""
    for strip, rect in regions.row_strips:
        _paint_strip(painter, rect, strip, regions, scene, theme, is_vertical=True)
    for strip, rect in regions.column_strips:
        _paint_strip(painter, rect, strip, regions, scene, theme, is_vertical=False)
        painter.setPen(QColor(theme.muted_foreground))
        draw_elided_text(
            painter,
            QRectF(regions.tree.left(), rect.top(), rect.left() - regions.tree.left() - 6, rect.height()),
            strip.title,
            ALIGN_RIGHT,
        )
    _paint_dendrogram(painter, regions, scene, theme)
    with clip_painter(painter, regions.marks):
        for _, colour, marked_positions in scene.marks:
            for start, stop in regions.rows.get_bands(marked_positions, min_pixels=2):
                painter.fillRect(
                    QRectF(regions.marks.left() + 1, start, regions.marks.width() - 2, stop - start), colour
                )
    if regions.row_labels:
        with clip_painter(painter, regions.row_labels):
            _paint_labels(painter, regions.row_labels, regions.rows, scene, theme, selected_positions, ALIGN_LEFT)
    if regions.column_labels:
        with rotate_painter(painter, regions.column_labels) as rect:
            _paint_labels(painter, rect, regions.columns, scene, theme, selected_positions, ALIGN_RIGHT)


def _find_visible_runs(strip: Strip, axis: Axis, min_pixels: float) -> list[tuple[int, float, float]]:
    """Return the index, first pixel and last pixel of each run that has at least `min_pixels` visible."""
    edges = np.clip(axis.to_pixels(strip.edges), axis.origin, axis.origin + axis.length)
    return [(run, edges[run], edges[run + 1]) for run in np.flatnonzero(np.diff(edges) >= min_pixels).tolist()]


def _paint_strip(
    painter: QPainter, rect: QRectF, strip: Strip, regions: Regions, scene: Scene, theme: Theme, is_vertical: bool
) -> None:
    axis, line_height = regions.rows if is_vertical else regions.columns, regions.line_height
    pixel_count = int(axis.length * regions.pixel_ratio)
    positions = axis.to_position(axis.origin + (np.arange(pixel_count) + 0.5) * axis.length / pixel_count)
    colours = strip.colours[np.clip(np.searchsorted(strip.edges, positions, "right") - 1, 0, len(strip.colours) - 1)]
    colours[colours == 0] = QColor(theme.panel_background).rgb()
    width, height = (1, pixel_count) if is_vertical else (pixel_count, 1)
    painter.drawImage(rect, QImage(colours.data, width, height, QImage.Format.Format_RGB32).copy())
    has_horizontal_names = is_vertical and rect.width() > 3 * line_height
    with (rotate_painter if is_vertical and not has_horizontal_names else clip_painter)(painter, rect):
        painter.setPen(LIGHT_THEME.foreground)  # the strips are pale in either theme
        if has_horizontal_names:
            _paint_horizontal_names(painter, rect, strip, axis, line_height, theme)
            return
        for run, start, stop in _find_visible_runs(strip, axis, line_height):
            corner = (-stop, rect.left()) if is_vertical else (start, rect.top())
            text_rect = QRectF(*corner, stop - start, min(rect.width(), rect.height()))
            is_truncated = painter.fontMetrics().horizontalAdvance(strip.names[run]) > 1.4 * text_rect.width()
            if not (is_truncated and scene.is_figure):  # on screen, hovering shows the full name
                draw_elided_text(
                    painter,
                    text_rect.adjusted(2, 0, -2, 0),
                    strip.names[run],
                    ALIGN_CENTRE,
                    strip.get_italic_spans(run),
                )


def _paint_horizontal_names(
    painter: QPainter, rect: QRectF, strip: Strip, axis: Axis, line_height: int, theme: Theme
) -> None:
    """Paint run names, longest run first. A name may extend slightly beyond its run if it overlaps no other name."""
    is_free = np.ones(int(axis.length) + 1, bool)
    for run, start, stop in sorted(
        _find_visible_runs(strip, axis, MIN_NAMED_RUN_LINES * line_height), key=lambda span: span[1] - span[2]
    ):
        top = int(max(0, min((start + stop - line_height) / 2 - axis.origin, axis.length - line_height)))
        if is_free[top + 2 : top + line_height - 2].all():
            is_free[top + 1 : top + line_height - 1] = False
            name = strip.names[run]
            if name or stop - start >= line_height:
                painter.setPen(LIGHT_THEME.foreground if name else theme.muted_foreground)
                text_rect = QRectF(rect.left() + 4, axis.origin + top, rect.width() - 6, line_height)
                draw_elided_text(
                    painter, text_rect, name or f"(no {strip.title})", italic_spans=strip.get_italic_spans(run)
                )


def _paint_dendrogram(painter: QPainter, regions: Regions, scene: Scene, theme: Theme) -> None:
    tree, rect = scene.tree, regions.tree
    if tree is None:
        return
    segments = _compute_tree_segments(regions, scene, tree)
    segments[:, 1::2] = np.clip(segments[:, 1::2], rect.top() - 2, rect.bottom() + 2)
    device_segments = _deduplicate_segments(np.rint(segments * regions.pixel_ratio).astype(np.int64))
    with clip_painter(painter, rect.adjusted(-1, 0, 0, 0)):
        colour = theme.muted_foreground if tree is scene.ordering.tree else theme.border
        painter.setPen(QPen(QColor(colour), max(0.6, 1 / regions.pixel_ratio)))
        painter.drawLines([QLineF(*segment) for segment in (device_segments / regions.pixel_ratio).tolist()])


def _compute_tree_segments(regions: Regions, scene: Scene, tree: Dendrogram) -> NDArray[np.float64]:
    """Return the (segments, 4) end points x1, y1, x2, y2, in pixels, of the lines of the visible clades."""
    shape = tree.shape
    axis = regions.rows
    leaf_count = len(tree)
    first, last = shape.first[leaf_count:], shape.last[leaf_count:]
    in_view = (last >= axis.visible_slice.start) & (first < axis.visible_slice.stop)
    is_expanded = in_view & (last - first >= math.ceil(_MIN_CLADE_PIXELS / axis.pitch) - 1)
    merges = np.flatnonzero(is_expanded)
    children = shape.children[merges]
    xs = map_heights_to_x(regions, scene, shape.heights[leaf_count + merges])
    ys = axis.to_pixels(shape.centres[children])
    is_drawn = (children >= leaf_count) & is_expanded[np.maximum(children - leaf_count, 0)]
    ends = np.where(is_drawn, map_heights_to_x(regions, scene, shape.heights[children]), regions.tree.right())
    verticals = np.column_stack([xs, ys[:, 0], xs, ys[:, 1]])
    branches = [np.column_stack([xs, ys[:, side], ends[:, side], ys[:, side]]) for side in (0, 1)]
    return np.concatenate([verticals, *branches])


def _deduplicate_segments(segments: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the unique rows of (n, 4) `segments`, as many merges share a pixel.

    One 64-bit key sorts faster than four.
    """
    keys = np.unique(np.clip(segments, 0, 0xFFFF).astype(np.uint16).view(np.uint64))
    return keys.view(np.uint16).reshape(-1, 4).astype(np.int64)


def map_heights_to_x(regions: Regions, scene: Scene, heights: np.ndarray) -> np.ndarray:
    return regions.tree.right() - np.minimum(heights / scene.tree_height, 1) * regions.tree.width()


def map_x_to_height(regions: Regions, scene: Scene, x: float) -> float:
    return min(max((regions.tree.right() - x) / regions.tree.width(), 0), 1) * scene.tree_height


def _paint_labels(
    painter: QPainter,
    rect: QRectF,
    axis: Axis,
    scene: Scene,
    theme: Theme,
    selected_positions: Indices,
    align: Qt.AlignmentFlag,
) -> None:
    for start, stop in axis.get_bands(selected_positions, min_pixels=1):
        painter.fillRect(QRectF(rect.left(), start, rect.width(), stop - start), theme.highlight)
    entries = scene.ordering.order[axis.visible_slice].tolist()
    labels = [scene.dataset.entries.format_label(entry) for entry in entries]
    should_abbreviate = painter.fontMetrics().horizontalAdvance(max(labels, key=len)) > rect.width() - 4
    for position, (entry, label) in enumerate(zip(entries, labels, strict=True), axis.visible_slice.start):
        text = abbreviate_genus(label, scene.genera) if should_abbreviate else label
        painter.setPen(QColor(theme.muted_foreground if scene.excluded[entry] else theme.foreground))
        draw_elided_text(
            painter,
            QRectF(rect.left() + 2, axis.to_pixel(position), rect.width() - 4, axis.pitch),
            text,
            align,
            scene.find_italic_spans(label, text),
        )
