"""Dialogs that tabulate many clusterings and apply one of them: kdcSearch, and the comparison of methods."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QSpinBox, QWidget

from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import find_extent_conflict
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.panels.cluster_controls import ClusteringInputControls
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.plots import CATEGORY_COLOURS, ThemedPlot
from taxoheat.gui.widgets.text import capitalise_first, create_label
from taxoheat.gui.widgets.theme import SELECTION_COLOUR
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters import cluster_trials
from taxoheat.workflows.clusters.cluster_trials import KdcRow
from taxoheat.workflows.clusters.clustering import (
    SCORE_TITLES,
    Clustering,
    ClusteringRequest,
    describe_request,
    format_scores,
)


class _ClusterTrialsDialog(FormDialog):
    """Input fields and a button that starts a job, above a table of results. `request` comes from the cluster panel."""

    def __init__(
        self,
        parent: QWidget,
        project: OpenProject,
        request: ClusteringRequest,
        title: str,
        button_text: str,
        table: ItemTable,
    ) -> None:
        super().__init__(parent, title, "Apply the row")
        self.project, self.request, self.table = project, request, table
        self.input_controls = ClusteringInputControls(project, allow_matrix=False)
        self.input_controls.show_request(request)
        self.start_button, self.status_label = QPushButton(button_text), create_label(wrap=True, shrink=True)
        self.start_row = QHBoxLayout()
        self.start_row.addWidget(self.input_controls)
        self.start_row.addWidget(self.start_button)
        self.start_row.addWidget(self.status_label, 1)
        self.status_label.setText(
            "All entries." if request.entries is None else f"Only {format_count(len(request.entries))}."
        )
        table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        table.picked.connect(lambda items: self.ok_button.setEnabled(bool(items)))
        table.doubleClicked.connect(self.accept)
        self.start_button.clicked.connect(self._start_job)
        self.accepted.connect(self._apply_selected_row)
        self.finished.connect(lambda: project.jobs.cancel_jobs(JobId.TRY_CLUSTERINGS))
        self._populate_table([])
        self.resize(62 * self.fontMetrics().height(), 41 * self.fontMetrics().height())
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_extent_conflict(initial, current)

    def create_job(self) -> Callable[[Progress], Sequence[Any]]:
        raise NotImplementedError

    def get_request(self, item: Any) -> ClusteringRequest:
        raise NotImplementedError

    def show_results(self, items: Sequence[Any]) -> None:
        raise NotImplementedError

    def _start_job(self) -> None:
        self._populate_table([])
        self.request = self.input_controls.apply_to_request(self.request)
        self.status_label.setText("Working…")
        self.project.jobs.submit_job(JobId.TRY_CLUSTERINGS, self.create_job(), self._on_done, self._on_error)

    def _on_done(self, items: Sequence[Any]) -> None:
        self._populate_table(items)
        self.show_results(items)

    def _on_error(self, error: Exception) -> None:
        self.status_label.setText(capitalise_first(f"{error}."))
        if not isinstance(error, InputError):
            raise error

    def _populate_table(self, items: Sequence[Any]) -> None:
        self.table.show_items(items)
        self.table.set_selected_rows([0] if items else [])
        self.ok_button.setEnabled(bool(items))
        self.start_button.setDefault(True)

    def _apply_selected_row(self) -> None:
        for row in self.table.get_selected_rows():
            self.project.cluster_entries(self.get_request(self.table.items[row]))


class ComparisonDialog(_ClusterTrialsDialog):
    def __init__(self, parent: QWidget, project: OpenProject, request: ClusteringRequest) -> None:
        table = ItemTable(["Clustering", *SCORE_TITLES.values()], self._format_row)
        super().__init__(parent, project, request, "Compare the clustering methods", "Compare", table)
        table.set_widths(30, 8, 9, 8, 10, 8, 12, 8, 9)
        table.placeholder_text = "Each method is run at the chosen rank and at full rank."
        self.cluster_count_box = QSpinBox(maximum=len(project.dataset), value=request.count or 0, suffix=" clusters")
        self.cluster_count_box.setSpecialValueText("automatic count")
        self.start_row.insertWidget(1, self.cluster_count_box)
        self.form.addRow(self.start_row)
        self.form.addRow(table)

    @staticmethod
    def _format_row(result: Clustering) -> list[str]:
        method, svd_rank = describe_request(ClusteringRequest(result.request.method)), result.request.dimensions
        return [f"{method}, {f'rank {svd_rank}' if svd_rank else 'full rank'}", *format_scores(result).values()]

    def create_job(self) -> Callable[[Progress], list[Clustering]]:
        request = self.request.with_settings({"clusters": self.cluster_count_box.value() or None})
        return partial(cluster_trials.compare_methods, self.project.dataset, self.project.curation.taxonomy, request)

    def get_request(self, item: Clustering) -> ClusteringRequest:
        return item.request

    def show_results(self, items: Sequence[Clustering]) -> None:
        rand_indices = [clustering.agreement.adjusted_rand for clustering in items]
        improved_count = sum(
            reduced > full for reduced, full in zip(rand_indices[::2], rand_indices[1::2], strict=True)
        )
        text = f"By adjusted Rand, the lower rank wins for {improved_count} of {len(items) // 2} methods."
        self.status_label.setText(text if items[0].agreement.taxon_counts else "There are no taxa to score against.")


class KdcDialog(_ClusterTrialsDialog):
    def __init__(self, parent: QWidget, project: OpenProject, request: ClusteringRequest) -> None:
        columns = list(cluster_trials.TRIAL_COLUMNS.values())
        table = ItemTable(columns, KdcRow.format_cells)
        super().__init__(parent, project, request, "kdcSearch", "Search", table)
        table.set_widths(6, 7, 7, 11, 10, 12, 8, 7)
        table.placeholder_text = (
            "Greedy clustering is tried at many ranks and counts, to find those that satisfy the controls."
        )
        self.input_controls.changed.connect(self.input_controls.dimensions.hide)
        self.input_controls.dimensions.hide()
        self.positive = QLineEdit(
            placeholderText="Taxa that must each be whole and alone in a cluster, such as: Aves, Hominidae"
        )
        self.negative = QLineEdit(placeholderText="Optional: taxa or ids that no other entry's cluster may take in")
        self.plot = ThemedPlot()
        self.plot.setFixedHeight(15 * self.fontMetrics().height())
        self.plot.setMouseEnabled(False, False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setLabels(bottom="rank k", left="clusters c")
        self.points, self._selection_ring = pg.ScatterPlotItem(pen=None), pg.ScatterPlotItem(size=17, brush=None)
        self._selection_ring.setPen(SELECTION_COLOUR, width=2)
        self.plot.addItem(self._selection_ring)
        self.plot.addItem(self.points)
        self.form.addRow("Positive controls", self.positive)
        self.form.addRow("Negative controls", self.negative)
        for row in (self.start_row, self.plot, table):
            self.form.addRow(row)
        self.plot.hide()
        self.points.sigClicked.connect(
            lambda _, points, event: self._select_trial(min(point.data() for point in points))
        )
        table.picked.connect(lambda items: self._select_trial(table.get_selected_rows()[0]) if items else None)

    def create_job(self) -> Callable[[Progress], list[KdcRow]]:
        dataset, taxonomy = self.project.dataset, self.project.curation.taxonomy
        positive, negative = [
            [name.strip() for name in field.text().split(",") if name.strip()]
            for field in (self.positive, self.negative)
        ]
        self.plot.hide()
        return partial(cluster_trials.run_kdc_search, dataset, taxonomy, self.request, positive, negative)

    def get_request(self, item: KdcRow) -> ClusteringRequest:
        return item.build_request()

    def show_results(self, items: Sequence[KdcRow]) -> None:
        passed_count = sum(item.trial.is_passing for item in items)
        self.status_label.setText(
            f"{passed_count:,} of {len(items):,} trials, in blue, meet every control. Size is median cLtlf."
        )
        if items:
            self.plot.show()
            self._select_trial(0)

    def _select_trial(self, row: int) -> None:
        """Select the trial in `row`, and plot all trials of its round."""
        trials, selected_trial = [item.trial for item in self.table.items], self.table.items[row].trial
        round_trials = [(row, trial) for row, trial in enumerate(trials) if trial.round == selected_trial.round][
            ::-1
        ]  # the best is drawn last
        max_median = max(trial.quality.median for _, trial in round_trials) or 1
        self.points.setData(
            [trial.svd_rank for _, trial in round_trials],
            [trial.cluster_count for _, trial in round_trials],
            data=[row for row, _ in round_trials],
            size=[3 + 7 * (trial.quality.median / max_median) ** 0.5 for _, trial in round_trials],
            brush=[pg.mkBrush(CATEGORY_COLOURS[0] if trial.is_passing else "#99999960") for _, trial in round_trials],
        )
        self._selection_ring.setData([selected_trial.svd_rank], [selected_trial.cluster_count])
        self.table.set_selected_rows([row])
        self.ok_button.setEnabled(True)
