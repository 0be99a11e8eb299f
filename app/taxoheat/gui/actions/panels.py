"""The Panels menu."""

from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.window.docking import PanelLocation, PanelSpec
from taxoheat.gui.window.panel_table import PANELS


def _create_show_action(panel: PanelSpec, number: int) -> ActionSpec:
    keys = [str(number)] if number < 10 else []
    return create_project_action(
        f"panel:{panel.name}",
        panel.title,
        lambda workspace: workspace.show_panel(workspace.panels[panel.name]),
        *keys,
        tooltip=panel.tooltip,
    )


def _create_location_action(
    name: str, text: str, key: str, location: PanelLocation, tooltip: str, panel_name: str | None = None
) -> ActionSpec:
    """Return an action that toggles `location` for the panel `panel_name`, by default the active panel."""

    def get_target_name(window: FileWindow) -> str | None:
        return (panel_name or window.workspace.active_panel_name) if window.workspace else None

    def toggle_location(window: FileWindow) -> None:
        target_name = get_target_name(window)
        if window.workspace and target_name:
            window.workspace.toggle_location(target_name, location)

    def is_at_location(window: FileWindow) -> bool:
        target_name = get_target_name(window)
        return bool(window.workspace and target_name and window.workspace.locations[target_name] is location)

    return ActionSpec(
        name, text, toggle_location, (key,) if key else (), get_target_name, is_at_location, tooltip=tooltip
    )


def _create_side_panel_actions(panel: PanelSpec) -> list[ActionSpec]:
    return [
        _create_location_action(
            f"{panel.name}-centre", f"{panel.title} in the centre", "", PanelLocation.CENTRE, "", panel.name
        ),
        _create_location_action(
            f"{panel.name}-window", f"{panel.title} in its own window", "", PanelLocation.WINDOW, "", panel.name
        ),
    ]


_TABBED_PANELS = [panel for panel in PANELS if panel.default_location in (PanelLocation.BELOW, PanelLocation.CENTRE)]

ACTIONS: list[ActionSpec | None] = [
    create_project_action("panel:heatmap", "Heatmap", lambda workspace: workspace.tabs.setCurrentIndex(0), "H"),
    *(_create_show_action(panel, number) for number, panel in enumerate(_TABBED_PANELS, 1)),
    None,
    _create_location_action(
        "panel-centre", "This panel in the centre", "F4", PanelLocation.CENTRE, "Give the panel the heatmap's place"
    ),
    _create_location_action(
        "panel-window",
        "This panel in its own window",
        "Shift+F4",
        PanelLocation.WINDOW,
        "Put the panel in a window, such as for a second screen. Close the window to bring it back",
    ),
    None,
    *(action for panel in PANELS if panel not in _TABBED_PANELS for action in _create_side_panel_actions(panel)),
]
