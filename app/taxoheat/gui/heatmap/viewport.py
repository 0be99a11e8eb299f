"""The part of the matrix that a window of a given size shows. Cells are square once they are large enough to see."""

import heapq
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QFontMetrics

from taxoheat.gui.heatmap.regions import MIN_NAMED_RUN_LINES, AxisSpan, MarginSizes, Regions, measure_text_width
from taxoheat.gui.heatmap.scene import Scene

_MIN_VISIBLE_ROW_COUNT = 4


@dataclass(frozen=True)
class ViewPosition:
    """The first visible row and column, and the pixels per cell. A `pitch` of 0 shows the whole matrix."""

    top: float = 0.0
    left: float = 0.0
    pitch: float = 0.0


class Viewport:
    """Computes the regions of `scene` within the rectangle `area` for any view position."""

    def __init__(self, area: QRectF, scene: Scene, metrics: QFontMetrics, pixel_ratio: float) -> None:
        self._area, self._scene, self._metrics = area, scene, metrics
        line_height = metrics.height()
        self._min_label_pitch = line_height - 3  # pixels per row
        self._max_label_width = measure_text_width(metrics, scene.long_labels)
        margin_scale = float(
            np.interp(area.width() / line_height, [0, 50, 75, 130], [0, 1, 1, 1.6])
        )  # grows with the window
        tree_width = min(area.width() * 0.08, 9 * line_height) * margin_scale * (1 if scene.cut_height is None else 1.6)
        names_width = max(round(8 * line_height * margin_scale), line_height + 2)
        self._unlabelled_sizes = MarginSizes(
            line_height, pixel_ratio, max(round(tree_width), 1), names_width, has_overview=True
        )
        labels_width = self._compute_labels_width(round(11 * line_height * margin_scale))
        self._labelled_sizes = replace(
            self._unlabelled_sizes, labels_width=labels_width, labels_height=self._compute_labels_height(labels_width)
        )

    def _compute_labels_width(self, default_width: int) -> int:
        """Return over `default_width` if a small matrix leaves space, or less if that lets all rows be labelled."""
        line_height = self._unlabelled_sizes.line_height
        row_count = len(self._scene)
        width = self._get_available_size(self._unlabelled_sizes).width()
        unused_width = int(width - max(row_count * line_height, 0.6 * width))
        if unused_width > default_width:
            return min(unused_width, self._max_label_width)
        max_width = int(width - row_count * self._min_label_pitch)
        return min(default_width, self._max_label_width, max_width if max_width >= 4 * line_height else default_width)

    def _compute_labels_height(self, labels_width: int) -> int:
        """Return the height of the column labels: the space below a small matrix, or else 0 unless the window
        is tall.
        """
        line_height, available_size = (
            self._unlabelled_sizes.line_height,
            self._get_available_size(self._unlabelled_sizes),
        )
        default_height = min(8 * line_height, self._max_label_width)
        is_small = available_size.width() - len(self._scene) * self._min_label_pitch >= labels_width
        unused_height = int(available_size.height() - available_size.width() + labels_width) if is_small else 0
        if unused_height >= default_height:
            return min(unused_height, labels_width)
        return default_height if self._area.height() >= 52 * line_height else 0

    def _get_available_size(self, sizes: MarginSizes) -> QSizeF:
        return self._area.marginsRemoved(sizes.compute_margins(self._scene)).size().expandedTo(QSizeF(20, 20))

    def compute_fitting_pitch(self, row_count: float) -> float:
        """Return the maximum pitch at which `row_count` rows and columns are visible."""
        labelled_pitch, unlabelled_pitch = (
            min(size.width(), size.height()) / row_count
            for size in map(self._get_available_size, (self._labelled_sizes, self._unlabelled_sizes))
        )
        return (
            labelled_pitch
            if labelled_pitch >= self._min_label_pitch
            else min(unlabelled_pitch, self._min_label_pitch - 0.01)
        )

    def compute_regions(self, view_position: ViewPosition) -> Regions:
        row_count = len(self._scene)
        pitch = self._clip_pitch(view_position.pitch)
        sizes = self._labelled_sizes if pitch >= self._min_label_pitch else self._unlabelled_sizes
        available_size = self._get_available_size(sizes)
        stretch = float(np.interp(pitch, [1, 4], [1.5, 1]))  # stretching fills the window better when zoomed out
        width, height = (
            min(length, round(row_count * pitch * stretch))
            for length in (available_size.width(), available_size.height())
        )

        def get_visible_span(start: float, length: float) -> AxisSpan:
            visible_count = row_count if length >= row_count * pitch - 0.5 else length / pitch
            start = max(0.0, min(start, row_count - visible_count))
            return start, start + visible_count

        sizes = self._expand_margins(sizes, pitch, available_size.width() - width, available_size.height() - height)
        corner = self._area.marginsRemoved(sizes.compute_margins(self._scene)).topLeft()
        cells = QRectF(corner, QSizeF(width, height))
        return sizes.compute_regions(
            self._scene, cells, get_visible_span(view_position.top, height), get_visible_span(view_position.left, width)
        )

    def _expand_margins(
        self, sizes: MarginSizes, pitch: float, unused_width: float, unused_height: float
    ) -> MarginSizes:
        """Distribute `unused_width` and `unused_height` to the names and labels that would be elided."""
        if sizes.labels_height:
            sizes = replace(sizes, labels_height=min(sizes.labels_height + int(unused_height), self._max_label_width))
        if unused_width < 1:
            return sizes
        strip = self._scene.choose_named_strip(MIN_NAMED_RUN_LINES * sizes.line_height / pitch)
        names_width = measure_text_width(self._metrics, heapq.nlargest(8, strip.names, key=len))
        names_deficit = max(names_width - sizes.names_width, 0)
        labels_deficit = self._max_label_width - sizes.labels_width if sizes.labels_width else 0
        fraction = min(1.0, unused_width / max(names_deficit + labels_deficit, 1))
        return replace(
            sizes,
            names_width=sizes.names_width + int(fraction * names_deficit),
            labels_width=sizes.labels_width + int(fraction * labels_deficit),
        )

    def _clip_pitch(self, pitch: float) -> float:
        return max(
            self.compute_fitting_pitch(len(self._scene)), min(pitch, self.compute_fitting_pitch(_MIN_VISIBLE_ROW_COUNT))
        )

    def compute_view_position(
        self, pitch: float, row: float, column: float, y_fraction: float = 0.5, x_fraction: float = 0.5
    ) -> ViewPosition:
        """Return the view position that puts (`row`, `column`) at `y_fraction` and `x_fraction` of the view."""
        if pitch <= self.compute_fitting_pitch(len(self._scene)) * 1.001:
            return ViewPosition()
        regions = self.compute_regions(ViewPosition(pitch=pitch))
        return ViewPosition(
            row - y_fraction * regions.rows.span[1],
            column - x_fraction * regions.columns.span[1],
            self._clip_pitch(pitch),
        )
