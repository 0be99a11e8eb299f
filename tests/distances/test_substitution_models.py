import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_sequences import PROTEIN, generate_sequence, make_alignment, make_sequences
from taxoheat.distances.measures import compute_distances
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.model.sequences import Alignment
from taxoheat.sequence.align.multiple_alignment import ensure_aligned


def compute_reference_p_distance(first, second, unambiguous):
    shared = [(a, b) for a, b in zip(first, second, strict=True) if a in unambiguous and b in unambiguous]
    if len(shared) < min(100, len(first) / 2):
        return np.nan
    return sum(a != b for a, b in shared) / len(shared)


@pytest.mark.parametrize(("unambiguous", "ambiguous"), [("ACGT", "NR-"), ("ACDEFGHIKLMNPQRSTVWY", "XB*---")])
@given(seed=st.integers(0, 999), sites=st.integers(40, 300))
def test_p_distances_match_reference(unambiguous, ambiguous, seed, sites):
    rng = np.random.default_rng(seed)
    sequences = ["".join(rng.choice(list(unambiguous * 2 + ambiguous), sites)) for _ in range(7)]
    expected = np.array(
        [[compute_reference_p_distance(first, second, unambiguous) for second in sequences] for first in sequences]
    )
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(compute_alignment_distances(make_alignment(sequences)).values, expected, rtol=1e-6)


def test_p_distance_is_nan_without_overlap_and_treats_u_as_t():
    values = compute_alignment_distances(make_alignment(["ACGT----", "----ACGT", "ACGU----"])).values
    assert np.isnan(values[0, 1])
    assert values[0, 2] == 0


def test_p_distances_match_numpy_across_blocks():
    residues = np.random.default_rng(0).choice(list(b"ACGT"), (300, 130)).astype(np.uint8)
    values = compute_alignment_distances(Alignment(tuple(map(str, range(300))), residues)).values
    np.testing.assert_allclose(values, (residues[:, None] != residues).mean(axis=2), rtol=1e-6)


SMALL_ALIGNMENT = [
    "ACGTACGGTTAACCGGATATCGCGTTAGCATGCAAGTCCA",
    "ACGTGCGGTTAATCGGATATCGCATTAGCATGCTAGTCCA",
    "ATGTACGG--AACCTGATACCGCGTNAGCGTGCAAGACCR",
    "GCGAACGCTTGACCGGTTATCACGTTCGCATACAAG----",
]
APE_DISTANCES = {  # ape 5.7: dist.dna(x, model, pairwise.deletion = TRUE), with the models raw, JC69 and K80
    "p": [0.1000000, 0.1388889, 0.2222222, 0.2500000, 0.3333333, 0.3636364],
    "jc69": [0.1073256, 0.1535958, 0.2635484, 0.3040988, 0.4408400, 0.4974707],
    "k2p": [0.1090093, 0.1551030, 0.2655612, 0.3150786, 0.4565084, 0.5189785],
}


@pytest.mark.parametrize("name", APE_DISTANCES)
@pytest.mark.parametrize("transform", [str, str.lower, lambda text: text.replace("T", "U")])
def test_substitution_models_match_ape(name, transform):
    values = compute_distances(name, make_alignment(list(map(transform, SMALL_ALIGNMENT))), {}).values
    np.testing.assert_allclose(values[np.triu_indices(4, 1)], APE_DISTANCES[name], atol=2e-7)


def test_poisson_distance_matches_formula():
    values = compute_distances(
        "poisson", make_alignment(["MKLPEFQIVW", "MKLPEFQAAA", "KLPEFQIVWM", "MKLPEFQIVW"]), {}
    ).values
    np.testing.assert_allclose(values[0], [0, -np.log(0.7), np.inf, 0], rtol=1e-6)
    assert not np.signbit(values).any()


@pytest.mark.parametrize(("name", "other"), [("jc69", "ACGT" * 3), ("k2p", "CCCCCCAAAAAA"), ("k2p", "GGGGCCCCAAAA")])
def test_saturated_distance_is_infinite(name, other):
    assert compute_distances(name, make_alignment(["A" * 12, other]), {}).values[0, 1] == np.inf


@pytest.mark.parametrize("letters", ["ACGU", PROTEIN])
def test_unaligned_input_is_aligned_with_residues_preserved(letters):
    original = generate_sequence(np.random.default_rng(1), 240, letters)
    substituted = original[:50] + ("A" if original[50] != "A" else "C") + original[51:]
    sequences = make_sequences(
        [original, substituted[:120] + substituted[129:], "", original[:80] + "X" + original[81:], original]
    )
    assert ensure_aligned(sequences).unaligned.residues == sequences.residues
    np.testing.assert_allclose(compute_distances("p", sequences, {}).values[0], [0, 1 / 231, np.nan, 0, 0], rtol=1e-6)
