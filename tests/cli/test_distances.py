from collections import Counter

import numpy as np
import pytest

from simulated_sequences import count_kmers, reverse_complement, simulate_gene_family, write_input_files
from taxoheat.cli import main
from taxoheat.workflows.inputs.loader import load_files

READS, GENES = simulate_gene_family(reads_per_gene=3)


@pytest.fixture
def run_distances(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_input_files(tmp_path, [*map(str.lower, READS), "ACGTNNNNNN"], family=["F"] * 13, genus=[*GENES, ""])
    return lambda arguments: (main(["distances", *arguments.split()]), *capsys.readouterr())


def test_unaligned_sequences_are_screened_and_aligned(run_distances):
    status, _, errors = run_distances("in.fasta -o out.npz --min-length 100 --together")
    assert status == 0
    assert "Left out by the screens: 1 of 13" in errors and "Taxoheat aligned them" in errors
    values = np.load("out.npz")["distances"]
    assert values.shape == (12, 12) and values[0, 1] < 0.02 < values[0, 3]


def test_group_by_sums_kmer_counts(run_distances):
    status, _, errors = run_distances(
        "in.fasta -o out.tsv --labels labels.tsv --group-by Genus --rank 99 --write-labels sets.tsv"
    )
    assert status == 0 and "left out: 1" in errors
    dataset = load_files(["out.tsv", "sets.tsv"])
    assert dataset.entries.taxonomy.lineages == tuple(("F", f"gene{number}") for number in range(4))
    differences = Counter()
    for sign, reads in ((1, READS[:3]), (-1, READS[3:6])):
        for kmer, count in count_kmers("N".join(reads), 6).items():
            differences[min(kmer, reverse_complement(kmer))] += sign * count
    assert dataset.distances.values[0, 1] == pytest.approx(np.linalg.norm(list(differences.values())))


def test_sweep_writes_best_matrix(run_distances):
    status, printed, _ = run_distances(
        "in.fasta -o best.npz --sweep --labels labels.tsv --against genus --weights 0,.2 --eps .1"
    )
    assert status == 0 and "Best: 1.000 at weight 0.2 and eps 0.1" in printed
    run_distances("in.fasta -o plain.npz --metric hybrid --weight 0.2")
    np.testing.assert_array_equal(np.load("best.npz")["distances"], np.load("plain.npz")["distances"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o labels.tsv --labels labels.tsv", "would be overwritten"),
        ("-o out.what", "extension"),
        ("-o nowhere/out.tsv", "directory does not exist"),
        ("-o out.tsv --group-by genus", "only with labels"),
        ("-o out.tsv --labels labels.tsv --group-by host", "no column 'host'"),
        ("-o out.tsv --labels labels.tsv --group-by family", "fewer than two sets"),
        ("-o out.tsv --min-length 9999", "pass the screens"),
        ("-o out.tsv --eps 0.1", "needs --sweep"),
        ("-o out.tsv --sweep --metric svd", "no other --metric"),
        ("-o out.tsv --sweep --eps nan", "from 0 to 1"),
        ("-o out.tsv --metric d2 --cosine", "cosine is not a setting"),
    ],
)
def test_invalid_option_prints_one_error(run_distances, tmp_path, arguments, message):
    status, _, errors = run_distances(f"in.fasta {arguments}")
    assert status == 2 and message in errors and errors.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.fasta", "labels.tsv"]
