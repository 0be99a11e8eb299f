"""Tests of column and header-field mapping on the published layouts of reference databases."""

import json
from dataclasses import asdict

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reading import read_file
from taxoheat.workflows.inputs.loader import read_files

FISH = [
    ("AB000001", "Cypriniformes", "Cyprinidae", "Cyprinus", "Cyprinus carpio"),
    ("AB000002", "Cypriniformes", "Cyprinidae", "Barbus", "Barbus barbus"),
    ("AB000003", "Salmoniformes", "Salmonidae", "Salmo", "Salmo trutta"),
]
IDS = tuple(row[0] for row in FISH)
DNA = ["ACGT" * 12 + end for end in ("A", "CC", "GGG")]
UPPER_LINEAGE = "Eukaryota;Chordata;Actinopteri"


def format_rows(template):
    names = ("id", "order", "family", "genus", "species")
    cells = (dict(zip(names, row, strict=True), dna=dna) for row, dna in zip(FISH, DNA, strict=True))
    return "".join(template.format(**fields, joined=fields["species"].replace(" ", "_")) + "\n" for fields in cells)


def format_fasta(header):
    return format_rows(">" + header + "\n{dna}")


def format_genbank_record(name, organism, lineage, dna):
    return (
        f"LOCUS       {name:16}{len(dna):>12} bp    DNA     linear   VRT 01-JAN-2020\n"
        f"DEFINITION  A gene.\nACCESSION   {name}\nVERSION     {name}.1\n"
        f"SOURCE      {organism}\n  ORGANISM  {organism}\n            {lineage}.\n"
        "FEATURES             Location/Qualifiers\n"
        f'     source          1..{len(dna)}\n                     /specimen_voucher="M{len(dna)}"\n'
        f"ORIGIN      \n        1 {dna.lower()}\n//\n"
    )


GENBANK = "".join(
    format_genbank_record(name, f"{species} x1", f"Eukaryota; Metazoa; {order}; {family}; {genus}", dna)
    for (name, order, family, genus, species), dna in zip(FISH, DNA, strict=True)
)
BOLD = "processid\tkingdom\tfamily\tgenus\tspecies\trealm\tinsdc_acs\tmarker_code\tnuc\n"
COI = format_rows("{id}\tAnimalia\t{family}\t{genus}\t{species}\tPalearctic\tX{id}\tCOI-5P\t{dna}")
SECOND_MARKER = "AB000002\tAnimalia\tCyprinidae\tBarbus\tBarbus barbus\tPalearctic\tY2\t28S\tTTTT\n"

DATABASES = {
    "BOLD table": BOLD + COI,
    "BOLD package headers": format_fasta(
        "{id}|COI-5P|Peru|Animalia,Chordata,Pisces,{order},{family},None,{genus},{species}"
    ),
    "BOLD portal headers": format_fasta("{id}|{species}|COI-5P|KX1"),
    "BOLD table in another order": "record_id\tgenus\tnuc\tprocessid\tfamily\tspecies\n"
    + format_rows("{id}.COI-5P\t{genus}\t{dna}\t{id}\t{family}\t{species}"),
    "CRABS": format_rows(
        "{id}\t7962\t" + UPPER_LINEAGE.replace(";", "\t") + "\t{order}\t{family}\t{genus}\t{joined}\t{dna}"
    ),
    "CRABS with names": format_rows(
        "{id}\t{species}\t7\tEukaryota\tChordata\tNA\t{order}\t{family}\t{genus}\t{species}\t{dna}"
    ),
    "DADA2 species": format_fasta("{id} {species}"),
    "DADA2 with accessions": format_fasta(UPPER_LINEAGE + ";{order};{family};{genus};{joined} ({id})"),
    "NCBI": format_fasta("{id} {species} voucher 7 cytochrome b gene, partial cds; mitochondrial"),
    "GenBank": GENBANK,
    "LTP": format_fasta("{id}\t{species}\t" + UPPER_LINEAGE + ";{order};{family};{genus}"),
    "LTP 123": format_fasta("{id}\t1\t1306\t1306bp\trna\t{species}\t{family}"),
    "MIDORI2": format_fasta("{id}###root_1;Eukaryota_2;Chordata_7;Pisces_1;{order}_7;{family}_8;{genus}_9;{joined}_10"),
    "MIDORI2 raw": format_fasta(
        "{id} root_1;Eukaryota_2;Chordata_7;Pisces_1;{order}_7;{family}_8;{genus}_9;{species}_10"
    ),
    "MIDORI2 SINTAX": format_fasta("{id};tax=k:Eukaryota_2,f:{family}_8,g:{genus}_9,s:{joined}_10;"),
    "PR2": format_fasta(
        "{id}|18S_rRNA|nucleus||Eukaryota|Obazoa|Opisthokonta|Metazoa|Craniata|{order}|{family}|{genus}|{joined}"
    ),
    "UNITE+INSD": format_fasta("{id}|k__Fungi;f__{family};g__{genus};s__{joined}|SH1502180.08FU"),
}


