"""Recomputing the distances of an open project. It stores one matrix per measure, for the latest settings."""

from collections.abc import Callable
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.core.settings import Settings
from taxoheat.distances.measures import MEASURES
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.measurement import (
    describe_matrix_gaps,
    has_sequences,
    remeasure_marker,
    require_sequences,
)


def can_measure(project: OpenProject, name: str) -> bool:
    return has_sequences(project.dataset) and not MEASURES[name].get_input_error(require_sequences(project.dataset))


def get_measure_settings(project: OpenProject, name: str) -> dict[str, Any]:
    """Return the settings with which the measure `name` was last computed, or its defaults."""
    last_settings = project.dataset.marker.settings.get(name, {})
    parameters = MEASURES[name].parameters
    try:
        return {setting.name: setting.validate_value(last_settings.get(setting.name)) for setting in parameters}
    except TypeError, InputError:
        return {setting.name: setting.default for setting in parameters}


def remeasure_project(
    project: OpenProject,
    name: str,
    settings: Settings,
    on_finished: Callable[[tuple[str, ...]], object] = lambda notices: None,
    get_matrix: Callable[[], DistanceMatrix] | None = None,
) -> None:
    """Compute the measure `name` in a job, switch to it, and call `on_finished` with the notices.

    `get_matrix` is an optional faster source of the same matrix.
    """
    marker, resolved_settings = project.dataset.marker, MEASURES[name].resolve_settings(settings)
    taxonomy = project.dataset.entries.taxonomy.get_subset(marker.members)

    def compute_distances(progress: Progress) -> tuple[Distances, tuple[str, ...]]:
        if get_matrix is None:
            return remeasure_marker(marker, name, resolved_settings, progress, taxonomy)
        matrix = get_matrix()
        return matrix, describe_matrix_gaps(matrix, name)

    def on_success(result: tuple[Distances, tuple[str, ...]]) -> None:
        project.use_measure(name, result[0], resolved_settings)
        on_finished(result[1])

    project.jobs.submit_job(JobId.MEASURE, compute_distances, on_success)
