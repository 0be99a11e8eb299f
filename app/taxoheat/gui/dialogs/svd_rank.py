"""A plot of the singular values of the k-mer counts, with a slider for the SVD rank of the heatmap's distances."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QSlider, QSpinBox, QWidget

from taxoheat.gui.dialogs.plot import PlotDialog
from taxoheat.gui.widgets.plots import CATEGORY_COLOURS
from taxoheat.gui.widgets.text import create_label
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import get_measure_settings, remeasure_project
from taxoheat.workflows.inputs.measurement import require_sequences
from taxoheat.workflows.views.singular_values import SingularValues, compute_singular_values

_DEBOUNCE_MS = 200  # delay between the last rank change and computing the distances


def choose_svd_rank(parent: QWidget, project: OpenProject) -> None:
    job = partial(
        compute_singular_values, require_sequences(project.dataset), get_measure_settings(project, "svd")["word"]
    )
    project.jobs.submit_job(JobId.MEASURE, job, lambda spectrum: SvdRankDialog(parent, project, spectrum).show())


class SvdRankDialog(PlotDialog):
    def __init__(self, parent: QWidget, project: OpenProject, spectrum: SingularValues) -> None:
        super().__init__(parent, "Rank of the SVD")
        self._project, self._settings = project, get_measure_settings(project, "svd")
        self._spectrum, full_rank = spectrum, len(spectrum.values)
        self.plot.setLabels(left="Singular value", bottom="Rank")
        symbol_style = (
            {"symbol": "o", "symbolSize": 5, "symbolPen": None, "symbolBrush": CATEGORY_COLOURS[0]}
            if full_rank <= 100
            else {}
        )
        pen = pg.mkPen(CATEGORY_COLOURS[0], width=2)
        self.plot.plot(np.arange(1, full_rank + 1), spectrum.values, pen=pen, antialias=True, **symbol_style)
        # Clip the first singular value, which is much larger than the others. The choice depends on their decay.
        self.plot.setYRange(0, min(spectrum.values[0], 1.5 * spectrum.values[min(1, full_rank - 1)]))
        self.rank_line = pg.InfiniteLine(
            movable=True, bounds=(1, full_rank), pen=pg.mkPen(CATEGORY_COLOURS[1], width=2)
        )
        self.plot.addItem(self.rank_line)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, full_rank)
        self.rank_spin_box = QSpinBox(minimum=1, maximum=full_rank, suffix=f" of {full_rank:,}")
        self.rank_spin_box.setKeyboardTracking(False)
        row = QHBoxLayout()
        for widget in (create_label("Rank"), self.slider, self.rank_spin_box):
            row.addWidget(widget)
        self.content.addWidget(self.plot, 1)
        self.content.addLayout(row)
        self.content.addWidget(self.summary)

        self.timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self.timer.timeout.connect(self._recompute_distances)
        self.rank_spin_box.setValue(self._settings["rank"] or spectrum.default_rank)
        self.rank_spin_box.valueChanged.connect(self._on_rank_changed)
        self.slider.valueChanged.connect(self.rank_spin_box.setValue)
        self.rank_line.sigDragged.connect(lambda line: self.rank_spin_box.setValue(round(line.value())))
        self.rank_line.sigPositionChangeFinished.connect(lambda line: line.setValue(self.rank_spin_box.value()))
        self.finished.connect(lambda: self._recompute_distances() if self.timer.isActive() else None)
        self._on_rank_changed(self.rank_spin_box.value())
        if project.measure == "svd":
            self.timer.stop()
        else:
            self._recompute_distances()

    def _on_rank_changed(self, svd_rank: int) -> None:
        self.slider.setValue(svd_rank)
        self.rank_line.setValue(svd_rank)
        self.summary.setText(f"{self._spectrum.describe_rank(svd_rank)} The heatmap follows the slider.")
        self.timer.start()

    def _recompute_distances(self) -> None:
        self.timer.stop()
        remeasure_project(self._project, "svd", self._settings | {"rank": self.rank_spin_box.value()})
