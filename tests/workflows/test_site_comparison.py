from dataclasses import replace

import numpy as np
import pytest

from simulated_alignments import make_aligned_dataset, make_curation, simulate_genera
from simulated_datasets import make_linear_dataset
from simulated_sequences import generate_sequence
from taxoheat.core.errors import InputError
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.sequence.sites.comparison import SECOND
from taxoheat.workflows import site_comparison


def test_misfiled_entry_matches_proposed_taxon():
    texts, lineages = simulate_genera()
    true_lineage, lineages[0] = lineages[0], lineages[-1]
    dataset = make_aligned_dataset(texts, lineages)
    finding = Finding(0, FindingKind.MISPLACED, 0, 0.9, lineages[0], true_lineage)
    result = site_comparison.compare_entry(dataset, make_curation(dataset), 0, [finding])
    assert [side[:2] for side in result.sides] == [("filed", "Genus3"), ("proposed", "Genus0")]
    assert result.entries[5] == 0 and result.row_sides.tolist() == [0] * 5 + [-1] + [1] * 5
    assert np.mean(result.sites.votes == SECOND) > 0.95
    np.testing.assert_allclose(1 - result.sites.identities, dataset.distances.get_pairs(0, result.entries), atol=1e-6)
    for column, _, residue, first, second, matches in result.build_site_table():
        assert residue == texts[0][column - 1] and not set(first) & set(second)
        assert (matches == "second") == (residue in second)


def test_chimera_profiles_cross_at_breakpoint():
    texts, lineages = simulate_genera()
    texts[0] = texts[1][:250] + texts[-1][250:]
    dataset = make_aligned_dataset(texts, lineages)
    finding = Finding(0, FindingKind.CHIMERA, 0, 0.9, lineages[0], lineages[0], related_entries=(1, 23), site=250)
    result = site_comparison.compare_entry(dataset, make_curation(dataset), 0, [finding])
    first, second = result.sites.profiles
    assert result.entries.tolist() == [1, 0, 23] and result.marked_site == 250
    assert (first[:215] > second[:215]).all() and (first[285:] < second[285:]).all()


def test_chimera_comparison_uses_finding_marker():
    texts, lineages = simulate_genera()
    dataset = make_aligned_dataset(texts, lineages)
    dataset = dataset.with_marker(replace(make_aligned_dataset(*simulate_genera(length=300)).marker, name="ITS"))
    finding = Finding(
        0, FindingKind.CHIMERA, 0, 0.9, lineages[0], lineages[0], related_entries=(1, 23), site=99, marker="ITS"
    )
    result = site_comparison.compare_entry(dataset, make_curation(dataset), 0, [finding])
    assert result.format_summary().startswith("ITS: ") and (len(result.sites.columns), result.marked_site) == (300, 99)


def test_comparison_aligns_unaligned_sequences():
    texts, lineages = simulate_genera(2, 3)
    dataset = make_aligned_dataset(texts, lineages)
    truncated = dataset.marker.alignment.unaligned
    truncated = replace(truncated, residues=(truncated.residues[0][40:], *truncated.residues[1:]))
    dataset = dataset.with_marker(replace(dataset.marker, alignment=None, sequences=truncated))
    result = site_comparison.compare_entries(dataset, np.array([0, 1]))
    assert site_comparison.format_fasta(result.sites) == f">s0\n{'-' * 40}{texts[0][40:]}\n>s1\n{texts[1]}\n"


def test_coding_marker_is_translated():
    rng = np.random.default_rng(0)
    starts = rng.choice(["GC", "GG", "CC", "AC", "GT", "CT"], 200)
    texts = ["A" + "".join(start + generate_sequence(rng, 1) for start in starts) for _ in range(8)]
    texts[0] = texts[0][:31] + "TAA" + texts[0][34:]
    dataset = make_aligned_dataset(texts, [("F", "G")] * 8)
    sites = site_comparison.compare_entries(dataset, np.array([0, 1])).sites
    protein = site_comparison.translate_comparison(sites, site_comparison.find_site_coding(dataset.marker, sites))
    expected = "".join({"GC": "A", "GG": "G", "CC": "P", "AC": "T", "GT": "V", "CT": "L"}[prefix] for prefix in starts)
    assert protein.alignment.unaligned.residues == (f"{expected[:10]}*{expected[11:]}".encode(), expected.encode())


def test_comparison_rejects_matrix_only_dataset():
    dataset = make_linear_dataset([0, 1, 5], "AAB", ranks=["genus"])
    with pytest.raises(InputError, match="only distances"):
        site_comparison.compare_entry(dataset, make_curation(dataset), 0)
