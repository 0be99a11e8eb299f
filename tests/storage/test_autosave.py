import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from stored_projects import ManualEventLoop, get_project_contents, make_full_project, set_note
from taxoheat.core.errors import InputError
from taxoheat.model.distances import DistanceMatrix
from taxoheat.storage import drafts, rows
from taxoheat.storage.reader import read_curation_work
from taxoheat.storage.saving import check_overwritable
from taxoheat.storage.writer import ProjectWriter
from taxoheat.workbench.autosave import Autosave, open_project, read_project, write_project
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.queue import QueueFilter
from taxoheat.workflows.clusters.clustering import ClusteringRequest
from taxoheat.workflows.projects import read_stored_project

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, file modes or resource limits")


@pytest.fixture
def path(tmp_path):
    write_project(OpenProject(simulate_dataset(20)[0]), tmp_path / "p.taxoheat")
    return tmp_path / "p.taxoheat"


@pytest.fixture
def project(path):
    project = open_project(path)
    yield project
    project.close()


def test_edit_is_committed_before_notification(project, path):
    rng, matches = random.Random(0), []

    def compare_with_disk(change):
        stored, in_memory = get_project_contents(read_project(path)), get_project_contents(project)
        matches.append(all(stored[part] == in_memory[part] for part in ("states", "edits")))

    project.add_listener(compare_with_disk)
    for step in range(40):
        if rng.random() < 0.6:
            set_note(project, rng.randrange(3), str(step))
        else:
            project.set_history_position(project.history.position + rng.randint(-3, 3))
    assert len(matches) > 30 and all(matches)


def test_edit_does_not_rewrite_matrix(tmp_path):
    path = tmp_path / "p.taxoheat"
    write_project(OpenProject(simulate_dataset(400)[0]), path)
    project, before = open_project(path), np.fromfile(path, np.uint8).reshape(-1, 4096)
    set_note(project, 0, "x")
    project.close()
    after = np.fromfile(path, np.uint8).reshape(-1, 4096)[: len(before)]
    assert (before != after).any(axis=1).sum() < 10 < len(before) / 8


def test_new_measure_and_view_state_are_saved(project, path):
    changes, matrix = [], project.dataset.distances
    project.add_listener(changes.append)
    project.use_measure("half", DistanceMatrix(matrix.ids, matrix.values / 2))
    assert ProjectChange.DISTANCES in changes[0]
    with pytest.raises(InputError, match="not between"):
        project.use_measure("other", simulate_dataset(5)[0].distances)
    project.select_entries([3])
    project.view_state.save(QueueFilter(rank=0))
    project.close()
    assert get_project_contents(read_project(path)) == get_project_contents(project)


def test_clustering_order_is_restored(project, path):
    project.cluster_entries(ClusteringRequest("complete", count=3, entries=tuple(range(12))))
    project.order_entries("clustering")
    project.close()
    reopened = read_project(path)
    reopened.start_jobs()
    assert reopened.clustering.request == project.clustering.request
    assert np.array_equal(reopened.ordering.order, project.ordering.order)


def test_draft_is_created_by_first_edit_only(data_directory, tmp_path):
    project = OpenProject(simulate_dataset(20)[0])
    autosave = Autosave(project)
    project.select_entries([1])
    autosave.save_view_state()
    assert list(data_directory.iterdir()) == []
    set_note(project, 0, "x")
    assert drafts.list_abandoned_drafts() == []  # it is in use
    project.close()
    (draft,) = drafts.list_abandoned_drafts()
    recovered = open_project(draft.path)
    assert get_project_contents(recovered) == get_project_contents(project)
    assert recovered.autosave.has_unsaved_edits
    write_project(recovered, tmp_path / "named.taxoheat")
    recovered.close()
    assert list(drafts.get_drafts_directory().iterdir()) == []


