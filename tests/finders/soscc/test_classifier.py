import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.finders.soscc import classifier as soscc
from taxoheat.finders.soscc.report import SosccRun
from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.evidence.soscc import GofFailure, MedioidRuns
from taxoheat.model.finding import FindingKind, TaxonFindingKind


def run_soscc(dataset, settings=soscc.PAPER_SETTINGS, trusted=None):
    test = soscc.compute_gof_test(dataset.distances, dataset.entries.taxonomy, settings)
    result = soscc.reinsert_failures(dataset.distances, dataset.entries.taxonomy, test, trusted)
    return SosccRun(dataset.distances, dataset.entries.taxonomy, dataset.entries.table_order, test, result)


@pytest.mark.parametrize(("neighbour", "gof", "failure_count"), [(2, 0.06538, 17), (1, 0.04882, 55)])
def test_gof_matches_known_gammaproteobacteria_values(gamma, neighbour, gof, failure_count):
    test = soscc.compute_gof_test(gamma.distances, gamma.entries.taxonomy, soscc.GofSettings(neighbour=neighbour))
    assert len(gamma) == 916
    assert test.gof == pytest.approx(gof, abs=5e-6)
    assert Counter(test.verdicts) == {"fail": failure_count, "untested": 92, "pass": 916 - 92 - failure_count}


def test_gammaproteobacteria_outlier_counts(gamma):
    outliers = [finding for finding in run_soscc(gamma).build_report().findings if finding.kind is FindingKind.FOREIGN]
    assert len(outliers) == 14
    assert sum(finding.inside_neighbour.distance < finding.outside_neighbour.distance for finding in outliers) == 7


def run_reference_soscc(distance, groups, percentile, neighbour):
    """Return the GOF, moves and outliers from a naive implementation of SOSCC. An unnamed entry's group is None."""
    entries = range(len(groups))

    def list_known_distances(entry, candidate_entries):
        return sorted(
            (distance[entry][o], o) for o in candidate_entries if o != entry and not math.isnan(distance[entry][o])
        )

    nth = sorted(list_known_distances(entry, entries)[neighbour - 1][0] for entry in entries)
    position = (len(nth) - 1) * percentile / 100
    gof = nth[math.floor(position)] + (position % 1) * (nth[math.ceil(position)] - nth[math.floor(position)])
    removed = set()
    for entry in entries:
        group_neighbours = list_known_distances(entry, [other for other in entries if groups[other] == groups[entry]])
        if groups[entry] is None or (group_neighbours and group_neighbours[0][0] > gof):
            removed.add(entry)
    assignments = {entry: groups[entry] for entry in entries if entry not in removed}
    while True:
        candidates = {entry: assignments[list_known_distances(entry, assignments)[0][1]] for entry in removed}
        passed = {
            entry: group
            for entry, group in candidates.items()
            if any(
                assignments[other] == group and value <= gof
                for value, other in list_known_distances(entry, assignments)
            )
        }
        if not passed:
            return gof, {entry: group for entry, group in assignments.items() if group != groups[entry]}, removed
        assignments |= passed
        removed -= set(passed)


@given(
    seed=st.integers(0, 9999),
    percentile=st.sampled_from([30, 60, 90]),
    neighbour=st.integers(1, 3),
    unknown=st.sampled_from([0, 0.15]),
    ties=st.booleans(),
)
def test_soscc_matches_reference(seed, percentile, neighbour, unknown, ties):
    dataset, _ = simulate_dataset(50, seed, misfiled=8, unnamed=5, unknown=unknown, far=unknown, noise=0.7)
    if ties:
        dataset = make_dataset((dataset.distances.values * 100).round(), dataset.entries.table.lineages)
    groups = [path if path[-1] else None for path in dataset.entries.taxonomy.paths]
    gof, moves, outliers = run_reference_soscc(dataset.distances.values.tolist(), groups, percentile, neighbour)

    soscc_run = run_soscc(dataset, soscc.GofSettings(percentile, neighbour, "genus"))
    findings = soscc_run.build_report().findings
    assert soscc_run.test.gof == pytest.approx(gof)
    assert {finding.entry: finding.proposed for finding in findings if finding.kind is not FindingKind.FOREIGN} == moves
    assert {finding.entry for finding in findings if finding.is_exclusion} == outliers
    assert all(
        (finding.kind is FindingKind.UNNAMED) == (groups[finding.entry] is None)
        for finding in findings
        if finding.entry in moves
    )
    assert [finding.confidence for finding in findings] == sorted(
        (finding.confidence for finding in findings), reverse=True
    )
    for order in (
        soscc_run.compute_initial_order(),
        soscc_run.compute_reinserted_order(),
        soscc_run.compute_medioid_order(),
    ):
        assert sorted(order) == list(range(50))


