"""The base class of dialogs that stay open while the project changes."""

from collections.abc import Iterable
from contextlib import ExitStack

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QLineEdit, QVBoxLayout, QWidget

from taxoheat.curation.document import Document
from taxoheat.gui.widgets.subscription import subscribe, unsubscribe_all
from taxoheat.gui.widgets.text import create_label
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject


def get_dialog_parent(widget: QWidget) -> QWidget:
    """Return the dialog that contains `widget`, or else the main window. Panels are deleted when the extent changes."""
    while not isinstance(widget, QDialog) and (parent := widget.parentWidget()):
        widget = parent
    return widget


def find_entry_conflict(initial: Document, current: Document, entries: Iterable[int]) -> str:
    """Return a description if one of `entries` is not the same entry in `initial` and `current`, otherwise ""."""
    initial_ids, ids = initial.dataset.ids, current.dataset.ids
    is_removed = any(entry >= len(ids) or ids[entry] != initial_ids[entry] for entry in entries)
    return "Entries were removed" if is_removed else ""


def find_rank_conflict(initial: Document, current: Document) -> str:
    return "" if initial.curation.ranks == current.curation.ranks else "The ranks changed"


def find_extent_conflict(initial: Document, current: Document) -> str:
    """Return a description if the entries, markers or ranks of `initial` and `current` differ, otherwise ""."""
    is_same = (initial.history.extent, initial.dataset.ids) == (current.history.extent, current.dataset.ids)
    return "" if is_same else "The entries, markers or ranks changed"


class Dialog(QDialog):
    """A dialog with its `content` above its `buttons`.

    After `watch_project`, each edit, undo or redo either updates the dialog or, if there is a conflict, locks it. A
    locked dialog cannot be accepted, and its text can still be copied. `snapshot` is the last state of the project
    without a conflict, from which a locked dialog can still paint its rows.
    """

    snapshot: Document

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(get_dialog_parent(parent))
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.content, self.buttons = QVBoxLayout(), QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.conflict_label = create_label(wrap=True)
        self.conflict_label.setAutoFillBackground(True)
        self.conflict_label.setBackgroundRole(QPalette.ColorRole.Highlight)
        self.conflict_label.setMargin(6)
        self.conflict_label.hide()
        layout = QVBoxLayout(self)
        layout.addWidget(self.conflict_label)
        layout.addLayout(self.content, 1)
        layout.addWidget(self.buttons)
        self._lock = ExitStack()  # closing it restores the locked controls

    def watch_project(self, project: OpenProject) -> None:
        self.snapshot = initial = project.create_snapshot()

        def on_project_changed(event: ProjectEvent) -> None:
            if ProjectChange.CURATION in event:
                self._lock.close()
                if conflict := self.find_conflict(initial, project):
                    self._lock_controls(conflict)
                else:
                    self.snapshot = project.create_snapshot()
                    self.update_content()

        subscribe(self, project, on_project_changed)

    def find_conflict(self, initial: Document, current: Document) -> str:
        """Return why the dialog, which was opened on `initial`, does not apply to `current`, or "" if it does."""
        return find_rank_conflict(initial, current) or find_entry_conflict(
            initial, current, range(len(initial.dataset))
        )

    def update_content(self) -> None:
        """Update the previews after an edit that causes no conflict."""

    def _lock_controls(self, conflict: str) -> None:
        advice = "so it no longer applies. Copy any text that you need, and open it again."
        self.conflict_label.setText(f"{conflict} while this dialog was open, {advice}")
        self.conflict_label.show()
        self._lock.callback(self.conflict_label.hide)
        cancel_role = QDialogButtonBox.ButtonRole.RejectRole
        buttons = [button for button in self.buttons.buttons() if self.buttons.buttonRole(button) != cancel_role]
        for widget in (*buttons, *self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)):
            if isinstance(widget, QLineEdit):
                self._lock.callback(widget.setReadOnly, widget.isReadOnly())
                widget.setReadOnly(True)
            elif widget.isEnabled() and not isinstance(widget, QLabel | QDialogButtonBox | QDialog):
                self._lock.callback(widget.setEnabled, True)
                widget.setEnabled(False)

    def accept(self) -> None:
        if self.conflict_label.isHidden():
            super().accept()

    def done(self, result: int) -> None:
        unsubscribe_all(self)
        super().done(result)
