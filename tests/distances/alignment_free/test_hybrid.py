import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_sequences import (
    PROTEIN,
    compute_reference_d2,
    compute_reference_gred,
    generate_sequence,
    make_sequences,
    mutate_sequence,
    reverse_complement,
)
from taxoheat.distances.measures import compute_distances


def compute_reference_distances(texts, word, window, one_strand):
    d2_values, gred_values = np.zeros((2, len(texts), len(texts)))
    for a, b in zip(*np.tril_indices(len(texts), -1), strict=True):
        strands = [texts[a]] if one_strand else [texts[a], reverse_complement(texts[a])]
        scores = [compute_reference_d2(strand, texts[b], word, window) for strand in strands]
        d2_values[a, b], gred_values[a, b] = (
            min(scores),
            compute_reference_gred(strands[np.argmin(scores)], texts[b], word),
        )
    return d2_values + d2_values.T, gred_values + gred_values.T


def assert_matches_reference(texts, **settings):
    d2_values, gred_values = compute_reference_distances(texts, **settings)
    pairs = d2_values[np.triu_indices(len(texts), 1)]
    scaled = (d2_values - np.nanmin(pairs)) / (np.nanmax(pairs) - np.nanmin(pairs) or 1) * (1 - np.eye(len(texts)))
    sequences = make_sequences(texts)
    np.testing.assert_array_equal(compute_distances("d2", sequences, settings).values, d2_values)
    np.testing.assert_allclose(compute_distances("gred", sequences, settings).values, gred_values, atol=1e-6)
    np.testing.assert_allclose(
        compute_distances("hybrid", sequences, settings).values, 0.9 * scaled + 0.1 * gred_values, atol=1e-6
    )


@given(
    seed=st.integers(0, 999), word=st.sampled_from([1, 2, 3, 9]), window=st.integers(9, 30), one_strand=st.booleans()
)
def test_d2_gred_and_hybrid_match_reference(seed, word, window, one_strand):
    rng = np.random.default_rng(seed)
    first = generate_sequence(rng, 60)
    texts = [first, reverse_complement(mutate_sequence(rng, first, 0.1)), "", "N" * 20]
    texts += [
        generate_sequence(rng, rng.integers(1, 50), letters) for letters in ("ACGT" * 8 + "N", "AAAAAAAC", "ACGT")
    ]
    assert_matches_reference(texts, word=word, window=window, one_strand=one_strand)


@pytest.mark.parametrize("window", [100, 109, 110, 200])  # the scores exceed 16 bits above 109
def test_large_windows_and_repeats_match_reference(window):
    rng = np.random.default_rng(window)
    first = generate_sequence(rng, 230)
    texts = [
        first,
        mutate_sequence(rng, first, 0.05),
        "A" * 210,
        "C" * 205,
        "A" * 120 + "N" * 20 + "AC" * 40,
        first[:70],
    ]
    assert_matches_reference(texts, word=6, window=window, one_strand=False)


def test_gred_is_zero_for_identical_and_one_for_disjoint_kmers():
    text = generate_sequence(np.random.default_rng(0), 200, "AC")
    sequences = make_sequences([text, text, reverse_complement(text)])
    assert compute_distances("gred", sequences, {"one_strand": True}).values[0].tolist() == [0, 0, 1]
    assert compute_distances("gred", sequences, {}).values[0].tolist() == [0, 0, 0]


def test_pair_distance_is_independent_of_tiling():
    rng = np.random.default_rng(0)
    texts = [generate_sequence(rng, 40) for _ in range(140)]
    indices = [0, 127, 128, 139]
    for name in ("d2", "gred"):
        full_matrix = compute_distances(name, make_sequences(texts), {"word": 3}).values
        subset_matrix = compute_distances(name, make_sequences([texts[index] for index in indices]), {"word": 3}).values
        np.testing.assert_array_equal(full_matrix[np.ix_(indices, indices)], subset_matrix)


def test_d2_protein_defaults_to_one_strand_and_3mers():
    assert compute_distances("d2", make_sequences([PROTEIN, PROTEIN[:-1] + "A"]), {}).values[0, 1] == 2
