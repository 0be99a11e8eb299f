"""Tests of lineage strings: rank prefixes, and rank inference for lineages without them."""

import random

import pytest

from taxoheat.formats.taxonomies.lineages.parsing import parse_lineages
from taxoheat.model.taxonomy import move_lineage

BACILLUS = "Bacteria;Firmicutes;Bacilli;Bacillales;Bacillaceae;Bacillus;Bacillus subtilis"
ARTHROBACTER = (
    "Bacteria;Actinobacteria;Actinobacteria;Actinobacteridae;Actinomycetales;Micrococcineae;Micrococcaceae;"
    "Arthrobacter;Arthrobacter agilis"
)


@pytest.fixture
def infer_ranks(load_content):
    """Return a function that reads lineage strings and returns each one's names by rank."""

    def read_names_by_rank(*lineages):
        table, _ = load_content(
            "".join(f"s{number}\t{text}\n" for number, text in enumerate(lineages)), role="taxonomy"
        )
        return [
            {rank: name for rank, name in zip(table.ranks, lineage, strict=True) if name} for lineage in table.lineages
        ]

    return read_names_by_rank


@pytest.mark.parametrize(
    ("lineage", "ranks"),
    [
        (ARTHROBACTER, "domain phylum class subclass order suborder family genus species"),
        ("Bacteria;Cyanobacteria;Nostocales;Nostoc;Nostoc commune", "domain phylum order genus species"),
        ("Bacteria;Firmicutes;Bacillales;Listeriaceae;Listeria;grayi", "domain phylum order family genus species"),
        ("Bacteria;Vibrionales;Vibrionaceae;Vibrio;Vibrio salinae", "domain order family genus species"),
        ("Bacteria;Vibrionales;Vibrionaceae;Vibrio;Vibrio isolate 3", "domain order family genus species"),
        ("Viruses;Adenoviridae;Mastadenovirus;Human mastadenovirus C", "domain family genus species"),
        ("Bacteria;Armatimonadetes;Armatimonadetes_gp4", "domain phylum class"),
        ("Bacteria;Bacilli;Lactobacillales", "domain class order"),
        (
            "Bacteria;Firmicutes;Bacilli;Unclassified Bacillales;Gemela;Gemella alba",
            "domain phylum class order genus species",
        ),
        ("Bacteria;Chloroflexi;Anaerolineae;SBR1031;A4b", "domain phylum class order family"),
        ("Bacteria;Terrabacteria group;Firmicutes;Clostridia;Eubacteriales", "domain clade phylum class order"),
        (
            "Eukaryota;Metazoa;Chordata;Aves;Passeriformes;Corvidae;Corvinae;Pica;Pica pica",
            "domain kingdom phylum class order family subfamily genus species",
        ),
        (
            "Eukaryota;Fungi;Dikarya;Ascomycota;Dothideomycetes;Pleosporomycetidae;Pleosporales;Pleosporaceae",
            "domain kingdom clade phylum class subclass order family",
        ),
        (
            "Eukaryota;Metazoa;Ecdysozoa;Arthropoda;Hexapoda;Insecta;Neoptera;Diptera;"
            "Tachinidae;Polychaeta;Polychaeta alba",
            "domain kingdom clade1 phylum clade2 class clade3 order family genus species",
        ),
        (
            "Eukaryota;Metazoa;A;B;C;D;Drosophilidae;Drosophila;Sophophora;Drosophila yakuba",
            "domain kingdom clade1 clade2 clade3 clade4 family genus subgenus species",
        ),
    ],
)
def test_ranks_are_inferred_for_lineage_of_different_length(infer_ranks, lineage, ranks):
    standard, irregular = infer_ranks(BACILLUS, BACILLUS.replace("subtilis", "cereus"), lineage)[1:]
    assert list(standard) == ["domain", "phylum", "class", "order", "family", "genus", "species"]
    assert irregular == dict(zip(ranks.split(), lineage.split(";"), strict=True))


def test_move_preserves_species_and_drops_old_family(load_content):
    table, _ = load_content(f"a\t{BACILLUS}\nb\t{ARTHROBACTER}\n")
    target_taxon = table.lineages[0][: table.ranks.index("genus") + 1]
    assert list(filter(None, move_lineage(table.lineages[1], target_taxon))) == [
        *BACILLUS.split(";")[:-1],
        "Arthrobacter agilis",
    ]


