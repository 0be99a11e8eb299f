"""Background jobs, which run off the owner's thread.

A job works on a snapshot. Submitting a job cancels the running job of the same id, so a stale result is never
delivered.
"""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from taxoheat.core.progress import Cancelled, Progress, ignore_progress
from taxoheat.workbench.job_ids import JobId

type Dispatcher = Callable[[Callable[[], None]], None]
"""Schedules a function on the owner's thread. It may be called from any thread."""


@dataclass(eq=False)
class Job:
    id: JobId
    step: str = ""
    fraction_done: float = 0.0
    is_cancelled: bool = False

    def report_progress(self, step: str, fraction_done: float) -> None:
        """Record the progress. Raise `Cancelled` if the job has been cancelled."""
        if self.is_cancelled:
            raise Cancelled
        self.step, self.fraction_done = step, fraction_done


def _raise_error(error: Exception) -> None:
    raise error


class JobRunner:
    """Runs jobs. Without `dispatch`, a job runs synchronously on the caller's thread, and reports to `progress`.

    A job's thread first sleeps `start_delay` seconds, so that the owner can paint without contending for the GIL. If
    `wait_for` maps its id to another job, it then waits for that job, for at most `wait_timeout` seconds.
    """

    def __init__(
        self,
        dispatch: Dispatcher | None = None,
        on_error: Callable[[Exception], None] = _raise_error,
        progress: Progress = ignore_progress,
        start_delay: float = 0.0,
        wait_timeout: float = 0.4,
    ) -> None:
        self._start_delay, self.wait_timeout = start_delay, wait_timeout
        self.running: dict[JobId, Job] = {}
        self.uncancellable_jobs: set[JobId] = set()  # ids that `cancel_all` skips
        self.wait_for: dict[JobId, JobId] = {}
        self._dispatch, self.on_error, self._progress = dispatch, on_error, progress
        self._threads: list[threading.Thread] = []

    def submit_job[Result](
        self,
        job_id: JobId,
        task: Callable[[Progress], Result],
        on_success: Callable[[Result], None],
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `task`, and then `on_success` or `on_error` on the owner's thread, unless the job is cancelled first."""
        dispatch = self._dispatch
        if dispatch is None:
            on_success(task(self._progress))
            return
        self.cancel_jobs(job_id)
        job = self.running[job_id] = Job(job_id)

        def deliver_result(callback: Callable[[Result], None], result: Result) -> None:
            def finish_job() -> None:
                if not job.is_cancelled:
                    del self.running[job_id]
                    callback(result)

            if not job.is_cancelled:
                dispatch(finish_job)

        def run_job() -> None:
            time.sleep(self._start_delay)
            for predecessor in [worker for worker in self._threads if worker.name == str(self.wait_for.get(job_id))][
                -1:
            ]:
                predecessor.join(self.wait_timeout)
            if job.is_cancelled:
                return
            try:
                deliver_result(on_success, task(job.report_progress))
            except Exception as error:
                deliver_result(on_error or self.on_error, error)  # type: ignore[arg-type]

        # A daemon thread, so that an uninterruptible library call cannot block the program's exit.
        thread = threading.Thread(target=run_job, name=str(job_id), daemon=True)
        thread.start()
        self._threads = [worker for worker in self._threads if worker.is_alive()] + [thread]

    def cancel_jobs(self, *job_ids: JobId) -> None:
        for job_id in job_ids:
            if job := self.running.pop(job_id, None):
                job.is_cancelled = True

    def cancel_all(self, except_for: Collection[JobId] = ()) -> None:
        self.cancel_jobs(*self.running.keys() - {*self.uncancellable_jobs, *except_for})

    def close(self, timeout: float = 2.0) -> None:
        """Cancel every job, and wait up to `timeout` seconds for each thread."""
        self.cancel_jobs(*self.running)
        for thread in self._threads:
            thread.join(timeout)
