import pandas as pd
import pytest

import taxoheat
from simulated_alignments import simulate_genera
from simulated_sequences import write_input_files


@pytest.fixture
def project(tmp_path):
    texts, lineages = simulate_genera()
    lineages[0] = lineages[-1]
    family, genus = zip(*lineages, strict=True)
    return taxoheat.read(*write_input_files(tmp_path, texts, family=family, genus=genus, year=[""] * 24))


def test_compare_sequences_uses_finding_or_given_taxon(project):
    result = project.compare_sequences("s0")
    assert "Genus0 (proposed)" in result.summary and (result.diagnostic_sites["matches"] == "second").mean() > 0.95
    assert result.sequences.loc["s0", "identity"] == 1 and result.fasta.count(">") == 11 and len(result.identity) == 600
    assert "Genus1 (other)" in project.compare_sequences("s0", against="Genus1").summary
    assert project.compare_sequences(["s1", "s2"]).diagnostic_sites.empty


def test_trees_and_clades_have_bootstrap_support(project):
    assert ")100:" in project.local_tree("s0") and ")100:" in project.build_tree(bootstrap=10)
    assert project.build_tree(bootstrap=10, seed=1) != project.build_tree(bootstrap=10)
    clades = project.clades("Genus3")
    assert clades.loc[0, "support"] == 100 and clades.loc[1, "ids"] == ["s0"]


def test_table_edits_are_single_steps_and_saved(project, tmp_path):
    project.add_rank("tribe", above="genus")
    project.fill(["s1", "s2"], "tribe", "Tribus;Novus")
    project.set_cells(pd.DataFrame({"year": [2019, None], "genus": [None, "Genus1"]}, ["s1", "s3"]), why="Checked")
    assert project.replace("Novus", "Vetus", ids="s2") == 1
    project.remove_rank("family")
    project.save(tmp_path / "p.taxoheat")
    reopened = taxoheat.open_project(tmp_path / "p.taxoheat")
    assert reopened.taxonomy.loc[["s1", "s2", "s3"], ["tribe", "genus", "year"]].to_numpy().tolist() == [
        ["Tribus", "Novus", "2019"],
        ["Tribus", "Vetus", ""],
        ["", "Genus1", ""],
    ]
    for _ in range(5):
        reopened.undo()
    assert reopened.history.empty and list(reopened.taxonomy.columns[:2]) == ["family", "genus"]
