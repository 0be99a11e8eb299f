"""The base class of dialogs that filter a list of taxa by the entered text."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLineEdit, QWidget

from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.panels.table import ItemTable


class TaxonPicker(FormDialog):
    """A subclass lays out `name` and `table`, and calls `set_items` in response to `name.textChanged`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        button_text: str,
        header: Sequence[str],
        format_row: Callable[[Any], Sequence[str]],
    ) -> None:
        super().__init__(parent, title, button_text)
        self.name = QLineEdit(placeholderText="Type to filter")
        self.name.installEventFilter(self)
        self.table = ItemTable(header, format_row)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.picked.connect(lambda _: self.on_selection_changed())
        self.table.doubleClicked.connect(self.ok_button.click)
        self.resize(56 * self.fontMetrics().height(), 32 * self.fontMetrics().height())

    @property
    def entered_name(self) -> str:
        return " ".join(self.name.text().split())

    @property
    def selected_item(self) -> Any:
        return next((self.table.items[row] for row in self.table.get_selected_rows()), None)

    def set_items(self, items: Sequence[Any], row: int | None = 0) -> None:
        self.table.show_items(items)
        self.table.scrollToTop()
        self.table.set_selected_rows([row] if items and row is not None else [])
        self.on_selection_changed()

    def on_selection_changed(self) -> None:
        self.ok_button.setEnabled(self.selected_item is not None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Forward navigation keys to the table while the name field retains the focus."""
        navigation_keys = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in navigation_keys:
            return QApplication.sendEvent(self.table, event)
        return False
