"""The Evidence panel: the evidence for the selection's findings, its nearest neighbours and the decision buttons."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QAction, QResizeEvent, QTextDocument
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QSizePolicy,
    QTabWidget,
    QTextBrowser,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from taxoheat.core.plurals import format_count
from taxoheat.gui.panels.fit_plot import draw_fits
from taxoheat.gui.panels.tree.local import LocalTreePanel
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import elide_text, format_taxon_path, get_lowest_full_name
from taxoheat.gui.widgets.theme import KIND_COLOURS, get_theme
from taxoheat.model.finding import SEQUENCE_KINDS, Finding, FindingAction, FindingKind, TaxonFindingKind
from taxoheat.model.marker import Marker
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.queue import filter_applicable, get_selected_findings
from taxoheat.workflows.finders import FINDERS
from taxoheat.workflows.views import entry_evidence

_MARGIN_PIXELS = 8
_TABLE_PADDING_PIXELS = 36  # total horizontal margin and padding of the neighbour table
_KIND_DESCRIPTIONS = frozendict(
    {
        FindingKind.MISPLACED: "belongs in another taxon",
        FindingKind.FOREIGN: "fits no named taxon",
        FindingKind.UNNAMED: "can be given a name",
        FindingKind.DOUBTFUL: "worth a look",
        FindingKind.CHIMERA: "made of two sequences",
        FindingKind.OFF_TARGET: "like no other sequence",
        FindingKind.REVERSED: "on the other strand",
        FindingKind.FRAMESHIFT: "its reading frame breaks",
        FindingKind.POOR: "short or ambiguous",
        FindingKind.IDENTICAL: "one sequence, two names",
        FindingKind.NAME: "a name to correct",
        FindingKind.CONFLICT: "two sources disagree",
    }
)
_TAXON_ACTION_HINTS = frozendict(
    {
        TaxonFindingKind.SPLIT: "S splits the selected entries off.",
        TaxonFindingKind.INDISTINGUISHABLE: "J merges it into another taxon.",
        TaxonFindingKind.WRONG_PARENT: "U puts it under another parent.",
        TaxonFindingKind.NEW: "A accepts it, under a name that you give.",
    }
)
_REVIEW_HELP = "Pick a finding, or press N. Then A accepts it, R rejects it, D defers it, and M moves the entry."
_CLASSIFICATION_HELP = (
    "To build a classification, press F8 to cluster the entries. Adjust the cut in the Clusters panel, or take a "
    "published one from “Cut-offs”. Then “Make taxa” names the clusters."
)
_PLOT_TOOLTIP = (
    "Ticks: this entry's distances to the taxon's members. The dot and the number are the nearest. "
    "Band: the middle 90% of the members' distances to each other. Members that are proposed to leave don't count."
)


class EvidencePanel(QWidget):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._project = project
        self._displayed_selection: tuple[int, ...] = ()
        self.fits = entry_evidence.EntryFits({}, as_identity=False)
        self.page = QTextBrowser(openLinks=False)
        self.page.setFrameShape(QFrame.Shape.NoFrame)
        self.page.document().setDocumentMargin(_MARGIN_PIXELS)
        self.page.anchorClicked.connect(lambda link: project.select_entries([int(link.fragment())]))
        buttons = QHBoxLayout()
        buttons.setContentsMargins(4, 0, 4, 4)
        buttons.setSpacing(3)
        for action in (actions[name] for name in ("accept", "reject", "defer", "move", "trust")):
            button = QToolButton(self)
            button.setDefaultAction(action)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            button.setMinimumHeight(self.fontMetrics().height() + 14)
            buttons.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        self.tree, self.tabs = LocalTreePanel(project), QTabWidget(documentMode=True)
        self.tabs.addTab(self.page, "Evidence")
        self.tabs.addTab(self.tree, "Local tree")
        layout.addWidget(self.tabs)
        layout.addLayout(buttons)
        self._cached_neighbours: dict[int, str] = {}  # of the displayed entry
        self._cache_key: tuple[object, ...] = ()
        subscribe(self, project, self._on_project_changed)
        self._render_page()

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if event.changes & (ProjectChange.SELECTION | ProjectChange.REVIEW | ProjectChange.CURATION):
            self._render_page()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._render_page()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._render_page()

    def _render_page(self) -> None:
        theme, selection = get_theme(self.palette()), self._project.selection
        findings = get_selected_findings(self._project)
        self.page.document().setDefaultStyleSheet(
            f"p {{margin: 0 0 6px 0}} .faint {{color: {theme.muted_foreground}}} td {{padding-right: 8px}}"
            f"a {{color: {theme.accent}; text-decoration: none}}"
        )
        bar = self.page.verticalScrollBar()
        scroll_position, self._displayed_selection = (
            bar.value() if selection == self._displayed_selection else 0,
            selection,
        )
        if len(selection) == 1:
            self.page.setHtml(self._render_entry(selection[0], findings[0] if findings else None))
        elif len(findings) == len(selection) and len({finding.row_key for finding in findings}) == 1:
            self.page.setHtml(self._render_group(selection, findings[0]))
        else:
            self.page.setHtml(self._render_selection(selection) if selection else self._render_summary())
        bar.setValue(scroll_position)  # findings can refresh while the user is reading

    def _render_summary(self) -> str:
        review = self._project.review
        if (self._project.curation.taxonomy.codes < 0).all():
            return "<p><b>No entry has a name yet</b></p>" + _render_paragraph(_CLASSIFICATION_HELP)
        if review is None:
            is_running = self._project.method is not None
            return _render_paragraph(
                "Looking for misfiled entries…" if is_running else "Press F6 to find misfiled entries.", "faint"
            )
        kind_counts = Counter(finding.kind for finding in self._project.finding_table.get_first_per_row())
        legend = "".join(
            f"<tr><td style='color: {KIND_COLOURS[kind]}'>■</td><td><nobr>{kind_counts[kind]:,} {kind}</nobr></td>"
            f"<td class=faint>{_KIND_DESCRIPTIONS[kind]}</td></tr>"
            for kind in FindingKind
            if kind_counts[kind]
        )
        findings_text = format_count(kind_counts.total(), "finding", "findings") if kind_counts else "nothing to review"
        entry_count = len(np.unique(self._project.finding_table.entries))
        entries_text = f" on {format_count(entry_count)}" if kind_counts else ""
        text = f"<p><b>{FINDERS[review.method].title}</b>: {findings_text}{entries_text}</p>"
        if kind_counts:
            text += f"<table style='margin-bottom: 8px'>{legend}</table>" + _render_paragraph(_REVIEW_HELP)
        return text

    def _render_selection(self, selection: Sequence[int]) -> str:
        project = self._project
        finding_count = len(project.selected_findings)
        findings_text = format_count(finding_count, "finding", "findings") if finding_count else "no finding"
        text = f"<p><b>{format_count(len(selection))}</b>, with {findings_text}</p>"
        if len({finding.row_key for finding in project.selected_findings}) == 1:
            finding = project.selected_findings[0]
            text += self._render_entry_label(finding.entry) + _render_paragraph(finding.evidence)
        return text + self._render_taxon_findings(selection) + self._render_members(selection)

    def _render_group(self, selection: Sequence[int], first_finding: Finding) -> str:
        """Return the HTML for one queue row with several entries, with the evidence of `first_finding`."""
        heading = f"<p><b>{format_count(len(selection))}</b> <span class=faint>with one decision. The first:</span></p>"
        return (
            heading
            + self._render_entry(first_finding.entry, first_finding)
            + self._render_taxon_findings(selection)
            + self._render_members(selection)
        )

    def _render_members(self, selection: Sequence[int]) -> str:
        taxa = Counter[str]()
        for path, count in Counter(map(self._project.curation.taxonomy.paths.__getitem__, selection)).items():
            taxa[elide_text(get_lowest_full_name(path)) or "no taxon"] += count
        overflow_text = f", and {len(taxa) - 12:,} more" if len(taxa) > 12 else ""
        members = ", ".join(f"{name} ({count:,})" for name, count in taxa.most_common(12))
        return _render_fact_table([("Selected", members + overflow_text)])

    def _render_taxon_findings(self, selection: Sequence[int]) -> str:
        """Return the HTML for the taxon findings whose entries equal `selection`."""
        project, selected = self._project, set(selection)
        path = project.curation.taxonomy.paths[selection[0]]
        return "".join(
            f"<p><b>{escape(elide_text(finding.taxon[-1]))}</b> ({finding.kind}). {escape(finding.detail)} "
            f"<span class=faint>{_TAXON_ACTION_HINTS[finding.kind]}</span></p>"
            for finding in (project.review.report.taxa if project.review else ())
            if (
                len(finding.entries) == len(selected)
                if finding.entries
                else path[: len(finding.taxon)] == finding.taxon
            )
            and selected == set(project.get_finding_entries(finding))
        )

    def _render_entry_label(self, entry: int) -> str:
        return f"<p><b>{escape(elide_text(self._project.dataset.entries.format_label(entry), 120))}</b></p>"

    def _render_entry(self, entry: int, finding: Finding | None) -> str:
        project = self._project
        state, original = project.curation.states[entry], project.loaded.states[entry].lineage
        marker = entry_evidence.get_finding_marker(project.dataset, finding)
        shared_rank_count = self._count_shared_ranks()
        if finding:  # start at the lowest undisputed rank
            changed_ranks = (rank for rank, name in enumerate(finding.current) if name != finding.proposed[rank])
            shared_rank_count = max(shared_rank_count, min([finding.rank, *changed_ranks]) - 1)
        facts = [("Note", elide_text(state.note, 1000))] if state.note else []
        lineages = [
            (
                "Filed",
                format_taxon_path(state.lineage[shared_rank_count:]) or format_taxon_path(state.lineage) or "nowhere",
            )
        ]
        if state.lineage != original:
            lineages.append(("Was", format_taxon_path(original[shared_rank_count:]) or "unnamed"))
        if finding and (proposal := _describe_proposal(finding, shared_rank_count)):
            lineages.append(("Runner-up" if finding.kind is FindingKind.DOUBTFUL else "Proposed", proposal))
        if marks := entry_evidence.list_entry_marks(project, entry):
            facts.append(("Marked", ", ".join(marks)))
        other_findings = [
            other_finding
            for other_finding in project.finding_table.get_entry_findings([entry])
            if other_finding is not finding
        ]
        facts += [(other_finding.kind.value, other_finding.evidence) for other_finding in other_findings]
        taxon_html = self._render_taxon_findings([entry])
        evidence_html, footer_html = (_render_paragraph(finding.evidence), taxon_html) if finding else (taxon_html, "")
        return (
            f"{self._render_entry_label(entry)}{evidence_html}"
            f"{self._render_fit_plot(entry, marker)}{_render_fact_table(facts)}"
            f"{self._render_neighbours(entry, marker)}{_render_fact_table(lineages)}{footer_html}"
        )

    def _render_fit_plot(self, entry: int, marker: Marker) -> str:
        self.fits = entry_evidence.compute_entry_fits(self._project, marker, entry, self._project.findings)
        if not self.fits.by_role:
            return ""
        image = draw_fits(self.fits, max(self._get_page_width() - 2 * _MARGIN_PIXELS, 60), self)
        self.page.document().addResource(QTextDocument.ResourceType.ImageResource.value, QUrl("fits"), image)
        size = image.deviceIndependentSize()
        return f'<div><img src=fits width={size.width():.0f} height={size.height():.0f} title="{_PLOT_TOOLTIP}"></div>'

    def _get_page_width(self) -> int:
        """Return the panel's width minus a scroll bar, visible or not. The page's own width is stale during a
        resize.
        """
        return self.width() - self.page.verticalScrollBar().sizeHint().width() - 2

    def _count_shared_ranks(self) -> int:
        """Return the number of top ranks at which all entries have the same taxon. These ranks are not displayed."""
        nodes = self._project.dataset.entries.taxonomy.nodes
        return min(sum(len(rank_nodes) == 1 for rank_nodes in nodes), len(nodes) - 1)

    def _render_neighbours(self, entry: int, marker: Marker) -> str:
        dataset, paths = self._project.dataset, self._project.curation.taxonomy.paths
        cache_key = dataset.get_entry_distances(marker), entry
        if self._cache_key != cache_key:  # cached, because the page is rendered after each edit
            self._cached_neighbours = entry_evidence.list_nearest_entries(dataset, marker, entry)
            self._cache_key = cache_key
        cells = {
            other: (distance_text, get_lowest_full_name(paths[other]) or "no taxon", dataset.ids[other])
            for other, distance_text in self._cached_neighbours.items()
        }
        # A neighbour with its own finding is weak evidence, so its taxon gets the colour of that finding.
        neighbour_findings = filter_applicable(self._project.finding_table.get_entry_findings(list(cells)))
        styles = {finding.entry: f"color: {KIND_COLOURS[finding.kind]}" for finding in neighbour_findings}
        rows = "".join(
            f"<tr><td>{distance}</td><td style='{styles.get(other, '')}'>{escape(taxon)}</td>"
            f"<td style='padding-right: 0'><a href='#{other}'>{escape(name)}</a></td></tr>"
            for other, (distance, taxon, name) in zip(cells, self._elide_rows(list(cells.values())), strict=True)
        )
        by_marker = f" by {escape(elide_text(marker.name, 24))}" if len(dataset.markers) > 1 else ""
        title = f"Nearest neighbours{by_marker}" if rows else f"It has no distance to any other entry{by_marker}."
        return f"<p class=faint style='margin: 4px 0 0 0'>{title}</p><table style='white-space: pre'>{rows}</table>"

    def _elide_rows(self, rows: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
        """Elide `rows` to one line each, shortening the id before the taxon. Qt would otherwise wrap inside a name."""
        if not rows:
            return rows
        metrics, elide_mode = self.page.fontMetrics(), Qt.TextElideMode.ElideMiddle
        distance_width, taxon_width, id_width = (
            max(map(metrics.horizontalAdvance, column)) + 2 for column in zip(*rows, strict=True)
        )
        available_width = self._get_page_width() - _TABLE_PADDING_PIXELS - distance_width
        taxon_width = min(taxon_width, available_width - min(id_width, available_width // 3))
        return [
            (
                distance,
                metrics.elidedText(taxon, elide_mode, taxon_width),
                metrics.elidedText(name, elide_mode, available_width - taxon_width),
            )
            for distance, taxon, name in rows
        ]


def _render_paragraph(text: str, style: str = "") -> str:
    return f"<p class='{style}'>{escape(text)}</p>"


def _render_fact_table(facts: list[tuple[str, str]]) -> str:
    rows = "".join(f"<tr><td class=faint><nobr>{name}</nobr></td><td>{escape(text)}</td></tr>" for name, text in facts)
    return f"<table style='margin-top: 2px'>{rows}</table>"


def _describe_proposal(finding: Finding, shared_rank_count: int) -> str:
    if finding.is_exclusion:
        return "exclude it" + (f", or accept it into “{finding.new_taxon}” under a name" if finding.new_taxon else "")
    if finding.action is FindingAction.REVERSE:
        return "export its reverse complement"
    if finding.kind in SEQUENCE_KINDS:
        return "look at it; accepting excludes it"
    if finding.proposed == finding.current:
        return ""
    return (
        format_taxon_path((*finding.proposed[shared_rank_count:], finding.new_taxon))
        or format_taxon_path(finding.proposed)
        or "no taxon"
    )
