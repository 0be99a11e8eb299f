import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from taxoheat.core.errors import InputError
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.formats.reading import read_file
from taxoheat.formats.writing import write_file
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable

fast_settings = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SPECIAL_NAMES = [
    "0101",
    "101",
    "1E5",
    "NA",
    "0",
    "1",
    "id",
    "genus",
    "=1+1",
    "'=x",
    "-",
    "-a",
    "<b>",
    "# a",
    "g__",
    "status",
]
texts = st.sampled_from(SPECIAL_NAMES) | st.text("ab1.é ,;|\"'=#(>_", min_size=1, max_size=12).map(str.strip).filter(
    bool
)
MATRIX = DistanceMatrix(("a b", "a_b"), np.array([[0, 0.1], [0.1, 0]]))


@st.composite
def matrices(draw):
    ids = draw(st.lists(texts, min_size=2, max_size=6, unique=True))
    cells = st.floats(0, 2**49, width=32) | st.sampled_from([np.nan, np.inf, 0.5, 1, 100])
    values = np.zeros((len(ids), len(ids)), np.float32)
    for row, column in zip(*np.triu_indices(len(ids), 1), strict=True):
        values[row, column] = values[column, row] = draw(cells)
    return DistanceMatrix(tuple(ids), values)


@st.composite
def tables(draw):
    ids = tuple(draw(st.lists(texts, min_size=1, max_size=5, unique=True)))
    familiar = st.sampled_from(["family", "genus", "level1", "note", "bin", "Taxon", "genus_name"])
    headings = draw(
        st.lists(
            familiar | texts.filter(lambda text: text not in ("id", "status")), min_size=1, max_size=4, unique=True
        )
    )
    columns = [tuple(draw(texts | st.just("")) for _ in ids) for _ in headings]
    depth = draw(st.integers(1, len(headings)))
    others = dict(zip(headings[depth:], columns[depth:], strict=True))
    return TaxonomyTable(ids, tuple(headings[:depth]), tuple(zip(*columns[:depth], strict=True)), others)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.npz", "out.dist"])
@fast_settings
@given(matrix=matrices())
def test_matrix_round_trip(tmp_path, name, matrix):
    notices = write_file(matrix, tmp_path / name)
    reloaded = read_file(tmp_path / name).content
    assert_array_equal(reloaded.values, matrix.values)
    assert reloaded.ids == matrix.ids or (name == "out.dist" and notices)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv"])
@fast_settings
@given(table=tables())
def test_taxonomy_round_trip(tmp_path, name, table):
    assume(not {*table.ids} <= {"id", *table.ranks, *table.columns})  # rows headed like the columns are a matrix
    write_file(table, tmp_path / name)
    reloaded = read_file(tmp_path / name).content
    assert (reloaded.ids, reloaded.ranks, reloaded.lineages) == (table.ids, table.ranks, table.lineages)
    assert table.columns.items() <= reloaded.columns.items()


def test_standard_ranks_are_written_without_extra_columns(tmp_path):
    write_file(TaxonomyTable(("a",), ("family", "genus"), (("Apidae", ""),)), tmp_path / "out", "ranks")
    assert (tmp_path / "out").read_bytes() == b"id\tfamily\tgenus\na\tApidae\t\n"


def test_phylip_names_remain_unique(tmp_path):
    (notice,) = write_file(MATRIX, tmp_path / "out", "phylip-relaxed")
    assert read_file(tmp_path / "out").content.ids == ("a_b_2", "a_b")
    assert "a b → a_b_2" in notice


def test_strict_phylip_uses_ten_byte_names_and_restores_ids(tmp_path):
    ids = ("NC_001422.1", "NC_001422.2", "NC_001422.", "a b:c", "a_b_c", "é(x)", "=1+1")
    values = 1 - np.eye(len(ids))
    write_file(DistanceMatrix(ids, values), tmp_path / "out.phy")
    rows = (tmp_path / "out.phy").read_bytes().splitlines()[1:]
    assert len({row[:10] for row in rows}) == len(ids)
    assert not set(b"".join(row[:10] for row in rows)) & set(b"():;,[]")
    assert [list(map(float, row[10:].split())) for row in rows] == values.tolist()
    assert read_file(tmp_path / "out.phy").content.ids == ids


def test_write_table_escapes_only_formulas(tmp_path):
    rows = [["=1+1", "@a", "-a", "+1+1"], ["0101", "1E5", "NA", "-"], ["-1.5", -2, None, 'a"\tb']]
    (notice,) = write_table(tmp_path / "out", list("abcd"), rows)
    expected = "a\tb\tc\td\n'=1+1\t'@a\t'-a\t'+1+1\n0101\t1E5\tNA\t-\n-1.5\t-2\t\t\"a\"\"\tb\"\n"
    assert (tmp_path / "out").read_bytes() == expected.encode()
    assert "'=1+1', '@a', '-a', '+1+1'" in notice


@pytest.mark.parametrize(
    ("name", "to", "message"),
    [
        ("out.xyz", None, "the extension does not tell"),
        ("out.tsv", "ranks", "cannot be written as 'ranks'"),
        ("out.tsv.gz", "square", "compressed"),
        ("absent/out.tsv", None, "directory does not exist"),
        (".", "square", "is a directory"),
    ],
)
def test_write_rejects_invalid_target(tmp_path, name, to, message):
    with pytest.raises(InputError, match=message):
        write_file(MATRIX, tmp_path / name, to)
