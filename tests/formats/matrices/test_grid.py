from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from taxoheat.formats.text import batches

IDS = ("ant", "bee", "cod", "doe")
SQUARE = np.array([[0, 0.1, 0.2, 0.3], [0.1, 0, 0.4, 0.5], [0.2, 0.4, 0, 0.6], [0.3, 0.5, 0.6, 0]], np.float32)
CLEAN = "id,ant,bee,cod,doe\nant,0,0.1,0.2,0.3\nbee,0.1,0,0.4,0.5\ncod,0.2,0.4,0,0.6\ndoe,0.3,0.5,0.6,0\n"
BODY = CLEAN.partition("\n")[2]

SHAPE_PREDICATES = {
    "square": lambda row, column: True,
    "lower": lambda row, column: column <= row,
    "below": lambda row, column: column < row,
    "upper": lambda row, column: column >= row,
    "above": lambda row, column: column > row,
}
NAMINGS = {
    "words": lambda count: [f"entry_{number}" for number in range(count)],
    "spaced": lambda count: [f"strain {number}" for number in range(count)],
    "numbers": lambda count: [str(101 + number) for number in range(count)],
    "from zero": lambda count: [str(number) for number in range(count)],
    "from one": lambda count: [str(number + 1) for number in range(count)],
    "ranks": lambda count: [f"group{number}" for number in range(count)],
}


def format_grid(ids, values, shape, delimiter, corner, padded):
    """Return the text of a matrix.

    `corner` is the header's first cell in a list, [] for R's short header, or None for no header.
    """
    names = [f'"{name}"' if delimiter == " " and " " in name else name for name in ids]
    lines = [] if corner is None else [[*corner, *names]]
    for row, name in enumerate(names):
        cells = [str(value) if SHAPE_PREDICATES[shape](row, column) else "" for column, value in enumerate(values[row])]
        lines.append([name, *(cell for cell in cells if cell or padded)])
    return "".join(delimiter.join(line) + "\n" for line in lines)


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("shape", SHAPE_PREDICATES)
def test_grid_layouts_yield_same_matrix(load_content, shape, naming):
    random, failures = np.random.default_rng(1), []
    for count, delimiter, corner, padded in product((3, 4, 70), "\t, ", (["id"], [""], [], None), (False, True)):
        if (padded and (delimiter == " " or shape == "square")) or (count == 70 and corner):
            continue
        values = np.triu(random.integers(1, 99, (count, count)), 1).astype(np.float32) / 100
        ids = NAMINGS[naming](count)
        text = format_grid(ids, values + values.T, shape, delimiter, corner, padded)
        try:
            matrix, _ = load_content(text)
            is_correct = list(matrix.ids) == ids and np.array_equal(matrix.values, values + values.T)
        except (ValueError, AttributeError) as error:
            is_correct, text = False, text[:100] + str(error)[-100:]
        if not is_correct:
            failures.append(text[:200])
    assert not failures


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(CLEAN.replace(",", "\t").replace(".", ","), id="decimal commas and tabs"),
        pytest.param(
            "".join(f'"{line}"\n' for line in CLEAN.replace(",", '","').replace(".", ",").split()), id="quoted"
        ),
        pytest.param(CLEAN.replace(",", " , "), id="padded"),
        pytest.param(CLEAN.replace(",", "|"), id="bars"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param("," + CLEAN.replace("\n", "\n,"), id="empty first column"),
        pytest.param(CLEAN.replace("\n", "\n\n,,,,\n"), id="empty rows"),
        pytest.param(CLEAN.replace("\n", ",checked\n"), id="a column of notes"),
        pytest.param("".join(line.replace(",", ",kind,", 1) + "\n" for line in CLEAN.split()), id="a column of names"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        pytest.param(CLEAN.replace("0.1", "1e-1").replace("0.2", ".2").replace("0.3", "+3.0E-01"), id="spellings"),
        pytest.param("Distances, 2019\nTable,1\n\n" + CLEAN, id="title"),
        pytest.param("Table 1\n" + CLEAN.replace(",", " "), id="title and spaces"),
        pytest.param("Bees\n" + BODY, id="title and no header"),
        pytest.param("sep=,\n" + CLEAN, id="Excel's hint"),
        pytest.param("# made today\n" + CLEAN.replace("cod,0.2", "# checked\ncod,0.2"), id="comments"),
        pytest.param(CLEAN + "Source: our survey\n", id="footer"),
        pytest.param(
            "ant, ,\nbee,0.1, ,\ncod,0.2,0.4, ,\ndoe,0.3,0.5,0.6, ,\n\nTable. Our bees\n1. A book\n", id="caption"
        ),
        pytest.param("ant,bee,cod,doe\n" + "".join(line[4:] + "\n" for line in BODY.split()), id="no row names"),
        pytest.param("    ant bee cod\nbee 0.1\ncod 0.2 0.4\ndoe 0.3 0.5 0.6\n", id="R's printed dist"),
        pytest.param(",1,2,3,4\n" + BODY, id="numbered columns"),
        pytest.param("id,1,2,3,4\n" + BODY, id="numbered columns and a corner"),
        *(
            pytest.param(CLEAN.replace(",0,", f",{m},").replace(",0\n", f",{m}\n"), id=m)
            for m in ("***", "x", "ID", "—")
        ),
        pytest.param(
            "".join(line[line.index(",") + 1 :] + f",{line.split(',')[0]}\n" for line in CLEAN.split()), id="names last"
        ),
        pytest.param("ant,bee,cod,doe\n0,,,\n0.1,0,,\n0.2,0.4,0,\n0.3,0.5,0.6,0\n", id="a triangle without row names"),
        pytest.param(
            ",Species,1,2,3,4\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split(), 1)),
            id="numbered rows",
        ),
        pytest.param(
            "No,Species,1,2,3\n1,ant,,,\n2,bee,0.1,,\n3,cod,0.2,0.4,\n4,doe,0.3,0.5,0.6\n", id="a paper's table"
        ),
        pytest.param("```\n" + CLEAN + "```\n", id="fenced"),
        pytest.param(CLEAN.replace("0.1", "\uff10.\uff11"), id="full-width digits"),
        pytest.param("#query" + CLEAN[2:], id="corner like a comment"),
    ],
)
def test_irregular_grid_matches_clean_grid(load_content, content):
    matrix, _ = load_content(content)
    assert matrix.ids == IDS
    assert_array_equal(matrix.values, SQUARE)