def test_rank_inference_preserves_names_and_order(infer_ranks):
    generator = random.Random(1)
    names = {*BACILLUS.split(";"), *ARTHROBACTER.split(";"), "Eukaryota", "Fungi", "Apidae", "uncultured", "A group"}
    for _ in range(150):
        lineages = [generator.choices(sorted(names), k=generator.randint(2, 9)) for _ in range(generator.randint(1, 6))]
        assert [list(names_by_rank.values()) for names_by_rank in infer_ranks(*map(";".join, lineages))] == lineages


@pytest.mark.parametrize(
    ("lineage", "ranks"),
    [
        (
            "Bacteria;Bacillati;Bacillota;Bacilli;Bacillales;Bacillaceae;Bacillus;",
            "domain kingdom phylum class order family genus",
        ),
        (
            "Animalia;Arthropoda;Insecta;Diptera;Muscidae;Musca;Musca domestica",
            "kingdom phylum class order family genus species",
        ),
        (
            "Eukaryota;TSAR;Alveolata;Ciliophora;A;B;C;Didinium;Didinium_nasutum",
            "domain supergroup division subdivision class order family genus species",
        ),
        ("Bacteria;Bacillota;Listeria", "domain phylum rank3"),
        ("one;two;three", "rank1 rank2 rank3"),
        ("k:Eukaryota,d:Stramenopiles,p:Ochrophyta", "kingdom domain phylum"),
        ("k_Bacteria;n_FCB group;p_Bacteroidota", "kingdom clade phylum"),
        ("root_1;domain_Eukaryota_2759;clade_Opisthokonta_33154;kingdom_Metazoa_33208", "domain clade kingdom"),
        ("cellularOrganisms;Eukaryota_2759;Metazoa_33208;Arthropoda_6656", "domain kingdom phylum"),
        ("Root;d__Bacteria;p__Bacillota", "domain phylum"),
    ],
)
def test_ranks_are_inferred_for_equal_length_lineages(infer_ranks, lineage, ranks):
    assert list(infer_ranks(lineage, lineage)[0]) == ranks.split()


def test_lineages_ending_in_genus_are_aligned(infer_ranks):
    genera = ["Bacillus", "Listeria", "Gemella"]
    lineages = [
        f"Bacteria;Firmicutes;Bacilli;Bacillales;{name}ceae;{name}".replace("usceae", "aceae") for name in genera
    ]
    result = infer_ranks(*lineages, ARTHROBACTER.rpartition(";")[0], "Bacteria;Acidobacteria;Acidobacteria_Gp9;Gp9")
    assert [names_by_rank["genus"] for names_by_rank in result] == [*genera, "Arthrobacter", "Gp9"]


def test_midori_taxon_numbers_and_fillers_are_parsed(load_content):
    text = "a\troot_1;Eukaryota_2759;Discosea_5;Flabellinia_14;order_Vannellidae_95;Vannellidae_95;Vana_2;Vana alba_3\n"
    table, _ = load_content(text + text.replace("a\t", "b\t"))
    path = ("Eukaryota", "Discosea", "Flabellinia", "", "Vannellidae", "Vana", "Vana alba")
    assert (table.rule.to_path(table.lineages[0]), table.lineages[0][3]) == (path, "order_Vannellidae")


def test_pr2_fillers_are_placeholders_and_gtdb_suffixes_are_names(load_content):
    table, _ = load_content(
        "id,family,genus,species\na,Alphaceae,Alphaceae_X,Alphaceae_XX\nb,Bacillaceae,Bacillus_X,\n"
    )
    assert list(map(table.rule.to_path, table.lineages)) == [("Alphaceae", "", ""), ("Bacillaceae", "Bacillus_X", "")]


def test_irregular_lineage_does_not_affect_others(infer_ranks):
    standard = [
        f"Bacteria;Firmicutes;Bacilli;Bacillales;Bacillaceae;Genus{number};isolate {number}" for number in range(40)
    ]
    result = infer_ranks(*standard, "Bacteria;Firmicutes;Bacilli", ARTHROBACTER)
    assert (result[0]["genus"], result[0]["species"], result[-2]["class"]) == ("Genus0", "isolate 0", "Bacilli")
    assert result[-1]["genus"] == "Arthrobacter"


def test_name_after_unclassified_is_clade(infer_ranks):
    result = infer_ranks("k__Archaea; p__A; c__B; o__C", "k__Archaea; Unclassified; otu_12")[1]
    assert result == {"kingdom": "Archaea", "phylum": "Unclassified", "clade": "otu_12"}


