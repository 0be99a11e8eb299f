"""The Edit menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialog

from taxoheat.curation import edits
from taxoheat.gui.actions.action import ActionSpec, create_project_action, has_selection
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.window.workspace import Workspace
from taxoheat.model.curation import EntryState
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import local_trees
lazy from taxoheat.gui.dialogs.author import AuthorDialog
lazy from taxoheat.gui.dialogs.move import CreateDialog, MoveDialog
lazy from taxoheat.gui.dialogs.review import NoteDialog
lazy from taxoheat.gui.dialogs.settings import ScreenDialog
lazy from taxoheat.gui.dialogs.split import CladeSplitDialog, SplitDialog
lazy from taxoheat.gui.dialogs.taxa import MergeDialog, RenameDialog, ReparentDialog
lazy from taxoheat.gui.panels.entries.dialogs import AddRankDialog, RemoveRankDialog


def _are_all_flagged(project: OpenProject, flag_name: str) -> bool:
    return bool(project.selection) and all(
        getattr(project.curation.states[entry], flag_name) for entry in project.selection
    )


def get_common_taxon(project: OpenProject) -> Taxon:
    """Return the lowest taxon that contains all selected entries, or an empty tuple."""
    return project.curation.taxonomy.find_common_taxon(project.selection)


def _is_edited(project: OpenProject) -> bool:
    return project.history.position > 0 and any(
        map(EntryState.has_different_placement, project.curation.states, project.loaded.states, strict=True)
    )


def _make_taxon_dialog_handler(
    dialog_factory: Callable[[Workspace, OpenProject, Taxon], QDialog],
) -> Callable[[Workspace], None]:
    return lambda workspace: dialog_factory(workspace, workspace.project, workspace.taxonomy_panel.taxon).open()


def _split_taxon(workspace: Workspace) -> None:
    """Open the dialog that splits off the selection or, if the whole taxon is selected, one of its clades."""
    project, taxon, curation = workspace.project, workspace.taxonomy_panel.taxon, workspace.project.curation

    def open_clade_dialog(taxon_tree: local_trees.TaxonTree) -> None:
        if project.curation is curation:
            CladeSplitDialog(workspace, project, taxon, taxon_tree).open()
        else:
            show_message(
                workspace, "Split", "The taxonomy was edited while its tree was being built. Choose Split again."
            )

    if len(project.selection) < len(curation.taxonomy.get_members(taxon)):
        SplitDialog(workspace, project, taxon, project.selection).open()
    else:
        project.jobs.submit_job(
            JobId.FIND_CLADES,
            partial(local_trees.build_taxon_tree, project.dataset, curation, taxon),
            open_clade_dialog,
        )


def _start_replace(workspace: Workspace) -> None:
    workspace.show_panel(workspace.entries_panel)
    workspace.entries_panel.start_replace()


def _reparent_taxon(workspace: Workspace) -> None:
    taxon = workspace.taxonomy_panel.taxon
    ReparentDialog(
        workspace, workspace.project, taxon if len(taxon) > 1 else get_common_taxon(workspace.project)
    ).open()


ACTIONS: list[ActionSpec | None] = [
    create_project_action(
        "undo",
        "Undo",
        lambda workspace: workspace.project.request_history_position(workspace.project.history.position - 1),
        "Ctrl+Z",
        is_enabled=lambda project: project.history.undoable_edit,
    ),
    create_project_action(
        "redo",
        "Redo",
        lambda workspace: workspace.project.request_history_position(workspace.project.history.position + 1),
        "Ctrl+Shift+Z",
        "Ctrl+Y",
        is_enabled=lambda project: project.history.redoable_edit,
    ),
    create_project_action(
        "revert",
        "Back to the taxonomy as loaded",
        lambda workspace: edits.revert_to_loaded(workspace.project),
        is_enabled=_is_edited,
        short_text="Back to as loaded",
        tooltip="Put every entry back where it was filed, in one edit that you can undo. Notes and trust stay",
    ),
    None,
    create_project_action(
        "move",
        "Move to a taxon…",
        lambda workspace: MoveDialog(workspace, workspace.project).open(),
        "M",
        is_enabled=has_selection,
        short_text="Move…",
    ),
    create_project_action(
        "trust",
        "Trusted",
        lambda workspace: edits.set_trusted(
            workspace.project,
            workspace.project.selection,
            not _are_all_flagged(workspace.project, "trusted"),
            workspace.project.findings,
        ),
        "T",
        is_enabled=has_selection,
        is_checked=lambda project: _are_all_flagged(project, "trusted"),
        short_text="Trust",
        tooltip="A trusted entry, such as a type, anchors its name, and no finder moves it",
    ),
    create_project_action(
        "exclude",
        "Excluded",
        lambda workspace: edits.set_excluded(
            workspace.project, workspace.project.selection, not _are_all_flagged(workspace.project, "excluded")
        ),
        "X",
        is_enabled=has_selection,
        is_checked=lambda project: _are_all_flagged(project, "excluded"),
    ),
    create_project_action(
        "note",
        "Write a note…",
        lambda workspace: NoteDialog(workspace, workspace.project).open(),
        "W",
        is_enabled=has_selection,
    ),
    create_project_action(
        "screen", "Screen out entries…", lambda workspace: ScreenDialog(workspace, workspace.project).open()
    ),
    None,
    create_project_action(
        "create",
        "Create a taxon…",
        lambda workspace: CreateDialog(workspace, workspace.project).open(),
        "C",
        is_enabled=has_selection,
    ),
    create_project_action(
        "rename", "Rename the taxon…", _make_taxon_dialog_handler(RenameDialog), "F2", is_enabled=get_common_taxon
    ),
    create_project_action(
        "merge", "Merge the taxon…", _make_taxon_dialog_handler(MergeDialog), "J", is_enabled=get_common_taxon
    ),
    create_project_action("split", "Split the taxon…", _split_taxon, "S", is_enabled=get_common_taxon),
    create_project_action(
        "reparent",
        "Change the taxon's parent…",
        _reparent_taxon,
        "U",
        is_enabled=lambda project: len(get_common_taxon(project)) > 1,
    ),
    None,
    create_project_action(
        "add-rank", "Add a rank…", lambda workspace: AddRankDialog(workspace, workspace.project).open()
    ),
    create_project_action(
        "remove-rank",
        "Remove a rank…",
        lambda workspace: RemoveRankDialog(workspace, workspace.project).open(),
        is_enabled=lambda project: len(project.curation.ranks) > 1,
    ),
    None,
    create_project_action(
        "replace", "Find and replace…", _start_replace, "Ctrl+R", tooltip="In the rows that the Entries panel lists"
    ),
    create_project_action(
        "filter", "Find taxa and entries", lambda workspace: workspace.taxonomy_panel.start_filter(), "Ctrl+F"
    ),
    create_project_action(
        "deselect",
        "Select nothing",
        lambda workspace: workspace.project.select_entries([]),
        "Esc",
        is_enabled=has_selection,
    ),
    None,
    ActionSpec("author", "Your name…", lambda window: AuthorDialog(window, window.preferences, window.project).open()),
]
