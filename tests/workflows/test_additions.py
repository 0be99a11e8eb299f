import os
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import taxoheat
from addition_projects import (
    apply_random_addition,
    get_document_data,
    make_ids,
    make_initial_dataset,
    make_inputs,
    simulate_gene,
)
from project_fuzzing import apply_random_edit
from taxoheat.cli import main
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.distances import extension
from taxoheat.workbench.autosave import open_project, read_project, write_project
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import remeasure_project
from taxoheat.workflows.additions import ExistingIdsError, build_addition

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")


@pytest.fixture
def project():
    return OpenProject(make_initial_dataset())


def test_added_entries_are_measured_and_classified(project):
    before, texts = project.dataset.marker, simulate_gene(make_ids(range(5)) + make_ids([7]))
    build_addition(project, make_inputs(simulate_gene(make_ids([7])), named=False)).apply_to(project)
    after = project.dataset.marker
    assert np.array_equal(after.alignment.residues[:20], before.alignment.residues)
    letters = np.array([list(text) for text in texts.values()])
    assert np.allclose(after.distances.values, (letters[:, None] != letters).mean(axis=2), atol=0.01)
    project.run_finders()
    proposals = {project.dataset.ids[finding.entry]: finding.proposed[1] for finding in project.findings}
    assert proposals == {name: name[:-1] for name in make_ids([7])}


def test_existing_ids_require_skip_or_rename(project):
    inputs, before = (
        make_inputs(simulate_gene(["Alba0", "Alba8"], seed=0) | {"Cana1": simulate_gene(["Dura9"])["Dura9"]}),
        get_document_data(project),
    )
    with pytest.raises(ExistingIdsError, match="'Alba0', 'Cana1'"):
        build_addition(project, inputs)
    for choice, added in {"skip": ("Alba8",), "rename": ("Alba0_2", "Alba8", "Cana1_2")}.items():
        build_addition(project, inputs, existing_id_policy=choice).apply_to(project)
        assert project.dataset.ids[20:] == added
        assert project.dataset.marker.input_sequences.unaligned.residues[:20] == before[1][0][3]
        project.undo()
        assert get_document_data(project) == before


def test_added_marker_can_cover_subset_and_add_entries(project):
    build_addition(project, make_inputs(simulate_gene(["Cana2", "Alba1", "Alba6"], seed=1)), "second").apply_to(project)
    project.use_marker("second")
    values = project.dataset.distances.to_dense().values
    assert project.dataset.ids[20:] == ("Alba6",) and project.curation.states[20].lineage == ("Albaceae", "Alba")
    assert np.flatnonzero(~np.isnan(values[1])).tolist() == [1, 12, 20]
    assert values[1, 20] < 0.05 < values[1, 12]


def test_added_marker_fills_blank_metadata_of_existing_entries():
    ids = make_ids(range(5))
    countries = {"country": ("Peru",) + ("",) * 19}
    project = OpenProject(make_inputs(simulate_gene(ids), columns=countries).build_dataset())
    before = get_document_data(project)
    columns = {"Country": ("Chile", "Cuba", "Fiji"), "voucher": ("V0", "V1", "V6")}
    inputs = make_inputs(simulate_gene(["Alba0", "Alba1", "Alba6"], seed=1), columns=columns)
    addition = build_addition(project, inputs, "second")
    addition.apply_to(project)
    assert get_document_data(project)[2] == {
        "country": ["Peru", "Cuba", *[""] * 18, "Fiji"],
        "voucher": ["V0", "V1", *[""] * 18, "V6"],
    }
    assert "column 'country', where the new file has another: 1 ('Alba0')" in " ".join(addition.notices)
    project.undo()
    assert get_document_data(project)[2]["country"] == before[2]["country"]
    assert project.curation.states == before[5]


def test_marker_without_shared_ids_is_rejected(project):
    with pytest.raises(InputError, match="no id of the new marker"):
        build_addition(project, make_inputs(simulate_gene(make_ids([8]), seed=1)), "second")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAXOHEAT_SEEDS", 6))))
