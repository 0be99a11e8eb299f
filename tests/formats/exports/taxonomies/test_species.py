import pytest

from taxoheat.formats.exports.taxonomies.species import SpeciesRanks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Methylomicrobium album (T)", ("Methylomicrobium", "album")),
        ("Escherichia_coli_K12", ("Escherichia", "coli")),
        ("Bacillus_A cereus_B", ("Bacillus_A", "cereus_B")),
        ("UBA123 sp002345678", ("UBA123", "sp002345678")),
        ("Candidatus Pelagibacter ubique", ("Pelagibacter", "ubique")),
        ("[Clostridium] innocuum", ("Clostridium", "innocuum")),
        ("Aedes (Stegomyia) aegypti", ("Aedes", "aegypti")),
        ("mellifera", ("", "mellifera")),
        ("Escherichia coli_A", ("Escherichia", "coli_A")),
        ("Lentivirus humimdef1", ("Lentivirus", "humimdef1")),
        ("midas_s_100", ("", "midas_s_100")),
        ("Vibrio isolate", None),
        ("Apis mellifera filamentous virus", None),
        ("Salix alba x Salix fragilis", None),
        *(
            (text, None)
            for text in ("Vibrio sp. 12", "Vibrio_sp_12", "Vibrio cf. alba", "uncultured bacterium", "Apis")
        ),
    ],
)
def test_binomial_is_read_from_species(text, expected):
    assert SpeciesRanks(("species",)).get_binomial((text,)) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (("P", "Methylobacter", "Methylomicrobium album"), True),
        (("P", "Methylobacter", "Methylobacter albus"), True),
        (("Renamed", "Methylomicrobium", "Methylomicrobium album"), False),
        (("P", "Methylobacter", "Methylobacter luteus"), False),
        (("P", "", "Methylomicrobium album"), False),
    ],
)
def test_new_combination_requires_genus_change(after, expected):
    before = ("P", "Methylomicrobium", "Methylomicrobium album")
    assert SpeciesRanks(("phylum", "Genus", "species")).is_new_combination(before, after) == expected


def test_new_combination_uses_organism_without_species_rank():
    ranks = SpeciesRanks(("genus",))
    assert ranks.is_new_combination(("Methylomicrobium",), ("Methylobacter",), "Methylomicrobium album (T)")
    assert not ranks.is_new_combination(("Megamonas",), ("Anabaena",), "Anabaena variabilis ATCC 29413")
    assert not ranks.is_new_combination(("Vibrio",), ("Aliivibrio",), "Vibrio sp. 12")
