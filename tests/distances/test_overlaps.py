import numpy as np
import pytest

from simulated_sequences import (
    PROTEIN,
    generate_sequence,
    make_alignment,
    make_sequences,
    mutate_sequence,
    reverse_complement,
    write_input_files,
)
from taxoheat.core.errors import InputError
from taxoheat.distances.measures import compute_distances
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_example, load_files
from taxoheat.workflows.inputs.measurement import measure_distances


def find_flagged_entries(dataset):
    project = OpenProject(dataset)
    project.run_finders("evidence")
    return {finding.entry for finding in project.findings if finding.kind in ("misplaced", "foreign")}


def simulate_fragments(seed, letters):
    """Return eight reads of one gene, without indels, and their true alignment. The first two do not overlap."""
    rng = np.random.default_rng(seed)
    gene, rows = generate_sequence(rng, 900, letters), []
    for start in (0, 620, *rng.integers(600, size=6)):
        read = mutate_sequence(rng, mutate_sequence(rng, gene[start : start + 280], 0.04, letters), 0.01, "X")
        rows.append(("-" * start + read).ljust(900, "-"))
    reads = [row.strip("-") for row in rows]
    if letters != PROTEIN:
        reads[::2] = map(reverse_complement, reads[::2])
    return make_sequences(reads), make_alignment(rows)


@pytest.mark.parametrize(
    ("name", "letters", "max_error_rate"), [("p", "ACGT", 0.002), ("k2p", "ACGT", 0.002), ("poisson", PROTEIN, 0)]
)
def test_pairwise_fragment_distances_match_true_alignment(name, letters, max_error_rate):
    """Chaining is a heuristic: in about one DNA pair in 1,000, a chance repeat adds a gap, as with seed 998."""
    expected, actual = np.empty((2, 200, 8, 8))
    for index, seed in enumerate(range(800, 1000)):
        reads, alignment = simulate_fragments(seed, letters)
        expected[index] = compute_distances(name, alignment, {}).values
        actual[index] = compute_distances(name, reads, {"pairwise": True}).values
    assert np.isnan(expected[:, 0, 1]).all()
    np.testing.assert_allclose(actual, expected, atol=0.005)
    has_overlap = np.tril(~np.isnan(expected), -1)
    assert np.mean(~np.isclose(actual, expected, rtol=1e-6)[has_overlap]) <= max_error_rate


def test_pairwise_distance_ignores_gaps_and_shared_repeats():
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 600)
    substituted = gene[:200] + reverse_complement(gene[200]) + gene[201:]
    gapped = substituted[100:204] + substituted[216:400] + generate_sequence(rng, 30) + substituted[400:]
    repeat = generate_sequence(rng, 240) + gene[240:360] + generate_sequence(rng, 240)
    for step in (1, -1):
        values = compute_distances("p", make_sequences([gene, gapped, repeat][::step]), {"pairwise": True}).values
        np.testing.assert_allclose(values[::step, ::step][0], [0, 1 / 488, np.nan], rtol=1e-6)


@pytest.fixture(scope="module")
def example_sequences():
    dataset = load_example()
    entries = np.flatnonzero(dataset.entries.taxonomy.count_members(-1)[dataset.entries.taxonomy.node_codes[-1]] > 15)[
        ::2
    ]
    genera = [dataset.entries.taxonomy.lineages[entry][-1] for entry in entries]
    return [residues.decode() for residues in dataset.marker.alignment.get_subset(entries).unaligned.residues], genera


FRAGMENT_SLICERS = {
    "reads": lambda rng: slice(start := rng.integers(800), start + rng.integers(400, 600)),
    "reads of one length": lambda rng: slice(start := rng.integers(700), start + 500),
    "two regions": lambda rng: slice(*rng.choice([(50, 550), (800, 1400)])),
    "some among whole ones": lambda rng: slice(*rng.choice([(0, 2000), (100, 350), (900, 1150)], p=[0.8, 0.1, 0.1])),
}


@pytest.mark.parametrize("name", FRAGMENT_SLICERS)
def test_fragments_yield_finding_only_for_mislabelled_entry(name, example_sequences, tmp_path):
    rng, (texts, genera) = np.random.default_rng(0), example_sequences
    reads = [rng.choice([str, reverse_complement])(text[FRAGMENT_SLICERS[name](rng)]) for text in texts]
    genera = [next(genus for genus in genera if genus != genera[0]), *genera[1:]]
    dataset = load_files(write_input_files(tmp_path, reads, genus=genera))
    assert any("each pair was aligned on its own" in notice for notice in dataset.notices) == ("whole" not in name)
    assert np.isnan(dataset.distances.values).any() and np.nanmax(dataset.distances.values) <= 0.4
    assert find_flagged_entries(dataset) == {0}


def test_unrelated_genes_are_infinite_only_if_taxa_match_genes(tmp_path):
    rng = np.random.default_rng(0)
    genes = [generate_sequence(rng, length) for length in (300, 320, 340)]
    texts = [mutate_sequence(rng, gene, 0.03) for gene in genes for _ in range(12)]
    by_gene = load_files(write_input_files(tmp_path, texts, genus=["c", *"a" * 11, *"b" * 12, *"c" * 12]))
    assert by_gene.distances.values[0, -1] == np.inf and find_flagged_entries(by_gene) == {0}
    by_organism = load_files(write_input_files(tmp_path, texts, genus=list("abcd" * 9)))
    assert np.isnan(by_organism.distances.values[0, -1])


@pytest.mark.parametrize("make_input", [make_sequences, make_alignment])
def test_measure_normalises_strand_and_skips_unrelated_sequence(make_input):
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 300)
    texts = [*(mutate_sequence(rng, gene, 0.05) for _ in range(5)), generate_sequence(rng, 300)]
    matrix, notices = measure_distances(make_input([reverse_complement(texts[0]), *texts[1:]]))
    np.testing.assert_array_equal(matrix.values, measure_distances(make_sequences(texts))[0].values)
    assert np.isnan(matrix.values[0, 5])
    assert "reverse complements: 1 ('s0')" in "".join(notices)


def test_settings_override_alignment_mode():
    gene = generate_sequence(np.random.default_rng(0), 403)
    shifted = make_alignment([gene[:400], gene[3:]])
    assert compute_distances("p", shifted, {}).values[0, 1] == 0
    assert compute_distances("p", shifted, {"together": True}).values[0, 1] > 0.5
    assert compute_distances("p", shifted, {"together": True, "realign": True}).values[0, 1] == 0
    with pytest.raises(InputError, match="not both"):
        compute_distances("p", shifted, {"together": True, "pairwise": True})
