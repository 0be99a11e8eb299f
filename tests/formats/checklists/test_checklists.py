"""Tests that one small checklist reads identically from every supported format."""

import gzip
import json
import random
import tarfile
import zipfile

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.checklists import extract
from taxoheat.formats.checklists.reading import read_checklist
from taxoheat.nomenclature.checklist import Checklist, NameUsage

NAMES = ["Alba", "Alba prima", "Cana", "Cana prima", "Alba primma", "Ignota"]


def format_taxdump(*rows):
    return "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows)


TAXDUMP = {
    "nodes.dmp": format_taxdump(
        (1, 1, "no rank"), (2, 1, "family"), (3, 2, "genus"), (4, 3, "species"), (5, 2, "genus")
    ),
    "names.dmp": format_taxdump(
        (1, "root", "", "scientific name"),
        (2, "Albaceae", "", "scientific name"),
        (3, "Alba", "", "scientific name"),
        (3, "Alba Roe 1901", "", "authority"),
        (3, "Cana", "", "synonym"),
        (3, '"Cana" Doe 1950', "", "authority"),
        (4, "Alba prima", "", "scientific name"),
        (4, "Cana prima", "", "synonym"),
        (5, "Ignota", "", "common name"),
        (5, "Remota", "", "scientific name"),
    ),
}
DARWIN_CORE = {
    "meta.xml": """<archive xmlns="http://rs.tdwg.org/dwc/text/">
        <core rowType="http://rs.tdwg.org/dwc/terms/Taxon" fieldsTerminatedBy="\\t" fieldsEnclosedBy="">
        <files><location>Taxon.tsv</location></files><id index="0"/>
        <field index="1" term="http://rs.tdwg.org/dwc/terms/parentNameUsageID"/>
        <field index="2" term="http://rs.tdwg.org/dwc/terms/acceptedNameUsageID"/>
        <field index="3" term="http://rs.tdwg.org/dwc/terms/scientificName"/>
        <field index="4" term="http://rs.tdwg.org/dwc/terms/taxonRank"/></core>
        <extension rowType="http://rs.gbif.org/terms/1.0/TypesAndSpecimen" ignoreHeaderLines="1">
        <files><location>types.csv</location></files><coreid index="0"/>
        <field index="1" term="http://rs.tdwg.org/dwc/terms/typeStatus"/>
        <field index="2" term="http://rs.tdwg.org/dwc/terms/scientificName"/></extension></archive>""",
    "Taxon.tsv": "f\t\t\tAlbaceae\tFAMILY\ng\tf\tg\tAlba Roe, 1901\tgenus\ns\tg\t\tAlba prima (Doe, 1950)\tspecies\n"
    "x\t\tg\tCana Doe, 1950\tgenus\ny\t\ts\tCana prima Doe, 1950\tspecies\n",
    "types.csv": 'id,typeStatus,scientificName\ng,type species,"Alba prima (Doe, 1950)"\n',
}
FLAT = """scientificName,scientificNameAuthorship,taxonRank,taxonomicStatus,acceptedNameUsage,family,genus
Alba,"Roe, 1901",genus,valid,,Albaceae,Alba
Alba prima,,species,valid,Alba prima,Albaceae,Alba
Cana,"Doe, 1950",genus,invalid,Alba,,
Cana prima,,species,invalid,Alba prima,,
"""
NAME_USAGE = {
    "NameUsage.tsv": "col:ID\tcol:parentID\tcol:status\tcol:rank\tcol:scientificName\tcol:authorship\n"
    "f\t\taccepted\tfamily\tAlbaceae\t\ng\tf\taccepted\tgenus\tAlba\tRoe, 1901\ns\tg\taccepted\tspecies\tAlba prima\t\n"
    "x\tg\tsynonym\tgenus\tCana\tDoe, 1950\ny\ts\tsynonym\tspecies\tCana prima\t\nz\tg\tmisapplied\tgenus\tNulla\t\n",
    "NameRelation.tsv": "nameID\trelatedNameID\ttype\ns\tg\ttype\n",
}
THREE_TABLES = {
    "name.csv": "ID,scientificName,rank,publishedInYear\n1,Albaceae,family,\n2,Alba,genus,1901\n3,Alba prima,species,\n"
    "4,Cana,genus,1950\n5,Cana prima,species,\n",
    "taxon.csv": "ID,parentID,nameID\nf,,1\ng,f,2\ns,g,3\n",
    "synonym.csv": "taxonID,nameID\ng,4\ns,5\n",
}
LPSN = """genus_name,sp_epithet,subsp_epithet,status,authors,nomenclatural_type,record_no,record_lnk
Alba,,,"VP; gen. nov.; correct name, recommended for medical use",Roe 1901 (Approved Lists 1980),2,1,
Alba,prima,,VP; comb. nov.; correct name,(Doe 1950) Poe 1999,DSM 1,2,
Cana,,,VP; gen. nov.; synonym,Doe 1950 emend. Poe 1999,4,3,1
Cana,prima,,VP; inappropriate correction; misspelling,Doe 1950,DSM 1,4,5
Cana,primus,,VP; sp. nov.; synonym,Doe 1950,DSM 1,5,2
"""
GTDB = "d__Bacteria;p__P;c__C;o__O;f__Albaceae;g__Alba;s__Alba prima"


