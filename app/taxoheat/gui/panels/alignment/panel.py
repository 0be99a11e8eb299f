"""The Alignment panel: the selected entry against two taxa, or the selected entries against their consensus."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress
from taxoheat.gui.panels.alignment.grid import GridContent, ResidueGrid
from taxoheat.gui.panels.alignment.overview import AlignmentOverview
from taxoheat.gui.panels.job_panel import JobPanel
from taxoheat.gui.panels.labels import format_label_with_taxon
from taxoheat.gui.widgets.text import create_button, create_label, format_tooltip
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import site_comparison
from taxoheat.workflows.views.alignment import AlignmentView, build_alignment_view

VARIABLE_SITES, ALL_SITES, DIAGNOSTIC_SITES = "Variable sites", "All sites", "Diagnostic sites"
_SITES_TOOLTIP = "Variable: the rows differ there.\nDiagnostic: the two sides share no residue there."


@dataclass(frozen=True)
class AlignmentPanelState:
    KEY: ClassVar[str] = "alignment-panel"
    sites: str = VARIABLE_SITES
    translate: bool = False


class AlignmentPanel(JobPanel[AlignmentView]):
    JOB_ID = JobId.UPDATE_ALIGNMENT

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        state = project.view_state.load(AlignmentPanelState)
        self.sites, self.translate, self.copy = QComboBox(), QCheckBox("Translate"), create_button("Copy as FASTA")
        self.sites.addItems([VARIABLE_SITES, ALL_SITES, DIAGNOSTIC_SITES])
        self.sites.setCurrentText(state.sites)
        self.sites.setToolTip(_SITES_TOOLTIP)
        self.translate.setChecked(state.translate)
        self.summary, self.overview, self.grid = (
            create_label(wrap=True, shrink=True),
            AlignmentOverview(),
            ResidueGrid(),
        )
        self.summary.setFixedHeight(2 * self.fontMetrics().height() + 2)

        controls = QHBoxLayout()
        controls.setContentsMargins(6, 2, 6, 2)
        for widget in (self.summary, self.translate, self.sites, self.copy):
            controls.addWidget(widget, int(widget is self.summary))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(controls)
        layout.addWidget(self.overview)
        layout.addWidget(self.grid, 1)
        self.show_result()

        self.sites.currentIndexChanged.connect(self._on_controls_changed)
        self.translate.toggled.connect(self._on_controls_changed)
        self.copy.clicked.connect(self._copy_fasta)
        self.overview.picked.connect(self._scroll_to_site)
        self.grid.moved.connect(self._update_overview_range)
        self.grid.activated.connect(self._select_row)

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        is_finding_changed = ProjectChange.REVIEW in change and len(self.project.selection) == 1
        return (
            has_lineage_changes
            or is_finding_changed
            or bool(change & (ProjectChange.DISTANCES | ProjectChange.SELECTION))
        )

    def create_job(self) -> Callable[[Progress], AlignmentView]:
        project, translate = self.project, self.translate.isChecked()
        dataset, curation = project.dataset, project.curation
        findings = [*project.selected_findings, *project.findings]  # the focused finding comes first
        selection = np.array(project.selection, np.intp)

        return partial(build_alignment_view, dataset, curation, selection, findings, translate)

    def show_message(self, text: str) -> None:
        self.grid.placeholder_text = text
        self.grid.show_content(None)

    def show_result(self) -> None:
        result, previous_content = self.result, self.grid.content
        for widget in (self.overview, self.sites, self.copy, self.summary):
            widget.setVisible(result is not None)
        self.translate.setVisible(bool(result and result.coding))
        if result is None:
            return
        comparison = result.comparison
        self.summary.setText(comparison.format_summary())
        self.summary.setToolTip(format_tooltip(comparison.format_summary()))
        if result.coding:
            self.translate.setToolTip(f"Show the amino acids, by the {result.coding.code.name} code")
        self.overview.show_alignment(result)
        content = self._build_grid_content(result)
        self.grid.show_content(content)
        if previous_content is None or not np.array_equal(previous_content.letters, content.letters):
            self.grid.scroll_to_row(content.subject or 0)
            max_coverage_site = int(comparison.sites.coverage.argmax())
            self._scroll_to_site(max_coverage_site if comparison.marked_site is None else comparison.marked_site)

    def _build_grid_content(self, result: AlignmentView) -> GridContent:
        comparison, displayed_sites, sites = result.comparison, result.displayed_sites, result.comparison.sites
        letters, entries, taxonomy = (
            displayed_sites.alignment.residues,
            comparison.entries,
            self.project.curation.taxonomy,
        )
        lengths, ambiguities = comparison.lengths_and_ambiguities

        def format_identity(row: int) -> str:
            return f"{sites.identities[row]:.1%}" if sites.overlaps[row] and row != sites.subject else ""

        return GridContent(
            letters,
            displayed_sites.is_different | result.is_stop,
            displayed_sites.alignment.is_protein,
            self._filter_sites(result),
            displayed_sites.columns + 1,
            dict(zip(displayed_sites.diagnostic_sites.tolist(), displayed_sites.votes.tolist(), strict=True)),
            displayed_sites.subject,
            comparison.row_sides,
            lambda row: format_label_with_taxon(self.project.dataset.entries, taxonomy, entries[row]),
            {
                "Length": lambda row: f"{lengths[row]:,}",
                "Identity": format_identity,
                "Overlap": lambda row: f"{sites.overlaps[row]:,}",
                "Ambig.": lambda row: f"{ambiguities[row]:,}",
            },
        )

    def _filter_sites(self, result: AlignmentView) -> Indices:
        """Return the sites of the selected kind or, if there are none, of the next broader kind."""
        kind, displayed_sites, variable_sites = self.sites.currentText(), result.displayed_sites, result.variable_sites
        if kind == DIAGNOSTIC_SITES and len(displayed_sites.diagnostic_sites):
            return displayed_sites.diagnostic_sites
        return variable_sites if kind != ALL_SITES and len(variable_sites) else np.arange(len(displayed_sites.columns))

    def _on_controls_changed(self) -> None:
        self.project.view_state.save(AlignmentPanelState(self.sites.currentText(), self.translate.isChecked()))
        self.recompute_result()

    def _scroll_to_site(self, site: int) -> None:
        """Scroll the grid to `site`, which indexes the untranslated sites. The grid may index codons."""
        if self.result:
            column = self.result.comparison.sites.columns.take(site, mode="clip")
            self.grid.scroll_to_site(int(np.searchsorted(self.result.displayed_sites.columns, column)))

    def _update_overview_range(self) -> None:
        if self.result:
            columns = self.result.displayed_sites.columns[self.grid.get_visible_sites()]
            self.overview.show_sites(np.searchsorted(self.result.comparison.sites.columns, columns))

    def _select_row(self, row: int) -> None:
        if self.result:
            self.project.select_entries([self.result.comparison.entries[row]])

    def _copy_fasta(self) -> None:
        if self.result:
            QApplication.clipboard().setText(site_comparison.format_fasta(self.result.displayed_sites))
