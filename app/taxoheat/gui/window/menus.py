"""Context menus, built from the action table."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

ENTRY_ACTION_NAMES = "move", "create", "trust", "exclude", "note", "reopen", "zoom-selection", "zoom-all"
LOOKUP_ACTION_NAMES = "look-up-ncbi", "look-up-lpsn", "look-up-gbif", "look-up-bold"
TAXON_ACTION_NAMES = "rename", "merge", "split", "reparent", "review-taxon"


def install_context_menu(widget: QWidget, actions: Mapping[str, QAction], *groups: tuple[str, ...]) -> None:
    """Give `widget` a context menu of the `groups` of action names, with separators between them.

    The default is `ENTRY_ACTION_NAMES`. A menu with that group also gets `LOOKUP_ACTION_NAMES`.
    """
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    groups = groups or (ENTRY_ACTION_NAMES,)
    for index, names in enumerate((*groups, LOOKUP_ACTION_NAMES) if ENTRY_ACTION_NAMES in groups else groups):
        if index:
            widget.addAction("").setSeparator(True)
        widget.addActions([actions[name] for name in names])