@pytest.mark.parametrize("database", DATABASES)
def test_database_is_read_without_options(write_input, database):
    inputs = read_files([write_input(DATABASES[database])], ReadOptions())
    table = inputs.table
    assert inputs.data.ids == table.ids and tuple(name.removesuffix(".1") for name in table.ids) == IDS
    assert [residues.decode() for residues in inputs.data.residues] == DNA
    for lineage, (_, order, family, genus, species) in zip(table.lineages, FISH, strict=True):
        names_by_rank = dict(zip(table.ranks, (name.replace("_", " ") for name in lineage), strict=True))
        assert (names_by_rank["genus"], names_by_rank["species"]) == (genus, species)
        assert (names_by_rank.get("order", order), names_by_rank.get("family", family)) == (order, family)
        assert "Palearctic" not in lineage


def test_genbank_keeps_qualifiers_and_rejects_truncated_record(load_content, get_read_error):
    assert load_content(GENBANK, role="taxonomy")[0].columns["specimen_voucher"] == ("M49", "M50", "M51")
    assert "record 3 is cut off" in get_read_error(GENBANK[:-20])


@pytest.mark.parametrize("description", ["Malate dehydrogenase", "Hypothetical protein", "Sample from a lake"])
def test_description_is_not_parsed_as_species(write_input, description):
    text = f">a {description}\nAC\n>b {description}\nAG\n>c Cytochrome oxidase\nAT\n"
    assert read_files([write_input(text)], ReadOptions()).table.ranks == ("group",)


def test_marker_rows_merge_into_one_specimen(write_input):
    path = write_input(BOLD + SECOND_MARKER + COI)
    table, loaded = read_file(path, role="taxonomy").content, read_file(path, role="data")
    assert table.ids == ("AB000002", "AB000001", "AB000003")
    assert {name: sequences.ids for name, sequences in loaded.markers.items()} == {"COI-5P": IDS, "28S": ("AB000002",)}
    assert (table.columns["realm"], table.columns["insdc_acs (28S)"]) == (("Palearctic",) * 3, ("Y2", "", ""))


def test_name_variant_in_second_marker_row_is_normalised(load_content):
    table, _ = load_content(BOLD + COI + SECOND_MARKER.replace("Barbus barbus", "BARBUS\xa0barbus."))
    assert [lineage[-1] for lineage in table.lineages] == [row[-1] for row in FISH]


def test_bold_headers_without_species_yield_markers(write_input):
    inputs = read_files(
        [write_input(format_fasta("{id}|{family}|COI-5P") + ">AB000001|Cyprinidae|28S\nTTT\n")], ReadOptions()
    )
    assert (inputs.data.ids, list(inputs.other_markers), inputs.table.ranks) == (IDS, ["28S"], ("family",))


def test_repeated_first_field_is_not_id(load_content):
    assert load_content(format_fasta("lab|{joined}|{id}"))[0].ids == tuple(format_rows("lab|{joined}|{id}").split())


def test_marker_columns_yield_markers(write_input):
    loaded = read_file(write_input("id,genus,nuc (COI),nuc (28S)\na,Apis,ACGT,\nb,Apis,ACGA,TTT\n"), role="data")
    assert {name: sequences.residues for name, sequences in loaded.markers.items()} == {
        "COI": (b"ACGT", b"ACGA"),
        "28S": (b"TTT",),
    }


def test_specimen_with_two_lineages_is_rejected(get_read_error):
    assert "lines 2 and 4" in get_read_error(BOLD + SECOND_MARKER.replace("Cyprinidae", "Other") + COI)


def test_second_gene_copy_gets_suffix(load_content):
    text = DATABASES["LTP"] + DATABASES["LTP"].splitlines()[0] + "\nTTTT\n"
    assert load_content(text)[0].ids == load_content(text, role="taxonomy")[0].ids == (*IDS, "AB000001~2")


@pytest.mark.parametrize(
    ("header", "ranks"),
    [
        ("order,infraorder,section,superfamily,family,genus", "order,infraorder,section,superfamily,family,genus"),
        ("family,genus,section,species", "family,genus,section,species"),
        ("species,section,genus,family", "family,genus,section,species"),
        ("genus,family,species", "family,genus,species"),
        ("realm,kingdom,genus", "realm,kingdom,genus"),
        ("kingdom,genus,realm", "kingdom,genus"),
        ("museum,genus,species,shelf", "genus,species"),
    ],
)
def test_rank_order_follows_file(load_content, header, ranks):
    cells = header.upper()
    assert load_content(f"id,{header}\na,{cells}\nb,{cells}\n".replace(",\n", "\n"), id_column="id")[0].ranks == tuple(
        ranks.split(",")
    )


