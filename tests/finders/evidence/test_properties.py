"""Tests of invariants of the evidence finder that hold on any dataset."""

from contextlib import suppress

import numpy as np
import pytest

from evidence_report import run_evidence_finder
from simulated_datasets import RANKS, make_dataset, simulate_dataset
from taxoheat.core.progress import Cancelled
from taxoheat.model.finding import FindingKind
from taxoheat.workflows.inputs.loader import load_example


def summarise_report(dataset):
    report, ids = run_evidence_finder(dataset), dataset.ids
    findings = {
        ids[finding.entry]: (finding.kind, finding.rank, finding.proposed, finding.new_taxon)
        for finding in report.findings
    }
    confidences = {ids[finding.entry]: finding.confidence for finding in report.findings}
    return findings, confidences, {(finding.kind, finding.taxon) for finding in report.taxa}


def find_proposed_moves(dataset):
    report = run_evidence_finder(dataset)
    return {
        finding.entry: finding.proposed
        for finding in report.findings
        if finding.kind in (FindingKind.MISPLACED, FindingKind.FOREIGN)
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("unit", [1e-4, 100.0])
def test_findings_are_invariant_to_row_order_and_scale(seed, unit):
    dataset, _ = simulate_dataset(150, seed, misfiled=15, unnamed=5, unknown=0.02, far=0.02, noise=0.7)
    values = dataset.distances.values.round(3 if seed % 2 else 6)  # with ties, and without
    lineages, ids = dataset.entries.taxonomy.lineages, np.array(dataset.ids)
    order = np.random.default_rng(seed).permutation(len(values))
    findings, confidences, taxa = summarise_report(make_dataset(values, lineages))
    other = make_dataset(
        values[np.ix_(order, order)] * unit, [lineages[index] for index in order], ids=ids[order].tolist()
    )
    assert len(findings) > 10
    assert summarise_report(other) == (findings, pytest.approx(confidences, abs=0.002), taxa)


@pytest.mark.parametrize("seed", range(4))
def test_planted_errors_are_found_and_corrected(seed):
    dataset, truth = simulate_dataset(400, seed, misfiled=20)
    result = find_proposed_moves(dataset)
    assert sum(result.get(entry) == truth[entry] for entry in range(20)) >= 18
    assert len(set(result) - set(range(20))) <= 1


@pytest.mark.parametrize("seed", range(150))
def test_random_input_yields_valid_report(seed):
    random = np.random.default_rng(seed)
    count, ranks = random.integers(2, 25), RANKS[: random.integers(1, 4)]
    cells = [0, 0.1, 0.2, 0.5, np.inf, np.nan][: random.integers(1, 7)]
    values = np.triu(random.choice(cells, (count, count)), 1)
    lineages = random.choice(["a", "b", "", "c", "uncultured"][: random.integers(1, 6)], (count, len(ranks))).tolist()
    dataset, trusted = make_dataset(values + values.T, lineages, ranks), random.random(count) < 0.2
    masks = {name: random.random(count) < 0.3 * (seed % 2) for name in ("confirmed", "unreliable")}
    report = run_evidence_finder(dataset, trusted=trusted, **masks)
    assert len({finding.entry for finding in report.findings}) == len(report.findings)
    confidences = [finding.confidence for finding in report.findings]
    assert confidences == sorted(confidences, reverse=True)
    for finding in report.findings:
        assert 0 < finding.confidence < 1
        assert len(finding.proposed) == len(ranks)
        assert finding.current == tuple(lineages[finding.entry]) != finding.proposed
        assert "nan" not in finding.evidence.split()
        assert not trusted[finding.entry] or finding.kind in (FindingKind.DOUBTFUL, FindingKind.UNNAMED)


@pytest.mark.parametrize("seed", range(3))
def test_incremental_report_matches_fresh_run(seed):
    dataset, _ = simulate_dataset(300, seed, misfiled=20, unnamed=6, unknown=0.02, far=0.02, noise=0.6)
    random, taxonomies = np.random.default_rng(seed), [dataset.entries.taxonomy]

    def cancel_randomly(step, done):
        if random.random() < 0.05:
            raise Cancelled

    for _ in range(10):
        taxonomy = taxonomies[random.integers(len(taxonomies))]
        target_taxon = taxonomy.lineages[random.integers(300)][: random.integers(4)]
        entries = random.choice(300, random.choice([1, 1, 30])).tolist()
        taxonomies.append(taxonomy.with_lineages(dict.fromkeys(entries, (*target_taxon, "new", "", "")[:3])))
        trusted = random.random(300) < 0.02
        with suppress(Cancelled):
            run_evidence_finder(dataset, taxonomies[-1], cancel_randomly, trusted=trusted)
        fresh_report = run_evidence_finder(
            make_dataset(dataset.distances.values, taxonomies[-1].lineages), trusted=trusted
        )
        assert len(fresh_report.findings) > 10
        assert run_evidence_finder(dataset, taxonomies[-1], trusted=trusted) == fresh_report


def test_finder_stops_on_cancellation():
    def cancel_during_scoring(step, done):
        if done > 0.3 and step.startswith("Weighing"):
            raise Cancelled

    dataset, _ = simulate_dataset(100, 0)
    with pytest.raises(Cancelled):
        run_evidence_finder(dataset, progress=cancel_during_scoring)


def test_cyanobacteria_in_16s_example_form_one_new_phylum():
    """The taxonomy lacks Cyanobacteria.

    It assigns them to ten genera of three phyla, and they outnumber the true members of most.
    """
    dataset = load_example("16s")
    report = run_evidence_finder(dataset)
    organisms = np.array(dataset.entries.table.columns["organism"])[dataset.entries.rows]
    names = "Anabaena", "Nostoc", "Prochlorococcus", "Synechococcus", "Microcystis", "Gloeobacter", "Oscillatoria"
    known = {entry for entry, name in enumerate(organisms) if name.startswith(names)}
    largest = max(
        (finding for finding in report.taxa if finding.kind == "new"), key=lambda finding: len(finding.entries)
    )
    assert len(known - set(largest.entries)) <= 2  # one is a chimera with a Xanthomonas
    assert largest.taxon == ("Bacteria", "new phylum 1")
    flagged = {
        finding.entry for finding in report.findings if finding.kind in (FindingKind.MISPLACED, FindingKind.FOREIGN)
    }
    assert len(flagged) <= 0.03 * len(organisms)
    assert not [
        entry for entry in flagged if organisms[entry].startswith(("Anaeromusa", "Succinispira", "Anaeroarcus"))
    ]


def build_ultrametric_dataset(truth, filed):
    """Return a dataset with distances of 0.02 within a genus, 0.08 within a family, 0.15 within an order and 0.25
    otherwise.
    """
    values = np.array(
        [[(0.02, 0.08, 0.15, 0.25)[sum(a[:k] != b[:k] for k in (1, 2, 3))] for b in truth] for a in truth]
    )
    names = [filed.get(entry, name) for entry, name in enumerate(truth)]
    return make_dataset(values * (1 - np.eye(len(truth))), [(name[:1], name[:2], name) for name in names])


def test_misfiled_singleton_genus_is_found_among_five_genera():
    dataset = build_ultrametric_dataset(["A1x", "A1y", "A2x", "A2y"] * 8 + ["A1z"], {32: "A2z"})
    assert find_proposed_moves(dataset) == {32: ("A", "A1", "A2z")}


def test_true_members_are_not_doubtful_after_rivals_are_flagged():
    dataset = build_ultrametric_dataset(
        ["A1x", "A1y", "A2x", "A2y"] * 4 + ["B1x"] * 6, dict.fromkeys(range(16, 22), "A1x")
    )
    assert set(summarise_report(dataset)[0]) == set(dataset.ids[16:])
