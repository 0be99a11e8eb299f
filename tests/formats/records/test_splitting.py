"""Tests of quotes in delimited tables: real quoted cells stay whole, and literal quotes join no rows."""

import csv
import io
import random

import pytest

from taxoheat.core.errors import InputError

HEADER = ["id", "locality", "genus", "note"]
LITERAL_CELLS = ['"', '"', '5" net', 'net 5"', '"big pond', 'pond"', '"Big" pond', "12°3'4\"N"]
QUOTED_CELLS = [
    "one\ntwo",
    "one, two\nthree, four, five, six",
    'say "one"\n\ntwo',
    "\none",
    '"',
    ",",
    "one\ttwo\nthree",
]


def make_rows(rng, cells):
    rows = [[f"s{number}", "pond", f"Genus{number % 3}", "seen"] for number in range(rng.randint(4, 12))]
    for _ in range(rng.randint(1, 5)):
        rng.choice(rows)[rng.choice([1, 3])] = rng.choice(cells)
    return rows


def get_rows(table):
    columns = table.ids, table.columns["locality"], [genus for (genus,) in table.lineages], table.columns["note"]
    return list(map(list, zip(*columns, strict=True)))


@pytest.mark.parametrize("delimiter", "\t,;")
def test_literal_quotes_lose_no_row(load_content, delimiter):
    rng, read_count = random.Random(1), 0
    for _ in range(200):
        rows = make_rows(rng, LITERAL_CELLS)
        text = "".join(delimiter.join(row) + "\n" for row in [HEADER, *rows])
        try:
            table, _ = load_content(text, role="taxonomy")
        except InputError as error:
            assert delimiter != "\t" and '"big pond' in rows[error.line - 2], text
        else:
            assert get_rows(table) == rows, text
            read_count += 1
    assert read_count > 100


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", "\t,;")
def test_quoted_cells_round_trip(load_content, delimiter, quoting):
    rng = random.Random(2)
    for _ in range(100):
        rows, stream = make_rows(rng, QUOTED_CELLS), io.StringIO()
        csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([HEADER, *rows])
        table, _ = load_content(stream.getvalue(), role="taxonomy")
        assert get_rows(table) == [[cell.strip() for cell in row] for row in rows], stream.getvalue()


def test_unclosed_quote_with_comma_is_rejected_with_line(get_read_error):
    text = 'id,note,genus\na,"big, old,Apis\nb,seen,Apis\nc,5",Vespa\nd,seen,Vespa\n'
    assert "line 2: a quotation mark is never closed" in get_read_error(text)


def test_literal_quotes_join_no_rows_of_unequal_length(load_content):
    text = 's1\tApidae;Apis\t"\tx\ns2\tApidae;Apis\ns3\tApidae;Bombus\ns4\tApidae;Bombus\t"\tx\n'
    assert load_content(text)[0].ids == ("s1", "s2", "s3", "s4")


@pytest.mark.parametrize("delimiter", "\t,")
def test_ditto_marks_in_rank_columns_repeat_name_above(load_content, delimiter):
    text = 'id,family,genus\na,Apidae,Apis\nb,","\nc,",Bombus\nd,Vespidae,Vespa\ne,",〃\n'
    table, notices = load_content(text.replace(",", delimiter))
    assert table.lineages == (*[("Apidae", "Apis")] * 2, ("Apidae", "Bombus"), *[("Vespidae", "Vespa")] * 2)
    assert "ditto" in notices


@pytest.mark.parametrize("last_cells", ['5"', '5"\tx\ty'])
def test_literal_quotes_join_no_short_rows_with_word_ids(load_content, last_cells):
    rows = ['"big', "old\tx", "new\tx", last_cells, "old\tx\ty"]
    ids = ("alpha", "beta", "gamma", "delta", "epsilon")
    text = "".join(f"{entry_id}\tApidae;Apis\t{cells}\n" for entry_id, cells in zip(ids, rows, strict=True))
    assert load_content(text)[0].ids == ids
