import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_matrix, simulate_dataset
from taxoheat.ordering.raster import pool_pixels, sample_pixels


def test_full_resolution_raster_equals_permuted_matrix():
    matrix = simulate_dataset(40, unknown=0.1, far=0.1)[0].distances
    order = np.random.default_rng(0).permutation(40)
    for draw in (sample_pixels, pool_pixels):
        assert np.array_equal(draw(matrix, order[5:30], order, 99, 99), matrix.values[order[5:30]][:, order], True)


@given(seed=st.integers(0, 999), height=st.integers(1, 30), width=st.integers(1, 30))
def test_pooling_matches_reference(seed, height, width):
    matrix = simulate_dataset(70, seed, far=0.05)[0].distances
    order = np.random.default_rng(seed).permutation(70)
    rows, columns = order[10:70], order[:50]
    view = np.minimum(matrix.values[rows][:, columns], matrix.far_distance).astype(float)
    image = pool_pixels(matrix, rows, columns, height, width)

    def compute_outlier_shift(lines):
        deviations = lines - lines.mean()
        max_deviation = deviations[np.abs(deviations).argmax()]
        return (
            max_deviation * min(1, 1.5 * max_deviation**2 / (deviations.var() * (len(lines) - 1)))
            if len(lines) > 2 and max_deviation
            else 0
        )

    for y, x in np.ndindex(height, width):
        block = view[y * 60 // height : (y + 1) * 60 // height, x * 50 // width : (x + 1) * 50 // width]
        shifts = abs(compute_outlier_shift(block.mean(axis=0))), abs(compute_outlier_shift(block.mean(axis=1)))
        assert abs(image[y, x] - block.mean()) == pytest.approx(max(shifts), abs=1e-5)


@pytest.mark.parametrize("misfiled_row", [100, 107, 119])
def test_pooling_keeps_single_misfiled_row_visible(misfiled_row):
    groups = np.repeat([0, 1], 400)
    groups[misfiled_row] = 1
    noise = np.triu(np.random.default_rng(0).normal(0, 0.005, (800, 800)), 1)
    values = np.where(groups[:, None] == groups, 0.05, 0.2) + noise + noise.T
    np.fill_diagonal(values, 0)
    matrix = make_matrix(values)
    image = pool_pixels(matrix, np.arange(800), np.arange(800), 40, 41)
    assert image[5, 10:19].min() > 0.19  # far from its assigned taxon
    assert image[5, 22:].max() < 0.06  # near its true taxon
    assert image[10:19, 4:7].max(axis=1).min() > 0.19  # the same holds for its column
    assert image[8, 10:19].max() < 0.06
    assert image[8, 22:].min() > 0.19


def test_pooling_ignores_unknown_pairs():
    values = np.full((8, 8), 0.5)
    values[:4, 4:] = values[4:, :4] = np.nan
    values[0, 7] = values[7, 0] = 0.25
    np.fill_diagonal(values, 0)
    image = pool_pixels(make_matrix(values), np.arange(8), np.arange(8), 4, 4)
    assert image[0, 3] == 0.25
    assert np.isnan(image[1, 2])
