"""Tests of telling a cut-off pair list from one with a distance threshold."""

import itertools
import random

import numpy as np
import pytest

ENTRY_COUNT = 24
ALL_PAIRS = list(itertools.product(range(ENTRY_COUNT), repeat=2))
UPPER_PAIRS = [(a, b) for a, b in ALL_PAIRS if a < b]


def simulate_distances(seed):
    """Return the p-distances of four genera of six sequences, in a random order for an odd `seed`."""
    generator = np.random.default_rng(seed)

    def mutate(sequence, rate):
        return np.where(generator.random(600) < rate, generator.integers(0, 4, 600), sequence)

    root = generator.integers(0, 4, 600)
    genera = [mutate(root, rate) for rate in (0.1, 0.15, 0.2, 0.25)]
    sequences = np.array([mutate(genus, generator.uniform(0.005, 0.03)) for genus in genera for _ in range(6)])
    sequences = generator.permutation(sequences) if seed % 2 else sequences
    return (sequences[:, None] != sequences).mean(axis=2)


ORDERS = {
    "upper": lambda distances: UPPER_PAIRS,
    "upper with diagonal": lambda distances: [(a, b) for a, b in ALL_PAIRS if a <= b],
    "lower": lambda distances: [(a, b) for a, b in ALL_PAIRS if a > b],
    "lower with diagonal": lambda distances: [(a, b) for a, b in ALL_PAIRS if a >= b],
    "square": lambda distances: ALL_PAIRS,
    "square without diagonal": lambda distances: [(a, b) for a, b in ALL_PAIRS if a != b],
    "square by second id": lambda distances: [(b, a) for a, b in ALL_PAIRS],
    "upper by second id": lambda distances: [(b, a) for a, b in UPPER_PAIRS],
    "hits by value": lambda distances: sorted(ALL_PAIRS, key=lambda pair: (pair[0], distances[pair])),
    "sorted as text": lambda distances: sorted(UPPER_PAIRS, key=lambda pair: f"{pair[0]}\t{pair[1]}"),
    "shuffled": lambda distances: random.Random(0).sample(UPPER_PAIRS, len(UPPER_PAIRS)),
    "far to near": lambda distances: sorted(UPPER_PAIRS, key=lambda pair: -distances[pair]),
    "queries against references": lambda distances: [(a, b) for a, b in ALL_PAIRS if a % 3 == 0 != b % 3],
}
LINE_FORMATS = {
    "distance": lambda distance: f"{distance:.4f}",
    "FastANI": lambda distance: f"{100 - 100 * distance:.4f}\t900\t1000",
}


def format_pairs(pairs, distances, line_format="distance"):
    return "".join(f"s{a}\ts{b}\t{LINE_FORMATS[line_format](distances[a, b])}\n" for a, b in pairs)


def get_true_distances(matrix, distances):
    indices = [int(name[1:]) for name in matrix.ids]
    return distances[np.ix_(indices, indices)]


@pytest.mark.parametrize("line_format", LINE_FORMATS)
@pytest.mark.parametrize("order", ORDERS)
def test_cut_list_makes_no_near_pair_far(load_content, order, line_format):
    for seed, fraction in itertools.product(range(2), (0.07, 0.2, 0.43, 0.75, 0.9, 0.97)):
        distances = simulate_distances(seed)
        pairs = ORDERS[order](distances)
        if order == "shuffled" and fraction < 0.4:  # too sparse to have a path between near entries
            continue
        matrix, _ = load_content(format_pairs(pairs[: int(fraction * len(pairs))], distances, line_format))
        is_near = get_true_distances(matrix, distances) < 0.07
        assert not np.isinf(matrix.values[is_near]).any(), (seed, fraction)