COMPLETE_LINEAGES = [f"Bacteria;Bacillota;Bacilli;Bacillales;Alphaceae;{genus}" for genus in ("Alba", "Cana", "Dura")]


@pytest.mark.parametrize(
    ("lineage", "expected"),
    [
        ("Bacteria;Bacillota;Bacilli;Bacillales;Bruna", {"order": "Bacillales", "genus": "Bruna"}),
        ("Bacteria;Bacillota;Bacilli;Bruna", {"genus": "Bruna"}),
        ("Bacteria;Bacillota;Bacilli;Betaceae;Bruna", {"family": "Betaceae", "genus": "Bruna"}),
        ("Bacteria;Bacillota;Bacilli;Bacillales;Family XI", {"order": "Bacillales", "family": "Family XI"}),
        ("Bacteria;Bacillota;Bacilli;Bacillales;Mitochondria", {"order": "Bacillales", "family": "Mitochondria"}),
        ("Bacteria;Cyanobacteria;Cyanobacteriia;Chloroplast", {"order": "Chloroplast"}),
        ("Eukaryota;SAR;Stramenopiles;Peronosporomycetes;Bruna", {"genus": "Bruna"}),
        ("Eukaryota;Amoebozoa;Tubulinea;Bruna", {}),
        ("Bacteria;Bacillota;Bacilli;Bruna;uncultured bacterium", {"genus": "Bruna"}),
        ("Eukaryota;Amoebozoa;Tubulinea;Arcellinida;Bruna", {"order": "Arcellinida"}),
        ("Eukaryota;Arthropoda;Insecta;Diptera;Brachycera", {"order": "Diptera"}),
        # These have the length of the complete lineages.
        ("Eukaryota;SAR;Stramenopiles;Ochrophyta;Chrysophyceae;Bruna", {"genus": "Bruna"}),
        (
            "Bacteria;Bacillota;Bacillales;Betaceae;Bruna;Bruna vera",
            {"order": "Bacillales", "family": "Betaceae", "genus": "Bruna"},
        ),
        ("Bacteria;Terrabacteria;Bacillota;Bacilli;Bacillales;Betaceae", {"order": "Bacillales", "family": "Betaceae"}),
        (
            "Bacteria;Bacillota;Bacilli;Bacillales;Betaceae;Betaceae",
            {"order": "Bacillales", "family": "Betaceae", "genus": "Betaceae"},
        ),
    ],
)
def test_skipped_or_shifted_ranks_are_not_invented(infer_ranks, lineage, expected):
    *complete, irregular = infer_ranks(*COMPLETE_LINEAGES, lineage)
    assert {rank: irregular[rank] for rank in ("order", "family", "genus") if rank in irregular} == expected
    assert list(irregular.values()) == lineage.split(";")
    assert list(complete[0]) == ["domain", "phylum", "class", "order", "family", "genus"]


@pytest.mark.parametrize(
    "lineage",
    [
        "species:Alba vera;genus:Alba;family:Albidae;kingdom:Metazoa;",
        "s__Alba vera; g__Alba; f__Albidae; k__Metazoa",
        "kingdom:Metazoa;100.0;family:Albidae;100.0;genus:Alba;98.0;species:Alba vera;90.5;",
        "k__Metazoa; 100; f__Albidae; 100; g__Alba; 98; s__Alba vera; 90;",
        "k__Metazoa (100%); f__Albidae (99.5%); g__Alba (98%); s__Alba vera (90%)",
        "9000;k__Metazoa;f__Albidae;g__Alba;s__Alba vera",
    ],
)
def test_order_and_numbers_do_not_change_stated_lineage(infer_ranks, lineage):
    expected = [("kingdom", "Metazoa"), ("family", "Albidae"), ("genus", "Alba"), ("species", "Alba vera")]
    assert list(infer_ranks(lineage, lineage)[0].items()) == expected


@pytest.mark.parametrize(
    "lineage",
    [
        ";".join(reversed(BACILLUS.split(";"))),
        ";".join(reversed(BACILLUS.split(";"))) + ";root",
        BACILLUS.replace(";", ";0.98;") + ";0.5",
        BACILLUS.replace(";", "; 100; ") + "; 50;",
        BACILLUS.replace(";", " [rank, 99.5%]; ") + " [species, 60%]",
        f"1423;{BACILLUS}",
    ],
)
def test_order_and_numbers_do_not_change_plain_lineage(infer_ranks, lineage):
    assert list(infer_ranks(lineage, lineage)[0].items()) == list(infer_ranks(BACILLUS, BACILLUS)[0].items())


