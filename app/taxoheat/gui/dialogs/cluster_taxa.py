"""The dialog that creates one taxon per cluster in a single edit."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import cluster_taxa
from taxoheat.curation.document import Document
from taxoheat.curation.edits import get_name_error
from taxoheat.gui.dialogs.base import find_extent_conflict
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.widgets.text import create_label, create_rank_box, elide_text
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import Clustering, describe_request


class ClusterTaxaDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject, clustering: Clustering) -> None:
        super().__init__(parent, "Make taxa of the clusters", "Make taxa")
        self._project, self._clustering = project, clustering
        self.rank = create_rank_box(project.curation.ranks, clustering.rank)
        self.prefix_field = QLineEdit("Cluster")
        self.rename_box = QCheckBox("Also rename clusters that mix names, or split one")
        self.preview_label = create_label(wrap=True)
        self.preview_label.setMinimumHeight(4 * self.fontMetrics().height())
        self.form.addRow("Rank", self.rank)
        self.form.addRow("Names begin with", self.prefix_field)
        self.form.addRow(self.rename_box)
        self.form.addRow(self.preview_label)
        for signal in (self.rank.currentIndexChanged, self.prefix_field.textChanged, self.rename_box.toggled):
            signal.connect(self._update_preview)
        self.accepted.connect(self._create_taxa)
        self._update_preview()
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_extent_conflict(initial, current)

    def update_content(self) -> None:
        self._update_preview()

    def _get_options(self) -> tuple[int, str, bool]:
        return self.rank.currentIndex(), " ".join(self.prefix_field.text().split()), self.rename_box.isChecked()

    def _update_preview(self) -> None:
        rank, prefix, should_rename = self._get_options()
        curation = self._project.curation
        taxa = cluster_taxa.plan_cluster_taxa(
            curation, self._clustering.agreement.clusters, rank, prefix, should_rename
        )
        entries = [entry for members in taxa.values() for entry in members]
        error_text = get_name_error(f"{prefix} 1") or ("" if taxa else "Every cluster has names at this rank already.")
        new_taxa = [taxon for taxon in taxa if taxon not in curation.taxonomy]
        sentences = []
        if new_taxa:
            size_text = format_count(sum(len(taxa[taxon]) for taxon in new_taxa))
            sentences.append(
                f"{format_count(len(new_taxa), 'taxon', 'taxa')}, from {elide_text(new_taxa[0][-1], 40)} on, for "
                f"{size_text}."
            )
        joining_count = sum(len(members) for taxon, members in taxa.items() if taxon in curation.taxonomy)
        if joining_count:
            sentences.append(f"Unnamed entries that get the one name in their cluster: {joining_count:,}.")
        renamed_count = int((curation.taxonomy.codes[rank, entries] >= 0).sum())
        if renamed_count:
            sentences.append(f"Names replaced: {renamed_count:,}.")
        self.preview_label.setText(error_text or " ".join([*sentences, "It is one edit, which you can undo."]))
        self.ok_button.setEnabled(not error_text)

    def _create_taxa(self) -> None:
        clusters, reason = self._clustering.agreement.clusters, describe_request(self._clustering.request)
        cluster_taxa.create_cluster_taxa(self._project, clusters, *self._get_options(), reason)
        self._project.order_entries(self._project.order_name)  # otherwise the new taxa would be ordered by name
