from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import simulate_dataset
from taxoheat.ordering import entry_order
from taxoheat.ordering.margin_dendrogram import build_margin_dendrogram


@given(seed=st.integers(0, 9999))
def test_margin_tree_matches_reference(seed):
    dataset, _ = simulate_dataset(25, seed, misfiled=4)
    values, paths = dataset.distances.values, dataset.entries.taxonomy.paths
    order = entry_order.compute_nested_order(dataset.distances, dataset.entries.taxonomy, dataset.entries.table_order)
    parts, levels, expected = [[entry] for entry in order], [0.0] * 25, []
    while len(parts) > 1:
        _, mean, index = min(
            (sum(paths[a[-1]][:r] != paths[b[0]][:r] for r in (1, 2, 3)), values[np.ix_(a, b)].mean(dtype=float), index)
            for index, (a, b) in enumerate(pairwise(parts))
        )
        parts[index : index + 2], levels[index : index + 2] = (
            [parts[index] + parts[index + 1]],
            [max(mean, *levels[index : index + 2])],
        )
        expected.append((parts[index], pytest.approx(levels[index])))
    shape = build_margin_dendrogram(dataset.distances, dataset.entries.taxonomy, order).shape
    assert [(list(order[shape.first[n] : shape.last[n] + 1]), shape.heights[n]) for n in range(25, 49)] == expected


@pytest.mark.parametrize("max_group_count", [1, 5, 1024])
def test_margin_tree_is_independent_of_group_limit_and_cache(max_group_count, monkeypatch):
    dataset = simulate_dataset(90, 4, misfiled=5, unknown=0.1, far=0.05)[0]
    edited = dataset.entries.taxonomy.with_lineages(
        {7: dataset.entries.taxonomy.lineages[50], 8: ("New", "New", "New")}
    )
    order = np.argsort(edited.node_codes[-1], kind="stable")
    monkeypatch.setattr("taxoheat.ordering.margin_dendrogram.MAX_SUMMED_GROUP_COUNT", max_group_count)
    build_margin_dendrogram(
        dataset.distances, dataset.entries.taxonomy, np.argsort(dataset.entries.taxonomy.node_codes[-1], kind="stable")
    )
    tree = build_margin_dendrogram(dataset.distances, edited, order)
    values = np.minimum(dataset.distances.values[np.ix_(order, order)], dataset.distances.far_distance).astype(float)
    levels = np.count_nonzero(np.diff(edited.node_codes[:, order]), axis=0)
    edges = list(range(91))
    for gap in tree.gaps:
        blocks = {b - 1: values[a:b, b:c] for a, b, c in zip(edges, edges[1:], edges[2:], strict=False)}
        means = {
            index: np.nanmean(block) if (block >= 0).any() else dataset.distances.far_distance
            for index, block in blocks.items()
        }
        assert gap == min(means, key=lambda index: (levels[index], means[index], index))
        edges.remove(gap + 1)
