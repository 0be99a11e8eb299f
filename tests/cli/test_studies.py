"""Tests of the commands on subspaces and sequence sets."""

import numpy as np
import pytest

from segmented_genomes import simulate_segmented_genomes, write_genome_directory
from simulated_sequences import write_input_files
from taxoheat.cli import main
from taxoheat.workflows.inputs.loader import load_files
from tsv_tables import read_tsv_records


def run_command(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sets, types = simulate_segmented_genomes()
    write_genome_directory(tmp_path, sets, ["", *types[1:]])
    strains = [f"s{number}" for number in range(10) for _ in range(4)]
    write_input_files(
        tmp_path,
        [text for sequence_set in sets for text in sequence_set],
        genus=np.repeat(types, 4).tolist(),
        strain=strains,
    )
    assert run_command("simulate -o trees.fasta --trees 3 --depth 2 --sites 150 --write-labels trees.tsv") == 0


def test_subspace_commands_run_on_simulated_trees(capsys):
    assert run_command("subspaces trees.fasta --labels trees.tsv -o r.tsv --angles a.tsv --distribution d.tsv") == 0
    assert [row["entries"] for row in read_tsv_records("r.tsv")] == ["7"] * 3
    assert len(read_tsv_records("a.tsv")) == 3 and read_tsv_records("d.tsv")[90] == {"angle": "90", "share": "1.0"}
    assert run_command("cluster trees.fasta --taxonomy trees.tsv --method lsa -o c.tsv") == 0
    assert f"Miss rate:     0.000\np by chance:   {3.0**-21:.2g}" in capsys.readouterr().out
    assert run_command("trials trees.fasta --labels trees.tsv --trials 2 -o t.tsv") == 0
    assert [row["lsa_errors"] for row in read_tsv_records("t.tsv")] == ["0", "0"]
    assert run_command("simulate --rank-table --depth 2 --sites 100 -o s.tsv") == 0
    assert [row["rate"] for row in read_tsv_records("s.tsv")] == ["0.1", "0.2", "0.3", "0.4", "0.5"]


def test_lsa_aligns_unaligned_input():
    assert run_command("cluster in.fasta --method lsa --clusters 8 -o c.tsv") == 0
    clusters = np.array([row["cluster"] for row in read_tsv_records("c.tsv")]).reshape(2, 5, 4)
    assert (clusters == clusters[:, :1]).all() and len(np.unique(clusters)) == 8


def test_directory_and_column_sets_match_and_are_classified():
    assert run_command("distances sets --metric covariance -o folder.npz") == 0
    assert (
        run_command("distances in.fasta --labels labels.tsv --group-by strain --metric covariance -o column.npz") == 0
    )
    np.testing.assert_array_equal(
        load_files(["folder.npz"]).distances.values, load_files(["column.npz"]).distances.values
    )
    assert run_command("dispersion sets --labels types.tsv --classes A,B -o map.tsv") == 0
    query, values = read_tsv_records("map.tsv")[0], load_files(["folder.npz"]).distances.values
    assert [float(query["to_A"]), float(query["to_B"])] == pytest.approx([values[0, 1:5].mean(), values[0, 5:].mean()])
    assert run_command("dispersion sets --times 50 -o map.tsv") == 0
    assert list(read_tsv_records("map.tsv")[0]) == ["id", "taxon", "axis_1", "axis_2"]
    assert run_command("dispersion sets --labels types.tsv --lengths --copies 4 -o l.tsv") == 0
    assert read_tsv_records("l.tsv")[-1]["right"] == "8"
    assert run_command("cluster sets --taxonomy types.tsv -o c.tsv") == 0
    assert [row["cluster"] for row in read_tsv_records("c.tsv")] in (["1"] * 5 + ["2"] * 5, ["2"] * 5 + ["1"] * 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("distances in.fasta --metric covariance -o x.tsv", "takes sets of sequences"),
        ("dispersion sets -o sets/s1.fasta", "input"),
        ("dispersion sets --labels types.tsv --classes A,C -o x.tsv", "no taxa named 'C'"),
        ("dispersion sets --labels types.tsv --classes A -o x.tsv", "two different taxa"),
        ("dispersion sets --lengths -o x.tsv", "need --labels"),
        ("subspaces sets --labels types.tsv -o x.tsv", "one sequence an entry"),
        ("subspaces trees.fasta --labels trees.tsv --kappa nan -o x.tsv", "kappa must be"),
        ("trials trees.fasta --labels trees.tsv --groups 4", "4 taxa"),
        ("dispersion in.fasta -o x.tsv", "--group-by"),
        ("subspaces trees.fasta --labels trees.tsv -o x.xlsx", "not a workbook"),
        ("simulate --depth 40 -o x.fasta", "depth must be"),
        ("simulate -o x.fasta --write-labels x.fasta", "a file of its own"),
    ],
)
def test_invalid_input_exits_with_status_2(line, message, capsys):
    assert run_command(line) == 2
    assert message in capsys.readouterr().err
