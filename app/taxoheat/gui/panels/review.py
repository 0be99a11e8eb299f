"""The Review panel: pending findings in descending confidence, and findings about whole taxa."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QColor, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from taxoheat.core.plurals import format_count
from taxoheat.gui.dialogs.review import ScopeDialog
from taxoheat.gui.heatmap.margins import ALIGN_RIGHT, draw_elided_text
from taxoheat.gui.panels.table import ItemTable, ModelIndex
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import elide_text, format_menu_text, format_taxon_path, format_tooltip, get_short_name
from taxoheat.gui.widgets.theme import KIND_COLOURS, get_theme
from taxoheat.gui.window.menus import ENTRY_ACTION_NAMES, TAXON_ACTION_NAMES, install_context_menu
from taxoheat.model.finding import SEQUENCE_KINDS, Finding, FindingAction, FindingKind, TaxonFinding
from taxoheat.model.taxonomy import Taxon, trim_unnamed_ranks
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.workbench import queue
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject


def format_proposal(finding: Finding, rule: NameRule) -> str:
    """Describe the proposal at the lowest rank that gets a new name or, if names are only removed, at the
    highest one.
    """
    changed_ranks = [rank for rank, name in enumerate(finding.current) if name != finding.proposed[rank]]
    renamed_ranks = [rank for rank in changed_ranks if rule.is_name(finding.proposed[rank])]
    rank = renamed_ranks[-1] if renamed_ranks else changed_ranks[0] if changed_ranks else finding.rank
    current_name = elide_text(
        get_short_name(trim_unnamed_ranks(rule.to_path(finding.current[: rank + 1])) or ("no name",)), 30
    )
    if finding.action is FindingAction.REVERSE:
        return f"{current_name} → reverse complement"
    if finding.kind is FindingKind.IDENTICAL:
        return f"{current_name}, or another name?"
    if not changed_ranks and not finding.is_exclusion:
        return f"{current_name}, or exclude?" if finding.kind in SEQUENCE_KINDS else current_name
    destination = finding.new_taxon or (
        "excluded" if finding.is_exclusion else get_short_name(finding.proposed, rank) or "unnamed"
    )
    return (
        f"{current_name}, or {destination}?"
        if finding.kind is FindingKind.DOUBTFUL
        else f"{current_name} → {destination}"
    )


class _FindingDelegate(QStyledItemDelegate):
    """Paints a finding on two lines: entry and confidence, then proposal and kind."""

    def __init__(self, table: ItemTable, project: OpenProject) -> None:
        super().__init__(table)
        self._table, self._project = table, project

    def _format_subject(self, finding: Finding) -> str:
        label = self._project.dataset.entries.format_label(finding.entry)
        other_count = len(queue.get_filtered_table(self._project).get_row_findings([finding])) - 1
        return f"{format_count(other_count + 1)}: {label}, …" if other_count > 0 else label

    def _format_kind(self, finding: Finding) -> str:
        state = self._project.curation.states[finding.entry]
        if state.is_deferred(finding):
            return queue.DEFERRED
        kind = f"trusted, but {finding.kind}" if state.trusted else finding.kind.value
        has_marker = finding.marker and len(self._project.dataset.markers) > 1
        return f"{elide_text(finding.marker, 12)}: {kind}" if has_marker else kind

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        item, theme, rect = self._table.items[index.row()], get_theme(option.palette), QRectF(option.rect)
        if isinstance(item, Finding):
            state = self._project.curation.states[item.entry]
            colour = theme.border if state.is_deferred(item) else KIND_COLOURS[item.kind]
            top = self._format_subject(item), f"{item.confidence:.2f}"
            bottom = (
                format_proposal(item, self._project.curation.rule),
                self._format_kind(item),
            )
        else:
            colour = theme.muted_foreground
            top, bottom = (item.taxon[-1], item.kind.value), (item.detail, "")
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.highlight)
        painter.fillRect(QRectF(rect.left() + 4, rect.top() + 5, 4, rect.height() - 10), colour)
        painter.fillRect(QRectF(rect.left(), rect.bottom() - 1, rect.width(), 1), theme.panel_background)
        line_rect = rect.adjusted(14, 4, -6, -rect.height() / 2)
        for (text, right_text), text_colour in ((top, theme.foreground), (bottom, theme.muted_foreground)):
            painter.setPen(QColor(text_colour))
            draw_elided_text(painter, line_rect, right_text, ALIGN_RIGHT)
            draw_elided_text(
                painter, line_rect.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(right_text) - 8, 0), text
            )
            line_rect.translate(0, line_rect.height())
        painter.restore()


class ReviewPanel(QWidget):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._project = project
        self.tabs = QTabWidget(documentMode=True)
        self.entries = ItemTable(["Finding"], self._format_tooltip, lines_per_row=2)
        self.taxa = ItemTable(
            ["Taxon"], lambda finding: [f"{format_taxon_path(finding.taxon)}\n{finding.detail}"], lines_per_row=2
        )
        for table in (self.entries, self.taxa):
            table.setItemDelegate(_FindingDelegate(table, project))
            table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            table.setDragEnabled(True)
            self.tabs.addTab(table, "")
        self.entries.picked.connect(partial(queue.select_rows, project))
        self.taxa.picked.connect(self._select_taxa)
        install_context_menu(self.entries, actions, ("accept", "reject", "defer", "accept-all"), ENTRY_ACTION_NAMES)
        install_context_menu(self.taxa, actions, TAXON_ACTION_NAMES, ENTRY_ACTION_NAMES)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(self._build_filter_row())
        layout.addWidget(self.tabs)
        self.tabs.currentChanged.connect(lambda: self.kind.setEnabled(self.tabs.currentWidget() is self.entries))
        subscribe(self, project, self._on_project_changed)
        self._on_project_changed(ProjectEvent(ProjectChange.REVIEW))

    def _build_filter_row(self) -> QHBoxLayout:
        self.kind, self.rank, self.taxon = QComboBox(), QComboBox(), QPushButton()
        self.kind.addItem("any kind", "")
        for kind in (*FindingKind, queue.DEFERRED):
            self.kind.addItem(kind, str(kind))
        self.rank.addItems(["any rank", *(elide_text(rank, 24) for rank in self._project.curation.ranks)])
        self.kind.setToolTip("List only the findings of one kind")
        self.rank.setToolTip("List only the findings at one rank")
        self.kind.activated.connect(lambda: self._update_filter(kind=self.kind.currentData()))
        self.rank.activated.connect(lambda row: self._update_filter(rank=row - 1 if row else None))
        self.taxon.clicked.connect(lambda: ScopeDialog(self, self._project).open())
        row = QHBoxLayout()
        row.setContentsMargins(2, 0, 4, 0)
        for field in (self.kind, self.rank, self.taxon):
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            row.addWidget(field, 1)
        return row

    @property
    def selected_taxon_finding(self) -> TaxonFinding | None:
        """The taxon finding whose row and entries are selected, or None."""
        findings = [self.taxa.items[row] for row in self.taxa.get_selected_rows()]
        is_visible = self.tabs.currentWidget() is self.taxa and len(findings) == 1
        return (
            findings[0]
            if is_visible and set(self._project.get_finding_entries(findings[0])) == set(self._project.selection)
            else None
        )

    def show_taxon(self, taxon: Taxon) -> None:
        self._update_filter(taxon=taxon)

    def _update_filter(self, **changes: Any) -> None:
        queue.set_filter(self._project, replace(queue.get_filter(self._project), **changes))
        self.tabs.currentWidget().setFocus()  # a focused combo box would consume the review shortcuts

    def _populate_tables(self) -> None:
        project, queue_filter = self._project, queue.get_filter(self._project)
        self.kind.setCurrentIndex(self.kind.findData(str(queue_filter.kind)))
        self.rank.setCurrentIndex(0 if queue_filter.rank is None else queue_filter.rank + 1)
        self.taxon.setText(
            format_menu_text(elide_text(queue_filter.taxon[-1], 13)) if queue_filter.taxon else "any taxon"
        )
        self.taxon.setToolTip(
            format_tooltip(format_taxon_path(queue_filter.taxon) or "List only the findings that concern one taxon")
        )
        taxa = project.review.report.taxa if project.review else ()
        self.entries.show_items(queue.get_row_leads(project))
        self.taxa.show_items([finding for finding in taxa if queue_filter.is_taxon_match(finding)])
        tabs = (
            ("Findings", self.entries, len(project.finding_table.get_first_per_row())),
            ("Whole taxa", self.taxa, len(taxa)),
        )
        for tab, (title, table, total_count) in enumerate(tabs):
            visible_count = len(table.items)
            count_text = f"{visible_count:,}/{total_count:,}" if visible_count < total_count else f"{visible_count:,}"
            hidden_text = f"The filter above hides {format_count(total_count, 'finding', 'findings')}."
            table.placeholder_text = hidden_text if total_count else "Nothing to review." if project.review else ""
            self.tabs.setTabText(tab, f"{title} ({count_text})" if project.review else title)

    def _format_tooltip(self, finding: Finding) -> list[str]:
        return [f"{elide_text(self._project.dataset.entries.format_label(finding.entry), 120)}\n{finding.evidence}"]

    def _select_taxa(self, findings: list[TaxonFinding]) -> None:
        self._project.select_entries(
            entry for finding in findings for entry in self._project.get_finding_entries(finding)
        )

    def _on_project_changed(self, event: ProjectEvent) -> None:
        project = self._project
        if event.changes & (ProjectChange.REVIEW | ProjectChange.QUEUE_FILTER):
            self._populate_tables()
        if event.changes & (ProjectChange.REVIEW | ProjectChange.QUEUE_FILTER | ProjectChange.SELECTION):
            selected = set(project.selection)
            rows = {finding.row_key for finding in project.selected_findings}
            indices = (index for index, finding in enumerate(self.entries.items) if finding.row_key in rows)
            self.entries.set_selected_rows(islice(indices, len(rows)))
            self.taxa.set_selected_rows(
                row
                for row in self.taxa.get_selected_rows()
                if selected.issuperset(project.get_finding_entries(self.taxa.items[row]))
            )
