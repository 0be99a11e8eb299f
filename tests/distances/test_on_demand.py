"""Tests of analyses on on-demand distances: exact results for small datasets, close ones from far fewer pairs for large
datasets.
"""

import numpy as np
import pytest

from counting_distances import CountingDistances, with_counting_distances
from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.core.arrays import split_runs
from taxoheat.core.errors import InputError
from taxoheat.finders import nearest_taxon
from taxoheat.finders.soscc.screens import Screens, find_screened_entries
from taxoheat.model.distances import DistanceView
from taxoheat.ordering import entry_order, raster
from taxoheat.ordering.margin_dendrogram import build_margin_dendrogram
from taxoheat.phylo import methods
from taxoheat.statistics.coordinates import compute_principal_coordinates
from taxoheat.statistics.means import compute_medioid_matrix
from taxoheat.statistics.separation import compute_separation
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.trees import build_tree
from taxoheat.workflows.clusters.clustering import ClusteringRequest

ORDERS = [entry_order.compute_listed_order, entry_order.compute_nested_order, entry_order.compute_free_order]


@pytest.fixture(scope="module")
def small_dataset():
    return simulate_dataset(90, 3, misfiled=4, unnamed=5, unknown=0.05, far=0.02)[0]


@pytest.fixture(scope="module")
def large_dataset():
    return simulate_dataset(3000, 1, misfiled=10)[0]


@pytest.mark.parametrize("compute_order", ORDERS)
def test_small_dataset_order_and_dendrogram_match_dense(small_dataset, compute_order):
    matrix, taxonomy, listed = (
        small_dataset.distances,
        small_dataset.entries.taxonomy,
        small_dataset.entries.table_order,
    )
    order = compute_order(matrix, taxonomy, listed)
    assert np.array_equal(compute_order(CountingDistances(matrix), taxonomy, listed), order)
    expected, tree = (
        build_margin_dendrogram(source, taxonomy, order) for source in (matrix, CountingDistances(matrix))
    )
    assert np.array_equal(tree.gaps, expected.gaps)
    assert tree.heights == pytest.approx(expected.heights)


def test_small_dataset_analyses_match_dense(small_dataset):
    matrix, taxonomy, entries = small_dataset.distances, small_dataset.entries.taxonomy, np.arange(len(small_dataset))
    analyses = [
        lambda source: raster.sample_pixels(source, entries[5:], entries, 20, 31),
        lambda source: raster.pool_pixels(source, entries[5:], entries, 20, 31),
        lambda source: compute_separation(source, taxonomy.codes[2]).within,
        lambda source: compute_separation(source, taxonomy.codes[2], entries % 3 == 0).between,
        lambda source: compute_principal_coordinates(source, entries, 2)[0],
        lambda source: methods.build_phylogeny(source, "nj").lengths,
        lambda source: [
            f.confidence for f in nearest_taxon.classify_unnamed(source, taxonomy, 2, "mean", entries < 0).findings
        ],
    ]
    for analysis in analyses:
        np.testing.assert_allclose(analysis(CountingDistances(matrix)), analysis(matrix), rtol=1e-5)
    screens = Screens(max_distance=float(np.nanmedian(matrix.values)))
    assert (
        find_screened_entries(with_counting_distances(small_dataset), screens).tolist()
        == find_screened_entries(small_dataset, screens).tolist()
        != []
    )


def test_large_unnamed_dataset_is_ordered_by_landmarks(large_dataset):
    distances, entries = CountingDistances(large_dataset.distances), np.arange(len(large_dataset))
    (order,) = entry_order.order_within_groups(distances, [entries])
    (exact,) = entry_order.order_within_groups(large_dataset.distances, [entries])
    assert sorted(order) == sorted(entries)
    assert distances.requested_pair_count < len(large_dataset) ** 2 / 8
    steps, exact_steps = (
        large_dataset.distances.get_pairs(permutation[1:], permutation[:-1]).mean() for permutation in (order, exact)
    )
    assert steps < 1.1 * exact_steps


def test_landmark_order_handles_identical_entries_and_many_taxa(monkeypatch):
    monkeypatch.setattr(entry_order, "MAX_CLUSTERED_COUNT", 20)
    monkeypatch.setattr(entry_order, "LANDMARK_COUNT", 8)
    positions = [5] * 60 + [0, 9] * 20
    distances = CountingDistances(make_linear_dataset(positions, [("a",)] * 100, ranks=["genus"]).distances)
    order = np.concatenate(entry_order.order_by_medioids(distances, list(np.arange(100)[:, None])))
    assert sorted(order) == list(range(100))
    assert np.count_nonzero(np.diff(np.array(positions)[order])) == 2


