"""Dialogs that accept findings in bulk, restrict the review to one taxon, and edit notes."""

from collections import Counter
from dataclasses import replace

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import find_entry_conflict, find_rank_conflict
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.picker import TaxonPicker
from taxoheat.gui.widgets.text import create_label, format_ancestors, get_match_rank
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.taxonomy import Taxon, list_path_taxa
from taxoheat.workbench import queue
from taxoheat.workbench.project import OpenProject

_DEFAULT_MIN_CONFIDENCE = 0.9
_OUTCOME_LABELS = frozendict(
    {
        FindingAction.EXCLUDE: "excluded",
        FindingAction.RENAME: "renamed",
        FindingAction.REVERSE: "reversed",
    }
)


def _describe_outcome(finding: Finding) -> str:
    if finding.action is not FindingAction.REFILE:
        return _OUTCOME_LABELS[finding.action]
    if finding.kind is FindingKind.FOREIGN:
        return "taken out and left unnamed"
    return "named" if finding.kind is FindingKind.UNNAMED else "moved"


class AcceptDialog(FormDialog):
    """Applies the findings that it previewed, even if a finder has produced new results since."""

    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Accept by confidence", "Accept")
        self._project = project
        self._findings: list[Finding] = []
        self.confidence = QDoubleSpinBox(decimals=2, maximum=1, singleStep=0.01)
        self.confidence.setLocale(QLocale.c())
        selected_findings = queue.get_selected_findings(project)
        is_one_row = len({finding.row_key for finding in selected_findings}) == 1 and len(selected_findings) == len(
            project.selection
        )
        self.confidence.setValue(
            round(min(finding.confidence for finding in selected_findings), 2)
            if is_one_row
            else _DEFAULT_MIN_CONFIDENCE
        )
        self.preview_label = create_label(wrap=True)
        self.preview_label.setMinimumSize(26 * self.fontMetrics().height(), 3 * self.fontMetrics().height())
        help_text = "This is one edit, which you can undo. It leaves doubtful and deferred findings alone"
        is_filtered = queue.get_filter(project) != queue.QueueFilter()
        help_text += ", and those that the filter hides." if is_filtered else "."
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Confidence of at least", self.confidence)
        self.new_taxa = QCheckBox()
        self.new_taxa.setToolTip("Accepting them one taxon at a time, with A, lets you give each a name")
        self.form.addRow(self.new_taxa)
        self.form.addRow(self.preview_label)
        self.new_taxa.toggled.connect(self._update_preview)
        self.confidence.valueChanged.connect(self._update_preview)
        self.accepted.connect(
            lambda: edits.accept_findings(
                project, self._findings, f"Confidence of at least {self.confidence.value():.2f}"
            )
        )
        self._update_preview()
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_rank_conflict(initial, current) or find_entry_conflict(
            initial, current, (finding.entry for finding in self._findings)
        )

    def _update_preview(self) -> None:
        confident_findings = queue.filter_by_confidence(self._project, self.confidence.value())
        new_taxon_entry_count = sum(bool(finding.new_taxon) for finding in confident_findings)
        self.new_taxa.setText(f"Include {format_count(new_taxon_entry_count)} of proposed new taxa, without names")
        self.form.setRowVisible(self.new_taxa, new_taxon_entry_count > 0)
        self._findings = [
            finding for finding in confident_findings if self.new_taxa.isChecked() or not finding.new_taxon
        ]
        outcomes = ", ".join(
            f"{count:,} {outcome}" for outcome, count in Counter(map(_describe_outcome, self._findings)).most_common()
        )
        self.preview_label.setText(
            f"{format_count(len(self._findings))}: {outcomes}." if outcomes else "That leaves nothing to accept."
        )
        self.ok_button.setEnabled(bool(self._findings))


class ScopeDialog(TaxonPicker):
    """Lists the taxa that have findings, by descending finding count."""

    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        findings = queue.filter_findings(project, replace(queue.get_filter(project), taxon=()))
        self._counts = Counter[Taxon]({(): len(findings)})
        for finding in findings:
            self._counts.update(
                {
                    *list_path_taxa(project.curation.rule.to_path(finding.current)),
                    *list_path_taxa(project.curation.rule.to_path(finding.proposed)),
                }
            )

        def format_row(taxon: Taxon) -> list[str]:
            name, rank = (taxon[-1], project.curation.ranks[len(taxon) - 1]) if taxon else ("Any taxon", "")
            return [name, rank, f"{self._counts[taxon]:,}", format_ancestors(taxon)]

        super().__init__(parent, "Review one taxon", "Show", ["Taxon", "Rank", "Findings", "Within"], format_row)
        self.table.set_widths(30, 8, 9)
        self.table.placeholder_text = "No finding concerns such a taxon."
        self.form.addRow("Taxon", self.name)
        self.form.addRow(self.table)
        self.name.textChanged.connect(self._filter_taxa)
        self.accepted.connect(
            lambda: queue.set_filter(project, replace(queue.get_filter(project), taxon=self.selected_item))
        )
        self._filter_taxa()
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_rank_conflict(initial, current)

    def _filter_taxa(self) -> None:
        query, taxa = self.entered_name.casefold(), [taxon for taxon, _ in self._counts.most_common()]
        if query:
            taxa = [taxon for taxon in taxa if taxon and query in taxon[-1].casefold()]
            taxa.sort(key=lambda taxon: get_match_rank(taxon[-1], query))
        self.set_items(taxa)


class NoteDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, f"Note on {format_count(len(project.selection))}", "Save")
        self._entries = entries = project.selection
        notes = {project.curation.states[entry].note for entry in entries}
        self.note = QLineEdit(min(notes) if len(notes) == 1 else "", placeholderText="Leave it empty for no note")
        self.note.setMinimumWidth(30 * self.fontMetrics().height())
        self.form.addRow("Note", self.note)
        if len(notes) > 1:
            self.form.addRow(create_label("These entries' notes differ. This one replaces them all."))
        self.accepted.connect(lambda: edits.set_note(project, entries, self.note.text()))
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_entry_conflict(initial, current, self._entries)
