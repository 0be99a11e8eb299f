"""An overview strip of the whole alignment, with a box around the sites that are visible in the grid."""

import math

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from taxoheat.core.arrays import Indices
from taxoheat.gui.panels.alignment.colours import VOTE_COLOURS
from taxoheat.gui.widgets.theme import SELECTION_COLOUR, Theme, get_theme
from taxoheat.workflows.views.alignment import AlignmentView

_TICK_HEIGHT_PIXELS = 7  # of the marks at diagnostic sites
_PROFILES_TOOLTIP = (
    "Lines: the entry's identity to the nearest member of each side, in windows of {window} residues. "
    "In a chimera they cross.\nTicks: the diagnostic sites, in the colour of the side that the entry matches."
)
_VARIABILITY_TOOLTIP = (
    "Pale: the share of the rows that have a residue there.\nDark: the share that differs from the consensus."
)


class AlignmentOverview(QWidget):
    """`picked` emits the site under the pointer on a click or a drag."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._view: AlignmentView | None = None
        self._visible_sites: Indices = np.empty(0, np.intp)
        self.setFixedHeight(4 * self.fontMetrics().height() + _TICK_HEIGHT_PIXELS)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_alignment(self, view: AlignmentView) -> None:
        self._view, comparison = view, view.comparison.sites
        self.setToolTip(
            _PROFILES_TOOLTIP.format(window=comparison.window_size) if comparison.sides else _VARIABILITY_TOOLTIP
        )
        self.update()

    def show_sites(self, visible_sites: Indices) -> None:
        self._visible_sites = visible_sites
        self.update()

    def _get_plot_rect(self) -> QRectF:
        left, top = self.fontMetrics().horizontalAdvance("100%") + 10, 4
        return QRectF(left, top, self.width() - left - 6, self.height() - top - _TICK_HEIGHT_PIXELS - 3)

    def _map_sites_to_x(self, sites: NDArray[np.number] | float) -> NDArray[np.float64]:
        assert self._view
        plot = self._get_plot_rect()
        return plot.left() + np.asarray(sites) * plot.width() / max(len(self._view.comparison.sites.columns), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, view = get_theme(self.palette()), self._view
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.background)
            if view is None or not len(view.comparison.sites.columns):
                return
            painter.fillRect(self._get_plot_rect(), theme.panel_background)
            if view.comparison.sites.sides:
                self._paint_profiles(painter, theme, view)
            else:
                self._paint_variability(painter, theme, view)
            if view.comparison.marked_site is not None:
                x = float(self._map_sites_to_x(view.comparison.marked_site + 0.5))
                painter.setPen(QPen(QColor(theme.foreground), 1, Qt.PenStyle.DashLine))
                painter.drawLine(QLineF(x, 0, x, self.height()))
            if len(self._visible_sites):
                left, right = self._map_sites_to_x(self._visible_sites[[0, -1]] + [0, 1]).tolist()
                painter.setPen(QColor(SELECTION_COLOUR))
                painter.drawRect(QRectF(left, 1, right - left, self.height() - 3))

    def _paint_scale(self, painter: QPainter, theme: Theme, axis_minimum: float) -> None:
        plot = self._get_plot_rect()
        text_rect = QRectF(0, plot.top() - 3, plot.left() - 4, plot.height() + 6)
        painter.setPen(QColor(theme.muted_foreground))
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, "100%")
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, f"{axis_minimum:.0%}")

    def _paint_profiles(self, painter: QPainter, theme: Theme, view: AlignmentView) -> None:
        comparison = view.comparison.sites
        plot, sites = self._get_plot_rect(), np.flatnonzero(comparison.is_compared[comparison.subject])
        profiles = comparison.profiles[:, sites]
        axis_minimum = min(math.floor(20 * np.fmin.reduce(profiles, axis=None, initial=1.0)) / 20, 0.95)
        self._paint_scale(painter, theme, axis_minimum)
        for site, vote in view.definite_votes.items():
            tick = QRectF(float(self._map_sites_to_x(site)), plot.bottom() + 1, 1.5, _TICK_HEIGHT_PIXELS)
            painter.fillRect(tick, VOTE_COLOURS[vote])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for side, profile in enumerate(profiles):
            heights = plot.top() + plot.height() * (1 - profile) / (1 - axis_minimum)
            # Qt is slow with a wide pen on a long path, so a thin line is drawn twice.
            path = pg.arrayToQPath(self._map_sites_to_x(sites + 0.5), heights, connect="finite")
            painter.setPen(QPen(QColor(VOTE_COLOURS[side]), 1))
            painter.drawPath(path)
            painter.drawPath(path.translated(0, 0.7))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_variability(self, painter: QPainter, theme: Theme, view: AlignmentView) -> None:
        comparison = view.comparison.sites
        plot = self._get_plot_rect()
        self._paint_scale(painter, theme, 0)
        pixels = np.arange(int(plot.width()))
        starts = pixels * len(comparison.columns) // len(pixels)
        for colour, fractions in ((theme.border, comparison.coverage), (theme.accent, comparison.variability)):
            tops = plot.bottom() - plot.height() * np.maximum.reduceat(fractions, starts)
            bars = zip((plot.left() + pixels).tolist(), tops.tolist(), strict=True)
            painter.setPen(QColor(colour))
            painter.drawLines([QLineF(x, top, x, plot.bottom()) for x, top in bars if top < plot.bottom()])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._view:
            plot = self._get_plot_rect()
            self.picked.emit(
                int((event.position().x() - plot.left()) / plot.width() * len(self._view.comparison.sites.columns))
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