def test_addition_history_is_restored_in_memory_and_from_disk(project, tmp_path, seed, monkeypatch):
    monkeypatch.setattr(
        extension, "MAX_DENSE_ENTRY_COUNT", 24 if seed % 2 else 1000
    )  # 24 makes the marker exceed the dense limit
    rng, path = random.Random(seed), tmp_path / "p.taxoheat"
    write_project(project, path)
    project = open_project(path)
    snapshots = {0: get_document_data(project)}
    for _ in range(25):
        position, entry = project.history.position, rng.randrange(len(project.dataset))
        corrected = replace(project.curation.states[entry], metadata=(("organism", str(rng.random())),))
        step = rng.choice(["grow", "grow", "edit", "correct", "travel"])
        with suppress(InputError):
            if step == "travel":
                project.set_history_position(rng.randint(0, len(project.history.edits)))
            elif step == "correct":
                project.apply_edit("Correct", {entry: corrected})
            else:
                (apply_random_addition if step == "grow" else apply_random_edit)(project, rng)
        if step != "travel" and project.history.position > position:
            snapshots[project.history.position] = get_document_data(project)
        assert (
            get_document_data(project) == snapshots[project.history.position] == get_document_data(read_project(path))
        )
    project.close()
    reopened = read_project(path)
    for position in rng.sample(range(len(reopened.history.edits) + 1), len(reopened.history.edits) + 1):
        reopened.set_history_position(position)
        assert get_document_data(reopened) == snapshots[position]


def test_add_command_matches_api(project, tmp_path, capsys):
    path, fasta, ani = tmp_path / "p.taxoheat", tmp_path / "new.fasta", tmp_path / "ani.tsv"
    write_project(project, path)
    fasta.write_text("".join(f">{name}\n{text}\n" for name, text in simulate_gene(["Alba0", "Dura7"]).items()))
    (100 - 100 * taxoheat.measure(simulate_gene(make_ids(range(3)), seed=1))).to_csv(ani, sep="\t")
    api_project = taxoheat.open_project(path)
    api_project.add(fasta, existing="skip")
    api_project.add(ani)
    assert main(["add", str(path), str(fasta)]) == 2
    assert "--existing skip" in capsys.readouterr().err
    assert main(["add", str(path), str(fasta), "--existing", "skip"]) == 0
    assert "Dura7\tunnamed" in capsys.readouterr().out
    assert main(["add", str(path), str(ani)]) == 0
    stored = taxoheat.open_project(path)
    assert stored.markers == api_project.markers == ["main", "ani"]
    assert stored.findings.equals(api_project.findings) and stored.taxonomy.equals(api_project.taxonomy)


def test_added_entry_follows_rename_and_keeps_its_original_lineage(project):
    edits.rename_taxon(project, ("Albaceae",), "Novaceae")
    addition = build_addition(project, make_inputs(simulate_gene(["Alba7", "Cana7"])))
    addition.apply_to(project)
    assert [state.lineage[0] for state in project.curation.states[20:]] == ["Novaceae", "Canaceae"]
    assert project.loaded.states[20].lineage[0] == "Albaceae"
    assert any("1 ('Alba7')" in notice for notice in addition.notices)


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize(("metric", "settings"), [("k2p", {}), ("svd", {"rank": 3, "word": 4})])
def test_measure_survives_add_undo_and_redo(project, tmp_path, metric, settings, is_reopened):
    path, texts = tmp_path / "p.taxoheat", simulate_gene([*make_ids(range(5)), "Alba7"])
    write_project(project, path)
    api_project = taxoheat.open_project(path)
    api_project.measure(metric, **settings)
    steps = [lambda project: project.add({"Alba7": texts["Alba7"]}), taxoheat.Project.undo, taxoheat.Project.redo]
    for step, entry_count in zip(steps, (21, 20, 21), strict=True):
        step(api_project)
        if is_reopened:
            api_project.save(path)
            api_project = taxoheat.open_project(path)
        expected = taxoheat.measure(dict(list(texts.items())[:entry_count]), metric, **settings)
        assert np.allclose(api_project.distances, expected, atol=1e-5)


def test_add_command_keeps_the_measure(project, tmp_path):
    path, fasta = tmp_path / "p.taxoheat", tmp_path / "new.fasta"
    remeasure_project(project, "svd", {"rank": 3})
    write_project(project, path)
    texts = simulate_gene([*make_ids(range(5)), "Alba7"])
    fasta.write_text(f">Alba7\n{texts['Alba7']}\n")
    assert main(["add", str(path), str(fasta)]) == 0
    assert np.allclose(taxoheat.open_project(path).distances, taxoheat.measure(texts, "svd", rank=3), atol=1e-5)


def test_measure_chosen_after_undo_survives_redo(project):
    texts = simulate_gene([*make_ids(range(5)), "Alba7"])
    remeasure_project(project, "svd", {"rank": 2})
    build_addition(project, make_inputs({"Alba7": texts["Alba7"]})).apply_to(project)
    project.undo()
    remeasure_project(project, "svd", {"rank": 5})
    project.redo()
    assert np.allclose(project.dataset.distances.values, taxoheat.measure(texts, "svd", rank=5), atol=1e-5)
