import numpy as np
import pytest

from simulated_barcodes import make_finder_input, make_marker, simulate_library
from simulated_sequences import PROTEIN, generate_sequence, mutate_sequence, reverse_complement
from taxoheat.finders.sequence_checks import finder, run_sequence_checks
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.evidence.sequences import SharedSequence
from taxoheat.model.finding import FindingAction, FindingKind
from taxoheat.model.marker import LOADED_MEASURE, Marker

with_and_without_alignment = pytest.mark.parametrize("as_alignment", [False, True])


def run_checks(texts, lineages, as_alignment=False, **marks):
    return run_sequence_checks(make_finder_input(make_marker(texts, as_alignment), lineages, **marks)).findings


def summarise_findings(findings):
    return sorted((finding.entry, finding.kind, finding.action) for finding in findings)


@with_and_without_alignment
@pytest.mark.parametrize("code", [None, 2])
def test_clean_library_has_no_findings(code, as_alignment):
    assert run_checks(*simulate_library(code=code), as_alignment) == ()


@with_and_without_alignment
def test_chimera_reports_parents_and_breakpoint(as_alignment):
    texts, lineages = simulate_library()
    texts[0] = texts[0][:350] + texts[40][350:]
    (finding,) = run_checks(texts, lineages, as_alignment)
    assert (finding.entry, finding.kind, finding.action) == (0, FindingKind.CHIMERA, FindingAction.EXCLUDE)
    assert [lineages[parent] for parent in finding.related_entries] == [lineages[0], lineages[40]]
    assert abs(finding.site - 350) < 15
    (fact,) = finding.facts
    assert [parent.path for parent in fact.parents] == [lineages[0], lineages[40]]
    assert fact.start_identities[0] > fact.start_identities[1] and fact.end_identities[0] < fact.end_identities[1]


def test_reversed_chimera_uses_input_orientation():
    texts, lineages = simulate_library()
    texts[0] = reverse_complement(texts[0][:400] + texts[40][400:])
    findings = {finding.kind: finding for finding in run_checks(texts, lineages)}
    assert findings.keys() == {FindingKind.CHIMERA, FindingKind.REVERSED}
    assert [lineages[parent] for parent in findings[FindingKind.CHIMERA].related_entries] == [lineages[40], lineages[0]]
    assert abs(findings[FindingKind.CHIMERA].site - 200) < 15


def test_chimera_parent_is_not_reported():
    """The donor has no close relative, so the chimera would be a near-perfect parent for half of it."""
    texts, lineages = simulate_library()
    texts, lineages = texts[:41], lineages[:41]
    texts[0] = texts[0][:300] + texts[40][300:]
    assert summarise_findings(run_checks(texts, lineages, True)) == [(0, FindingKind.CHIMERA, FindingAction.EXCLUDE)]


def test_trusted_chimera_is_reported_but_not_excluded():
    texts, lineages = simulate_library()
    texts[0] = texts[0][:350] + texts[40][350:]
    assert summarise_findings(run_checks(texts, lineages, True, trusted=[0])) == [
        (0, FindingKind.CHIMERA, FindingAction.NONE)
    ]
    assert run_checks(texts, lineages, True, excluded=[0]) == ()


@with_and_without_alignment
@pytest.mark.parametrize("reversed_entries", [[5], range(8), range(16, 32), range(0, 46, 2)])
def test_minority_strand_is_reversed(reversed_entries, as_alignment):
    texts, lineages = simulate_library()
    for entry in reversed_entries:
        texts[entry] = reverse_complement(texts[entry])
    assert summarise_findings(run_checks(texts, lineages, as_alignment)) == [
        (index, FindingKind.REVERSED, FindingAction.REVERSE) for index in reversed_entries
    ]


@with_and_without_alignment
@pytest.mark.parametrize("entries", [[3], [3, 20, 41]])
def test_similar_contaminants_are_off_target(entries, as_alignment):
    texts, lineages = simulate_library()
    rng = np.random.default_rng(1)
    contaminant = generate_sequence(rng, 600)
    for entry in entries:
        texts[entry] = mutate_sequence(rng, contaminant, 0.02)
    expected = [(index, FindingKind.OFF_TARGET, FindingAction.EXCLUDE) for index in entries]
    assert summarise_findings(run_checks(texts, lineages, as_alignment)) == expected


def test_distant_lineage_is_not_excluded():
    texts, lineages = simulate_library()
    rng = np.random.default_rng(1)
    texts.append(generate_sequence(rng, 600))
    lineages.append(("D", "Dx", "Dx alba"))
    assert summarise_findings(run_checks(texts, lineages, True)) == [(48, FindingKind.OFF_TARGET, FindingAction.NONE)]
    texts.append(mutate_sequence(rng, texts[-1], 0.02))
    lineages.append(lineages[-1])
    assert run_checks(texts, lineages, True) == ()


def test_entry_without_distances_is_reported():
    values = np.ones((30, 30), np.float32)
    values[[0, 1]] = values[:, [0, 1]] = np.nan
    values[1, 5] = values[5, 1] = 1
    values[2, 3:] = values[3:, 2] = np.inf
    np.fill_diagonal(values, 0)
    marker = Marker("main", np.arange(30), {LOADED_MEASURE: DistanceMatrix(tuple(map(str, range(30))), values)})
    for excluded, expected_entries in (([], [0, 2]), ([5], [0, 1, 2])):
        findings = run_sequence_checks(
            make_finder_input(marker, [("A", "Ax", "Ax alba")] * 30, excluded=excluded)
        ).findings
        assert summarise_findings(findings) == [
            (entry, FindingKind.OFF_TARGET, FindingAction.NONE) for entry in expected_entries
        ]


