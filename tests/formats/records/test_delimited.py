"""Tests that a table is recognised by its names, and that each of its records is read or reported."""

import random
import re

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.records.record_counter import RecordCounter
from taxoheat.formats.text.input_stream import InputStream

NAMES = ["Apis mellifera Linnaeus, 1758", "Apis cerana Fabricius, 1793", "Bombus terrestris (Linnaeus, 1758)"]


@pytest.mark.parametrize("header", ["id\tscientificName\n", "specimen\tname\n", "code\tLatin name\n", ""])
@pytest.mark.parametrize("delimiter", "\t;")
def test_names_with_years_are_taxonomy(load_content, header, delimiter):
    text = header + "".join(f"s{number}\t{name}\n" for number, name in enumerate(NAMES * 2))
    table, _ = load_content(text.replace("\t", delimiter))
    assert (len(table.ids), table.ranks) == (6, ("genus", "species"))
    assert [genus for genus, _ in table.lineages] == ["Apis", "Apis", "Bombus"] * 2


def test_unquoted_comma_before_year_does_not_shift_columns(get_read_error):
    text = "code,species\n" + "".join(f"s{number},{name}\n" for number, name in enumerate(NAMES))
    assert re.search("line 2: .* in double quotes", get_read_error(text))


def test_matrix_with_species_column_is_matrix(load_content):
    text = "id,organism,a,b,c\na,Apis cerana,0,1,2\nb,Apis florea,1,0,3\nc,Apis dorsata,2,3,0\n"
    assert load_content(text)[0].values[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("names", [("Apidae", "Vespidae", "Muscidae"), ("Apis cerana", "Apis florea", "Vespa rufa")])
def test_first_row_of_names_is_not_header(load_content, names):
    text = "".join(f"{entry_id}\t{name}\n" for entry_id, name in zip("abc", names, strict=True))
    assert load_content(text)[0].ids == ("a", "b", "c")


@pytest.mark.parametrize("heading", ["scientificName", "name"])
def test_rank_in_data_row_is_not_heading(load_content, heading):
    table, _ = load_content(f"key\t{heading}\tlevel\n7\tApis cerana\tspecies\n8\tVespa rufa\tspecies\n")
    assert (table.ids, table.ranks) == (("7", "8"), ("genus", "species"))


def test_headerless_table_with_short_sequences_is_read(load_content):
    sequences = (b"ATCCTGTTTTCCGAAAACAA", b"ATCCTGTTTTCTC", b"ATCACGTTTTCCGAAAACAAACAAAGG")
    lineages = [("Poales", "Poaceae", genus, f"{genus} alpina") for genus in ("Poa", "Festuca", "Agrostis")]
    text = "".join(
        "\t".join([f"AB{number}", str(900 + number), "Eukaryota", "Streptophyta", "Liliopsida", *lineage, dna.decode()])
        + "\n"
        for number, (lineage, dna) in enumerate(zip(lineages, sequences, strict=True))
    )
    assert load_content(text, role="data")[0].residues == sequences
    assert [lineage[3:] for lineage in load_content(text)[0].lineages] == lineages


@pytest.mark.parametrize("row_count", [5, 40, 1300])
@pytest.mark.parametrize("seed", range(8))
def test_every_record_is_entry_or_reported(load_content, row_count, seed):
    rng = random.Random(seed)
    rows = [
        {"source": rng.choice(["lab", "museum"]) if number else "lab", "voucher": f"V{number}", "genus": "Apis"}
        for number in range(row_count)
    ]
    headings = rng.sample(list(rows[0]), 3)
    duplicates, is_filtered = rng.sample(rows, rng.randint(0, 2)), bool(seed % 2)
    lines = [",".join(row[heading] for heading in headings) for row in rows + duplicates]
    lines.insert(rng.randrange(1, len(lines)), rng.choice(["", ",,", ",".join(headings)]))
    text = "\n".join([",".join(headings), *lines, ""])
    table, notices = load_content(text, where=["source=lab"] * is_filtered)
    expected_rows = [row for row in rows if not is_filtered or row["source"] == "lab"]
    assert table.ids == tuple(row["voucher"] for row in expected_rows)
    assert all(f"'{row['voucher']}'" in notices for row in duplicates if row in expected_rows)
    assert (f"of {row_count + len(duplicates):,} in the file" in notices) == (len(expected_rows) < row_count)


def test_record_counter_rejects_unreported_loss(tmp_path):
    counter = RecordCounter(InputStream(tmp_path / "table"), NoticeList("table"))
    records = list(counter.count_records("abcd"))
    counter.omit_records(1, "one was left out.")
    counter.verify_count(len(records) - 1)
    with pytest.raises(InputError, match="of 4 records, 2 were read and 1 were left out"):
        counter.verify_count(2)


def test_row_of_group_headings_is_not_header(load_content):
    table, _ = load_content("Specimen\tTaxonomy\t\nid\tFamily\tGenus\na\tApidae\tApis\nb\tApidae\tBombus\n")
    assert (table.ids, table.ranks) == (("a", "b"), ("Family", "Genus"))


def test_names_with_coordinates_are_no_matrix(load_content):
    table, _ = load_content(
        "id,Name,Latitude,Longitude\na,Apis cerana,1.5,2.5\nb,Vespa rufa,3.5,4.5\nc,Vespa rufa,1,2\n"
    )
    assert table.lineages[0] == ("Apis", "Apis cerana")


def test_kaiju_output_is_no_pair_list(load_content):
    rows = (f"C\tread{number}\t1386\tBacteria; Bacillota; Bacilli;\n" for number in range(4))
    assert load_content("".join(rows))[0].ids == ("read0", "read1", "read2", "read3")


@pytest.mark.parametrize("start", ["id,genus\na,Bombus\nb,Apis\nc,", "a\tApidae;Bombus\nb\tApidae;Apis\nc\tApidae;"])
def test_file_that_ends_within_name_is_rejected(load_content, get_read_error, start):
    assert "cut off" in get_read_error(start + "Bom")
    for ending in ("Bombus", "Bom\n", "Vespa"):
        assert load_content(start + ending)[0].lineages[-1][-1] == ending.strip()


@pytest.mark.parametrize(
    ("text", "has_notice"),
    [
        ("id,family,genus\na,Albidae,Albana\nb,Albidae,Alba", True),
        ("a\tAlbidae;Albana\nb\tAlbidae;Alba", True),
        ("id,family,genus\na,Felidae,Panthera\nb,Hominidae,Pan", False),
        ("id,clade\na,Ia\nb,I", False),
        ("id,species\na,OTU10\nb,OTU1", False),
    ],
)
def test_complete_last_name_may_be_prefix_of_another(load_content, text, has_notice):
    table, notices = load_content(text, role="taxonomy")
    assert table.lineages == load_content(text + "\n", role="taxonomy")[0].lineages
    assert ("check that the file is complete" in notices) == has_notice
