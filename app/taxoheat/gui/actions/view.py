"""The View menu."""

from collections.abc import Callable

from taxoheat.gui.actions.action import ActionSpec, create_project_action, has_selection
from taxoheat.gui.actions.lookup import LOOKUP_ACTIONS
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.heatmap.dialogs import BandsDialog, HeatmapGetter, SecondMarkerDialog, StripsDialog
from taxoheat.gui.heatmap.view import HeatmapView
from taxoheat.gui.widgets.theme import DARK_THEME, LIGHT_THEME, get_theme
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workflows.orders import BY_CLUSTERING, BY_TREE, ORDER_NAMES, ORDERS, get_order_title


def create_order_action(name: str) -> ActionSpec:
    def apply_order(workspace: Workspace) -> None:
        finder = ORDERS[name].finder if name in ORDERS else None
        if finder and finder != workspace.project.method:
            workspace.project.run_finders(finder)
        if name == BY_CLUSTERING and workspace.project.clustering is None:
            workspace.run_clustering()
        workspace.project.order_entries(name)

    return create_project_action(
        f"order:{name}",
        get_order_title(name),
        apply_order,
        f"Ctrl+{ORDER_NAMES.index(name) + 1}",
        is_enabled=lambda project: name != BY_TREE or project.tree is not None,
        is_checked=lambda project: project.order_name == name,
        short_text="Order by it" if name not in ORDERS else ORDERS[name].short_title,
    )


def _create_heatmap_action(
    name: str,
    text: str,
    handler: Callable[[HeatmapView], object],
    *keys: str,
    is_enabled: Callable[[HeatmapView], object] = lambda heatmap: True,
    is_checked: Callable[[HeatmapView], object] | None = None,
    tooltip: str = "",
) -> ActionSpec:
    def bind_active_heatmap(function: Callable[[HeatmapView], object]) -> Callable[[FileWindow], object]:
        return lambda window: window.workspace and function(window.workspace.active_heatmap)

    return ActionSpec(
        name,
        text,
        bind_active_heatmap(handler),
        keys,
        bind_active_heatmap(is_enabled),
        is_checked and bind_active_heatmap(is_checked),
        tooltip=tooltip,
    )


def _create_dialog_action(
    name: str,
    text: str,
    dialog_factory: Callable[[HeatmapGetter], FormDialog],
    is_enabled: Callable[[HeatmapView], object],
) -> ActionSpec:
    def open_dialog(window: FileWindow) -> None:
        def get_active_heatmap() -> HeatmapView:
            assert window.workspace is not None
            return window.workspace.active_heatmap

        dialog_factory(get_active_heatmap).open()

    return ActionSpec(
        name,
        text,
        open_dialog,
        is_enabled=lambda window: window.workspace and is_enabled(window.workspace.active_heatmap),
    )


def _is_dark(window: FileWindow) -> bool:
    return get_theme(window.palette()) is DARK_THEME


ACTIONS: list[ActionSpec | None] = [
    *(create_order_action(name) for name in ORDER_NAMES if name not in ORDERS or not ORDERS[name].finder),
    None,
    create_project_action(
        "reorder",
        "Order afresh",
        lambda workspace: workspace.project.order_entries(workspace.project.order_name),
        "F5",
        tooltip="Edits move only their own rows. This orders all the taxa again",
    ),
    None,
    _create_heatmap_action("zoom-in", "Zoom in", lambda heatmap: heatmap.zoom_by(1.5), "+", "="),
    _create_heatmap_action("zoom-out", "Zoom out", lambda heatmap: heatmap.zoom_by(1 / 1.5), "-"),
    create_project_action(
        "zoom-selection", "Zoom to selection", Workspace.zoom_to_selection, "Z", is_enabled=has_selection
    ),
    create_project_action("zoom-all", "Show all", Workspace.zoom_to_all, "0"),
    _create_heatmap_action(
        "focus",
        "Focus on the taxon",
        HeatmapView.push_focus,
        "F",
        is_enabled=lambda heatmap: heatmap.focusable_taxon,
        tooltip="Show only the taxon that holds the selection, in colours that suit it",
    ),
    _create_heatmap_action(
        "unfocus",
        "Back from the taxon",
        HeatmapView.pop_focus,
        "Backspace",
        is_enabled=lambda heatmap: heatmap.settings.focus,
    ),
    None,
    _create_heatmap_action(
        "identity",
        "Percent identity",
        lambda heatmap: heatmap.update_settings(identity=not heatmap.settings.identity),
        "V",
        is_enabled=lambda heatmap: heatmap.histogram.is_fraction,
        is_checked=lambda heatmap: heatmap.colouring.as_identity,
        tooltip="Write the heatmap's values as 100 × (1 − distance)",
    ),
    _create_dialog_action("bands", "Colour bands…", BandsDialog, lambda heatmap: heatmap.histogram.is_fraction),
    _create_heatmap_action("reset-colours", "Reset the colour limits", HeatmapView.reset_limits),
    _create_dialog_action(
        "strips", "Metadata strips…", StripsDialog, lambda heatmap: heatmap.project.dataset.entries.column_names
    ),
    _create_dialog_action(
        "two-markers", "Two markers…", SecondMarkerDialog, lambda heatmap: len(heatmap.project.dataset.markers) > 1
    ),
    None,
    *LOOKUP_ACTIONS,
    None,
    ActionSpec(
        "dark",
        "Dark theme",
        lambda window: window.set_theme(LIGHT_THEME if _is_dark(window) else DARK_THEME),
        is_checked=_is_dark,
    ),
]
