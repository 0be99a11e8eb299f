"""Dialogs for the experiments on subspaces and sets. Each has a row of controls, a plot and a table."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QHBoxLayout, QSpinBox, QWidget

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.gui.dialogs.classify import create_rule_box
from taxoheat.gui.dialogs.plot import SYMBOLS, PlotDialog
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.plots import CATEGORY_COLOURS
from taxoheat.gui.widgets.text import capitalise_first, create_label, create_rank_box
from taxoheat.gui.widgets.theme import get_theme
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import get_measure_settings
from taxoheat.workflows.inputs.measurement import require_sequences
from taxoheat.workflows.studies import subspaces
from taxoheat.workflows.studies.dispersion import LengthResults, run_length_experiment


def _create_kappa_box(kappa: float) -> QComboBox:
    combo_box = QComboBox()
    for power in range(1, 8):
        combo_box.addItem(f"{10**-power:.{power}f}", 10**-power)
    combo_box.setCurrentIndex(round(-np.log10(kappa)) - 1)
    combo_box.setToolTip("The cost of a dimension: a larger one gives lower effective ranks")
    return combo_box


class StudyDialog[Result](PlotDialog):
    """Runs its job when started and on each click of Run. Closing the dialog cancels the job."""

    TITLE: str
    JOB_ID: ClassVar[JobId]
    COLUMN_WIDTHS: ClassVar[dict[str, int]]  # by column title
    AXIS_LABELS: tuple[str, str]

    def __init__(self, parent: QWidget, jobs: JobRunner, controls: dict[str, QWidget]) -> None:
        super().__init__(parent, self.TITLE)
        self._jobs = jobs
        self.plot.setLabels(bottom=self.AXIS_LABELS[0], left=self.AXIS_LABELS[1])
        self.legend = pg.LegendItem(colCount=5, labelTextColor=get_theme(self.palette()).foreground)
        self.plot.plotItem.layout.addItem(self.legend, 4, 0, 1, 3)
        self.table = ItemTable(
            list(self.COLUMN_WIDTHS),
            lambda row: [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row[1]],
        )
        self.table.set_widths(*self.COLUMN_WIDTHS.values())
        row = QHBoxLayout()
        for title, control in controls.items():
            row.addWidget(create_label(title))
            row.addWidget(control)
        row.addStretch(1)
        self.content.addLayout(row)
        self.content.addWidget(self.plot, 3)
        self.content.addWidget(self.table, 2)
        self.content.addWidget(self.summary)
        self.resize(42 * self.fontMetrics().height(), 36 * self.fontMetrics().height())
        run_button = self.buttons.addButton("Run", QDialogButtonBox.ButtonRole.ActionRole)
        run_button.setDefault(True)
        run_button.clicked.connect(self.run_study)
        self.finished.connect(lambda: jobs.cancel_jobs(self.JOB_ID))

    def show_and_run(self) -> None:
        self.show()
        self.run_study()

    def run_study(self) -> None:
        self.plot.clear()
        self.legend.clear()
        self.table.show_items(())
        self.summary.clear()
        self._jobs.submit_job(self.JOB_ID, self.create_job(), self.show_result, self._on_error)

    def _on_error(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self.summary.setText(capitalise_first(f"{error}."))

    def create_job(self) -> Callable[[Progress], Result]:
        """Return the job function, bound to a snapshot of its inputs."""
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        raise NotImplementedError

    def plot_curve(self, name: str, x_values: Sequence[float], y_values: Sequence[float], **style: Any) -> None:
        index = len(self.legend.items)
        colour = CATEGORY_COLOURS[index]
        default_style = {"pen": pg.mkPen(colour, width=2), "symbol": SYMBOLS[index], "symbolSize": 8, "symbolPen": None}
        self.legend.addItem(
            self.plot.plot(x_values, y_values, symbolBrush=colour, antialias=True, **(default_style | style)), name
        )

    def show_rows(self, rows: Sequence[Sequence[object]], entries: Sequence[Any] | None = None) -> None:
        """Show `rows` in the table. `entries` gives the entries that each row represents."""
        self.table.show_items(list(zip(entries or [()] * len(rows), rows, strict=True)))


class _TaxonStudyDialog[Result](StudyDialog[Result]):
    """Operates on the rows of the marker that was active when the dialog opened."""

    def __init__(self, parent: QWidget, project: OpenProject, controls: dict[str, QWidget]) -> None:
        self.project, self.data, taxonomy = project, require_sequences(project.dataset), project.curation.taxonomy
        self._members = members = project.dataset.marker.members
        self.rank = create_rank_box(taxonomy.ranks, taxonomy.choose_working_rank())
        super().__init__(parent, project.jobs, {"Taxa": self.rank, **controls})
        self.table.picked.connect(
            lambda selected_items: project.select_entries(members[row] for rows, _ in selected_items for row in rows)
        )
        self.watch_project(project)

    @property
    def taxonomy(self) -> Taxonomy:
        return self.project.curation.taxonomy.get_subset(self._members)

    def bind_taxa(self, function: Callable[..., Result], **settings: Any) -> Callable[[Progress], Result]:
        bound = partial(function, self.data, self.taxonomy, self.rank.currentIndex(), **settings)
        return lambda progress: bound(progress=progress)


class SurveyDialog(_TaxonStudyDialog[subspaces.SubspaceSurvey]):
    TITLE = "Subspaces of the taxa"
    JOB_ID = JobId.SURVEY_SUBSPACES
    COLUMN_WIDTHS: ClassVar = {
        "Taxon": 19,
        "Entries": 7,
        "Effective rank": 13,
        "Rank at 90%": 12,
        "Nearest": 19,
        "Angle, °": 7,
    }
    AXIS_LABELS = "Smallest principal angle, °", "Pairs of taxa within it, %"

    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        self.kappa = _create_kappa_box(subspaces.SURVEY_KAPPA.validate_value(None))
        super().__init__(parent, project, {"κ": self.kappa})

    def create_job(self) -> Callable[[Progress], subspaces.SubspaceSurvey]:
        return self.bind_taxa(subspaces.run_subspace_survey, kappa=self.kappa.currentData())

    def show_result(self, result: subspaces.SubspaceSurvey) -> None:
        self.plot.plot(
            np.arange(91),
            100 * result.compute_angle_distribution(),
            pen=pg.mkPen(CATEGORY_COLOURS[0], width=2),
            antialias=True,
        )
        self.show_rows([result.build_row(row) for row in range(len(result.taxa))], result.members)
        self.summary.setText(str(result))


class TrialsDialog(_TaxonStudyDialog[list[subspaces.LsaTrial]]):
    TITLE = "Trials of subspace clustering"
    JOB_ID = JobId.TRY_SUBSPACE_CLUSTERING
    COLUMN_WIDTHS: ClassVar = {
        "Taxa": 32,
        "Entries": 7,
        "LSA's errors": 11,
        "Rate": 7,
        "p": 9,
        "Linkage's errors": 16,
        "Its rate": 7,
    }
    AXIS_LABELS = "Trial", "Miss rate, %"

    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        self.groups, self.seed = QSpinBox(minimum=2, maximum=50), QSpinBox(maximum=10**6)
        self.trials = QSpinBox(minimum=1, maximum=1000, value=subspaces.DEFAULT_TRIAL_COUNT)
        super().__init__(parent, project, {"Groups": self.groups, "Trials": self.trials, "Seed": self.seed})
        self.resize(self.width() * 7 // 6, self.height())

    def create_job(self) -> Callable[[Progress], list[subspaces.LsaTrial]]:
        settings = {name: getattr(self, name).value() for name in ("groups", "trials", "seed")}
        measure_settings = {
            name: value for name, value in get_measure_settings(self.project, "subspace").items() if name != "realign"
        }
        return self.bind_taxa(subspaces.run_trials, **settings, **measure_settings)

    def show_result(self, result: list[subspaces.LsaTrial]) -> None:
        numbers = list(range(1, len(result) + 1))
        lsa, linkage = (100 * np.array([(trial.lsa.rate, trial.linkage.rate) for trial in result])).T
        self.plot_curve("LSA", numbers, lsa, pen=None, symbolSize=12)
        self.plot_curve("Average linkage of p-distances", numbers, linkage, pen=None, symbolSize=6)
        self.plot.setYRange(0, max(10, *lsa, *linkage))
        self.show_rows([trial.build_row() for trial in result], [trial.entries for trial in result])
        self.summary.setText(subspaces.summarise_trials(result))


class LengthDialog(_TaxonStudyDialog[LengthResults]):
    TITLE = "Length experiment"
    JOB_ID = JobId.VARY_LENGTH
    COLUMN_WIDTHS: ClassVar = {"Times as long": 14, "Right": 8, "Tested": 8, "Least margin": 14, "Mean margin": 14}
    AXIS_LABELS = "Times as long", "Margin"

    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        self.rule, self.copies = create_rule_box(), QSpinBox(minimum=1, maximum=1000, prefix="one set a taxon × ")
        self.copies.setSpecialValueText("every set")
        super().__init__(parent, project, {"Rule": self.rule, "Redraw": self.copies})

    def create_job(self) -> Callable[[Progress], LengthResults]:
        codes, copies = self.taxonomy.codes[self.rank.currentIndex()], self.copies.value()
        settings = get_measure_settings(self.project, "covariance") | {"rule": self.rule.currentData()}
        bound = partial(run_length_experiment, self.data, codes, copies=copies if copies > 1 else None, **settings)
        return lambda progress: bound(progress=progress)

    def show_result(self, result: LengthResults) -> None:
        if all(check.tested for check in result.values()):
            self.plot_curve("Least margin", list(result), [check.least_margin for check in result.values()])
            self.plot_curve("Mean margin", list(result), [check.mean_margin for check in result.values()])
        self.show_rows([(length_factor, *astuple(check)) for length_factor, check in result.items()])
        self.summary.setText(f"At {max(result)} times the length. {result[max(result)]}")


class SimulatorDialog(StudyDialog[list[subspaces.TreeRank]]):
    TITLE = "Ranks of simulated trees"
    JOB_ID = JobId.SIMULATE_TREES
    COLUMN_WIDTHS: ClassVar = {
        "Depth": 8,
        "Mutation rate": 14,
        "Sequences": 12,
        "Effective rank": 14,
        "Rank at 90%": 12,
    }
    AXIS_LABELS = "Depth of the tree", "Effective rank"

    def __init__(self, parent: QWidget, jobs: JobRunner) -> None:
        self.sites = QSpinBox(
            minimum=10, maximum=20_000, singleStep=100, value=subspaces.SITE_COUNT.validate_value(None)
        )
        self.kappa, self.seed = _create_kappa_box(subspaces.SIMULATED_KAPPA), QSpinBox(maximum=10**6)
        self.x_axis_box = QComboBox()
        self.x_axis_box.addItems([self.AXIS_LABELS[0], "Mutation rate"])
        super().__init__(
            parent, jobs, {"Sites": self.sites, "κ": self.kappa, "Seed": self.seed, "Against": self.x_axis_box}
        )
        self.x_axis_box.activated.connect(self.run_study)

    def create_job(self) -> Callable[[Progress], list[subspaces.TreeRank]]:
        settings = self.sites.value(), self.kappa.currentData(), self.seed.value()
        return partial(subspaces.compute_tree_ranks, subspaces.DEPTHS, subspaces.RATES, *settings)

    def show_result(self, result: list[subspaces.TreeRank]) -> None:
        x_field, series_field = ("rate", "depth") if self.x_axis_box.currentIndex() else ("depth", "rate")
        self.plot.setLabel("bottom", self.x_axis_box.currentText())
        for value in dict.fromkeys(getattr(tree_rank, series_field) for tree_rank in result):
            points = [
                (getattr(tree_rank, x_field), tree_rank.effective_rank)
                for tree_rank in result
                if getattr(tree_rank, series_field) == value
            ]
            self.plot_curve(f"{series_field} {value:g}", *zip(*points, strict=True))
        self.show_rows(result)
        self.summary.setText("Each branch of a balanced binary tree redraws each site at the mutation rate.")