def test_numeric_columns_are_not_ranks(load_content, get_read_error):
    assert "no column holds a rank" in get_read_error(
        "id\tL50\tL75\na\t1\t1\nb\t1\t2\n", id_column="id", role="taxonomy"
    )
    assert load_content("id,order,genus\na,2,Apis\nb,1,Vespa\n")[0].ranks == ("genus",)


TAXMAP = "primaryAccession\tstart\tstop\tpath\torganism_name\n" + format_rows(
    "{id}\t1\t9\t" + UPPER_LINEAGE + ";{genus};\t{species}"
)
VMR = "Isolate ID,Genus,Virus GENBANK accession\n1,Cyprinus,AB000001\n2,Other,\n3,Barbus,A: AB000002; B: AB000009\n"


@pytest.mark.parametrize(
    ("header", "table"),
    [
        ("{id}.1.9", TAXMAP),
        ("{id}", TAXMAP),
        ("{id}.2", "id,genus\n" + format_rows("{id},{genus}")),
        ("{id}", "specimen,code,genus\n" + format_rows("s{genus},{id},{genus}")),
        ("{joined}", "id,genus,species\n" + format_rows("{id},{genus},{joined}")),
        ("{id}|{species}|COI-5P", "processid,genus_name\n" + format_rows("{id},{genus}")),
        ("{id}.1", VMR + "4,Salmo,AB000003\n"),
    ],
)
def test_id_column_is_detected_by_join(write_input, header, table):
    inputs = read_files([write_input(format_fasta(header), "data"), write_input(table)], ReadOptions())
    assert all(row[3] in inputs.table.lineages[index] for row, index in zip(FISH, inputs.joined.rows, strict=True))
    assert (inputs.joined.rows >= 0).all()


def test_unjoined_rows_are_preserved(write_input):
    table = "specimen,code,genus\n" + format_rows("s{genus},{id},{genus}") + "s4,AB9,Esox\ns5,,Esox\n"
    result = read_files([write_input(format_fasta("{id}"), "data"), write_input(table)], ReadOptions()).table
    assert (result.ids, list(result.columns)) == ((*IDS, "AB9"), ["specimen"])


def test_user_mapping_is_applied_after_json_round_trip(write_input):
    options = ReadOptions(columns=("realm=rank", "kingdom=metadata", "insdc_acs=id", "genus=subgenus"))
    inputs = read_files([write_input(BOLD + COI)], ReadOptions(**json.loads(json.dumps(asdict(options)))))
    assert inputs.table.ranks == ("realm", "family", "subgenus", "species")
    assert inputs.data.ids == inputs.table.ids == tuple("X" + name for name in IDS)
    assert {"processid", "kingdom"} <= set(inputs.table.columns)
    assert "id 'insdc_acs'; ranks realm, family" in "".join(inputs.notices)


def test_header_fields_can_be_mapped(write_input):
    inputs = read_files([write_input(format_fasta("{genus}|lot 7|{id}"))], ReadOptions(columns=("1=genus", "3=id")))
    assert (inputs.data.ids, inputs.table.lineages) == (IDS, tuple(row[3:4] for row in FISH))


@pytest.mark.parametrize(
    ("where", "expected_ids"),
    [
        (["family=cyprinidae"], IDS[:2]),
        (["genus=Salmo", "genus=Barbus"], IDS[1:]),
        (["genus!=Salmo", "genus!=Barbus"], IDS[:1]),
    ],
)
def test_where_filter_selects_rows_and_data(write_input, where, expected_ids):
    square = f",{','.join(IDS)}\n{IDS[0]},0,1,2\n{IDS[1]},1,0,3\n{IDS[2]},2,3,0\n"
    table = write_input(format_rows("{id}\tf__{family};g__{genus}"), "table")
    for paths in (
        [write_input(BOLD + COI, "bold")],
        [write_input(format_fasta("{id}"), "fasta"), table],
        [write_input(square, "square"), table],
    ):
        inputs = read_files(paths, ReadOptions(where=where))
        assert inputs.data.ids == inputs.table.ids == expected_ids


def test_where_filter_selects_marker_in_long_table(write_input):
    filler_rows = "".join(COI.replace("AB", f"A{number}B") for number in range(500))
    assert read_file(
        write_input(BOLD + filler_rows + SECOND_MARKER), role="data", where=["marker_code=28S"]
    ).content.ids == ("AB000002",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": ["marker_code=ITS"]}, "no row passes “Only rows”; 'marker_code' holds 'COI-5P'"),
        ({"where": ["COI-5P"]}, "takes COLUMN=VALUE"),
        ({"where": ["gene=ITS"]}, "'gene' is not in the file"),
        ({"columns": ["realm=nothing"]}, "takes COLUMN=ROLE"),
        ({"columns": ["2=lineage", "3=lineage"]}, "only one"),
    ],
)
def test_invalid_mapping_is_rejected(write_input, options, message):
    with pytest.raises(InputError, match=message):
        read_file(write_input(BOLD + COI), **options)
