"""Tests of files with multiple sheets, members or matrices."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from archive_files import build_tar, build_zip
from taxoheat.core.errors import InputError
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reading import read_file
from taxoheat.workflows.inputs.loader import read_files


def build_workbook(**sheets):
    """Return the bytes of an XLSX file with `sheets`, whose cells begin at C3."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 2, row)
    return file.getvalue()


def build_grid(value):
    return [["", 101, "0101", 'b "x"'], [101, 0], ["0101", value, 0], ['b "x"', 0.5, 0.5, 0]]


TAXA = [["id", "family", "genus"], [101, "A", "B"], ["0101", "A", "C"], ['b "x"', "D", "two\nlines"]]


def test_workbook_provides_data_and_taxonomy(write_input):
    notes = [["who", "did"], ["Ann", "measuring"], ["Bo", "naming"]]
    path = write_input(build_workbook(Empty=[], Notes=notes, Taxa=TAXA, COI=build_grid(0.25), ITS=build_grid(0.125)))
    inputs = read_files([path], ReadOptions())
    assert inputs.data.ids == inputs.table.ids == ("101", "0101", 'b "x"')
    assert (inputs.data.values[0, 1], inputs.table.lineages[2]) == (0.25, ("D", "two lines"))
    assert "'COI' was read; “Matrix or sheet” picks another" in inputs.notices[0]
    for name in ("its", "5"):
        assert read_files([path], ReadOptions(matrix=name)).data.values[0, 1] == 0.125
    with pytest.raises(InputError, match="“Sheet” 'Bees' is not in the file, which has 'Empty', 'Notes'"):
        read_files([path], ReadOptions(sheet="Bees"))


def test_sheet_error_reports_sheet_and_row(load_content, get_read_error):
    assert get_read_error(build_workbook(COI=build_grid("oops"))).startswith(", 'COI', line 5: ")
    matrix, notices = load_content(build_workbook(COI=build_grid("oops"), ITS=build_grid(0.125)))
    assert matrix.values[0, 1] == 0.125
    assert "passed over" in notices and "oops" in notices


def test_title_left_of_table_is_skipped(load_content):
    matrix, _ = load_content(build_workbook(COI=[["Table 1"], [], *([None, *row] for row in build_grid(0.25))]))
    assert (matrix.ids[0], matrix.values[0, 1]) == ("101", 0.25)


def test_qiime2_artifact_reads_payload(load_content):
    members = {"u/metadata.yaml": "uuid: u", "u/provenance/a.tsv": "id\tgenus\nx\tY\n", "u/data/t.tsv": "a\tg__Apis\n"}
    table, notices = load_content(build_zip(members))
    assert (table.ids, table.lineages, notices) == (("a",), (("Apis",),), "")


def test_updated_tar_member_supersedes_earlier_version(write_input):
    path = write_input(build_tar({"a.fa": ">a\nAAAA\n", "b.fa": ">b\nAACC\n"}, "w"))
    update = write_input(">a\nAAAC\n", "update.fa")
    with tarfile.open(path, "a") as archive:
        archive.add(update, "a.fa")
    assert read_files([path], ReadOptions()).data.unaligned.residues == (b"AAAC", b"AACC")


def test_tar_sequences_pair_with_matching_taxonomy(write_input, get_read_error):
    members = {"developer/refs_97_dev.fasta": ">x\nAC\n", "taxonomy_99.txt": "c\tg__Tuber\n", "._refs.fasta": ">y\nA\n"}
    members |= {"refs_99.fasta": ">c\nAC\n", "refs_97.fasta": ">a\nAC\n>b\nAG\n"}
    members |= {"taxonomy_97.txt": "a\tg__Mucor\nb\tg__Tuber\n"}
    inputs = read_files([write_input(build_tar(members))], ReadOptions())
    assert (inputs.data.ids, inputs.table.lineages) == (("a", "b"), (("Mucor",), ("Tuber",)))
    assert "cut off" in get_read_error(build_tar(members)[:150])


def test_decompression_bomb_is_rejected(get_read_error):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "genus"])
        sheet.write("XFD1048576", "oops")
    assert "XFD1048576" in get_read_error(file.getvalue())
    assert "empty" in get_read_error(gzip.compress(b"\n" * 30_000_000, 1))


