import numpy as np
import pytest

from simulated_datasets import simulate_dataset
from taxoheat.core.progress import ignore_progress
from taxoheat.model.distances import DistanceMatrix
from taxoheat.neighbours.graph import get_neighbour_graph
from taxoheat.neighbours.nearest import LIST_LENGTH, find_neighbours


@pytest.mark.parametrize("unknown", [0, 0.9])
@pytest.mark.parametrize("decimals", [1, 2, 6])
def test_cached_lists_give_same_neighbours_as_search(decimals, unknown):
    source = simulate_dataset(120, decimals, unknown=unknown, far=0.05)[0].distances
    matrix, rng = DistanceMatrix(source.ids, source.values.round(decimals)), np.random.default_rng(0)
    for size in (120, 110, 30, 1, 0):
        entries, shuffled = rng.permutation(120)[: 60 + size], rng.permutation(120)[:size]
        for candidates in (shuffled, np.sort(shuffled)):
            for k in (1, 16, LIST_LENGTH):
                np.testing.assert_array_equal(
                    find_neighbours(matrix, entries, k, candidates), matrix.find_nearest(entries, k, candidates)
                )


def test_lookup_after_graph_reads_no_distances(monkeypatch):
    matrix, entries = simulate_dataset(120, 0)[0].distances, np.arange(120)
    expected = matrix.find_nearest(entries, 5, entries[3:])
    get_neighbour_graph(matrix, ignore_progress)
    monkeypatch.setattr(DistanceMatrix, "get_block", None)
    np.testing.assert_array_equal(find_neighbours(matrix, entries, 5, entries[3:]), expected)
