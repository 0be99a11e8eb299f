import numpy as np

from taxoheat.formats.exports.matrices.float_formatting import format_distance_rows


def format_cells(values):
    return [line.split(",")[1:] for line in format_distance_rows(np.array(values, np.float32), ",")]


def test_cells_match_numpy_shortest_repr():
    values = np.random.default_rng(0).uniform(0.001, 200, (60, 60)).astype(np.float32)
    values[::2] = values[::2].round(3)
    assert format_cells(values) == values.astype(str).tolist()
    assert format_cells([[0, np.nan], [np.inf, 100]]) == [["0.0", "NaN"], ["Inf", "100.0"]]


def test_float32_round_trip_is_exact():
    values = (10 ** np.random.default_rng(1).uniform(-45, 15, (200, 200))).astype(np.float32)
    assert np.array_equal(np.array(format_cells(values), float).astype(np.float32), values)
