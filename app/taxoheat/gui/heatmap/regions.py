"""The rectangles of a heatmap's parts, and the mapping between row positions and pixels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QFontMetrics

from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.strips import Strip

type AxisSpan = tuple[float, float]
PADDING_PIXELS = 6
MIN_NAMED_RUN_LINES = 0.55  # minimum height of a run that gets a horizontal name, in line heights
TICK_AREA_PIXELS = 5  # gap between the column strips and the cells


def measure_text_width(metrics: QFontMetrics, texts: Iterable[str]) -> int:
    """Return the width in pixels of a margin in which none of `texts` is elided."""
    return max(map(metrics.horizontalAdvance, texts), default=0) + 14


@dataclass(frozen=True)
class Axis:
    """The visible range of positions (`span`), and the range of pixels (`origin`, `length`) that it maps to."""

    span: AxisSpan
    origin: float
    length: float
    row_count: int

    @property
    def pitch(self) -> float:
        """Pixels per row."""
        return self.length / (self.span[1] - self.span[0])

    @property
    def visible_slice(self) -> slice:
        """The rows that are at least partly visible."""
        return slice(max(0, math.floor(self.span[0] + 1e-6)), min(self.row_count, math.ceil(self.span[1] - 1e-6)))

    def to_pixel(self, position: float) -> float:
        return self.origin + (position - self.span[0]) * self.pitch

    def to_pixels(self, positions: NDArray[np.number]) -> NDArray[np.float64]:
        return self.origin + (positions.astype(np.float64) - self.span[0]) * self.pitch

    def to_position[PixelValues: (float, NDArray[np.float64])](self, pixel: PixelValues) -> PixelValues:
        return self.span[0] + (pixel - self.origin) / self.pitch

    def get_bands(self, positions: NDArray[np.intp], min_pixels: float) -> list[AxisSpan]:
        """Return the pixel ranges of the visible rows in `positions`, at least `min_pixels` high, with adjacent ranges
        merged.
        """
        positions = np.sort(positions[(positions >= self.visible_slice.start) & (positions < self.visible_slice.stop)])
        if not len(positions):
            return []
        centres, half_height = self.to_pixels(positions + 0.5), max(self.pitch, min_pixels) / 2
        breaks = np.flatnonzero(np.diff(centres) > 2 * half_height + 0.01)
        starts, stops = centres[np.append(0, breaks + 1)] - half_height, centres[np.append(breaks, -1)] + half_height
        return list(zip(starts.tolist(), stops.tolist(), strict=True))

    def get_row_at(self, pixel: float) -> int:
        return max(0, min(self.row_count - 1, int(self.to_position(pixel))))


@dataclass(frozen=True)
class Regions:
    """The two axes, and the rectangle of each part of a heatmap."""

    rows: Axis
    columns: Axis
    cells: QRectF
    tree: QRectF
    row_strips: list[tuple[Strip, QRectF]]
    column_strips: list[tuple[Strip, QRectF]]
    marks: QRectF
    row_labels: QRectF | None
    column_labels: QRectF | None  # the column labels
    overview: QRectF | None
    colour_bar: QRectF
    line_height: int  # in pixels
    pixel_ratio: float  # device pixels per logical pixel

    @property
    def pitch(self) -> float:
        """Pixels per cell. Only a fully visible axis may be stretched to a larger pitch."""
        return min(self.rows.pitch, self.columns.pitch)


@dataclass(frozen=True)
class MarginSizes:
    """The sizes of the margins in pixels. They derive from `line_height`, so they scale with the font and the
    screen.
    """

    line_height: int
    pixel_ratio: float
    tree_width: int
    names_width: int  # of the one strip that has horizontal names
    labels_width: int = 0
    labels_height: int = 0
    has_overview: bool = False

    @property
    def colour_bar_width(self) -> int:
        return round(6.9 * self.line_height)

    def compute_margins(self, scene: Scene) -> QMarginsF:
        """Return the margins around the cells."""
        left = (
            PADDING_PIXELS
            + self.tree_width
            + 2
            + self.names_width
            + (self.line_height + 2) * (len(scene.strips) - 1)
            + self.line_height // 2
            + 3
        )
        top = PADDING_PIXELS + (self.line_height + 2) * len(scene.strips) + TICK_AREA_PIXELS
        return QMarginsF(
            left, top, self.labels_width + self.colour_bar_width + PADDING_PIXELS, self.labels_height + PADDING_PIXELS
        )

    def compute_regions(self, scene: Scene, cells: QRectF, rows: AxisSpan, columns: AxisSpan) -> Regions:
        """Return the regions around the rectangle `cells`, which shows the position ranges `rows` and `columns`."""
        line_height = self.line_height
        strip_width = self.line_height + 2
        top = cells.top()
        height = cells.height()
        outer = cells.marginsAdded(self.compute_margins(scene)).adjusted(
            PADDING_PIXELS, PADDING_PIXELS, -PADDING_PIXELS, -PADDING_PIXELS
        )
        x = outer.left() + self.tree_width + 2
        row_strips = []
        named_strip = scene.choose_named_strip(MIN_NAMED_RUN_LINES * line_height * (rows[1] - rows[0]) / height)
        for strip in scene.strips:
            width = self.names_width if strip is named_strip else strip_width
            row_strips.append((strip, QRectF(x, top, width - 1, height)))
            x += width
        overview_size = self.colour_bar_width - 12
        overview = (
            QRectF(outer.right() - overview_size, outer.top(), overview_size, overview_size)
            if self.has_overview
            else None
        )
        bar_top = (overview.bottom() + line_height / 2 if overview else top) + line_height / 2
        bar_bottom = max(cells.bottom(), min(outer.bottom(), bar_top + 20 * line_height)) - 3 * line_height
        return Regions(
            rows=Axis(rows, top, height, len(scene)),
            columns=Axis(columns, cells.left(), cells.width(), len(scene)),
            cells=cells,
            tree=QRectF(outer.left(), top, self.tree_width, height),
            row_strips=row_strips,
            column_strips=[
                (strip, QRectF(cells.left(), outer.top() + strip_width * index, cells.width(), strip_width - 1))
                for index, strip in enumerate(scene.strips)
            ],
            marks=QRectF(x, top, cells.left() - x - 1, height),
            row_labels=QRectF(cells.right() + 4, top, self.labels_width - 4, height) if self.labels_width else None,
            column_labels=QRectF(cells.left(), cells.bottom() + 4, cells.width(), self.labels_height - 4)
            if self.labels_height
            else None,
            overview=overview,
            colour_bar=QRectF(
                outer.right() - overview_size, bar_top, overview_size, max(bar_bottom - bar_top, 3 * line_height)
            ),
            line_height=line_height,
            pixel_ratio=self.pixel_ratio,
        )