@pytest.mark.parametrize("corner", ["id,", ",", ""])
def test_rows_are_accepted_in_any_order(load_content, corner):
    ant, bee, cod, doe = BODY.split()
    matrix, _ = load_content("\n".join([corner + "ant,bee,cod,doe", bee, doe, ant, cod]))
    order = [IDS.index(name) for name in matrix.ids]
    assert_array_equal(matrix.values, SQUARE[np.ix_(order, order)])


def test_two_entry_grid_is_read(load_content):
    for text in ("id,a,b\na,0,0.5\nb,0.5,0\n", "a,0,0.5\nb,0.5,0\n", "a,b\n0,0.5\n0.5,0\n", ",a,b\na,,\nb,0.5,\n"):
        matrix, _ = load_content(text)
        assert (matrix.ids, matrix.values[0, 1]) == (("a", "b"), 0.5)


def test_numeric_ids_remain_text(load_content):
    ids = ["0101", "101", "1E5", "NA"]
    assert list(load_content(format_grid(ids, SQUARE, "square", "\t", [""], False))[0].ids) == ids


def test_numeric_header_without_row_names_is_read(load_content):
    matrix, _ = load_content("11,12,13\n0,1,2\n1,0,3\n2,3,0\n")
    assert (matrix.ids, matrix.values[1, 2]) == (("11", "12", "13"), 3)


def test_decimal_and_thousands_separators_are_distinguished(load_content):
    assert load_content("a;0;120;1\xa0350\nb;120;0;7\nc;1\xa0350;7;0\n")[0].values[0].tolist() == [0, 120, 1350]
    assert load_content("a;0;1,125;2\nb;1,125;0;0,5\nc;2;0,5;0\n")[0].values[0].tolist() == [0, 1.125, 2]
    assert load_content("a,100,87.500\nb,87.500,100\n")[0].values[0, 1] == 0.125


@pytest.mark.parametrize("content", ["0 1 2\n1 0 3\n2 3 0\n", "0.0\n1,0.0\n2,3,0.0\n"])
def test_unlabelled_grid_gets_numbered_ids(load_content, content):
    matrix, notices = load_content(content)
    assert (matrix.ids, matrix.values[1, 2]) == (("1", "2", "3"), 3)
    assert "numbered" in notices


def test_r_mangled_column_names_are_matched(load_content):
    matrix, notices = load_content(",X11,a.b,c\n11,0,1,2\na-b,1,0,3\nc,2,3,0\n")
    assert matrix.ids == ("11", "a-b", "c")
    assert "'X11' for '11'" in notices


def test_first_of_multiple_grids_is_read(load_content):
    matrix, notices = load_content(CLEAN + "\n" + CLEAN.replace("0.", "0.0"))
    assert_array_equal(matrix.values, SQUARE)
    assert "line 7" in notices


def test_duplicate_row_is_merged_unless_conflicting(load_content, get_read_error):
    matrix, notices = load_content(CLEAN + "bee,0.1,0,0.4,0.5\n")
    assert matrix.ids == IDS
    assert "'bee'" in notices
    assert "lines 3 and 6" in get_read_error(CLEAN + "bee,0.1,0,0.4,0.9\n")


