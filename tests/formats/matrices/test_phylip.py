from itertools import product

import numpy as np
import pytest

SPANS = {
    "square": lambda row: slice(None),
    "lower": lambda row: slice(row + 1),
    "below": lambda row: slice(row),
    "upper": lambda row: slice(row, None),
    "above": lambda row: slice(row + 1, None),
}
NAMINGS = {
    "short": "t{}",
    "long": "Genus_species_strain_{}",
    "numbers": "{}",
    "decimals": "562.{}",
    "strict with a space": "E. coli{}",
    "strict with a number": "Strain {}",
    "long with spaces": "Genus species {}",
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("shape", SPANS)
def test_phylip_layouts_yield_same_matrix(load_content, shape, naming):
    random, failures = np.random.default_rng(3), []
    for count, (gap, wrap) in product((2, 3, 4, 12), [(" ", ""), ("\t", ""), (" ", "\n "), (" ", "\n")]):
        if naming == "decimals" and wrap == "\n":
            continue  # such a name is indistinguishable from a value
        values = np.triu(random.integers(1, 99, (count, count)), 1).astype(np.float32) / 100
        values += values.T
        ids, text = [NAMINGS[naming].format(number + 1) for number in range(count)], f"   {count}\n"
        for row, name in enumerate(ids):
            cells = enumerate(values[row, SPANS[shape](row)])
            text += (
                name.ljust(10)
                + "".join(f"{wrap if index % 5 == 4 and wrap else gap}{x:.4f}" for index, x in cells)
                + "\n"
            )
        try:
            matrix, _ = load_content(text)
            is_correct = list(matrix.ids) == ids and np.array_equal(matrix.values, values)
        except (ValueError, AttributeError) as error:
            is_correct, text = False, text[:100] + str(error)[-100:]
        if not is_correct:
            failures.append(text[:200])
    assert not failures


def test_strict_name_can_adjoin_first_value(load_content):
    matrix, _ = load_content("3\nAbcdefghi10.0 0.1 0.2\nB         0.1 0.0 0.3\nAbcdefghi20.2 0.3 0.0\n")
    assert matrix.ids == ("Abcdefghi1", "B", "Abcdefghi2")
    assert matrix.values[2, 0] == np.float32(0.2)


def test_truncated_name_collision_gets_suffix(load_content):
    matrix, notices = load_content("3\nBombus_ter\nApis       0.1\nBombus_ter 0.0 0.1\n")
    assert matrix.ids == ("Bombus_ter~1", "Apis", "Bombus_ter~2")
    assert "'Bombus_ter'" in notices


def test_first_of_multiple_matrices_is_read(load_content):
    matrix, notices = load_content("2\na 0 0.1\nb 0.1 0\n2\na 0 0.7\nb 0.7 0\n")
    assert matrix.values[0, 1] == np.float32(0.1)
    assert "line 4" in notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3\na 0 0.1 0.2\nb 0.1 0 0.3\n", "line 3: the matrix ends after 2 of its 3 rows"),
        ("3\na 0 0.1 0.2\nb 0.1 0 0.3\nc 0.2 0.3", "line 4: 'c' has 2 values"),
        ("3\na 0 0.1 0.2\nb 0.1 0 x\nc 0.2 0.3 0\n", "line 3: value 3 of 'b' is 'x'"),
        ("3\na\nb 0.1\nc -2.0 0.3\n", "line 4: 'c' against 'a' is -2"),
        ("3\na\nb 0.1\na 0.2 0.3\n", "lines 2 and 4"),
        ("2\na\nb 0.1\nc 0.2 0.3\n", "line 4: there are 3 rows for 2 columns"),
        ("3\n", "ends after 0 of its 3 rows"),
        ("0\n", "no entries"),
        ("900000\na\nb 0.1\n", "900,000 entries are more than the limit"),
    ],
)
def test_phylip_error_reports_line_and_cause(get_read_error, content, message):
    assert message in get_read_error(content)


def test_dnadist_minus_one_is_unknown(load_content):
    matrix, notices = load_content("3\na 0.000000 -1.000000 0.250000\nb -1.000000 0.000000 0.5\nc 0.25 0.5 0.000000\n")
    np.testing.assert_array_equal(matrix.values[0], [0, np.nan, 0.25])
    assert "1 of 3 distances are unknown" in notices


def test_fastani_triangle_is_percent_identity(load_content):
    matrix, _ = load_content("3\na.fna\nb.fna\t97.500000\nc.fna\tNA\t80.000000\n")
    np.testing.assert_allclose(matrix.values[[0, 0, 1], [1, 2, 2]], [0.025, np.inf, 0.2])


def test_integer_triangle_is_ambiguous(get_read_error):
    assert "distances or percent" in get_read_error("3\na\nb\t97\nc\t71\t80\n")
