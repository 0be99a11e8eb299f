"""A non-modal dialog with a summary and a table of entries. Selecting rows selects their entries."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QWidget

from taxoheat.gui.dialogs.base import Dialog
from taxoheat.gui.dialogs.messages import choose_file, show_message
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.widgets.text import create_label
from taxoheat.workbench.exports import save_listing
from taxoheat.workbench.project import OpenProject

type ListingRows = Sequence[Sequence[str | None]]


class ListingDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        project: OpenProject,
        title: str,
        text: str,
        header: Sequence[str],
        rows: ListingRows,
        source: Path,
    ) -> None:
        """Build the dialog. Each of `rows` starts with an id. `source` is the file that the table describes."""
        super().__init__(parent, title)
        self._project, self._source, self._header = project, source, header
        self.summary = create_label(text, wrap=True)
        self.summary.setMinimumWidth(32 * self.fontMetrics().height())
        self.table = ItemTable(
            [*map(str.title, header)], lambda row: ["(absent)" if cell is None else cell for cell in row]
        )
        self.table.show_items(rows)
        self.table.setAlternatingRowColors(True)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setColumnWidth(0, 11 * self.fontMetrics().height())
        for column in (len(header) - 2, len(header) - 1):
            self.table.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.table.picked.connect(self._select_entries)
        save_button = self.buttons.addButton("Save the list…", QDialogButtonBox.ButtonRole.ActionRole)
        save_button.setAutoDefault(False)
        self.buttons.addButton("Close", QDialogButtonBox.ButtonRole.AcceptRole)
        initial_path = source.with_name(f"{source.stem} list.tsv")
        save_button.clicked.connect(
            lambda: choose_file(self, "Save the list", initial_path, "Tables (*.tsv)", self.save_table, ".tsv")
        )
        self.content.addWidget(self.summary)
        self.content.addWidget(self.table)
        if rows:
            self.resize(64 * self.fontMetrics().height(), 32 * self.fontMetrics().height())
        else:
            self.table.hide()
            save_button.hide()

    def _select_entries(self, rows: ListingRows) -> None:
        entries = {name: entry for entry, name in enumerate(self._project.dataset.ids)}
        self._project.select_entries(entries[name] for name, *_ in rows if name in entries)

    def save_table(self, path: Path) -> None:
        notices = save_listing(self._project, path, self._header, self.table.items, self._source)
        if notices:
            show_message(self, "Saved", "\n\n".join(notices))
