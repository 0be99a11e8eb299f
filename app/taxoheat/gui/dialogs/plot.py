"""The base class of dialogs that show a plot."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialogButtonBox, QMainWindow, QWidget

from taxoheat.gui.dialogs.base import (
    Dialog,
    get_dialog_parent,
)
from taxoheat.gui.widgets.plots import ThemedPlot
from taxoheat.gui.widgets.text import create_label

SYMBOLS = "o", "s", "t", "d", "t1", "p", "h"  # pyqtgraph symbol codes


class PlotDialog(Dialog):
    """A non-modal dialog. A subclass adds `plot`, `summary` and its own controls to `content`."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title)
        for other_dialog in get_dialog_parent(parent).findChildren(type(self)):
            if other_dialog is not self:
                other_dialog.close()
        self.plot, self.summary = ThemedPlot(), create_label(wrap=True)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.buttons.addButton("Close", QDialogButtonBox.ButtonRole.RejectRole).setAutoDefault(False)
        self.resize(36 * self.fontMetrics().height(), 24 * self.fontMetrics().height())

    def showEvent(self, event: QShowEvent) -> None:
        """Move to the parent's top right corner, which covers the least of the heatmap and none of its diagonal."""
        window = self.parentWidget()
        if not event.spontaneous() and isinstance(window, QMainWindow) and (parent := window.centralWidget()):
            self.move(parent.mapToGlobal(parent.rect().topRight()) - QPoint(self.width(), 0))
        super().showEvent(event)
