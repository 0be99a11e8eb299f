"""Deferred jobs for scripts, which may make many edits before they read a result."""

from collections.abc import Callable

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import Job, JobRunner


class LazyJobRunner(JobRunner):
    """Defers the jobs that follow each edit; they count as running until `finish_job`. Other jobs run synchronously."""

    def __init__(self) -> None:
        super().__init__()
        self._deferred: dict[JobId, Callable[[], None]] = {}

    def submit_job[Result](
        self,
        job_id: JobId,
        task: Callable[[Progress], Result],
        on_success: Callable[[Result], None],
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        if job_id in (JobId.FIND, JobId.ORDER, JobId.BUILD_DENDROGRAM, JobId.CLUSTER):
            self.running[job_id], self._deferred[job_id] = Job(job_id), lambda: on_success(task(ignore_progress))
        else:
            super().submit_job(job_id, task, on_success, on_error)

    def finish_job(self, job_id: JobId) -> None:
        """Run the deferred job `job_id`, if there is one. It stays deferred if it fails or is interrupted."""
        if job_id in self.running:
            self._deferred[job_id]()
            del self.running[job_id], self._deferred[job_id]
