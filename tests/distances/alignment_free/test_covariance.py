from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmented_genomes import simulate_segmented_genomes
from simulated_sequences import PROTEIN, count_kmers, generate_sequence, make_sequences
from taxoheat.core.errors import InputError
from taxoheat.distances.alignment_free import covariance
from taxoheat.distances.alignment_free.covariance import compute_covariance_distances
from taxoheat.distances.measures import compute_distances
from taxoheat.workflows.studies.dispersion import run_length_experiment


def join_segments(segment_sets):
    return make_sequences(["+".join(segments) for segments in segment_sets])


def compute_reference_distances(segment_sets, kmer_length, transform, letters="ACGT"):
    kmers = list(map("".join, product(letters, repeat=kmer_length)))
    counts = [[count_kmers(text, kmer_length, letters) for text in segments] for segments in segment_sets]
    signatures = [
        np.cov(transform(np.array([[row[kmer] for kmer in kmers] for row in rows], float)).T) for rows in counts
    ]
    return np.array([[np.linalg.norm(a - b, 2) for a in signatures] for b in signatures])


@given(seed=st.integers(0, 9999), word=st.integers(1, 3), square=st.booleans())
def test_covariance_distance_matches_reference_and_is_metric(seed, word, square):
    rng = np.random.default_rng(seed)
    segment_sets = [
        [generate_sequence(rng, rng.integers(30, 90), "ACGTACGTN") for _ in range(rng.integers(2, 7))] for _ in range(5)
    ]
    values = compute_distances(
        "covariance", join_segments([*segment_sets, segment_sets[0]]), {"ngram": word, "square": square}
    ).values
    expected = compute_reference_distances([*segment_sets, segment_sets[0]], word, np.square if square else np.abs)
    np.testing.assert_allclose(values, expected, rtol=1e-5)
    assert (values == values.T).all()
    assert (values[:, None] <= (values[:, :, None] + values) * (1 + 1e-6)).all()


def test_covariance_distance_supports_protein_and_custom_transform():
    rng = np.random.default_rng(0)
    segment_sets = [[generate_sequence(rng, 80, PROTEIN) for _ in range(3)] for _ in range(4)]

    def transform_counts(counts):
        return np.hstack([np.log1p(counts), counts.std(1, keepdims=True)])

    actual = compute_covariance_distances(join_segments(segment_sets), transform=transform_counts)
    np.testing.assert_allclose(
        actual.values, compute_reference_distances(segment_sets, 1, transform_counts, PROTEIN), rtol=1e-5
    )


def test_covariance_distance_is_nan_without_kmers():
    values = compute_covariance_distances(make_sequences(["AAC+GT", "ACC+GGGT", "NN+NNN"])).values
    assert values[0, 1] > 0 and np.isnan(values[2, :2]).all()


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        (["AC+GT", "ACGT"], {}, "Sets with only one: 1, such as 's1'"),
        ([f"{PROTEIN}+{PROTEIN}"] * 2, {"ngram": 4}, "ngram must be from 1 to 3"),
        (["AC+GT"] * 2, {"times": 201}, "times must be from 1 to 200"),
        (["AC+GT"] * 2, {"transform": np.sum}, "a row of finite numbers"),
        (["A+" + "A" * 20_000, "A+C"], {"square": True}, "use untransformed counts"),
    ],
)
def test_covariance_distance_rejects_invalid_input(texts, settings, message):
    with pytest.raises(InputError, match=message):
        compute_covariance_distances(make_sequences(texts), **settings)


@pytest.mark.parametrize("kmer_length", [1, 2])
def test_resampled_counts_converge_to_composition(kmer_length, monkeypatch):
    monkeypatch.setattr(covariance, "SAMPLING_CHUNK_SIZE", 1000)
    (counts,) = covariance.iter_kmer_counts(
        make_sequences(["A" * 300 + "C" * 100 + "N+" + "G" * 50]), kmer_length, times=200
    )
    frequencies = np.array([0.75, 0.25, 0, 0])
    np.testing.assert_allclose(
        counts[0], 400 * (frequencies if kmer_length == 1 else np.outer(frequencies, frequencies).ravel()), atol=3
    )
    assert counts[1].sum() == pytest.approx(50 - (kmer_length - 1) / 200)


@pytest.mark.parametrize("copies", [None, 20])
def test_mean_margin_increases_with_length(copies):
    segment_sets, types = simulate_segmented_genomes(10)
    checks = run_length_experiment(
        join_segments(segment_sets), np.unique(types, return_inverse=True)[1], (1, 10, 200), copies
    )
    assert checks[1].mean_margin < checks[10].mean_margin < checks[200].mean_margin
    assert checks[200].right == checks[200].tested == 2 * (copies or 10)
