"""The Review menu."""

from collections.abc import Callable
from functools import partial

from taxoheat.curation import edits
from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.actions.edit import get_common_taxon
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.widgets.text import capitalise_first
from taxoheat.gui.window.workspace import Workspace
from taxoheat.model.finding import (
    PLACEMENT_KINDS,
    Finding,
    FindingAction,
    FindingKind,
)
from taxoheat.workbench import queue
from taxoheat.workbench.acceptance import DestinationPrompt, MergePrompt, NamePrompt, SplitPrompt, plan_acceptance
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.finders import CLASSIFIERS, DEFAULT_FINDER, FINDERS
lazy from taxoheat.gui.dialogs.classify import ClassifyDialog
lazy from taxoheat.gui.dialogs.move import MoveDialog, ProposalDialog
lazy from taxoheat.gui.dialogs.review import AcceptDialog
lazy from taxoheat.gui.dialogs.split import SplitDialog
lazy from taxoheat.gui.dialogs.taxa import MergeDialog

_MISPLACEMENT_KINDS = PLACEMENT_KINDS - {FindingKind.UNNAMED}


def _get_target_findings(workspace: Workspace) -> list[Finding]:
    """Return the selected findings. A decision on a whole taxon omits findings about its entries' sequences or
    names.
    """
    findings = queue.get_selected_findings(workspace.project)
    return (
        [finding for finding in findings if finding.kind in _MISPLACEMENT_KINDS]
        if workspace.review_panel.selected_taxon_finding
        else findings
    )


def _apply_decision(workspace: Workspace, decide: Callable[[OpenProject, list[Finding]], None]) -> None:
    """Apply `decide` to the selected findings, and select the next row."""
    project, findings = workspace.project, _get_target_findings(workspace)
    if findings:
        successors = queue.iter_next_candidates(project)
        decide(project, findings)
        queue.select_next_row(project, successors)
    elif workspace.review_panel.selected_taxon_finding:
        show_message(workspace, "Review", "A finding about a whole taxon stays in its list until you edit that taxon.")
    else:
        show_message(workspace, "Review", "The review's filter hides the findings of the selected entries.")


def _accept_selection(workspace: Workspace) -> None:
    project, taxon_finding = workspace.project, workspace.review_panel.selected_taxon_finding
    acceptance = plan_acceptance(project, _get_target_findings(workspace), taxon_finding, is_interactive=True)
    match acceptance.prompt:
        case SplitPrompt(taxon):
            SplitDialog(workspace, project, taxon, project.selection).open()
        case MergePrompt(taxon):
            MergeDialog(workspace, project, taxon).open()
        case NamePrompt(taxon, findings):
            dialog = ProposalDialog(workspace, project, taxon, findings, acceptance.findings)
            dialog.accepted.connect(partial(queue.select_next_row, project, queue.iter_next_candidates(project)))
            dialog.open()
        case DestinationPrompt():
            MoveDialog(workspace, project).open()
        case None:
            _apply_decision(workspace, lambda project, _: acceptance.apply_to(project))


def _step_findings(workspace: Workspace, offset: int) -> None:
    workspace.review_panel.tabs.setCurrentWidget(workspace.review_panel.entries)
    queue.move_selection(workspace.project, offset)


def _can_reopen(project: OpenProject) -> bool:
    states = project.curation.states
    return any(states[entry].rejected or states[entry].deferred for entry in project.selection)


def create_finder_action(name: str, text: str, key: str) -> ActionSpec:
    return create_project_action(
        f"find:{name}",
        text,
        lambda workspace: workspace.project.run_finders(name),
        key,
        is_checked=lambda project: project.method == name,
        tooltip=capitalise_first(FINDERS[name].summary),
    )


ACTIONS: list[ActionSpec | None] = [
    create_finder_action(DEFAULT_FINDER, "Find misfiled entries", "F6"),
    create_project_action(
        "find:classify",
        "Classify the unnamed…",
        lambda workspace: ClassifyDialog(workspace, workspace.project).open(),
        is_checked=lambda project: project.method in CLASSIFIERS.values(),
        tooltip="Propose the nearest taxon for each unnamed entry",
    ),
    None,
    create_project_action(
        "next",
        "Next finding",
        lambda workspace: _step_findings(workspace, 1),
        "N",
        is_enabled=lambda project: project.findings,
    ),
    create_project_action(
        "previous",
        "Previous finding",
        lambda workspace: _step_findings(workspace, -1),
        "P",
        is_enabled=lambda project: project.findings,
    ),
    create_project_action(
        "review-taxon",
        "Review only this taxon",
        lambda workspace: workspace.review_panel.show_taxon(workspace.taxonomy_panel.taxon),
        is_enabled=get_common_taxon,
    ),
    None,
    create_project_action(
        "accept",
        "Accept",
        _accept_selection,
        "A",
        is_enabled=lambda project: project.selected_findings,
        tooltip="Apply the proposal. Where there is none, exclude a bad sequence or choose a taxon",
    ),
    create_project_action(
        "reject",
        "Reject",
        lambda workspace: _apply_decision(workspace, edits.reject_findings),
        "R",
        is_enabled=lambda project: project.selected_findings,
        tooltip="Keep the entry where it is filed",
    ),
    create_project_action(
        "defer",
        "Defer",
        lambda workspace: _apply_decision(workspace, edits.defer_findings),
        "D",
        is_enabled=lambda project: project.selected_findings,
        tooltip="Put the finding at the end of the list",
    ),
    create_project_action(
        "reopen",
        "Reopen for review",
        lambda workspace: edits.reopen_entries(workspace.project, workspace.project.selection),
        is_enabled=_can_reopen,
        tooltip="Take back a rejection or a deferral",
    ),
    None,
    create_project_action(
        "accept-all",
        "Accept all above a confidence…",
        lambda workspace: AcceptDialog(workspace, workspace.project).open(),
        "Shift+A",
        is_enabled=lambda project: any(finding.action is not FindingAction.NONE for finding in project.findings),
    ),
]
