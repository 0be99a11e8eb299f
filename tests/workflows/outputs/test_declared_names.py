"""Tests that texts declared as placeholders or real names are exported unchanged."""

import pytest

import taxoheat
from degenerate_inputs import CASES, write_case
from taxoheat.curation import comparison
from taxoheat.formats.writing import WRITERS
from taxoheat.workflows.opinions import read_taxonomy_table

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")
OPTIONS = {"placeholders": ["soil_clone"], "real_names": ["Other"]}
GENERA = ["Other", "Other", "soil_clone", "[Clostridium]", "⟨Ficta⟩", "unnamed (soil)"]


@pytest.fixture
def fasta(tmp_path):
    return write_case(tmp_path, CASES["one taxon"][0], [f"Fam\t{genus}" for genus in GENERA])[0]


@pytest.fixture
def project(fasta, tmp_path):
    taxoheat.read(fasta, tmp_path / "taxonomy.tsv", **OPTIONS).save(tmp_path / "p.taxoheat")
    return taxoheat.open_project(tmp_path / "p.taxoheat")


@pytest.mark.parametrize("to", ["ranks", "xlsx", "qiime2", "gtdb", "dada2"])
def test_declared_names_round_trip(project, tmp_path, to):
    project.write(tmp_path / "out", to)
    taxoheat.convert(tmp_path / "out", tmp_path / "back.tsv", "ranks")
    rows = [line.split("\t") for line in (tmp_path / "back.tsv").read_text("utf-8").splitlines()[1:]]
    assert all(genus in row for genus, row in zip(GENERA, rows, strict=True))


def test_exports_contain_no_internal_markers(project, tmp_path, qapp):
    assert list(project.taxonomy["genus"]) == GENERA
    project.move("e4", "Other")
    project.export(out := tmp_path / "out")
    for name in WRITERS.keys() - {"xlsx", "npz", "dada2-species"}:
        project.write(out / name, name)
    texts = {path.name: path.read_text("utf-8") for path in out.rglob("*") if path.is_file() and path.suffix != ".png"}
    assert not [name for name, text in texts.items() if "⟨" in text.replace("⟨Ficta⟩", "") or "u27E8" in text]
    for name in ("names.dmp", "dwc", "strip-2-genus.txt"):
        assert "Other" in texts[name] and "soil_clone" not in texts[name]


def test_reimported_export_preserves_statuses(project, fasta, tmp_path):
    project.exclude("e0")
    project.write(tmp_path / "out.tsv")
    reopened = taxoheat.read(fasta, tmp_path / "out.tsv", **OPTIONS)
    reopened.exclude("e0", False)
    assert set(reopened.taxonomy["status"]) == {"unchanged"}


@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx"])
def test_export_lists_required_declarations(project, tmp_path, name):
    with pytest.warns(taxoheat.Notice) as notices:
        project.write(tmp_path / name)
    text = " ".join(str(notice.message) for notice in notices)
    assert "placeholders again: 'soil_clone'" in text and "real names again: 'Other'" in text


def test_project_matches_source_taxonomy(project, tmp_path):
    tables = [read_taxonomy_table(tmp_path / name) for name in ("p.taxoheat", "taxonomy.tsv")]
    assert (
        comparison.compare_taxonomies(*tables).differences
        == comparison.compare_taxonomies(*tables[::-1]).differences
        == ()
    )
