"""The table view of the entries, with spreadsheet key bindings."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QAbstractItemModel, QEvent, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QFrame,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.curation import cell_edits
from taxoheat.curation.entry_table import EntryColumn
from taxoheat.gui.panels.entries.editor import CellEditor, CellTarget, PendingEdit
from taxoheat.gui.panels.entries.model import EntryModel
from taxoheat.gui.panels.table import ModelIndex
from taxoheat.gui.widgets.text import elide_text
from taxoheat.workbench.clipboard import Block, format_block, map_block_to_cells, parse_block
from taxoheat.workbench.project import OpenProject

_WIDTH_SAMPLE_ROW_COUNT = 200
_MAX_COLUMN_WIDTH_LINES = 13  # in line heights


class _CellEditorDelegate(QStyledItemDelegate):
    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        return CellEditor(parent, self._sheet.entries.table, self._sheet.get_cell_target(index), index.data())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: ModelIndex) -> None:
        assert isinstance(editor, CellEditor)
        self._sheet.write_editor_text(editor)


class Sheet(QTableView):
    """`edit_rejected` emits the reason why an edit failed. `commands` maps key sequences to their handlers."""

    edit_rejected = Signal(str)

    def __init__(self, project: OpenProject) -> None:
        super().__init__()
        self._project = project
        self._last_copy: dict[str, Block] = {}  # by its text, which is ambiguous if a cell has a line break
        self.entries = EntryModel(project, self)
        self.setModel(self.entries)
        self.setItemDelegate(_CellEditorDelegate(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setStretchLastSection(True)
        header.sectionPressed.disconnect()  # a click sorts, and does not select the column
        # With a shared selection model, the header would query every selected cell on each repaint.
        header.setSelectionModel(QItemSelectionModel(self.entries, self))
        self.commands: dict[str, Callable[[], object]] = {
            "Ctrl+C": self.copy_cells,
            "Ctrl+V": self.paste_cells,
            "Ctrl+D": self.fill_down,
            "Ctrl+Space": lambda: self.selectColumn(self.currentIndex().column()),
            "Del": self.clear_cells,
            "Backspace": self.clear_cells,
            "F2": lambda: self.edit(self.currentIndex()),
        }

    def fit_columns(self) -> None:
        """Size the columns to their content. If they do not all fit, a constant column gets the width of its
        heading.
        """
        table, metrics = self.entries.table, self.fontMetrics()
        sample = range(0, len(self._project.dataset), 1 + len(self._project.dataset) // _WIDTH_SAMPLE_ROW_COUNT)
        full_widths, compact_widths = [], []
        for column in table.columns:
            texts = {table.get_cell(entry, column) for entry in sample}
            heading_width = metrics.horizontalAdvance(column.name) + metrics.height()
            full_widths.append(
                min(
                    max(heading_width, *map(metrics.horizontalAdvance, texts)),
                    _MAX_COLUMN_WIDTH_LINES * metrics.height(),
                )
                + 12
            )
            compact_widths.append(full_widths[-1] if len(texts) > 1 else heading_width + 12)
        for column_index, width in enumerate(full_widths if sum(full_widths) <= self.width() else compact_widths):
            self.setColumnWidth(column_index, width)

    def get_selected_cells(self) -> dict[int, Indices]:
        """Return the sorted selected rows of each column, keyed by column index in ascending order."""
        spans = defaultdict(list)
        for span in self.selectionModel().selection():  # type: ignore[attr-defined]
            for column in range(span.left(), span.right() + 1):
                spans[column].append(np.arange(span.top(), span.bottom() + 1))
        return {column: _merge_indices(spans[column]) for column in sorted(spans)}

    def get_selected_rows(self) -> Indices:
        return _merge_indices(list(self.get_selected_cells().values()))

    def _get_editable_cells(self) -> dict[EntryColumn, list[int]]:
        """Return the selected entries of each editable column."""
        columns, entries = self.entries.table.columns, self.entries.rows
        cells = self.get_selected_cells().items()
        return {
            columns[column_index]: entries[rows].tolist()
            for column_index, rows in cells
            if columns[column_index].is_editable
        }

    def _set_cells(self, cells: cell_edits.CellEdits) -> bool:
        """Apply `cells` as one edit, and return whether it succeeded."""
        try:
            cell_edits.set_cells(self._project, cells)
        except InputError as error:
            self.edit_rejected.emit(str(error))
            return False
        return True

    def get_cell_target(self, index: ModelIndex) -> CellTarget:
        """Return the cell at `index` and, if that cell is selected, the other selected cells of its column."""
        column, entry = self.entries.table.columns[index.column()], int(self.entries.rows[index.row()])
        selected, ids = self._get_editable_cells().get(column, []), self._project.dataset.ids
        return CellTarget(column, ids[entry], tuple(ids[row] for row in (selected if entry in selected else [entry])))

    def write_editor_text(self, editor: CellEditor) -> bool:
        """Write the input of `editor` to its cells. Return False if it is rejected."""
        if not editor.has_input:
            return True
        editor.mark_committed()
        entries = map(self._project.dataset.entries.index_by_id.__getitem__, editor.target.ids)
        return self._set_cells({editor.target.column: dict.fromkeys(entries, editor.text())})

    def take_pending_edit(self) -> PendingEdit | None:
        """Close the open editor without writing its text, and return its state."""
        editor = self.indexWidget(self.currentIndex())
        if not isinstance(editor, CellEditor):
            return None
        pending = editor.capture_state()
        editor.mark_committed()
        self.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
        return pending

    def commit_pending_edit(self) -> bool:
        """Write the text of the open editor, if any, and close it. Return False if the text is rejected."""
        editor = self.indexWidget(self.currentIndex())
        is_written = not isinstance(editor, CellEditor) or self.write_editor_text(editor)
        self.take_pending_edit()
        return is_written

    def resume_edit(self, pending: PendingEdit) -> None:
        """Reopen the editor of `pending`, whose row must be listed if it exists. Report it if its cell is gone."""
        target, columns = pending.target, self.entries.table.columns
        index_by_id = self._project.dataset.entries.index_by_id
        if target.current_id not in index_by_id or target.column not in columns:
            if pending.is_modified:
                cell = f"'{elide_text(target.column.name)}' of '{elide_text(target.current_id)}'"
                self.edit_rejected.emit(f"the cell {cell} was removed while you were typing '{pending.text}'")
            return
        row = int(np.flatnonzero(self.entries.rows == index_by_id[target.current_id])[0])
        index = self.entries.index(row, columns.index(target.column))
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.scrollTo(index)
        self.edit(index)
        editor = self.indexWidget(index)
        assert isinstance(editor, CellEditor)
        remaining_ids = tuple(filter(index_by_id.__contains__, target.ids))
        editor.restore_state(replace(pending, target=replace(target, ids=remaining_ids)))
        self.entries.highlighted_entries = frozenset(map(index_by_id.__getitem__, remaining_ids))

    def fill_down(self) -> None:
        """Copy each column's first selected cell to its other selected cells. A single cell copies the cell
        above it.
        """
        if not self.commit_pending_edit():
            return
        table, entries = self.entries.table, self.entries.rows
        cells = {}
        for column_index, rows in self.get_selected_cells().items():
            source, column = rows[0] if len(rows) > 1 else max(rows[0] - 1, 0), table.columns[column_index]
            if column.is_editable:
                cells[column] = dict.fromkeys(entries[rows].tolist(), table.get_cell(entries[source], column))
        self._set_cells(cells)

    def clear_cells(self) -> None:
        self._set_cells({column: dict.fromkeys(entries, "") for column, entries in self._get_editable_cells().items()})

    def copy_cells(self) -> None:
        """Copy the selected cells to the clipboard as tab-separated text, with formulas escaped."""
        table, entries = self.entries.table, self.entries.rows[self.get_selected_rows()].tolist()
        columns = [table.get_texts(table.columns[column_index]) for column_index in self.get_selected_cells()]
        block = [[texts[entry] for texts in columns] for entry in entries]
        text = format_block(block)
        self._last_copy = {text: block}
        QApplication.clipboard().setText(text)

    def paste_cells(self) -> None:
        """Paste the clipboard.

        One line fills all selected rows; several lines extend down from the first selected cell.
        """
        data, selected, rows = QApplication.clipboard().mimeData(), self.get_selected_cells(), self.get_selected_rows()
        if not (data and data.text() and selected):
            return
        try:
            block = self._last_copy.get(data.text()) or parse_block(data.text(), data.html(), len(rows))
            self._set_cells(map_block_to_cells(block, self.entries.table, self.entries.rows, rows, min(selected)))
        except InputError as error:
            self.edit_rejected.emit(str(error))

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Move to the cell below when Enter closes the editor."""
        super().closeEditor(editor, hint)
        current = self.currentIndex()
        below = current.siblingAtRow(current.row() + 1)
        is_enter = hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache
        if is_enter and below.isValid() and len(self.get_selected_rows()) == 1:
            self.setCurrentIndex(below)

    def _find_command(self, event: QKeyEvent) -> Callable[[], object] | None:
        return self.commands.get(QKeySequence(event.keyCombination()).toString())

    def event(self, event: QEvent) -> bool:
        """Override the window's single-letter shortcuts, so that typing edits a cell."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_text = event.text().isprintable() and event.text() != ""
            is_typed = is_text and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if is_typed or self._find_command(event):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        command = self._find_command(event)
        if command:
            command()
        else:
            super().keyPressEvent(event)


def _merge_indices(parts: list[Indices]) -> Indices:
    return np.flatnonzero(np.bincount(np.concatenate(parts))) if parts else np.empty(0, np.intp)
