"""The row type of the action table."""

from collections.abc import Callable
from dataclasses import dataclass

from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workbench.project import OpenProject


@dataclass(frozen=True)
class ActionSpec:
    """`handler`, `is_enabled` and `is_checked` receive the window.

    The two predicates are evaluated after every change.
    """

    name: str
    text: str
    handler: Callable[[FileWindow], object]
    keys: tuple[str, ...] = ()
    is_enabled: Callable[[FileWindow], object] = lambda window: True
    is_checked: Callable[[FileWindow], object] | None = None
    short_text: str = ""  # for buttons
    tooltip: str = ""

    @property
    def group_name(self) -> str:
        """The name of its group of mutually exclusive actions (`order` for `order:free`), or an empty string."""
        return self.name.rpartition(":")[0] if self.is_checked else ""


def create_project_action(
    name: str,
    text: str,
    handler: Callable[[Workspace], object],
    *keys: str,
    is_enabled: Callable[[OpenProject], object] = lambda project: True,
    is_checked: Callable[[OpenProject], object] | None = None,
    short_text: str = "",
    tooltip: str = "",
) -> ActionSpec:
    """Return an action that needs an open project. `handler` receives the workspace, and the predicates the project."""
    return ActionSpec(
        name,
        text,
        lambda window: window.workspace and handler(window.workspace),
        keys,
        lambda window: window.project and is_enabled(window.project),
        (lambda window: window.project and is_checked(window.project)) if is_checked else None,
        short_text,
        tooltip,
    )


def has_selection(project: OpenProject) -> object:
    return project.selection
