"""The splash screen, shown while the libraries load: about one second, or several with a cold disk cache."""

from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QProgressBar, QVBoxLayout

_SLOW_MODULES = "numpy", "numba", "pyqtgraph", "taxoheat.storage", "taxoheat.gui.window.main_window"


class SplashScreen(QFrame):
    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.SplashScreen, frameShape=QFrame.Shape.StyledPanel)
        line_height = self.fontMetrics().height()
        icon = QLabel(pixmap=QApplication.windowIcon().pixmap(6 * line_height))
        self._progress_bar = QProgressBar(textVisible=False, maximum=len(_SLOW_MODULES) + 1)
        self._progress_bar.setFixedSize(16 * line_height, line_height // 2)
        column = QVBoxLayout(self)
        column.setContentsMargins(*[2 * line_height] * 4)
        column.setSpacing(line_height)
        for widget in (icon, QLabel("Starting Taxoheat…"), self._progress_bar):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignCenter)
        self.adjustSize()
        self.move(self.screen().availableGeometry().center() - self.rect().center())

    def import_modules(self) -> None:
        """Import `_SLOW_MODULES` on the GUI thread, because some of them create Qt objects at import time."""
        self.show()
        for step, name in enumerate(_SLOW_MODULES, 1):
            self._progress_bar.setValue(step)
            QApplication.processEvents()
            import_module(name)
