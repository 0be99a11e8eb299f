import numpy as np
import pandas as pd
import pytest

from simulated_alignments import simulate_genera
from simulated_sequences import write_input_files
from taxoheat.cli import main
from taxoheat.formats import reading
from taxoheat.phylo.bootstrap import parse_supports


@pytest.fixture
def input_paths(tmp_path):
    """Write unaligned sequences in which s0 is a chimera of Genus0 and Genus3, and return the paths."""
    texts, lineages = simulate_genera()
    texts[0] = texts[1][20:300] + texts[-1][300:]
    family, genus = zip(*lineages, strict=True)
    return [str(path) for path in write_input_files(tmp_path, texts, family=family, genus=genus)]


def test_sites_compares_entry_with_taxon(input_paths, tmp_path, capsys):
    directory = tmp_path / "out"
    assert main(["sites", *input_paths, "--entry", "s0", "--against", "Genus3", "-o", str(directory)]) == 0
    assert "Genus0 (filed)" in capsys.readouterr().out
    sites = pd.read_table(directory / "diagnostic_sites.tsv").dropna(subset="matches")
    assert ((sites["position"] <= 280) == (sites["matches"] == "first")).all() and len(sites) > 50
    identity = pd.read_table(directory / "identity.tsv", index_col="position")
    assert identity.loc[100, "first_side"] == 1 == identity.loc[500, "second_side"]
    assert pd.read_table(directory / "sequences.tsv", index_col="id").loc["s0", "length"] == 580
    assert len(reading.read_file(directory / "alignment.fasta").content) == 11


def test_sites_compares_taxon_with_consensus(input_paths, tmp_path):
    assert main(["sites", *input_paths, "--taxon", "Genus1", "-o", str(tmp_path / "out")]) == 0
    rows = pd.read_table(tmp_path / "out" / "sequences.tsv")
    assert rows["id"].tolist() == [f"s{entry}" for entry in range(6, 12)] and (rows["identity"] > 0.95).all()


@pytest.mark.parametrize("options", [["--bootstrap", "20"], ["--around", "s7"], ["--bootstrap", "20", "--midpoint"]])
def test_tree_has_bootstrap_support(input_paths, tmp_path, options):
    path = tmp_path / "tree.nwk"
    assert main(["tree", input_paths[0], "--taxonomy", input_paths[1], "-o", str(path), *options]) == 0
    tree = reading.read_file(path, role=reading.TREE).content
    genus = np.isin(tree.names, [f"s{entry}" for entry in range(6, 12)])
    inside, sizes = tree.count_per_clade(genus), tree.count_per_clade(tree.is_tip)
    is_split = ((inside == 6) & (sizes == 6)) | ((inside == 0) & (sizes == 18))
    assert set(parse_supports(tree)[is_split]) == {100}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sites", "--entry", "nobody"], "no entry has the id"),
        (["sites", "--entry", "s0", "--against", "Nothing"], "no taxon"),
        (["tree", "--bootstrap", "-1"], "from 1 to"),
    ],
)
def test_invalid_options_exit_with_status_2(input_paths, tmp_path, capsys, arguments, cause):
    assert main([arguments[0], input_paths[0], *arguments[1:], "-o", str(tmp_path / "out")]) == 2
    assert cause in capsys.readouterr().err
