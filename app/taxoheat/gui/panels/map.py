"""The Map panel: entries coloured by taxon, on the first two principal coordinates or by their distances to two
taxa.
"""

import html
from collections.abc import Callable, Mapping
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.gui.panels.job_panel import RankJobPanel
from taxoheat.gui.panels.map_axes import MapAxesControls
from taxoheat.gui.widgets.plots import (
    CATEGORY_COLOURS,
    NO_CATEGORY_COLOUR,
    SelectionViewBox,
    ThemedPlot,
    find_points_in_rectangle,
)
from taxoheat.gui.widgets.text import create_button, elide_text, format_taxon_path, format_tooltip, get_short_name
from taxoheat.gui.widgets.theme import SELECTION_COLOUR
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import get_measure_settings
from taxoheat.workflows.studies.dispersion import (
    DispersionMap,
    sort_classes_by_size,
)
from taxoheat.workflows.views.entry_map import EntryMapper

_NO_POINTS = np.empty((0, 2))


class _CachedScatter(pg.ScatterPlotItem):
    """A scatter item that skips the expensive `setData` if its points are unchanged."""

    def __init__(self, **style: Any) -> None:
        super().__init__(**style)
        self._points = _NO_POINTS

    def set_points(self, points: Float64Array) -> None:
        if not np.array_equal(points, self._points):
            self._points = points
            self.setData(pos=points)


