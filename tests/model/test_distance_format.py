import math

import pytest

from taxoheat.model.distance_format import format_distance


@pytest.mark.parametrize(
    ("distance", "number", "identity"),
    [
        (0, "0", "100%"),
        (0.0000123456, "0.0000123", "99.99%"),
        (0.123456, "0.123", "87.7%"),
        (math.nan, "unknown", "unknown"),
        (math.inf, "too far to measure", "too far to measure"),
    ],
)
def test_format_distance_returns_number_or_identity(distance, number, identity):
    assert (format_distance(distance), format_distance(distance, as_identity=True)) == (number, identity)


def test_format_distance_uses_digits():
    assert format_distance(0.123456, digits=4) == "0.1235"
