"""Examples of each form of name, and of what callers derive from it."""

import pytest

from taxoheat.nomenclature.scientific_name import NameKind, Qualifier, parse_name, parse_species


@pytest.mark.parametrize(
    "authors",
    [
        *("L.", "L.f.", "L. f.", "Hook. f. & Thomson", "DC.", "Smith", "Smith, 1901", "(Smith, 1901)", "Smith 1901a"),
        *("SMITH, 1901", "(SI Smith, 1901)", "Smith, [1901]", "Smith, 1901-02", "(Sm.) Jones", "(Fr. : Fr.) Sm."),
        *("dos Santos, 1990", "dos Santos", "de la Torre", "van der Berg & von Stein", "d'Orbigny, 1840", "d’Urv."),
        *("(de Vries) ter Braak", "v. d. Berg", "van 't Hof, 1950", "O'Neill & McCoy", "Ruiz y Soto", "Šulc, 1907"),
        *("Sm. ex Jones", "hort. ex Sm.", "Smith in Jones, 1901", "Li et al. 2004", "Li et al., 2004", "Li & al."),
        *("(Li 1950) Wu et al. 2004 emend. Kim 2010", "Li 1950 (Approved Lists 1980)", "corrig. Li et al. 2004"),
        *("(ex Li 1950) Wu 1990", "Sm., nom. nud.", "(nom. inval.)", "(Sm.) Li, comb. nov.", "Smith Jr., 1950"),
    ],
)
def test_authors_are_separated_from_binomial(authors):
    name = parse_name(f"Albula vera {authors}")
    assert (name.canonical, name.authors, name.can_rename) == ("Albula vera", authors.replace("’", "'"), True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Albula", "Albula"),
        ("Albula Sm.", "Albula"),
        ("Albula Linnaeus, 1758", "Albula"),
        ("Albidae de Man, 1888", "Albidae"),
        ("Albula (Subia) Smith, 1901", "Albula (Subia)"),
        ("Albula subgen. Subia Sm.", "Albula subg. Subia"),
        ("Albula (Subia) vera (Smith, 1901)", "Albula vera"),
        ("Albula (A.) vera", "Albula vera"),
        ("Albula(Animalia)", "Albula"),
        ("Albula(Animalia) vera", "Albula vera"),
        ("Albula (in: flies)", "Albula"),
        ("Canella ex", "Canella ex"),
        ("Canella ex Smith, 1901", "Canella ex"),
        ("Canella van (Smith, 1901)", "Canella van"),
        ("Alba non-scripta (L.) Sm.", "Alba non-scripta"),
        ("Alba c-nigrum", "Alba c-nigrum"),
        ("Alba o'neillii", "Alba o'neillii"),
        ("Pimephales notatus", "Pimephales notatus"),
        ("Plecoptera reflexa", "Plecoptera reflexa"),
        ("Bacterium album", "Bacterium album"),
        ("Albula vera minor Smith, 1901", "Albula vera minor"),
        ("Albula vera ssp minor", "Albula vera subsp. minor"),
        ("Albula vera L. subsp. vera", "Albula vera subsp. vera"),
        ("Albula vera L. f. alba Sm.", "Albula vera f. alba"),
        ("Albula vera Hook. f. var.alba", "Albula vera var. alba"),
        ("Albula vera f.sp. pisi", "Albula vera f. sp. pisi"),
        ("Albula vera Smith sp. nov.", "Albula vera"),
        ("Albula vera s. str.", "Albula vera"),
        ("Albula x media Sm.", "Albula × media"),
        ("Albula X media", "Albula × media"),
        ("Albula ×media", "Albula × media"),
        ("×Albunia lata Sm.", "× Albunia lata"),
        ("xAlbunia", "× Albunia"),
        ("Albula xanthina", "Albula xanthina"),
        ("Ca. Albula vera", "Albula vera"),
        ('"Candidatus Albula vera" Li et al. 2004', "Albula vera"),
        ("Candidatus_Albula_vera", "Albula vera"),
        ("Albula_vera_subsp._minor", "Albula vera subsp. minor"),
        ("Albula+vera", "Albula vera"),
        ("<i>Albula vera</i> L.", "Albula vera"),
        (" Albula\u00a0 vera\u3000", "Albula vera"),
        ("Isoe\u0308tes cærulea", "Isoëtes caerulea"),
        ("“Albula \ufb02avo\u2011nigra”", "Albula flavo-nigra"),
        ("Albula vera K-12", "Albula vera K-12"),
        ("Albula vera DSM 1901", "Albula vera DSM 1901"),
        ("Albula vera PsJN", "Albula vera PsJN"),
        ("Albula vera (T)", "Albula vera (T)"),
        ("Albula_vera_str._Kyoto", "Albula vera str. Kyoto"),
        ("Albulavirus vera1", "Albulavirus vera1"),
        ("Albulavirus T4", "Albulavirus T4"),
        ("vera (Smith, 1901)", "vera"),
    ],
)
def test_certain_name_has_canonical_form(text, expected):
    name = parse_name(text)
    assert (name.text, name.canonical, name.can_rename) == (text, expected, True)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (kind, text)
        for kind, texts in {
            NameKind.VIRUS: [
                *("Apis mellifera filamentous virus", "Human adenovirus 5", "Escherichia phage T4", "Alder ebolavirus"),
                *("Albula vera NPV", "Albula vera densovirus-2", "Albula_vera_virus_1", "Albula vera Albaviridae sp."),
                *("Albula latent viroid", "Albulavirus isolate 3", "Phage lambda", "Albulavirus dog/Oslo/2001"),
            ],
            NameKind.DESCRIPTION: [
                *("Vibrio isolate", "Bemisia tabaci endosymbiont", "marine bacterium", "uncultured Albula sp."),
                *("Albula vera primary endosymbiont", "Wolbachia endosymbiont of Albula vera", "Albaceae bacterium 7"),
                *("'Albula vera' phytoplasma", "Malate dehydrogenase", "Prevotella 9", "Albula vera F1 hybrid"),
                *("Albidae vera", "Albula incertae sedis", "Albula midas_g_4", "Not_annotated", "albula vera"),
            ],
            NameKind.HYBRID_FORMULA: [
                *("Albula vera x Albula minor", "Albula vera × minor", "Albula vera L. X A. minor Sm."),
                *(
                    "Albula × Brunia",
                    "Albula_vera_x_Albula_minor",
                    "Albula vera x Brunia rubra voucher 3",
                    "Alba alba × ?",
                ),
            ],
            NameKind.ABBREVIATED: ["A. vera", "A.vera K-12"],
            NameKind.UNPARSED: ["", " ", "SAR11", "Albula-Brunia", "Albula vera / minor", "Incongruent", "("],
        }.items()
        for text in texts
    ],
)
def test_other_text_is_no_binomial_and_stays_whole(kind, text):
    name = parse_name(text)
    assert (name.kind, name.canonical, name.binomial, name.genus) == (kind, text.strip(), "", "")
    assert not name.can_rename


