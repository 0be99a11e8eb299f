"""Dialogs that select the destination of entries: an existing taxon, sorted by distance, or a new one."""

from collections.abc import Iterable, Sequence
from itertools import islice

from PySide6.QtWidgets import QLineEdit, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import find_entry_conflict, find_rank_conflict
from taxoheat.gui.dialogs.picker import TaxonPicker
from taxoheat.gui.widgets.text import (
    create_label,
    create_rank_box,
    elide_text,
    format_ancestors,
    format_taxon_path,
    get_match_rank,
)
from taxoheat.model.finding import PLACEMENT_KINDS, Finding, FindingKind
from taxoheat.model.taxonomy import Taxon, trim_unnamed_ranks
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.views.destinations import Destination, DestinationSearch, infer_new_taxon_rank


def format_destination(destination: Destination) -> list[str]:
    taxon = destination.taxon
    if not destination.size:  # all new taxa have the entered name, so the parent distinguishes the rows
        parent = trim_unnamed_ranks(taxon[:-1])
        location_text = f"new, in {parent[-1]}" if parent else "new, at the top"
        if len(parent) < len(taxon) - 1:
            location_text += " (no taxon between)"
        return [location_text, destination.rank, destination.format_distance(), "", format_ancestors(parent)]
    name = f"{taxon[-1]} (filed here)" if destination.is_current else taxon[-1]
    return [name, destination.rank, destination.format_distance(), f"{destination.size:,}", format_ancestors(taxon)]


class DestinationPicker(TaxonPicker):
    """Lists the taxa at the selected rank by their distance from `entries`, and previews the effect of the selected
    row.
    """

    def __init__(self, parent: QWidget, project: OpenProject, title: str, button_text: str, rank: int) -> None:
        super().__init__(parent, title, button_text, ["Taxon", "Rank", "Nearest", "Size", "Within"], format_destination)
        self.project = project
        self.rank = create_rank_box(project.curation.ranks, rank)
        self.table.set_widths(36, 8, 10, 6)
        self.preview_label = create_label(shrink=True)
        self.reason_field = create_reason_field()
        self.accepted.connect(lambda: self.apply_edit(self.selected_item.taxon if self.selected_item else ()))
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return find_rank_conflict(initial, current) or find_entry_conflict(initial, current, self.entries)

    def update_content(self) -> None:
        """List the current taxa. If the selected one is gone, select none, so that Enter cannot apply another."""
        previous = self.selected_item
        self.set_entries(self.get_current_entries())
        destinations = self.get_destinations()
        rows = (row for row, destination in enumerate(destinations) if previous and destination.taxon == previous.taxon)
        self.set_items(destinations, next(rows, None))

    def get_current_entries(self) -> Iterable[int]:
        return self.entries

    def build_form(self, *rows: tuple[str, QWidget]) -> None:
        for title, field in rows:
            self.form.addRow(title, field)
        self.form.addRow(self.table)
        self.form.addRow(self.preview_label)
        self.form.addRow("Why", self.reason_field)
        self.rank.currentIndexChanged.connect(self.refresh_destinations)
        self.name.textChanged.connect(self.refresh_destinations)
        self.refresh_destinations()
        self.name.setFocus()

    def set_entries(self, entries: Iterable[int], own_taxa_first: bool = False) -> None:
        self.entries = list(entries)
        self.search = DestinationSearch(self.project, self.entries, own_taxa_first)

    def create_entries_row(self) -> tuple[str, QWidget]:
        text = format_name_sample(map(self.project.dataset.entries.format_label, self.entries))
        return format_count(len(self.entries)), create_label(text, wrap=True, shrink=True)

    def find_existing_taxa(self, other_ranks: Iterable[int] = ()) -> list[Destination]:
        """Return the taxa that match the entered name at the selected rank and, if the name is not empty, at
        `other_ranks`.
        """
        query = self.entered_name.casefold()
        ranks = dict.fromkeys([self.rank.currentIndex(), *(other_ranks if query else ())])
        destinations = (
            destination
            for rank in ranks
            for destination in self.search.list_existing_taxa(rank)
            if destination.taxon[-1]
        )
        return sorted(
            (destination for destination in destinations if query in destination.taxon[-1].casefold()),
            key=lambda destination: get_match_rank(destination.taxon[-1], query),
        )

    def propose_new_taxa(self, preferred_paths: Sequence[Taxon] = ()) -> list[Destination]:
        return self.search.list_new_taxa(self.entered_name, self.rank.currentIndex(), preferred_paths)

    def refresh_destinations(self) -> None:
        destinations = self.get_destinations()
        self.table.placeholder_text = (
            self.entered_name and edits.get_name_error(self.entered_name)
        ) or "There is no such taxon."
        # The current taxon is preselected only if its full name was entered.
        should_skip_current = (
            len(destinations) > 1
            and destinations[0].is_current
            and destinations[1].size
            and get_match_rank(destinations[0].taxon[-1], self.entered_name)
        )
        self.set_items(destinations, int(bool(should_skip_current)))

    def on_selection_changed(self) -> None:
        super().on_selection_changed()
        self.preview_label.setText(self.describe_effect(self.selected_item) if self.selected_item else "")

    def get_destinations(self) -> list[Destination]:
        raise NotImplementedError

    def describe_effect(self, destination: Destination) -> str:
        return format_taxon_path(destination.taxon)

    def apply_edit(self, taxon: Taxon) -> None:
        raise NotImplementedError


