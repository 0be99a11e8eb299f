import numpy as np
import pytest

from simulated_sequences import generate_sequence, make_alignment, mutate_sequence
from taxoheat.sequence.sites.comparison import FIRST, INDEFINITE, NEITHER, SECOND, compare_sites


def test_compare_matches_hand_computed_example():
    rows = ["AAC-AAT-", "AGC-AAT-", "CCC-GNUA", "CCT-TCT-", "CT--TCTA"]
    sites = compare_sites(make_alignment(rows), 2, [np.array([1, 0]), np.array([3, 4])])
    assert sites.columns[sites.diagnostic_sites].tolist() == [0, 1, 2, 4, 5]
    assert sites.votes.tolist() == [SECOND, SECOND, FIRST, NEITHER, INDEFINITE]
    assert sites.lengths.tolist() == [6, 6, 7, 6, 6] and sites.ambiguity_counts.tolist() == [0, 0, 1, 0, 0]
    assert sites.overlaps.tolist() == [5, 5, 6, 5, 5] and sites.difference_counts.tolist() == [3, 3, 0, 2, 2]


@pytest.mark.parametrize("seed", range(4))
def test_identity_profiles_match_reference(seed):
    rng = np.random.default_rng(seed)
    root = generate_sequence(rng, 400)
    rows = [mutate_sequence(rng, root, 0.2, "ACGT-N") for _ in range(3)]
    rows[2] = "-" * 90 + rows[2][90:]
    sites = compare_sites(make_alignment(rows), 1, [np.array([0]), np.array([2])])
    called_columns, half = [column for column, base in enumerate(rows[1]) if base in "ACGT"], sites.window_size // 2
    for side, other in enumerate((rows[0], rows[2])):
        expected = np.full(400, np.nan)
        for index, column in enumerate(called_columns):
            window = called_columns[max(index - half, 0) : index + half + 1]
            matches = [other[site] == rows[1][site] for site in window if other[site] in "ACGT"]
            expected[column] = np.mean(matches) if 2 * len(matches) >= len(window) else np.nan
        np.testing.assert_allclose(sites.profiles[side], expected[sites.columns])


def test_reference_defaults_to_consensus():
    sites = compare_sites(make_alignment(["ACGT", "ACGA", "TC-A", "NCGA"]))
    assert sites.difference_counts.tolist() == [1, 0, 1, 0]
    assert sites.variability.tolist() == [0.25, 0, 0, 0.25] and sites.coverage.tolist() == [0.75, 1, 0.75, 1]
