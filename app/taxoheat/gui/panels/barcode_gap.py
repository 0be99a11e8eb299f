"""The barcode gap of each taxon at a rank: a sortable table, and a plot of within- against between-taxon distance."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QSplitter

from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.gui.panels.cluster_controls import SettingBox
from taxoheat.gui.panels.job_panel import RankJobPanel
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.plots import (
    CATEGORY_COLOURS,
    NO_CATEGORY_COLOUR,
    SelectionViewBox,
    ThemedPlot,
    find_points_in_rectangle,
)
from taxoheat.gui.widgets.text import create_label, format_taxon_path, format_tooltip
from taxoheat.gui.widgets.theme import SELECTION_COLOUR
from taxoheat.model.barcode_gap import CUTOFF, GRADES, BarcodeGaps, TaxonGap
from taxoheat.model.distance_format import format_distance
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.barcode_gap import compute_gap_table

_GRADE_COLOURS = frozendict(
    {
        "A": CATEGORY_COLOURS[0],
        "B": CATEGORY_COLOURS[4],
        "C": CATEGORY_COLOURS[5],
        "D": NO_CATEGORY_COLOUR,
        "E": CATEGORY_COLOURS[6],
    }
)
_COLUMNS: frozendict[str, Callable[[TaxonGap], Any]] = frozendict(
    {
        "Taxon": lambda row: row.taxon[-1],
        "Grade": lambda row: row.grade,
        "Entries": lambda row: len(row.entries),
        "Clusters": lambda row: row.cluster_count,
        "Within": lambda row: row.max_within,
        "Between": lambda row: row.min_between,
        "Nearest taxon": lambda row: row.nearest_taxon[-1] if row.nearest_taxon else "",
    }
)


def _is_unknown(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return (
            ""
            if math.isnan(value)
            else "far"
            if math.isinf(value)
            else format_distance(value, digits=4 if abs(value) >= 100 else 3)
        )
    return f"{value:,}" if isinstance(value, int) else f"{value}"


class BarcodeGapPanel(RankJobPanel[BarcodeGaps]):
    JOB_ID = JobId.UPDATE_BARCODE_GAP

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        self._plotted_gaps: list[TaxonGap] = []
        self._points = np.empty((0, 2))
        self.cutoff = SettingBox(CUTOFF)
        self.table = ItemTable(
            list(_COLUMNS), lambda row: [_format_cell(get_value(row)) for get_value in _COLUMNS.values()]
        )
        self.table.placeholder_text = "No entry has a name at this rank."
        self.table.set_widths(22, 7, 7, 8, 8, 9)
        self.header: QHeaderView = self.table.horizontalHeader()
        self.header.setSectionsClickable(True)
        self.header.setSortIndicatorShown(True)
        self.header.setSortIndicator(list(_COLUMNS).index("Grade"), Qt.SortOrder.DescendingOrder)
        self.box = SelectionViewBox()
        self.plot = ThemedPlot(self.box)
        self.plot.setLabel("bottom", "greatest within")
        self.plot.setLabel("left", "least between")
        self.plot.addItem(
            pg.InfiniteLine(angle=45, pen=pg.mkPen(NO_CATEGORY_COLOUR, style=Qt.PenStyle.DashLine)), ignoreBounds=True
        )
        self._scatter_items = {
            grade: pg.ScatterPlotItem(pen=None, brush=colour, size=6) for grade, colour in _GRADE_COLOURS.items()
        }
        self.selection_scatter = pg.ScatterPlotItem(pen=pg.mkPen(SELECTION_COLOUR, width=1.5), brush=None, size=10)
        for item in (*(self._scatter_items[grade] for grade in "DBACE"), self.selection_scatter):
            self.plot.addItem(item)
        self.legend = create_label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setToolTip(format_tooltip("\n".join(f"{grade}: {meaning}" for grade, meaning in GRADES.items())))
        self.controls.addWidget(self.legend)
        self.controls.addSpacing(12)
        self.controls.addWidget(create_label(CUTOFF.title))
        self.controls.addWidget(self.cutoff)
        splitter = QSplitter()
        splitter.addWidget(self.table)
        splitter.addWidget(self.plot)
        splitter.setSizes([740, 260])
        self.body.addWidget(splitter, 1)
        self.rank.currentIndexChanged.connect(self.recompute_result)
        self.cutoff.valueChanged.connect(self.recompute_result)
        self.header.sortIndicatorChanged.connect(self._sort_rows)
        self.table.picked.connect(self._select_taxa)
        self.box.rectangle_selected.connect(self._select_box)
        self.plot.scene().sigMouseClicked.connect(self._on_plot_clicked)
        self.plot.scene().sigMouseMoved.connect(self._on_plot_hovered)

    def create_job(self) -> Callable[[Progress], BarcodeGaps]:
        return partial(
            compute_gap_table,
            self.project.dataset,
            self.project.curation,
            self.rank.currentIndex(),
            self.cutoff.get_setting_value(),
        )

    def show_result(self) -> None:
        rows = self.result.taxa if self.result else ()
        self._plotted_gaps = [row for row in rows if math.isfinite(row.gap)]
        self._points = np.array([(row.max_within, row.min_between) for row in self._plotted_gaps]).reshape(-1, 2)
        grades = np.array([row.grade for row in self._plotted_gaps], str)
        for grade, scatter in self._scatter_items.items():
            scatter.setData(pos=self._points[grades == grade])
        counts = Counter(row.grade for row in rows)
        self.legend.setText(
            " ".join(f'<font color="{_GRADE_COLOURS[grade]}">●</font> {grade} {counts[grade]:,}' for grade in GRADES)
        )
        if self.result:
            self.cutoff.scale_to_distance(self.project.dataset.distances.far_distance)
            no_gap_count = sum(row.gap <= 0 for row in rows)
            self.summary.setText(
                f"{format_count(len(rows), 'taxon', 'taxa')}, {no_gap_count:,} without a gap. "
                f"Clusters at {format_distance(self.result.cutoff, digits=4)}."
            )
        self._sort_rows()
        self.box.autoRange()

    def _sort_rows(self) -> None:
        """Sort the table by the header's sort indicator. NaN values come last in both directions."""
        get_value = list(_COLUMNS.values())[self.header.sortIndicatorSection()]
        is_descending = self.header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        rows = self.result.taxa if self.result else ()
        known_rows = sorted(
            (row for row in rows if not _is_unknown(get_value(row))), key=get_value, reverse=is_descending
        )
        self.table.show_items([*known_rows, *(row for row in rows if _is_unknown(get_value(row)))])
        self.update_view(ProjectChange.SELECTION)

    def update_view(self, change: ProjectChange) -> None:
        if ProjectChange.SELECTION in change and self.result:
            taxonomy, rank = self.project.curation.taxonomy, self.result.rank
            taxa = {taxonomy.paths[entry][: rank + 1] for entry in self.project.selection}
            self.table.set_selected_rows(index for index, row in enumerate(self.table.items) if row.taxon in taxa)
            self.selection_scatter.setData(
                pos=self._points[np.array([row.taxon in taxa for row in self._plotted_gaps], bool)]
            )

    def _select_taxa(self, rows: list[TaxonGap], extend_selection: bool = False) -> None:
        entries = [entry for row in rows for entry in row.entries.tolist()]
        self.project.select_entries([*self.project.selection, *entries] if extend_selection else entries)

    def _find_gaps_at(self, scene_point: QPointF) -> list[TaxonGap]:
        return [self._plotted_gaps[index] for index in self.box.find_point_at(self._points, scene_point)]

    def _on_plot_clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._select_taxa(self._find_gaps_at(event.scenePos()), bool(event.modifiers()))

    def _select_box(self, box: QRectF, extend_selection: bool) -> None:
        self._select_taxa(
            [self._plotted_gaps[index] for index in find_points_in_rectangle(self._points, box)], extend_selection
        )

    def _on_plot_hovered(self, scene_point: QPointF) -> None:
        text = "".join(
            format_tooltip(f"{format_taxon_path(row.taxon)}\n{row.grade}: {GRADES[row.grade]}")
            for row in self._find_gaps_at(scene_point)
        )
        self.plot.show_tooltip(scene_point, text)
