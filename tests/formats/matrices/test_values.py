import numpy as np
import pytest
from numpy.testing import assert_array_equal

from taxoheat.core.errors import AmbiguousValuesError, InputError
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.reading import read_data
from taxoheat.model.entries import TaxonomyTable

TABLE = TaxonomyTable(tuple("abcd"), ("genus",), (("Apis",), ("Apis",), ("Bombus",), ("Bombus",)))
DISTANCES = np.array([[0, 48, 213, 220], [48, 0, 207, 231], [213, 207, 0, 13], [220, 231, 13, 0]]) / 1000
KINDS = {"distance": DISTANCES, "fraction": 1 - DISTANCES, "percent": 100 - 100 * DISTANCES}


def format_matrix(values, diagonal=True):
    rows = ([f"{value:g}" for value in row[: None if diagonal else index]] for index, row in enumerate(values))
    return "".join(",".join([name, *row]) + "\n" for name, row in zip("abcd", rows, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_value_kind_is_inferred_from_diagonal_option_or_taxonomy(write_input, kind):
    square, triangle = (
        write_input(format_matrix(KINDS[kind]), "square"),
        write_input(format_matrix(KINDS[kind], False), "triangle"),
    )
    for loaded in (read_data(square), read_data(triangle, kind), read_data(triangle, table=TABLE)):
        assert_array_equal(loaded.content.values, DISTANCES.astype(np.float32))


def test_values_up_to_one_default_to_distances_with_notice(load_content):
    matrix, notices = load_content(format_matrix(KINDS["fraction"], False))
    assert matrix.values[0, 1] == np.float32(0.952)
    assert refer_to_option("values", "fraction").label in notices


def test_ambiguous_counts_or_percentages_raise_error(write_input):
    path = write_input(format_matrix(KINDS["percent"], False))
    unrelated = TaxonomyTable(("x", "y"), ("genus",), (("Apis",), ("Apis",)))
    for table in (None, unrelated):
        with pytest.raises(AmbiguousValuesError, match=refer_to_option("values", "percent").label):
            read_data(path, table=table)


def test_counts_are_inferred_from_taxonomy_or_magnitude(write_input):
    assert read_data(write_input(format_matrix(DISTANCES * 100, False)), table=TABLE).content.values[
        0, 1
    ] == np.float32(4.8)
    assert read_data(write_input(format_matrix(DISTANCES * 1000, False))).content.values[0, 1] == 48


def test_contradictory_values_option_is_rejected(write_input, get_read_error):
    assert "'a' against itself is 100" in get_read_error(format_matrix(KINDS["percent"]), values="distance")
    assert "cannot exceed 1" in get_read_error(format_matrix(KINDS["percent"]), values="fraction")
    with pytest.raises(InputError, match="distance, fraction, percent"):
        read_data(write_input(format_matrix(DISTANCES)), "similarity")


@pytest.mark.parametrize("token", ["NA", "nan", "", "#N/A"])
def test_unknown_values_are_not_zeroed_or_averaged(load_content, token):
    matrix, notices = load_content("id,a,b,c,d\na,0,?,0.2,?\nb,?,0,?,?\nc,0.2,0.4,0,?\nd,?,?,?,0\n".replace("?", token))
    assert np.isnan(matrix.values[0, 1])
    assert matrix.values[1, 2] == np.float32(0.4)
    assert "4 of 6 distances are unknown" in notices
    assert "not assessable: 'd'" in notices


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("half", [np.triu, np.tril])
def test_zero_triangle_is_ignored(load_content, half, kind):
    matrix, notices = load_content(format_matrix(half(KINDS[kind])))
    assert_array_equal(matrix.values, DISTANCES.astype(np.float32))
    assert "only zeros" in notices


def test_infinite_and_no_hit_values_are_far(load_content):
    assert load_content("a,0,inf\nb,Inf,0\n")[0].values[0, 1] == np.inf
    for no_hit in ("NA", "0.00"):
        matrix, notices = load_content(f"3\na\nb\t{no_hit}\nc\t{no_hit}\t98.5\n", values="percent")
        assert matrix.values[:, 2].tolist() == [np.inf, np.float32(0.015), 0]
        assert "too far" in notices


def test_zero_among_low_similarities_is_measured(load_content):
    assert load_content("a,100,0,12\nb,0,100,80\nc,12,80,100\n")[0].values[0, 1] == 1


def test_one_directional_hit_is_preserved(load_content):
    assert load_content("a,100,0,90\nb,80,100,90\nc,90,90,100\n")[0].values[0, 1] == np.float32(0.2)


def test_asymmetric_values_are_averaged(load_content):
    matrix, notices = load_content("a,100,95.2\nb,94.7,100\n")
    assert matrix.values[0, 1] == pytest.approx(0.0505)
    assert "mean" in notices


@pytest.mark.parametrize(
    "upper", [KINDS["percent"], DISTANCES / 10], ids=["identity over divergence", "standard errors over distances"]
)
def test_different_measures_are_not_averaged(get_read_error, upper):
    assert "different measures" in get_read_error(format_matrix(np.triu(upper, 1) + np.tril(DISTANCES)))


def test_identity_and_similar_counts_are_not_averaged(get_read_error):
    assert "different measures" in get_read_error(
        format_matrix(np.triu(KINDS["percent"], 1) + np.tril(DISTANCES * 450))
    )


def test_percent_with_zero_diagonal_produces_notice(load_content):
    assert "yet the diagonal is 0" in load_content(format_matrix(DISTANCES * 100), values="percent")[1]


def test_rounding_noise_produces_no_notice(load_content):
    matrix, notices = load_content("a,1e-9,0.123456,-1e-17\nb,0.123457,0,0.2\nc,0,0.2,0\n")
    assert matrix.values[0].tolist() == pytest.approx([0, 0.1234565, 0])
    assert not notices


def test_matrix_is_symmetrised_across_tiles(load_content):
    values = np.random.default_rng(4).integers(1, 9, (300, 300)) * (1 - np.eye(300, dtype=int))
    matrix, notices = load_content(
        "".join(f"e{index}," + ",".join(map(str, row)) + "\n" for index, row in enumerate(values))
    )
    assert_array_equal(matrix.values, (values + values.T) / 2)
    assert f"{(values != values.T).sum() // 2:,} pairs" in notices
