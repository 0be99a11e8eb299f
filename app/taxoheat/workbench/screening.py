"""Excluding the entries of an open project that fail a quality screen."""

from collections.abc import Callable
from functools import partial

from taxoheat.core.arrays import Indices
from taxoheat.curation import edits
from taxoheat.finders.soscc.screens import Screens, find_screened_entries
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject


def exclude_screened_entries(
    project: OpenProject,
    min_length: int | None,
    max_ambiguous: float | None,
    max_distance: float | None,
    on_finished: Callable[[int], None],
) -> None:
    """Run the screens in a job, exclude the failed entries in one edit, and call `on_finished` with their count.

    A limit of None disables its screen. `max_ambiguous` is in percent.
    """

    def exclude_entries(entries: Indices) -> None:
        edits.set_excluded(project, entries, reason="Failed a screen")
        on_finished(len(entries))

    screens = Screens(min_length, max_ambiguous, max_distance)
    project.jobs.submit_job(JobId.SCREEN, partial(find_screened_entries, project.dataset, screens), exclude_entries)
