from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, squareform
from sklearn import metrics
from sklearn.cluster import DBSCAN

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.clustering import METHODS, hierarchical
from taxoheat.clustering.agreement import compute_agreement
from taxoheat.clustering.linkage import LINKAGES, compute_linkage
from taxoheat.core.errors import InputError
from taxoheat.core.progress import ignore_progress
from taxoheat.model.clusters import COUNT
from taxoheat.workflows.clusters.clustering import ClusteringRequest, run_clustering


def to_partition(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in labels}


def compute_labels(dataset, **request):
    return run_clustering(dataset, dataset.entries.taxonomy, ClusteringRequest(**request), None, ignore_progress).labels


@pytest.mark.parametrize("method", LINKAGES)
@given(seed=st.integers(0, 9999), count=st.integers(1, 30), threshold=st.floats(0, 0.2))
def test_linkage_cuts_match_scipy(method, seed, count, threshold):
    matrix = simulate_dataset(30, seed)[0].distances
    expected = hierarchy.linkage(squareform(matrix.values), method)
    actual = compute_linkage(matrix.values, np.arange(30), matrix.far_distance, method)
    assert to_partition(actual.cut_into_clusters(count)) == to_partition(hierarchy.cut_tree(expected, count).ravel())
    assert to_partition(actual.cut_into_clusters(actual.count_clusters(threshold))) == to_partition(
        hierarchy.fcluster(expected, threshold, "distance")
    )


@pytest.mark.parametrize("threshold", [0.03, 0.055, 0.1, 0.0135])
def test_threshold_is_inclusive(threshold):
    dataset = make_linear_dataset([0, threshold, 1], [("a",)] * 3, ranks=["genus"])
    assert to_partition(compute_labels(dataset, threshold=threshold)) == {frozenset({0, 1}), frozenset({2})}


def test_unknown_pairs_do_not_change_clusters():
    values = make_linear_dataset([0, 1, 2, 50, 51, 52], [("a",)] * 6, ranks=["genus"]).distances.values.copy()
    for a, b in ((0, 2), (2, 3)):
        values[a, b] = values[b, a] = np.nan
    dataset = make_dataset(values, [("a",)] * 6, ["genus"])
    for method in LINKAGES:
        assert to_partition(compute_labels(dataset, method=method, threshold=3)) == {
            frozenset({0, 1, 2}),
            frozenset({3, 4, 5}),
        }


def test_far_pairs_exceed_any_threshold():
    dataset = make_dataset([[0, 1, np.inf], [1, 0, np.inf], [np.inf, np.inf, 0]], [("a",)] * 3, ["genus"])
    assert to_partition(compute_labels(dataset, threshold=99)) == {frozenset({0, 1}), frozenset({2})}


def test_jaccard_matches_pair_counts():
    dataset, _ = simulate_dataset(40, 3, unnamed=5)
    labels, codes = np.random.default_rng(0).integers(0, 4, 40), dataset.entries.taxonomy.codes[2]
    pairs = [(labels[a] == labels[b], codes[a] == codes[b]) for a, b in combinations(range(35), 2)]
    assert compute_agreement(labels, dataset.entries.taxonomy, 2).jaccard == pytest.approx(
        sum(map(all, pairs)) / sum(map(any, pairs))
    )


def test_compare_assigns_cluster_verdicts():
    taxonomy = make_linear_dataset(
        range(6), [(name,) for name in ("a", "a", "b", "b", "c", "")], ranks=["genus"]
    ).entries.taxonomy
    verdicts = [summary.verdict for summary in compute_agreement(np.array([0, 0, 1, 2, 2, 3]), taxonomy, 0).clusters]
    assert verdicts == ["whole taxon", "part of a taxon", "mixed", "unnamed"]


def simulate_blobs(sizes=(14, 10, 8), seed=0, scale=1.0):
    truth = np.repeat(range(len(sizes)), sizes)
    points = 20 * np.eye(4)[truth] + np.random.default_rng(seed).normal(size=(len(truth), 4))
    return make_dataset(scale * cdist(points, points), [(f"G{label}",) for label in truth], ["genus"]), truth


def cluster_dataset(dataset, earlier=None, **request):
    return run_clustering(dataset, dataset.entries.taxonomy, ClusteringRequest(**request), earlier)


