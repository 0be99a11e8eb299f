import numpy as np
import pytest

from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.model.distances import DistanceMatrix


@pytest.mark.parametrize(
    ("ids", "values", "cause"),
    [
        ("ab", [[0, 1], [2, 0]], "symmetric, got 1.0 and 2.0 between 'a' and 'b'"),
        ("ab", [[0, 1], [np.nan, 0]], "symmetric, got 1.0 and nan"),
        ("ab", [[0, -1], [-1, 0]], "negative, got -1"),
        ("ab", [[1, 1], [1, 0]], "'a' to itself must be 0, got 1"),
        ("aa", [[0, 1], [1, 0]], "'a' occurs 2 times"),
        ("abc", [[0, 1], [1, 0]], "3 ids"),
    ],
)
def test_matrix_rejects_invalid_values(ids, values, cause):
    with pytest.raises(InputError, match=cause):
        DistanceMatrix(tuple(ids), np.array(values))


def test_matrix_is_read_only_and_far_exceeds_measured_distances():
    matrix = DistanceMatrix(tuple("abc"), np.array([[0, 4, np.inf], [4, 0, np.nan], [np.inf, np.nan, 0]]))
    assert matrix.far_distance == 5
    with pytest.raises(ValueError, match="read-only"):
        matrix.values[0, 1] = 1


def test_size_limit_error_reports_entry_count():
    with pytest.raises(InputError, match="60,000 entries"):
        check_matrix_size(60_000)
