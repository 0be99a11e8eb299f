import numpy as np
import pytest
from sklearn.metrics import f1_score

from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.statistics.separation import compute_separation


@pytest.mark.parametrize("seed", range(3))
def test_cutoff_maximises_pairwise_f_measure(seed):
    dataset, _ = simulate_dataset(40, seed, misfiled=3, unnamed=3, unknown=0.05, far=0.05, noise=0.6)
    codes = dataset.entries.taxonomy.codes[-1]
    rows, columns = np.triu_indices(40, 1)
    distances = dataset.distances.values[rows, columns]
    known = ~np.isnan(distances) & (codes[rows] >= 0) & (codes[columns] >= 0)
    distances, same = distances[known], (codes[rows] == codes[columns])[known]
    result = compute_separation(dataset.distances, codes)
    best = result.best_cutoff
    assert (result.within.sum(), result.between.sum()) == (same.sum(), (~same).sum())
    assert best.score == pytest.approx(f1_score(same, distances <= best.distance))
    highest = max(2 * (same & (distances <= cut)).sum() / (same.sum() + (distances <= cut).sum()) for cut in distances)
    assert best.score == pytest.approx(highest, abs=0.01)
    assert best.false_positive_count == (~same & (distances <= best.distance)).sum()


def test_cutoff_is_midpoint_of_gap():
    dataset = make_linear_dataset([0, 0.01, 0.06, 0.07], [("o", "f", genus) for genus in "aabb"])
    best = compute_separation(dataset.distances, dataset.entries.taxonomy.codes[-1]).best_cutoff
    assert (best.distance, best.score) == pytest.approx((0.03, 1), abs=2e-4)
    subset_result = compute_separation(
        dataset.distances, dataset.entries.taxonomy.codes[-1], np.array([False, False, False, True])
    )
    assert (subset_result.within.sum(), subset_result.between.sum()) == (1, 2)
    assert compute_separation(dataset.distances, dataset.entries.taxonomy.codes[0]).best_cutoff is None
