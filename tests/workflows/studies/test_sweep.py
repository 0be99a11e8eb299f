import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix, silhouette_score

from simulated_sequences import make_sequences, simulate_gene_family
from taxoheat.core.errors import InputError
from taxoheat.distances.measures import compute_distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workflows.studies.sweep import run_sweep

READS, GENES = simulate_gene_family()
DATA, LABELS = make_sequences(READS), (Taxonomy(["gene"], ([gene] for gene in GENES)), 0)


def test_sweep_scores_match_scikit_learn():
    grid = {"weights": (0, 0.1, 0.3), "radii": (0.02, 0.1, 0.3)}
    for point, unlabelled in zip(run_sweep(DATA, LABELS, **grid).points, run_sweep(DATA, **grid).points, strict=True):
        values = compute_distances("hybrid", DATA, {"weight": point.weight}).values
        labels = DBSCAN(point.radius, min_samples=2, metric="precomputed").fit_predict(values)
        labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
        pairs = pair_confusion_matrix(GENES, labels)
        assert adjusted_rand_score(labels, point.labels) == 1
        assert point.score == pytest.approx(pairs[1, 1] / (pairs.sum() - pairs[0, 0]))
        assert unlabelled.score == pytest.approx(silhouette_score(values, labels, metric="precomputed"), abs=1e-5)


def test_gred_separates_genes_that_d2_merges():
    result = run_sweep(DATA, LABELS)
    assert max(point.score for point in result.points if point.weight == 0) == pytest.approx(4 * 28 / (276 + 28))
    assert result.best_point.score == 1


def test_sweep_accepts_entry_subset():
    assert (
        run_sweep(DATA, LABELS, entries=np.arange(8, 32)).best_point.labels.tolist()
        == np.repeat([-1, 0, 1, 2], 8).tolist()
    )


def test_sweep_rejects_uninformative_labels():
    with pytest.raises(InputError, match="cannot score"):
        run_sweep(DATA, LABELS, entries=np.arange(8))
