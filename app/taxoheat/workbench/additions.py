"""Adding entries or a marker to an open project in a job."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from taxoheat.core.messages import Notices
from taxoheat.formats.options import ReadOptions
from taxoheat.workbench.autosave import get_autosave
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.additions import Addition, read_addition


def submit_addition(
    project: OpenProject,
    paths: Sequence[Path],
    marker: str | None,
    existing: str | None,
    values: str | None,
    on_added: Callable[[Notices], None],
    on_error: Callable[[Exception], None],
) -> None:
    """Read `paths` in a job, and add them to the marker `marker` of `project`.

    `existing` is the policy for ids that the project has, and `values` is the kind of a matrix's values. The files are
    read again if the project's entries change during the job.
    """
    document = project.create_snapshot()

    def on_read(addition: Addition) -> None:
        if autosave := get_autosave(project):
            autosave.write_ahead(addition.dataset, partial(apply_addition, addition))
        else:
            apply_addition(addition)

    def apply_addition(addition: Addition) -> None:
        if (project.history.extent, project.dataset.ids) != (document.history.extent, document.dataset.ids):
            submit_addition(project, paths, marker, existing, values, on_added, on_error)
            return
        addition.apply_to(project)
        on_added(addition.notices)

    read_files = partial(read_addition, document, paths, marker, existing, ReadOptions(values))
    project.jobs.submit_job(JobId.ADD, read_files, on_read, on_error)