def test_duplicate_entry_is_merged_unless_conflicting(load_content, get_read_error):
    text = "id,a,b,a,c\na,0,1,0,2\nb,1,0,1,3\na,0,1,0,2\nc,2,3,2,0\n"
    matrix, notices = load_content(text)
    assert (matrix.ids, matrix.values.tolist()) == (("a", "b", "c"), [[0, 1, 2], [1, 0, 3], [2, 3, 0]])
    assert "'a'" in notices
    assert "lines 2 and 4" in get_read_error("id,a,b,a\na,0,1,5\nb,1,0,2\na,5,2,0\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.4,0,", "high,0,"), "line 4: value 2 of 'cod' is 'high', which is not a number"),
        (CLEAN.replace("0.4,0,", "1_0,0,"), "line 4: value 2 of 'cod' is '1_0'"),
        (CLEAN.replace("0.4,0,", "-0.4,0,"), "line 4: 'cod' against 'bee' is -0.4, but a distance"),
        (CLEAN.replace("0.4,0,", "0,"), "line 4: 'cod' has 3 values, where a square matrix of 4 has 4"),
        (CLEAN.replace("0.4,0,", "0.4,0.4,0,"), "line 4: 'cod' has 5 values"),
        (CLEAN[:-9], "line 5: 'doe' has 2 values, where a square matrix of 4 has 4; the file seems cut off"),
        (CLEAN[: CLEAN.index("doe,0.3")], "line 4: the matrix ends after 3 of its 4 rows"),
        (BODY[: BODY.index("doe")], "line 3: the matrix ends after 3 of its 4 rows"),
        (BODY[: BODY.index("0,0.6")], "line 3: 'cod' has 3 values"),
        (CLEAN + "elk,0.1,0.1,0.1,0.1\n", "line 6: the row 'elk' has no column of that name"),
        (CLEAN.replace("\nant,", "\nunit,-,-,-,-\nant,"), "line 2: the row 'unit' has no column"),
        (CLEAN.replace("0.4,0,", "x,0,"), "line 4: value 2 of 'cod' is 'x'"),
        (CLEAN.replace("bee", '"honey\nbee"'), "line 1: a quotation mark is not closed"),
        ("0.1\n0.2,0.4\n0.3,0.5,0.6\n", "line 1: the rows begin with values"),
        ("id\ta\tb\tc\na\t0\t120\t1,350\nb\t120\t0\t1,310\nc\t1,350\t1,310\t0\n", "line 2: '1,350' stands among whole"),
        ("a\nb;120\nc;1.350;1.310\n", "line 3: '1.310' stands among whole numbers"),
        ("id,x,y,z\na,3,0,7\nb,0,12,1\nc,5,5,9\n", "line 2: 'a' against itself is 3"),
        ("id,a,b,c\na,0,1,2\nc,1,0,3\nd,2,3,0\n", "line 3: row 2 is 'c', but column 2 is 'b'"),
        (CLEAN.replace("cod,0.2", ",0.2"), "line 4"),
    ],
)
def test_grid_error_reports_line_and_cause(get_read_error, content, message):
    assert message in get_read_error(content)


def test_entry_limit_is_checked_from_header(get_read_error):
    ids = [f"e{number}" for number in range(50_001)]
    row = "\t0.5" * len(ids)
    assert "50,001 entries are more than the limit" in get_read_error("\t".join(["id", *ids]) + f"\ne0{row}\ne1{row}\n")


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", " "])
def test_compiled_scanner_matches_python_scanner(load_content, get_read_error, monkeypatch, delimiter):
    random, count = np.random.default_rng(2), 90
    styles = ["{!r}", "{:.3f}", "{:e}", "{:.0f}", "{:.17f}", "{:.18e}", "{:.12E}", "NA", "NaN", "Inf", "-"]
    styles += [""] * (delimiter != " ")
    cells = np.full((count, count), "0", object)
    for row, column in zip(*np.triu_indices(count, 1), strict=True):
        style = random.choice(["{:.30f}", "+{}", "{:.3f}e0", "Infinity"] if random.random() < 0.005 else styles)
        cell = str(style).format(round(random.random(), 15) * 10 ** int(random.integers(-3, 3)))
        cells[row, column] = cells[column, row] = cell.replace(".", ",") if delimiter == ";" else cell
    text = format_grid(NAMINGS["words"](count), cells, "square", delimiter, ["id"], True)
    plain, _ = load_content(text)
    monkeypatch.setattr(batches, "MIN_COMPILED_SCAN_CHARS", 1)
    assert_array_equal(load_content(text)[0].values, plain.values)
    for bad in ("0.4x", "0.4.1", "4e", "4e-", "NAB", "."):
        assert f"line 4: value 2 of 'cod' is '{bad}'" in get_read_error(
            CLEAN.replace("0.4,0,", f"{bad},0,").replace(",", delimiter)
        )


def test_unicode_equivalent_header_and_row_ids_match(load_content):
    header, ant, bee, cod, doe = CLEAN.splitlines()
    matrix, notices = load_content(
        "\n".join([header.replace("bee", "bée"), ant, cod, bee.replace("bee", "be\u0301e"), doe])
    )
    assert (matrix.ids, notices) == (("ant", "cod", "be\u0301e", "doe"), "")
    assert_array_equal(matrix.values, SQUARE[np.ix_([0, 2, 1, 3], [0, 2, 1, 3])])
