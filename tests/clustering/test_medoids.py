import kmedoids
import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from taxoheat.clustering.medoids import run_faster_pam
from taxoheat.statistics.dense_rows import build_dense_rows


@pytest.mark.parametrize(("entry_count", "cluster_count"), [(5, 5), (40, 2), (200, 7), (700, 60)])
def test_faster_pam_matches_kmedoids_library(entry_count, cluster_count):
    square = simulate_dataset(entry_count, cluster_count)[0].distances.values
    medoids = np.random.default_rng(entry_count).choice(entry_count, cluster_count, replace=False)
    loss, labels = run_faster_pam(build_dense_rows(square, np.arange(entry_count), 1.0), medoids)
    expected = kmedoids.fasterpam(square.astype(float), medoids.copy(), n_cpu=1)
    assert loss == pytest.approx(expected.loss)
    np.testing.assert_array_equal(labels[:, None] == labels, expected.labels[:, None] == expected.labels)


def test_faster_pam_has_no_empty_cluster_for_identical_entries():
    loss, labels = run_faster_pam(
        build_dense_rows(np.zeros((6, 6), np.float32), np.arange(6), 1.0), np.array([4, 1, 2])
    )
    assert (loss, set(labels)) == (0, {0, 1, 2})
