"""The action table, which defines the menus, the shortcuts, the toolbar and the list of keys."""

from taxoheat.gui.actions import analyse, edit, file, help, measures, methods, panels, review, trees, view
from taxoheat.gui.actions.action import ActionSpec

MENUS: dict[str, list[ActionSpec | None]] = {
    "&File": file.ACTIONS,
    "&Edit": edit.ACTIONS,
    "&Review": review.ACTIONS,
    "&Distances": measures.ACTIONS,
    "&Analyse": analyse.ACTIONS,
    "&Tree": trees.ACTIONS,
    "&Methods": methods.ACTIONS,
    "&View": view.ACTIONS,
    "&Panels": panels.ACTIONS,
}
MENUS["&Help"] = help.build_actions(MENUS)
