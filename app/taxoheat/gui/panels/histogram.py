"""The histograms of the distances within and between the taxa of a rank, with the best cut-off."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox

from taxoheat.core.progress import Progress
from taxoheat.gui.panels.job_panel import RankJobPanel
from taxoheat.gui.widgets.plots import CATEGORY_COLOURS, ThemedPlot
from taxoheat.gui.widgets.text import create_button
from taxoheat.gui.widgets.theme import SELECTION_COLOUR
from taxoheat.model.distance_format import format_distance
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import ClusteringRequest
from taxoheat.workflows.orders import BY_CLUSTERING
from taxoheat.workflows.views.separation import SeparationBars, compute_separation_bars

_BAR_BASELINE = -0.3  # below log10(1), so that a count of 1 is visible


class HistogramPanel(RankJobPanel[SeparationBars]):
    JOB_ID = JobId.UPDATE_HISTOGRAM

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        self.selected_only, self.cluster_button = QCheckBox("Selection only"), create_button("Cluster at the cut-off")
        self.selected_only.setToolTip("Count only the pairs that have a selected entry")
        self.plot = ThemedPlot()
        self.plot.setMouseEnabled(y=False)
        self.plot.setLabel("left", "pairs")
        self.plot.getAxis("left").setTicks([[(power, f"{10**power:,}") for power in range(0, 10, 2)]])
        legend = self.plot.addLegend(offset=(6, 1), labelTextColor="#7d858f", colCount=2)
        self.bars = []
        for title, colour in zip(("between taxa", "within a taxon"), CATEGORY_COLOURS, strict=False):
            self.bars.append(
                pg.BarGraphItem(x0=[], width=1, height=[], y0=_BAR_BASELINE, pen=pg.mkPen(None), brush=colour + "b0")
            )
            self.plot.addItem(self.bars[-1])
            legend.addItem(self.bars[-1], title)
        self.cutoff_line = pg.InfiniteLine(
            pen=pg.mkPen(SELECTION_COLOUR, width=2, style=Qt.PenStyle.DashLine), span=(0, 0.8)
        )
        self.plot.addItem(self.cutoff_line)
        self.cluster_button.setEnabled(False)
        self.controls.addWidget(self.selected_only)
        self.controls.addWidget(self.cluster_button)
        self.body.addWidget(self.plot, 1)
        self.rank.currentIndexChanged.connect(self.recompute_result)
        self.selected_only.toggled.connect(self.recompute_result)
        self.cluster_button.clicked.connect(self._cluster_at_cutoff)

    def _cluster_at_cutoff(self) -> None:
        assert self.result and self.result.best_cutoff
        self.project.cluster_entries(
            ClusteringRequest(threshold=self.result.best_cutoff.distance, rank=self.rank.currentIndex())
        )
        self.project.order_entries(BY_CLUSTERING)

    def create_job(self) -> Callable[[Progress], SeparationBars]:
        project, rank = self.project, self.rank.currentIndex()
        selection = project.selection if self.selected_only.isChecked() else None
        return partial(compute_separation_bars, project.dataset, project.curation.taxonomy, rank, selection)

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        return super().is_outdated(change, has_lineage_changes) or (
            ProjectChange.SELECTION in change and self.selected_only.isChecked()
        )

    def show_result(self) -> None:
        result = self.result
        if result is None:
            for bars in self.bars:
                bars.hide()
            self.cutoff_line.hide()
            self.cluster_button.setEnabled(False)
            return
        for bars, counts in zip(self.bars, (result.between, result.within), strict=True):
            bars.show()
            heights = np.log10(counts[counts > 0]) - _BAR_BASELINE
            bars.setOpts(x0=result.bar_starts[counts > 0], width=result.bar_width, height=heights)
        best = result.best_cutoff
        self.cluster_button.setEnabled(best is not None)
        self.cutoff_line.setVisible(best is not None)
        if best is None:
            self.summary.setText("A cut-off needs pairs both within a taxon and between taxa.")
        else:
            self.cutoff_line.setValue(best.distance)
            caveat = "Estimated from a sample. " if result.is_estimate else ""
            self.summary.setText(
                f"{caveat}Best cut-off {format_distance(best.distance, digits=4)}, F-measure {best.score:.2f}. "
                "Of the pairs within it, "
                f"{best.false_positive_count:,} join two taxa; {best.false_negative_count:,} pairs of one taxon lie "
                "beyond."
            )
        self.plot.autoRange()
        max_height = np.log10(result.count_limit + 9)
        self.plot.setYRange(_BAR_BASELINE, 1.3 * max_height)  # space for the legend
