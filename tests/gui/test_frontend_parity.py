"""The window, the command and the API give equal results."""

import numpy as np
import pandas as pd
import pytest

import taxoheat
from addition_projects import FAMILY_BY_GENUS, get_genus, make_ids, simulate_gene
from simulated_sequences import generate_sequence, mutate_sequence, write_input_files
from taxoheat.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")


def make_full_length_genes():
    texts = simulate_gene(make_ids(range(8)))
    genera = ["Dura", *map(get_genus, list(texts)[1:])]
    return list(texts.values()), {"family": [FAMILY_BY_GENUS[genus] for genus in genera], "genus": genera}


def make_unrelated_reads():
    rng = np.random.default_rng(0)
    genes = [generate_sequence(rng, 500) for _ in range(4)]
    texts = [
        mutate_sequence(rng, sequence[start : start + 350], 0.01) for sequence in genes for start in range(0, 150, 15)
    ]
    return texts, {"genus": ["Gene3", *(f"Gene{number // 10}" for number in range(1, 40))]}


@pytest.mark.parametrize("make_input", [make_full_length_genes, make_unrelated_reads])
def test_frontends_agree_on_distances_and_findings(driver, tmp_path, make_input):
    texts, columns = make_input()
    fasta, labels = write_input_files(tmp_path, texts, **columns)
    api_project = taxoheat.read(fasta, labels)
    driver.window.open_controller.open_files([fasta, labels])
    driver.wait_until_idle()
    assert main(["distances", str(fasta), "--labels", str(labels), "-o", str(tmp_path / "d.npz")]) == 0
    assert main(["curate", str(fasta), str(labels), "-o", str(tmp_path / "out")]) == 0

    cli_findings = pd.read_csv(tmp_path / "out" / "findings.tsv", sep="\t", index_col="id")
    gui_findings = [
        (driver.project.dataset.ids[finding.entry], finding.evidence) for finding in driver.project.findings
    ]
    assert gui_findings == list(cli_findings["evidence"].items()) == list(api_project.findings["evidence"].items())
    assert "s0" in api_project.findings.query("kind == 'misplaced'").index
    for distances in (
        taxoheat.measure(fasta, labels=labels).to_numpy(),
        driver.project.dataset.distances.values,
        np.load(tmp_path / "d.npz")["distances"],
    ):
        assert np.array_equal(distances, api_project.distances.to_numpy(), equal_nan=True)


def test_length_screen_accepts_unaligned_sequences(driver, tmp_path):
    texts, columns = make_full_length_genes()
    texts[5] = texts[5][:260]
    driver.window.open_controller.open_files(write_input_files(tmp_path, texts, **columns))
    driver.wait_until_idle()
    driver.window.commands["screen"].trigger()
    driver.get_dialog().length.setValue(280)
    driver.click_dialog_button("Exclude")
    driver.click_dialog_button("OK")
    assert np.flatnonzero(driver.project.curation.excluded).tolist() == [5]
