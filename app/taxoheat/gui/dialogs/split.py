"""Splitting a taxon: by the selection, or by a clade of its tree."""

import math
from collections.abc import Sequence

from PySide6.QtWidgets import QAbstractItemView, QHBoxLayout, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.gui.dialogs.base import find_entry_conflict
from taxoheat.gui.dialogs.move import format_name_sample
from taxoheat.gui.dialogs.taxa import NameForm, TaxonBox
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.panels.tree.view import TreeView
from taxoheat.gui.widgets.text import create_label, elide_text
from taxoheat.model.clades import Clade
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.local_trees import TaxonTree

_TABLE_TOOLTIP = (
    "The clades that hold members of this taxon alone.\nSupport: the bootstrap value, in percent.\n"
    "Types: the trusted entries, marked ★ in the tree.\nA separate clade has other taxa between it and the rest."
)


class SplitDialog(NameForm):
    """Splits off the entries `part`, and previews which of the two taxa contains the types."""

    def __init__(self, parent: QWidget, project: OpenProject, taxon: Taxon, part: Sequence[int]) -> None:
        box, part_label = TaxonBox(project, taxon), create_label(wrap=True)
        super().__init__(parent, project, "Split", box, ("From", box), ("Split off", part_label))
        self._part_label, self._lowest_taxon = part_label, taxon
        box.currentIndexChanged.connect(self.update_preview)
        self.name.textChanged.connect(self.update_preview)
        self.accepted.connect(self._apply_split)
        self.set_part(part)

    def find_conflict(self, initial: Document, current: Document) -> str:
        entries = self.get_candidate_entries()
        if conflict := super().find_conflict(initial, current) or find_entry_conflict(initial, current, entries):
            return conflict
        members = current.curation.taxonomy.get_members(self._lowest_taxon).tolist()
        return "" if set(entries) <= set(members) else "Entries left the taxon"

    def get_candidate_entries(self) -> Sequence[int]:
        """Return the entries that the dialog can split off."""
        return self.part

    def set_part(self, part: Sequence[int]) -> None:
        self.part = part
        names = map(self._get_part_name, part)
        self._part_label.setText(
            f"{format_count(len(part))}: {format_name_sample(dict.fromkeys(names))}" if part else "nothing"
        )
        self.update_preview()

    def _get_part_name(self, entry: int) -> str:
        """Return the highest taxon of `entry` below the taxon being split, or else the entry's label."""
        lower_names = self.snapshot.curation.taxonomy.paths[entry][len(self.taxon_box.taxon) :]
        return next(filter(None, lower_names), "") or self._get_entry_label(entry)

    def _get_entry_label(self, entry: int) -> str:
        return self.snapshot.dataset.entries.format_label(entry)

    def update_preview(self) -> None:
        taxon, taxonomy = self.taxon_box.taxon, self.project.curation.taxonomy
        remaining_count = len(taxonomy.get_members(taxon)) - len(self.part)
        error_text = edits.get_name_error(self.entered_name, taxonomy.rule)
        if not error_text and (*taxon[:-1], self.entered_name) in taxonomy:
            error_text = "That name is taken. Use Move to join that taxon."
        if not self.part or not remaining_count:
            self.preview_label.setText(f"Choose some of the entries of {elide_text(taxon[-1], 40)}, but not all.")
        elif self.entered_name and error_text:
            self.preview_label.setText(error_text)
        else:
            homonym_warning = self.get_homonym_warning(taxon) if self.entered_name else ""
            self.preview_label.setText(
                f"{elide_text(taxon[-1], 40)} keeps {format_count(remaining_count)}. {self._describe_types()}"
                f"{homonym_warning}"
            )
        self.ok_button.setEnabled(bool(self.part and remaining_count and not error_text))

    def _describe_types(self) -> str:
        curation = self.project.curation
        members = curation.taxonomy.get_members(self.taxon_box.taxon)
        types = members[curation.trusted[members]].tolist()
        moved_types, names = set(types).intersection(self.part), format_name_sample(map(self._get_entry_label, types))
        if not types:
            return "No entry is marked as its type."
        if not moved_types:
            return f"Its type stays: {names}." if len(types) == 1 else f"Its types stay: {names}."
        if len(moved_types) == len(types):
            return f"Warning: it loses its type, {names}. A name should stay with its type."
        return f"Of its {len(types):,} types, the new taxon takes {len(moved_types):,}."

    def _apply_split(self) -> None:
        edits.split_taxon(self.project, self.taxon_box.taxon, self.part, self.entered_name, self.reason_field.text())
        self.project.select_entries(self.part)


class CladeSplitDialog(SplitDialog):
    """Selects the part to split off from a table of the taxon's clades, or in its tree."""

    def __init__(self, parent: QWidget, project: OpenProject, taxon: Taxon, taxon_tree: TaxonTree) -> None:
        super().__init__(parent, project, taxon, ())
        self._taxon_tree = taxon_tree
        self.taxon_box.setEnabled(False)
        self.view = TreeView(lambda: self.part)
        self.table = ItemTable(["Entries", "Support", "Types", "Clade", "For example"], self._format_row)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.set_widths(6, 7, 6, 8)
        self.table.horizontalHeader().setToolTip(_TABLE_TOOLTIP)
        self.table.show_items(taxon_tree.clades)
        self.table.setFixedWidth(27 * self.fontMetrics().height())
        row_layout = QHBoxLayout()
        row_layout.addWidget(self.view, 1)
        row_layout.addWidget(self.table)
        self.form.insertRow(1, row_layout)
        line_height = self.fontMetrics().height()
        self.resize(
            min(76 * line_height, parent.window().width()),
            min(46 * line_height, parent.window().height() - 3 * line_height),
        )
        self.view.show_tree(taxon_tree.tree, project.dataset, project.curation, len(taxon) - 1)
        self.view.picked.connect(self._select_tips)
        self.table.picked.connect(self._select_clades)
        self._select_clades([taxon_tree.suggested_clade])

    def get_candidate_entries(self) -> Sequence[int]:
        return [entry for unit in self._taxon_tree.units.values() for entry in unit.tolist()]

    def _format_row(self, clade: Clade) -> list[str]:
        support = "" if math.isnan(clade.support) else f"{clade.support:.0f}"
        types = f"★ {len(clade.type_entries):,}" if len(clade.type_entries) else ""
        position_text = "separate" if clade.is_separate else "inside"
        return [f"{len(clade.entries):,}", support, types, position_text, self._get_part_name(clade.entries[0])]

    def _select_clades(self, clades: list[Clade]) -> None:
        self._select_tips([entry for clade in clades for entry in clade.entries.tolist()])
        self.view.show_selection(zoom=False, centre=True)

    def _select_tips(self, tips: list[int]) -> None:
        """Select the lower taxa that `tips` represent. Tips of other taxa are ignored."""
        units = self._taxon_tree.units
        part = sorted(entry for tip in set(tips) if tip in units for entry in units[tip].tolist())
        self.set_part(part)
        self.table.set_selected_rows(
            row for row, clade in enumerate(self._taxon_tree.clades) if clade.entries.tolist() == part
        )
        self.view.viewport().update()
