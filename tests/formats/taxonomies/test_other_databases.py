"""Tests of less common headers, tables and lineages, in the formats of their databases."""

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import join_ids
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.workflows.inputs.loader import read_files

TAXA = [
    ("Bacillales", "Bacillaceae", "Bacillus", "subtilis"),
    ("Vibrionales", "Vibrionaceae", "Vibrio", "cholerae"),
] * 3
DNA = "ACGT" * 12
NAMES = "{family},{genus},{species}"


def format_rows(template):
    text = ""
    for number, (order, family, genus, epithet) in enumerate(TAXA):
        names = {"order": order, "family": family, "genus": genus, "epithet": epithet}
        names |= {"species": f"{genus} {epithet}", "joined": f"{genus}_{epithet}"}
        text += template.format(id=f"AB00000{number}", n=number, third=number // 2, dna=DNA + "A" * number, **names)
        text += "\n"
    return text


def format_fasta(header):
    return format_rows(">" + header + "\n{dna}")


def get_names_by_rank(table, row=0):
    return {rank: name for rank, name in zip(table.ranks, table.lineages[row], strict=True) if name}


SEQUENCES = {
    "MitoFish": format_fasta("gb|{id}|{joined}"),
    "SPINGO": format_fasta("{id}\t{joined}\t{genus}\tNA"),
    "MIDORI2 for SPINGO": format_fasta("{id}.1.<1.>658\t{joined}_1423\t{genus}_1386\tNA"),
    "NCBI Datasets": format_fasta("{id}.1:1-600 COX1 [organism={species}] [GeneID=7]"),
    "NCBI protein": format_fasta("{id}.1 cytochrome b [{species}]"),
    "NCBI unverified": format_fasta("{id}.1 UNVERIFIED: {species} isolate 7"),
    "UniProt": format_fasta("sp|P0000{n}|CYB_X Cytochrome b OS={species} OX=79 GN=cyb"),
    "CRABS for addSpecies": format_fasta("{id} {genus} {joined}"),
    "CRABS without a domain": format_rows(
        "{id}\t{species}\t7\tNA\tBacillota\tBacilli\t{order}\t{family}\t{genus}\t{species}\t{dna}"
    ),
    "LTP with spaces": format_fasta("{id} {species} Bacteria;Bacillota;Bacilli;{order};{family};{genus}"),
    "GTDB for DADA2": format_fasta("Bacteria;Bacillota;Bacilli;{order};{family};{genus};{joined}(RS_GCF_00000000{n}_1"),
    "UNITE for SINTAX": format_fasta("{id}|SH1{n}.10FU;tax=f:{family},g:{genus},s:{joined}_SH1{n}.10FU;"),
    "EMBL": format_rows(
        "ID   {id}; SV 1; linear; DNA; STD; PRO; 8 BP.\nXX\nAC   {id};\nXX\nOS   {species}\n"
        "OC   Bacteria; Bacillota; Bacilli; {order};\nOC   {family}; {genus}.\nXX\n"
        "FH   Key             Location/Qualifiers\nFH\nXX\nSQ   Sequence 8 BP;\n     acgtacgt          8\n//"
    ),
}


@pytest.mark.parametrize("database", SEQUENCES)
def test_database_yields_genus_and_species(write_input, database):
    table = read_files([write_input(SEQUENCES[database])], ReadOptions()).table
    result = [get_names_by_rank(table, row) for row in range(len(table.ids))]
    assert [(names["genus"], names["species"].replace("_", " ")) for names in result] == [
        (genus, f"{genus} {epithet}") for _, _, genus, epithet in TAXA
    ]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("dwc:family,dwc:genus,dwc:specificEpithet", "{family},{genus},{epithet}"),
        ("taxon_family_name,taxon_genus_name,taxon_species_name,place", NAMES + ",Peru"),
        ("family,genus,species,silva_taxonomy", NAMES + ",Bacteria;{order};{family};{genus}"),
        ("family,genus,species,class", NAMES + ",adult"),
        ("family,genus,species,order", NAMES + ",Batch {third}"),
        ("family,genus,species,section,series", NAMES + ",North,S{n}"),
        ("family,genus,species,group", NAMES + ",G{n}"),
        ("realm,family,genus,species", "Marine," + NAMES),
        ("realm,taxon family,genus,species", "," + NAMES),
        ("realm,family,genus,species", "R{third}," + NAMES),
    ],
)
def test_only_taxonomic_columns_are_ranks(load_content, header, row):
    table, _ = load_content(f"id,{header}\n" + format_rows("{id}," + row))
    assert table.ranks == ("family", "genus", "species")


