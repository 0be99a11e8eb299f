import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from taxoheat.sequence.align.local import GAP_EXTEND, GAP_OPEN, align_locally


def compute_gap_cost(length):
    return GAP_OPEN + (length - 1) * GAP_EXTEND if length else 0


def compute_reference_score(first, second):
    """Return the best local alignment score by Smith and Waterman's recurrence, which tries every gap length."""
    table = np.zeros((len(first) + 1, len(second) + 1), int)
    for row in range(1, len(first) + 1):
        for column in range(1, len(second) + 1):
            paired = table[row - 1, column - 1] + (1 if first[row - 1] == second[column - 1] else -1)
            down = [table[start, column] - compute_gap_cost(row - start) for start in range(row)]
            across = [table[row, start] - compute_gap_cost(column - start) for start in range(column)]
            table[row, column] = max(0, paired, *down, *across)
    return table.max()


@given(st.integers(0, 10_000), st.integers(0, 40), st.integers(0, 5))
def test_local_alignment_is_optimal_and_matches_score(seed, length, gap):
    rng = np.random.default_rng(seed)
    first = rng.integers(4, size=length, dtype=np.uint8)
    second = np.delete(np.where(rng.random(length) < 0.1, 0, first), slice(length // 2, length // 2 + gap))
    first, second = (first, second) if seed % 2 else (second, first)
    score, first_sites, second_sites = align_locally(first, second)
    assert score == compute_reference_score(first, second)
    gaps = sum(compute_gap_cost(step - 1) for step in (*np.diff(first_sites), *np.diff(second_sites)))
    assert score == np.where(first[first_sites] == second[second_sites], 1, -1).sum() - gaps
