"""Dialogs to find and replace text, and to add or remove a rank."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import cell_edits
from taxoheat.curation.document import Document
from taxoheat.curation.entry_table import EntryColumn, EntryTable
from taxoheat.gui.dialogs.base import find_entry_conflict
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.move import create_reason_field
from taxoheat.gui.widgets.text import create_label, create_rank_box, elide_text
from taxoheat.workbench.project import OpenProject


class ReplaceDialog(FormDialog):
    """Replaces text in the rows of `entries`, with a preview of the changes."""

    def __init__(self, parent: QWidget, project: OpenProject, entries: list[int]) -> None:
        super().__init__(parent, "Find and replace", "Replace all")
        self._project, self._table, self._entries = project, EntryTable(project), entries
        self._columns = [column for column in self._table.columns if column.is_editable]
        self._cells: dict[EntryColumn, dict[int, str]] = {}
        self.search_text, self.replacement_text, self.column, self.reason = (
            QLineEdit(),
            QLineEdit(),
            QComboBox(),
            create_reason_field(),
        )
        self.column.addItems(["every column", *(elide_text(column.name, 40) for column in self._columns)])
        self.whole_cells, self.match_case = QCheckBox("Only whole cells"), QCheckBox("Match upper and lower case")
        self.match_case.setChecked(True)
        self.effect = create_label(wrap=True)
        self.effect.setMinimumHeight(3 * self.fontMetrics().height())
        for title, field in (
            ("Find", self.search_text),
            ("Replace by", self.replacement_text),
            ("In", self.column),
            ("", self.whole_cells),
            ("", self.match_case),
            ("", self.effect),
            ("Why", self.reason),
        ):
            self.form.addRow(title, field)
        for signal in (
            self.search_text.textChanged,
            self.replacement_text.textChanged,
            self.column.currentIndexChanged,
            self.whole_cells.toggled,
            self.match_case.toggled,
        ):
            signal.connect(self._update_preview)
        self.accepted.connect(
            lambda: cell_edits.replace_cells(
                project, self.search_text.text(), self.replacement_text.text(), self._cells, self.reason.text()
            )
        )
        self._update_preview()
        self.watch_project(project)

    def find_conflict(self, initial: Document, current: Document) -> str:
        if not set(self._columns) <= set(EntryTable(current).columns):
            return "A column was removed"
        return find_entry_conflict(initial, current, self._entries)

    def update_content(self) -> None:
        self._table = EntryTable(self._project)
        self._update_preview()

    def _update_preview(self) -> None:
        search_text, column_choice, self._cells = self.search_text.text(), self.column.currentIndex(), {}
        if search_text:
            columns = [self._columns[column_choice - 1]] if column_choice else self._columns
            options = self.whole_cells.isChecked(), self.match_case.isChecked()
            self._cells = cell_edits.find_replacements(
                self._table, search_text, self.replacement_text.text(), columns, self._entries, *options
            )
        self.ok_button.setEnabled(bool(self._cells))
        if not self._cells:
            self.effect.setText(f"No cell of the {format_count(len(self._entries))} in the table would change.")
            return
        counts = ", ".join(f"{len(cells):,} in {elide_text(column.name, 24)}" for column, cells in self._cells.items())
        column, cells = next(iter(self._cells.items()))
        entry, text = next(iter(cells.items()))
        example = f"{elide_text(self._table.get_cell(entry, column), 40)} → {elide_text(text, 40)}"
        self.effect.setText(f"Cells that will change: {counts}.\nFor example, {example}")


class AddRankDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Add a rank", "Add")
        ranks = project.curation.ranks
        self.name, self.position = QLineEdit(placeholderText="Such as subfamily"), QComboBox()
        self.position.addItems(
            [f"above {elide_text(ranks[0], 24)}", *(f"below {elide_text(rank, 24)}" for rank in ranks)]
        )
        self.position.setCurrentIndex(len(ranks))
        self.form.addRow("Name", self.name)
        self.form.addRow("Place", self.position)
        self.ok_button.setEnabled(False)
        self.name.textChanged.connect(lambda text: self.ok_button.setEnabled(bool(text.strip())))
        following_ranks = [*ranks, None]
        self.accepted.connect(
            lambda: cell_edits.add_rank(project, self.name.text(), following_ranks[self.position.currentIndex()])
        )
        self.watch_project(project)


class RemoveRankDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Remove a rank", "Remove")
        self._taxonomy = project.curation.taxonomy
        ranks = self._taxonomy.ranks
        self.rank, self.effect = create_rank_box(ranks, len(ranks) - 1), create_label(wrap=True)
        self.form.addRow("Rank", self.rank)
        self.form.addRow("", self.effect)
        self.rank.currentIndexChanged.connect(self._describe_effect)
        self.accepted.connect(lambda: cell_edits.remove_rank(project, ranks[self.rank.currentIndex()]))
        self._describe_effect()
        self.watch_project(project)

    def _describe_effect(self) -> None:
        taxon_count = sum(bool(node[-1]) for node in self._taxonomy.nodes[self.rank.currentIndex()])
        self.effect.setText(f"This removes {format_count(taxon_count, 'taxon', 'taxa')}. Undo brings the rank back.")
