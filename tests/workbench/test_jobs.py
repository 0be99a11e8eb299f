import queue
import threading

import pytest

from simulated_datasets import simulate_dataset
from taxoheat.curation import edits
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject


@pytest.fixture
def threaded_jobs():
    """Yield a threaded job runner, and a function that delivers results until no job is running and returns the
    errors.
    """
    posted, errors = queue.Queue(), []
    jobs = JobRunner(posted.put, errors.append)

    def wait_for_jobs():
        while jobs.running:
            posted.get(timeout=60)()
        return errors

    yield jobs, wait_for_jobs
    jobs.close()


def test_superseded_result_is_discarded(threaded_jobs):
    jobs, wait_for_jobs = threaded_jobs
    results, ready = [], threading.Event()
    jobs.submit_job(JobId.FIND, lambda progress: ready.set() or "stale", results.append)
    ready.wait()
    jobs.submit_job(JobId.FIND, lambda progress: "fresh", results.append)
    wait_for_jobs()
    assert results == ["fresh"]


def test_cancel_stops_job_at_next_progress_call(threaded_jobs):
    jobs, wait_for_jobs = threaded_jobs
    started, stopped = threading.Event(), threading.Event()

    def run_until_cancelled(progress):
        try:
            while True:
                started.set()
                progress("Looping", 0.5)
        finally:
            stopped.set()

    jobs.submit_job(JobId.FIND, run_until_cancelled, pytest.fail)
    started.wait()
    jobs.cancel_jobs(JobId.FIND)
    assert stopped.wait(10)
    assert wait_for_jobs() == []


def test_job_waits_for_dependency_until_timeout(threaded_jobs):
    jobs, wait_for_jobs = threaded_jobs
    jobs.wait_for[JobId.ORDER] = JobId.FIND
    for timeout, expected in ((60, ["first", "second"]), (0.01, ["second", "first"])):
        jobs.wait_timeout = timeout
        finished, second_done = [], threading.Event()

        def run_first_job(
            progress, finished=finished, second_done=second_done, wait_seconds=0.1 if timeout > 1 else 60
        ):
            second_done.wait(wait_seconds)
            finished.append("first")

        jobs.submit_job(JobId.FIND, run_first_job, bool)
        jobs.submit_job(
            JobId.ORDER,
            lambda _, finished=finished, second_done=second_done: (finished.append("second"), second_done.set()),
            bool,
        )
        assert (wait_for_jobs(), finished) == ([], expected)


def test_job_error_reaches_error_handler(threaded_jobs):
    jobs, wait_for_jobs = threaded_jobs
    jobs.submit_job(JobId.FIND, lambda progress: 1 / 0, pytest.fail)
    assert [type(error) for error in wait_for_jobs()] == [ZeroDivisionError]


def test_edits_during_jobs_match_synchronous_run(threaded_jobs):
    jobs, wait_for_jobs = threaded_jobs
    dataset, truth = simulate_dataset(120, misfiled=6)
    asynchronous, synchronous = OpenProject(dataset, jobs), OpenProject(dataset)
    for project in (asynchronous, synchronous):
        project.order_entries()
        project.run_finders("soscc")
        for entry in range(4):
            edits.move_entries(project, [entry], truth[entry])
        project.undo()
    assert wait_for_jobs() == []
    assert [(finding.entry, finding.proposed) for finding in asynchronous.findings] == [
        (e.entry, e.proposed) for e in synchronous.findings
    ]
    assert asynchronous.ordering.taxonomy.lineages == synchronous.curation.taxonomy.lineages
    assert asynchronous.ordering.tree is not None
