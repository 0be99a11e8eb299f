"""The heatmap of taxa: a cell is the mean distance between two taxa's members."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.curation import edits
from taxoheat.gui.heatmap.view import HeatmapView
from taxoheat.gui.panels.job_panel import RankJobPanel
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.taxon_view import TaxonView, build_taxon_view
from taxoheat.workflows.views.distance_histogram import DistanceHistogram, compute_distance_histogram


class MedioidPanel(RankJobPanel[tuple[TaxonView, DistanceHistogram]]):
    JOB_ID = JobId.UPDATE_MEDIOIDS
    hint_changed, drawn = Signal(str), Signal()

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        self._actions = actions
        self._selection_guard = ReentrancyGuard()
        self.heatmap: HeatmapView | None = None
        self.body.addStretch()
        self.rank.currentIndexChanged.connect(self.recompute_result)

    def create_job(self) -> Callable[[Progress], tuple[TaxonView, DistanceHistogram]]:
        matrix, taxonomy, rank = (
            self.project.dataset.distances,
            self.project.curation.taxonomy,
            self.rank.currentIndex(),
        )

        def run_job(progress: Progress) -> tuple[TaxonView, DistanceHistogram]:
            view = build_taxon_view(matrix, taxonomy, rank, progress)
            return view, compute_distance_histogram(view.project.dataset.distances)

        return run_job

    def discard_heatmap(self) -> None:
        if self.heatmap:
            self.heatmap.project.close()
            self.heatmap.cells.cancel_pooling()
            self.heatmap.hide()
            # The widget and its attributes form a cycle that the GC has frozen. It would leak one matrix per edit.
            attributes = self.heatmap.__dict__
            self.heatmap.destroyed.connect(lambda: attributes.clear())
            self.heatmap.deleteLater()
        self.heatmap = None

    def show_result(self) -> None:
        previous_project = self.heatmap.project if self.heatmap else None
        had_focus = self.heatmap and self.heatmap.hasFocus()
        self.discard_heatmap()
        if self.result is None:
            return
        view, histogram = self.result
        if previous_project and previous_project.dataset.name == view.project.dataset.name:
            view.project.view_state = previous_project.view_state
        self.heatmap = HeatmapView(view.project, histogram, self._actions)
        self.heatmap.setMinimumHeight(0)  # otherwise it sets the minimum height of the other panels in its dock too
        self.heatmap.hint_changed.connect(self.hint_changed)
        self.body.insertWidget(1, self.heatmap, 1)
        if had_focus:  # otherwise focus moves to a field that consumes the shortcuts
            self.heatmap.setFocus()
        view.project.add_listener(lambda event: self._on_taxon_view_changed(view, event))
        taxa = format_count(len(view.project.dataset), "taxon", "taxa")
        members = "the members" if self.project.dataset.distances.is_dense else "samples of the members"
        self.summary.setText(f"{taxa}. A cell is the mean distance between {members} of two taxa.")
        self.update_view(ProjectChange.SELECTION)
        self.drawn.emit()

    def update_view(self, change: ProjectChange) -> None:
        if ProjectChange.SELECTION in change and self.result and not self._selection_guard.is_active:
            view = self.result[0]
            with self._selection_guard.activate():
                view.project.select_entries(view.get_rows(self.project.selection))

    def _on_taxon_view_changed(self, view: TaxonView, event: ProjectEvent) -> None:
        if ProjectChange.SELECTION in event and not self._selection_guard.is_active:
            with self._selection_guard.activate():
                self.project.select_entries(view.get_entries(view.project.selection))
        if ProjectChange.CURATION in event and (edit := view.project.history.undoable_edit):
            # Taxa were dropped on a rank strip: move their members.
            edits.reparent_taxa(
                self.project, [(view.get_entries((row,)), state.lineage) for row, state in edit.after.items()]
            )
