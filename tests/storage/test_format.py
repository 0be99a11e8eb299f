import json
import sqlite3
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from stored_projects import get_project_contents, make_full_project
from taxoheat.core.errors import InputError
from taxoheat.distances.packed import PackedDistances
from taxoheat.formats.project_file import is_project
from taxoheat.model.curation import EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.marker import Marker
from taxoheat.model.sequences import Alignment
from taxoheat.workbench.autosave import open_project, read_project, write_project
from taxoheat.workbench.project import OpenProject

VERSION_1 = Path(__file__).with_name("version-1.taxoheat")


@pytest.fixture
def path(tmp_path):
    write_project(make_full_project(), tmp_path / "a #%é.taxoheat")
    return tmp_path / "a #%é.taxoheat"


def execute_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_project_round_trip(tmp_path):
    project = make_full_project()
    write_project(project, tmp_path / "p")
    reopened = read_project(tmp_path / "p")
    assert get_project_contents(reopened) == get_project_contents(project)
    assert [edit.timestamp for edit in reopened.history.edits] == [edit.timestamp for edit in project.history.edits]
    assert list(tmp_path.iterdir()) == [tmp_path / "p"]
    assert is_project(tmp_path / "p") and not is_project(__file__)


def test_version_1_is_read_without_modification():
    before = VERSION_1.read_bytes()
    assert get_project_contents(read_project(VERSION_1)) == get_project_contents(make_full_project())
    assert VERSION_1.read_bytes() == before


def test_stored_fields_cover_model_fields():
    def format_field_names(kind):
        return " ".join(field.name for field in fields(kind))

    state = "lineage excluded trusted rejected deferred note reversed metadata opinions former_names"
    assert format_field_names(EntryState) == state
    assert (
        format_field_names(Dataset)
        == "entries markers active_marker_index name sources notices phylogeny read_options trusted_column"
    )
    assert (
        format_field_names(Marker)
        == "name members measures measure alignment sequences identity demarcation derivation settings"
    )
    assert format_field_names(Alignment) == "ids residues is_reverse_complement"


def test_documented_sql_reads_project(path):
    ((row,),) = execute_sql(path, "SELECT earlier FROM distances WHERE measure = 'as loaded' AND row = 3")
    assert np.frombuffer(row, "<f4").tolist() == [3 / 8, 2 / 8, 1 / 8]
    page = (Path(__file__).parents[2] / "docs" / "projects.md").read_text(encoding="utf-8")
    lineages = {
        name: json.loads(lineage) for name, lineage, _ in execute_sql(path, page.split("```sql")[1].split("```")[0])
    }
    assert (lineages["a"], lineages["δ"]) == (["F", "New"], ["F", "Hé"])


def test_multi_batch_matrix_round_trip(tmp_path):
    project = OpenProject(simulate_dataset(2500, unknown=0.01, far=0.01)[0])  # 12.5 MB, so more than one transaction
    write_project(project, tmp_path / "p")
    assert get_project_contents(read_project(tmp_path / "p")) == get_project_contents(project)


@pytest.mark.parametrize(
    ("corruption", "message"),
    [
        ("PRAGMA user_version = 4", "newer Taxoheat"),
        ("PRAGMA application_id = 7", "not a Taxoheat project"),
        ("DROP TABLE nodes", "damaged"),
        ("UPDATE distances SET earlier = zeroblob(8) WHERE row = 2", "checksum"),
        ("UPDATE sequences SET residues = x'414141'", "checksum"),
        ("DELETE FROM distances WHERE row = 3", "damaged"),
        ("DELETE FROM edits WHERE edit = 2", "damaged"),
        ("DELETE FROM states WHERE edit = 0 AND entry = 1", "damaged"),
        ("UPDATE states SET lineage = '[1, 2]'", "damaged"),
        ("UPDATE nodes SET parent = 4 WHERE node = 1", "damaged"),
        ("UPDATE properties SET value = '{' WHERE key = 'ranks'", "damaged"),
        (0, "not a Taxoheat project"),
        (50, "Taxoheat project"),
        (9000, "damaged"),
    ],
)
def test_corrupted_or_newer_file_is_rejected_unmodified(path, corruption, message):
    execute_sql(path, corruption) if isinstance(corruption, str) else path.write_bytes(path.read_bytes()[:corruption])
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        open_project(path)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_zeroed_page_is_detected_or_harmless(path):
    original, expected = path.read_bytes(), get_project_contents(make_full_project())
    for start in range(0, len(original), 4096):
        path.write_bytes(original[:start] + bytes(4096) + original[start + 4096 :])
        try:
            assert get_project_contents(read_project(path)) == expected
        except InputError as error:
            assert "damaged" in str(error)


def test_incomplete_measure_is_dropped_with_notice(path):
    execute_sql(path, "DELETE FROM measures WHERE measure = 'doubled'")
    project = read_project(path)
    assert list(project.measures) == [project.measure] == ["as loaded"]
    assert "'doubled'" in project.notices[-1]


def test_source_paths_are_relative_to_project_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "ada"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "ada"))
    (tmp_path / "work" / "out").mkdir(parents=True)
    sources = tmp_path / "work" / "t.tsv", tmp_path / "ada" / "m.npz"
    write_project(OpenProject(replace(simulate_dataset(8)[0], sources=sources)), tmp_path / "work" / "out" / "p")
    content = (tmp_path / "work" / "out" / "p").read_bytes()
    assert tmp_path.name.encode() not in content and b"ada/" not in content
    (tmp_path / "work").rename(tmp_path / "moved")
    assert read_project(tmp_path / "moved" / "out" / "p").dataset.sources == (tmp_path / "moved" / "t.tsv", sources[1])


def test_on_demand_distances_round_trip(tmp_path, gamma):
    packed = PackedDistances.from_alignment(gamma.marker.alignment)
    dataset = gamma.with_marker(replace(gamma.marker, measures={"as loaded": packed}))
    write_project(OpenProject(dataset), tmp_path / "p")
    reopened = read_project(tmp_path / "p").dataset.distances
    assert not reopened.is_dense and execute_sql(tmp_path / "p", "SELECT count(*) FROM distances") == [(0,)]
    assert np.array_equal(reopened.to_dense().values, gamma.distances.values)
