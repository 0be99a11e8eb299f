import pytest

ANCESTORS = "Hymenoptera,Insecta,Arthropoda,Metazoa,Eukaryota"


def format_dump(*rows):
    return "".join(row.replace(",", "\t|\t") + "\t|\n" for row in rows)


def test_ranked_lineages_are_read_from_top_down_with_own_name(load_content):
    table, _ = load_content(
        format_dump(
            "1,root,,,,,,,,",
            f"7458,Apidae,,,,{ANCESTORS}",
            f"7459,Apis,,,Apidae,{ANCESTORS}",
            f"7460,Apis mellifera,,Apis,Apidae,{ANCESTORS}",
            f"7469,Apis mellifera ligustica,Apis mellifera,Apis,Apidae,{ANCESTORS}",
            f"83321,Apini,,,Apidae,{ANCESTORS}",
        )
    )
    assert table.ranks == ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
    assert table.lineages[1][:5] == tuple(ANCESTORS.split(","))[::-1]
    assert dict(zip(table.ids, (lineage[5:] for lineage in table.lineages), strict=True)) == {
        "1": ("", "", ""),
        "7458": ("Apidae", "", ""),
        "7459": ("Apidae", "Apis", ""),
        "7460": ("Apidae", "Apis", "Apis mellifera"),
        "7469": ("Apidae", "Apis", "Apis mellifera"),
        "83321": ("Apidae", "", ""),
    }


def test_full_name_lineages_end_with_own_name(load_content):
    ancestors = "cellular organisms; Eukaryota; Metazoa; Arthropoda; Insecta; Hymenoptera; Apidae"
    table, _ = load_content(
        format_dump(f"7460,Apis mellifera,{ancestors}; Apis; ", f"30195,Bombus terrestris,{ancestors}; Bombus; ")
    )
    assert table.ranks[-3:] == ("family", "genus", "species")
    assert [lineage[-2:] for lineage in table.lineages] == [("Apis", "Apis mellifera"), ("Bombus", "Bombus terrestris")]


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(["1,root,,scientific name", "2,Bacteria,Bacteria <bacteria>,scientific name"], id="names"),
        pytest.param(["1,1,no rank,,8,0,1,0,0,0,0,0,", "2,131567,domain,,0,0,11,0,0,0,0,0,"], id="nodes"),
        pytest.param(["2,131567 ", "6,131567 2 1224 ", "7,131567 2 1224 6 "], id="taxidlineage"),
        pytest.param(["12,74109", "30,29", "36,184914"], id="merged"),
    ],
)
def test_other_dump_tables_are_rejected(get_read_error, rows):
    assert "give rankedlineage.dmp" in get_read_error(format_dump(*rows))


def test_truncated_dump_is_rejected(get_read_error):
    assert "line 2: '7459' has 2 cells" in get_read_error(format_dump(f"7458,Apidae,,,,{ANCESTORS}") + "7459\t|\tAp")