@pytest.mark.parametrize("code", [1, 2, 5])
def test_stop_codons_and_indels_are_frameshifts(code):
    texts, lineages = simulate_library(code=code)
    texts[0] = texts[0][:301] + "TAA" + texts[0][304:]
    texts[10] = texts[10][:200] + texts[10][201:]
    texts[20] = reverse_complement(texts[20][:450] + "CC" + texts[20][450:])
    texts[30] = texts[30][:301] + texts[30][304:]  # a whole codon
    texts[40] += "CTAATTAATTAA" * 3  # a flank that does not code
    findings = [finding for finding in run_checks(texts, lineages) if finding.kind is not FindingKind.REVERSED]
    assert summarise_findings(findings) == [
        (entry, FindingKind.FRAMESHIFT, FindingAction.EXCLUDE) for entry in (0, 10, 20)
    ]
    assert {finding.entry: finding.site for finding in findings} == pytest.approx({0: 301, 10: 200, 20: 150}, abs=6)


def test_code_specific_stop_codon_is_not_excluded():
    texts, lineages = simulate_library(code=2)
    texts[0] = texts[0][:301] + "AGA" + texts[0][304:]
    (finding,) = run_checks(texts, lineages, True)
    assert (finding.kind, finding.action) == (FindingKind.FRAMESHIFT, FindingAction.NONE)
    assert [(fact.sites, fact.code_name) for fact in finding.facts] == [((301,), "vertebrate mitochondrial")]


def test_indel_in_noncoding_marker_is_ignored():
    texts, lineages = simulate_library()
    texts[10] = texts[10][:200] + texts[10][201:]
    assert run_checks(texts, lineages) == ()


def test_short_and_ambiguous_sequences_are_poor():
    texts, lineages = simulate_library()
    texts[0] = texts[0][:250].ljust(600, "N")
    texts[10] = texts[10][:60].ljust(600, "-")
    texts[20] = "".join("N" if site % 6 == 3 else base for site, base in enumerate(texts[20]))
    texts[30] = texts[30][:200] + "N" * 150 + texts[30][350:]
    actions = {
        finding.entry: finding.action
        for finding in run_checks(texts, lineages, True)
        if finding.kind is FindingKind.POOR
    }
    assert actions == {
        0: FindingAction.NONE,
        10: FindingAction.EXCLUDE,
        20: FindingAction.EXCLUDE,
        30: FindingAction.NONE,
    }


def test_common_fragments_are_not_poor():
    texts, lineages = simulate_library()
    texts[::4] = [text[:250].ljust(600, "-") for text in texts[::4]]
    assert run_checks(texts, lineages, True) == ()


def test_identical_sequences_with_two_names_form_one_group():
    texts, lineages = simulate_library()
    texts[1] = texts[0]
    texts[8] = texts[0].replace("T", "U")
    texts[21] = texts[20]
    lineages[21] = (*lineages[20][:2], "uncultured")
    findings = run_checks(texts, lineages, True)
    assert summarise_findings(findings) == [(entry, FindingKind.IDENTICAL, FindingAction.NONE) for entry in (0, 1, 8)]
    assert len({finding.decision_key for finding in findings}) == 1
    assert findings[0].facts == (SharedSequence("genus", (("Ax", 2), ("Ay", 1))),)


def test_proteins_get_only_applicable_checks():
    rng = np.random.default_rng(0)
    root = generate_sequence(rng, 300, PROTEIN)
    texts = [mutate_sequence(rng, root, 0.2, PROTEIN) for _ in range(48)]
    texts[0] = texts[0][:120].ljust(300, "-")
    assert summarise_findings(run_checks(texts, simulate_library()[1], True)) == [
        (0, FindingKind.POOR, FindingAction.NONE)
    ]


@pytest.mark.parametrize("count", [1, 2, 4, 5])
def test_tiny_library_has_no_findings(count):
    texts, lineages = simulate_library()
    assert run_checks(texts[:count], lineages[:count], True) == ()


def test_edit_reuses_cached_results(monkeypatch):
    texts, lineages = simulate_library()
    texts[0] = texts[8]
    marker = make_marker(texts, True)
    assert len(run_sequence_checks(make_finder_input(marker, lineages)).findings) == 2
    monkeypatch.delattr(finder, "compute_homology")
    lineages[0] = lineages[8]
    assert run_sequence_checks(make_finder_input(marker, lineages)).findings == ()


def test_inverted_repeat_does_not_cause_reversal():
    texts, lineages = simulate_library()
    rng = np.random.default_rng(1)
    repeat, flank = generate_sequence(rng, 200), generate_sequence(rng, 400)
    texts = [text + repeat for text in texts] + [
        mutate_sequence(rng, flank + reverse_complement(repeat), 0.01) for _ in range(3)
    ]
    texts += [text[:300] + flank for text in texts[:3]]
    lineages += [("D", "Dx", "Dx alba")] * 6
    assert FindingKind.REVERSED not in {finding.kind for finding in run_checks(texts, lineages)}