def write_checklist(tmp_path, content, packing="directory"):
    if isinstance(content, str):
        (tmp_path / "table").write_text(content)
        return tmp_path / "table"
    directory, path = tmp_path / "directory", tmp_path / "archive"
    directory.mkdir()
    for name, text in content.items():
        (directory / name).write_text(text)
    if packing == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name in content:
                archive.write(directory / name, f"inner/{name}")
    if packing == "tar":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(directory, ".")
    return {"directory": directory, "member": directory / next(iter(content))}.get(packing, path)


@pytest.mark.parametrize(
    ("content", "packing", "has_family", "has_types"),
    [
        *[(TAXDUMP, packing, True, False) for packing in ("directory", "member", "zip", "tar")],
        (DARWIN_CORE, "zip", True, True),
        (DARWIN_CORE, "member", True, True),
        (DARWIN_CORE, "tar", True, True),
        (FLAT, "", True, False),
        ("A title\n\n" + FLAT.replace("\n", "\r\n"), "", True, False),
        (NAME_USAGE, "zip", True, True),
        (NAME_USAGE, "member", True, False),
        (THREE_TABLES, "directory", True, False),
        (LPSN, "", False, True),
        (LPSN.replace(",3,1\n", ",3,1.0\n"), "", False, True),
    ],
)
@pytest.mark.parametrize("max_complete_name_count", [0, 100])
def test_format_yields_synonyms_parents_and_years(
    tmp_path, monkeypatch, content, packing, has_family, has_types, max_complete_name_count
):
    monkeypatch.setattr(extract, "MAX_COMPLETE_NAME_COUNT", max_complete_name_count)
    checklist = read_checklist(write_checklist(tmp_path, content, packing), NAMES)
    family = (("family", "Albaceae"),) if has_family else ()
    assert checklist.find_usages(("Cana prima",), "species")[0].parents == (*family, ("genus", "Alba"))
    accepted = {usage.name: usage.accepted for usage in checklist.usages if usage.name in NAMES and not usage.caveat}
    expected = {"Alba": "Alba", "Alba prima": "Alba prima", "Cana": "Alba", "Cana prima": "Alba prima"}
    assert accepted == expected
    assert [checklist.get_year((name,), "genus") for name in ("Alba", "Cana")] == [1901, 1950]
    assert checklist.missing == {"Alba primma": "Alba prima", "Ignota": ""}
    assert checklist.get_type_species(("Alba",)) == ("Alba prima" if has_types else "")
    assert Checklist.from_dict(json.loads(json.dumps(checklist.to_dict()))) == checklist


@pytest.mark.parametrize(
    ("text", "type_species"),
    [
        (f"G1\t{GTDB}\nG2\t{GTDB}\n", ""),
        (f"accession\tgtdb_taxonomy\tgtdb_type_species_of_genus\nG\t{GTDB}\tt\n", "Alba prima"),
    ],
)
def test_read_checklist_parses_gtdb(tmp_path, text, type_species):
    path = tmp_path / "bac120.tsv.gz"
    path.write_bytes(gzip.compress(text.encode()))
    parents = (("domain", "Bacteria"), ("phylum", "P"), ("class", "C"), ("order", "O"), ("family", "Albaceae"))
    expected = NameUsage("Alba", "Alba", "genus", parents, None, type_species)
    assert read_checklist(path, NAMES).find_usages(("Alba",), "genus") == [expected]


