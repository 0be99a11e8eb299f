import csv
from dataclasses import replace

import numpy as np
import pytest

from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.formats.reading import read_file
from taxoheat.formats.writing import WRITERS
from taxoheat.workbench.autosave import write_project
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.outputs.conversion import build_export_sources, convert_file

GENERA = {"0101": "Apis", "101": "Apis", "c": "Bombus", "d": "Bombus"}
RESIDUES = {name: "ACGT" * 30 + "A" * number + "C" * (4 - number) for number, name in enumerate(GENERA)}


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {
        "taxonomy.tsv": "id\tfamily\tgenus\n" + "".join(f"{name}\tApidae\t{genus}\n" for name, genus in GENERA.items()),
        "plain.fasta": "".join(f">{name}\n{residues}\n" for name, residues in RESIDUES.items()),
        "sintax.fasta": "".join(
            f">{name};tax=f:Apidae,g:{genus};\n{RESIDUES[name]}\n" for name, genus in GENERA.items()
        ),
        "tree.nwk": "((0101:1,101:1):2,(c:1,d:1):2);\n",
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)


@pytest.fixture
def project(tmp_path):
    project = OpenProject(load_files(["plain.fasta", "taxonomy.tsv"]))
    edits.move_entries(project, [1], ("Apidae", "Bombus"))
    edits.set_excluded(project, [3], reason="chimera")
    write_project(project, tmp_path / "p.taxoheat")
    return project


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("to", [name for name in WRITERS if name not in ("xlsx", "npz", "dada2-species")])
def test_project_file_export_matches_open_project_export(project, tmp_path, to):
    def read_output(path):
        return {file.name: file.read_text() for file in path.iterdir()} if path.is_dir() else path.read_text()

    convert_file("p.taxoheat", "saved", to)
    build_export_sources(project).write_to(tmp_path / "open", to)
    assert read_output(tmp_path / "saved") and read_output(tmp_path / "saved") == read_output(tmp_path / "open")


def test_export_includes_edits_and_sequences(project, tmp_path):
    convert_file("p.taxoheat", "out.fasta", "sintax")
    expected_genera = {"0101": "Apis", "101": "Bombus", "c": "Bombus"}
    expected = "".join(
        f">{name};tax=f:Apidae,g:{genus};\n{RESIDUES[name]}\n" for name, genus in expected_genera.items()
    )
    assert (tmp_path / "out.fasta").read_text() == expected


def test_change_log_omits_undone_edits(project, tmp_path):
    edits.set_trusted(project, [0])
    project.undo()
    build_export_sources(project).write_to(tmp_path / "log.tsv", "changes")
    moved, excluded = read_rows(tmp_path / "log.tsv")
    assert (moved["ids"], moved["from"], moved["to"]) == ("101", "Apidae;Apis", "Apidae;Bombus")
    assert (excluded["to"], excluded["why"]) == ("Apidae;Bombus [excluded]", "chimera")


def test_sequences_come_from_input_or_separate_file(tmp_path):
    convert_file("sintax.fasta", "own", "dada2")
    convert_file("taxonomy.tsv", "other", "dada2", sequences="plain.fasta")
    expected = "".join(f">Apidae;{genus};\n{RESIDUES[name]}\n" for name, genus in GENERA.items())
    assert (tmp_path / "own").read_text() == (tmp_path / "other").read_text() == expected


