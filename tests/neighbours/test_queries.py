import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from taxoheat.neighbours.queries import find_kth_distances


@pytest.mark.parametrize("k", [1, 2, 7, 50, 79])
def test_kth_nearest_matches_sorted_row(k):
    values = simulate_dataset(120, k, unknown=0.3, far=0.2)[0].distances.values.round(2)
    entries = np.random.default_rng(k).permutation(120)[:80]
    expected = np.sort(values[np.ix_(entries, entries)], axis=1)[:, k]
    np.testing.assert_array_equal(find_kth_distances(values, entries, k), expected)