@pytest.mark.parametrize("is_prepared", [True, False])
def test_first_edit_is_saved_with_or_without_prepared_template(data_directory, monkeypatch, is_prepared):
    monkeypatch.setattr(rows, "LARGE_PAGE_ENTRY_COUNT", 2)  # use the page size of a large project
    owner, project = ManualEventLoop(start_delay=0.0 if is_prepared else 0.2), make_full_project()
    project.jobs = owner.jobs
    Autosave(project).prepare_draft()
    if is_prepared:
        owner.wait_for_jobs()
        assert list(data_directory.iterdir()) == []
    set_note(project, 0, "first")
    (path,) = drafts.get_drafts_directory().glob("*.taxoheat")
    assert read_curation_work(path).curation.states == project.curation.states
    owner.wait_for_jobs()
    project.close()
    assert (owner.errors, get_project_contents(read_project(path))) == ([], get_project_contents(project))


def test_delayed_view_write_does_not_restore_stale_view(project, path):
    pending_jobs = []
    project.jobs.submit_job = lambda name, work, *_: pending_jobs.append(work)
    project.select_entries([1])
    project.autosave.save_view_state_async(pytest.fail)
    project.select_entries([2])
    project.autosave.save_view_state()
    (write,) = pending_jobs
    write(None)
    assert read_project(path).selection == (2,)


def test_in_progress_view_write_does_not_overwrite_newer_view(project, path, monkeypatch):
    insert, started = rows.insert_rows, threading.Event()

    def insert_with_delay(*arguments):
        started.set()
        time.sleep(0.1)
        insert(*arguments)

    monkeypatch.setattr(rows, "insert_rows", insert_with_delay)
    project.jobs = ManualEventLoop().jobs
    project.jobs.uncancellable_jobs.add(JobId.WRITE_VIEW_STATE)
    project.select_entries([1])
    project.autosave.save_view_state_async(pytest.fail)
    assert started.wait(60)
    project.select_entries([])  # equal to the stored selection until that write ends
    project.close()
    assert read_project(path).selection == ()


def test_corrupted_draft_is_reported_and_empty_draft_deleted():
    empty, damaged = drafts.create_draft_path(), drafts.create_draft_path()
    empty.touch()
    damaged.write_bytes(b"x" * 5000)
    assert [(draft.path, draft.edit_count) for draft in drafts.list_abandoned_drafts()] == [(damaged, None)]
    assert list(drafts.get_drafts_directory().iterdir()) == [damaged]


def test_edits_during_save_reach_new_file(tmp_path):
    owner = ManualEventLoop()
    project = OpenProject(simulate_dataset(20)[0], owner.jobs)
    Autosave(project).save_as(tmp_path / "p.taxoheat")
    set_note(project, 0, "meanwhile")
    assert (
        read_curation_work(next(drafts.get_drafts_directory().glob("*.taxoheat"))).curation.states[0].note
        == "meanwhile"
    )
    project.stop_jobs()
    owner.wait_for_jobs()
    set_note(project, 1, "after")
    project.close()
    assert get_project_contents(read_project(tmp_path / "p.taxoheat")) == get_project_contents(project)
    assert (owner.errors, list(drafts.get_drafts_directory().iterdir())) == ([], [])


def test_cancelled_save_preserves_existing_file(path):
    before, owner = path.read_bytes(), ManualEventLoop()
    autosave = Autosave(OpenProject(simulate_dataset(30)[0], owner.jobs))
    autosave.save_as(path)
    autosave.cancel_save()
    owner.jobs.close()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_draft_without_distances_reloads_source(tmp_path, monkeypatch):
    dataset, source = simulate_dataset(20)[0], tmp_path / "m.npz"
    np.savez(source, ids=dataset.ids, distances=dataset.distances.values)
    project = OpenProject(replace(dataset, sources=(source,)))
    with monkeypatch.context() as patch:
        patch.setattr(Autosave(project), "write_pending_measures", lambda: None)
        set_note(project, 0, "early")
    project.close()
    (draft,) = drafts.list_abandoned_drafts()
    assert get_project_contents(read_project(draft.path)) == get_project_contents(project)
    np.savez(source, ids=dataset.ids, distances=dataset.distances.values / 2)
    with pytest.raises(InputError, match="Carry on"):
        read_project(draft.path)
    assert read_curation_work(draft.path).curation.states == project.curation.states


