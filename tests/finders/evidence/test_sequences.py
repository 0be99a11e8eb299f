"""Tests of the evidence finder on sequences: short overlaps, on-demand distances, and the numbers in the
evidence text.
"""

from dataclasses import replace

import numpy as np
import pytest

from evidence_report import run_evidence_finder
from simulated_datasets import make_dataset, simulate_dataset
from simulated_sequences import generate_sequence, make_alignment, mutate_sequence
from taxoheat.core.progress import ignore_progress
from taxoheat.distances.packed import PackedDistances
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.finders.evidence.features import OWN, FeatureExtractor
from taxoheat.model.distance_format import format_distance
from taxoheat.model.evidence.placement import NameFromNeighbour, ShortOverlap
from taxoheat.model.marker import LOADED_MEASURE
from taxoheat.neighbours.graph import NEIGHBOURS_PER_LEVEL, get_neighbour_graph
from taxoheat.statistics.taxon_fit import compute_taxon_fits


def simulate_barcodes(sizes):
    """Return sequences and lineages of species with the given `sizes`, 8% apart, in genera of three."""
    rng = np.random.default_rng(0)
    root, rows, lineages = generate_sequence(rng, 600), [], []
    genera = [mutate_sequence(rng, root, 0.08) for _ in sizes]
    for number, size in enumerate(sizes):
        species = mutate_sequence(rng, genera[number // 3], 0.04)
        rows += [mutate_sequence(rng, species, 0.003) for _ in range(size)]
        lineages += [(f"G{number // 3}", f"s{number}")] * size
    return rows, lineages


def build_dataset(rows, lineages, measure=compute_alignment_distances):
    alignment = make_alignment(rows)
    dataset = make_dataset(compute_alignment_distances(alignment).values, lineages, ("genus", "species"), alignment.ids)
    marker = replace(
        dataset.marker, measures={LOADED_MEASURE: measure(alignment)}, alignment=alignment, identity="identity"
    )
    return replace(dataset, markers=(marker,))


def test_two_misfiled_entries_form_one_group_and_split():
    rows, lineages = simulate_barcodes([40, 8, 8, 8, 8, 8, 2])
    lineages[-2:] = lineages[:2]
    report = run_evidence_finder(build_dataset(rows, lineages))
    assert {(finding.entry, finding.kind) for finding in report.findings} == {(80, "foreign"), (81, "foreign")}
    assert len({finding.group for finding in report.findings} - {""}) == 1
    assert [finding.entries for finding in report.taxa if finding.kind == "split"] == [(80, 81)]
    assert (report.p_mislabelled[80:] > 0.5).all() and (report.p_mislabelled[:80] < 0.2).all()


def test_short_overlap_lowers_confidence():
    rows, lineages = simulate_barcodes([8] * 6)
    lineages[0] = lineages[-1]
    [full_length] = run_evidence_finder(build_dataset(rows, lineages)).findings
    rows[0] = rows[0][:120].ljust(600, "-")
    [short] = run_evidence_finder(build_dataset(rows, lineages)).findings
    assert short.confidence < 0.95 < full_length.confidence
    assert short.facts[1:] == (ShortOverlap(pytest.approx(120 / (0.7 * 600))),)
    assert full_length.facts[1:] == ()


def test_on_demand_findings_match_dense():
    rows, lineages = simulate_barcodes([60, 5, 9, 30, 3, 12, 7, 1, 2])
    lineages[3], lineages[70], lineages[80] = lineages[62], lineages[0], ("G1", "")
    reports = [
        run_evidence_finder(build_dataset(rows, lineages, measure))
        for measure in (compute_alignment_distances, PackedDistances.from_alignment)
    ]
    dense, packed = (
        {finding.entry: (finding.kind, finding.proposed) for finding in report.findings} for report in reports
    )
    assert dense == packed and set(dense) == {3, 70, 80}


def test_facts_match_plotted_distances():
    dataset, _ = simulate_dataset(300, 1, misfiled=30, unnamed=5, noise=0.7)
    findings = run_evidence_finder(dataset).findings
    assert len(findings) > 20
    for finding in findings:
        taxon_fits = compute_taxon_fits(dataset.distances, dataset.entries.taxonomy, finding.entry, findings)
        fact = finding.facts[0]
        members = [fact.neighbour] if isinstance(fact, NameFromNeighbour) else filter(None, [fact.own, fact.other])
        distances = {member.taxon.name: member.distance for member in members}
        for fit in taxon_fits.values():
            assert distances[fit.name] == pytest.approx(fit.distances[0])


@pytest.mark.parametrize(("distance", "text"), [(0, "100%"), (0.0007, "99.93%"), (1e-6, "99.99%"), (0.172, "82.8%")])
def test_only_zero_distance_formats_as_100_percent(distance, text):
    assert format_distance(distance, True) == text


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_and_features_match_reference(seed):
    dataset, _ = simulate_dataset(200, seed, unknown=0.05)
    values, genera = dataset.distances.values, dataset.entries.taxonomy.codes[-1]
    graph, all_entries = get_neighbour_graph(dataset.distances, ignore_progress), np.arange(200)
    others = np.where(np.eye(200, dtype=bool), np.nan, values)
    np.testing.assert_array_equal(graph.distances[:, :NEIGHBOURS_PER_LEVEL], np.sort(others)[:, :NEIGHBOURS_PER_LEVEL])
    features = FeatureExtractor(dataset.distances, graph, ignore_progress).compute_features(
        genera, all_entries[:, None], genera, all_entries
    )
    small = [entry for entry in all_entries if 4 < np.count_nonzero(genera == genera[entry]) <= 16]
    assert len(small) > 20
    for entry in small:
        own = np.sort(others[entry, genera == genera[entry]])
        expected = own[0], own[1:3].mean(), np.nanmedian(own)
        actual = features.nearest[entry, OWN], features.next_nearest[entry, OWN], features.median[entry, OWN]
        assert np.isnan(expected[1]) or actual == pytest.approx(expected)
        assert features.nearest_alternative[entry] == np.nanmin(others[entry, genera != genera[entry]])


@pytest.mark.parametrize(("identity", "is_named"), [("identity", False), ("ANI", True), ("", True)])
def test_species_proposal_respects_measure_cutoff(identity, is_named):
    species = np.repeat(np.arange(3), 6)
    values = np.where(species[:, None] == species, 0.03, 0.2) * (1 - np.eye(18))
    lineages = [("G", ""), *(("G", f"G s{label}") for label in species[1:])]
    findings = run_evidence_finder(make_dataset(values, lineages, ("genus", "species")), identity=identity).findings
    assert [finding.proposed for finding in findings] == [("G", "G s0")] * is_named
