import numpy as np

from taxoheat.core.progress import ignore_progress
from taxoheat.neighbours.inverted_file import search_inverted_file


def test_probing_all_cells_gives_exact_neighbours():
    points = np.random.default_rng(0).integers(30, size=(300, 2))
    values = np.abs(points[:, None] - points).sum(axis=2).astype(float)
    queries, candidates = np.arange(0, 300, 7), np.arange(0, 280, 2)
    actual = search_inverted_file(
        lambda rows, columns: values[np.ix_(rows, columns)],
        queries,
        candidates,
        6,
        ignore_progress,
        centres=candidates[::10],
        probe_count=14,
        ties_by_index=True,
    )
    np.fill_diagonal(values, np.inf)
    expected = candidates[values[np.ix_(queries, candidates)].argsort(axis=1, kind="stable")[:, :6]]
    np.testing.assert_array_equal(actual, expected)
