"""Tests of the taxa that FASTA headers and GenBank records give."""

import pytest

from taxoheat.formats.sequences.alignments import parse_residues

SPECIES = ("Alba prima", "Alba secunda", "Cana tertia", "Cana quarta")


@pytest.fixture
def read_taxa(load_content):
    """Return a function that reads a file's text and returns each entry's names by rank, without placeholders."""

    def read_names_by_rank(text):
        table, _ = load_content(text, role="taxonomy")
        paths = map(table.rule.to_path, table.lineages)
        return [{rank: name for rank, name in zip(table.ranks, path, strict=True) if name} for path in paths]

    return read_names_by_rank


def make_fasta(template, species_names=SPECIES):
    headers = (
        template.format(id=f"AB10000{index}.1", index=index, species=species, genus=species.split()[0])
        for index, species in enumerate(species_names)
    )
    return "".join(f">{header}\nACGTACGTAC\n" for header in headers)


@pytest.mark.parametrize(
    "template",
    [
        "acc|GENBANK|{id}|{species} isolate {index}, complete genome|{species}|INV|25-JUL-2016",
        "{id}|{species} isolate {index}|{species}",
        "{id}|{species}|{species} voucher V{index} cytochrome b gene",
        "{id}|{species} voucher V{index} cytochrome b gene|INV",
        "{id}\t{species} voucher V{index} cytochrome b gene",
        "gb|{id}|Eukaryota;Chordata;Albidae;{genus};{species}",
        "gi|12{index}|gb|{id}|Eukaryota;Chordata;Albidae;{genus};{species}|12S",
        "{id} 900{index};Metazoa;Arthropoda;Albidae;{genus};{species}",
        "{id} taxid=900{index}; Metazoa;Arthropoda;Albidae;{genus};{species}",
        "{id};900{index};Metazoa;Arthropoda;Albidae;{genus};{species}",
        "{id} 900{index};k__Metazoa;f__Albidae;g__{genus};s__{species}",
        "{id}\t900{index};Metazoa;Arthropoda;Albidae;{genus};{species}",
        "{id} cellular organisms; Eukaryota; Metazoa; Albidae; {genus}; {species}",
        "{id} Cytochrome b OS={species} OX=900{index} GN=cytb",
        "{id} cytochrome b [{species}]",
        "{id} [organism={species}] [isolate={index}] cytochrome b",
    ],
)
def test_header_gives_genus_and_species(read_taxa, template):
    actual = [(names.get("genus"), names.get("species")) for names in read_taxa(make_fasta(template))]
    assert actual == [(species.split()[0], species) for species in SPECIES]


@pytest.mark.parametrize(
    ("organism", "expected"),
    [
        ("Alba (Subia) prima", {"genus": "Alba", "species": "Alba prima"}),
        ("Alba prima x Alba secunda", {"genus": "Alba", "species": "Alba prima x Alba secunda"}),
        ("Alba prima x Cana tertia", {"species": "Alba prima x Cana tertia"}),
        ("Alba prima filamentous virus", {}),
        ("Human ebolavirus", {}),
        ("Diptera sp. BOLD:AAA0001", {"order": "Diptera"}),
        ("Albidae sp. 3", {"family": "Albidae"}),
        ("Chironomini sp. 3", {"clade": "Chironomini"}),
        ("Alphaceae bacterium A2", {"family": "Alphaceae"}),
        ("Dura sp. 3", {"genus": "Dura"}),
    ],
)
def test_description_gives_no_invented_taxon(read_taxa, organism, expected):
    assert read_taxa(make_fasta("{id} {species} isolate {index} COI gene", (*SPECIES, organism)))[-1] == expected


@pytest.mark.parametrize("lineage", ["Diptera", "Diptera; Brachycera", "Diptera; Albidae; Albinae; Albini"])
def test_genbank_higher_taxon_with_sp_is_no_genus(read_taxa, lineage):
    organisms = {species: f"Diptera; Brachycera; Albidae; {species.split()[0]}" for species in SPECIES}
    organisms[f"{lineage.split()[-1]} sp. BOLD:AAA0001"] = lineage
    text = "".join(
        f"LOCUS       AB10000{index}                  10 bp    DNA     linear   INV 01-JAN-2020\n"
        f"DEFINITION  {organism} COI gene.\nACCESSION   AB10000{index}\nSOURCE      {organism}\n"
        f"  ORGANISM  {organism}\n            Eukaryota; Metazoa; Arthropoda; Insecta; {names}.\n"
        "FEATURES             Location/Qualifiers\nORIGIN\n        1 acgtacgtac\n//\n"
        for index, (organism, names) in enumerate(organisms.items())
    )
    names_by_rank = read_taxa(text)[-1]
    assert names_by_rank["order"] == "Diptera"
    assert "genus" not in names_by_rank
    assert names_by_rank.get("family", "Albidae") == "Albidae"


def test_frameshift_mark_is_gap():
    assert parse_residues("ac!!GT") == b"AC--GT"