@pytest.mark.parametrize(
    ("content", "packing", "cause"),
    [
        ("id\tgenus\na\tAlba\n", "", "not a checklist"),
        ("scientificName,taxonRank\nRemota,genus\n", "", "none of the checklist's 1 names"),
        ("scientificName,taxonRank\n", "", "no rows"),
        ('scientificName,taxonRank\n"Alba,genus\n', "", "line 2.*never closed"),
        ("scientificName,taxonRank\nAlba Roe, 1901,genus\n", "", "line 2.*3 cells"),
        ({"names.dmp": TAXDUMP["names.dmp"]}, "member", "needs nodes.dmp"),
        ({"names.dmp": TAXDUMP["names.dmp"]}, "tar", "needs nodes.dmp"),
        (TAXDUMP | {"nodes.dmp": "1\t|\t1\t|\tno rank\t|\n2\t|"}, "zip", "cut off"),
        ({"meta.xml": DARWIN_CORE["meta.xml"]}, "zip", "'Taxon.tsv', which is missing"),
        ({"meta.xml": "<archive"}, "zip", "XML is damaged"),
        ({"meta.xml": '<archive><core rowType="dwc:Occurrence"/></archive>'}, "zip", "no table of taxa"),
    ],
)
def test_read_checklist_error_names_cause(tmp_path, content, packing, cause):
    with pytest.raises(InputError, match=cause):
        read_checklist(write_checklist(tmp_path, content, packing), NAMES)


def test_read_checklist_terminates_on_cyclic_links(tmp_path):
    text = "taxonID,parentNameUsageID,acceptedNameUsageID,scientificName\n1,1,,Alba\n2,,3,Cana\n3,,2,Nulla\n"
    usages = read_checklist(write_checklist(tmp_path, text), NAMES).usages
    assert [(usage.name, usage.accepted) for usage in usages] == [("Alba", "Alba"), ("Cana", ""), ("Nulla", "")]


def read_synonym(tmp_path, content):
    """Return the (accepted, caveat) pairs of the name `Cana`."""
    usages = read_checklist(write_checklist(tmp_path, content), ["Cana"]).usages
    return [(usage.accepted, usage.caveat) for usage in usages if usage.name == "Cana"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,Cana,synonym,2,;2,Bruna,synonym,3,;3,Alba,accepted,,", [("Alba", "")]),
        ("1,Cana,synonym,2,;2,Bruna,misapplied,3,;3,Alba,accepted,,", [("Alba", "misapplied")]),
        ("1,Cana,synonym,2,;2,Alba,doubtful,,", [("Alba", "doubtful")]),
        ("1,Cana,synonym,,Bruna;2,Bruna Roe,synonym,,Alba L.;3,Alba,accepted,,", [("Alba", "")]),
        ("1,Cana,synonym,9,Alba L.", [("Alba", "")]),
        ("1,Cana,synonym,9,", [("", "synonym")]),
        ("1,Cana,,9,", [("", "not accepted")]),
        ("1,Cana,accepted,,Cana L.", [("Cana", "")]),
        ("1,Cana L.,,NA,Cana", [("Cana", "")]),
        ("1,Cana,nomen nudum,,Cana L.", [("", "nomen nudum")]),
        ("1,Cana,accepted,2,;2,Alba,accepted,,", [("Alba", "accepted")]),
        ("1,Cana,synonym,2|3,;2,Alba,accepted,,;3,Bruna,accepted,,", [("Alba", ""), ("Bruna", "")]),
        ("1,Cana,synonym,,Alba | Bruna", [("Alba", ""), ("Bruna", "")]),
        ("1,Cana auct. non L.,synonym,2,;2,Alba,accepted,,", [("Alba", "auct. non L.")]),
        ("1,Cana L. p.p.,synonym,2,;2,Alba,accepted,,", [("Alba", "p.p.")]),
    ],
)
def test_links_lead_to_accepted_name(tmp_path, rows, expected):
    header = "taxonID,scientificName,taxonomicStatus,acceptedNameUsageID,acceptedNameUsage\n"
    assert read_synonym(tmp_path, header + rows.replace(";", "\n")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "AphiaID,ScientificName,Status,AphiaID_accepted\n1,Cana,unaccepted,2\n2,Alba,accepted,2\n",
        "taxonKey\tscientificName\tacceptedScientificName\ttaxonomicStatus\n1\tCana L.\tAlba L.\tSYNONYM\n",
        "plant_name_id|taxon_status|taxon_name|accepted_plant_name_id\n1|Synonym|Cana|2\n2|Accepted|Alba|2\n",
        "NAME OF FUNGUS,CURRENT NAME\nCana,Alba\nAlba,Alba\n",
    ],
)
def test_headings_of_other_downloads_are_read(tmp_path, text):
    assert read_synonym(tmp_path, text) == [("Alba", "")]


