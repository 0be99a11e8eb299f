import pytest

IDS = tuple(f"MG{number}" for number in range(6))


def format_table(**columns):
    return "".join(",".join(row) + "\n" for row in [list(columns), *zip(*columns.values(), strict=True)])


@pytest.mark.parametrize("heading", ["source", "Pond", "country", "sample_id"])
@pytest.mark.parametrize("cells", ["AAAAAA", "AAABBB", "AABCDE", ["A", "", "", "B", "", ""]])
def test_repeating_first_column_is_not_id(load_content, heading, cells):
    text = format_table(
        **{heading: cells},
        lat=[f"4.{number}" for number in range(6)],
        length=[str(600 + number) for number in range(6)],
        **{"accession" if heading == "sample_id" else "dbid": IDS},
        genus=["Apis"] * 6,
        sequence=["ACGT", "ACGA"] * 3,
    )
    table, _ = load_content(text)
    assert (table.ids, table.columns[heading]) == (IDS, tuple(cells))


@pytest.mark.parametrize(("heading", "template"), [("collected", "2020-01-1{}"), ("lat", "51.{}"), ("reads", "90{}")])
def test_first_column_that_is_unique_by_chance_is_not_id(load_content, heading, template):
    text = format_table(**{heading: list(map(template.format, range(6)))}, voucher=IDS, genus=["Apis"] * 6)
    assert load_content(text)[0].ids == IDS


def test_first_column_that_repeats_for_each_marker_is_id(load_content):
    text = format_table(voucher="aabbcc", genbank=IDS, genus=["Apis"] * 6, marker=["COI", "28S"] * 3)
    assert load_content(text)[0].ids == ("a", "b", "c")


def test_mistyped_id_is_reported_and_not_replaced(get_read_error):
    text = format_table(voucher=[*IDS[:5], IDS[0]], tube=[f"T{number}" for number in range(6)], genus=["Apis"] * 6)
    assert "lines 2 and 7; if the ids are not in the column 'voucher'" in get_read_error(text)


def test_table_without_unique_column_drops_no_row(get_read_error):
    text = format_table(source="AAAA", site="xxyy", genus=["Apis"] * 4, sequence=["ACGT", "ACGA"] * 2)
    assert "if the ids are not in the column 'source'" in get_read_error(text)


def test_row_that_differs_only_in_metadata_is_not_called_identical(load_content):
    table, notices = load_content(format_table(id="aab", site="xyz", genus=["Apis"] * 3, sequence=["ACGT"] * 3))
    assert table.ids == ("a", "b")
    assert "1 row differing from an earlier row only in metadata: 'a'" in notices and "identical" not in notices


def test_ncbi_datasets_summary_has_accessions_as_ids(load_content):
    table, _ = load_content(
        "Organism Scientific Name\tTaxonomy id\tAssembly Accession\tSource\tLevel\tSize\n"
        "Aspergillus niger\t5061\tGCA_1.1\tGenBank\tContig\t34\n"
        "Fusarium solani\t169388\tGCA_2.1\tGenBank\tScaffold\t51\n"
    )
    assert table.ids == ("GCA_1.1", "GCA_2.1")
    assert table.lineages == (("Aspergillus", "Aspergillus niger"), ("Fusarium", "Fusarium solani"))
