"""Base classes for panels that show the result of a background job on the curation."""

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import capitalise_first, create_label, create_rank_box
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject


class JobPanel[PanelResult](QWidget):
    """A panel that runs its job only while it is visible."""

    JOB_ID: ClassVar[JobId]

    def __init__(self, project: OpenProject) -> None:
        super().__init__()
        self.project = project
        self.result: PanelResult | None = None
        self._is_stale, self._is_job_pending = True, False
        self._paths = project.curation.taxonomy.paths
        subscribe(self, project, self._on_project_changed)

    def create_job(self) -> Callable[[Progress], PanelResult]:
        """Take a snapshot of the project, and return the job function."""
        raise NotImplementedError

    def show_result(self) -> None:
        """Show `result`, which is None if there is no result."""
        raise NotImplementedError

    def show_message(self, text: str) -> None:
        """Show `text`, the reason why the result is missing or stale."""
        raise NotImplementedError

    def update_view(self, change: ProjectChange) -> None:
        """Update the view after a `change` that does not invalidate `result`."""

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        """Return whether `change` invalidates `result`. `has_lineage_changes` is False for edits of notes and marks."""
        return has_lineage_changes or ProjectChange.DISTANCES in change

    def recompute_result(self) -> None:
        """Submit the job if the panel is visible; otherwise cancel it and mark the result as stale."""
        self._is_job_pending = self.isVisible()
        self._is_stale = not self._is_job_pending
        if self._is_stale:
            self.project.jobs.cancel_jobs(self.JOB_ID)
        else:
            self.project.jobs.submit_job(self.JOB_ID, self.create_job(), self._on_job_done, self._on_job_failed)

    def _on_job_done(self, result: PanelResult | None) -> None:
        self.result, self._is_job_pending = result, False
        self.show_result()

    def _on_job_failed(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self._on_job_done(None)
        self.show_message(capitalise_first(f"{error}".rstrip(".") + "."))

    def _on_project_changed(self, event: ProjectEvent) -> None:
        previous_paths, self._paths = self._paths, self.project.curation.taxonomy.paths
        if self.is_outdated(event.changes, has_lineage_changes=previous_paths is not self._paths):
            self.recompute_result()
        elif self._is_job_pending and self.JOB_ID not in self.project.jobs.running:
            self._is_stale, self._is_job_pending = True, False
            self.show_message("Cancelled: this result is out of date. Open the panel again to recompute it.")
        elif self.isVisible() and self.result is not None:
            self.update_view(event.changes)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self.recompute_result()
        elif self.result is not None:
            self.update_view(ProjectChange.CURATION | ProjectChange.SELECTION)


class RankJobPanel[PanelResult](JobPanel[PanelResult]):
    """A job panel with a row of controls, including a rank selector and a summary, above its view."""

    def __init__(self, project: OpenProject) -> None:
        super().__init__(project)
        taxonomy = project.curation.taxonomy
        self.rank = create_rank_box(taxonomy.ranks, taxonomy.choose_working_rank())
        self.summary = create_label(wrap=True, shrink=True)
        self.controls, self.body = QHBoxLayout(), QVBoxLayout(self)
        self.controls.addWidget(self.rank)
        self.controls.addWidget(self.summary, 1)
        self.body.setContentsMargins(6, 6, 6, 0)
        self.body.setSpacing(4)
        self.body.addLayout(self.controls)

    def show_message(self, text: str) -> None:
        self.summary.setText(text)
