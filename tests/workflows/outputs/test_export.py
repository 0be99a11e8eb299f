import csv
from dataclasses import replace

import numpy as np
import pytest

from stored_projects import confirm_placement
from taxoheat.core.errors import InputError
from taxoheat.core.progress import ignore_progress
from taxoheat.curation import edits
from taxoheat.formats.exports.reports.curation_tables import build_curated_table
from taxoheat.formats.output.overwrite_policy import OverwriteConfirmationError
from taxoheat.workbench.exports import snapshot_results
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.outputs.conversion import build_export_sources
from taxoheat.workflows.outputs.overwrite_policies import build_document_policy
from taxoheat.workflows.outputs.results_directory import write_results

IDS = ["0101", "101", "1E5", "NA", "=1+1", "lonely"]
TAXONOMY = """id\tgenus\tspecies\tstatus\ttype
101\tA\talba\tvalid\t
0101\tA\talba\tvalid\tholotype
1E5\tB\tnigra\t\t
NA\tB\tuncultured\t\t
=1+1\t@B\tnigra\t\t
absent\tC\trubra\tvalid\tyes
"""


@pytest.fixture
def project(tmp_path):
    positions = np.arange(6.0)
    np.savez(tmp_path / "m.npz", ids=IDS, distances=np.abs(positions[:, None] - positions) / 10)
    (tmp_path / "taxonomy.tsv").write_text(TAXONOMY)
    return OpenProject(load_files([tmp_path / "m.npz", tmp_path / "taxonomy.tsv"]))


def export_rows(project, directory):
    write_results(snapshot_results(project)(ignore_progress), directory, build_document_policy(project), lambda *_: ())
    with (directory / "taxonomy.tsv").open(newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}


def test_export_preserves_input_rows_and_columns(project, tmp_path):
    rows = export_rows(project, tmp_path / "out")
    assert list(rows) == ["101", "0101", "1E5", "NA", "'=1+1", "absent", "lonely"]
    assert list(rows["101"])[:7] == ["id", "genus", "species", "status", "original", "previous_status", "type"]
    assert (rows["NA"]["species"], rows["absent"]["previous_status"]) == ("uncultured", "valid")
    assert rows["'=1+1"]["genus"] == "'@B"
    assert {row["status"] for row in rows.values()} == {"unchanged"}


def test_move_is_exported_as_edited(project, tmp_path):
    edits.move_entries(project, [1], ("B",))
    row = export_rows(project, tmp_path / "out")["101"]
    assert (row["genus"], row["species"], row["status"], row["original"]) == ("B", "alba", "edited", "A;alba")
    assert row["new_combination"] == "yes"


def test_decisions_round_trip(project, tmp_path):
    assert project.curation.trusted.tolist() == [True] + [False] * 5
    edits.move_entries(project, [1], ("B",))
    edits.set_trusted(project, [0], False)
    edits.set_trusted(project, [2])
    edits.set_excluded(project, [3])
    confirm_placement(project, [4])
    for directory in (tmp_path / "first", tmp_path / "second", tmp_path / "third"):
        rows = export_rows(project, directory)
        reopened = OpenProject(load_files([tmp_path / "m.npz", directory / "taxonomy.tsv"]))
        assert reopened.curation.states == project.curation.states
        assert (rows["101"]["status"], rows["101"]["original"]) == ("edited", "A;alba")
        assert rows["101"]["new_combination"] == "yes"
        assert len(rows["101"]) == 10
        project = reopened


def test_export_is_replaced_only_by_project_with_same_edits(project, tmp_path):
    other = OpenProject(project.dataset)
    export_rows(other, tmp_path / "out")
    for edit in (lambda: edits.set_trusted(project, [2]), lambda: edits.set_excluded(project, [3]), project.undo):
        edit()
        export_rows(project, tmp_path / "out")
        with pytest.raises(OverwriteConfirmationError, match="curator's edits"):
            export_rows(other, tmp_path / "out")
    edits.set_trusted(other, [2])  # as when a script is run again
    assert export_rows(other, tmp_path / "out")["1E5"]["trusted"] == "yes"


@pytest.mark.parametrize("name", ["taxonomy.tsv", "findings.tsv", "taxa.tsv"])
def test_externally_modified_table_is_not_replaced(project, tmp_path, name):
    export_rows(project, tmp_path / "out")
    path = tmp_path / "out" / name
    path.write_text(path.read_text().replace("\n", "\tmy column\n"))
    edits.move_entries(project, [1], ("B",))
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(OverwriteConfirmationError, match=name):
        export_rows(project, tmp_path / "out")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_higher_taxon_rename_is_not_new_combination(tmp_path, gamma):
    project = OpenProject(gamma)
    album = gamma.entries.descriptions.index("Methylomicrobium album (T)")
    edits.move_entries(project, [album], (*project.curation.states[album].lineage[:-1], "Methylobacter"))
    edits.rename_taxon(project, ("Bacteria", "Proteobacteria"), "Pseudomonadota")
    table = build_curated_table(project.dataset, project.loaded, project.curation, project.curation)
    marks = zip(table.ids, table.columns["new_combination"], strict=True)
    assert [name for name, mark in marks if mark] == [gamma.ids[album]]


def test_near_match_exports_taxonomy_id(project, tmp_path):
    (tmp_path / "other.tsv").write_text("id\tgenus\n101\tA\ngenomes/lonely.fna\tB\n")
    rows = export_rows(OpenProject(load_files([tmp_path / "m.npz", tmp_path / "other.tsv"])), tmp_path / "out")
    assert (rows["lonely"]["taxonomy_id"], rows["101"]["taxonomy_id"]) == ("genomes/lonely.fna", "")


def test_export_never_overwrites_input(project, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        export_rows(project, tmp_path)
    assert (tmp_path / "taxonomy.tsv").read_text() == TAXONOMY


def test_invalid_trusted_column_is_rejected(project):
    with pytest.raises(InputError, match="holds 'valid'"):
        OpenProject(project.dataset, trusted_column="status")
    with pytest.raises(InputError, match="no column 'anchor'"):
        OpenProject(project.dataset, trusted_column="anchor")


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.xlsx"])
def test_notes_round_trip(project, tmp_path, name):
    note = '=see "Smith",\np. 3'
    project.apply_edit("Note", {2: replace(project.curation.states[2], note=note)})
    build_export_sources(project).write_to(tmp_path / name)
    assert OpenProject(load_files([tmp_path / "m.npz", tmp_path / name])).curation.states == project.curation.states