def format_name_sample(names: Iterable[str]) -> str:
    """Return the first three of `names`, with an ellipsis if there are more."""
    first = [elide_text(name, 60) for name in islice(names, 4)]
    return ", ".join(first if len(first) <= 3 else [*first[:3], "…"])


def create_reason_field() -> QLineEdit:
    return QLineEdit(placeholderText="Optional; shown in the history")


class MoveDialog(DestinationPicker):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        findings = project.selected_findings
        finding_ranks = [
            finding.rank for finding in findings if finding.kind in (*PLACEMENT_KINDS, FindingKind.IDENTICAL)
        ]
        rank = max([project.curation.taxonomy.choose_working_rank(), *finding_ranks[:1]])
        super().__init__(parent, project, "Move", "Move", rank)
        is_identical_group = len(findings) == len(project.selection) > 1 and all(
            finding.kind is FindingKind.IDENTICAL for finding in findings
        )
        self.set_entries(project.selection, own_taxa_first=is_identical_group)
        self.name.setPlaceholderText("Type to find a taxon of any rank, or to name a new one")
        self.build_form(self.create_entries_row(), ("To rank", self.rank), ("Taxon", self.name))

    def get_destinations(self) -> list[Destination]:
        destinations = self.find_existing_taxa(reversed(range(len(self.project.curation.ranks))))
        proposed = [
            self.project.curation.rule.to_path(finding.proposed)
            for finding in self.project.selected_findings[:1]
            if finding.new_taxon
        ]
        return (
            destinations if edits.get_name_error(self.entered_name) else destinations + self.propose_new_taxa(proposed)
        )

    def apply_edit(self, taxon: Taxon) -> None:
        edits.move_entries(self.project, self.entries, taxon, self.reason_field.text())


class _NewTaxonPicker(DestinationPicker):
    """Prompts for the name of a new taxon. Each row is a possible parent."""

    def initialise_form(self, entries: Iterable[int]) -> None:
        self.set_entries(entries)
        self.name.setPlaceholderText("The new taxon's name; choose its parent below")
        self.build_form(self.create_entries_row(), ("Rank", self.rank), ("Name", self.name))

    def on_selection_changed(self) -> None:
        super().on_selection_changed()
        self.ok_button.setEnabled(self.selected_item is not None and not edits.get_name_error(self.entered_name))

    def describe_effect(self, destination: Destination) -> str:
        if error_text := edits.get_name_error(self.entered_name):
            return error_text
        homonyms = [
            candidate
            for candidate in self.search.list_existing_taxa(self.rank.currentIndex())
            if candidate.taxon[-1] == self.entered_name
        ]
        if homonyms:
            return (
                f"This makes a second {elide_text(self.entered_name, 40)}, beside that in "
                f"{format_taxon_path(homonyms[0].taxon[:-1])}."
            )
        return format_taxon_path(destination.taxon)

    def refresh_destinations(self) -> None:
        super().refresh_destinations()
        self.table.placeholder_text = "That taxon exists already. Use Move to join it."


class CreateDialog(_NewTaxonPicker):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        rank = infer_new_taxon_rank(project.curation.taxonomy, project.selection)
        super().__init__(parent, project, "New taxon", "Create", rank)
        self.initialise_form(project.selection)

    def get_destinations(self) -> list[Destination]:
        return self.propose_new_taxa()

    def apply_edit(self, taxon: Taxon) -> None:
        edits.create_taxon(self.project, self.entries, taxon, self.reason_field.text())


class ProposalDialog(_NewTaxonPicker):
    """Prompts for the name of a taxon that a finder proposes.

    Without a name, the `selected` findings are accepted unchanged.
    """

    def __init__(
        self, parent: QWidget, project: OpenProject, taxon: Taxon, findings: list[Finding], selected: list[Finding]
    ) -> None:
        super().__init__(parent, project, f"Name {elide_text(taxon[-1])}", "Accept", len(taxon) - 1)
        self._taxon, self._findings, self._selected_findings = taxon, findings, selected
        self.initialise_form(finding.entry for finding in findings)

    def get_destinations(self) -> list[Destination]:
        return self.propose_new_taxa([self._taxon[:-1]] if any(self._taxon[:-1]) else []) if self.entered_name else []

    def refresh_destinations(self) -> None:
        super().refresh_destinations()
        if not self.entered_name:
            outcome = (
                "are excluded" if self._selected_findings[0].is_exclusion else "leave their taxon and stay unnamed"
            )
            self.table.placeholder_text = (
                f"Type a name for the new taxon.\nWithout one, the selected entries {outcome}."
            )

    def on_selection_changed(self) -> None:
        super().on_selection_changed()
        self.ok_button.setText("Accept" if self.entered_name else "Accept without a name")
        self.ok_button.setEnabled(self.ok_button.isEnabled() or not self.entered_name)

    def apply_edit(self, taxon: Taxon) -> None:
        if taxon:
            edits.accept_new_taxon(self.project, self._findings, taxon, self.reason_field.text())
        else:
            edits.accept_findings(self.project, self._selected_findings, self.reason_field.text())
