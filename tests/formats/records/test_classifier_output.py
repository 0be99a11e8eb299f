"""Tests of the output of the RDP Classifier, MEGAN and ecoPCR."""

import pytest

TAXA = [("Bacteria", "domain"), ("Bacillota", "phylum"), ("Bacillales", "order"), ("Alba", "genus")]
NAMES = tuple(name for name, _ in TAXA)


def format_rdp_row(entry_id, taxa=TAXA, strand=""):
    cells = (f"{name}\t{rank}\t0.98" for name, rank in [("Root", "rootrank"), *taxa])
    return "\t".join([entry_id, strand, *cells]) + "\n"


def test_rdp_rows_of_unequal_length_keep_their_ranks(load_content):
    longer = [*TAXA[:2], ('"Bacilli"', "class"), *TAXA[2:]]
    text = format_rdp_row("a;size=3;") + format_rdp_row("b", longer, "-") + format_rdp_row("c") + "d\t\t\n"
    table, _ = load_content(text)
    assert table.ids == ("a;size=3;", "b", "c", "d")
    assert table.ranks == ("domain", "phylum", "class", "order", "genus")
    assert [lineage[2:] for lineage in table.lineages] == [
        ("", "Bacillales", "Alba"),
        ("Bacilli", "Bacillales", "Alba"),
        ("", "Bacillales", "Alba"),
        ("", "", ""),
    ]


def test_cut_rdp_row_is_rejected(get_read_error):
    text = format_rdp_row("a") + format_rdp_row("b") + format_rdp_row("c")
    assert "line 3" in get_read_error(text.removesuffix("\tgenus\t0.98\n"))


@pytest.mark.parametrize(
    ("title", "row"),
    [
        ("Classifier: RDP Naive Bayesian\n", "{};+;Root;100%;Bacteria;100%;Bacillota;99%;Bacillales;98%;Alba;80%\n"),
        ("", "{}; ;d__Bacteria; 100;p__Bacillota; 100;o__Bacillales; 90;g__Alba; 80;\n"),
    ],
)
def test_confidences_are_not_names(load_content, title, row):
    table, notices = load_content(title + "".join(map(row.format, "abc")))
    assert table.ids == ("a", "b", "c")
    assert tuple(filter(None, table.lineages[0])) == NAMES
    assert ("left out above" in notices) == bool(title)


def test_ecopcr_gives_names_and_amplicons(load_content):
    row = (
        "{0} | 900 | 7 | species | 7 | Alba vera | 6 | Alba | -1 | ### | 2759 | Eukaryota | D | ACGTACGTAC | 0 | 55.1 "
        "| TTGACCTTGA | 0 | 52.3 | 8 | {1} | Alba vera | voucher 3\n"
    )
    text = "#@ecopcr-v2\n#\n" + row.format("AB1", "ACCTTGCA") + row.format("AB2", "ACCTTGC")
    table, _ = load_content(text)
    assert table.ranks == ("superkingdom", "family", "genus", "species")
    assert table.lineages[0] == ("Eukaryota", "", "Alba", "Alba vera")
    assert load_content(text, role="data")[0].residues == (b"ACCTTGCA", b"ACCTTGC")
