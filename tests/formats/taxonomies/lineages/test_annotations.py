"""Tests of the rank labels, scores and separators that programs write in lineages and rank columns."""

import pytest

from taxoheat.formats.taxonomies.lineages.parsing import find_filler_names, parse_lineages

EXPECTED = {"phylum": "Bacillota", "family": "Albaceae", "genus": "Alba"}


def get_names_by_rank(ranks, lineage):
    return {rank: name for rank, name in zip(ranks, lineage, strict=True) if name and not rank.startswith("clade")}


@pytest.mark.parametrize(
    "text",
    [
        "Root;rootrank;1.0;Bacillota;phylum;1.0;Albaceae;family;0.9;Alba;genus;0.52",
        "Bacillota;phylum;Albaceae;family;Alba;genus",
        "Root [rootrank, 100.0%]; Bacillota [phylum, 99.0%]; Albaceae [family, 75.3%]; Alba [genus, 62.0%]",
        "Terrabacteria group (no rank); Bacillota (phylum); Albaceae (family); Alba (genus)",
        "[P] Bacillota; [F] Albaceae; [G] Alba;",
        "-_cellular organisms;p_Bacillota;f_Albaceae;g_Alba",
        "Phylum:Bacillota;Family:Albaceae;Genus:Alba",
        "P_Bacillota;F_Albaceae;G_Alba",
        '"ph__Bacillota";"fa__Albaceae";"ge__Alba"',
        "GS|99.5|AB1;p:Bacillota,f:Albaceae,g:Alba",
        "p__Bacillota f__Albaceae g__Alba",
        "p__Bacillota.f__Albaceae.g__Alba",
        "['p__Bacillota', 'f__Albaceae', 'g__Alba']",
    ],
)
def test_stated_ranks_are_read(load_content, text):
    table, _ = load_content(f"a\t{text}\nb\t{text}\n")
    assert get_names_by_rank(table.ranks, table.lineages[0]) == EXPECTED
    assert not any("|" in name for name in table.lineages[0])


@pytest.mark.parametrize(("separator", "end"), [(" > ", ""), ("/", ""), (" | ", ""), ("; ", ".")])
def test_separators_are_detected(load_content, separator, end):
    names = ("Bacteria", "Bacillota", "Bacilli", "Bacillales", "Albaceae", "Alba")
    table, _ = load_content(f"id\tpath\na\t{separator.join(names)}{end}\n")
    assert table.lineages == (names,)


@pytest.mark.parametrize("template", ["{}(98)", "{}: 0.97", "{} (taxid 1386)", "D_5__{}", "g:{}(0.9900)"])
def test_rank_column_loses_shared_annotation(load_content, template):
    table, _ = load_content(f"id\tgenus\na\t{template.format('Alba')}\nb\t{template.format('Bruna')}\nc\tNA\n")
    assert table.lineages == (("Alba",), ("Bruna",), ("NA",))


def test_number_of_one_name_is_kept(load_content):
    assert load_content("id\tgenus\na\tAlba(2)\nb\tBruna\n")[0].lineages == (("Alba(2)",), ("Bruna",))


def test_prefixed_padding_states_no_rank():
    stem = "Bacteria;Bacillota;Bacilli;Bacillales;Albaceae;"
    ranks, lineages, _ = parse_lineages([stem + "Alba", stem + "f__Albaceae"])
    assert ranks == ("domain", "phylum", "class", "order", "family", "genus")
    assert lineages[0][-1] == "Alba"


def test_parent_with_rank_word_is_filler():
    fillers = {"Albaceae Family", "Albaceae_genus", "Family_Albaceae", "f__Albaceae", "g__"}
    assert find_filler_names(("Albaceae", genus) for genus in (*fillers, "Bruna genus", "Family_XI")) == fillers


@pytest.mark.parametrize(
    "protist",
    [
        "Eukaryota;SAR;Rhizaria;Cercozoa;Glissomonadida;Heteromita",
        "Eukaryota;SAR;Alveolata;Ciliophora;Intramacronucleata;Conthreep;Oligohymenophorea;Peniculia;Paramecium",
        "Eukaryota;Amoebozoa;Tubulinea;Elardia;Arcellinida;Glutinoconcha;Sphaerothecina;Arcella",
    ],
)
@pytest.mark.parametrize("others", [[], ["Bacteria;Bacillota;Bacilli;Bacillales;Albaceae;Alba"]])
def test_position_gives_protists_no_rank(protist, others):
    ranks, lineages, _ = parse_lineages([protist, *others])
    assert ";".join(filter(None, lineages[0])) == protist
    assert get_names_by_rank(ranks, lineages[0]).keys().isdisjoint({"phylum", "class", "order", "family", "species"})
    assert all(get_names_by_rank(ranks, lineage)["genus"] == "Alba" for lineage in lineages[1:])


@pytest.mark.parametrize("top", ["Bacteria;Terrabacteria group", "Main genome;Bacteria"])
def test_informal_group_gets_no_rank(top):
    ranks, (lineage,), _ = parse_lineages([f"{top};Bacillota;Bacilli;Bacillales;Albaceae;Alba"])
    assert {"kingdom", "species"}.isdisjoint(ranks)
    assert EXPECTED.items() <= get_names_by_rank(ranks, lineage).items()
