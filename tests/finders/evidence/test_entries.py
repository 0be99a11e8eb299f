"""Tests of the evidence finder on single entries in a synthetic taxonomy with known ground truth."""

import numpy as np
import pytest

from evidence_report import run_evidence_finder
from simulated_datasets import make_linear_dataset


def test_clean_taxonomy_has_no_findings(scenario):
    assert scenario.run_finder() == {}
    assert scenario.get_taxon_findings() == set()


@pytest.mark.parametrize(("filed", "rank"), [("A1y", "genus"), ("A2x", "family"), ("B1x", "order")])
def test_finding_names_highest_conflicting_rank(scenario, filed, rank):
    [entry] = scenario.add_entries("A1x", filed)
    assert scenario.run_finder() == {entry: ("misplaced", rank, scenario.get_lineage("A1x"))}
    assert scenario.findings_by_entry[entry].confidence > 0.8


def test_facts_cite_nearest_neighbours(scenario):
    [entry] = scenario.add_entries("A1x", "A1y")
    scenario.run_finder()
    row, finding = scenario.compute_distances()[entry], scenario.findings_by_entry[entry]
    own, other = row[scenario.get_members("A1y")[:-1]].min(), row[scenario.get_members("A1x")].min()
    assert (finding.inside_neighbour.distance, finding.outside_neighbour.distance) == pytest.approx((own, other))
    (fact,) = finding.facts
    assert [(member.entry.id, member.distance, member.taxon.name) for member in (fact.own, fact.other)] == [
        (f"e{finding.inside_neighbour.entry:05}", pytest.approx(own), "A1y"),
        (f"e{finding.outside_neighbour.entry:05}", pytest.approx(other), "A1x"),
    ]


@pytest.mark.parametrize(("source", "expected_taxon"), [("A1n", "A1"), ("A4n", "A"), ("C1n", "")])
def test_foreign_entry_proposal_stops_at_last_fitting_rank(scenario, source, expected_taxon):
    [entry] = scenario.add_entries(source, "B1x")
    assert scenario.run_finder() == {entry: ("foreign", "order", scenario.get_lineage(expected_taxon))}


def test_entry_between_genera_gets_family_only(scenario):
    [entry] = scenario.add_entries("A1x", "B1x")
    distances = scenario.compute_distances()
    both = scenario.get_members("A1x") + scenario.get_members("A1y")
    distances[np.ix_(both, both)] = np.kron([[0.02, 0.04], [0.04, 0.02]], np.ones((4, 4))) - 0.02 * np.eye(8)
    distances[entry, both] = distances[both, entry] = 0.025
    assert scenario.run_finder(distances)[entry] == ("misplaced", "order", scenario.get_lineage("A1"))


def test_distant_member_is_not_reported(scenario):
    scenario.add_entries("A1x", scale=3)
    assert scenario.run_finder() == {}


def test_singleton_is_assessed_at_higher_ranks(scenario):
    scenario.add_entries("A1m")
    [misfiled_entry] = scenario.add_entries("A2n", ("B", "B1", "Lonely"))
    assert scenario.run_finder() == {misfiled_entry: ("misplaced", "order", ("A", "A2", "Lonely"))}
    assert scenario.get_taxon_findings() == {("wrong parent", "Lonely")}


def test_entry_that_fits_parent_retains_name(scenario):
    scenario.add_entries("A1m")
    [misfiled_entry] = scenario.add_entries("B2x", "A1m")
    assert scenario.run_finder() == {misfiled_entry: ("misplaced", "order", scenario.get_lineage("B2x"))}


def test_misfiled_entry_does_not_flag_sole_relative(scenario):
    scenario.add_entries("A1m")
    [misfiled_entry] = scenario.add_entries("A1m", "B2x")
    assert scenario.run_finder() == {misfiled_entry: ("misplaced", "order", scenario.get_lineage("A1m"))}


@pytest.mark.parametrize("filed", ["A1", "A", "", ("A", "A1", "uncultured"), ("A", "", "A1x")])
def test_unnamed_entry_gets_proposal(scenario, filed):
    [entry] = scenario.add_entries("A1x", filed)
    [(finding_entry, (kind, _, proposed))] = scenario.run_finder().items()
    assert (finding_entry, kind, proposed) == (entry, "unnamed", scenario.get_lineage("A1x"))


def test_unnamed_entry_gets_only_supported_ranks(scenario):
    [entry] = scenario.add_entries("A1n", "A")
    scenario.add_entries("A2n", "A2")
    assert scenario.run_finder() == {entry: ("unnamed", "family", scenario.get_lineage("A1"))}


def test_identical_sequences_with_two_names_are_not_moved(scenario):
    for entry in scenario.get_members("A1x") + scenario.get_members("A1y"):
        scenario.points[entry] = scenario.get_centre("A1x")
    assert {kind for kind, _, _ in scenario.run_finder().values()} <= {"doubtful"}
    assert scenario.get_taxon_findings() == {("indistinguishable", "A1x")}  # a pair is reported once


def test_far_distance_is_evidence_and_unknown_is_not(scenario):
    [entry] = scenario.add_entries("A1x", "B1x")
    others, distances = scenario.get_members("B1x")[:-1], scenario.compute_distances()
    distances[distances > 0.16] = np.inf
    assert scenario.run_finder(distances) == {entry: ("misplaced", "order", scenario.get_lineage("A1x"))}
    assert scenario.findings_by_entry[entry].facts[0].own.distance == np.inf
    others = [index for index, lineage in enumerate(scenario.lineages) if lineage[0] == "B" and index != entry]
    distances[entry, others] = distances[others, entry] = np.nan
    assert scenario.run_finder(distances) == {}


def test_entry_far_from_all_is_foreign(scenario):
    distances = scenario.compute_distances()
    distances[0, 1:] = distances[1:, 0] = np.inf
    assert scenario.run_finder(distances) == {0: ("foreign", "order", ("", "", ""))}


def test_misfiled_entry_is_found_with_20_percent_unknown(scenario):
    [entry] = scenario.add_entries("A1x", "A2y")
    distances = scenario.compute_distances()
    is_unknown = np.triu(scenario.random.random(distances.shape) < 0.2, 1)
    distances[is_unknown | is_unknown.T] = np.nan
    assert scenario.run_finder(distances) == {entry: ("misplaced", "family", scenario.get_lineage("A1x"))}


def find_with_extra_rank(rank, names):
    """Return the findings for a family of two genera, with `names` in the column `rank` above it, and a second
    family.
    """
    lineages = [("O", name, "F", genus) for name, genus in zip(names, "xxxxyyyy", strict=True)]
    lineages += [("O", "", "G", "z")] * 4
    positions = [0, 1, 2, 3, 20, 21, 22, 23, 90, 91, 92, 93]
    report = run_evidence_finder(make_linear_dataset(positions, lineages, ranks=("order", rank, "family", "genus")))
    return {finding.entry: (finding.kind, finding.proposed[1]) for finding in report.findings}


def test_rank_gap_is_filled_from_majority_except_for_clades():
    assert find_with_extra_rank("suborder", ["", *"SSSSSSS"]) == {0: ("unnamed", "S")}
    assert find_with_extra_rank("suborder", ["S", *[""] * 7]) == {}
    assert find_with_extra_rank("clade1", ["", *"SSSSSSS"]) == {}
