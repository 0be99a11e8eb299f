"""No cell of any export is a spreadsheet formula."""

import csv
import re
import zipfile

import numpy as np
import pytest

from taxoheat.curation.document import Document
from taxoheat.formats.writing import WRITERS
from taxoheat.model.curation import EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import Sequences
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.outputs.conversion import build_export_sources

TEXTS = ("=2+2", "+2+2", "_2+2", "-A1", "@SUM(A1)", " =1", '"=1"', "'=1", "a\t=1", "a\n=1", "==1", "-1", "-", "plain")
FORMULA = re.compile(r"\s*(?!-1?$)[=+@-]")


def build_sources(ids=TEXTS):
    count = len(ids)
    lineages = tuple((ids[row], "Alba" if row == 4 else ids[row // 2], "Alba vera") for row in range(count))
    table = TaxonomyTable(ids, ("=top", "genus", "species"), lineages, {"=heading": ids})
    sequences = Sequences(ids, tuple(b"ACGT" + b"G" * row for row in range(count)))
    matrix = DistanceMatrix(ids, 1 - np.eye(count))
    document = Document(Dataset.from_distances(matrix, table, np.arange(count), sequences=sequences))
    document.apply_edit(
        "=label", {0: EntryState(lineages[1], note="=note", former_names=frozenset({(1, "=old")}))}, "=why", "=me"
    )
    return build_export_sources(document)


def read_cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [cell for row in csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t") for cell in row]


@pytest.mark.parametrize(
    ("to", "extension"),
    [
        (name, extension)
        for name, writer in WRITERS.items()
        for extension in writer.extensions[:2] or [""]
        if name not in ("npz", "xlsx", "newick")
    ],
)
def test_text_export_has_no_formula(tmp_path, to, extension):
    build_sources().write_to(tmp_path / f"out{extension}", to)
    cells = [cell for path in tmp_path.rglob("*") if path.is_file() for cell in read_cells(path)]
    assert cells and not list(filter(FORMULA.match, cells))


def test_workbook_has_no_formula(tmp_path):
    build_sources().write_to(tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")
        assert b">=2+2<" in archive.read("xl/sharedStrings.xml")


@pytest.mark.parametrize("to", ["qiime2", "mothur", "taxdump", "gtdb"])
def test_altered_ids_match_fasta_and_are_reported(tmp_path, to):
    sources = build_sources(("=2+2", "+2+2", "_2+2", "-A1", "@B", "-1"))
    notices = sources.write_to(tmp_path / "out", to), sources.write_to(tmp_path / "out.fasta")
    lines = (tmp_path / "out" / "taxid.map" if to == "taxdump" else tmp_path / "out").read_text().splitlines()
    expected = ["_2+2_3", "_2+2_2", "_2+2", "_A1", "_B", "-1"]
    assert [line.split("\t")[0] for line in lines[-6:]] == expected
    assert re.findall(">(.*)", (tmp_path / "out.fasta").read_text()) == expected
    assert all("ids altered to suit the format (4)" in " ".join(texts) for texts in notices)


def test_altered_id_joins_original_sequences(tmp_path):
    ids = ("=2+2", "plain", "other")
    build_sources(ids).write_to(tmp_path / "out.tsv", "qiime2")
    (tmp_path / "in.fasta").write_text("".join(f">{name}\n{'ACGTTGCA' * 20}\n" for name in ids))
    assert load_files([tmp_path / "in.fasta", tmp_path / "out.tsv"]).entries.rows.tolist() == [0, 1, 2]