@pytest.mark.parametrize("line_format", LINE_FORMATS)
@pytest.mark.parametrize(
    "order", [order for order in ORDERS if order not in ("far to near", "queries against references")]
)
def test_threshold_makes_omitted_pairs_far(load_content, order, line_format):
    for seed, threshold in itertools.product(range(2), (0.03, 0.1, 0.22, 0.28)):
        distances = simulate_distances(seed)
        pairs = [pair for pair in ORDERS[order](distances) if distances[pair] < threshold]
        matrix, notices = load_content(format_pairs(pairs, distances, line_format))
        assert "cut off" not in notices, (seed, threshold)
        assert (np.isinf(matrix.values) == (get_true_distances(matrix, distances) >= threshold)).all()


def test_cut_list_with_threshold_is_detected(load_content):
    distances = simulate_distances(1)
    pairs = [pair for pair in UPPER_PAIRS if distances[pair] < 0.25]
    matrix, notices = load_content(format_pairs(pairs[: len(pairs) // 2], distances))
    assert "seems cut off" in notices and not np.isinf(matrix.values).any()


@pytest.mark.parametrize("last_value", ["0", "0.", "0.41"])
@pytest.mark.parametrize("layout", ["pairs", "grid", "PHYLIP"])
def test_cut_within_last_value_is_rejected(load_content, get_read_error, layout, last_value):
    triangle = "\n".join(f"s{row}" + "\t0.4120" * row for row in range(8))
    text = {
        "pairs": "\n".join(f"s{a}\ts{b}\t0.4120" for a, b in UPPER_PAIRS),
        "grid": triangle,
        "PHYLIP": f"8\n{triangle}",
    }[layout]
    assert load_content(text)[0].values[-1, -2] == pytest.approx(0.412)
    assert "seems cut off" in get_read_error(text.removesuffix("0.4120") + last_value)


@pytest.mark.parametrize("seed", range(10))
def test_short_shuffled_list_makes_no_near_pair_far(load_content, seed):
    distances = simulate_distances(0)[::3, ::3]  # two entries of each genus
    pairs = random.Random(seed).sample(list(itertools.combinations(range(8), 2)), 17)
    matrix, notices = load_content(format_pairs(pairs, distances))
    assert "seems cut off" in notices and not np.isinf(matrix.values).any()


@pytest.mark.parametrize("line_format", LINE_FORMATS)
@pytest.mark.parametrize("first_hit", [0, 1])
def test_best_hits_are_not_cut_off(load_content, line_format, first_hit):
    distances = simulate_distances(1)
    pairs = [(a, b) for a in range(ENTRY_COUNT) for b in distances[a].argsort()[first_hit:4]]
    matrix, notices = load_content(format_pairs(pairs, distances, line_format))
    assert "cut off" not in notices
    assert np.isinf(matrix.values[get_true_distances(matrix, distances) > 0.1]).all()


@pytest.mark.parametrize("threshold", [0.1, 0.22, 0.28])
def test_threshold_applies_to_list_sorted_far_to_near(load_content, threshold):
    distances = simulate_distances(1)
    pairs = [pair for pair in ORDERS["far to near"](distances) if distances[pair] < threshold]
    matrix, _ = load_content(format_pairs(pairs, distances))
    assert (np.isinf(matrix.values) == (get_true_distances(matrix, distances) >= threshold)).all()


def test_threshold_applies_only_between_queries_and_references(load_content):
    distances = simulate_distances(0)
    pairs = [pair for pair in ORDERS["queries against references"](distances) if distances[pair] < 0.1]
    matrix, _ = load_content(format_pairs(pairs, distances))
    is_query = np.array([int(name[1:]) % 3 == 0 for name in matrix.ids])
    expected = (is_query[:, None] != is_query) & (get_true_distances(matrix, distances) >= 0.1)
    assert (np.isinf(matrix.values) == expected).all()


@pytest.mark.parametrize("last_value", ["0.1", "0", "1"])
def test_last_value_may_omit_trailing_zeros(load_content, last_value):
    text = "".join(f"s{a}\ts{b}\t0.125\n" for a, b in UPPER_PAIRS).removesuffix("0.125\n") + last_value
    assert load_content(text)[0].values[-1, -2] == pytest.approx(float(last_value))