def test_cluster_numbers_remain_names():
    assert parse_lineages(["A;1;B;2", "A;1;B;3"])[1][0] == ("A", "1", "B", "2")


def test_semicolon_in_one_species_name_keeps_genus_rank():
    ranks, lineages, _ = parse_lineages(["Alba prima", "Cana secunda", "Alba tertia L.; det. Smith"])
    assert (ranks, [lineage[0] for lineage in lineages]) == (("genus", "species"), ["Alba", "Cana", "Alba"])


FLY = "Eukaryota;Metazoa;Ecdysozoa;Arthropoda;Hexapoda;Insecta;Neoptera;Diptera;Drosophilidae"


@pytest.mark.parametrize("others", [[], [f"{FLY};Zaprionus"], [f"{FLY};Zaprionus;Zaprionus indianus"]])
@pytest.mark.parametrize(
    "ending",
    [
        "Drosophila;Sophophora",
        "Drosophilinae;Drosophila;Sophophora",
        "Drosophila;Sophophora;melanogaster group",
        "Drosophila;Sophophora;Drosophila sp.",
        "Drosophila;Sophophora;Sophophora sp.",
    ],
)
def test_subgenus_is_neither_genus_nor_species(infer_ranks, ending, others):
    names_by_rank, *other_results = infer_ranks(f"{FLY};{ending}", *others)
    assert (names_by_rank["genus"], names_by_rank["subgenus"]) == ("Drosophila", "Sophophora")
    assert all(result["genus"] == "Zaprionus" for result in other_results)


def test_subtribe_is_not_genus(infer_ranks):
    assert infer_ranks(f"{FLY};Drosophilini;Drosophilina;Zaprionus;Zaprionus sp.")[0]["genus"] == "Zaprionus"


@pytest.mark.parametrize(
    ("lineage", "rank"),
    [
        ("Eukaryota;Picozoa;Picomonas", "genus"),
        ("Eukaryota;Telonemia;Telonema", "genus"),
        ("Eukaryota;Cercozoa;Thecofilosea", "class"),
    ],
)
def test_singular_name_that_ends_short_lineage_is_genus(infer_ranks, lineage, rank):
    assert infer_ranks(*COMPLETE_LINEAGES, lineage)[-1][rank] == lineage.split(";")[-1]


@pytest.mark.parametrize("top_rank", ["domain", "kingdom"])
@pytest.mark.parametrize(
    ("lineage", "ranks"),
    [
        ("Bacteria;Bacillota;Bacillales;Betaceae;Bruna", "phylum order family genus"),
        ("Bacteria;Bacillota;Bacilli;Bacillales;Bruna", "phylum class order genus"),
        ("Bacteria;Bacillota;Bacilli", "phylum class"),
    ],
)
def test_unprefixed_lineage_is_aligned_with_prefixed_ones(infer_ranks, top_rank, lineage, ranks):
    prefixed = f"{top_rank[0]}__Bacteria;p__Bacillota;c__Bacilli;o__Bacillales;f__Alphaceae;g__Alba"
    expected = dict(zip([top_rank, *ranks.split()], lineage.split(";"), strict=True))
    assert infer_ranks(prefixed, prefixed, lineage)[-1] == expected


def test_fixed_rank_lineages_keep_positions_below_supergroup(infer_ranks):
    ciliate, _ = infer_ranks(
        "Eukaryota;Alveolata;Ciliophora;Spirotrichea;Euplotida;Euplotidae;Euplotes",
        "Eukaryota;Stramenopiles;Ochrophyta;Bacillariophyceae;Naviculales;Naviculaceae;Navicula",
    )
    assert [ciliate[rank] for rank in ("phylum", "class", "order")] == ["Ciliophora", "Spirotrichea", "Euplotida"]


def test_repeated_genus_keeps_pr2_ranks(infer_ranks):
    start = "Eukaryota;Obazoa;Opisthokonta;Metazoa;Arthropoda;Insecta;Apidae;Apis"
    result = infer_ranks(f"{start};Apis_cerana", f"{start};Apis_florea", f"{start};Apis")
    assert [names_by_rank["supergroup"] for names_by_rank in result] == ["Obazoa"] * 3
