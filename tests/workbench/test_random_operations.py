import os
import random
from contextlib import suppress

import pytest

from addition_projects import apply_random_addition, get_document_data, make_initial_dataset
from project_fuzzing import (
    apply_random_edit,
    check_invariants,
    move_to_random_step,
    run_random_analysis,
    sample_entries,
)
from simulated_datasets import simulate_dataset
from stored_projects import ManualEventLoop
from taxoheat.core.errors import InputError
from taxoheat.core.progress import ignore_progress
from taxoheat.distances import measures
from taxoheat.workbench.autosave import Autosave, write_project
from taxoheat.workbench.exports import prepare_format_export
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.view_state import restore_project
from taxoheat.workflows.opinions import read_taxonomy_table
from taxoheat.workflows.projects import read_stored_project


def open_with_autosave(path, owner):
    stored = read_stored_project(path)
    project = restore_project(stored, owner.jobs)
    Autosave(project).attach_file(stored)
    project.start_jobs()
    return project


def reopen_and_verify(project, path, owner):
    def get_persisted_state(project):
        edits = [(edit.label, edit.before, edit.after) for edit in project.history.edits]
        return project.curation.states, edits, project.history.position, project.selection, project.dataset.extent

    project.close()
    reopened = open_with_autosave(path, owner)
    assert get_persisted_state(reopened) == get_persisted_state(project)
    return reopened


def check_export(project, path):
    """Assert that the exported taxonomy reads back with the same names."""
    prepare_format_export(project, path).write(True, ignore_progress)
    table, curation = read_taxonomy_table(path), project.curation
    lineages = dict(zip(table.ids, table.lineages, strict=True))
    assert table.ranks == curation.ranks
    assert lineages == {name: state.lineage for name, state in zip(project.dataset.ids, curation.states, strict=True)}


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAXOHEAT_SEEDS", 4))))
def test_random_operations_preserve_invariants(seed, tmp_path, monkeypatch):
    """`seed` cycles through a matrix, a matrix with missing values, growing sequences, and growing sequences without a
    matrix.
    """
    rng, owner, path = random.Random(seed), ManualEventLoop(), tmp_path / "p.taxoheat"
    missing_fraction, has_sequences = 0.05 * (seed % 2), seed % 4 > 1
    monkeypatch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", 10 if seed % 2 else 1000)
    dataset = (
        make_initial_dataset()
        if has_sequences
        else simulate_dataset(40, seed, misfiled=4, unnamed=3, unknown=missing_fraction, far=missing_fraction)[0]
    )
    write_project(OpenProject(dataset), path)
    project, is_cancelled = open_with_autosave(path, owner), False
    steps = {
        "edit": apply_random_edit,
        "grow": apply_random_addition,
        "travel": move_to_random_step,
        "run": run_random_analysis,
    }
    for _ in range(80):
        step = rng.choice(["edit"] * 5 + ["grow", "travel", "run"] * 2 + ["cancel", "reopen", "save as"])
        before = project.curation
        project.select_entries(sample_entries(project, rng))
        if step == "cancel":
            project.stop_jobs()
        elif step == "reopen":
            project = reopen_and_verify(project, project.autosave.path, owner)
        elif step == "save as":
            project.autosave.save_as(tmp_path / rng.choice(["p.taxoheat", "q.taxoheat"]))
        else:
            with suppress(InputError):
                steps[step](project, rng)
        is_cancelled = step == "cancel" or (is_cancelled and project.curation is before)
        if rng.random() < 0.5:  # otherwise the next step overlaps with this step's jobs
            owner.wait_for_jobs()
        check_invariants(project, is_settled=not (is_cancelled or owner.jobs.running))
    owner.wait_for_jobs()
    assert [error for error in owner.errors if not isinstance(error, InputError) or "kept" in str(error)] == []
    check_export(project, tmp_path / "taxonomy.tsv")
    reopened = reopen_and_verify(project, project.autosave.path, owner)
    assert not has_sequences or get_document_data(reopened) == get_document_data(project)
    reopened.close()
    owner.jobs.close()
