"""Tests of findings from two markers of the same specimens, with independent noise."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from simulated_datasets import make_dataset, simulate_nested_points
from taxoheat.curation import edits
from taxoheat.model.evidence.markers import MarkerComparison
from taxoheat.model.finding import FindingKind
from taxoheat.model.marker import Derivation
from taxoheat.workbench.project import OpenProject

ENTRY_COUNT, MISFILED_COUNT = 300, 24


def simulate_two_markers(seed, noise, swapped=()):
    """Return a dataset for each marker, and one with both.

    The first `MISFILED_COUNT` entries have the lineage of another genus. The `swapped` entries are exchanged in the
    second marker.
    """
    rng = np.random.default_rng([seed, 7])
    centres, truth = simulate_nested_points(ENTRY_COUNT, seed, noise=0)
    lineages = list(truth)
    for entry in range(MISFILED_COUNT):
        others = sorted(set(truth) - {truth[entry]})
        sisters = [lineage for lineage in others if lineage[:2] == truth[entry][:2]] or others
        lineages[entry] = sisters[rng.integers(len(sisters))]
    datasets = []
    for name in ("one", "two"):
        points = centres + rng.normal(size=centres.shape) * noise / 100
        if name == "two" and swapped:
            points[list(swapped)] = points[list(swapped[::-1])]
        dataset = make_dataset(cdist(points, points), lineages)
        datasets.append(replace(dataset, markers=(replace(dataset.marker, name=name),)))
    return *datasets, datasets[0].with_marker(datasets[1].marker)


def build_reviewed_project(dataset):
    project = OpenProject(dataset)
    project.run_finders()
    return project


def count_errors(dataset):
    kinds = FindingKind.MISPLACED, FindingKind.FOREIGN
    return len(
        {finding.entry for finding in build_reviewed_project(dataset).findings if finding.kind in kinds}
        ^ set(range(MISFILED_COUNT))
    )


def test_combined_markers_have_fewer_errors_than_best_marker():
    counts = np.array(
        [[count_errors(dataset) for dataset in simulate_two_markers(seed, noise=1.1)] for seed in range(6)]
    )
    assert counts[:, 2].sum() < counts[:, :2].min(axis=1).sum()


def test_marker_agreement_raises_confidence():
    single_findings, _, combined_findings = (
        build_reviewed_project(dataset).findings for dataset in simulate_two_markers(0, noise=0.7)
    )
    single_confidences = {
        finding.entry: finding.confidence for finding in single_findings if finding.kind is FindingKind.MISPLACED
    }
    agreed = {
        finding.entry
        for finding in combined_findings
        if finding.marker == "two" and finding.entry in single_confidences
    }
    combined_by_entry = {
        finding.entry: finding for finding in combined_findings if finding.marker == "one" and finding.entry in agreed
    }
    assert len(combined_by_entry) > 5
    assert np.mean([finding.confidence - single_confidences[entry] for entry, finding in combined_by_entry.items()]) > 0
    for finding in combined_by_entry.values():
        (comparison,) = (fact for fact in finding.facts if isinstance(fact, MarkerComparison))
        assert [result.marker for result in comparison.results] == ["one", "two"]


def test_swapped_sample_is_reported_as_conflict():
    truth = simulate_nested_points(ENTRY_COUNT, 0, noise=0)[1]
    other = next(entry for entry in range(MISFILED_COUNT, ENTRY_COUNT) if truth[entry][0] != truth[-1][0])
    findings = build_reviewed_project(simulate_two_markers(0, noise=0.25, swapped=(other, ENTRY_COUNT - 1))[2]).findings
    assert {(finding.entry, finding.marker) for finding in findings if finding.kind is FindingKind.CONFLICT} == {
        (other, "two"),
        (ENTRY_COUNT - 1, "two"),
    }


def test_rejection_applies_to_one_marker_only():
    project = build_reviewed_project(simulate_two_markers(0, noise=0.25)[2])
    edits.reject_findings(
        project, [finding for finding in project.findings if (finding.entry, finding.marker) == (0, "one")]
    )
    assert [(finding.kind, finding.marker) for finding in project.findings if finding.entry == 0] == [
        (FindingKind.MISPLACED, "two")
    ]


def derive_marker(marker, name, parent):
    return replace(marker, name=name, derivation=Derivation(parent, "ACGT", "TGCA"))


def list_findings(dataset, markers):
    findings = build_reviewed_project(dataset).findings
    return {(item.entry, item.marker, item.kind, item.confidence) for item in findings if item.marker in markers}


def test_derived_markers_do_not_change_findings_of_other_markers():
    single, _, both = simulate_two_markers(0, noise=0.7)
    for dataset in (single, both):
        extended = dataset.with_marker(derive_marker(single.marker, "amplicon", "one"))
        extended = extended.with_marker(derive_marker(single.marker, "nested", "amplicon"))
        expected = list_findings(dataset, ("one", "two"))
        assert len(expected) > 5 and list_findings(extended, ("one", "two")) == expected


def test_parent_overrules_derived_marker_without_conflict():
    truth = simulate_nested_points(ENTRY_COUNT, 0, noise=0)[1]
    other = next(entry for entry in range(MISFILED_COUNT, ENTRY_COUNT) if truth[entry][0] != truth[-1][0])
    parent, swapped, _ = simulate_two_markers(0, noise=0.25, swapped=(other, ENTRY_COUNT - 1))
    findings = build_reviewed_project(parent.with_marker(derive_marker(swapped.marker, "two", "one"))).findings
    assert {item.kind for item in findings if item.entry in (other, ENTRY_COUNT - 1)} == {FindingKind.DOUBTFUL}
