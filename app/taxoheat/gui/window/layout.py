"""Persistence of the window geometry and the splitter sizes."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QMainWindow, QSplitter

from taxoheat.workbench.preferences import Preferences


class WindowLayout:
    """Saves only what the user has changed, so that the other sizes keep adapting to the screen."""

    def __init__(self, window: QMainWindow, preferences: Preferences) -> None:
        self._window, self._preferences = window, preferences
        self._splitter_sizes: dict[str, list[int]] = preferences.get_value("dividers", {})
        self._initial_size: QSize | None = None

    def restore_geometry(self) -> None:
        window, screen_size = self._window, self._window.screen().availableSize()
        if not window.restoreGeometry(QByteArray.fromBase64(self._preferences.get_value("window", "").encode())):
            window.resize(window.size().expandedTo(screen_size * 0.85).boundedTo(screen_size))
            # The title bar's height is not known yet, and on a small screen it would push the status bar off.
            if window.height() + 3 * window.fontMetrics().height() > screen_size.height():
                window.setWindowState(Qt.WindowState.WindowMaximized)
        self._initial_size = window.size()

    def restore_splitters(self, workspace: QSplitter) -> None:
        for index, splitter in enumerate((workspace, *workspace.findChildren(QSplitter))):
            key = f"{index} {type(splitter.widget(0)).__name__}"
            sizes = self._splitter_sizes.get(key)
            if type(sizes) is list and len(sizes) == splitter.count() and all(type(size) is int for size in sizes):
                splitter.setSizes(sizes)
            splitter.setProperty("key", key)
            splitter.splitterMoved.connect(lambda *_, moved_splitter=splitter: self._record_sizes(moved_splitter))

    def _record_sizes(self, splitter: QSplitter) -> None:
        self._splitter_sizes[splitter.property("key")] = splitter.sizes()

    def save_preferences(self) -> None:
        if self._splitter_sizes:
            self._preferences.set_value("dividers", self._splitter_sizes)
        if self._initial_size and (
            self._window.size() != self._initial_size or self._preferences.get_value("window", "")
        ):
            self._preferences.set_value("window", self._window.saveGeometry().toBase64().toStdString())
