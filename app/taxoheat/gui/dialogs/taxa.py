"""Dialogs that rename, merge and reparent a taxon. Each previews which taxa would merge."""

from collections.abc import Iterable

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import find_rank_conflict
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.move import Destination, DestinationPicker, create_reason_field
from taxoheat.gui.widgets.text import (
    create_label,
    elide_text,
    format_ancestors,
    format_menu_text,
    format_taxon,
    format_taxon_path,
)
from taxoheat.model.taxonomy import Taxon, list_path_taxa
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.names import describe_name_priority


class TaxonBox(QComboBox):
    """Lists a taxon and its ancestors, because the same entries can form both a genus and its family."""

    def __init__(self, project: OpenProject, taxon: Taxon, min_rank: int = 0) -> None:
        super().__init__()
        self._project = project
        self._taxa = [ancestor for ancestor in reversed(list_path_taxa(taxon)) if len(ancestor) > min_rank]
        self.addItems([""] * len(self._taxa))
        self.update_sizes()

    def update_sizes(self) -> None:
        curation = self._project.curation
        for index, taxon in enumerate(self._taxa):
            size = len(curation.taxonomy.get_members(taxon))
            self.setItemText(index, f"{format_taxon(curation.ranks, taxon)} ({format_count(size)})")

    def find_conflict(self, initial: Document, current: Document) -> str:
        """Return a description if the ranks differ or `current` lacks one of the listed taxa, otherwise ""."""
        is_missing = any(taxon not in current.curation.taxonomy for taxon in self._taxa)
        return find_rank_conflict(initial, current) or ("The taxon was renamed, moved or removed" if is_missing else "")

    @property
    def taxon(self) -> Taxon:
        return self._taxa[self.currentIndex()]


class NameForm(FormDialog):
    """A form for a new name, below `rows`, which include `taxon_box`."""

    def __init__(
        self, parent: QWidget, project: OpenProject, title_text: str, taxon_box: TaxonBox, *rows: tuple[str, QWidget]
    ) -> None:
        super().__init__(parent, title_text, title_text)
        self.project, self.taxon_box = project, taxon_box
        self.name, self.preview_label, self.reason_field = QLineEdit(), create_label(wrap=True), create_reason_field()
        line_height = self.fontMetrics().height()
        self.preview_label.setMinimumSize(24 * line_height, 3 * line_height)
        for title, field in (*rows, ("New name", self.name), ("", self.preview_label), ("Why", self.reason_field)):
            self.form.addRow(title, field)
        self.name.setFocus()
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        return self.taxon_box.find_conflict(initial, current)

    def update_content(self) -> None:
        self.taxon_box.update_sizes()
        self.update_preview()

    def update_preview(self) -> None:
        raise NotImplementedError

    @property
    def entered_name(self) -> str:
        return " ".join(self.name.text().split())

    def get_homonym_warning(self, taxon: Taxon) -> str:
        """Return a warning if the entered name exists at the rank of `taxon` under another parent, else an empty
        string.
        """
        for other in self.project.curation.taxonomy.nodes[len(taxon) - 1]:
            if other[-1] == self.entered_name and other[:-1] != taxon[:-1]:
                parent_names = elide_text(format_ancestors(other), 60) or "no taxon"
                return f" There is another {elide_text(self.entered_name, 40)}, in {parent_names}. They stay two taxa."
        return ""


class RenameDialog(NameForm):
    def __init__(self, parent: QWidget, project: OpenProject, taxon: Taxon) -> None:
        box = TaxonBox(project, taxon)
        super().__init__(parent, project, "Rename", box, ("Taxon", box))
        box.currentIndexChanged.connect(self._on_taxon_changed)
        self.name.textChanged.connect(self.update_preview)
        self.accepted.connect(
            lambda: edits.rename_taxon(project, box.taxon, self.entered_name, self.reason_field.text())
        )
        self._on_taxon_changed()

    def _on_taxon_changed(self) -> None:
        self.name.setText(self.taxon_box.taxon[-1])
        self.name.selectAll()
        self.update_preview()

    def update_preview(self) -> None:
        taxon, curation, error_text = (
            self.taxon_box.taxon,
            self.project.curation,
            edits.get_name_error(self.entered_name),
        )
        size_text, is_changed = (
            format_count(len(curation.find_filed_entries(taxon))),
            not error_text and self.entered_name != taxon[-1],
        )
        sibling_entries = curation.find_filed_entries((*taxon[:-1], self.entered_name)) if is_changed else []
        merge_warning = (
            f"{elide_text(self.entered_name, 40)} exists already, with {format_count(len(sibling_entries))}. The two "
            "taxa will merge."
        )
        self.preview_label.setText(
            error_text
            or (
                merge_warning
                if sibling_entries
                else f"The name changes for {size_text}.{self.get_homonym_warning(taxon)}"
            )
        )
        self.ok_button.setText("Merge" if sibling_entries else "Rename")
        self.ok_button.setEnabled(is_changed)


