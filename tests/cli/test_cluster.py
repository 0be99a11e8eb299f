from pathlib import Path

import numpy as np
import pytest

from taxoheat.cli import main


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    """Write three genera of three species, as a matrix and as two proteins per species."""
    monkeypatch.chdir(tmp_path)
    positions = {f"{genus}{number}": 20 * index + number for index, genus in enumerate("ABC") for number in range(3)}
    rows = [
        ["", *positions],
        *([name, *(str(abs(a - b)) for b in positions.values())] for name, a in positions.items()),
    ]
    Path("m.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    Path("t.tsv").write_text("id\tfamily\tgenus\n" + "".join(f"{name}\tF\t{name[0]}\n" for name in positions))
    rng = np.random.default_rng(0)
    proteins = {key: "".join(rng.choice(list("EFILPQACDG"), 90)) for key in ("Ax", "Ay", "Bx", "By", "Cx", "Cy")}
    parts = [(name, gene) for name in positions for gene in "xy"]
    Path("s.fa").write_text("".join(f">{n}{g}\n{proteins[n[0] + g][int(n[1]) :]}\n" for n, g in parts))
    Path("l.tsv").write_text("id\tgenus\tspecies\n" + "".join(f"{n}{g}\t{n[0]}\t{n}\n" for n, g in parts))


def run_cluster(arguments):
    assert main(["cluster", "-o", "out.tsv", *arguments.split()]) == 0
    return [line.split("\t") for line in Path("out.tsv").read_text().splitlines()]


@pytest.mark.parametrize(
    "arguments",
    [
        "m.tsv",
        "m.tsv --method single --threshold 1",
        "m.tsv --method dbscan --threshold 1 --min-samples 3",
        "m.tsv --method kmeans --clusters 3 --dimensions 1",
        "m.tsv --taxonomy t.tsv --kdc --positive A --positive B --negative C0,C1,C2 --apply 1",
        "s.fa --taxonomy l.tsv --group-by species --method greedy --svd-rank 3",
    ],
)
def test_cluster_recovers_genera(arguments):
    header, *rows = run_cluster(arguments)
    assert header == ["id", "cluster"] and len(rows) == 9
    assert len({(name[0], cluster) for name, cluster in rows}) == len({cluster for _, cluster in rows}) == 3


def test_cluster_prints_scores(capsys):
    run_cluster("m.tsv --taxonomy t.tsv --clusters 1")
    printed = " ".join(capsys.readouterr().out.split())
    assert "Adjusted Rand: 0.000 Jaccard: 0.250 Taxa split: 0 of 3 Taxa lumped: 3 of 3 Sum of cLtlf: 9" in printed


def test_taxon_option_restricts_entries():
    assert [name for name, _ in run_cluster("m.tsv --taxonomy t.tsv --taxon B")] == ["id", "B0", "B1", "B2"]


def test_compare_and_kdc_write_trial_tables():
    sets = "s.fa --taxonomy l.tsv --group-by species"
    assert ["kmeans", "3", "3", "1.000"] in [row[:4] for row in run_cluster(f"{sets} --compare --svd-rank 3")]
    best = dict(zip(*run_cluster(f"{sets} --kdc --positive A --positive B")[:2], strict=True))
    assert (best["c"], best["controls"]) == ("3", "all met")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--clusters 2 --threshold 1", "either"),
        ("--clusters 0", "at least 1"),
        ("--method dbscan --clusters 2", "clusters is not a setting"),
        ("--svd-rank 2", "needs sequences"),
        ("--svd-rank 0", "1 or more"),
        ("--compare", "a rank"),
        ("--kdc --positive A0", "needs a --taxonomy"),
        ("--taxonomy t.tsv --kdc --positive A --apply 999", "no row 999"),
        ("--taxonomy t.tsv --rank tribe", "no rank"),
        ("-o m.tsv", "is an input"),
    ],
)
def test_cluster_rejects_invalid_options(arguments, message, capsys):
    assert main(["cluster", "m.tsv", "-o", "out.tsv", *arguments.split()]) == 2
    assert message in capsys.readouterr().err and not Path("out.tsv").exists()
