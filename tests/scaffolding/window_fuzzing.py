"""Helpers to fuzz a window, and to check that its views are consistent."""

from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from project_fuzzing import check_invariants
from taxoheat.gui.actions import MENUS
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.window.menus import LOOKUP_ACTION_NAMES
from taxoheat.workbench import queue

# These replace the project, need a file, or open a browser.
_EXCLUDED_COMMANDS = {row.name for row in MENUS["&File"] if row} | {
    "group",
    "tree-import",
    "tree-save",
    *LOOKUP_ACTION_NAMES,
}
COMMANDS = [row.name for rows in MENUS.values() for row in rows if row and row.name not in _EXCLUDED_COMMANDS]


def finish_dialogs(curator, name):
    """Complete all open dialogs: type `name` into a focused text field, accept if possible, and close the rest."""
    while dialogs := curator.get_dialogs():
        dialog = dialogs[-1]
        assert not isinstance(dialog, QFileDialog)
        if isinstance(dialog, QMessageBox):
            assert not dialog.detailedText().startswith("Traceback"), dialog.detailedText()
        elif isinstance(dialog, FormDialog):
            if type(field := dialog.focusWidget()) is QLineEdit:
                curator.set_field_text(field, name)
            curator.wait_until_idle()
            dialog.ok_button.click()
        curator.wait_until_idle()
        if dialog in curator.get_dialogs():
            dialog.grab()
            dialog.close()
        QApplication.processEvents()


def check_views(curator, is_settled):
    project, workspace = curator.project, curator.workspace
    curator.window.grab()
    check_invariants(project, is_settled)
    entry_count, taxonomy, selected = len(project.dataset), project.curation.taxonomy, set(project.selection)
    if project.ordering:
        scene = workspace.heatmap.heatmap_scene
        expected_entries = (
            project.ordering.taxonomy.get_members(scene.focus).tolist() if scene.focus else range(entry_count)
        )
        assert sorted(scene.ordering.order.tolist()) == sorted(expected_entries)
        assert scene.ordering.taxonomy.paths == project.ordering.taxonomy.paths
    assert len(workspace.taxonomy_panel.items[()].entries) == entry_count
    for key, item in workspace.taxonomy_panel.items.items():
        assert not key or isinstance(key, int) or item.entries.tolist() == taxonomy.get_members(key).tolist()
    assert {
        entry for item in workspace.taxonomy_panel.tree.selectedItems() for entry in item.entries.tolist()
    } <= selected
    listed_findings = workspace.review_panel.entries.items
    assert list(listed_findings) == list(queue.get_row_leads(project))
    selected_rows = {finding.row_key for finding in project.selected_findings}
    assert workspace.review_panel.entries.get_selected_rows() == [
        row for row, finding in enumerate(listed_findings) if finding.row_key in selected_rows
    ]
    steps = [step.label for edit in project.history.edits for step in (*edit.merged_edits, edit)]
    assert [edit.label for _, edit in reversed(workspace.history_panel.items)] == steps
    assert curator.window.commands["undo"].isEnabled() == (project.history.position > 0)
    assert curator.window.status_bar.selection_label.text().startswith(f"{len(selected) or entry_count} ")
    if workspace.cluster_panel.isVisible():
        assert list(workspace.cluster_panel.table.items) == list(
            project.clustering.agreement.clusters if project.clustering else ()
        )