def test_fasta_with_lineages_converts_to_taxonomy_or_matrix(tmp_path):
    convert_file("sintax.fasta", "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == (tmp_path / "taxonomy.tsv").read_text()
    convert_file("sintax.fasta", "out.npz")
    assert np.load(tmp_path / "out.npz")["distances"][0] == pytest.approx(np.arange(4) / 124)


def test_tree_and_taxonomy_convert_to_newick(tmp_path):
    convert_file("tree.nwk", "copy.tre")
    assert (tmp_path / "copy.tre").read_text() == (tmp_path / "tree.nwk").read_text()
    convert_file("taxonomy.tsv", "taxa.nwk")
    assert (tmp_path / "taxa.nwk").read_text() == "(((0101,101)Apis,(c,d)Bombus)Apidae);\n"


def test_curated_export_is_replaced_only_by_project(project, tmp_path):
    for _ in range(2):
        convert_file("p.taxoheat", "curated.tsv")
    with pytest.raises(InputError, match="curator's edits"):
        convert_file("taxonomy.tsv", "curated.tsv")
    assert read_file(tmp_path / "curated.tsv").content.columns["status"] == (
        "unchanged",
        "edited",
        "unchanged",
        "excluded",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("taxonomy.tsv", "out", "sintax"), "a file of its sequences"),
        (("taxonomy.tsv", "out", "changes"), "needs a project"),
        (("taxonomy.tsv", "out.npz"), "needs a matrix"),
        (("plain.fasta", "out", "qiime2"), "needs a taxonomy"),
        (("tree.nwk", "out", "square"), "needs a matrix"),
        (("taxonomy.tsv", "plain.fasta", "dada2", "plain.fasta"), "is an input"),
        (("p.taxoheat", "taxonomy.tsv"), "is an input"),
        (("taxonomy.tsv", "p.taxoheat", "ranks"), "is a project"),
        (("taxonomy.tsv", "tree.nwk", "taxdump"), "need a directory"),
    ],
)
def test_rejected_conversion_changes_no_file(project, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        convert_file(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_conversion_does_not_replace_edited_workbook(project, tmp_path):
    convert_file("taxonomy.tsv", "curated.xlsx")
    convert_file("taxonomy.tsv", "curated.xlsx")
    convert_file("p.taxoheat", "curated.xlsx")
    with pytest.raises(InputError, match="curator's edits"):
        convert_file("taxonomy.tsv", "curated.xlsx")
    assert "edited" in read_file(tmp_path / "curated.xlsx").content.columns["status"]


def test_sequence_is_reversed_once_from_any_source(project, tmp_path):
    state = replace(project.curation.states[0], reversed=frozenset({project.dataset.marker.name}))
    project.apply_edit("Reverse", {0: state})
    build_export_sources(project).write_to(tmp_path / "own.fasta")
    build_export_sources(project).write_to(tmp_path / "curated.tsv")
    convert_file("curated.tsv", "from_input.fasta", sequences="plain.fasta")
    convert_file("curated.tsv", "from_export.fasta", sequences="own.fasta")
    for name in ("own", "from_input", "from_export"):
        lines = (tmp_path / f"{name}.fasta").read_text().splitlines()
        assert lines[:4] == [">0101", "GGGG" + "ACGT" * 30, ">101", RESIDUES["101"]]


def test_taxonomy_and_sequences_are_dereplicated_consistently(tmp_path):
    (tmp_path / "copies.fasta").write_text(">0101\nACGT\n>101\nACGA\n>c\nACGT\n>d\nACGT\n")
    for mode, genus in {"lca": "", "majority": "Bombus"}.items():
        for to in ("fasta", "qiime2"):
            convert_file("taxonomy.tsv", to, to, "copies.fasta", dereplicate=mode)
        assert (tmp_path / "fasta").read_text() == ">0101\nACGT\n>101\nACGA\n"
        lines = (tmp_path / "qiime2").read_text().splitlines()
        assert lines[1:] == [f"0101\tf__Apidae; g__{genus}", "101\tf__Apidae; g__Apis"]
    with pytest.raises(InputError, match="only a taxonomy with its sequences"):
        convert_file("taxonomy.tsv", "out", "qiime2", dereplicate="lca")


def test_export_uses_selected_marker_and_edited_metadata(tmp_path):
    rows = [f"{name}\t{genus}\t{genus} sp.\tCOI\t{RESIDUES[name]}\n" for name, genus in GENERA.items()]
    rows += [
        f"{name}\t{GENERA[name]}\t{GENERA[name]} sp.\t28S\t{'GGCA' * 30}{name[0].replace('0', 'A').upper()}\n"
        for name in ("0101", "c")
    ]
    (tmp_path / "two.tsv").write_text("processid\tgenus\torganism\tmarker_code\tnuc\n" + "".join(rows))
    project = OpenProject(load_files(["two.tsv"]))
    project.apply_edit("Correct", {0: replace(project.curation.states[0], metadata=(("organism", "Apis cerana"),))})
    write_project(project, tmp_path / "two.taxoheat")
    convert_file("two.taxoheat", "out.fasta", "dada2-species", marker="28S")
    assert (tmp_path / "out.fasta").read_text() == f">0101 Apis cerana\n{'GGCA' * 30}A\n"


def test_phylip_export_imputes_unknown_and_far_distances(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,c,d\na,0,0.25,NA,inf\nb,0.25,0,0.5,1\nc,NA,0.5,0,1\nd,inf,1,1,0\n")
    assert "too far (2 pairs)" in "".join(convert_file("m.csv", "out.phy"))
    assert read_file(tmp_path / "out.phy").content.values[0].tolist() == [0, 0.25, 0.5, 1.25]


def test_converted_curated_table_is_replaced_only_by_same_source(project, tmp_path):
    convert_file("p.taxoheat", "curated.tsv")
    for _ in range(2):
        convert_file("curated.tsv", "copy.csv")
    with pytest.raises(InputError, match="curator's edits"):
        convert_file("taxonomy.tsv", "copy.csv")
    convert_file("taxonomy.tsv", "copy.csv", overwrite=True)
    assert "edited" not in (tmp_path / "copy.csv").read_text()
