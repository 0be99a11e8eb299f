import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.taxonomies.join import count_matches, join_ids
from taxoheat.model.entries import TaxonomyTable


def join_test_ids(ids, table_ids):
    rows, notices = join_ids(ids, TaxonomyTable(tuple(table_ids), ("genus",), (("Apis",),) * len(table_ids)))
    return rows.tolist(), "\n".join(notices)


def test_equal_ids_join_without_notice():
    assert join_test_ids(["0101", "101", "a", "A"], ["A", "101", "a", "0101"]) == ([3, 1, 2, 0], "")


def test_unmatched_ids_are_reported():
    rows, notices = join_test_ids(["a", "b", "c"], ["c", "d", "a"])
    assert rows == [2, -1, 0]
    assert "1 of 3 entries are not in the taxonomy, and are unnamed: 'b'" in notices
    assert "not in the data: 'd'" in notices


@pytest.mark.parametrize(
    ("entry", "row"),
    [
        ("dir/A.fna", "A"),
        ("A", "C:\\genomes\\A.fasta.gz"),
        ("Apis_cerana", "apis cerana"),
        ("X12.b", "12-b"),
        ("AB1", "AB1 Apis cerana"),
        ("Bombus_ter", "Bombus terrestris"),
    ],
)
def test_unambiguous_near_match_is_used_and_reported(entry, row):
    rows, notices = join_test_ids(["z", entry], [row, "z"])
    assert rows == [1, 0]
    assert f"'{entry}' as '{row}'" in notices


@pytest.mark.parametrize(
    ("entries", "table_ids"),
    [
        (["0101"], ["101"]),
        (["AB1.1"], ["AB1.2"]),
        (["seq1"], ["seq10"]),
        (["A/Ohio/2009"], ["B/Texas/2009"]),
        (["one/A.fna", "two/A.fna"], ["A"]),
        (["Bombus_ter"], ["Bombus_terrestris", "Bombus_terricola"]),
        (["Bombus_ter~1", "Bombus_ter~2"], ["Bombus_terrestris"]),
    ],
)
def test_ambiguous_near_match_is_not_used(entries, table_ids):
    assert join_test_ids(["z", *entries], ["z", *table_ids])[0] == [0] + [-1] * len(entries)


def test_disjoint_ids_error_lists_both_sides():
    with pytest.raises(InputError, match="data have 'a', 'b'; the taxonomy has 'x'"):
        join_test_ids(["a", "b"], ["x"])


@pytest.mark.parametrize("label", ["AB1000", "AB1000.1", "genomes/AB1000.fna", "AB1000 Apis mellifera"])
def test_pyani_number_is_ignored(label):
    labels, ids = [f"{label}:2", "AB1001:1"], ["AB1001", "AB1000"]
    assert count_matches(labels, ids) == count_matches(ids, labels) == 2
    assert count_matches(["BOLD:1", "BOLD:2"], ["BOLD:3", "BOLD"]) == 0