@pytest.mark.parametrize(
    "text",
    [
        *("Albula Vera", "Albula Veriana Sm.", "Albula de Man, 1888", "Albula (Boott) Sm.", "Albula Kenya Sp.A"),
        *("Albula media dos", "Albula vera auct. non L.", "Albula vera sensu Smith", "Albula vera (Smith, 1901"),
        *("Albula vera mitochondrion", "Albula vera alpha tubulin", "Albula vera 'Maxima'", "Albula vera subsp."),
        *("Salmonella enterica Typhi", "Albula_vera_Kenya", "Albula vera ibn Said"),
        *("Albula vera Auct.", "Albula vera var. de Smith", "Albula vera sant Anna, 1990", "Albula vera female"),
    ],
)
def test_ambiguous_name_stays_whole(text):
    name = parse_name(text)
    assert (name.is_certain, name.canonical) == (False, text)
    assert name.replace_species("Brunia rubra") is None


@pytest.mark.parametrize(
    ("text", "qualifier", "canonical"),
    [
        ("Albula sp", Qualifier.SP, "Albula sp."),
        ("Albula+sp.", Qualifier.SP, "Albula sp."),
        ("Albula sp. (in: flies)", Qualifier.SP, "Albula sp."),
        ("Albula_sp2", Qualifier.SP, "Albula sp. 2"),
        ("Albulavirus sp.", Qualifier.SP, "Albulavirus sp."),
        ("Diptera sp. BOLD:AAA1234", Qualifier.SP, "Diptera sp. BOLD:AAA1234"),
        ("Albula spp.", Qualifier.SPP, "Albula spp."),
        ("Albula n. sp. 3", Qualifier.SP_NOV, "Albula sp. nov. 3"),
        ("Albula cf vera Smith, 1901", Qualifier.CF, "Albula cf. vera"),
        ("cf. Albula vera", Qualifier.CF, "cf. Albula vera"),
        ("Albula sp. aff. vera", Qualifier.AFF, "Albula aff. vera"),
        ("Albula nr. vera X1", Qualifier.NR, "Albula nr. vera X1"),
        ("Albula vera?", Qualifier.UNCERTAIN, "Albula vera ?"),
        ("Albula vera Clade B", Qualifier.CLADE, "Albula vera clade B"),
        ("Albula vera group", Qualifier.GROUP, "Albula vera group"),
        ("Albula vera species complex", Qualifier.COMPLEX, "Albula vera complex"),
        ("Albula vera L. sensu lato", Qualifier.SENSU_LATO, "Albula vera s.l."),
        ("Albula sensu stricto 1", Qualifier.SENSU_STRICTO, "Albula s.str. 1"),
    ],
)
def test_open_name_is_no_binomial(text, qualifier, canonical):
    name = parse_name(text)
    assert (name.kind, name.qualifier, name.canonical) == (NameKind.OPEN, qualifier, canonical)
    assert not (name.is_binomial or name.can_rename)


