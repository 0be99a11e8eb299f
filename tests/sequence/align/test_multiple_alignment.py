import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_sequences import (
    PROTEIN,
    generate_sequence,
    make_alignment,
    make_sequences,
    mutate_sequence,
    reverse_complement,
)
from taxoheat.core.progress import Cancelled
from taxoheat.distances.extension import extend_alignment
from taxoheat.distances.measures import MEASURES, AlignmentMode, choose_default_measure, compute_distances
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.sequence.align import affine, seeds
from taxoheat.sequence.align.multiple_alignment import align_to_existing, ensure_aligned


@pytest.fixture
def low_seed_limit(monkeypatch):
    monkeypatch.setattr(seeds, "MAX_SEED_COUNT", 10)


def simulate_alignment(count, letters="ACGT", site_count=500):
    """Return a true alignment, in which each row derives from a previous row by substitutions and often a deletion."""
    rng = np.random.default_rng(0)
    rows = [generate_sequence(rng, site_count, letters)]
    while len(rows) < count:
        parent, start, size = rows[rng.integers(len(rows))], rng.integers(30, site_count - 30), rng.integers(5)
        child = "".join(
            b if a != "-" else a for a, b in zip(parent, mutate_sequence(rng, parent, 0.03, letters), strict=True)
        )
        rows.append(child[:start] + "-" * size + child[start + size :])
    return rows


def remove_gaps(rows):
    return [row.replace("-", "") for row in rows]


def compute_gotoh_score(query, row, gap_open, gap_extension):
    """Return the optimal global alignment score of `query` and `row`, by Gotoh's recurrence."""
    best, vertical, horizontal = np.full((3, len(query) + 1, len(row) + 1), -np.inf)
    best[0, 0] = 0
    for i, j in list(np.ndindex(best.shape))[1:]:
        if i:
            vertical[i, j] = max(vertical[i - 1, j], best[i - 1, j] - gap_open) - gap_extension
        if j:
            horizontal[i, j] = max(horizontal[i, j - 1], best[i, j - 1] - gap_open) - gap_extension
        matched = best[i - 1, j - 1] + (5 if query[i - 1] == row[j - 1] else -4) if i and j else -np.inf
        best[i, j] = max(matched, vertical[i, j], horizontal[i, j])
    return best[-1, -1]


@given(st.lists(st.integers(0, 3), max_size=14), st.lists(st.sampled_from([0, 1, 2, 3, affine.GAP_STATE]), max_size=18))
def test_affine_alignment_score_and_columns_are_optimal(query, row):
    zeros = np.zeros((len(row), 4), np.int32)
    scores = affine.AlignmentScores(9 * np.eye(4, dtype=np.int32) - 4, zeros, zeros - 2, 6, 2)
    query_columns, columns = np.full(len(query), -1, np.int32), np.arange(len(row), dtype=np.int32)
    score = affine.align_segment(np.uint8(query), np.uint8(row), columns, scores, False, False, False, query_columns)
    residues = [state for state in row if state != affine.GAP_STATE]
    assert score == compute_gotoh_score(query, residues, 6, 2)
    assert (np.diff(query_columns[query_columns >= 0]) > 0).all()
    residue_indices = np.cumsum(np.array(row) != affine.GAP_STATE) - 1
    matched = [
        (i, residue_indices[column])
        for i, column in enumerate(query_columns)
        if column >= 0 and row[column] != affine.GAP_STATE
    ]
    gaps = np.diff([(-1, -1), *matched, (len(query), len(residues))], axis=0) - 1
    assert score == sum(5 if query[i] == residues[j] else -4 for i, j in matched) - (6 + 2 * gaps[gaps > 0]).sum()


@pytest.mark.parametrize("letters", ["ACGT", PROTEIN])
def test_distances_match_true_alignment_in_any_input_order(low_seed_limit, letters):
    rows = simulate_alignment(300, letters)
    texts = remove_gaps(rows)
    actual = compute_distances("p", make_sequences(texts), {}).values
    assert np.abs(actual - compute_alignment_distances(make_alignment(rows)).values).mean() < 0.006
    np.testing.assert_array_equal(compute_distances("p", make_sequences(texts[::-1]), {}).values[::-1, ::-1], actual)