def test_sampled_dendrogram_approximates_taxon_heights(large_dataset):
    distances, taxonomy = CountingDistances(large_dataset.distances), large_dataset.entries.taxonomy
    order = entry_order.compute_nested_order(large_dataset.distances, taxonomy, large_dataset.entries.table_order)
    shape = build_margin_dendrogram(distances, taxonomy, order).shape
    exact = build_margin_dendrogram(large_dataset.distances, taxonomy, order).shape
    assert distances.requested_pair_count < 40 * len(large_dataset)
    assert (shape.heights[shape.children] <= shape.heights[len(large_dataset) :, None]).all()
    heights, exact_heights = (
        dict(zip(zip(tree_shape.first, tree_shape.last, strict=True), tree_shape.heights, strict=True))
        for tree_shape in (shape, exact)
    )
    taxa = [run for blocks in taxonomy.node_codes for run in split_runs(np.arange(len(order)), blocks[order])]
    errors = [abs(heights[run[0], run[-1]] / exact_heights[run[0], run[-1]] - 1) for run in taxa if len(run) > 1]
    assert np.median(errors) < 0.05
    assert max(errors) < 0.35


def test_sampled_means_and_counts_approximate_exact_values(large_dataset, monkeypatch):
    monkeypatch.setattr("taxoheat.statistics.separation.MAX_PAIR_COUNT", 1_000_000)
    distances, codes = CountingDistances(large_dataset.distances), large_dataset.entries.taxonomy.codes[2]
    groups = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    assert compute_medioid_matrix(distances, groups) == pytest.approx(
        compute_medioid_matrix(large_dataset.distances, groups), rel=0.1
    )
    estimate, exact = compute_separation(distances, codes), compute_separation(large_dataset.distances, codes)
    assert (estimate.is_estimate, exact.is_estimate) == (True, False)
    assert estimate.within.sum() == pytest.approx(exact.within.sum(), rel=0.1)
    assert estimate.best_cutoff.distance == pytest.approx(exact.best_cutoff.distance, rel=0.1)


def test_pooling_measures_bounded_sample(large_dataset, monkeypatch):
    monkeypatch.setattr(raster, "MAX_POOLED_LINE_COUNT", 600)
    distances, order = (
        CountingDistances(large_dataset.distances),
        np.argsort(large_dataset.entries.taxonomy.codes[2], kind="stable"),
    )
    image, exact = (
        raster.pool_pixels(source, order, order, 200, 150) for source in (distances, large_dataset.distances)
    )
    assert distances.requested_pair_count == 600**2
    assert np.corrcoef(image.ravel(), exact.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("compute_order", ORDERS)
def test_entries_missing_from_marker_sort_last_in_taxon(small_dataset, compute_order):
    taxonomy, rows = small_dataset.entries.taxonomy, np.where(np.arange(90) % 3 == 0, np.arange(90), -1)
    distances = DistanceView(small_dataset.ids, small_dataset.distances, rows)
    order = compute_order(distances, taxonomy, small_dataset.entries.table_order)
    assert sorted(order) == list(range(90))
    for run in split_runs(order, taxonomy.node_codes[-1]):
        assert len(run) < 3 or (np.diff((rows[run] < 0).astype(int)) >= 0).all()
    assert np.median(build_margin_dendrogram(distances, taxonomy, order).heights) < distances.far_distance / 2


def test_oversized_tree_error_suggests_subset(small_dataset):
    huge = DistanceView(tuple(map(str, range(900_000))), small_dataset.distances, np.zeros(900_000, np.intp))
    with pytest.raises(InputError, match=r"Neighbour joining .* 900,000 entries .* one taxon or on a selection"):
        methods.build_phylogeny(huge, "nj")


def test_soscc_on_taxon_matches_soscc_on_subset():
    dataset = simulate_dataset(160, 2, misfiled=30)[0]
    taxonomy = dataset.entries.taxonomy
    members = taxonomy.get_members(taxonomy.paths[100][:1])
    ids = tuple(dataset.ids[entry] for entry in members)
    subset = make_dataset(
        dataset.distances.get_block(members, members), [taxonomy.lineages[entry] for entry in members], ids=ids
    )
    whole, part = OpenProject(with_counting_distances(dataset)), OpenProject(subset)
    whole.run_finders("soscc", {"ids": ids})
    part.run_finders("soscc")
    assert (
        [(f.entry, f.proposed, f.outside_neighbour.entry) for f in whole.findings]
        == [(members[f.entry], f.proposed, members[f.outside_neighbour.entry]) for f in part.findings]
        != []
    )
    for project in (whole, part):
        project.order_entries("soscc-medioids")
    assert np.array_equal(whole.ordering.order[: len(members)], members[part.ordering.order])
    assert sorted(whole.ordering.order) == list(range(160))


def test_selection_tree_and_clusters_match_dense(small_dataset):
    selection, results = list(range(10, 70, 2)), []
    for dataset in (small_dataset, with_counting_distances(small_dataset)):
        project = OpenProject(dataset)
        build_tree(project, "upgma", selection)
        project.cluster_entries(ClusteringRequest(count=4, entries=selection))
        assert sorted(project.tree.get_members(0)) == selection
        results.append((project.tree.dendrogram.order.tolist(), project.clustering.labels.tolist()))
    assert results[0] == results[1]