def test_nomenclatural_status_restricts_synonym(tmp_path):
    text = "scientificName,taxonomicStatus,nomenclaturalStatus,acceptedNameUsage\nCana,synonym,pro parte,Alba\n"
    assert read_synonym(tmp_path, text) == [("Alba", "pro parte")]


@pytest.mark.parametrize(
    ("name_class", "caveat"),
    [
        ("equivalent name", ""),
        ("teleomorph", ""),
        *[(name, name) for name in ("in-part", "includes", "misnomer", "new")],
    ],
)
def test_taxdump_name_class_decides_certainty(tmp_path, name_class, caveat):
    names = format_taxdump((3, "Alba", "", "scientific name"), (3, "Cana", "", name_class))
    assert read_synonym(tmp_path, TAXDUMP | {"names.dmp": names}) == [("Alba", caveat)]


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("seed", range(5))
def test_stray_quotes_lose_no_row(tmp_path, delimiter, seed):
    rng = random.Random(seed)
    names = [f"Alba {letter * 3}ensis" for letter in "bcdfglmnprst"]
    remarks = ['"', '5" long', "", '"as above"', 'as "Alba']
    rows = [("taxonRemarks", "scientificName", "source"), *((rng.choice(remarks), name, "x") for name in names)]
    path = write_checklist(tmp_path, "".join(delimiter.join(row) + "\n" for row in rows))
    assert [usage.name for usage in read_checklist(path, names).usages] == names


def test_rank_columns_keep_homonymous_genera_apart(tmp_path):
    text = "scientificName,taxonRank,kingdom,genus\nAlba L.,genus,Plantae,Alba\nAlba prima,species,Animalia,Alba\n"
    (usage,) = read_checklist(write_checklist(tmp_path, text), NAMES).find_usages(("Alba prima",), "species")
    assert usage.parents == (("kingdom", "Animalia"), ("genus", "Alba"))


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Aus (Bus) cus (Linnaeus, 1758)", "Aus cus", "Aus cus"),
        ("Aus de Geer, 1773", "Aus", "Aus"),
        ("Aus cus van der Roe, 1900", "Aus_cus", "Aus cus"),
        ("Aus\xa0cus L. var. dus Roe", "Aus cus var. dus", "Aus cus var. dus"),
        ("Aus cus nova d'Orbigny, 1840", "Aus cus subsp. nova", "Aus cus nova"),
        ("Candidatus Aus cus Roe et al. 2001", "Aus cus", "Candidatus Aus cus"),
        ("×Aus cus Sm.", "Aus cus", "× Aus cus"),
        ("x Aus cus", "Aus cus", "× Aus cus"),
        ("Aus x cus", "Aus × cus", "Aus × cus"),
        ("Isoëtes non-scripta L.", "Isoetes non-scripta", "Isoëtes non-scripta"),
        ("[Aus] cus", "Aus cus", "[Aus] cus"),
        ("Aus sp002345", "Aus sp002345", "Aus sp002345"),
        ("Aus sp. X7", "Aus_sp._X7", "Aus sp. X7"),
        ("Aus cus sp. nov.", "Aus cus", "Aus cus"),
        ("SAR11", "SAR11", "SAR11"),
    ],
)
def test_name_is_found_in_large_checklist(tmp_path, monkeypatch, text, name, expected):
    monkeypatch.setattr(extract, "MAX_COMPLETE_NAME_COUNT", 0)
    path = write_checklist(tmp_path, f"scientificName\ttaxonRank\n{text}\t\nAus alius\t\nRemota\t\n")
    assert [usage.name for usage in read_checklist(path, [name]).usages] == [expected]
