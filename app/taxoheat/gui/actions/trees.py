"""The Tree menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.dialogs.messages import choose_file
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.panels.tree.panel import TreePanel
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workbench import trees
from taxoheat.workbench.project import OpenProject

_TREE_PATTERNS = "*.nwk *.newick *.nhx *.tre *.tree *.treefile"
_IMPORT_FILTER = f"Trees ({_TREE_PATTERNS} *.gz *.bz2 *.xz *.zst);;All files (*)"
_SAVE_FILTER = f"Trees ({_TREE_PATTERNS});;All files (*)"


def _with_tree_panel(handler: Callable[[Workspace], object]) -> Callable[[Workspace], None]:
    def show_panel_and_run(workspace: Workspace) -> None:
        workspace.show_panel(workspace.tree_panel)
        handler(workspace)

    return show_panel_and_run


def _create_build_action(name: str, build: trees.TreeBuild) -> ActionSpec:
    keys = ["Shift+F9" if build.is_of_selection else "F9"] if build.is_default else []
    handler = _with_tree_panel(lambda workspace: build.start_job(workspace.project))
    tooltip = f"Of all the entries, with {build.replicate_count} replicates" if build.replicate_count else ""
    return create_project_action(
        f"tree-{name}", build.title, handler, *keys, is_enabled=build.can_start, tooltip=tooltip
    )


def _get_source_directory(project: OpenProject) -> Path:
    return next((source.parent for source in project.dataset.sources), Path())


def _import_tree(workspace: Workspace) -> None:
    choose_file(
        workspace,
        "Import a tree",
        _get_source_directory(workspace.project),
        _IMPORT_FILTER,
        partial(trees.import_tree, workspace.project),
    )


def _save_tree(window: FileWindow) -> None:
    def write_tree(path: Path) -> None:
        trees.save_tree(project, tree, path, lambda _: window.status_bar.set_message(f"The tree is in {path}."))

    assert window.workspace and window.workspace.tree_panel.tree
    project, tree = window.workspace.project, window.workspace.tree_panel.tree
    choose_file(window, "Save the tree", _get_source_directory(project) / "tree.nwk", _SAVE_FILTER, write_tree, "nwk")


def _has_displayed_tree(window: FileWindow) -> object:
    return window.workspace and window.workspace.tree_panel.tree


def _create_tree_action(
    name: str, text: str, handler: Callable[[TreePanel], object], needs_selection: bool = False, tooltip: str = ""
) -> ActionSpec:
    """Return an action on the tree in the Tree panel.

    With `needs_selection`, it is disabled while nothing is selected.
    """

    def is_enabled(window: FileWindow) -> object:
        return _has_displayed_tree(window) and (not needs_selection or (window.project and window.project.selection))

    return replace(
        create_project_action(
            name, text, _with_tree_panel(lambda workspace: handler(workspace.tree_panel)), tooltip=tooltip
        ),
        is_enabled=is_enabled,
    )


ACTIONS: list[ActionSpec | None] = [
    create_project_action(
        "tree-local",
        "Tree around the selection",
        _with_tree_panel(lambda workspace: workspace.tree_panel.show_local_tree()),
        "L",
        tooltip="The selected entries with their neighbours, and bootstrap values. The project's tree stays as it is",
    ),
    None,
    *(_create_build_action(name, build) for name, build in trees.TREE_BUILDS.items()),
    create_project_action("tree-import", "Import a tree…", _with_tree_panel(_import_tree)),
    ActionSpec("tree-save", "Save the tree…", _save_tree, is_enabled=_has_displayed_tree),
    None,
    _create_tree_action("root-midpoint", "Root at the midpoint", TreePanel.root_tree),
    _create_tree_action(
        "root-outgroup",
        "Root on the selection",
        lambda panel: panel.root_tree(panel.project.selection),
        needs_selection=True,
        tooltip="Take the selected entries as the outgroup",
    ),
    None,
    _create_tree_action(
        "tree-selection", "Zoom the tree to the selection", lambda panel: panel.view.show_selection(zoom=True), True
    ),
    _create_tree_action("tree-all", "Show the whole tree", lambda panel: panel.view.zoom_to_all()),
]
