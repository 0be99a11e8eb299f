"""An open project: a document with the selection, and the results derived from them.

Views listen to the project and never to each other. Listeners are notified once per change. Derived results (findings,
ordering, clustering) are updated by jobs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol

from taxoheat.core.settings import Settings
from taxoheat.curation.document import Document, ProjectData
from taxoheat.model.curation import EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.model.finding import Finding, TaxonFinding
from taxoheat.model.finding_table import NO_FINDINGS, FindingTable
from taxoheat.model.marker import Marker
from taxoheat.model.phylogeny import Tree
from taxoheat.workbench.events import CurationDiff, Listener, Listeners, ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.view_store import ViewStore
from taxoheat.workflows import finders, orders
from taxoheat.workflows.clusters.clustering import Clustering, ClusteringRequest, run_clustering

# These jobs check their result against the current project, or do not depend on it.
_DATASET_INDEPENDENT_JOBS = (
    JobId.ADD,
    JobId.WRITE_AHEAD,
    JobId.MERGE,
    JobId.COMPARE,
    JobId.READ_CHECKLIST,
    JobId.SAVE_TREE,
)


def _get_marks(state: EntryState) -> tuple[object, ...]:
    return state.trusted, state.rejected, state.reversed, state.metadata, state.opinions


class ProjectPersistence(Protocol):
    """The interface through which a project is written to disk."""

    def commit_history(self, project_data: ProjectData) -> None: ...
    def write_pending_measures(self) -> None: ...
    def close(self) -> None: ...


class OpenProject(Document):
    """A document with its selection, its derived results, its jobs and its listeners."""

    def __init__(
        self, data: Dataset | ProjectData, jobs: JobRunner | None = None, trusted_column: str | None = None
    ) -> None:
        super().__init__(data, trusted_column)
        self.jobs = jobs or JobRunner()
        self.exported = self.loaded
        _ = (
            self.curation.taxonomy,
            self.curation.excluded,
            self.dataset.entries.descriptions,
        )  # precomputed on the loading thread
        self.autosave: ProjectPersistence | None = None  # None if the project is in memory only
        self.selection: tuple[int, ...] = ()
        self.focus: Finding | None = None  # a finding of the queue row that set the selection, if any
        self.settings: finders.FinderSettings = {}
        self.method: str | None = None
        self.review: finders.Review | None = None
        self.order_name: str | None = None
        self.ordering: orders.Ordering | None = None
        self.clustering: Clustering | None = None
        self.clusterings: list[Clustering] = []  # the latest result of each request, oldest first
        self.view_state = ViewStore()
        self.request: ClusteringRequest | None = None  # the requested clustering
        self._computed_review: finders.Review | None = None
        self._computed_ordering: orders.Ordering | None = None
        self._listeners = Listeners()

    def add_listener(self, listener: Listener) -> None:
        self._listeners.add(listener)

    def remove_listener(self, listener: Listener) -> None:
        self._listeners.remove(listener)

    def start_jobs(self) -> None:
        """Compute the results that a window displays, with the last used finder and order."""
        if self.request:
            self.cluster_entries(self.request)
        self.order_entries(self.order_name)
        self.run_finders(self.method or finders.DEFAULT_FINDER)
        restored = (ProjectChange.TREE if self.tree else ProjectChange(0)) | (
            ProjectChange.SELECTION if self.selection else ProjectChange(0)
        )
        if restored:
            self.notify_listeners(restored)

    def close(self) -> None:
        self.jobs.cancel_all()
        self._listeners.clear()
        if self.autosave:
            self.autosave.close()

    def notify_listeners(self, changes: ProjectChange, diff: CurationDiff | None = None) -> None:
        self._listeners.notify(ProjectEvent(changes, diff))

    @property
    def measure(self) -> str:
        return self.dataset.marker.measure

    @property
    def measures(self) -> Mapping[str, Distances]:
        return self.dataset.marker.measures

    @property
    def has_unexported_edits(self) -> bool:
        return self.curation.states != self.exported.states

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The pending findings, by descending confidence."""
        return self.review.report.findings if self.review else ()

    @property
    def finding_table(self) -> FindingTable:
        return self.review.table if self.review else NO_FINDINGS

    @property
    def selected_findings(self) -> list[Finding]:
        """The findings of the focused queue row, or otherwise all findings on the selected entries."""
        findings = self.finding_table.get_entry_findings(self.selection)
        row = self.focus and self.focus.row_key
        return [finding for finding in findings if finding.row_key == row] or findings

    def get_finding_entries(self, finding: TaxonFinding) -> tuple[int, ...]:
        return finding.entries or tuple(self.curation.taxonomy.get_members(finding.taxon).tolist())

    def set_tree(self, tree: Tree) -> None:
        self.tree = tree
        self.notify_listeners(ProjectChange.TREE)
        if self.order_name == orders.BY_TREE:
            self.order_entries(orders.BY_TREE)

    def use_measure(self, name: str, distances: Distances | None = None, settings: Settings | None = None) -> None:
        """Switch the active marker to the measure `name`: one of `measures`, or new `distances` that are added
        to them, with the `settings` that they were computed with.
        """
        marker = self.dataset.marker.with_measure(name, distances, settings)
        if name != self.measure or marker.distances is not self.dataset.marker.distances:
            self.review = self._computed_review = None
            self._set_dataset(self.dataset.with_marker(marker))

    def use_marker(self, name: str) -> None:
        """Make `name` the marker for display, ordering and clustering, and for the evidence of marker-independent
        findings.
        """
        marker_index = self.dataset.get_marker_index(name)
        if marker_index != self.dataset.active_marker_index:
            self._set_dataset(replace(self.dataset, active_marker_index=marker_index))

    def _set_dataset(self, dataset: Dataset) -> None:
        self.jobs.cancel_all(except_for=_DATASET_INDEPENDENT_JOBS)
        self.dataset = dataset
        self.clustering, self.clusterings = None, []
        self.notify_listeners(ProjectChange.DISTANCES | ProjectChange.REVIEW | ProjectChange.CLUSTERING)
        self._recompute_results()

    def _recompute_results(self) -> None:
        if self.method:
            self._submit_finder_job()
        if self.request:
            self.cluster_entries(self.request)
        if self.order_name:
            self.order_entries(self.order_name)
        if self.autosave:
            self.autosave.write_pending_measures()

    def select_entries(self, entries: Iterable[int], focus: Finding | None = None) -> None:
        selection = tuple(dict.fromkeys(map(int, entries)))
        if selection != self.selection or (focus and focus.row_key) != (self.focus and self.focus.row_key):
            self.selection, self.focus = selection, focus
            self.notify_listeners(ProjectChange.SELECTION)

    def _store_project_data(self, project_data: ProjectData) -> None:
        if self.autosave:
            self.autosave.commit_history(project_data)

    def _on_changed(self, earlier: Document, states: Mapping[int, EntryState], is_new: bool) -> None:
        diff = CurationDiff(earlier.curation, self.curation, states.keys())
        if self.history.extent != earlier.history.extent:
            self._reset_derived_state(diff)
            return
        change = ProjectChange.CURATION
        if self.dataset.entries is not earlier.dataset.entries:
            change |= ProjectChange.METADATA
        if not is_new:
            self.selection, self.focus = tuple(states), None
            change |= ProjectChange.SELECTION
        self._update_after_edit(change, diff)
        if (
            self.autosave and self.project_data.dataset is not earlier.project_data.dataset
        ):  # an undone addition was dropped
            self.autosave.write_pending_measures()

    def _reset_derived_state(self, diff: CurationDiff) -> None:
        """Discard the results that were derived for other entries, markers or ranks, and recompute them."""
        self.jobs.cancel_all(except_for=_DATASET_INDEPENDENT_JOBS)
        self.review = self._computed_review = self.ordering = self._computed_ordering = self.clustering = (
            self.request
        ) = None
        self.clusterings = []
        self.selection, self.focus = tuple(range(len(diff.before.states), len(self.dataset))), None
        self.tree = self.tree and replace(self.tree, ids=self.dataset.ids)
        self.settings = {
            name: self._drop_removed_rank(finder_settings) for name, finder_settings in self.settings.items()
        }
        self.notify_listeners(ProjectChange.EXTENT | ProjectChange.CURATION, diff)
        self._recompute_results()

    def _drop_removed_rank(self, settings: Settings) -> Settings:
        rank = settings.get(finders.RANK_SETTING.name)
        is_removed = rank and rank.casefold() not in map(str.casefold, self.curation.ranks)
        return {**settings, finders.RANK_SETTING.name: None} if is_removed else settings

    def _update_after_edit(self, change: ProjectChange, diff: CurationDiff) -> None:
        """Update the derived results that the edit affects.

        No job depends on a note or a deferral, and only finders depend on the other marks and on the checklist.
        """
        before, after = diff.before.states, diff.after.states
        has_moved = any(after[entry].has_different_placement(before[entry]) for entry in diff.candidates)
        affects_findings = has_moved or any(
            _get_marks(after[entry]) != _get_marks(before[entry]) for entry in diff.candidates
        )
        affects_findings = affects_findings or self.curation.checklist is not diff.before.checklist
        if self._computed_review:
            self.review = self._computed_review.filter_pending(self.curation)
            change |= ProjectChange.REVIEW
        if self.ordering and self._computed_ordering and not orders.is_preview(self.ordering.name):
            # Starting from the last computed ordering, an undo restores each row's exact position.
            is_refiled = self.ordering.taxonomy.paths != self.curation.taxonomy.paths
            self._set_ordering(
                (self._computed_ordering if is_refiled else self.ordering).update_for_taxonomy(self.curation.taxonomy)
            )
            change |= ProjectChange.ORDERING
        self.notify_listeners(change, diff)
        if (
            affects_findings
            and self.order_name
            and (JobId.ORDER in self.jobs.running or orders.is_preview(self.order_name))
        ):
            self.order_entries(self.order_name)
        self._submit_dendrogram_job()
        if affects_findings and self.method:
            self._submit_finder_job()
        if has_moved and self.request:
            self.cluster_entries(self.request)

    def request_history_position(self, position: int) -> None:
        """Undo or redo until `position` edits are applied. If the markers change, a job computes their measures."""
        history = self.history
        position = max(0, min(position, len(history.edits)))
        if history.get_extent_at(position).markers == history.extent.markers:
            self.set_history_position(position)
            return

        def on_success(markers: tuple[Marker, ...]) -> None:
            if self.history is history:
                self.set_history_position(position, markers)

        compute_markers = partial(self.create_snapshot().compute_markers_at, position)
        self.jobs.submit_job(JobId.RESTORE_MARKERS, compute_markers, on_success)

    def stop_jobs(self) -> None:
        """Cancel the running jobs, and reset the requested finder, order and clustering to the current results."""
        self.jobs.cancel_all()
        self.method = self.review.method if self.review else None
        self.order_name = self.ordering.name if self.ordering else None
        self.request = self.clustering.request if self.clustering else None
        self.notify_listeners(ProjectChange.REVIEW | ProjectChange.ORDERING | ProjectChange.CLUSTERING)

    def run_finders(self, method: str = finders.DEFAULT_FINDER, settings: Settings | None = None) -> None:
        """Run the finders now and after each edit. Without `settings`, the last settings of `method` are used."""
        raw_settings = self.settings.get(method, {}) if settings is None else settings
        self.settings = {**self.settings, method: finders.validate_finder_settings(method, raw_settings)}
        self.method = method
        self._submit_finder_job()
        if self.review is None:
            self.notify_listeners(ProjectChange.REVIEW)  # signals that a review is being computed
        order = orders.ORDERS.get(self.order_name or "")
        if order and order.finder:
            self.order_entries(self.order_name if order.finder == method else None)

    def _submit_finder_job(self) -> None:
        def on_success(review: finders.Review) -> None:
            self._computed_review = self.review = review
            self.notify_listeners(ProjectChange.REVIEW)

        def on_error(error: Exception) -> None:
            # Otherwise each later edit would rerun the finder that failed.
            if self.review and self.review.method != self.method:
                self.method = self.review.method
                self.notify_listeners(ProjectChange.REVIEW)
            self.jobs.on_error(error)

        assert self.method
        task = partial(finders.run_review, self.method, self.dataset, self.curation, self.settings)
        self.jobs.submit_job(JobId.FIND, task, on_success, on_error)

    def order_entries(self, name: str | None = None) -> None:
        """Recompute the ordering by the order `name`, or by the default order."""
        self.order_name = name = name or orders.DEFAULT_ORDER
        if name in orders.ORDERS:
            task = partial(
                orders.compute_ordering, name, self.dataset, self.curation, finders.get_gof_settings(self.settings)
            )
            self.jobs.submit_job(JobId.ORDER, task, self._on_ordering_computed, self._on_ordering_failed)
            return
        self.jobs.cancel_jobs(JobId.ORDER)
        source = self.tree if name == orders.BY_TREE else self.clustering
        if source:
            tree = source.dendrogram
            self._on_ordering_computed(orders.Ordering(name, self.curation.taxonomy, tree.order, tree))
        elif name == orders.BY_CLUSTERING and not self.request:
            self.cluster_entries(ClusteringRequest())

    def _on_ordering_computed(self, ordering: orders.Ordering) -> None:
        self._computed_ordering = ordering
        self._set_ordering(ordering)
        self.notify_listeners(ProjectChange.ORDERING)
        self._submit_dendrogram_job()

    def _on_ordering_failed(self, error: Exception) -> None:
        self.order_name = self.ordering.name if self.ordering else None
        self.notify_listeners(ProjectChange.ORDERING)
        self.jobs.on_error(error)

    def _set_ordering(self, ordering: orders.Ordering) -> None:
        self.jobs.cancel_jobs(JobId.BUILD_DENDROGRAM)
        self.ordering = ordering

    def _submit_dendrogram_job(self) -> None:
        def on_success(ordering: orders.Ordering) -> None:
            if self.ordering is self._computed_ordering:
                self._computed_ordering = ordering
            self.ordering = ordering
            self.notify_listeners(ProjectChange.ORDERING)

        if self.ordering and self.ordering.tree is None:
            self.jobs.submit_job(
                JobId.BUILD_DENDROGRAM, partial(self.ordering.with_tree, self.dataset.distances), on_success
            )

    def cluster_entries(self, request: ClusteringRequest) -> None:
        """Run `request` now, and recompute its agreement with the taxonomy after each edit."""

        def on_success(clustering: Clustering) -> None:
            self.clustering = clustering
            self.clusterings = [result for result in self.clusterings if result.request != request] + [clustering]
            self.notify_listeners(ProjectChange.CLUSTERING)
            if self.order_name == orders.BY_CLUSTERING and not (
                self.ordering and self.ordering.tree is clustering.dendrogram
            ):
                self.order_entries(orders.BY_CLUSTERING)

        def on_error(error: Exception) -> None:
            # Otherwise each later edit would rerun the request that failed.
            self.request = self.clustering.request if self.clustering else None
            self.notify_listeners(ProjectChange.CLUSTERING)
            self.jobs.on_error(error)

        request.validate_settings()
        self.request = request
        previous = next((result for result in self.clusterings if result.request == request), self.clustering)
        task = partial(run_clustering, self.dataset, self.curation.taxonomy, request, previous)
        self.jobs.submit_job(JobId.CLUSTER, task, on_success, on_error)
