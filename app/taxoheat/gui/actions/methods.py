"""The Methods menu: the specialist methods of the papers, labelled by purpose."""

from collections.abc import Callable
from functools import partial

from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.actions.review import create_finder_action
from taxoheat.gui.actions.view import create_order_action
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workbench.remeasure import can_measure
from taxoheat.workflows.orders import ORDERS
lazy from taxoheat.gui.dialogs.cluster_trials import ComparisonDialog, KdcDialog
lazy from taxoheat.gui.dialogs.hybrid_sweep import SweepForm
lazy from taxoheat.gui.dialogs.settings import SosccDialog
lazy from taxoheat.gui.dialogs.studies import LengthDialog, SimulatorDialog, SurveyDialog, TrialsDialog
lazy from taxoheat.gui.dialogs.svd_rank import choose_svd_rank


def _create_study_action(
    name: str,
    text: str,
    create_dialog: Callable[[Workspace], SurveyDialog | TrialsDialog | LengthDialog],
    measure: str,
    tooltip: str,
) -> ActionSpec:
    is_enabled = partial(can_measure, name=measure)
    return create_project_action(
        name,
        text,
        lambda workspace: create_dialog(workspace).show_and_run(),
        is_enabled=is_enabled,
        tooltip=tooltip,
    )


def _open_sweep_form(workspace: Workspace, is_split: bool = False) -> None:
    window = workspace.window()
    assert isinstance(window, ProjectWindow)
    SweepForm(window, is_split).open()


def _open_trials_dialog(dialog_type: type[ComparisonDialog | KdcDialog], workspace: Workspace) -> None:
    workspace.show_panel(workspace.cluster_panel)
    dialog_type(workspace, workspace.project, workspace.cluster_panel.build_request()).open()


def _show_dispersion(workspace: Workspace) -> None:
    workspace.map_panel.axes.use_taxon_axes()
    workspace.show_panel(workspace.map_panel)


ACTIONS: list[ActionSpec | None] = [
    create_finder_action("soscc", "Find misfiled entries by one threshold (SOSCC)", "F7"),
    create_project_action(
        "soscc-settings", "SOSCC settings…", lambda workspace: SosccDialog(workspace, workspace.project).open()
    ),
    *(create_order_action(name) for name, order in ORDERS.items() if order.finder),
    None,
    create_project_action(
        "compare-methods",
        "Compare the clustering methods…",
        lambda workspace: _open_trials_dialog(ComparisonDialog, workspace),
    ),
    create_project_action(
        "kdc-search",
        "Tune a clustering by known groups (kdcSearch)…",
        lambda workspace: _open_trials_dialog(KdcDialog, workspace),
    ),
    create_project_action(
        "svd-rank",
        "Choose how many dimensions to keep (SVD)…",
        lambda workspace: choose_svd_rank(workspace, workspace.project),
        is_enabled=partial(can_measure, name="svd"),
        tooltip="Plot the singular values, and choose how many to keep",
    ),
    None,
    create_project_action(
        "sweep",
        "Find gene families (hybrid distance)…",
        _open_sweep_form,
        is_enabled=partial(can_measure, name="hybrid"),
        tooltip="Try DBSCAN at each weight and radius",
    ),
    create_project_action(
        "split-hybrid",
        "Split the selection into genes (hybrid distance)…",
        partial(_open_sweep_form, is_split=True),
        is_enabled=lambda project: len(project.selection) > 2 and can_measure(project, "hybrid"),
        tooltip="Look for the parts of a coarse cluster",
    ),
    None,
    _create_study_action(
        "subspaces",
        "Measure each taxon's diversity (subspaces)…",
        lambda workspace: SurveyDialog(workspace, workspace.project),
        "subspace",
        "Each taxon's effective rank, and the angles between taxa",
    ),
    _create_study_action(
        "trials",
        "Test subspace clustering on the taxa…",
        lambda workspace: TrialsDialog(workspace, workspace.project),
        "subspace",
        "Cluster random samples of taxa by LSA, and count the misses",
    ),
    create_project_action(
        "simulate",
        "Simulate sequences and measure their diversity…",
        lambda workspace: SimulatorDialog(workspace, workspace.project.jobs).show_and_run(),
    ),
    None,
    create_project_action("dispersion", "Map the entries between two taxa (dispersion)", _show_dispersion),
    _create_study_action(
        "lengths",
        "Test how much sequence separates two taxa…",
        lambda workspace: LengthDialog(workspace, workspace.project),
        "covariance",
        "The margin between taxa as their sets are redrawn ever longer",
    ),
]
