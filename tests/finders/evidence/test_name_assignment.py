"""Tests of which entries with a name retain it, and which entries can support its proposal for others."""

import numpy as np
import pytest

from evidence_report import run_evidence_finder
from simulated_datasets import make_dataset
from taxoheat.finders.evidence.anchors import is_type_genus
from taxoheat.model.evidence.placement import TiedParts
from taxoheat.model.evidence.taxa import ConspecificTypes


def build_mask(scenario, entries):
    return np.isin(np.arange(len(scenario.points)), entries)


def add_conflicting_pair(scenario):
    """Add two entries with one name, each equally close to a different genus of the family.

    Return them and the distances.
    """
    pair = scenario.add_entries("A1x", "A1m") + scenario.add_entries("A1y", "A1m")
    distances = scenario.compute_distances()
    for entry, genus in zip(pair, ("A1x", "A1y"), strict=True):
        family = [index for index, lineage in enumerate(scenario.lineages) if lineage[1] == "A1" and index != entry]
        distances[entry, family] = distances[family, entry] = 0.06
        distances[entry, scenario.get_members(genus)] = distances[scenario.get_members(genus), entry] = 0.02
    return pair, distances


def test_equal_evidence_is_reported_as_tie(scenario):
    pair, distances = add_conflicting_pair(scenario)
    assert {entry: kind for entry, (kind, _, _) in scenario.run_finder(distances).items()} == dict.fromkeys(
        pair, "doubtful"
    )
    for entry, other in (pair, pair[::-1]):
        finding = scenario.findings_by_entry[entry]
        assert TiedParts() in finding.facts
        assert (finding.inside_neighbour.entry, finding.group) == (other, "tie in A1m")


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("anchor", ["organism", "type"])
def test_name_stays_with_type_or_matching_organism(scenario, side, anchor):
    pair, distances = add_conflicting_pair(scenario)
    organisms = ["Alia rara"] * len(distances)
    organisms[pair[side] if anchor == "organism" else pair[1 - side]] = "A1m prima"
    scenario.trusted[pair[side]] = anchor == "type"
    result = scenario.run_finder(distances, organisms=organisms)
    assert {entry: kind for entry, (kind, _, _) in result.items()} == {pair[1 - side]: "misplaced"}


def test_many_clones_outweigh_one_matching_organism(scenario):
    scenario.add_entries("A1m", count=30)
    [misfiled_entry] = scenario.add_entries("A1x", "A1m")
    organisms = ["uncultured bacterium"] * misfiled_entry + ["A1m prima"]
    assert scenario.run_finder(organisms=organisms) == {
        misfiled_entry: ("misplaced", "genus", scenario.get_lineage("A1x"))
    }


@pytest.mark.parametrize(
    ("genus", "family", "expected"),
    [
        ("Clostridium", "Clostridiaceae", True),
        ("Pseudomonas", "Pseudomonadaceae", True),
        ("Vibrio", "Vibrionales", True),
        ("Megachile", "Megachilidae", True),
        ("Pseudoxanthomonas", "Pseudomonadaceae", False),
        ("Alteromonas", "Pseudoalteromonadaceae", False),
        ("Clostridium", "Clostridia", False),
    ],
)
def test_type_genus_is_detected_by_stem(genus, family, expected):
    assert is_type_genus(genus, family) is expected


@pytest.mark.parametrize("filed", ["A1x", "A2x", "B1x"])
def test_misfiled_entry_does_not_name_unnamed_relatives(scenario, filed):
    relatives, [misfiled_entry] = scenario.add_entries("A1n", "A1", count=6), scenario.add_entries("A1n", filed)
    result = scenario.run_finder()
    assert not set(relatives) & set(result)
    assert filed == "A1x" or result[misfiled_entry][0] == "foreign"


def test_unreliable_entry_is_assessed_but_gives_no_support(scenario):
    [misfiled_entry], [chimera] = scenario.add_entries("A1x", "B1x"), scenario.add_entries("A1m")
    unnamed = scenario.add_entries("A1m", "A1")
    assert set(scenario.run_finder()) == {misfiled_entry, *unnamed}
    assert set(scenario.run_finder(unreliable=build_mask(scenario, [misfiled_entry, chimera]))) == {misfiled_entry}


def test_unreliable_outlier_is_left_to_sequence_checks(scenario):
    bad = scenario.add_entries("C1x", "A1x")
    assert scenario.run_finder(unreliable=build_mask(scenario, bad)) == {}


@pytest.mark.parametrize(("identity", "is_reported"), [("ANI", True), ("identity", False), ("", False)])
def test_types_within_species_cutoff_are_reported(identity, is_reported):
    values = 0.13 * (1 - np.eye(6))
    values[0, 1] = values[1, 0] = 0.025
    dataset = make_dataset(values, [("G", name) for name in "abcdef"], ("genus", "species"))
    taxa = run_evidence_finder(dataset, identity=identity, trusted=[True] * 6).taxa
    assert [
        (finding.entries, fact.other_species.name, fact.distance, fact.as_identity)
        for finding in taxa
        for fact in finding.facts
        if isinstance(fact, ConspecificTypes)
    ] == [((0, 1), "a", pytest.approx(0.025), True)] * is_reported