@contextmanager
def set_page_limit(project):
    db = project.autosave._writer._db
    db.execute("PRAGMA max_page_count = 1")  # SQLite raises the limit to the current size
    yield "the disk is full"
    db.execute("PRAGMA max_page_count = 1000000")


@contextmanager
def set_file_size_limit(project=None, size=5000):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield "has no space"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("set_disk_limit", [set_page_limit, pytest.param(set_file_size_limit, marks=posix_only)])
def test_full_disk_rejects_edit(project, path, set_disk_limit):
    set_note(project, 0, "kept")
    set_note(project, 1, "undone")
    project.undo()
    before, changes = get_project_contents(project), []
    project.add_listener(changes.append)
    with set_disk_limit(project) as cause, pytest.raises(InputError, match=f"was not made.*{cause}"):
        set_note(project, 1, "long" * 10_000)
    assert (get_project_contents(project), changes) == (before, [])
    assert get_project_contents(read_project(path))["edits"] == before["edits"]
    set_note(project, 2, "once there is room")
    assert get_project_contents(read_project(path))["edits"] == get_project_contents(project)["edits"]


@posix_only
def test_full_disk_creates_no_draft_and_replaces_no_file(path):
    before, project = path.read_bytes(), OpenProject(simulate_dataset(20)[0])
    Autosave(project)
    with set_file_size_limit():
        with pytest.raises(InputError, match="was not made"):
            set_note(project, 0, "x")
        with pytest.raises(InputError, match="no space"):
            write_project(project, path)
    assert (project.history.edits, list(drafts.get_drafts_directory().iterdir())) == ((), [])
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_write_rejects_insufficient_disk_space(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match="the disk is full"):
        write_project(make_full_project(), tmp_path / "p.taxoheat")
    assert list(tmp_path.iterdir()) == []


@contextmanager
def drop_root_privileges():
    """Run as an unprivileged user if the process is root, which ignores file permissions."""
    if os.getuid():
        yield
        return
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@posix_only
def test_read_only_directory_is_readable_but_not_writable(path):
    with tempfile.TemporaryDirectory() as name:
        copy = Path(shutil.copy(path, name))
        copy.chmod(0o666)
        copy.parent.chmod(0o555)
        with drop_root_privileges():
            project = read_project(copy)
            with pytest.raises(InputError, match="read-only"):
                open_project(copy)
            with pytest.raises(InputError, match="read-only"):
                write_project(project, copy.with_name("new.taxoheat"))
        assert {file: file.read_bytes() for file in copy.parent.iterdir()} == {copy: path.read_bytes()}


def test_second_writer_is_rejected_until_first_closes(project, path):
    for attempt in (open_project, check_overwritable, lambda path: write_project(make_full_project(), path)):
        with pytest.raises(InputError, match="another window"):
            attempt(path)
    set_note(project, 0, "x")
    project.close()
    open_project(path).close()
    assert read_project(path).curation.states[0].note == "x"


def test_commit_rejects_externally_modified_file(project, path):
    stored = read_stored_project(path)
    set_note(project, 0, "first")
    stale_writer = ProjectWriter(path, stored.revision)
    with pytest.raises(InputError, match="has changed it"):
        stale_writer.commit_edits(stored.project_data)
    stale_writer.close()
    assert read_project(path).curation.states[0].note == "first"


@posix_only
def test_deleted_file_blocks_edits_until_saved_again(project, path):
    set_note(project, 0, "x")
    path.unlink()
    with pytest.raises(InputError, match="no longer exists"):
        set_note(project, 1, "y")
    write_project(project, path)
    set_note(project, 1, "y")
    assert get_project_contents(read_project(path)) == get_project_contents(project)


@posix_only
def test_acknowledged_edits_survive_sigkill(tmp_path):
    script, scaffolding = Path(__file__).with_name("crash_harness.py"), Path(__file__).parents[1] / "scaffolding"
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(scaffolding), *sys.path]),
        "OPENBLAS_NUM_THREADS": "1",
    }
    run = subprocess.run([sys.executable, script, tmp_path, "120"], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "'kills': 120" in run.stdout
