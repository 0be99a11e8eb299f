import pytest

import taxoheat
from simulated_barcodes import RANKS, simulate_library
from simulated_sequences import write_input_files


def write_library_files(directory, code):
    texts, lineages = simulate_library(code=code)
    return write_input_files(directory, texts, **dict(zip(RANKS, zip(*lineages, strict=True), strict=True)))


def test_animal_barcode_uses_bin_cutoff(tmp_path):
    project = taxoheat.read(*write_library_files(tmp_path, 5))
    project.exclude(["s0", "s1"])
    table = project.barcode_gaps().set_index("taxon")
    assert set(table["cutoff"]) == {0.022}
    assert table.loc["Ax alba", ["grade", "entries", "nearest", "parent"]].tolist() == ["D", 2, "Ax nigra", "A;Ax"]
    assert table.loc["Ax alba", "within"] == pytest.approx(project.distances.loc["s2", "s3"])
    assert set(project.barcode_gaps("genus", cutoff=0.5)["grade"]) == {"E"}


def test_other_marker_derives_cutoff_from_gaps(tmp_path):
    table = taxoheat.read(*write_library_files(tmp_path, None)).barcode_gaps("genus")
    assert set(table["grade"]) == {"B"}
    assert table["within"].max() <= table["cutoff"][0] < table["between"].min()