def test_outlier_sequences_do_not_change_other_distances(low_seed_limit):
    rng, texts = np.random.default_rng(1), remove_gaps(simulate_alignment(60))
    contig = generate_sequence(rng, 15_000) + texts[3] + generate_sequence(rng, 6_000)
    outliers = [
        contig,
        reverse_complement(contig),
        texts[3][100:300],
        generate_sequence(rng, 20_001),
        generate_sequence(rng, 500),
        "N" * 500,
    ]
    sequences = make_sequences(texts + outliers)
    assert choose_default_measure(sequences) == "p"
    values = compute_distances("p", sequences, {}).values
    np.testing.assert_array_equal(values[:60, :60], compute_distances("p", make_sequences(texts), {}).values)
    assert not values[3, 60:63].any() and np.isnan(values[:60, 63:]).all()
    assert np.flatnonzero(ensure_aligned(sequences, is_single_marker=True).is_reverse_complement).tolist() == [61]
    assert np.flatnonzero(ensure_aligned(sequences, is_single_marker=True).is_unaligned).tolist() == [63, 64, 65]


def test_one_shifted_sequence_does_not_change_alignment_mode():
    rng = np.random.default_rng(3)
    gene = generate_sequence(rng, 900)
    texts = [mutate_sequence(rng, gene[: 480 + index], 0.05) for index in range(20)]
    shifted = make_sequences([*texts, gene[300:798]])
    assert MEASURES["p"].choose_alignment_mode(shifted, {}) is AlignmentMode.TOGETHER


def test_disjoint_regions_stay_unaligned_with_full_gene_present():
    rng = np.random.default_rng(3)
    gene = generate_sequence(rng, 900)
    parts = [gene[100:350]] * 55 + [gene[600:840]] * 3 + [gene] * 2
    values = compute_distances("p", make_sequences([mutate_sequence(rng, part, 0.05) for part in parts]), {}).values
    assert np.isnan(values[:55, 55:58]).all() and values[:55, 58:].max() < 0.2


@pytest.mark.parametrize("letters", ["ACGT", PROTEIN])
def test_long_sequence_does_not_change_short_sequence_distances(letters):
    rng = np.random.default_rng(4)
    texts = remove_gaps(simulate_alignment(20, letters, 70))
    expected = compute_distances("p", make_sequences(texts), {}).values
    long_sequence = generate_sequence(rng, 500, letters) + texts[0]
    assert not np.isnan(expected).any()
    np.testing.assert_array_equal(
        compute_distances("p", make_sequences([*texts, long_sequence]), {}).values[:20, :20], expected
    )
    assert not np.isnan(
        compute_distances("p", make_sequences([*texts, long_sequence]), {"together": True}).values
    ).any()


@pytest.mark.parametrize("max_seed_count", [10, 100])
def test_unrelated_spacers_are_not_overaligned(monkeypatch, max_seed_count):
    """Two thirds of each sequence are random. In a pairwise alignment, slightly over half of those sites differ."""
    monkeypatch.setattr(seeds, "MAX_SEED_COUNT", max_seed_count)
    rng = np.random.default_rng(2)
    core = generate_sequence(rng, 170)
    variants = [
        generate_sequence(rng, rng.integers(160, 200)) + core + generate_sequence(rng, rng.integers(160, 200))
        for _ in range(4)
    ]
    values = compute_distances(
        "p", make_sequences([*(mutate_sequence(rng, variants[0], 0.05) for _ in range(30)), *variants[1:]]), {}
    ).values
    assert values[:30, 30:].min() > 0.33 and values[:30, 30:].max() < 0.52


def test_extend_alignment_preserves_existing_rows():
    rows = simulate_alignment(40)
    original = make_alignment([row[:250] + "------" + row[250:] for row in rows[:30]])
    inserted = rows[0][:100] + "GATTACA" + rows[0][100:]
    texts = [*remove_gaps(rows[30:]), reverse_complement(remove_gaps(rows)[5]), inserted]
    extended = extend_alignment(original, make_sequences(texts))
    np.testing.assert_array_equal(extended.residues[:30], original.residues)
    np.testing.assert_array_equal(extended.residues[40:], original.residues[[5, 0]])
    assert np.flatnonzero(extended.is_reverse_complement).tolist() == [40]
    assert np.mean(extended.residues[30:40, :250] == make_alignment(rows[30:]).residues[:, :250]) > 0.99


def test_template_alignment_is_cancellable():
    def cancel_after_start(step, fraction):
        if fraction:
            raise Cancelled

    rows = simulate_alignment(3)
    with pytest.raises(Cancelled):
        align_to_existing(make_alignment(rows), make_sequences(remove_gaps(rows) * 200), cancel_after_start)
