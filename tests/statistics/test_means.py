import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_dataset, simulate_dataset
from taxoheat.ordering import entry_order
from taxoheat.statistics.means import compute_medioid_matrix


@given(seed=st.integers(0, 9999))
def test_medioid_matrix_equals_mean_of_column_means(seed):
    dataset, _ = simulate_dataset(40, seed)
    groups = entry_order.group_in_input_order(dataset.entries.taxonomy, 2, dataset.entries.table_order)
    by_entry = np.array([dataset.distances.values[group].mean(axis=0) for group in groups])
    expected = np.array([by_entry.T[group].mean(axis=0) for group in groups])
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(compute_medioid_matrix(dataset.distances, groups), expected, rtol=1e-5)


def test_medioid_matrix_skips_unknown_and_counts_far_pairs():
    values = [[0, 1, 4, np.nan], [1, 0, np.inf, np.nan], [4, np.inf, 0, 2], [np.nan, np.nan, 2, 0]]
    matrix = make_dataset(values, [("a",)] * 4, ["genus"]).distances
    assert compute_medioid_matrix(matrix, [np.array([0, 1]), np.array([2, 3])])[0, 1] == (4 + 5) / 2