@pytest.mark.parametrize("scale", [1e-4, 1e3])
@pytest.mark.parametrize("method", METHODS)
def test_method_recovers_blobs_at_any_scale(method, scale):
    dataset, truth = simulate_blobs(scale=scale)
    settings = {"dbscan": {"threshold": 5 * scale}, "aqbc": {"options": {"significance": 0.5}}}
    result = cluster_dataset(dataset, method=method, **settings.get(method, {}))
    assert to_partition(result.labels) == to_partition(truth)
    assert (result.height is None) == (method not in LINKAGES)


@pytest.mark.parametrize("method", METHODS)
def test_method_on_incomplete_subset_returns_full_dendrogram(method):
    dataset, _ = simulate_dataset(40, 1, unknown=0.05, far=0.02)
    entries = list(range(3, 40, 2))
    result = cluster_dataset(dataset, method=method, entries=entries)
    tree, shape = result.dendrogram, result.dendrogram.shape
    assert np.flatnonzero(result.labels >= 0).tolist() == entries
    assert sorted(tree.order) == list(range(40)) and sorted(tree.gaps) == list(range(39))
    assert (shape.heights[shape.children].max(axis=1) <= tree.heights).all()
    clades = {frozenset(tree.order[first : last + 1]) for first, last in zip(shape.first, shape.last, strict=True)}
    assert to_partition(result.labels) <= clades
    assert (np.diff(result.labels[tree.order[: len(entries)]]) >= 0).all()


@pytest.mark.parametrize("positions", [[0, 1], [0, 0], [0, 0, 0, 0], [0, 0, 5, 5, 5]])
@pytest.mark.parametrize("method", METHODS)
def test_method_handles_tiny_and_identical_inputs(method, positions, recwarn):
    dataset = make_linear_dataset(positions, [("",)] * len(positions), ranks=["genus"])
    for count in (None, 1, 99) if COUNT in METHODS[method].settings else (None,):
        result = cluster_dataset(dataset, method=method, count=count)
        assert sorted(set(result.labels)) == list(range(len(result.agreement.clusters)))
        assert count != 1 or not result.labels.any()
    assert not recwarn.list


@given(seed=st.integers(0, 9999), radius=st.floats(0.005, 0.06), core=st.integers(1, 5))
def test_dbscan_matches_scikit_learn(seed, radius, core):
    dataset, _ = simulate_dataset(30, seed)
    expected = DBSCAN(radius, min_samples=core, metric="precomputed").fit_predict(dataset.distances.values.copy())
    actual = compute_labels(dataset, method="dbscan", threshold=radius, options={"min_samples": core})
    assert to_partition(actual) == to_partition(np.where(expected < 0, 100 + np.arange(30), expected))


@given(seed=st.integers(0, 9999), threshold=st.floats(0, 0.2))
def test_greedy_matches_reference(seed, threshold):
    dataset, _ = simulate_dataset(25, seed, unknown=0.1)
    remaining, expected = list(range(25)), set()
    while remaining:
        members = frozenset(entry for entry in remaining if dataset.distances.values[remaining[0], entry] <= threshold)
        remaining, expected = [entry for entry in remaining if entry not in members], expected | {members}
    assert to_partition(compute_labels(dataset, method="greedy", threshold=threshold)) == expected


@given(seed=st.integers(0, 9999), count=st.integers(1, 25))
def test_greedy_reported_threshold_reproduces_clusters(seed, count):
    dataset, _ = simulate_dataset(25, seed)
    result = cluster_dataset(dataset, method="greedy", count=count)
    assert abs(len(result.agreement.clusters) - count) <= 1
    assert np.array_equal(result.labels, compute_labels(dataset, method="greedy", threshold=result.threshold))


@pytest.mark.parametrize("seed", range(4))
def test_k_medoids_matches_brute_force(seed):
    dataset, _ = simulate_dataset(14, seed)
    values = dataset.distances.values
    best = min(combinations(range(14), 3), key=lambda medoids: values[list(medoids)].min(axis=0).sum())
    assert to_partition(compute_labels(dataset, method="kmedoids", count=3)) == to_partition(
        values[list(best)].argmin(axis=0)
    )


def test_aqbc_fits_cluster_radii_and_excludes_background():
    rng = np.random.default_rng(0)
    clouds = [rng.normal(centre, spread, (60, 3)) for centre, spread in ((-3, 0.1), (3, 0.5))]
    points = np.concatenate([*clouds, rng.uniform(-10, 10, (30, 3))])
    dataset = make_dataset(cdist(points, points), [("",)] * 150, ["genus"])
    labels = compute_labels(dataset, method="aqbc")
    for cloud in (labels[:60], labels[60:120]):
        majority_label = np.bincount(cloud).argmax()
        assert (cloud == majority_label).sum() >= 54 and (labels == majority_label).sum() <= (
            cloud == majority_label
        ).sum() + 1


