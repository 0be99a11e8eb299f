"""Tests that a project with on-demand distances gives the same results as one with a dense matrix."""

import numpy as np
import pandas as pd
import pytest

import taxoheat
from simulated_sequences import generate_sequence, mutate_sequence, write_input_files
from taxoheat.core import limits
from taxoheat.distances import extension, measures


def build_curated_project(directory):
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 400)
    genera = [mutate_sequence(rng, gene, 0.15) for _ in range(5)]
    texts = [mutate_sequence(rng, genera[number % 5], 0.02)[number % 3 :] for number in range(60)]
    directory.mkdir()
    project = taxoheat.read(*write_input_files(directory, texts, genus=["B", *("ABCDE" * 12)[1:]]))
    (directory / "new.fasta").write_text(f">new\n{texts[7][:300]}\n")
    (directory / "new.tsv").write_text("id\tgenus\nnew\tA\n")
    project.add(directory / "new.fasta", directory / "new.tsv")
    project.measure("k2p")
    project.save(directory / "saved.taxoheat")
    reopened = taxoheat.open_project(directory / "saved.taxoheat")
    reopened.find()
    return reopened


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_on_demand_project_matches_dense_project(tmp_path, monkeypatch):
    dense = build_curated_project(tmp_path / "dense")
    with monkeypatch.context() as patch:
        patch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", 40)
        patch.setattr(extension, "MAX_DENSE_ENTRY_COUNT", 40)
        patch.setattr(limits, "MAX_MATRIX_ENTRY_COUNT", 50)
        on_demand = build_curated_project(tmp_path / "on demand")
    pd.testing.assert_frame_equal(on_demand.distances, dense.distances)
    for project in (dense, on_demand):
        assert set(project.findings.query("kind == 'misplaced'").index) == {"s0", "new"}
