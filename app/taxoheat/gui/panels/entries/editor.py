"""The editor of a cell in the table of entries."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from taxoheat.curation.entry_table import ColumnKind, EntryColumn, EntryTable


@dataclass(frozen=True)
class CellTarget:
    """The cells that an editor writes to. Entries are given by id, because an undo can invalidate their indices."""

    column: EntryColumn
    current_id: str  # the row in which the editor is displayed
    ids: tuple[str, ...]


@dataclass(frozen=True)
class PendingEdit:
    """The state of an open editor, from which it can be reopened."""

    target: CellTarget
    text: str
    cursor_position: int
    is_modified: bool


class CellEditor(QLineEdit):
    """A line editor that completes the names of its column's rank."""

    def __init__(self, parent: QWidget, table: EntryTable, target: CellTarget, text: str) -> None:
        super().__init__(parent, frame=False)
        self.target, self._initial_text = target, text
        if target.column.kind is ColumnKind.RANK:
            completer = QCompleter(sorted(set(table.get_texts(target.column)) - {""}), self)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            self.setCompleter(completer)

    @property
    def has_input(self) -> bool:
        return self.isModified() or self.text() != self._initial_text

    def mark_committed(self) -> None:
        self._initial_text = self.text()
        self.setModified(False)

    def capture_state(self) -> PendingEdit:
        return PendingEdit(self.target, self.text(), self.cursorPosition(), self.has_input)

    def restore_state(self, state: PendingEdit) -> None:
        self.target = state.target
        if state.is_modified:
            self.setText(state.text)
            self.setModified(True)
            self.setCursorPosition(state.cursor_position)