def test_gaussian_methods_outperform_k_means_on_unequal_variances():
    from scipy.stats import norm

    quantiles = norm.ppf(np.linspace(0.01, 0.99, 60))
    positions = np.concatenate([0.05 * quantiles, 5 + 1.7 * quantiles])
    dataset = make_linear_dataset(positions, [("tight",)] * 60 + [("wide",)] * 60, ranks=["genus"])
    k_means, mdbc, em = (cluster_dataset(dataset, method=name) for name in ("kmeans", "mdbc", "em"))
    sides = [positions[k_means.labels == label] for label in (0, 1)]
    densities = [len(side) * norm.pdf(positions, side.mean(), side.std()) for side in sides]
    assert to_partition(mdbc.labels) == to_partition(np.argmax(densities, axis=0))
    assert k_means.agreement.adjusted_rand < mdbc.agreement.adjusted_rand < em.agreement.adjusted_rand == 1


@given(seed=st.integers(0, 9999), count=st.integers(2, 20))
def test_scores_match_scikit_learn(seed, count):
    dataset, _ = simulate_dataset(30, seed)
    result = cluster_dataset(dataset, count=count, rank=1)
    expected = metrics.silhouette_samples(dataset.distances.values, result.labels, metric="precomputed")
    assert result.silhouettes == pytest.approx(expected, abs=1e-5)
    rand = metrics.adjusted_rand_score(dataset.entries.taxonomy.codes[1], result.labels)
    assert result.agreement.adjusted_rand == pytest.approx(rand)


def test_compare_reports_split_and_lumped_taxa():
    taxonomy = make_linear_dataset(range(8), [(name,) for name in "aabbcddz"], ranks=["genus"]).entries.taxonomy
    taxon_counts = compute_agreement(np.array([0, 0, 1, 2, 2, 3, 4, -1]), taxonomy, 0).taxon_counts
    verdicts = [(counts.taxon[0], counts.verdict) for counts in taxon_counts]
    assert verdicts == [("b", "split and lumped"), ("d", "split"), ("c", "lumped"), ("a", "recovered")]


@pytest.mark.parametrize("max_scored_count", [10, 2000])
def test_silhouette_selects_cluster_count_without_taxa(monkeypatch, max_scored_count):
    monkeypatch.setattr(hierarchical, "MAX_SCORED_ENTRY_COUNT", max_scored_count)
    dataset, truth = simulate_blobs((9, 7, 6, 5))
    unlabelled = make_dataset(dataset.distances.values, [("",)] * len(truth), ["group"])
    assert to_partition(compute_labels(unlabelled)) == to_partition(truth)


def test_edit_recomputes_only_agreement():
    dataset, _ = simulate_blobs()
    first = cluster_dataset(dataset, method="kmeans")
    edited = dataset.entries.taxonomy.with_lineages({0: ("G9",)})
    steps = []
    second = run_clustering(dataset, edited, first.request, first, lambda *step: steps.append(step))
    assert second.labels is first.labels and second.dendrogram is first.dendrogram and not steps
    assert second.agreement.adjusted_rand < first.agreement.adjusted_rand


def test_cached_result_requires_same_matrix_and_entries():
    dataset, other = simulate_dataset(30, 1)[0], simulate_dataset(30, 2)[0]
    first = cluster_dataset(dataset, count=4)
    assert cluster_dataset(dataset, first, count=6).dendrogram is first.dendrogram
    for data, request in ((other, {}), (dataset, {"entries": range(20)}), (dataset, {"dimensions": 1})):
        assert np.array_equal(
            cluster_dataset(data, first, count=4, **request).labels, cluster_dataset(data, count=4, **request).labels
        )


@pytest.mark.parametrize(
    ("request_fields", "message"),
    [
        ({"method": "guess"}, "no clustering method"),
        ({"method": "kmeans", "threshold": 1}, "threshold is not a setting"),
        ({"count": 0}, "at least 1"),
        ({"threshold": np.nan}, "at least 0"),
        ({"entries": [1]}, "two entries"),
        ({"method": "kmeans", "svd": True}, "needs sequences"),
    ],
)
def test_run_clustering_rejects_invalid_request(request_fields, message):
    with pytest.raises(InputError, match=message):
        cluster_dataset(simulate_blobs()[0], **request_fields)
