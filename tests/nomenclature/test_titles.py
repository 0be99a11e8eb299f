import pytest

from taxoheat.nomenclature.scientific_name import parse_name
from taxoheat.nomenclature.titles import extract_organism

TITLE_ENDINGS = ("", " voucher V1 COI gene, partial cds", " 16S ribosomal RNA gene", ", complete genome", " isolate 4")


@pytest.mark.parametrize("ending", TITLE_ENDINGS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Apis mellifera", "Apis mellifera"),
        ("Apis mellifera ligustica", "Apis mellifera"),
        ("Apis_mellifera", "Apis_mellifera"),
        ("Apis mellifera Linnaeus, 1758", "Apis mellifera"),
        ("Apis sp. BOLD:AAA0001", "Apis sp."),
        ("Apis cf. cerana", "Apis cf. cerana"),
        ("Apis (Megapis) dorsata", "Apis dorsata"),
        ("Apis (Megapis) sp. 3", "Apis sp."),
        ("[Clostridium] leptum DSM 753", "[Clostridium] leptum"),
        ("'Nostoc azollae' 0708", "Nostoc azollae"),
        ("Candidatus Pelagibacter ubique HTCC1062", "Candidatus Pelagibacter ubique"),
        ("Escherichia coli_A", "Escherichia coli_A"),
        ("Bacillus cereus group sp. N6", "Bacillus cereus group"),
        ("Lentivirus humimdef1", "Lentivirus humimdef1"),
        ("Mentha x piperita", "Mentha x piperita"),
        ("Salix alba x Salix fragilis", "Salix alba x Salix fragilis"),
        ("Salix alba × S. fragilis", "Salix alba × S. fragilis"),
        ("Salix alba x fragilis", "Salix alba x fragilis"),
        ("Lachnospiraceae bacterium A2", "Lachnospiraceae bacterium"),
        ("Wolbachia endosymbiont of Aedes albopictus", "Wolbachia endosymbiont of Aedes albopictus"),
        ("Homo sapiens microtubule associated protein tau", "Homo sapiens"),
        ("Apis mellifera filamentous virus", ""),
        ("Apis mellifera associated microvirus 12", ""),
        ("Ustilago maydis H1 virus", ""),
        ("Bemisia tabaci secondary endosymbiont", ""),
        ("Blechomonas maslovi LRV3", ""),
        ("Human adenovirus 5", ""),
        ("Vibrio phage VP2", ""),
        ("Uncultured bacterium", ""),
        ("Vibrio", ""),
        ("Albula larva", ""),
    ],
)
def test_organism_is_extracted_from_title(text, expected, ending):
    assert extract_organism(text + ending) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Apis mellifera", "Apis"),
        ("Bacillus_A cereus", "Bacillus_A"),
        ("Diptera sp. 3", "Diptera"),
        ("Salix alba x S. fragilis", "Salix"),
        ("Triticum aestivum x Secale cereale", ""),
        ("Bathymodiolus endosymbiont", ""),
        ("cf. Apis", ""),
        ("Apis", ""),
    ],
)
def test_enclosing_taxon(text, expected):
    assert parse_name(text).enclosing_taxon == expected


def test_basonym_author_is_not_taken_for_subgenus():
    assert not parse_name("Humiriastrum (Urban) Cuatrecasas, 1961").is_certain
    assert parse_name("Aedes (Stegomyia) Theobald, 1901").canonical == "Aedes (Stegomyia)"
