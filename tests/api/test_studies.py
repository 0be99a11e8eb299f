"""Tests that the API's studies match the tables that the commands write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import taxoheat
from segmented_genomes import simulate_segmented_genomes, write_genome_directory
from taxoheat.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")


@pytest.fixture
def trees(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_command("simulate --depth 2 --rate 0.1 --sites 120 --trees 3 --seed 4 -o trees.fasta --write-labels trees.tsv")
    return taxoheat.simulate(2, 0.1, sites=120, trees=3, seed=4)


@pytest.fixture
def sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_genome_directory(tmp_path, *simulate_segmented_genomes())


def run_command(command):
    assert main(command.split()) == 0


def assert_matches_command(command, frame):
    run_command(f"{command} -o out.tsv")
    assert_frame_equal(frame, pd.read_csv("out.tsv", sep="\t")[frame.columns], check_dtype=False)


def test_simulate_matches_command(trees):
    assert Path("trees.fasta").read_text() == "".join(f">{name}\n{text}\n" for name, text in trees.sequence.items())
    assert trees.tree.to_dict() == pd.read_csv("trees.tsv", sep="\t", index_col=0).group.to_dict()


def test_simulated_ranks_matches_command(trees):
    result = taxoheat.simulated_ranks([3], sites=80, kappa=0.01, seed=2)
    assert_matches_command("simulate --rank-table --depth 3 --sites 80 --kappa 0.01 --seed 2", result)


@pytest.mark.parametrize("labels", ["trees.tsv", None])
def test_sweep_matches_command(trees, capsys, labels):
    result = taxoheat.sweep(trees.sequence, labels, weights=[0, 0.5], eps=[0.3, 0.7], word=4)
    scored = f"--labels {labels}" if labels else ""
    run_command(f"distances trees.fasta {scored} --sweep --weights 0,0.5 --eps 0.3,0.7 --word 4 -o out.tsv")
    printed = np.loadtxt(capsys.readouterr().out.splitlines()[-4:-2])[:, 1:]
    assert result.score.nunique() > 1
    np.testing.assert_allclose(result.pivot(index="weight", columns="eps", values="score"), printed, atol=6e-4)


def test_subspaces_matches_command(trees):
    ranks, angles = taxoheat.subspaces(trees.sequence, trees.tree, kappa=0.01)
    assert_matches_command(
        "subspaces trees.fasta --labels trees.tsv --kappa 0.01 --angles angles.tsv", ranks.reset_index()
    )
    pairs = pd.read_csv("angles.tsv", sep="\t")
    assert [angles.loc[a, b] for a, b in zip(pairs.taxon, pairs.other, strict=True)] == pytest.approx(
        list(pairs.angle), abs=0.06
    )


def test_trials_matches_command(trees):
    result = taxoheat.trials(trees.sequence, trees.tree, trials=2, seed=3, neighbours=3)
    assert_matches_command("trials trees.fasta --labels trees.tsv --trials 2 --seed 3 --neighbours 3", result)


def test_compare_methods_matches_command(trees):
    result = taxoheat.read(trees.sequence, trees.tree).compare_methods(svd_rank=3, clusters=4)
    assert_matches_command("cluster trees.fasta --taxonomy trees.tsv --compare --svd-rank 3 --clusters 4", result)


def test_kdc_search_and_applied_trial_match_command(trees):
    project = taxoheat.read(trees.sequence, trees.tree)
    result = project.kdc_search("tree1", ["tree2"])
    command = "cluster trees.fasta --taxonomy trees.tsv --kdc --positive tree1 --negative tree2"
    assert_matches_command(command, result.drop(columns="ids"))
    best = result.iloc[0]
    clustering = project.cluster("greedy", clusters=best.c, svd_rank=best.k, ids=best.ids)
    assert_matches_command(f"{command} --apply 1", clustering.labels.reset_index())


def test_cluster_accepts_entry_subset(trees):
    subset = trees.query("tree != 'tree2'")
    result = taxoheat.read(trees.sequence, trees.tree).cluster(ids=subset, dimensions=2)
    assert list(result.labels.index) == list(subset.index) and result.adjusted_rand == 1


def test_dispersion_matches_command(sets):
    result = taxoheat.dispersion(*sets, classes=["B", "A"], rule="min", times=5, seed=2, transform=np.square)
    options = "--classes B,A --rule min --times 5 --seed 2 --square"
    assert_matches_command(f"dispersion sets --labels types.tsv {options}", result.reset_index())
    assert_matches_command("dispersion sets --labels types.tsv", taxoheat.dispersion(*sets).reset_index())
    assert_matches_command("dispersion sets", taxoheat.dispersion(sets[0]).reset_index().drop(columns="taxon"))


def test_length_experiment_matches_command(sets):
    result = taxoheat.length_experiment(*sets, copies=3, seed=1, square=True)
    assert_matches_command(
        "dispersion sets --labels types.tsv --lengths --copies 3 --seed 1 --square", result.reset_index()
    )


def test_covariance_accepts_custom_transform(sets):
    result = taxoheat.measure(sets[0], "covariance", transform=lambda counts: np.sqrt(counts[:, :3]))
    a, b = (
        np.cov(np.sqrt([[text.count(base) for text in simulate_segmented_genomes()[0][n]] for base in "ACG"]))
        for n in (0, 9)
    )
    assert result.loc["s0", "s9"] == pytest.approx(np.linalg.norm(a - b, 2), rel=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sets: taxoheat.measure(sets, "svd", transform=np.sqrt), "only the covariance"),
        (lambda sets: taxoheat.measure(sets, "covariance", transform=np.sqrt, square=True), "combined with `square`"),
        (lambda sets: taxoheat.measure(sets, "covariance", transform=np.sum), "a row of finite numbers"),
        (lambda sets: taxoheat.dispersion(sets, by="genus"), "needs `labels`"),
        (lambda sets: taxoheat.dispersion(sets, word=2), "not a setting"),
        (lambda sets: taxoheat.sweep(sets, weight=0.2), "takes `weights`"),
        (lambda _: taxoheat.read({"a": "ACGT" * 50, "b": "ACGA" * 50}).compare_methods(), "reduced rank"),
    ],
)
def test_studies_reject_invalid_arguments(sets, call, message):
    with pytest.raises(taxoheat.InputError, match=message):
        call(sets[0])