@given(seed=st.integers(0, 9999))
def test_soscc_is_invariant_to_row_order(seed):
    dataset, _ = simulate_dataset(40, seed, misfiled=6, unnamed=3, noise=0.7)
    values, lineages, ids = (dataset.distances.values * 100).round(), dataset.entries.table.lineages, dataset.ids

    def summarise_findings(order):
        shuffled = make_dataset(values[np.ix_(order, order)], [lineages[e] for e in order], ids=[ids[e] for e in order])
        return [
            (order[finding.entry], finding.kind, finding.proposed)
            for finding in run_soscc(shuffled).build_report().findings
        ]

    assert summarise_findings(np.arange(40)) == summarise_findings(np.random.default_rng(seed).permutation(40))


def build_misfiled_dataset():
    """Return three tight genera, an entry of C located in A, and two adjacent outliers."""
    positions = [start + step for start in (0, 100, 300) for step in range(10)] + [4.4, 700, 701]
    genera = [name for name in "ABC" for _ in range(10)] + ["C", "A", "B"]
    return make_linear_dataset(
        positions, [("F2" if name == "B" else "F1", name) for name in genera], ranks=("family", "genus")
    )


def test_three_stage_orders():
    soscc_run = run_soscc(build_misfiled_dataset())
    assert 30 in soscc_run.compute_initial_order()[11:22]  # F1 lists A, then C with its misfiled entry
    reinserted = soscc_run.compute_reinserted_order().tolist()
    assert reinserted[reinserted.index(4) + 1] == 30
    assert set(reinserted[-2:]) == {31, 32}
    genera = "".join(dict.fromkeys(soscc_run.revised.paths[entry][1] for entry in soscc_run.compute_medioid_order()))
    assert genera in ("ABC", "BAC")


def test_adjacent_outliers_form_new_taxon_and_keep_lineage():
    report = run_soscc(build_misfiled_dataset()).build_report()
    foreign = [finding for finding in report.findings if finding.kind is FindingKind.FOREIGN]
    assert {(finding.entry, finding.new_taxon) for finding in foreign} == {(31, "new genus 1"), (32, "new genus 1")}
    assert all(finding.proposed == finding.current for finding in foreign)
    assert [taxon_finding.entries for taxon_finding in report.taxa if taxon_finding.kind is TaxonFindingKind.NEW] == [
        (31, 32)
    ]


def test_split_family_is_reported_with_runs():
    positions = [start + step for start in (0, 100, 210, 900) for step in range(4)]
    lineages = [lineage for lineage in (("F", "A"), ("G", "B"), ("G", "C"), ("F", "D")) for _ in range(4)]
    (split,) = run_soscc(make_linear_dataset(positions, lineages, ranks=("family", "genus"))).build_report().taxa
    assert (split.taxon, split.kind) == (("F",), TaxonFindingKind.SPLIT)
    assert split.facts == (MedioidRuns("F", (("A",), ("D",))),)


def test_trusted_entry_is_not_moved():
    findings = run_soscc(build_misfiled_dataset(), trusted=np.arange(33) == 30).build_report().findings
    assert {finding.entry for finding in findings} == {31, 32}


def test_entry_without_distances_is_not_assessable():
    dataset, _ = simulate_dataset(30, 1)
    values = dataset.distances.values.copy()
    values[0, 1:] = values[1:, 0] = np.nan
    soscc_run = run_soscc(make_dataset(values, dataset.entries.table.lineages))
    assert soscc_run.test.verdicts[0] == "not assessable"
    assert 0 not in [finding.entry for finding in soscc_run.build_report().findings]


def test_far_pairs_exceed_gof():
    values = np.full((6, 6), np.inf)
    values[:3, :3] = 1
    np.fill_diagonal(values, 0)
    soscc_run = run_soscc(make_dataset(values, [("A",)] * 6, ranks=["genus"]))
    assert soscc_run.test.verdicts == ("pass",) * 3 + ("fail",) * 3
    assert soscc_run.build_report().findings[0].facts == (GofFailure("genus", 1, TaxonDistance("A", np.inf), None),)
