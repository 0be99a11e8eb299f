"""Drag and drop of the selection onto a taxon. The MIME data is empty, because there is only one selection."""

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QWidget

SELECTION_MIME_TYPE = "application/x-taxoheat-selection"


def drag_selection(source: QWidget) -> None:
    drag, data = QDrag(source), QMimeData()
    data.setData(SELECTION_MIME_TYPE, b"")
    drag.setMimeData(data)
    drag.exec(Qt.DropAction.MoveAction)
