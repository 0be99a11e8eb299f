from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles

from simulated_sequences import make_sequences
from taxoheat.clustering.misses import count_misses
from taxoheat.clustering.spectral import compute_spectral_labels
from taxoheat.core.errors import InputError
from taxoheat.distances import subspace
from taxoheat.distances.measures import compute_distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.phylo.mutation_tree import simulate_trees
from taxoheat.workflows.studies.subspaces import compute_tree_ranks, run_subspace_survey, run_trials


def encode_one_hot(alignment):
    return np.array([[float(base == letter) for base in row for letter in b"ACGT"] for row in alignment.residues])


def make_taxonomy_by_tree(alignment):
    return Taxonomy(["tree"], ([name.partition("_")[0]] for name in alignment.ids))


def test_count_misses_returns_rate_and_p_value():
    misses = count_misses(np.array([1] * 4 + [0] * 6), np.repeat([0, 1], 5))
    assert (misses.rate, misses.p_value) == (0.1, pytest.approx(11 / 1024))


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1, max_size=20))
def test_count_misses_uses_optimal_matching(pairs):
    labelled_pairs = [(label, truth) for label, truth in pairs if min(label, truth) >= 0]
    min_error_count = min(
        sum(match[label] != truth for label, truth in labelled_pairs) for match in permutations(range(4))
    )
    assert count_misses(*np.array(pairs).T)[:2] == (min_error_count, len(labelled_pairs))


@pytest.mark.parametrize("kappa", [1e-1, 3e-3, 1e-3, 1e-5])
def test_subspace_ranks_and_angles_match_reference(kappa):
    trees = simulate_trees(3, 0.1, 600, tree_count=3, seed=1)
    result, bases = run_subspace_survey(trees, make_taxonomy_by_tree(trees), 0, kappa), []
    for members, fitted in zip(result.members, result.subspaces, strict=True):
        _, singular_values, right_vectors = np.linalg.svd(encode_one_hot(trees)[members], full_matrices=False)
        squares = [*singular_values**2, 0]
        assert fitted.svd_rank == min(range(1, 16), key=lambda r: squares[r] / sum(squares[:r]) + kappa * r)
        assert fitted.energy_rank == next(r for r in range(1, 16) if sum(squares[:r]) >= 0.9 * sum(squares))
        bases.append(right_vectors[: fitted.svd_rank].T)
    expected = [np.degrees(subspace_angles(bases[a], bases[b]).min()) for a, b in ((0, 1), (0, 2), (1, 2))]
    np.testing.assert_allclose(result.pair_angles, expected, atol=1e-3)
    np.testing.assert_allclose(
        result.compute_angle_distribution(), [np.mean(np.array(expected) <= angle) for angle in range(91)]
    )


def test_local_distances_match_principal_angles():
    points = np.random.default_rng(0).normal(size=(12, 6))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    bases = [np.linalg.svd(points[np.argsort(-np.abs(points @ point))[:4]])[2][:2].T for point in points]
    expected = [[1 - np.exp(-(np.sin(subspace_angles(a, b)) ** 2).sum()) for a in bases] for b in bases]
    np.testing.assert_allclose(subspace.compute_local_distances(points @ points.T, 6, 2, 3), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_lsa_separates_subspaces_of_dimension_1_2_3(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.normal(size=(40, dimension)) @ rng.normal(size=(dimension, 30)) for dimension in (1, 2, 3)])
    labels = compute_spectral_labels(subspace.compute_local_distances(points @ points.T, clusters=3), 3)
    assert count_misses(labels, np.repeat(range(3), 40)).error_count == 0


def test_lsa_separates_small_tree_from_large_trees():
    entries = np.r_[0:3, 31:93]
    trees = simulate_trees(4, 0.05, 300, tree_count=3, seed=2).get_subset(entries)
    labels = compute_spectral_labels(subspace.compute_subspace_distances(trees, clusters=3).values, 3)
    assert count_misses(labels, entries // 31).error_count == 0


def test_subspace_distance_handles_identical_and_empty_sequences():
    values = compute_distances("subspace", make_sequences(["ACGTTGCA" * 9] * 4 + ["N" * 50]), {}).values
    assert not values[:4, :4].any() and np.isnan(values[4, :4]).all()
    labels = compute_spectral_labels(values, 3)
    assert len(set(labels[:4])) == 1 and labels[4] != labels[0]
    with pytest.raises(InputError, match="cannot make 6 clusters"):
        compute_spectral_labels(values, 6)


def test_simulated_branch_changes_75_percent_of_resampled_sites():
    tree = simulate_trees(3, 0.2, 5000).residues
    changed_fractions = [(tree[node - 1] != tree[node // 2 - 1]).mean() for node in range(2, 16)]
    assert len(tree) == 15
    np.testing.assert_allclose(changed_fractions, 0.15, atol=0.02)


def test_effective_rank_increases_with_depth_and_rate():
    by_depth, by_rate = compute_tree_ranks([1, 3, 5], [0.2], 400), compute_tree_ranks([7], [0.02, 0.1, 0.5], 400)
    for rows in (by_depth, by_rate):
        assert (np.diff([(row.effective_rank, row.rank_at_90) for row in rows], axis=0) > 0).all()


def test_trials_sample_distinct_taxa_and_are_reproducible():
    trees = simulate_trees(2, 0.05, 150, tree_count=5)
    first_run, second_run = (run_trials(trees, make_taxonomy_by_tree(trees), 0, 3, 4, seed=7) for _ in range(2))
    for trial, repeated_trial in zip(first_run, second_run, strict=True):
        assert trial.entries.tolist() == repeated_trial.entries.tolist()
        assert len(set(trial.entries // 7)) == 3 and len(set(trial.entries)) == len(trial.entries)
        assert trial.lsa.error_count == trial.linkage.error_count == 0
        assert trial.lsa.p_value == pytest.approx(3.0 ** -len(trial.entries))
    with pytest.raises(InputError, match="6 taxa"):
        run_trials(trees, make_taxonomy_by_tree(trees), 0, 6)


@pytest.mark.parametrize("settings", [{}, {"clusters": 5}, {"projection": 12}])
def test_truncated_eigendecomposition_gives_same_distances(settings, monkeypatch):
    products = subspace.compute_gram_matrix(simulate_trees(4, 0.05, 200, tree_count=5))
    expected = subspace.compute_local_distances(products, **settings)
    monkeypatch.setattr(subspace, "INITIAL_AXIS_COUNT", 2)
    monkeypatch.setattr(subspace, "MIN_LANCZOS_RATIO", 2)
    np.testing.assert_allclose(subspace.compute_local_distances(products, **settings), expected, atol=1e-4)
