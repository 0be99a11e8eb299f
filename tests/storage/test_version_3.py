"""A project of format 3: the one of format 2, with every newer kind of content. Never regenerate the file."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from stored_projects import set_note
from taxoheat.model.finding import DecisionKey
from taxoheat.model.genome_distances import GenomeDistanceMatrix
from taxoheat.model.marker import LOADED_MEASURE, Derivation
from taxoheat.model.thresholds import Thresholds
from taxoheat.workbench.autosave import open_project, read_project, write_project
from taxoheat.workbench.project import OpenProject

VERSION_3 = Path(__file__).with_name("version-3.taxoheat")
FRACTIONS = np.array([[1, 0.75, np.nan], [0.5, 1, 0.125], [np.nan, 0.25, 1]])


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(VERSION_3, tmp_path))


@pytest.fixture(params=["as saved", "edited again", "saved again"])
def project(request, path):
    if request.param == "saved again":
        write_project(read_project(VERSION_3), path)
    elif request.param == "edited again":
        opened = open_project(path)
        set_note(opened, 0, "Later")
        opened.undo()
        opened.close()
    return read_project(path)


def get_results(project):
    return project.dataset.markers[4].measures[LOADED_MEASURE].persistent_cache


def test_version_3_has_history_of_version_2(project):
    older = read_project(VERSION_3.with_stem("version-2"))
    for edit, expected in zip(project.history.edits[:13], older.history.edits, strict=True):
        assert (edit.origin, edit.after, edit.extent, edit.credits) == (
            expected.origin,
            expected.after,
            expected.extent,
            expected.credits,
        )
    assert project.history.checklist.to_dict() == older.history.checklist.to_dict()
    main, expected_main = project.dataset.markers[0], older.dataset.markers[0]
    assert (main.measure, main.settings) == ("k2p", expected_main.settings)
    assert main.sequences.residues == expected_main.sequences.residues


def test_version_3_derived_marker_is_read(project):
    marker = project.dataset.markers[3]
    assert (marker.name, marker.derivation) == ("amplicon", Derivation("main", "GTGYCAGCI", "GGACTACNV"))
    assert marker.sequences.residues == (b"ACGTRYKM", b"ACSWBDHV", b"ACGUNNA")
    assert marker.alignment.residues.tobytes() == b"ACGTRYKMACSWBDHVACGUNN-A"


def test_version_3_genome_marker_is_read(project):
    marker = project.dataset.marker
    assert (marker.name, marker.identity) == ("genomes", "ANI")
    assert marker.demarcation == Thresholds({"species": 95.0, "genus": 70.0}, "A proposal")
    assert list(marker.demarcation.identities) == ["species", "genus"]
    np.testing.assert_array_equal(marker.distances.values[0], [0, 0.03125, np.inf])
    np.testing.assert_array_equal(marker.distances.aligned_fractions, FRACTIONS)
    np.testing.assert_array_equal(marker.get_head(2).distances.aligned_fractions, FRACTIONS[:2, :2])


def test_version_3_results_are_read(project):
    results = get_results(project)
    assert results["example neighbours 1"].tolist() == [[1], [0], [-1]]
    assert results["example findings 1 0123abcd"].tobytes() == b'[{"entry": 2}]'


def test_version_3_decisions_about_taxa_are_read(project):
    assert DecisionKey("split", "genomes", "Alba") in project.curation.states[0].rejected
    assert DecisionKey("merge", "genomes", "Alba + Cana") in project.curation.states[0].deferred


def test_version_3_remark_is_read(project):
    (remark,) = project.curation.states[2].opinions
    assert (remark.is_remark, remark.decision, remark.reason) == (
        True,
        "name it Alba sp. 2",
        "name it Alba sp. 2. Seen",
    )


def test_version_3_trees_and_name_rule_are_read(project):
    assert project.dataset.phylogeny.names == project.tree.phylogeny.names == ("", "Alba0", "Bruna0", "Cana0")
    assert (project.curation.rule.placeholders, project.curation.rule.real_names) == ({"Clade A"}, {"Other"})


def test_obsolete_result_is_deleted(path):
    project = open_project(path)
    del get_results(project)["example findings 1 0123abcd"]
    get_results(project)["example findings 1 4567cdef"] = np.arange(3)
    project.close()
    assert set(get_results(read_project(path))) == {"example neighbours 1", "example findings 1 4567cdef"}


def test_damaged_result_is_omitted(path):
    with closing(sqlite3.connect(path, autocommit=True)) as db:
        db.execute("UPDATE arrays SET npy = x'00' WHERE name GLOB 'result: example findings*'")
    assert set(get_results(read_project(path))) == {"example neighbours 1"}


def test_aligned_fractions_of_several_bands_round_trip(tmp_path):
    dataset = simulate_dataset(300)[0]
    fractions = np.random.default_rng(0).random((300, 300), np.float32)
    matrix = GenomeDistanceMatrix(dataset.ids, dataset.distances.values, aligned_fractions=fractions)
    project = OpenProject(dataset)
    project.use_measure("ani", matrix)
    write_project(project, tmp_path / "p")
    np.testing.assert_array_equal(read_project(tmp_path / "p").dataset.distances.aligned_fractions, fractions)