class MapPanel(RankJobPanel[DispersionMap]):
    JOB_ID = JobId.UPDATE_MAP

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        self._entries = np.arange(len(project.dataset))
        self._groups: list[Indices] = []
        self.map_selection_button, self.map_all_button = create_button("Map the selection"), create_button("Map all")
        self.axes, self.box = MapAxesControls(project), SelectionViewBox()
        self._mapper = EntryMapper()
        self.plot, self.legend = ThemedPlot(self.box), QListWidget()
        self.legend.setFixedWidth(14 * self.fontMetrics().height())
        self.legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.legend.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.legend.setIconSize(QSize(10, 10))
        self.legend.setFrameShape(QListWidget.Shape.NoFrame)
        self._background_scatter = _CachedScatter(
            pen=None, brush=NO_CATEGORY_COLOUR, size=5
        )  # all entries, so edits never change it
        self._background_scatter.setCacheMode(_CachedScatter.CacheMode.DeviceCoordinateCache)
        self._taxon_scatters = [_CachedScatter(pen=None, brush=colour, size=6) for colour in CATEGORY_COLOURS]
        self.selection_scatter = _CachedScatter(pen=pg.mkPen(SELECTION_COLOUR, width=1.5), brush=None, size=9)
        for item in (self._background_scatter, *reversed(self._taxon_scatters), self.selection_scatter):
            self.plot.addItem(item)
        row = QHBoxLayout()
        row.setSpacing(0)
        row.addWidget(self.plot, 1)
        row.addWidget(self.legend)
        self.diagonal = pg.InfiniteLine(angle=45, pen=pg.mkPen(NO_CATEGORY_COLOUR, style=Qt.PenStyle.DashLine))
        self.plot.addItem(self.diagonal, ignoreBounds=True)
        self.diagonal.hide()
        self.controls.insertWidget(0, self.axes.kind)  # the row of its other controls is usually hidden
        self.body.addWidget(self.axes)
        self.body.addLayout(row, 1)
        self.axes.changed.connect(self.recompute_result)
        self.controls.addWidget(self.map_selection_button)
        self.controls.addWidget(self.map_all_button)
        self.map_selection_button.clicked.connect(lambda: self._map_entries(np.array(project.selection)))
        self.map_all_button.clicked.connect(lambda: self._map_entries(np.arange(len(project.dataset))))
        self.rank.currentIndexChanged.connect(self._on_rank_changed)
        self.legend.itemClicked.connect(lambda item: project.select_entries(self._groups[self.legend.row(item)]))
        self.box.rectangle_selected.connect(self._select_box)
        self.plot.scene().sigMouseClicked.connect(self._on_plot_clicked)
        self.plot.scene().sigMouseMoved.connect(self._on_plot_hovered)
        self._update_buttons()

    def _map_entries(self, entries: Indices) -> None:
        self._entries = entries
        self._update_buttons()
        self.recompute_result()

    def _update_buttons(self) -> None:
        self.map_selection_button.setEnabled(len(self.project.selection) > 2)
        self.map_all_button.setEnabled(len(self._entries) < len(self.project.dataset))

    def _on_rank_changed(self) -> None:
        if self.axes.has_taxon_axes:
            self.recompute_result()
        else:
            self.update_view(ProjectChange.CURATION)

    def create_job(self) -> Callable[[Progress], DispersionMap]:
        dataset, entries, rank = self.project.dataset, self._entries, self.rank.currentIndex()
        taxonomy = self.project.curation.taxonomy
        classes, rule, length_factor = (
            self.axes.populate_taxa(taxonomy, rank),
            self.axes.rule.currentData(),
            self.axes.length_factor.value(),
        )
        settings = get_measure_settings(self.project, "covariance")
        return partial(
            self._mapper.compute_map, dataset, entries, taxonomy.codes[rank], classes, rule, length_factor, settings
        )

    def show_result(self) -> None:
        result = self.result
        self.diagonal.setVisible(bool(result and result.check))
        for side, box in zip(("bottom", "left"), self.axes.taxa, strict=True):
            self.plot.setLabel(
                side, html.escape(f"to {elide_text(box.currentText(), 24)}") if result and result.check else None
            )
        if result is None:
            for scatter in (self._background_scatter, *self._taxon_scatters, self.selection_scatter):
                scatter.set_points(_NO_POINTS)
            self.legend.clear()
            return
        self._background_scatter.set_points(result.points)
        description = (
            result.check
            if result.variance_fractions is None
            else "The axes hold {:.0%} and {:.0%}.".format(*result.variance_fractions)
        )
        count_text = format_count(len(self._entries))
        if len(result.entries) < len(self._entries):
            count_text = f"{len(result.entries):,} of {count_text}"
        self.summary.setText(f"{count_text}. {description}")
        self.update_view(ProjectChange.CURATION | ProjectChange.SELECTION)
        self.box.autoRange()

    def _on_project_changed(self, event: ProjectEvent) -> None:
        self._update_buttons()
        super()._on_project_changed(event)

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        return super().is_outdated(change, has_lineage_changes and self.axes.has_taxon_axes)

    def update_view(self, change: ProjectChange) -> None:
        if self.result is None:
            return
        if ProjectChange.CURATION in change:
            self._update_colours(self.result)
        if ProjectChange.SELECTION in change:
            self.selection_scatter.set_points(self.result.points[np.isin(self.result.entries, self.project.selection)])

    def _update_colours(self, result: DispersionMap) -> None:
        """Give each of the largest taxa its own colour, and rebuild the legend."""
        taxonomy, rank = self.project.curation.taxonomy, self.rank.currentIndex()
        codes = taxonomy.codes[rank, result.entries]
        largest_codes = sort_classes_by_size(codes)[: len(CATEGORY_COLOURS)]
        groups = [codes == code for code in largest_codes]
        for scatter, members in zip_longest(self._taxon_scatters, groups):
            scatter.set_points(_NO_POINTS if members is None else result.points[members])
        rows = [
            *zip(
                (get_short_name(taxonomy.nodes[rank][code]) for code in largest_codes),
                CATEGORY_COLOURS,
                groups,
                strict=False,
            )
        ]
        is_other = ~np.isin(codes, largest_codes)
        if is_other.any():
            rows.append(("others", NO_CATEGORY_COLOUR, is_other))
        self._groups = [result.entries[members] for _, _, members in rows]
        self.legend.clear()
        for name, colour, members in rows:
            item = QListWidgetItem(f"{elide_text(name)} ({members.sum():,})", self.legend)
            item.setSizeHint(QSize(0, self.fontMetrics().height()))  # so that all fit a small screen
            item.setData(Qt.ItemDataRole.DecorationRole, QColor(colour))

    def _find_entries_at(self, scene_point: QPointF) -> list[int]:
        return (
            self.result.entries[self.box.find_point_at(self.result.points, scene_point)].tolist() if self.result else []
        )

    def _select_entries(self, entries: list[int], extend_selection: bool) -> None:
        self.project.select_entries([*self.project.selection, *entries] if extend_selection else entries)

    def _on_plot_clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._select_entries(self._find_entries_at(event.scenePos()), bool(event.modifiers()))

    def _select_box(self, box: QRectF, extend_selection: bool) -> None:
        if self.result is not None:
            self._select_entries(
                self.result.entries[find_points_in_rectangle(self.result.points, box)].tolist(), extend_selection
            )

    def _on_plot_hovered(self, scene_point: QPointF) -> None:
        get_label, lineages = self.project.dataset.entries.format_label, self.project.curation.taxonomy.lineages
        lines = [
            format_tooltip(f"{get_label(entry)}\n{format_taxon_path(lineages[entry])}")
            for entry in self._find_entries_at(scene_point)
        ]
        self.plot.show_tooltip(scene_point, "".join(lines))
