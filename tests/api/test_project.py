"""Tests of the `taxoheat` API as a script uses it."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import taxoheat
from taxoheat.api import window_process
from taxoheat.cli import main
from taxoheat.core.user_directory import get_user_data_directory
from taxoheat.formats.writing import WRITERS
from taxoheat.workflows import finders

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")
GENERA = {"Alba": "Albaceae", "Bruna": "Albaceae", "Cana": "Canaceae", "Dura": "Canaceae"}
MISFILED_ID = "Alba0"  # filed under Dura


@pytest.fixture
def sequences():
    random = np.random.default_rng(0)

    def mutate_sequence(parent, rate):
        return np.where(random.random(len(parent)) < rate, random.integers(4, size=len(parent)), parent)

    root = random.integers(4, size=600)
    families = {family: mutate_sequence(root, 0.15) for family in dict.fromkeys(GENERA.values())}
    genera = {genus: mutate_sequence(families[family], 0.07) for genus, family in GENERA.items()}
    return {f"{g}{n}": "".join("ACGT"[b] for b in mutate_sequence(genera[g], 0.01)) for g in GENERA for n in range(8)}


@pytest.fixture
def taxonomy(sequences):
    genus = pd.Series({name: "Dura" if name == MISFILED_ID else name[:-1] for name in sequences})
    return pd.DataFrame({"family": genus.map(GENERA), "genus": genus})


@pytest.fixture
def matrix(sequences):
    codes = [list(text.encode()) for text in sequences.values()]
    return pd.DataFrame(squareform(pdist(codes, "hamming")), list(sequences), list(sequences))


@pytest.fixture
def project(sequences, taxonomy):
    return taxoheat.read(sequences, taxonomy)


def run_python(code, directory=None):
    return subprocess.run([sys.executable, "-c", code], cwd=directory, capture_output=True, text=True, timeout=200)


def test_import_and_help_load_no_heavy_modules():
    code = """
import sys, taxoheat
assert "numpy" not in sys.modules and "read" in dir(taxoheat)
from taxoheat.cli import main
try:
    main(["--help"])
except SystemExit:
    sys.exit(str({"numpy", "PySide6", "taxoheat.api"} & set(sys.modules)))
