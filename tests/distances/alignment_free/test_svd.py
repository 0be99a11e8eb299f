import gc
import weakref
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from simulated_sequences import PROTEIN, count_kmers, generate_sequence, make_sequences, reverse_complement
from taxoheat.distances.alignment_free.svd import get_decomposition
from taxoheat.distances.measures import compute_distances


@pytest.mark.parametrize(("letters", "kmer_length", "count"), [(PROTEIN, 3, 12), ("ACGT", 2, 600), (PROTEIN, 12, 6)])
@pytest.mark.parametrize("svd_rank", [3, 1000])
@pytest.mark.parametrize("cosine", [False, True])
def test_svd_distances_match_numpy(letters, kmer_length, count, svd_rank, cosine):
    rng = np.random.default_rng(0)
    shared = generate_sequence(rng, 20, letters)
    texts = [
        f"{shared}X{generate_sequence(rng, 20 + index % 50, letters)}+{generate_sequence(rng, 30, letters)}"
        for index in range(count)
    ]
    counts = [count_kmers(text, kmer_length, letters) for text in texts]
    if letters == "ACGT":
        counts = [
            Counter(min(kmer, reverse_complement(kmer)) for kmer in kmer_counts.elements()) for kmer_counts in counts
        ]
    _, values, right_vectors = np.linalg.svd(
        [[kmer_counts[kmer] for kmer_counts in counts] for kmer in set().union(*counts)], False
    )
    expected = squareform(pdist((right_vectors.T * values)[:, :svd_rank], "cosine" if cosine else "euclidean"))
    sequences = make_sequences(texts)
    actual = compute_distances("svd", sequences, {"word": kmer_length, "rank": svd_rank, "cosine": cosine})
    np.testing.assert_allclose(actual.values, expected, atol=1e-5)
    np.testing.assert_allclose(get_decomposition(sequences, kmer_length).singular_values, values)


@pytest.mark.parametrize("cosine", [False, True])
def test_svd_distance_is_zero_for_duplicates_and_nan_without_kmers(cosine):
    rng = np.random.default_rng(0)
    text = generate_sequence(rng, 300)
    values = compute_distances(
        "svd", make_sequences([text, text, generate_sequence(rng, 300), "ACG", "N" * 99]), {"cosine": cosine}
    ).values
    assert values[0, 1] == 0 < values[0, 2]
    assert np.isnan(values[0, 3:]).all()


@pytest.mark.parametrize("kmer_length", [6, 12])
def test_svd_distance_is_strand_invariant(kmer_length):
    rng = np.random.default_rng(0)
    genome = generate_sequence(rng, 3000)
    values = compute_distances(
        "svd", make_sequences([genome, reverse_complement(genome), generate_sequence(rng, 3000)]), {"word": kmer_length}
    ).values
    assert values[0, 1] == 0 < values[0, 2]


def test_default_svd_rank_equals_family_count():
    rng = np.random.default_rng(0)
    families = [generate_sequence(rng, 400, PROTEIN) for _ in range(4)]
    decomposition = get_decomposition(
        make_sequences([family + generate_sequence(rng, 5, PROTEIN) for family in families * 5])
    )
    assert (decomposition.default_rank, decomposition.full_rank) == (4, 20)


def test_decomposition_cache_is_released_with_sequences():
    sequences = make_sequences(["ACGTACGTAA", "ACGTTTGTAA"])
    reference = weakref.ref(get_decomposition(sequences))
    assert get_decomposition(sequences, 6) is reference()
    del sequences
    gc.collect(0)
    assert reference() is None
