"""The Distances menu."""

from taxoheat.distances.measures import MEASURES
from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.dialogs.measure import GroupDialog, MeasureDialog, measure_and_notify
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.window.workspace import Workspace
from taxoheat.model.marker import LOADED_MEASURE
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.remeasure import can_measure, get_measure_settings
from taxoheat.workflows.inputs.measurement import has_sequences


def _open_group_dialog(window: FileWindow) -> None:
    assert window.project
    GroupDialog(window, window.project.dataset, window.open_controller.open_dataset).open()


def _create_measure_action(name: str, title: str, tooltip: str) -> ActionSpec:
    """Return an action that switches to the measure `name`, computing it first if necessary."""

    def switch_measure(workspace: Workspace) -> None:
        project = workspace.project
        if name in project.measures:
            project.jobs.cancel_jobs(JobId.MEASURE)
            project.use_measure(name)
        else:
            measure_and_notify(workspace, project, name, get_measure_settings(project, name))

    return create_project_action(
        f"measure:{name}",
        title,
        switch_measure,
        is_enabled=lambda project: name in project.measures or can_measure(project, name),
        is_checked=lambda project: project.measure == name,
        tooltip=tooltip,
    )


ACTIONS: list[ActionSpec | None] = [
    _create_measure_action(LOADED_MEASURE, "As loaded", "The distances with which the project began"),
    *(
        _create_measure_action(name, measure.title, f"{measure.title}: {measure.summary}")
        for name, measure in MEASURES.items()
    ),
    None,
    create_project_action(
        "measure",
        "Measure with settings…",
        lambda workspace: MeasureDialog(workspace, workspace.project).open(),
        is_enabled=lambda project: has_sequences(project.dataset),
    ),
    None,
    ActionSpec(
        "group",
        "Group sequences into entries…",
        _open_group_dialog,
        is_enabled=lambda window: window.project and has_sequences(window.project.dataset),
    ),
]
