from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from simulated_alignments import make_aligned_dataset, make_curation, simulate_genera
from simulated_datasets import make_linear_dataset
from simulated_sequences import generate_sequence, mutate_sequence
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.phylo import clades
from taxoheat.phylo.bootstrap import parse_supports, resample_sites
from taxoheat.workflows import local_trees


def compute_reference_splits(rows):
    """Return the splits of a naive neighbour-joining tree on the p-distances of `rows`, each as the side
    without row 0.
    """

    def compute_p_distance(first, second):
        return np.mean([a != b for a, b in zip(first, second, strict=True) if a != "-" != b])

    nodes = [frozenset([row]) for row in range(len(rows))]
    distances = {frozenset([a, b]): compute_p_distance(rows[min(a)], rows[min(b)]) for a, b in combinations(nodes, 2)}

    def get_distance(a, b):
        return distances.get(frozenset([a, b]), 0)

    all_rows, splits = frozenset(range(len(rows))), set()
    while len(nodes) > 3:
        sums = {a: sum(get_distance(a, b) for b in nodes) for a in nodes}
        a, b = min(
            combinations(nodes, 2), key=lambda pair: (len(nodes) - 2) * get_distance(*pair) - sum(map(sums.get, pair))
        )
        nodes = [node for node in nodes if node not in (a, b)]
        distances |= {
            frozenset([a | b, node]): (get_distance(a, node) + get_distance(b, node) - get_distance(a, b)) / 2
            for node in nodes
        }
        nodes.append(a | b)
        splits.add(all_rows - (a | b) if 0 in a | b else a | b)
    return splits


def get_supports_by_split(tree):
    all_entries, supports = frozenset(tree.get_members(0).tolist()), parse_supports(tree.phylogeny)
    sides = {frozenset(tree.get_members(node).tolist()): supports[node] for node in np.flatnonzero(~np.isnan(supports))}
    return {all_entries - side if 0 in side else side: support for side, support in sides.items()}


@pytest.mark.parametrize("seed", range(3))
def test_bootstrap_supports_match_reference(seed):
    rng = np.random.default_rng(seed)
    texts = [generate_sequence(rng, 400)]
    for _ in range(8):
        texts.append(mutate_sequence(rng, texts[rng.integers(len(texts))], 0.06))
    texts = [mutate_sequence(rng, mutate_sequence(rng, text, 0.15), 0.03, "-") for text in texts]
    dataset = make_aligned_dataset(texts, [("F", "G")] * 9)
    actual = get_supports_by_split(
        local_trees.build_bootstrap_tree(dataset, np.arange(9), replicate_count=25, seed=seed)
    )
    samples = (
        [row.tobytes().decode() for row in replicate.residues]
        for replicate in resample_sites(dataset.marker.alignment, 25, seed)
    )
    counts = Counter(split for rows in samples for split in compute_reference_splits(rows))
    assert actual == {split: 4 * counts[split] for split in compute_reference_splits(texts)}
    assert min(actual.values()) < 90


def test_single_site_support_equals_resampling_probability():
    """A site is in a resample with probability 1 − 1/e. Splits among the identical sequences have zero support."""
    dataset = make_aligned_dataset(["A" * 199 + base for base in "AAAAACC"], [("F", "G")] * 7)
    supports = get_supports_by_split(local_trees.build_bootstrap_tree(dataset, np.arange(7), replicate_count=600))
    assert supports.pop(frozenset([5, 6])) == pytest.approx(63.3, abs=6)
    assert set(supports.values()) == {0}


def test_truncated_copies_get_zero_support():
    texts, lineages = simulate_genera(3, 5)
    texts[:5] = ["-" * cut + texts[0][cut:] for cut in (0, 0, 150, 150, 300)]
    supports = get_supports_by_split(local_trees.build_bootstrap_tree(make_aligned_dataset(texts, lineages)))
    among_copies = [support for side, support in supports.items() if min(side) < 5]
    assert supports[frozenset(range(5, 15))] == 100 and among_copies == [0, 0, 0]


def test_entry_tree_includes_both_taxa_type_and_neighbours():
    texts, lineages = simulate_genera(6, 40)
    true_lineage, lineages[0] = lineages[0], lineages[-1]
    dataset = make_aligned_dataset(texts, lineages)
    farthest = 200 + int(dataset.distances.get_pairs(0, np.arange(200, 240)).argmax())
    finding = Finding(0, FindingKind.MISPLACED, 0, 0.9, lineages[0], true_lineage)
    tree = local_trees.build_entry_tree(dataset, make_curation(dataset, [farthest]), 0, [finding])
    tip_entries = tree.get_members(0)
    assert len(tip_entries) == 31 and farthest in tip_entries and len({lineages[entry] for entry in tip_entries}) == 6
    assert get_supports_by_split(tree)[frozenset(tip_entries[tip_entries >= 40].tolist())] == 100


def test_polyphyletic_genus_splits_into_clades_and_keeps_type():
    texts, lineages = simulate_genera(4, 6)
    lineages[12:16] = lineages[:1] * 4
    dataset = make_aligned_dataset(texts[:16] + texts[18:], lineages[:16] + lineages[18:])
    for trusted, expected_entries in (((), range(12, 16)), ((13,), range(6))):
        taxon_clades = local_trees.build_taxon_tree(dataset, make_curation(dataset, trusted), lineages[0]).clades
        assert [(len(clade.entries), clade.support, clade.is_separate) for clade in taxon_clades[:2]] == [
            (6, 100, True),
            (4, 100, True),
        ]
        assert clades.choose_clade_to_split(taxon_clades).entries.tolist() == list(expected_entries)


def test_clades_preserve_lower_taxa_and_matrix_has_no_support():
    dataset = make_linear_dataset(
        [0, 1, 40, 4, 5, 41, 42], ["FA", "FA", "FA", "FB", "FB", "FC", "FC"], ranks=["family", "genus"]
    )
    taxon_clades = local_trees.build_taxon_tree(dataset, make_curation(dataset), ("F",)).clades
    assert [clade.entries.tolist() for clade in taxon_clades] == [[0, 1, 2, 3, 4], [5, 6]]
    assert np.isnan(taxon_clades[0].support)
