"""Dialogs for the parameter sweep of the hybrid distance: over all entries, or over the selection in order to
split it.
"""

from collections import Counter
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QHBoxLayout, QWidget

from taxoheat.core.arrays import Indices
from taxoheat.core.plurals import format_count
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import (
    find_extent_conflict,
)
from taxoheat.gui.dialogs.measure import SettingFields
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.move import MoveDialog
from taxoheat.gui.dialogs.plot import SYMBOLS, PlotDialog
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.plots import CATEGORY_COLOURS
from taxoheat.gui.widgets.text import create_label, elide_text
from taxoheat.gui.widgets.theme import get_theme
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.model.taxonomy import get_lowest_name
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import get_measure_settings, remeasure_project
from taxoheat.workflows.clusters.clustering import ClusteringRequest
from taxoheat.workflows.inputs.measurement import require_sequences
from taxoheat.workflows.studies.sweep import FIXED_SETTINGS, Sweep, SweepPoint, can_score, run_sweep


class SweepForm(FormDialog):
    """With `is_split`, distances are computed and scaled within the selection only."""

    def __init__(self, window: ProjectWindow, is_split: bool = False) -> None:
        project = window.project
        assert project
        title = f"Split {format_count(len(project.selection))}" if is_split else "Sweep the hybrid distance"
        super().__init__(window, title, "Sweep")
        data, members = require_sequences(project.dataset), project.dataset.marker.members
        taxonomy = project.curation.taxonomy.get_subset(members)
        rows = np.flatnonzero(np.isin(members, project.selection) if is_split else ~project.curation.excluded[members])
        self.score = QComboBox()
        self.score.addItem("Silhouette, which needs no labels", None)
        for rank, name in enumerate(taxonomy.ranks):
            if not is_split and can_score(taxonomy, rank, rows):
                self.score.addItem(f"Jaccard index against {elide_text(name, 24)}", rank)
        self.score.setCurrentIndex(max(0, self.score.findData(taxonomy.choose_working_rank())))
        help_text = (
            "DBSCAN clusters the entries at each weight of gred and each radius (eps), and each result is scored."
        )
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Score", self.score)
        self.fields = SettingFields(self.form, FIXED_SETTINGS)
        self.fields.set_values(get_measure_settings(project, "hybrid"))

        def start_sweep() -> None:
            rank, settings = self.score.currentData(), {name: self.fields.get_value(name) for name in self.fields}
            if is_split:
                project.jobs.submit_job(
                    JobId.SWEEP,
                    lambda progress: run_sweep(data.get_subset(rows), settings=settings, progress=progress),
                    lambda result: HybridSplitDialog(window, project, result, members[rows]).show(),
                )
            else:
                reference = None if rank is None else (taxonomy, rank)
                project.jobs.submit_job(
                    JobId.SWEEP,
                    lambda progress: run_sweep(data, reference, settings, entries=rows, progress=progress),
                    lambda result: SweepDialog(window, project, result, rank).show(),
                )

        self.accepted.connect(start_sweep)
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_extent_conflict(initial, current)


class _SweepPlotDialog(PlotDialog):
    """Plots one curve per radius. One point is selected, initially the best."""

    def __init__(self, parent: QWidget, title: str, result: Sweep) -> None:
        super().__init__(parent, title)
        self._points = {(point.weight, point.radius): point for point in result.points}
        self._best, self._score_name = result.best_point, result.score_name
        self.weight, self.radius = QComboBox(), QComboBox()
        for box, values in zip((self.weight, self.radius), zip(*self._points, strict=True), strict=True):
            for value in dict.fromkeys(values):
                box.addItem(f"{value:g}", value)
        self.plot.setLabels(left=result.score_name, bottom="Weight of gred")
        theme = get_theme(self.palette())
        legend = pg.LegendItem(labelTextColor=theme.foreground)
        legend.setMaximumHeight(24 * self.radius.count())
        self.plot.plotItem.layout.addItem(legend, 2, 3)
        for index in range(self.radius.count()):
            curve_points = [point for point in result.points if point.radius == self.radius.itemData(index)]
            colour, symbol = CATEGORY_COLOURS[index % len(CATEGORY_COLOURS)], SYMBOLS[index % len(SYMBOLS)]
            style = {"pen": colour, "symbol": symbol, "symbolSize": 9, "symbolPen": None, "symbolBrush": colour}
            curve = self.plot.plot(
                [point.weight for point in curve_points],
                [point.score for point in curve_points],
                antialias=True,
                **style,
            )
            curve.sigPointsClicked.connect(
                lambda _, spots, event, curve_points=curve_points: self.select_point(curve_points[spots[0].index()])
            )
            legend.addItem(curve, f"eps {curve_points[0].radius:g}")
        self.selection_ring = pg.ScatterPlotItem(size=18, pen=pg.mkPen(theme.foreground, width=2), brush=None)
        self.plot.addItem(self.selection_ring)
        row = QHBoxLayout()
        for widget in (create_label("Weight"), self.weight, create_label("eps"), self.radius):
            row.addWidget(widget)
        row.addWidget(self.summary, 1)
        self.content.addWidget(self.plot, 3)
        self.content.addLayout(row)
        for box in (self.weight, self.radius):
            box.activated.connect(lambda: self.select_point(self.selected_point))

    @property
    def selected_point(self) -> SweepPoint:
        return self._points[self.weight.currentData(), self.radius.currentData()]

    def select_point(self, point: SweepPoint) -> None:
        self.weight.setCurrentIndex(self.weight.findData(point.weight))
        self.radius.setCurrentIndex(self.radius.findData(point.radius))
        self.selection_ring.setData([point.weight], [point.score])
        best_suffix = " (the best)" if point.score == self._best.score else ""
        self.summary.setText(
            f"{format_count(point.cluster_count, 'cluster', 'clusters')}. {self._score_name} {point.score:.3f}"
            f"{best_suffix}."
        )