@pytest.mark.parametrize(
    ("text", "binomial"),
    [
        ("Escherichia coli_A", "Escherichia coli_A"),
        ("Bacillus_A_cereus_AB", "Bacillus_A cereus_AB"),
        ("Albula sp002345", "Albula sp002345"),
        ("CAG-81 sp900012345", "CAG-81 sp900012345"),
        ("Albula_midas_s_100", "Albula midas_s_100"),
        ("[Cana] secunda", "Cana secunda"),
        ("'Cana' secunda", "Cana secunda"),
        ("Albula vera mitochondrion, complete genome", "Albula vera"),
    ],
)
def test_binomial_that_cannot_be_renamed(text, binomial):
    name = parse_name(text)
    assert (name.binomial, name.is_binomial, name.can_rename) == (binomial, True, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Albula (Subia) vera (Li, 1901) Wu, 1950", {"genus": "Albula", "subgenus": "Subia", "year": 1901}),
        ("Albula vera minor var. alba", {"infraspecific_epithets": (("", "minor"), ("var.", "alba"))}),
        ("Bacillus_A cereus_B", {"genus": "Bacillus_A", "uninomial": "Bacillus", "epithet_suffix": "B"}),
        ("× Albunia lata", {"binomial": "× Albunia lata", "is_latin": True}),
        ("Albula vera x A. minor", {"hybrid_parents": ("Albula vera", "A. minor")}),
        ("Ca. Albula vera Li 2004", {"is_candidatus": True, "name_without_authors": "Candidatus Albula vera"}),
        ("[Cana] secunda Li 2004", {"has_doubtful_genus": True, "name_without_authors": "[Cana] secunda"}),
        ("[Cana]", {"canonical": "[Cana]", "can_rename": False}),
        ("Albula sp. (in: flies)", {"homonym_group": "flies", "genus": "", "possible_genus": "Albula"}),
        ("Diptera sp. BOLD:AAA1234", {"uninomial": "Diptera", "possible_genus": "", "tail": "BOLD:AAA1234"}),
        ("midas_s_100", {"kind": NameKind.EPITHET, "is_numbered": True, "is_binomial": False}),
        ("Albula vera strain 3 phage shock protein", {"binomial": "Albula vera", "is_latin": False}),
        ("Albula vera 3", {"abbreviated_text": "A. vera 3", "has_latin_ending": True}),
        ("Bacillus_A cereus", {"abbreviated_text": "Bacillus_A cereus"}),
    ],
)
def test_name_attributes(text, expected):
    name = parse_name(text)
    assert {attribute: getattr(name, attribute) for attribute in expected} == expected


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("Isoëtes vera L.", "Isoetes_vera", True),
        ("Albula × media", "Albula media", True),
        ("Albula vera subsp. minor", "Albula vera minor", True),
        ("Albula vera x Albula minor", "Albula vera × Albula minor", True),
        ("SAR11_clade", "SAR11 clade", True),
        ("Albula vera var. minor", "Albula vera minor", False),
        ("Albula vera_A", "Albula vera", False),
        ("Albula cf. vera", "Albula vera", False),
        ("Albula vera K-12", "Albula vera", False),
        ("Albula (Subia)", "Albula", False),
        ("[Albula]", "Albula", False),
        ("Albula sp. 1", "Albula sp. 2", False),
    ],
)
def test_key_equality(first, second, is_equal):
    assert (parse_name(first).key == parse_name(second).key) is is_equal