"""
    assert run_python(code).stderr.strip() == "set()"


def test_table_export_does_not_require_qt(matrix, taxonomy, tmp_path):
    matrix.to_csv(tmp_path / "matrix.csv")
    taxonomy.to_csv(tmp_path / "taxonomy.csv")
    code = (
        "import sys, taxoheat; sys.modules['PySide6'] = None; taxoheat.read('matrix.csv', 'taxonomy.csv').export('o')"
    )
    process = run_python(code, tmp_path)
    assert process.returncode == 0 and "was not drawn" in process.stderr
    assert pd.read_csv(tmp_path / "o/findings.tsv", sep="\t").id.tolist() == [MISFILED_ID]


def test_manual_documents_all_public_names():
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    members = {name: member for name, member in inspect.getmembers(taxoheat.Project) if not name.startswith("_")}
    for name, member in (members | {name: getattr(taxoheat, name) for name in taxoheat.__all__}).items():
        assert re.search(rf"`(taxoheat\.|project\.)?{name}[`(]", manual) and inspect.getdoc(member), name
        assert not inspect.ismodule(member), name


def test_data_types_yield_same_distances(sequences, matrix):
    forms = [
        taxoheat.read(sequences),
        taxoheat.read(pd.Series(sequences)),
        taxoheat.read(matrix),
        taxoheat.read(matrix.iloc[:, ::-1]),
        taxoheat.read(100 - 100 * matrix),
        taxoheat.read(matrix.where(np.tri(len(matrix), dtype=bool)).convert_dtypes()),
        taxoheat.read(matrix.to_numpy(), ids=matrix.index),
        taxoheat.read(squareform(matrix), ids=matrix.index),
    ]
    for actual in (taxoheat.measure(sequences), *(loaded.distances for loaded in forms)):
        assert actual.index.tolist() == actual.columns.tolist() == list(sequences)
        np.testing.assert_allclose(actual, matrix, atol=1e-6)


def test_input_array_is_unmodified_and_distances_are_read_only(matrix):
    values = (1 - matrix).to_numpy(np.float32, copy=True)
    project = taxoheat.read(values, ids=matrix.index)
    assert values.flags.writeable and values[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        project.distances.to_numpy()[0, 1] = 9


def test_taxonomy_types_join_by_id(matrix, taxonomy):
    shuffled = taxonomy.sample(frac=1, random_state=0)
    lineages = ("f__" + shuffled.family + "; g__" + shuffled.genus).rename("Taxon")
    named = shuffled.rename_axis("accession")
    for form in (shuffled, named, shuffled.reset_index(names="strain"), lineages, lineages.to_dict()):
        result = taxoheat.read(matrix, form).taxonomy
        assert result.loc[taxonomy.index, ["family", "genus"]].values.tolist() == taxonomy.values.tolist()


def test_read_options_match_command_options(matrix, taxonomy):
    named = taxonomy.rename_axis("accession")
    for options in ({"id_column": "accession", "ranks": "genus"}, {"id_column": 1, "ranks": ["genus"]}):
        result = taxoheat.read(matrix, named, placeholders="Cana,Dura", **options)
        assert result.taxonomy.columns[0] == "genus" and result.cluster(threshold=0.05).adjusted_rand == 1
    with pytest.raises(taxoheat.InputError, match="no option 'value'"):
        taxoheat.read(matrix, value="percent")


def test_row_numbers_are_not_numeric_ids():
    table = pd.DataFrame({"sample": [1, 2, 3], "genus": ["Alba", "Bruna", None]})
    project = taxoheat.read(np.array([0.1, 0.2, 0.3]), table, ids=[1, 2, 3])
    project.move(2, "Alba")
    assert project.taxonomy.genus.to_dict() == {"1": "Alba", "2": "Alba", "3": ""}
    with pytest.raises(taxoheat.InputError, match="has no ids"):
        taxoheat.read(project.distances, table[["genus"]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((2, 2)), "`ids` is required"),
        (pd.DataFrame({"id": ["a", "b"], "a": [0, 1], "b": [1, 0]}), "same ids"),
        (pd.DataFrame([[0, "x"], ["x", 0]]), "only numbers"),
        (pd.DataFrame([[0, -1], [-1, 0]]), "^data: .*negative"),
        ({"a": "ACGT", "c": "AC1T"}, "^data: '1' in 'c'"),
        (pd.DataFrame([[np.nan, 90], [90, np.nan]]), '`values="percent"`|--values'),
        (pd.Series({"a": "ACGT", "b": None}), "must be text"),
        ({}, "^data: there are no sequences"),
        ("absent.tsv", "no such file"),
    ],
)
def test_read_rejects_invalid_data(data, message):
    with pytest.raises(taxoheat.InputError, match=message):
        taxoheat.read(data)


def test_in_memory_inputs_need_no_file_and_are_unmodified(monkeypatch):
    monkeypatch.setattr("tempfile.mkdtemp", None)
    ids = ["strain 1", "strain 2"]
    percent = pd.DataFrame(np.array([[100, 75], [75, 100]], np.float32), ids, ids)
    table = pd.DataFrame({"genus": ["Apis", "Vespa"], "lot": [7, None]}, ids)
    for data in (percent, dict(zip(ids, ["ACGT" * 9, "ACGA" * 9], strict=True))):
        project = taxoheat.read(data, table, "('strain 1':1,'strain 2':1);", columns={"lot": "species"})
        assert project.distances.loc["strain 1", "strain 2"] == 0.25
        assert project.taxonomy["species"].fillna("").tolist() == ["7", ""]
    assert percent.to_numpy().tolist() == [[100, 75], [75, 100]]
    assert list(taxoheat.read(percent, table, where={"genus": ["Vespa"]}).taxonomy.index) == ["strain 2"]


def test_notices_are_warnings_at_caller_line(matrix, taxonomy):
    with pytest.warns(taxoheat.Notice, match="2 of 32 entries are not in the taxonomy") as caught:
        taxoheat.read(matrix, taxonomy[2:])
    assert caught[0].filename == __file__


def test_findings_match_curate_command(project, tmp_path):
    project.write(tmp_path / "matrix.npz")
    project.write(tmp_path / "filed.tsv")
    assert main(["curate", str(tmp_path / "matrix.npz"), str(tmp_path / "filed.tsv"), "-o", str(tmp_path / "o")]) == 0
    written = pd.read_csv(tmp_path / "o/findings.tsv", sep="\t", index_col="id", keep_default_na=False)
    assert project.findings.proposed.to_dict() == {MISFILED_ID: "Albaceae;Alba"}
    findings = taxoheat.read(tmp_path / "matrix.npz", tmp_path / "filed.tsv").findings
    pd.testing.assert_frame_equal(findings, written[findings.columns], atol=1e-3)


def test_decisions_can_be_undone(project):
    filed = project.taxonomy
    project.accept(project.findings)
    assert project.taxonomy.loc[MISFILED_ID, ["genus", "status"]].tolist() == ["Alba", "edited"]
    assert project.findings.query("confidence > 0.5 and kind == 'misplaced'").empty
    assert project.history.ids.tolist() == [[MISFILED_ID]]
    project.undo()
    assert project.taxonomy.equals(filed) and project.history.empty
    project.redo()
    assert project.taxonomy.genus[MISFILED_ID] == "Alba"
    project.undo()
    assert MISFILED_ID in project.findings.index
    project.reject(MISFILED_ID)
    assert project.findings.empty and project.taxonomy.genus[MISFILED_ID] == "Dura"


def test_finder_runs_once_after_multiple_edits(project, monkeypatch):
    runs, review = [], finders.run_review
    monkeypatch.setattr(finders, "run_review", lambda *arguments: runs.append(1) or review(*arguments))
    project.find("soscc")
    for number in range(1, 5):
        project.trust(f"Cana{number}")
    assert MISFILED_ID in project.findings.index and "detail" in project.taxon_findings and len(runs) == 2


def test_failed_find_preserves_previous_findings(project):
    result = project.find()
    with pytest.raises(taxoheat.InputError, match="no rank 'tribe'"):
        project.find("soscc", rank="tribe")
    assert project.findings.equals(result)


def test_taxa_are_edited_by_name(project):
    project.move(["Cana0", "Cana1"], "Canaceae;Nova", why="smaller cells")
    project.move("Cana2", ["Novaceae", "Nova"])
    project.rename("Bruna", "Fusca")
    project.reparent("Fusca", "Canaceae")
    project.merge("Dura", "Alba")
    project.exclude("Cana7")
    table = project.taxonomy
    assert (table.family + ";" + table.genus)[table.status != "excluded"].value_counts().to_dict() == {
        "Albaceae;Alba": 16,
        "Canaceae;Fusca": 8,
        "Canaceae;Cana": 4,
        "Canaceae;Nova": 2,
        "Novaceae;Nova": 1,
    }
    for edit, message in {
        lambda: project.move("Cana3", "Nova"): "Canaceae;Nova, Novaceae;Nova",
        lambda: project.move("Cana3", "Albba"): "no taxon",
        lambda: project.move(["Cana3", "nobody"], "Alba"): "nobody",
        lambda: project.accept("Cana7"): "no finding",
    }.items():
        with pytest.raises(taxoheat.InputError, match=message):
            edit()
    with pytest.raises(TypeError, match="why="):
        project.exclude("Cana3", "too short")
    assert project.taxonomy.equals(table) and project.history.why[0] == "smaller cells"


def test_measure_replaces_distances(project, matrix):
    project.find()
    project.measure("jc69")
    np.testing.assert_allclose(project.distances, -0.75 * np.log(1 - matrix / 0.75), atol=1e-6)
    assert project.findings.index.tolist() == [MISFILED_ID]
    with pytest.raises(taxoheat.InputError, match="no measure"):
        project.measure("hamming")


def test_clusters_match_scipy(project, matrix, taxonomy):
    result = project.cluster("complete", threshold=0.05, rank="genus")
    expected = fcluster(linkage(squareform(matrix), "complete"), 0.05, "distance")
    assert adjusted_rand_score(result.labels[matrix.index], expected) == 1 and result.labels.min() == 1
    assert result.adjusted_rand == pytest.approx(adjusted_rand_score(taxonomy.genus, expected))
    assert project.cluster(dimensions="full").labels.equals(project.cluster(dimensions=99).labels)
    with pytest.raises(taxoheat.InputError, match="either `clusters` or `threshold`"):
        project.cluster(clusters=2, threshold=0.05)


def test_built_tree_round_trip(project, sequences, tmp_path):
    text = project.build_tree(outgroup=MISFILED_ID)
    assert re.search(rf"^\({MISFILED_ID}:|,{MISFILED_ID}:[^,()]*\);$", text.strip())
    project.write(tmp_path / "tree.nwk")
    for tree in (tmp_path / "tree.nwk", text):
        taxoheat.read(sequences, tree=tree).write(tmp_path / "again.nwk")
        assert (tmp_path / "again.nwk").read_text().strip() == text.strip()


def test_paths_expand_home_directory(project, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    project.write("~/matrix.npz")
    assert (tmp_path / "matrix.npz").exists() and taxoheat.read("~/matrix.npz").distances.equals(project.distances)


@pytest.mark.parametrize("to", [name for name in WRITERS if name != "dada2-species"])  # the data have no species
def test_write_matches_convert(project, tmp_path, to):
    project.move(MISFILED_ID, "Alba")
    project.save(tmp_path / "p.taxoheat")
    api_path, converted_path = (tmp_path / (name + "".join(WRITERS[to].extensions[:1])) for name in "ab")
    project.write(api_path, to)
    taxoheat.convert(tmp_path / "p.taxoheat", converted_path, to)
    a, b = ([file.read_bytes() for file in sorted(path.glob("*")) or [path]] for path in (api_path, converted_path))
    assert any(a) and (a == b or to in ("xlsx", "npz"))  # an archive records the time


def test_save_preserves_history_and_concurrent_edits(project, tmp_path):
    path = tmp_path / "p.taxoheat"
    project.accept(MISFILED_ID)
    project.save(path)
    project.exclude("Cana0")
    project.save(path)
    other = taxoheat.open_project(path)
    assert other.taxonomy.equals(project.taxonomy) and other.history.what.equals(project.history.what)
    other.undo()
    other.save(path)
    with pytest.raises(taxoheat.InputError, match="curator's edits"):
        project.save(path)
    project.save(path, overwrite=True)
    assert len(taxoheat.open_project(path).history) == 2


def test_input_is_never_overwritten(matrix, tmp_path):
    path = tmp_path / "matrix.csv"
    matrix.to_csv(path)
    project, before = taxoheat.read(path), path.read_bytes()
    for write in (project.write, project.save_figure, lambda path: project.save(path, overwrite=True)):
        with pytest.raises(taxoheat.InputError, match="input"):
            write(path)
    assert path.read_bytes() == before


def test_show_recovers_edits_after_window_crash(project, monkeypatch):
    window_script = """
import os, sys
from taxoheat.curation import edits
from taxoheat.workbench.autosave import open_project
edits.set_excluded(open_project(sys.argv[1]), [3])
os._exit(1)
"""
    monkeypatch.setattr(window_process, "WINDOW_COMMAND", [sys.executable, "-c", window_script])
    project.accept(MISFILED_ID)
    with pytest.raises(RuntimeError, match="ended unexpectedly"):
        project.show()
    assert project.history.ids.tolist() == [[MISFILED_ID], ["Alba3"]]
    (recovery_path,) = (get_user_data_directory() / "shown").glob("*.taxoheat")
    assert taxoheat.open_project(recovery_path).history.ids.tolist() == [[MISFILED_ID], ["Alba3"]]
