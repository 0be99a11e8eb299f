"""Tests that every layout that `meta.xml` can describe gives the same checklist."""

import shutil

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.checklists.reading import read_checklist

TERMS = "http://rs.tdwg.org/dwc/terms/"
FIELDS = (
    f'<field index="2" term="{TERMS}scientificName"/><id index="1"/>'
    f'<field index="0" term="{TERMS}acceptedNameUsageID"/>'
    f'<field index="3" term="{TERMS}taxonRank" default="genus"/><field term="{TERMS}kingdom" default="Plantae"/>'
)
EXPECTED = [("Alba", "Alba", "genus", "Černý"), ("Cana", "Alba", "genus", "Roe")]


def write_archive(directory, attributes, files, fields=FIELDS, extension=""):
    locations = "".join(f"<location>{name}</location>" for name in files if name != "extension.csv")
    core = f'<core rowType="{TERMS}Taxon" {attributes}><files>{locations}</files>{fields}</core>'
    files["meta.xml"] = f'<archive xmlns="http://rs.tdwg.org/dwc/text/">{extension}{core}</archive>'
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def read_genera(path):
    usages = [usage for usage in read_checklist(path, ["Cana"]).usages if usage.name != "Plantae"]
    assert {usage.parents for usage in usages} == {(("kingdom", "Plantae"),)}
    return [(usage.name, usage.accepted, usage.rank, usage.authors.partition(",")[0]) for usage in usages]


@pytest.mark.parametrize(
    ("attributes", "content"),
    [
        ("", ',1,"Alba Černý, 1901",\n1,2,"Cana Roe, 1950",genus'),
        ('ignoreHeaderLines="2"', 'A title\nlink,id,name\n,1,"Alba Černý, 1901"\n\n1,2,"Cana Roe, 1950"\n'),
        (r'fieldsTerminatedBy="\t" fieldsEnclosedBy=""', '\t1\tAlba Černý, 1901\t\t"\n1\t2\tCana Roe, 1950\t\t"\n'),
        ('fieldsTerminatedBy="&#9;"', '\t1\tAlba Černý, 1901\t\t"\n1\t2\tCana Roe, 1950\t\t"\n'),
        ('fieldsTerminatedBy="\t"', '\t1\t"Alba Černý, 1901"\r\n1\t2\tCana Roe, 1950\r\n'),
        ('fieldsEnclosedBy="\'"', ",1,'Alba Černý, 1901',,\"a\n1,2,'Cana Roe, 1950',,b\"\n"),
        ("", ',1,"Alba Černý, 1901",,"two\nlines"\n1,2,"Cana Roe, 1950",,\n'),
        ('fieldsTerminatedBy="||"', "||1||Alba Černý, 1901\n1||2||Cana Roe, 1950\n"),
        (r'fieldsTerminatedBy=";" linesTerminatedBy="\r"', ";1;Alba Černý, 1901\r1;2;Cana Roe, 1950\r"),
        ('fieldsTerminatedBy=";" linesTerminatedBy="~"', ";1;Alba Černý, 1901;;a\nb~1;2;Cana Roe, 1950~"),
        ('fieldsTerminatedBy=";" encoding="ISO-8859-2"', ";1;Alba Černý, 1901\n1;2;Cana Roe, 1950".encode("latin2")),
        ('fieldsTerminatedBy=";" encoding="UTF-16"', ";1;Alba Černý, 1901\n1;2;Cana Roe, 1950".encode("utf-16")),
    ],
)
def test_layout_is_followed(tmp_path, attributes, content):
    assert read_genera(write_archive(tmp_path, attributes, {"taxa.txt": content})) == EXPECTED


def test_every_location_is_read_from_directory_and_zip(tmp_path):
    files = {"a/taxa.txt": 'x\n,1,"Alba Černý, 1901"\n', "b/taxa.txt": 'x\n1,2,"Cana Roe, 1950"\n', "c.txt": "x\n"}
    directory = write_archive(tmp_path / "outer" / "inner", 'ignoreHeaderLines="1"', files)
    shutil.make_archive(tmp_path / "archive", "zip", tmp_path / "outer")
    assert read_genera(directory) == read_genera(tmp_path / "archive.zip") == EXPECTED


def test_extension_of_taxa_holds_synonyms(tmp_path):
    extension = (
        f'<extension rowType="{TERMS}Taxon"><files><location>extension.csv</location></files><coreid index="0"/>'
        f'<field index="1" term="{TERMS}scientificName"/></extension>'
    )
    fields = FIELDS + f'<field index="4" term="{TERMS}taxonID"/><field index="4" term="http://example.org/taxonRank"/>'
    files = {"taxa.txt": ',1,"Alba Černý, 1901",,urn:7\n', "extension.csv": '1,"Cana Roe, 1950"\n'}
    assert read_genera(write_archive(tmp_path, "", files, fields, extension)) == EXPECTED


@pytest.mark.parametrize(
    ("attributes", "cause"), [('encoding="none"', "declared encoding"), ('ignoreHeaderLines="-1"', "ignoreHeaderLines")]
)
def test_invalid_attribute_is_named(tmp_path, attributes, cause):
    with pytest.raises(InputError, match=cause):
        read_checklist(write_archive(tmp_path, attributes, {"taxa.txt": ",1,Cana\n"}), ["Cana"])
