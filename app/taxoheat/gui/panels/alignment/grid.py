"""Rows of residues beside their names and statistics.

Only visible cells are painted, so any size scrolls equally fast.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from taxoheat.core.arrays import Indices, Mask
from taxoheat.gui.panels.alignment.colours import RESIDUE_TEXT_COLOUR, VOTE_COLOURS, build_residue_colours
from taxoheat.gui.widgets.text import format_tooltip
from taxoheat.gui.widgets.theme import Theme, get_theme

_MARGIN_PIXELS = 6
_RULER_INTERVAL = 10  # columns
_TEXT_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True, eq=False)
class GridContent:
    """The data of a `ResidueGrid`.

    `letters` is (rows, sites) ASCII, and `differs` marks the letters to colour. `sites` lists the sites to show, and
    `site_numbers` has the ruler number of every site. `votes` maps each diagnostic site to the side that the row
    `subject` matches there. `row_sides` has each row's side, or -1.

    `get_name` returns a row's name. `statistics` maps each column heading to a function that returns a row's text; a
    narrow grid omits the last columns.
    """

    letters: NDArray[np.uint8]
    differs: Mask
    is_protein: bool
    sites: Indices
    site_numbers: Indices
    votes: Mapping[int, int]
    subject: int | None
    row_sides: Indices
    get_name: Callable[[int], str]
    statistics: Mapping[str, Callable[[int], str]]


class ResidueGrid(QAbstractScrollArea):
    """`activated` emits the row that was double-clicked. `moved` is emitted when the visible sites change."""

    activated, moved = Signal(int), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.content: GridContent | None = None
        self.placeholder_text = ""
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._monospace_font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        self._monospace_font.setStyleHint(QFont.StyleHint.Monospace)
        self._monospace_font.setPointSizeF(self.font().pointSizeF())
        self._monospace_font.setKerning(False)
        letter_width = QFontMetricsF(self._monospace_font).horizontalAdvance("M")
        self._cell_width, self._row_height = round(letter_width) + 2, self.fontMetrics().height() + 1
        self._letter_spacing = self._cell_width - letter_width
        self._monospace_font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, self._letter_spacing)

    def show_content(self, content: GridContent | None) -> None:
        self.content = content
        self._update_scroll_bars()
        self.viewport().update()

    def _get_statistic_widths(self) -> dict[str, int]:
        """Return the width in pixels, by heading, of each statistics column that fits."""
        assert self.content
        headings = list(self.content.statistics)[: 2 if self.viewport().width() < 48 * self._row_height else None]
        return {heading: self.fontMetrics().horizontalAdvance(heading) + _MARGIN_PIXELS + 2 for heading in headings}

    @property
    def _name_width(self) -> int:
        return min(round(0.27 * self.viewport().width()), 22 * self._row_height)

    @property
    def _residues_left(self) -> int:
        """The x coordinate of the first residue column."""
        return self._name_width + sum(self._get_statistic_widths().values()) + _MARGIN_PIXELS

    @property
    def _residues_top(self) -> int:
        return self._row_height + _MARGIN_PIXELS

    def _update_scroll_bars(self) -> None:
        column_count = row_count = columns_per_page = rows_per_page = 0
        if self.content:
            column_count, row_count = len(self.content.sites), len(self.content.letters)
            columns_per_page = max((self.viewport().width() - self._residues_left) // self._cell_width, 1)
            rows_per_page = max((self.viewport().height() - self._residues_top) // self._row_height, 1)
        for bar, count, page_step in (
            (self.horizontalScrollBar(), column_count, columns_per_page),
            (self.verticalScrollBar(), row_count, rows_per_page),
        ):
            bar.setRange(0, max(count - page_step, 0))
            bar.setPageStep(page_step)
        self.moved.emit()

    def get_visible_sites(self) -> Indices:
        bar = self.horizontalScrollBar()
        return self.content.sites[bar.value() :][: bar.pageStep() + 1] if self.content else np.empty(0, np.intp)

    def get_visible_rows(self) -> range:
        bar = self.verticalScrollBar()
        return range(len(self.content.letters) if self.content else 0)[bar.value() :][: bar.pageStep() + 1]

    def scroll_to_site(self, site: int) -> None:
        if self.content:
            bar = self.horizontalScrollBar()
            bar.setValue(int(np.searchsorted(self.content.sites, site)) - bar.pageStep() // 2)

    def scroll_to_row(self, row: int) -> None:
        self.verticalScrollBar().setValue(row - self.verticalScrollBar().pageStep() // 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_bars()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self.moved.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, area = get_theme(self.palette()), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(area, theme.background)
            if self.content is None:
                painter.setPen(theme.muted_foreground)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder_text)
                return
            painter.fillRect(0, 0, area.width(), self._residues_top - 1, theme.panel_background)
            self._paint_names(painter, theme, self.content)
            self._paint_statistics(painter, theme, self.content)
            self._paint_ruler(painter, theme, self.content)
            self._paint_residues(painter, theme, self.content)

    def _paint_names(self, painter: QPainter, theme: Theme, content: GridContent) -> None:
        painter.setPen(theme.foreground)
        for offset, row in enumerate(self.get_visible_rows()):
            y = self._residues_top + offset * self._row_height
            if row == content.subject:
                painter.fillRect(0, y, self.viewport().width(), self._row_height, theme.highlight)
            if content.row_sides[row] >= 0:
                painter.fillRect(0, y, 4, self._row_height, VOTE_COLOURS[content.row_sides[row]])
            text_rect = QRect(_MARGIN_PIXELS + 2, y, self._name_width - _MARGIN_PIXELS, self._row_height)
            name = self.fontMetrics().elidedText(content.get_name(row), Qt.TextElideMode.ElideRight, text_rect.width())
            painter.drawText(text_rect, _TEXT_FLAGS, name)

    def _paint_statistics(self, painter: QPainter, theme: Theme, content: GridContent) -> None:
        x, flags = self._name_width, _TEXT_FLAGS | Qt.AlignmentFlag.AlignRight
        painter.setPen(theme.muted_foreground)
        for heading, width in self._get_statistic_widths().items():
            painter.drawText(QRect(x, 0, width, self._residues_top), flags, heading)
            for offset, row in enumerate(self.get_visible_rows()):
                text_rect = QRect(x, self._residues_top + offset * self._row_height, width, self._row_height)
                painter.drawText(text_rect, flags, content.statistics[heading](row))
            x += width

    def _paint_ruler(self, painter: QPainter, theme: Theme, content: GridContent) -> None:
        first, left = self.horizontalScrollBar().value(), self._residues_left
        for offset, site in enumerate(self.get_visible_sites().tolist()):
            x = left + offset * self._cell_width
            if (first + offset) % _RULER_INTERVAL == 0:
                painter.fillRect(x, 2, 1, self._row_height - 2, theme.border)
                painter.drawText(
                    QRect(x + 3, 0, 9 * self._cell_width, self._row_height),
                    _TEXT_FLAGS,
                    f"{content.site_numbers[site]:,}",
                )
            if site in content.votes:
                painter.fillRect(
                    x + 1, self._row_height, self._cell_width - 1, _MARGIN_PIXELS - 2, VOTE_COLOURS[content.votes[site]]
                )

    def _paint_residues(self, painter: QPainter, theme: Theme, content: GridContent) -> None:
        cells = np.ix_(np.array(self.get_visible_rows(), np.intp), self.get_visible_sites())
        letters, differs = content.letters[cells], content.differs[cells]
        if not letters.size:
            return
        (row_count, column_count), left = letters.shape, self._residues_left
        colours = np.where(differs, build_residue_colours(content.is_protein)[letters], 0).astype(np.uint32)
        image = QImage(colours.tobytes(), column_count, row_count, QImage.Format.Format_ARGB32).copy()
        painter.drawImage(
            QRectF(left, self._residues_top, column_count * self._cell_width, row_count * self._row_height), image
        )
        painter.setFont(self._monospace_font)
        baseline = self._residues_top + (self._row_height + painter.fontMetrics().capHeight()) / 2
        for text_colour, mask in ((theme.muted_foreground, ~differs), (RESIDUE_TEXT_COLOUR, differs)):
            painter.setPen(QColor(text_colour))
            for offset, text in enumerate(np.where(mask, letters, ord(" ")).astype(np.uint8)):
                start = QPointF(left + self._letter_spacing / 2, baseline + offset * self._row_height)
                painter.drawText(start, text.tobytes().decode("ascii", "replace"))

    def _find_row_at(self, point: QPoint) -> int | None:
        offset, rows = (point.y() - self._residues_top) // self._row_height, self.get_visible_rows()
        return rows[offset] if 0 <= offset < len(rows) else None

    def describe_point(self, point: QPoint) -> str:
        content, row = self.content, self._find_row_at(point)
        if content is None or row is None:
            return ""
        lines = [
            content.get_name(row),
            *(f"{heading}: {get_text(row)}" for heading, get_text in content.statistics.items()),
        ]
        offset, sites = (point.x() - self._residues_left) // self._cell_width, self.get_visible_sites()
        if 0 <= offset < len(sites):
            lines.append(f"Column {content.site_numbers[sites[offset]]:,}: {chr(content.letters[row, sites[offset]])}")
        return "\n".join(lines)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self._find_row_at(event.position().toPoint())
        if row is not None:
            self.activated.emit(row)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            text = self.describe_point(event.pos())
            QToolTip.showText(event.globalPos(), text and format_tooltip(text), self)
            return True
        return super().viewportEvent(event)
