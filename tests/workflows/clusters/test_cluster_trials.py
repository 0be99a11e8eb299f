from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.clustering import METHODS
from taxoheat.core.errors import InputError
from taxoheat.core.progress import ignore_progress
from taxoheat.curation import cluster_taxa, edits
from taxoheat.model.sequences import Sequences
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters import cluster_trials
from taxoheat.workflows.clusters.clustering import FULL_RANK, ClusteringRequest, compute_coordinates, run_clustering
from taxoheat.workflows.lookup import resolve_entries


def get_members(dataset, name):
    return resolve_entries(dataset.entries.taxonomy, dataset.ids, name)


def run_kdc_search(dataset, positive, negative=()):
    return cluster_trials.run_kdc_search(dataset, dataset.entries.taxonomy, ClusteringRequest(), positive, negative)


def apply_row(dataset, row):
    return run_clustering(dataset, dataset.entries.taxonomy, row.build_request())


def test_trial_reports_control_outcomes():
    names = ["A"] * 3 + ["B"] * 3 + ["C"] * 4 + ["N"] * 2
    points = np.random.default_rng(0).normal(size=(12, 3)) + 9 * np.eye(3)[[0] * 3 + [1] * 3 + [2] * 6]
    dataset = make_dataset(cdist(points, points), [("All", name) for name in names], ["family", "genus"])
    rows = run_kdc_search(dataset, ["A", "B"], ["N"])
    trials = [row.trial for row in rows]
    for row in rows:
        trial, result = row.trial, apply_row(dataset, row)
        assert [name not in row.failed_controls for name in "ABN"] == list(trial.satisfied)
        cluster_names = [[names[entry] for entry in summary.entries] for summary in result.agreement.clusters]
        is_separate = all(set(member_names) == {"N"} for member_names in cluster_names if "N" in member_names)
        assert trial.satisfied == (["A"] * 3 in cluster_names, ["B"] * 3 in cluster_names, is_separate)
        assert (trial.cluster_count, trial.quality) == (len(cluster_names), result.agreement.quality)
        assert trial.distance == pytest.approx(result.threshold)
    assert len({trial.satisfied for trial in trials}) > 2
    keys = [(sum(trial.satisfied), trial.quality.median) for trial in trials]
    assert keys == sorted(keys, reverse=True)


def test_search_recurses_when_outliers_exhaust_counts():
    # Steps of 2 try only even cluster counts, and the control forms its own cluster only at 3.
    positions = [1000, *np.linspace(0, 1, 24), *np.linspace(10, 10.01, 25)]
    names = ["Remote"] + ["Wanted"] * 24 + ["Near"] * 25
    dataset = make_linear_dataset(
        positions, [("Out" if name == "Remote" else "In", name) for name in names], ranks=["order", "genus"]
    )
    rows = run_kdc_search(dataset, ["Wanted"])
    best, *others = (row.trial for row in rows)
    assert (best.is_passing, best.round, best.entries.tolist()) == (True, 2, list(range(1, 50)))
    assert not any(trial.is_passing for trial in others if trial.round == 1)
    assert apply_row(dataset, rows[0]).labels[0] == -1


@pytest.mark.parametrize(
    ("positive", "negative", "message"),
    [
        ([], [], "needs a positive"),
        (["P"], ["Y"], "share no entry"),
        (["X"], [], "several taxa"),
        (["Z"], [], "no taxon or entry 'Z'"),
    ],
)
def test_search_rejects_invalid_controls(positive, negative, message):
    dataset = make_linear_dataset(range(3), [("P", "X"), ("P", "Y"), ("Q", "X")], ranks=["family", "genus"])
    with pytest.raises(InputError, match=message):
        run_kdc_search(dataset, positive, negative)
    assert (get_members(dataset, "q; x").tolist(), get_members(dataset, "e00001,e00000").tolist()) == ([2], [0, 1])


def test_compare_methods_matches_individual_runs():
    dataset, _ = simulate_dataset(24, 2)
    results = cluster_trials.compare_methods(
        dataset, dataset.entries.taxonomy, ClusteringRequest(count=4, dimensions=2)
    )
    requests = [(result.request.method, result.request.dimensions) for result in results]
    assert requests == [(name, svd_rank) for name in METHODS for svd_rank in (2, FULL_RANK)]
    for result in results:
        assert np.array_equal(result.labels, run_clustering(dataset, dataset.entries.taxonomy, result.request).labels)


def test_subset_svd_uses_only_subset():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("EFILP"), 80)) for _ in range(8)]
    dataset = simulate_dataset(8)[0]
    dataset = dataset.with_marker(
        replace(dataset.marker, sequences=Sequences(dataset.ids, tuple(text.encode() for text in texts)))
    )
    kmers = [[text[start : start + 3] for start in range(78)] for text in texts[2:7]]
    counts = [
        [sequence_kmers.count(kmer) for sequence_kmers in kmers]
        for kmer in sorted({kmer for sequence_kmers in kmers for kmer in sequence_kmers})
    ]
    _, values, vectors = np.linalg.svd(counts)
    points = compute_coordinates(dataset, True, 2, ignore_progress, np.arange(2, 7))
    assert np.abs(points) == pytest.approx(np.abs(values[:2] * vectors[:2].T))


def build_clustered_project(lineages, ranks):
    project = OpenProject(make_linear_dataset([0, 1, 2, 50, 51, 52], lineages, ranks=ranks))
    project.cluster_entries(ClusteringRequest(count=2))
    return project


def test_clusters_become_taxa_in_one_edit():
    project = build_clustered_project([("",)] * 6, ["group"])
    edits.set_excluded(project, [5])
    cluster_taxa.create_cluster_taxa(project, project.clustering.agreement.clusters, 0, "OTU")
    assert project.curation.taxonomy.paths == (("OTU 1",),) * 3 + (("OTU 2",),) * 2 + (("",),)
    assert project.clustering.agreement.adjusted_rand == 1
    project.undo()
    assert project.curation.taxonomy.paths == (("",),) * 6 and project.curation.excluded[5]


@pytest.mark.parametrize(
    ("names", "rename", "expected"),
    [
        ("AA?A??", False, {("A",): [2, 4, 5]}),
        ("AA?A??", True, {("A",): [2], ("OTU 2",): [3, 4, 5]}),
        ("AB?CCC", False, {}),
        ("AB?CCC", True, {("OTU 1",): [0, 1, 2]}),
    ],
)
def test_cluster_inherits_its_unique_name(names, rename, expected):
    project = build_clustered_project([(name,) for name in names], ["species"])
    assert (
        cluster_taxa.plan_cluster_taxa(project.curation, project.clustering.agreement.clusters, 0, "OTU", rename)
        == expected
    )


def test_existing_names_are_preserved_and_new_names_are_unique():
    lineages = [("F", "Cluster 2"), ("F", ""), ("F", ""), ("G", ""), ("", ""), ("", "")]
    project = build_clustered_project(lineages, ["family", "genus"])
    clusters = project.clustering.agreement.clusters
    expected = {("F", "Cluster 2"): [1, 2], ("G", "Cluster 2.2"): [3, 4, 5]}
    assert cluster_taxa.plan_cluster_taxa(project.curation, clusters, 1, "Cluster", False) == expected
    assert cluster_taxa.plan_cluster_taxa(project.curation, clusters, 1, "Cluster", True) == expected
    with pytest.raises(InputError, match="placeholder"):
        cluster_taxa.create_cluster_taxa(project, clusters, 1, "uncultured")
