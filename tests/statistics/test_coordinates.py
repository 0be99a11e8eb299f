import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

from simulated_datasets import make_matrix, simulate_dataset
from taxoheat.statistics import coordinates
from taxoheat.statistics.coordinates import compute_principal_coordinates


@pytest.mark.parametrize("seed", range(3))
def test_euclidean_coordinates_match_pca(seed):
    points = np.random.default_rng(seed).normal(size=(50, 4)) * (8, 4, 2, 1)
    embedding, variance_fractions = compute_principal_coordinates(make_matrix(cdist(points, points)), np.arange(50), 2)
    pca = PCA(2).fit(points)
    assert np.abs(embedding) == pytest.approx(np.abs(pca.transform(points)), abs=1e-3)
    assert variance_fractions == pytest.approx(pca.explained_variance_ratio_, abs=1e-4)


def test_landmarks_embed_subset_exactly(monkeypatch):
    monkeypatch.setattr(coordinates, "LANDMARK_COUNT", 12)
    points, entries = np.random.default_rng(0).normal(size=(80, 3)), np.arange(79, 0, -2)
    embedding, variance_fractions = compute_principal_coordinates(make_matrix(cdist(points, points)), entries, 5)
    assert pdist(embedding) == pytest.approx(pdist(points[entries]), abs=1e-3)
    assert variance_fractions[3:].tolist() == [0, 0]


def test_coordinates_are_robust_to_unknown_distances():
    complete, incomplete = (simulate_dataset(120, 1, unknown=fraction)[0].distances for fraction in (0, 0.05))
    first, second = (
        pdist(compute_principal_coordinates(matrix, np.arange(120), 2)[0]) for matrix in (complete, incomplete)
    )
    assert np.corrcoef(first, second)[0, 1] > 0.97


def test_identical_entries_map_to_origin():
    embedding, variance_fractions = compute_principal_coordinates(make_matrix(np.zeros((3, 3))), np.arange(3), 2)
    assert not embedding.any() and not variance_fractions.any()
