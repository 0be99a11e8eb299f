from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from simulated_datasets import simulate_dataset
from taxoheat.clustering import linkage
from taxoheat.core.progress import Cancelled
from taxoheat.statistics.dense_rows import build_dense_rows, fetch_row

seeds = st.integers(0, 10**6)


def list_merges(tree):
    """Return the left entries, right entries and height of each merge in `tree`."""
    first, last = tree.shape.first, tree.shape.last
    sides = ([tree.order[first[node] : last[node] + 1] for node in pair] for pair in tree.shape.children)
    return [(*pair, height) for pair, height in zip(sides, tree.heights, strict=True)]


def compute_cophenetic_matrix(tree):
    heights = np.zeros((len(tree), len(tree)))
    for left, right, height in list_merges(tree):
        heights[np.ix_(left, right)] = heights[np.ix_(right, left)] = height
    return heights


def compute_scipy_cophenetic_matrix(values, method="average"):
    return squareform(hierarchy.cophenet(hierarchy.linkage(squareform(values), method)))


@pytest.mark.parametrize("method", linkage.LINKAGES)
@pytest.mark.parametrize("cached_row_count", [2, 128])
def test_linkage_matches_scipy_for_any_row_cache_size(monkeypatch, method, cached_row_count):
    monkeypatch.setattr(linkage, "CACHED_ROW_COUNT", cached_row_count)
    monkeypatch.setattr(linkage, "CELLS_PER_CALL", 5000)
    matrix = simulate_dataset(700, 3)[0].distances
    tree = linkage.compute_linkage(
        matrix.values, np.random.default_rng(0).permutation(700), matrix.far_distance, method
    )
    np.testing.assert_allclose(
        compute_cophenetic_matrix(tree), compute_scipy_cophenetic_matrix(matrix.values, method), rtol=1e-12
    )


@given(st.integers(2, 14), seeds, st.sampled_from([("average", np.mean), ("complete", np.max), ("single", np.min)]))
def test_linkage_merges_nearest_pair_with_ties(count, seed, rule):
    values = squareform(np.random.default_rng(seed).integers(0, 4, count * (count - 1) // 2).astype(float))
    with patch.object(linkage, "CACHED_ROW_COUNT", 3):
        tree = linkage.compute_linkage(values.astype(np.float32), np.arange(count), 5.0, rule[0])
    labels = np.arange(count)
    for left, right, height in list_merges(tree):
        gaps = [rule[1](values[np.ix_(labels == a, labels == b)]) for a in set(labels) for b in set(labels) if a < b]
        assert height == rule[1](values[np.ix_(left, right)]) == min(gaps)
        labels[right] = labels[left[0]]


@given(seeds)
def test_linkage_supports_binarisation_and_clade_constraints(seed):
    matrix, all_entries = simulate_dataset(20, seed)[0].distances, np.arange(20)
    values, clades = matrix.values.astype(float), np.random.default_rng(seed).integers(0, 3, 20)
    binary = linkage.compute_linkage(matrix.values, all_entries, matrix.far_distance, binarise_at=0.05)
    np.testing.assert_allclose(
        compute_cophenetic_matrix(binary),
        compute_scipy_cophenetic_matrix((values > 0.05) + values * 1e-9 / matrix.far_distance),
        rtol=1e-13,
    )
    constrained = linkage.compute_linkage(matrix.values, all_entries, matrix.far_distance, clades=clades)
    assert np.count_nonzero(np.diff(clades[constrained.order])) == len(set(clades)) - 1
    for clade in set(clades):
        if (inside := clades == clade).sum() > 1:
            np.testing.assert_allclose(
                compute_cophenetic_matrix(constrained)[np.ix_(inside, inside)],
                compute_scipy_cophenetic_matrix(values[np.ix_(inside, inside)]),
            )


@pytest.mark.parametrize(("count", "unknown"), [(12, 0.0), (12, 0.7), (300, 0.3)])
def test_unknown_distances_are_imputed_via_nearest_neighbours(count, unknown):
    matrix = simulate_dataset(count + 5, 1, unknown=unknown, far=0.05)[0].distances
    entries = np.random.default_rng(0).permutation(count + 5)[:count]
    known = matrix.values[np.ix_(entries, entries)]
    capped, neighbours = np.fmin(known, matrix.far_distance), np.argsort(known, axis=1)[:, :17]
    imputed = np.maximum(np.take_along_axis(capped, neighbours, 1)[..., None], capped[neighbours]).min(1)
    rows = build_dense_rows(matrix.values, entries, matrix.far_distance)
    actual = [fetch_row(rows, index, np.empty(count, np.float32)) for index in range(count)]
    np.testing.assert_array_equal(actual, np.where(np.isnan(known), np.minimum(imputed, imputed.T), capped))


def test_linkage_stops_on_cancellation(monkeypatch):
    def cancel_at_midpoint(step, done):
        if step == "Clustering" and done > 0.5:
            raise Cancelled

    monkeypatch.setattr(linkage, "CELLS_PER_CALL", 100)
    with pytest.raises(Cancelled):
        linkage.compute_linkage(
            simulate_dataset(50)[0].distances.values, np.arange(50), 1.0, progress=cancel_at_midpoint
        )
