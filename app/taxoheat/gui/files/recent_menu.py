"""The menu of recent files. An item is a project file, or a group of data files that were opened together."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from taxoheat.gui.widgets.text import format_menu_text
from taxoheat.workbench.preferences import Preferences

_MAX_ITEM_COUNT = 10


class RecentMenu(QMenu):
    def __init__(self, parent: QWidget, preferences: Preferences, open_files: Callable[[list[Path]], None]) -> None:
        super().__init__("Open recent", parent)
        self._preferences, self._open_files = preferences, open_files
        self.aboutToShow.connect(self._populate_menu)

    def _read_items(self) -> list[list[str]]:
        return [
            list(map(str, item)) for item in self._preferences.get_value("recent", []) if item and type(item) is list
        ]

    def add_item(self, paths: Sequence[Path]) -> None:
        if item := list(map(str, paths)):
            self._preferences.set_value(
                "recent", [item, *(other for other in self._read_items() if other != item)][:_MAX_ITEM_COUNT]
            )

    def _populate_menu(self) -> None:
        self.clear()
        for item in self._read_items():
            paths = list(map(Path, item))
            text = format_menu_text(" + ".join([item[0], *(path.name for path in paths[1:])]))
            action = self.addAction(text)
            action.setMenuRole(QAction.MenuRole.NoRole)  # macOS would move a file named "about…" or "setup…"
            action.triggered.connect(lambda _=False, paths=paths: self._open_files(paths))
        self.addSeparator()
        clear_action = self.addAction("Clear the list")
        clear_action.setEnabled(bool(self._read_items()))
        clear_action.triggered.connect(lambda: self._preferences.set_value("recent", []))