def test_corrupted_archive_is_rejected(get_read_error):
    assert "cut off" in get_read_error(build_workbook(Taxa=TAXA)[:-40])
    assert "spreadsheet is damaged" in get_read_error(build_zip({"xl/workbook.xml": "no"}))
    assert "unpack it first" in get_read_error(build_zip({"inner.zip": build_zip({"a": "b"})}))
    assert "none of its parts" in get_read_error(build_zip({"a.pdf": "%PDF", "b.pdf": "%PDF"}))


@pytest.mark.parametrize(
    ("preamble", "template"),
    [
        ("", "2\na 0 0.{0}\nb 0.{0} 0\n"),
        ("", "Gene {0} of ours\n,a,b\na,0,0.{0}\nb,0.{0},0\n\n"),
        ("#nexus\n", "begin distances; dimensions ntax=2; matrix a 0 b 0.{0} 0; end;\n"),
    ],
    ids=["PHYLIP", "grid", "NEXUS"],
)
def test_first_matrix_is_default_and_others_are_selectable(load_content, get_read_error, preamble, template):
    text = preamble + "".join(map(template.format, (1, 2, 3)))
    matrix, notices = load_content(text)
    assert matrix.values[0, 1] == pytest.approx(0.1)
    assert "“Matrix or sheet: 2”" in notices
    for number in (2, 3):
        assert load_content(text, matrix=str(number))[0].values[0, 1] == pytest.approx(number / 10)
    assert "“Matrix or sheet” '4' is not in the file" in get_read_error(text, matrix="4")


PLAIN_GRID = [["", "a", "b", "c"], ["a", 0, 0.125, 0.25], ["b", 0.125, 0, 0.5], ["c", 0.25, 0.5, 0]]


@pytest.mark.parametrize(
    ("rows", "notice"),
    [
        ([*PLAIN_GRID, ["Total", 0.375, 0.625, 0.75]], "a row of 'Total'"),
        ([PLAIN_GRID[0], ["unit", *["per site"] * 3], *PLAIN_GRID[1:]], "a row of units"),
        ([[row[0], "", *row[1:]] for row in PLAIN_GRID], ""),
        ([[*row[:3], "", row[3]] for row in PLAIN_GRID], ""),
    ],
)
def test_spreadsheet_totals_units_and_blank_columns_are_ignored(load_content, rows, notice):
    for content in (build_workbook(Sheet=rows), "".join("\t".join(map(str, row)) + "\n" for row in rows)):
        matrix, notices = load_content(content)
        assert (matrix.ids, matrix.values.tolist()) == (("a", "b", "c"), [row[1:] for row in PLAIN_GRID[1:]])
        assert notice in notices


@pytest.mark.parametrize("name", ["workbook.xls", "workbook.ods"])
def test_libreoffice_workbook_is_read(name):
    """Each has an empty sheet, a matrix below a title and a taxonomy. One id is a number, and one cell a date."""
    path = Path(__file__).with_name(name)
    matrix, table = (read_file(path, role=role).content for role in ("data", "taxonomy"))
    assert matrix.ids == table.ids == ("101", "0102", "é c")
    assert matrix.values[0].tolist() == pytest.approx([0, 0.1, 0.25])
    assert (table.lineages[1], table.columns["date"][0]) == (("Apidae", "Bom bus"), "2020-03-01")


def test_distant_opendocument_cell_is_rejected(get_read_error):
    cell = '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
    content = (
        f'<table:table table:name="S"><table:table-row>{cell}</table:table-row>'
        '<table:table-row table:number-rows-repeated="30000"><table:table-cell/></table:table-row>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="701"/>{cell}</table:table-row>'
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("content.xml", content)
    assert "as far out as ZZ30002" in get_read_error(packed.getvalue())


@pytest.mark.parametrize("size", [2 * tarfile.BLOCKSIZE, 2 * tarfile.BLOCKSIZE + 100])
def test_tar_that_is_cut_between_members_is_rejected(get_read_error, size):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name in "ab":
            content, member = f">{name}\nACGT\n".encode(), tarfile.TarInfo(f"{name}.fa")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    assert "cut off" in get_read_error(stream.getvalue()[:size])
