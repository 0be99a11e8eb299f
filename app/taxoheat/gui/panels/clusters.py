"""The Clusters panel: runs a clustering method, and compares its result with a rank of the taxonomy."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.gui.panels.cluster_controls import ClusteringInputControls, MethodControls
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import capitalise_first, create_label, create_menu_button, create_rank_box, elide_text
from taxoheat.model.clusters import THRESHOLD, Cluster, TaxonClusterCounts
from taxoheat.model.thresholds import PRESETS
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import (
    SCORE_TITLES,
    Clustering,
    ClusteringRequest,
    build_identity_request,
    count_taxa,
    describe_request,
    format_score,
    format_scores,
    get_requested_entries,
)
lazy from taxoheat.gui.dialogs.cluster_taxa import ClusterTaxaDialog
lazy from taxoheat.gui.dialogs.move import MoveDialog

_ALL_SCOPE, _SELECTION_SCOPE = range(2)
_MAX_LISTED_COUNT = 20


def _format_counts(counts: Iterable[tuple[str, int]], total_count: int) -> str:
    text = ", ".join(f"{elide_text(name, 40)} ({count:,})" for name, count in counts)
    return f"{text}, …" if total_count > _MAX_LISTED_COUNT else text


def _format_taxon_cells(taxon_counts: TaxonClusterCounts) -> list[str]:
    clusters = taxon_counts.clusters[:_MAX_LISTED_COUNT]
    lumped_taxa = {
        taxon: None
        for cluster, _ in clusters
        for taxon, _ in cluster.taxa[:_MAX_LISTED_COUNT]
        if taxon != taxon_counts.taxon
    }
    return [
        taxon_counts.taxon[-1],
        f"{sum(count for _, count in taxon_counts.clusters):,}",
        taxon_counts.verdict,
        _format_counts(((str(cluster.label + 1), count) for cluster, count in clusters), len(taxon_counts.clusters)),
        ", ".join(elide_text(taxon[-1], 40) for taxon in list(lumped_taxa)[:_MAX_LISTED_COUNT]),
    ]


def _format_summary(clustering: Clustering) -> str:
    taxa_counts, scores = clustering.agreement.taxon_counts, format_scores(clustering)
    text = format_count(int(scores.pop("clusters")), "cluster", "clusters")
    if clustering.request.entries is not None:
        text += f" of {format_count(len(clustering.request.entries))}"
    if clustering.threshold is not None:
        text += f" at {clustering.threshold:.4g}"
    if taxa_counts:
        split_count, lumped_count = (
            sum(counts.is_split for counts in taxa_counts),
            sum(counts.is_lumped for counts in taxa_counts),
        )
        text += (
            f". Of {format_count(len(taxa_counts), 'taxon', 'taxa')}, {split_count:,} split and {lumped_count:,} lumped"
        )
    return f"{text}.\n" + "  ·  ".join(
        f"{SCORE_TITLES[name]}\N{NO-BREAK SPACE}{value}" for name, value in scores.items() if value
    )


class ClusterPanel(QWidget):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._project = project
        self._entries: tuple[int, ...] | None = None  # stored, so that selecting a cluster does not change the input
        self._scope = _ALL_SCOPE  # the scope that produced `_entries`
        self._submitted_request: ClusteringRequest | None = None
        self._displayed_clustering: Clustering | None = None
        taxonomy = project.curation.taxonomy
        self.scope, self.view = QComboBox(), QComboBox()
        self.scope.addItems(["All entries", "The selection", "Its taxon"])
        self.scope.setToolTip("What to cluster. Its taxon is the lowest one that holds the whole selection")
        self.view.addItems(["Clusters", "Taxa", "Earlier results"])
        self.controls, self.input_controls = MethodControls(project), ClusteringInputControls(project)
        self.method, self.count = self.controls.method, self.controls.spin_boxes["clusters"]
        self.rank = create_rank_box(taxonomy.ranks, taxonomy.choose_working_rank())
        self.run_button = QPushButton("Cluster")
        self.summary = create_label(
            "Cluster by the distances alone, and compare with the taxonomy.", wrap=True, shrink=True
        )
        self.table = ItemTable(
            ["Cluster", "Size", "Silhouette", "cLtlf", "Against the rank", "Taxa"], self._format_cluster_cells
        )
        self.table.set_widths(7, 6, 10, 6, 16)
        self.taxa = ItemTable(["Taxon", "Size", "Verdict", "In clusters", "Lumped with"], _format_taxon_cells)
        self.taxa.set_widths(22, 6, 16, 24)
        self.taxa.placeholder_text = "No taxa to compare with."
        self.results = ItemTable(["Rank", *SCORE_TITLES.values(), "Clustering"], self._format_result_cells)
        self.results.set_widths(7, 8, 9, 7, 10, 7, 12, 6, 9, 8)
        self.results.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self._build_layout(actions)

        self.run_button.clicked.connect(self.run_clustering)
        for signal in (self.controls.changed, self.input_controls.changed, self.rank.currentIndexChanged):
            signal.connect(self._on_controls_changed)
        self.table.picked.connect(
            lambda items: project.select_entries(entry for item in items for entry in item.entries.tolist())
        )
        self.taxa.picked.connect(
            lambda items: project.select_entries(
                entry for item in items for entry in project.curation.taxonomy.get_members(item.taxon)
            )
        )
        self.results.picked.connect(self._restore_result)
        subscribe(self, project, self._on_project_changed)

    def _build_layout(self, actions: Mapping[str, QAction]) -> None:
        order_button, self.make_taxa_button, self.cut_offs = (
            QToolButton(),
            create_menu_button("Make taxa"),
            create_menu_button("Cut-offs"),
        )
        self.cut_offs.setToolTip("Cluster at a published identity. It holds for uncorrected distances only")
        for title, preset in PRESETS.items():
            preset_menu = self.cut_offs.menu().addMenu(title)
            for rank, identity in preset.identities.items():
                preset_menu.addAction(f"{rank}, {identity:g}%", partial(self._cluster_at_identity, rank, identity))
        menu = self.make_taxa_button.menu()
        order_button.setDefaultAction(actions["order:clustering"])
        self.move_action = menu.addAction("Move the selection to a new or existing taxon…", self._open_move_dialog)
        menu.addAction(actions["cluster-taxa"])
        menu.aboutToShow.connect(lambda: self.move_action.setEnabled(bool(self._project.selection)))
        tables, layout = QStackedWidget(), QVBoxLayout(self)
        for table in (self.table, self.taxa, self.results):
            tables.addWidget(table)
        self.view.currentIndexChanged.connect(tables.setCurrentIndex)
        layout.setContentsMargins(6, 4, 6, 0)
        layout.setSpacing(3)
        for left, right in (
            ((self.scope, self.controls), (self.cut_offs, self.run_button)),
            (
                (self.view, create_label("against"), self.rank, self.input_controls),
                (self.make_taxa_button, order_button),
            ),
        ):
            row = QHBoxLayout()
            row.setSpacing(6)
            for widget in (*left, *right):
                row.addWidget(widget)
            row.insertStretch(len(left))
            layout.addLayout(row)
        layout.addWidget(self.summary)
        layout.addWidget(tables, 1)

    def _format_cluster_cells(self, cluster: Cluster) -> list[str]:
        assert self._displayed_clustering
        taxa = _format_counts(
            ((taxon[-1], count) for taxon, count in cluster.taxa[:_MAX_LISTED_COUNT]), len(cluster.taxa)
        )
        silhouette_text = (
            format_score(self._displayed_clustering.silhouettes[cluster.entries].mean(), 2)
            if len(cluster.entries) > 1
            else ""
        )
        return [
            str(cluster.label + 1),
            f"{len(cluster.entries):,}",
            silhouette_text,
            f"{cluster.cltlf:,}",
            cluster.verdict,
            taxa,
        ]

    def _format_result_cells(self, result: Clustering) -> list[str]:
        return [
            self._project.curation.ranks[result.rank],
            *format_scores(result).values(),
            describe_request(result.request),
        ]

    def build_request(self) -> ClusteringRequest:
        """Return the clustering request that the controls specify."""
        request = self.input_controls.apply_to_request(self.controls.build_request())
        request = replace(request, rank=self.rank.currentIndex(), entries=self._entries)
        if self.controls.is_cut_by_count and request.count is None:
            # With an explicit count, a run after an edit tracks the taxa, and a previous result is reproducible.
            taxonomy = self._project.curation.taxonomy
            count = count_taxa(
                taxonomy, self.rank.currentIndex(), get_requested_entries(request, self._project.dataset)
            )
            request = replace(request, count=count)
        return request

    def run_clustering(self) -> None:
        entries = self._get_scope_entries()
        if entries is not None and len(entries) < 2:
            requirement = (
                "at least two entries" if self.scope.currentIndex() == _SELECTION_SCOPE else "within a taxon of several"
            )
            self.summary.setText(f"First select {requirement}.")
            return
        self._entries, self._scope = entries, self.scope.currentIndex()
        self._submit_request()

    def _cluster_at_identity(self, rank: str, identity: float) -> None:
        """Cluster at percent `identity`, with the selected method if it takes a threshold.

        Compare with `rank` if present.
        """
        try:
            request = build_identity_request(self.controls.build_request(), self._project.dataset, identity)
        except InputError as error:
            self.summary.setText(capitalise_first(f"{error}."))
            return
        ranks = [name.casefold() for name in self._project.curation.ranks]
        self.controls.show_request(request)
        self.input_controls.show_request(request)
        if rank in ranks:
            with QSignalBlocker(self.rank):
                self.rank.setCurrentIndex(ranks.index(rank))
        self.run_clustering()

    def _get_scope_entries(self) -> tuple[int, ...] | None:
        selection, taxonomy = self._project.selection, self._project.curation.taxonomy
        if self.scope.currentIndex() == _ALL_SCOPE:
            return None
        if self.scope.currentIndex() == _SELECTION_SCOPE or not selection:
            return selection
        for codes in taxonomy.codes[::-1]:
            code = codes[selection[0]]
            if code >= 0 and (codes[list(selection)] == code).all() and (codes == code).sum() > 1:
                return tuple(np.flatnonzero(codes == code).tolist())
        return ()

    def _submit_request(self) -> None:
        self._submitted_request = self.build_request()
        self._project.cluster_entries(self._submitted_request)

    def _on_controls_changed(self) -> None:
        if self._submitted_request and self._submitted_request.svd != self.build_request().svd:
            self.controls.spin_boxes[THRESHOLD.name].set_setting_value(None)  # the threshold was in a different unit
        if self._project.clustering and self.scope.currentIndex() == self._scope:
            self._submit_request()
        elif self._project.clustering:
            self.run_clustering()

    def _restore_result(self, results: list[Clustering]) -> None:
        if results:
            self._project.cluster_entries(results[0].request)

    def _open_move_dialog(self) -> None:
        MoveDialog(self, self._project).open()

    def make_taxa(self) -> None:
        if self._project.clustering:
            ClusterTaxaDialog(self, self._project, self._project.clustering).open()

    def showEvent(self, event: QShowEvent) -> None:
        self._on_project_changed(ProjectEvent(ProjectChange.SELECTION))
        super().showEvent(event)

    def _on_project_changed(self, event: ProjectEvent) -> None:
        clustering = self._project.clustering
        if clustering and ProjectChange.CLUSTERING in event:
            self._sync_controls(clustering)
        if not self.isVisible():
            return
        if clustering is not self._displayed_clustering:
            self._show_clustering(clustering)
        if clustering and event.changes & (ProjectChange.CLUSTERING | ProjectChange.SELECTION):
            labels = clustering.labels[list(self._project.selection)]
            self.table.set_selected_rows(np.unique(labels[labels >= 0]).tolist())

    def _sync_controls(self, clustering: Clustering) -> None:
        """Show the request of `clustering`, which may originate from the cut line, a previous result or a search."""
        request = clustering.request
        self.controls.scale_to_distance(
            (request.svd and clustering.dendrogram.heights.max()) or clustering.matrix.far_distance
        )
        if request != self._submitted_request:
            if request.entries != self._entries:
                self._scope = _ALL_SCOPE if request.entries is None else _SELECTION_SCOPE
                self.scope.setCurrentIndex(self._scope)
            self._submitted_request, self._entries = request, request.entries
            self.controls.show_request(request)
            self.input_controls.show_request(request)
            with QSignalBlocker(self.rank):
                self.rank.setCurrentIndex(clustering.rank)
        self.controls.set_initial_threshold(clustering.threshold)

    def _show_clustering(self, clustering: Clustering | None) -> None:
        self._displayed_clustering, results = clustering, self._project.clusterings
        self.table.show_items(clustering.agreement.clusters if clustering else ())
        self.taxa.show_items(clustering.agreement.taxon_counts if clustering else ())
        # Existing rows keep their order, so that the user can alternate between two results.
        latest = {result.request: result for result in results}
        existing_results = [latest.pop(result.request) for result in self.results.items if result.request in latest]
        self.results.show_items([*reversed(latest.values()), *existing_results])
        self.results.set_selected_rows(row for row, result in enumerate(self.results.items) if result is clustering)
        self.summary.setText(_format_summary(clustering) if clustering else "")
        self.run_button.setText("Recluster" if clustering else "Cluster")
