"""Tests of the evidence finder on clusters of misfiled entries, trusted entries and whole taxa."""

import pytest

from taxoheat.model.evidence.placement import TrustedEntry


@pytest.mark.parametrize(("filed", "rank"), [("A1y", "genus"), ("A2x", "family"), ("B1x", "order")])
def test_jointly_misfiled_relatives_are_all_reported(scenario, filed, rank):
    scenario.centres["A1x2"] = scenario.get_centre("A1x") + scenario.draw_offset(3)
    cluster = scenario.add_entries("A1x2", filed, count=3, scale=0.3)
    assert scenario.run_finder() == dict.fromkeys(cluster, ("misplaced", rank, scenario.get_lineage("A1x")))


@pytest.mark.parametrize("true_member_count", [1, 2])
def test_foreign_cluster_larger_than_taxon_loses_name(scenario, true_member_count):
    scenario.add_entries("B1m", count=true_member_count)
    cluster = scenario.add_entries("A1n", "B1m", count=6)
    assert scenario.run_finder() == dict.fromkeys(cluster, ("foreign", "order", scenario.get_lineage("A1")))
    assert {scenario.findings_by_entry[entry].new_taxon for entry in cluster} == {"new genus 1"}
    assert ("new", "new genus 1") in scenario.get_taxon_findings()


def test_cluster_across_sister_taxa_forms_one_new_taxon(scenario):
    cluster = []
    for genus in ("B1m", "B1n", "B1o"):
        scenario.add_entries(genus)
        cluster += scenario.add_entries("C1x", genus, count=3)
    assert scenario.run_finder() == dict.fromkeys(cluster, ("foreign", "order", ("", "", "")))
    [new] = [finding for finding in scenario.report.taxa if finding.kind == "new"]
    assert list(new.entries) == cluster


def test_unrelated_foreign_clusters_form_separate_new_taxa(scenario):
    clusters = scenario.add_entries("A1n", "B1x", count=3), scenario.add_entries("A2n", "B2x", count=2)
    scenario.run_finder()
    assert [list(finding.entries) for finding in scenario.report.taxa if finding.kind == "new"] == list(clusters)


@pytest.mark.parametrize("count", [1, 2])
def test_relatives_of_genus_without_family_get_order_only(scenario, count):
    scenario.add_entries("A4m", ("A", "", "A4m"), count=4)
    misfiled_entries, [unnamed] = scenario.add_entries("A4n", "B1x", count=count), scenario.add_entries("A4o", "")
    result = scenario.run_finder()
    assert [result[entry] for entry in misfiled_entries] == [("foreign", "order", scenario.get_lineage("A"))] * count
    assert result[unnamed] == ("unnamed", "order", scenario.get_lineage("A"))


def test_trusted_entry_is_not_moved(scenario):
    [entry] = scenario.add_entries("A1x", "B1m", trusted=True)
    assert {index: kind for index, (kind, _, _) in scenario.run_finder().items()} == {entry: "doubtful"}
    assert TrustedEntry() in scenario.findings_by_entry[entry].facts


@pytest.mark.parametrize("type_source", ["A1x", "A2n", "B1n"])
def test_one_trusted_entry_outweighs_five_untrusted(scenario, type_source):
    untrusted = scenario.add_entries("A1m", count=5)
    [anchor] = scenario.add_entries(type_source, "A1m", trusted=True)
    moved = {entry for entry, (kind, _, _) in scenario.run_finder().items() if kind != "doubtful"}
    assert moved == set(untrusted)
    scenario.trusted[anchor] = False
    assert not set(untrusted) & set(scenario.run_finder())


def test_consistent_trusted_entry_has_no_findings(scenario):
    scenario.add_entries("A1x", trusted=True)
    assert scenario.run_finder() == {}


def test_two_part_taxon_is_reported_as_split(scenario):
    scenario.add_entries("A1n", "A1x", count=4)
    scenario.run_finder()
    assert ("split", "A1x") in scenario.get_taxon_findings()


def test_wrong_parent_is_reported_and_name_is_preserved(scenario):
    members = scenario.add_entries("A1n", ("B", "B1", "Adrift"), count=4)
    result = scenario.run_finder()
    assert ("wrong parent", "Adrift") in scenario.get_taxon_findings()
    assert set(result) <= set(members)
    assert {proposed for _, _, proposed in result.values()} <= {("A", "A1", "Adrift")}


def test_overlapping_taxa_are_reported_as_indistinguishable(scenario):
    scenario.add_entries("A1x", "A1m", count=4)
    result = scenario.run_finder()
    assert ("indistinguishable", "A1m") in scenario.get_taxon_findings()
    assert {kind for kind, _, _ in result.values()} <= {"doubtful"}


def test_misfiled_genera_do_not_support_each_other(scenario):
    scenario.add_entries("B1w", count=30)
    misfiled_by_genus = {
        genus: scenario.add_entries(genus, ("B", "B1", genus), count=3) for genus in ("A1m", "A1n", "A1o")
    }
    expected = {
        entry: ("misplaced", "order", scenario.get_lineage(genus))
        for genus in misfiled_by_genus
        for entry in misfiled_by_genus[genus]
    }
    assert scenario.run_finder() == expected
    assert all(
        len({scenario.findings_by_entry[entry].group for entry in members} - {""}) == 1
        for members in misfiled_by_genus.values()
    )


def test_unnamed_entries_with_same_proposal_form_one_group(scenario):
    entries = scenario.add_entries("A1x", "A1", count=2)
    scenario.run_finder()
    assert {scenario.findings_by_entry[entry].group for entry in entries} == {"unnamed to A1x"}


def test_only_misfiled_entry_is_doubtful_when_all_are_trusted(scenario):
    [misfiled_entry] = scenario.add_entries("A2x", "A1x")
    scenario.trusted = [True] * len(scenario.trusted)
    assert {entry: kind for entry, (kind, _, _) in scenario.run_finder().items()} == {misfiled_entry: "doubtful"}