@pytest.mark.parametrize(
    ("text", "authors", "expected"),
    [
        ("Albula de Man", "de Man", "Albula"),
        ("Albula Boott", "Boott", "Albula"),
        ("Albula vera ibn Said", "ibn Said", "Albula vera"),
        ("Albula vera L. var. vera", "L.", "Albula vera var. vera"),
        ("Albula vera", "era", "Albula vera"),
        ("Albula vera auct. non L.", "auct. non L.", "Albula vera auct. non L."),
    ],
)
def test_authors_column_resolves_ambiguity(text, authors, expected):
    assert parse_name(text, authors).canonical == expected


@pytest.mark.parametrize(
    ("genus", "species", "expected"),
    [
        ("Albula(Animalia)", "vera", "Albula vera"),
        ("Albula", "midas_s_100", "Albula midas_s_100"),
        ("Albula", "sp.", "Albula sp."),
        ("Albulavirus", "vera1", "Albulavirus vera1"),
        ("Albula", "Brunia rubra", "Brunia rubra"),
        ("Albula", "marine bacterium", "marine bacterium"),
        ("Albula", "SAR11", "SAR11"),
        ("Albula", "", ""),
        ("uncultured", "vera", "vera"),
        ("", "vera", "vera"),
    ],
)
def test_parse_species_combines_lone_epithet_with_genus(genus, species, expected):
    assert parse_species(genus, species).canonical == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Albula vera L. var. alba Sm.", ["Albula vera", "alba"]),
        ("Albula (Subia) vera", ["Albula", "Subia", "vera"]),
        ("Albula_vera_K12", ["Albula_vera"]),
        ("Bacillus_A cereus_B", ["Bacillus", "cereus"]),
        ("[Cana] secunda", ["Cana", "secunda"]),
        ("Albula cf. vera", ["Albula", "vera"]),
        ("Albula sp002345", ["Albula"]),
        ("Candidatus Albula vera", ["Candidatus"]),
        ("A. vera", ["A. vera"]),
        ("Albula vera x A. minor", ["Albula vera", "A. minor"]),
        ("Isoe\u0308tes cærulea L.", ["Isoe\u0308tes cærulea"]),
        ("Apis mellifera filamentous virus", []),
    ],
)
def test_italic_spans(text, expected):
    assert [text[start:end] for start, end in parse_name(text).italic_spans] == expected


@pytest.mark.parametrize(
    ("text", "species", "expected"),
    [
        ("Albula vera (Smith, 1901)", "Albula media dos Santos", "Albula media"),
        ("Albula_vera_K12", "Brunia × media", "Brunia_×_media_K12"),
        ("Albula ×vera", "Brunia rubra", "Brunia rubra"),
        ("Albula (Subia) vera", "Albula media", "Albula (Subia) media"),
        ("Albula vera subsp. vera", "Brunia rubra", "Brunia rubra subsp. rubra"),
        ("Albula vera", "Brunia rubra subsp. minor", "Brunia rubra subsp. minor"),
        ("Candidatus Albula vera", "Brunia rubra", "Brunia rubra"),
        ("Albula vera", "Candidatus Brunia rubra", "Candidatus Brunia rubra"),
        ("vera", "Brunia rubra", "rubra"),
        ("Albula vera", "Brunia", None),
        ("Albula vera", "[Brunia] rubra", None),
        ("Albula vera", "Brunia rubra × Brunia nigra", None),
        ("Albula cf. vera", "Brunia rubra", None),
    ],
)
def test_replace_species(text, species, expected):
    assert parse_name(text).replace_species(species) == expected


def test_replace_keeps_authors_on_request():
    assert parse_name("Albula verra L.").replace_species("Albula vera", keep_authors=True) == "Albula vera L."
