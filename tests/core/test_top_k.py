import numpy as np
import pytest

from taxoheat.core.top_k import create_top_k, update_top_k


@pytest.mark.parametrize("ties_by_index", [False, True])
@pytest.mark.parametrize("k", [1, 5, 120])
def test_top_k_matches_sorted_rows(k, ties_by_index):
    rng = np.random.default_rng(k)
    values = rng.choice([0, 0.1, 0.2, 0.3, np.inf, np.nan], (100, 100))
    entries, candidates = np.arange(100), rng.permutation(100)
    neighbours, distances = create_top_k(100, k, np.float64)
    for columns in np.split(candidates, [7, 80]):
        update_top_k(values.take(columns, axis=1), entries, entries, columns, neighbours, distances, ties_by_index)
    for entry, row in enumerate(values):
        known = [other for other in (entries if ties_by_index else candidates) if other != entry and row[other] >= 0]
        expected = sorted(known, key=row.__getitem__)[:k]
        assert neighbours[entry].tolist() == expected + [-1] * (k - len(expected))
        np.testing.assert_array_equal(distances[entry], np.append(row, np.nan)[neighbours[entry]])