@pytest.mark.parametrize(
    ("content", "markers"),
    [
        (format_fasta("P{n}|{species}|trnH-psbA") + format_fasta("P{n}|{species}|rpoC1"), ["trnH-psbA", "rpoC1"]),
        (
            "id,genus,target_gene,sequence\n"
            + format_rows("{id},{genus},COI,{dna}")
            + format_rows("x{id},{genus},16S,{dna}"),
            ["COI", "16S"],
        ),
        (
            "id,genus,gene,sequence\n"
            + format_rows("{id},{genus},COI,{dna}")
            + format_rows("x{id},{genus},cox1,{dna}"),
            ["main"],
        ),
    ],
)
def test_different_genes_are_different_markers(write_input, content, markers):
    inputs = read_files([write_input(content)], ReadOptions())
    assert [inputs.marker, *inputs.other_markers] == markers


@pytest.mark.parametrize("group", ["species group", "species_group", "speciesgroup"])
def test_midori_species_group_is_clade(load_content, group):
    top = "root_1;domain_Eukaryota_2759;family_Drosophilidae_7214;genus_Drosophila_7215"
    table, _ = load_content(f"a\t{top};{group}_obscura group_32355;species_Drosophila miranda_7229\nb\t{top}\n")
    assert table.ranks == ("domain", "family", "genus", "clade", "species")
    assert table.lineages[0][2:] == ("Drosophila", "obscura group", "Drosophila miranda")


@pytest.mark.parametrize(
    ("lineage", "expected"),
    [
        ("Eukaryota;Pinales;Pinaceae;Pinus;Pinus subgen. Pinus;Pinus nigra", {"species": "Pinus nigra"}),
        ("Eukaryota;Brassicales;Brassicaceae;Camelineae;Capsella;Capsella rubella", {"tribe": "Camelineae"}),
        ("Viruses;Nidovirales;Coronaviridae;Betacoronavirus;Sarbecovirus", {"genus": "Betacoronavirus"}),
        ("Viruses;Straboviridae;Tequatrovirus;Tequatrovirus T4", {"species": "Tequatrovirus T4"}),
    ],
)
def test_ragged_lineage_ranks_near_genus_are_inferred(load_content, lineage, expected):
    table, _ = load_content(f"a\t{lineage}\nb\tEukaryota;Poaceae;Zea\nc\tEukaryota;Poales;Poaceae;Poa;Poa annua\n")
    assert expected.items() <= get_names_by_rank(table).items()


def test_organelle_fillers_are_placeholders(load_content):
    table, _ = load_content(
        "a\tEukaryota:plas;Alba:plas;Alba_X:plas;Alba_X_sp.:plas\nb\tEukaryota;Cana;Dura;Dura_alba\n"
    )
    assert table.rule.to_path(table.lineages[0]) == ("Eukaryota:plas", "Alba:plas", "", "")


@pytest.mark.parametrize(
    "text", ["Ambiguous_taxa", "norank_f__Muribaculaceae", "undef_Insecta", "Apidae indet.", "Fungi.incertae.sedis"]
)
def test_third_party_placeholders_are_not_names(text):
    assert not is_name(text)


def join_single_id(entry, row):
    return join_ids([entry], TaxonomyTable((row,), ("genus",), (("Apis",),)))[0].tolist()


@pytest.mark.parametrize(
    "name",
    [
        "ENA|AB000001|AB000001.1",
        "gi|12|gb|AB000001.1|",
        "AB000001.1:5-600",
        "Apis_cerana_AB000001",
        "_R_AB000001",
        "AB000001;size=12;",
        ">AB000001",
    ],
)
def test_embedded_accession_joins(name):
    assert join_single_id(name, "AB000001") == join_single_id("AB000001", name) == [0]


@pytest.mark.parametrize(("entry", "row"), [("gb|AB000001.1|", "AB000001.2"), ("AB000001b", "AB000001")])
def test_different_accession_does_not_join(entry, row):
    with pytest.raises(InputError):
        join_single_id(entry, row)
