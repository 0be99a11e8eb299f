"""The list of keys and mouse gestures."""

import sys
from collections.abc import Mapping, Sequence
from html import escape

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

type ShortcutRows = Sequence[tuple[str, str]]
_COLUMN_COUNT = 3
_MOUSE_GESTURES: ShortcutRows = (
    ("Wheel", "Zoom"),
    ("Drag", "Pan"),
    ("Click", "Select a row, taxon or clade"),
    ("⌘+click" if sys.platform == "darwin" else "Ctrl+click", "Add to the selection"),
    ("Shift+click", "Select a range"),
    ("Shift+drag", "Select rows"),
    ("Drag a selected label", "Move to a taxon in a strip"),
    ("Double click", "Zoom to it"),
)


def _create_table_label(groups: Sequence[tuple[str, ShortcutRows]]) -> QLabel:
    rows = "".join(
        f"<tr><th colspan=2 align=left style='padding-top: 10px'>{escape(title)}</th></tr>"
        + "".join(
            f"<tr><td style='padding-right: 14px'>{escape(shortcut)}</td><td>{escape(description)}</td></tr>"
            for shortcut, description in rows
        )
        for title, rows in groups
    )
    return QLabel(f"<table>{rows}</table>", alignment=Qt.AlignmentFlag.AlignTop)


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, menus: Mapping[str, ShortcutRows]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = [("On the heatmap", _MOUSE_GESTURES), *((title, rows) for title, rows in menus.items() if rows)]
        page = QWidget()
        columns = QHBoxLayout(page)
        columns.setSpacing(2 * self.fontMetrics().height())
        groups_by_column: list[list[tuple[str, ShortcutRows]]] = [[] for _ in range(_COLUMN_COUNT)]
        for group in [*groups[:1], *sorted(groups[1:], key=lambda group: -len(group[1]))]:
            min(groups_by_column, key=lambda column_groups: sum(len(rows) + 2 for _, rows in column_groups)).append(
                group
            )
        for column_groups in groups_by_column:
            columns.addWidget(_create_table_label(column_groups))
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll_area.setWidget(page)
        margin = 4 * self.fontMetrics().height()
        self.resize(page.sizeHint().grownBy(QMargins(0, 0, margin, margin)).boundedTo(parent.window().size()))
        close_button = QPushButton("Close")
        close_button.clicked.connect(self.accept)
        layout = QVBoxLayout(self)
        layout.addWidget(scroll_area)
        layout.addWidget(close_button, alignment=Qt.AlignmentFlag.AlignRight)
