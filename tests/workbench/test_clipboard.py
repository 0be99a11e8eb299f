import random

import pytest

from taxoheat.workbench.clipboard import format_block, parse_block


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a", [["a"]]),
        ("\n", [[""]]),
        ("a\tb\r\nc\t\r\n", [["a", "b"], ["c", ""]]),
        ("a\rb\r", [["a"], ["b"]]),
        ("a\n\n\n", [["a"], [""], [""]]),
        ('"Pelagibacter"\r\n', [['"Pelagibacter"']]),
        ('"Candidatus Pelagibacter" sp.\t5" core\n', [['"Candidatus Pelagibacter" sp.', '5" core']]),
        ('""\n', [['""']]),
        ('"open\nsecond\nthird\n', [['"open'], ["second"], ["third"]]),
        ('"open\n"closed"\nthird\n', [['"open'], ['"closed"'], ["third"]]),
        ('"open\r\nsecond\r\n5"\r\n', [['"open'], ["second"], ['5"']]),
        ('a\t"open\nb\t5"\n', [["a", '"open'], ["b", '5"']]),
        ('soil\n"\n"\n', [["soil"], ['"'], ['"']]),
        ('a\tb\n"\t"\n', [["a", "b"], ['"', '"']]),
        ('"two\nlines"\tb\r\nc\td\r\n', [["two\nlines", "b"], ["c", "d"]]),
        ('a\t"two\n""lines"""\tb\n', [["a", 'two\n"lines"', "b"]]),
        ('"two\nlines"\r\nc\r\n', [["two\nlines"], ["c"]]),
        ('"a\ttab"\tb\nc\td\n', [["a\ttab", "b"], ["c", "d"]]),
        ('"say ""no"""\n', [['say "no"']]),
        ("'=1+1\t'tis\n", [["=1+1", "'tis"]]),
        ("a\u2028b\x0cc\n", [["a\u2028b\x0cc"]]),
    ],
)
def test_parse_block_reads_spreadsheet_text(text, expected):
    assert parse_block(text) == expected


def test_parse_block_resolves_ambiguous_quotes_by_html_or_selection():
    text, two_rows = '"open\n5"\n', [['"open'], ['5"']]
    assert parse_block(text, '<table><TR height="20"><td>"open</td></TR><tr><td>5"</td></tr></table>') == two_rows
    assert parse_block(text, selected_row_count=2) == two_rows
    assert parse_block(text, "<table><tr><td>open<br>5</td></tr></table>", 2) == [["open\n5"]]


def test_parse_block_reverses_format_block():
    rng, tokens = random.Random(0), ['"', '"', '""', "'", "=", "-", " ", "a", "é", ",", "\\"]
    for _ in range(3000):
        shape = range(rng.randint(1, 4)), range(rng.randint(1, 3))
        rows = [["".join(rng.choices(tokens, k=rng.randint(0, 4))) for _ in shape[1]] for _ in shape[0]]
        assert parse_block(format_block(rows), selected_row_count=rng.randint(1, 4)) == rows
