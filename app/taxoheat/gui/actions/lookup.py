"""Actions that look up the selection in a public database, in the user's browser."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from taxoheat.gui.actions.action import ActionSpec, create_project_action, has_selection
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workflows import links


def _open_lookup_url(database: str, workspace: Workspace) -> None:
    project = workspace.project
    url = links.build_database_url(database, project, project.selection, workspace.taxonomy_panel.taxon)
    if not url:
        show_message(workspace, "Look up", "The selected entries have no name in common.")
    elif not QDesktopServices.openUrl(QUrl(url)):
        show_message(workspace, "Look up", f"Cannot open a browser for the URL {url}")


LOOKUP_ACTIONS: list[ActionSpec] = [
    create_project_action(
        f"look-up-{database.lower()}",
        f"Look up at {database}",
        partial(_open_lookup_url, database),
        is_enabled=has_selection,
        tooltip="Open it in your browser. Only the name or the accession is sent",
    )
    for database in links.NAME_URL_TEMPLATES
]