class _TaxonDestinationPicker(DestinationPicker):
    """Selects a destination for the taxon of `taxon_box`, with all of its current members."""

    taxon_box: TaxonBox

    def find_conflict(self, initial: Document, current: Document) -> str:
        return self.taxon_box.find_conflict(initial, current)

    def update_content(self) -> None:
        self.taxon_box.update_sizes()
        super().update_content()

    def get_current_entries(self) -> Iterable[int]:
        return self.project.curation.taxonomy.get_members(self.taxon_box.taxon)


class MergeDialog(_TaxonDestinationPicker):
    def __init__(self, parent: QWidget, project: OpenProject, taxon: Taxon) -> None:
        super().__init__(parent, project, "Merge", "Merge", len(taxon) - 1)
        self.taxon_box = TaxonBox(project, taxon)
        self.set_entries(project.curation.taxonomy.get_members(taxon))
        self.taxon_box.currentIndexChanged.connect(self._on_taxon_changed)
        self.keep_older = QCheckBox()
        self.keep_older.toggled.connect(self.on_selection_changed)
        self.build_form(("Merge", self.taxon_box), ("Into", self.name))
        self.form.insertRow(self.form.rowCount() - 1, self.keep_older)
        self.on_selection_changed()

    def _on_taxon_changed(self) -> None:
        self.set_entries(self.get_current_entries())
        self.rank.setCurrentIndex(len(self.taxon_box.taxon) - 1)

    def get_destinations(self) -> list[Destination]:
        return [destination for destination in self.find_existing_taxa() if destination.taxon != self.taxon_box.taxon]

    def on_selection_changed(self) -> None:
        super().on_selection_changed()
        note = self._get_priority_note(self.selected_item.taxon) if self.selected_item else ""
        self.keep_older.setText(format_menu_text(f"{note} Keep it"))
        self.keep_older.setVisible(bool(note))

    def _get_priority_note(self, target: Taxon) -> str:
        return describe_name_priority(self.project.curation, self.taxon_box.taxon, target)

    def _get_merge_direction(self, target: Taxon) -> tuple[Taxon, Taxon]:
        """Return the taxon whose name is removed, and the taxon whose name is retained."""
        is_reversed = self.keep_older.isChecked() and self._get_priority_note(target)
        return (target, self.taxon_box.taxon) if is_reversed else (self.taxon_box.taxon, target)

    def describe_effect(self, destination: Destination) -> str:
        removed_name, retained_name = (
            elide_text(taxon[-1], 40) for taxon in self._get_merge_direction(destination.taxon)
        )
        total = format_count(destination.size + len(self.entries))
        return f"The name {removed_name} goes, and {retained_name} will have {total}."

    def apply_edit(self, taxon: Taxon) -> None:
        edits.merge_taxon(self.project, *self._get_merge_direction(taxon), self.reason_field.text())


class ReparentDialog(_TaxonDestinationPicker):
    def __init__(self, parent: QWidget, project: OpenProject, taxon: Taxon) -> None:
        super().__init__(parent, project, "Change the parent", "Put it there", len(taxon) - 2)
        self.taxon_box = TaxonBox(project, taxon, min_rank=1)
        self.set_entries(project.curation.taxonomy.get_members(taxon))
        self.taxon_box.currentIndexChanged.connect(self._on_taxon_changed)
        self.name.setPlaceholderText("Type to find a taxon of any higher rank, or to name a new one")
        self.build_form(("Put", self.taxon_box), ("Under", self.name))

    def _on_taxon_changed(self) -> None:
        self.set_entries(self.get_current_entries())
        self.rank.setCurrentIndex(len(self.taxon_box.taxon) - 2)

    def get_destinations(self) -> list[Destination]:
        destinations = self.find_existing_taxa(reversed(range(len(self.taxon_box.taxon) - 1)))
        return destinations if edits.get_name_error(self.entered_name) else destinations + self.propose_new_taxa()

    def describe_effect(self, destination: Destination) -> str:
        path = edits.get_reparented_path(self.taxon_box.taxon, destination.taxon)
        if path != self.taxon_box.taxon and self.project.curation.find_filed_entries(path):
            return (
                f"{elide_text(destination.taxon[-1], 40)} has a {elide_text(path[-1], 40)} already. The two taxa will "
                "merge."
            )
        return format_taxon_path(path)

    def apply_edit(self, taxon: Taxon) -> None:
        edits.reparent_taxon(self.project, self.taxon_box.taxon, taxon, self.reason_field.text())