class SweepDialog(_SweepPlotDialog):
    def __init__(self, window: ProjectWindow, project: OpenProject, result: Sweep, rank: int | None) -> None:
        super().__init__(window, "Sweep of the hybrid distance", result)
        marker = project.dataset.marker.name

        def cluster_entries(point: SweepPoint, notices: tuple[str, ...]) -> None:
            assert window.workspace
            window.workspace.show_panel(window.workspace.cluster_panel)
            clustered = np.sort(project.dataset.marker.members[point.labels >= 0])
            entries = tuple(clustered.tolist()) if point.labels.min() < 0 else None
            project.cluster_entries(ClusteringRequest("dbscan", threshold=point.radius, rank=rank, entries=entries))

        def apply_point() -> None:
            project.use_marker(marker)
            point = self.selected_point
            settings = {**result.settings, "weight": point.weight}
            remeasure_project(
                project,
                "hybrid",
                settings,
                partial(cluster_entries, point),
                partial(result.compute_matrix, point.weight),
            )

        button = self.buttons.addButton("Apply", QDialogButtonBox.ButtonRole.ActionRole)
        button.setToolTip("Show the hybrid distance at this weight, and cluster it by DBSCAN with this eps")
        button.setDefault(True)
        button.clicked.connect(apply_point)
        self.select_point(result.best_point)
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_extent_conflict(initial, current)


class HybridSplitDialog(_SweepPlotDialog):
    """Makes no edit itself: the user selects a part and names its taxon in the Move dialog."""

    def __init__(self, parent: QWidget, project: OpenProject, result: Sweep, entries: Indices) -> None:
        super().__init__(parent, f"Split {format_count(len(entries))} by the hybrid distance", result)
        self._project, self._entries = project, entries
        self.part_table = ItemTable(["Part", "Size", "Filed as"], self._format_row)
        self.part_table.set_widths(6, 7)
        self.content.addWidget(self.part_table, 2)
        self.resize(self.width(), self.height() * 4 // 3)
        self.move_button = self.buttons.addButton("Move the part to a taxon…", QDialogButtonBox.ButtonRole.ActionRole)
        self.part_table.picked.connect(self._select_parts)
        self.move_button.clicked.connect(self._open_move_dialog)
        self.watch_project(project)
        self.select_point(result.best_point)

    def _format_row(self, label: int) -> list[str]:
        members, paths = self._get_members([label]), self.snapshot.curation.taxonomy.paths
        names = Counter(get_lowest_name(paths[entry]) or "unnamed" for entry in members).most_common(5)
        return [
            str(label + 1),
            f"{len(members):,}",
            ", ".join(f"{elide_text(name, 40)} ({count:,})" for name, count in names),
        ]

    def _get_members(self, labels: list[int]) -> list[int]:
        return self._entries[np.isin(self.selected_point.labels, labels)].tolist()

    def _select_parts(self, labels: list[int]) -> None:
        self._project.select_entries(self._get_members(labels))
        self.move_button.setEnabled(bool(labels))

    def _open_move_dialog(self) -> None:
        self._select_parts(self.part_table.get_selected_rows())
        MoveDialog(self, self._project).open()

    def select_point(self, point: SweepPoint) -> None:
        super().select_point(point)
        self.part_table.show_items(range(point.cluster_count))
        self.move_button.setEnabled(False)
