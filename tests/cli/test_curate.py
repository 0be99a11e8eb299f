import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from taxoheat.curation import edits
from taxoheat.storage.saving import check_overwritable
from taxoheat.workbench.autosave import open_project, read_project
from tsv_tables import read_tsv_records


def run_taxoheat(directory, *arguments):
    command = [sys.executable, "-m", "taxoheat", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=300)


@pytest.fixture
def inputs(tmp_path):
    dataset, truth = simulate_dataset(120, misfiled=3, branching=(2, 2, 2))
    np.savez(tmp_path / "m.npz", ids=dataset.ids, distances=dataset.distances.values)
    rows = [
        ("id", *dataset.entries.table.ranks),
        *((i, *lineage) for i, lineage in zip(dataset.ids, dataset.entries.table.lineages, strict=True)),
    ]
    (tmp_path / "taxonomy.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    return tmp_path, truth


def test_soscc_on_example_writes_expected_tables(tmp_path):
    assert run_taxoheat(tmp_path, "curate", "--example", "-o", "out", "--method", "soscc").returncode == 0
    rows, findings = (
        read_tsv_records(tmp_path / "out" / "taxonomy.tsv"),
        read_tsv_records(tmp_path / "out" / "findings.tsv"),
    )
    assert " ".join(rows[0]) == "id domain phylum class order family genus status original organism new_combination"
    assert Counter(row["status"] for row in rows) == {"unchanged": 899, "excluded": 14, "proposed": 3}
    assert " ".join(findings[0]).startswith("id kind rank confidence current proposed evidence gof")
    assert Counter(row["kind"] for row in findings) == {"foreign": 14, "misplaced": 3, "chimera": 7, "name": 3}
    assert all(row["original"].endswith(row["genus"]) for row in rows if row["status"] == "excluded")
    assert "Alteromonadales" in [row["taxon"] for row in read_tsv_records(tmp_path / "out" / "taxa.tsv")]
    assert (tmp_path / "out" / "tree.nwk").read_text().count(",") == 915


def test_default_finder_corrects_misfiled_entries(inputs):
    directory, truth = inputs
    assert run_taxoheat(directory, "curate", "m.npz", "taxonomy.tsv", "-o", "out").returncode == 0
    assert [
        (row["order"], row["family"], row["genus"]) for row in read_tsv_records(directory / "out" / "taxonomy.tsv")
    ] == truth
    assert [row["gof"] for row in read_tsv_records(directory / "out" / "findings.tsv")[:3]] == ["fail"] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("curate m.npz taxonomy.tsv -o .", "is an input"),
        ("curate m.npz taxonomy.tsv -o m.npz", "need a directory"),
        ("curate m.npz absent.tsv -o out", "absent.tsv"),
        ("curate m.npz taxonomy.tsv -o out --rank tribe", "no rank 'tribe'"),
        ("curate m.npz taxonomy.tsv -o out --percentile 101", "percentile"),
        ("curate -o out", "--example"),
        ("convert m.npz -o m.npz", "is an input"),
        ("curat m.npz -o out", "nor such a command"),
        ("m.npz taxonomy.tsv -o out", "must come first"),
        ("curate old.taxoheat t.tsv -o out", "holds its own data"),
        ("curate m.npz taxonomy.tsv", "required: -o"),
        ("curate m.npz taxonomy.tsv -o m.npz/out", "need a directory"),
        ("curate m.npz taxonomy.tsv -o out --max-distance nan", "0 or more"),
        ("curate m.npz taxonomy.tsv -o out --max-distance 0", "all 120 entries fail"),
        pytest.param("convert m.npz -o " + "x" * 300, "x" * 300, id="an impossible name"),
    ],
)
def test_invalid_input_prints_one_error_and_exits_2(inputs, arguments, cause):
    directory, _ = inputs
    before = {path: path.read_bytes() for path in directory.iterdir()}
    run = run_taxoheat(directory, *arguments.split())
    assert run.returncode == 2
    assert cause in run.stderr
    assert run.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


def test_help_is_printed_in_ascii_encoding(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    run = run_taxoheat(tmp_path, "distances", "--help")
    assert run.returncode == 0 and "--metric" in run.stdout


@pytest.mark.parametrize("status", ["edited", "unchanged"], ids=["in the window", "by hand"])
def test_curated_export_is_not_overwritten(inputs, status):
    directory, _ = inputs
    (directory / "out").mkdir()
    (directory / "out" / "taxonomy.tsv").write_text(f"id\tgenus\tstatus\toriginal\na\tB\t{status}\tA\n")
    run = run_taxoheat(directory, "curate", "m.npz", "taxonomy.tsv", "-o", "out")
    assert run.returncode == 2
    assert "may hold someone's work" in run.stderr


def test_project_is_written_protected_and_carried_on(inputs):
    directory, truth = inputs
    command, path = ("curate", "m.npz", "taxonomy.tsv", "-o"), directory / "out" / "project.taxoheat"
    assert run_taxoheat(directory, *command, "out").returncode == 0
    check_overwritable(path)
    project = open_project(path)
    project.run_finders(project.method)
    assert [project.dataset.ids[finding.entry] for finding in project.findings] == [
        row["id"] for row in read_tsv_records(directory / "out" / "findings.tsv")
    ]
    edits.accept_findings(project, project.findings)
    project.close()

    before = path.read_bytes()
    run = run_taxoheat(directory, *command, "out")
    assert (run.returncode, "curator's edits" in run.stderr, path.read_bytes()) == (2, True, before)

    assert run_taxoheat(directory, *command, "next", "--carry-on", path, "--compare", "taxonomy.tsv").returncode == 0
    assert [state.lineage for state in read_project(directory / "next" / "project.taxoheat").curation.states] == truth
    assert [len(read_tsv_records(directory / "next" / name)) for name in ("misfits.tsv", "differences.tsv")] == [0, 3]


def test_convert_preserves_distances(inputs):
    directory, _ = inputs
    assert run_taxoheat(directory, "convert", "m.npz", "-o", "m.tsv").returncode == 0
    written = np.loadtxt(directory / "m.tsv", np.float32, skiprows=1, usecols=range(1, 121))
    np.testing.assert_allclose(written, np.load(directory / "m.npz")["distances"], rtol=1e-6)


def test_closed_pipe_exits_silently_after_writing_files(tmp_path):
    command = [sys.executable, "-m", "taxoheat", "simulate", "--depth", "2", "-o", "s.fasta"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)
    assert (tmp_path / "s.fasta").read_text().startswith(">")


def test_taxon_option_restricts_soscc(tmp_path):
    run_taxoheat(tmp_path, "curate", "--example", "-o", "out", "--method", "soscc", "--taxon", "Vibrionales")
    rows = [row for row in read_tsv_records(tmp_path / "out" / "findings.tsv") if row["finder"] == "soscc"]
    assert {row["current"].split(";")[3] for row in rows} == {"Vibrionales"}
