"""The Help menu."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version

from PySide6.QtWidgets import QApplication

from taxoheat.gui.actions.action import ActionSpec
from taxoheat.gui.dialogs.manual import CONTENTS_PAGE, ManualDialog
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.widgets.text import format_shortcut
from taxoheat.workflows.inputs.loader import read_example_credit
lazy from taxoheat.gui.dialogs.keys import KeysDialog

type MenuTable = Mapping[str, Sequence[ActionSpec | None]]


def _open_manual(page: str, window: FileWindow) -> None:
    dialog = window.findChild(ManualDialog) or ManualDialog(window)
    dialog.open_page(page)


def _open_panel_help(window: FileWindow) -> None:
    workspace, focus_widget = window.workspace, QApplication.focusWidget()
    if workspace is None:
        _open_manual(CONTENTS_PAGE, window)
        return
    focused_names = (
        name
        for name, panel in workspace.panels.items()
        if focus_widget and (panel is focus_widget or panel.isAncestorOf(focus_widget))
    )
    name = next(
        focused_names,
        None if focus_widget and workspace.heatmap.isAncestorOf(focus_widget) else workspace.active_panel_name,
    )
    _open_manual(workspace.panel_specs[name].manual_page if name else "heatmap.md", window)


def _show_shortcuts(menus: MenuTable, window: FileWindow) -> None:
    shortcuts_by_menu = {
        title.replace("&", ""): [
            (" or ".join(map(format_shortcut, spec.keys)), spec.text.rstrip("…"))
            for spec in specs
            if spec and spec.keys
        ]
        for title, specs in menus.items()
    }
    KeysDialog(window, shortcuts_by_menu).open()


def _show_about(window: FileWindow) -> None:
    text = (
        f"Taxoheat {version('taxoheat')}, free software under the GNU GPL, version 3 or later.\n\n"
        "SOSCC is the method of Garrity & Lilburn (2005), Bioinformatics 21:2309.\n\n"
        "The examples are the 16S rRNA set of the Broad Institute's Microbiome Utilities, with sequences from the "
        "Ribosomal Database Project. Their licence is under the details."
    )
    show_message(window, "About Taxoheat", text, read_example_credit())


def build_actions(menus: MenuTable) -> list[ActionSpec | None]:
    """Return the actions of the Help menu. The Keys dialog lists the shortcuts of `menus`."""
    return [
        ActionSpec("manual", "Manual", partial(_open_manual, CONTENTS_PAGE)),
        ActionSpec(
            "help",
            "Help on this panel",
            _open_panel_help,
            ("F1",),
            tooltip="Open the manual at the panel that is in use",
        ),
        ActionSpec("tutorial", "Tutorial", partial(_open_manual, "tutorial.md")),
        ActionSpec("keys", "Keys", partial(_show_shortcuts, menus), ("Shift+F1",)),
        None,
        ActionSpec("about", "About Taxoheat", _show_about),
    ]
