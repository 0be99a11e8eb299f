"""One view of a tree, in pixels. It paints only what is large enough to see, so its cost scales with pixels,
not tips.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from taxoheat.core.arrays import Float64Array, Indices, Mask
from taxoheat.core.plurals import format_count
from taxoheat.gui.panels.labels import format_label_with_taxon
from taxoheat.gui.widgets.text import elide_text, get_short_name
from taxoheat.gui.widgets.theme import SELECTION_COLOUR, Theme, hash_to_colour_index
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.phylogeny import Tree
from taxoheat.model.taxonomy import Taxon
from taxoheat.workflows.views.clade_layout import CladeLayout

# The hues of the heatmap's strips, saturated enough for a thin line in either theme.
_COLOURS = ("#3b84d1", "#e0672f", "#1fa374", "#c9a100", "#9a68cf", "#7f9f1f", "#d9708f", "#27a9cf", "#a17d48")
_STRIP_WIDTH, _MARGIN, _MAX_SCALE_BAR_WIDTH = 9, 8, 70
_NARROW_WIDTH_LINES = 28  # in line heights; a narrower view puts the taxon names in the tip labels
_MIN_SUPPORT_PERCENT = 50  # lower supports are not labelled


def _assign_colours(taxa: list[Taxon], ordered_codes: list[int]) -> list[int]:
    """Return a colour index per taxon: a hash of its name, as in the heatmap, unless an adjacent taxon has that
    colour.
    """
    adjacent_codes = defaultdict(list)
    for previous_code, next_code in pairwise(ordered_codes):
        adjacent_codes[previous_code].append(next_code)
        adjacent_codes[next_code].append(previous_code)
    colour_indices = [-1] * len(taxa)
    for code in dict.fromkeys(ordered_codes):
        hashed_index, used_indices = (
            hash_to_colour_index(taxa[code][-1], len(_COLOURS)),
            {colour_indices[adjacent_code] for adjacent_code in adjacent_codes[code]},
        )
        candidates = ((hashed_index - step) % len(_COLOURS) for step in range(len(_COLOURS)))
        colour_indices[code] = next((index for index in candidates if index not in used_indices), hashed_index)
    return colour_indices


class TreeGeometry(CladeLayout):
    """A clade layout with the colour and the label of each node."""

    def __init__(
        self, tree: Tree, dataset: Dataset, curation: Curation, rank: int, collapse_taxa: bool, toggled_nodes: set[int]
    ) -> None:
        super().__init__(tree, curation, rank, collapse_taxa, toggled_nodes)
        self.dataset = dataset
        colour_indices = _assign_colours(self.taxa, self.codes[self.clade_roots].tolist())
        self.colours: Indices = np.array([*colour_indices, -1, -1])[self.codes]  # -1 is no colour

    def with_toggled_node(self, node: int) -> TreeGeometry:
        return TreeGeometry(
            self.tree, self.dataset, self.curation, self.rank, self.collapse_taxa, self.toggled_nodes ^ {node}
        )

    def get_taxon_name(self, node: int, short: bool = False) -> str:
        taxon = self.taxa[self.codes[node]] if self.codes[node] >= 0 else ("",)
        return get_short_name(taxon) if short else taxon[-1]

    def get_label(self, node: int, with_taxon: bool = False) -> str:
        entry, entries = self.tree.entries[node], self.dataset.entries
        if entry >= 0:
            return (
                format_label_with_taxon(entries, self.curation.taxonomy, entry)
                if with_taxon
                else entries.format_label(entry)
            )
        if self.phylogeny.is_tip[node]:
            return self.phylogeny.names[node]
        return f"{self.get_taxon_name(node) or 'Clade'} ({format_count(self.sizes[node])})"

    def describe_node(self, node: int) -> str:
        is_tip, length = self.phylogeny.is_tip[node], self.phylogeny.lengths[node]
        note = self.get_taxon_name(node) if is_tip else self.phylogeny.names[node]
        if not math.isnan(self.supports[node]):
            note = f"Support {note}"
        lines = self.get_label(node), note, "" if math.isnan(length) else f"Branch length {length:.4g}"
        return "\n".join(elide_text(line, 120) for line in lines if line)


class TreeDrawing:
    """`geometry` from row `top` down, at `pitch` pixels per row: branches, tip labels, then a strip of taxa."""

    def __init__(
        self, geometry: TreeGeometry, width: int, height: int, line_height: int, top: float, pitch: float
    ) -> None:
        self.geometry, self.width, self.height, self.line_height, self.top, self.pitch = (
            geometry,
            width,
            height,
            line_height,
            top,
            pitch,
        )
        phylogeny, layout = geometry.phylogeny, geometry.layout
        self.has_labels = pitch >= 0.9 * line_height
        self.is_narrow = width < _NARROW_WIDTH_LINES * line_height
        self.strip_x = width - (_STRIP_WIDTH if self.is_narrow else min(10 * line_height, width // 5))
        width_fraction = (0.42 if self.is_narrow else 0.5) if self.has_labels else 1
        left = 2 * _MARGIN if self.has_labels else _MARGIN  # space for the support labels near the root
        self.scale = (self.strip_x * width_fraction - left - _MARGIN) / (phylogeny.heights[0] or 1)
        self.xs = left + phylogeny.depths * self.scale
        self.max_xs = self.xs + phylogeny.heights * self.scale
        self.ys = self.map_rows_to_y(layout.centres)
        self.visible_rows = range(int(top), min(math.ceil(top + height / pitch), len(layout.rows)))
        is_visible = (layout.stops > self.visible_rows.start) & (layout.starts < self.visible_rows.stop)
        self.is_expanded = layout.is_expanded & is_visible & ((layout.stops - layout.starts) * pitch >= 2)
        self.nodes = 1 + np.flatnonzero(self.is_expanded[phylogeny.parents[1:]])

    def map_rows_to_y(self, rows: NDArray[np.number]) -> Float64Array:
        return np.clip((rows - self.top) * self.pitch, -self.line_height, self.height + self.line_height)

    def find_node_at(self, point: QPointF) -> int | None:
        """Return the nearest branch or fork within a few pixels of `point`, or else the terminal node of that row."""
        x, y, layout = point.x(), point.y(), self.geometry.layout
        row = math.floor(self.top + y / self.pitch)
        if row not in self.visible_rows:
            return None
        nodes = np.append(self.nodes, 0)
        starts = self.xs[self.geometry.phylogeny.parents[nodes].clip(0)]
        pixel_distances = np.hypot(np.maximum(starts - x, x - self.xs[nodes]).clip(0), self.ys[nodes] - y)
        if pixel_distances.min() <= 4:
            return int(nodes[pixel_distances.argmin()])
        contains_row = (layout.starts <= row) & (row < layout.stops)
        forks = np.flatnonzero(self.is_expanded & contains_row & (abs(self.xs - x) <= 3))
        if len(forks):
            return int(forks[-1])
        return int(layout.rows[row]) if x >= self.xs[layout.rows[row]] else None

    def paint(self, painter: QPainter, theme: Theme, is_selected: Mask, hint: str = "") -> None:
        layout = self.geometry.layout
        selected_rows = np.zeros(len(layout.rows), np.intp)
        selected_rows[layout.starts[is_selected]] = 1
        for start, stop, _ in self._find_bands(selected_rows - 1):
            painter.fillRect(QRectF(0, start, self.strip_x, max(stop - start, 1)), theme.highlight)
            painter.fillRect(QRectF(self.strip_x - 5, start - 1, 4, max(stop - start, 1) + 2), SELECTION_COLOUR)
        self._paint_branches(painter, theme)
        if self.pitch >= 3:
            self._paint_terminals(painter, theme)
        self._paint_supports(painter, theme)
        self._paint_trusted_marks(painter, theme)
        self._paint_taxon_strip(painter, theme)
        self._paint_footer(painter, theme, hint)

    def _find_runs(self, values: Indices) -> tuple[Float64Array, Float64Array, Indices]:
        """Return start pixel, stop pixel and first row of each visible run of non-negative `values` (one per row)."""
        first, stop = self.visible_rows.start, self.visible_rows.stop
        starts = first + np.flatnonzero(np.diff(values[first:stop], prepend=-3))
        is_valid = values[starts] >= 0
        return (
            self.map_rows_to_y(starts)[is_valid],
            self.map_rows_to_y(np.append(starts[1:], stop))[is_valid],
            starts[is_valid],
        )

    def _find_bands(self, values: Indices) -> Iterator[tuple[float, float, int]]:
        """Return the runs of `_find_runs`, reduced to the longest run per start pixel."""
        starts, stops, rows = self._find_runs(values)
        length_order = np.argsort(starts - stops, kind="stable")
        run_indices = length_order[np.unique(starts.round()[length_order], return_index=True)[1]]
        return zip(
            starts[run_indices].round().tolist(),
            stops[run_indices].round().tolist(),
            rows[run_indices].tolist(),
            strict=True,
        )

    def _paint_branches(self, painter: QPainter, theme: Theme) -> None:
        nodes, parents = self.nodes, self.geometry.phylogeny.parents[self.nodes]
        is_wedge = ~self.geometry.layout.is_expanded[nodes] & (self.pitch >= 3)
        ends = np.where(
            self.is_expanded[nodes] | is_wedge, self.xs[nodes], self.max_xs[nodes]
        )  # a tiny clade is one line
        x, y, colours = self.xs[parents], self.ys[nodes], self.geometry.colours
        lines = np.concatenate([[colours[parents], x, self.ys[parents], x, y], [colours[nodes], x, y, ends, y]], axis=1)
        lines = lines.round().astype(np.int64)
        # Of lines with the same start and direction, keep the longest: a caterpillar tree has thousands per pixel.
        keys = ((lines[1] << 20) + lines[2] << 2) + np.sign(lines[4] - lines[2])
        order = np.lexsort((lines[3] + abs(lines[4] - lines[2]), keys))
        lines = lines[:, order[np.diff(keys[order], append=-(1 << 62)) != 0]]
        for colour in np.unique(lines[0]).tolist():
            painter.setPen(
                QPen(QColor(_COLOURS[colour] if colour >= 0 else theme.muted_foreground), 1 + self.has_labels)
            )
            painter.drawLines([QLineF(*segment) for segment in lines[1:, lines[0] == colour].T.tolist()])

    def _draw_text(self, painter: QPainter, left: float, right: float, y: float, text: str) -> None:
        elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(right - left))
        text_rect = QRectF(left, y - self.line_height / 2, right - left, self.line_height)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided)

    def _paint_terminals(self, painter: QPainter, theme: Theme) -> None:
        """Paint a wedge for each collapsed clade, and the labels if `has_labels` is set."""
        geometry = self.geometry
        for node in geometry.layout.rows[self.visible_rows.start : self.visible_rows.stop].tolist():
            y, max_x, half_height = self.ys[node], self.max_xs[node], 0.4 * min(self.pitch, self.line_height)
            if not geometry.phylogeny.is_tip[node]:
                max_x = max(max_x, self.xs[node] + 4)
                painter.setBrush(
                    QColor(_COLOURS[geometry.colours[node]] if geometry.colours[node] >= 0 else theme.muted_foreground)
                )
                painter.setPen(painter.brush().color())
                painter.drawPolygon(
                    [QPointF(self.xs[node], y), QPointF(max_x, y - half_height), QPointF(max_x, y + half_height)]
                )
            if self.has_labels:
                painter.setPen(QColor(theme.foreground))
                left = max_x + (self.line_height if geometry.is_trusted_tip[node] else 5)
                self._draw_text(painter, left, self.strip_x - 7, y, geometry.get_label(node, self.is_narrow))

    def _paint_supports(self, painter: QPainter, theme: Theme) -> None:
        """Paint support values above the branches of tall enough clades, highest support first, without overlaps."""
        geometry, layout = self.geometry, self.geometry.layout
        is_tall = (layout.stops - layout.starts) * self.pitch >= self.line_height * np.where(
            layout.is_expanded, 1.8, 0.9
        )
        is_visible = (self.ys > 0) & (self.ys < self.height)
        nodes = self.nodes[(is_tall & is_visible & (geometry.supports >= _MIN_SUPPORT_PERCENT))[self.nodes]]
        painter.save()
        font = painter.font()
        font.setPointSizeF(0.78 * font.pointSizeF())
        painter.setFont(font)
        painter.setPen(QColor(theme.foreground))
        metrics, occupied_rects = painter.fontMetrics(), list[QRectF]()
        for node in nodes[np.argsort(-geometry.supports[nodes], kind="stable")].tolist():
            text = f"{geometry.supports[node]:.0f}"
            width, height = metrics.horizontalAdvance(text), metrics.capHeight() + 2
            text_rect = QRectF(max(self.xs[node] - width - 2, 0), self.ys[node] - height - 1, width, height)
            if not any(map(text_rect.intersects, occupied_rects)):
                occupied_rects.append(text_rect.adjusted(-2, 0, 2, 0))
                painter.fillRect(text_rect, theme.background)
                painter.drawText(QPointF(text_rect.left(), text_rect.bottom() - 1), text)
        painter.restore()

    def _paint_trusted_marks(self, painter: QPainter, theme: Theme) -> None:
        """Paint a star at each trusted tip. Of stars that would overlap, paint only the first."""
        tips = self.geometry.layout.rows[self.visible_rows.start : self.visible_rows.stop]
        trusted_tips = tips[self.geometry.is_trusted_tip[tips]]
        painter.setPen(QColor(theme.foreground))
        for node in trusted_tips[
            np.unique(self.ys[trusted_tips] // (0.8 * self.line_height), return_index=True)[1]
        ].tolist():
            self._draw_text(painter, self.xs[node] + 1, self.width, self.ys[node], "★")

    def _paint_taxon_strip(self, painter: QPainter, theme: Theme) -> None:
        """Paint the strip of taxa. The longest runs are named first, and a name that would overlap another is
        omitted.
        """
        geometry, rows = self.geometry, self.geometry.layout.rows
        is_free = np.ones(self.height + self.line_height, bool)
        painter.setPen(QColor(theme.foreground))
        for start, stop, row in sorted(self._find_bands(geometry.codes[rows]), key=lambda band: band[0] - band[1]):
            colour = _COLOURS[geometry.colours[rows[row]]]
            painter.fillRect(QRectF(self.strip_x, start, _STRIP_WIDTH, max(stop - start, 1)), colour)
            y = int(
                max(
                    0,
                    min(
                        (max(start, 0) + min(stop, self.height) - self.line_height) / 2, self.height - self.line_height
                    ),
                )
            )
            if not self.is_narrow and stop - start >= 3 and is_free[y + 2 : y + self.line_height - 2].all():
                is_free[y + 1 : y + self.line_height - 1] = False
                self._draw_text(
                    painter,
                    self.strip_x + _STRIP_WIDTH + 4,
                    self.width,
                    y + self.line_height / 2,
                    geometry.get_taxon_name(rows[row], short=True),
                )

    def _paint_footer(self, painter: QPainter, theme: Theme, hint: str) -> None:
        y = self.height + self.line_height // 2
        painter.fillRect(QRectF(0, self.height, self.width, self.line_height), theme.panel_background)
        painter.setPen(QColor(theme.muted_foreground))
        left = _MARGIN + _MAX_SCALE_BAR_WIDTH + 3 * self.line_height
        self._draw_text(painter, left, self.width, y, hint)
        if self.geometry.phylogeny.has_lengths:
            max_length = _MAX_SCALE_BAR_WIDTH / self.scale
            decade = 10.0 ** math.floor(math.log10(max_length))
            length = max((step * decade for step in (2, 5) if step * decade <= max_length), default=decade)
            end = _MARGIN + length * self.scale
            painter.setPen(QColor(theme.foreground))
            painter.drawLine(QLineF(_MARGIN, y, end, y))
            self._draw_text(painter, end + 4, left, y, f"{length:.2g}")
