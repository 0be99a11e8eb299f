"""Tests that a column is a rank only if its names support that."""

import pytest

FAMILIES = ["Apidae"] * 4 + ["Vespidae"] * 2
GENERA = ["Apis", "Apis", "Bombus", "Bombus", "Vespa", "Vespa"]
SPECIES = [f"{genus} {epithet}" for genus, epithet in zip(GENERA, ["alba", "rubra"] * 3, strict=True)]


def format_table(**columns):
    rows = [["id", *columns], *zip("abcdef", *columns.values(), strict=True)]
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("group", [""] * 6),
        ("group", ["Hell Creek", *[""] * 5]),
        ("group", ["Ingroup"] * 4 + ["Outgroup"] * 2),
        ("group", ["Team 1"] * 6),
        ("cluster", "ABABAB"),
        ("biotype", ["protein_coding"] * 6),
        ("division", ["INV"] * 6),
        ("Division", ["Invertebrates"] * 6),
        ("class", ["Adult"] * 4 + ["Larva"] * 2),
        ("class", ["Worker", "Queen"] * 3),
        ("cohort", ["2019a", "2020b"] * 3),
        ("series", "ABABAB"),
        ("domain", ["COX1", "CYTB"] * 3),
    ],
)
def test_heading_alone_makes_no_top_rank(load_content, heading, cells):
    table, _ = load_content(format_table(**{heading: cells}, family=FAMILIES, genus=GENERA))
    assert (table.ranks, list(table.columns)) == (("family", "genus"), [heading])


def test_informal_group_that_nests_is_rank(load_content):
    table, _ = load_content(format_table(group=["Bees"] * 4 + ["Wasps"] * 2, family=FAMILIES, genus=GENERA))
    assert table.ranks == ("group", "family", "genus")


def test_darwin_core_terms_are_metadata(load_content):
    text = format_table(
        group=["Montana"] * 4 + ["Colorado"] * 2,
        formation=[""] * 6,
        family=FAMILIES,
        genus=GENERA,
        genericName=GENERA,
        specificEpithet=["vetus"] * 6,
        taxonRank=["SPECIES"] * 5 + ["VARIETY"],
        acceptedNameUsage=SPECIES,
        species=SPECIES,
    )
    assert load_content(text)[0].lineages == tuple(zip(FAMILIES, GENERA, SPECIES, strict=True))


def test_sparse_column_far_from_other_ranks_is_metadata(load_content):
    photos = ["StillImage", *[""] * 5]
    text = format_table(genus=GENERA, lat="123456", photo=photos, lon="123456", species=SPECIES)
    assert load_content(text)[0].ranks == ("genus", "species")


def test_scientific_names_take_precedence_over_columns_that_only_nest(load_content):
    table, _ = load_content(format_table(island=["Crete"] * 6, trap="AAABBB", scientificName=SPECIES))
    assert table.lineages == tuple(zip(GENERA, SPECIES, strict=True))


@pytest.mark.parametrize(
    ("cells", "expected_ranks"),
    [("ABABAB", ("genus", "species")), ("AAAAAA", ("genus", "species")), ("AAABBB", ("group",))],
)
def test_lone_group_is_rank_only_if_it_agrees_with_scientific_names(load_content, cells, expected_ranks):
    names = ["Apis cerana"] * 3 + ["Vespa rufa"] * 3
    assert load_content(format_table(group=cells, scientificName=names))[0].ranks == expected_ranks


def test_source_column_of_headerless_table_is_not_rank(load_content):
    table, _ = load_content("GenBank\tAB1\tApidae\tApis\nGenBank\tAB2\tApidae\tBombus\nLab\tAB3\tVespidae\tVespa\n")
    assert (table.ids, table.ranks) == (("AB1", "AB2", "AB3"), ("family", "genus"))


def test_sequence_title_is_not_species_column(load_content):
    text = "".join(f"AB{row}\t{name} isolate {row}, complete genome\t{name}\n" for row, name in enumerate(SPECIES))
    assert [lineage[-1] for lineage in load_content(text)[0].lineages] == SPECIES


def test_unfamiliar_headings_are_ordered_by_their_names(load_content):
    table, _ = load_content(
        format_table(Art=["Apis alba"] * 3 + ["Vespa alba"] * 3, Familie=[*FAMILIES[1:], "Vespidae"])
    )
    assert table.ranks == ("Familie", "Art")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"family": GENERA, "genus": FAMILIES}, "'genus' contains names of the rank family"),
        ({"order": FAMILIES, "family": GENERA}, "'order' contains names of the rank family"),
        ({"family": FAMILIES, "genus": SPECIES}, "'genus' contains names of the rank species"),
    ],
)
def test_names_that_contradict_heading_are_rejected_unless_requested(get_read_error, load_content, columns, message):
    text = format_table(**columns)
    assert message in get_read_error(text)
    table, _ = load_content(text, ranks=list(columns))
    assert table.lineages == tuple(zip(*columns.values(), strict=True))


def test_rank_padded_with_name_above_is_no_conflict(load_content):
    assert load_content(format_table(family=FAMILIES, genus=FAMILIES))[0].ranks == ("family", "genus")


@pytest.mark.parametrize(
    "text",
    [
        "id,major,minor\na,vertebrates,mammals\nb,vertebrates,birds\nc,invertebrates,insects\nd,vertebrates,birds\n",
        "id,class,family,genus\na,mammals,Muridae,Mus\nb,mammals,Felidae,Felis\nc,birds,Corvidae,Pica\n",
        "id,class,family\na,env,gp120\nb,env,gp41\nc,pol,RT\n",
        "id,class,family\na,A,Major facilitator\nb,A,Sodium symporter\nc,B,Zinc finger\n",
        "id,population\na,wild\nb,wild\nc,captive\n",
        "id,order,family,genus\na,Albales,Albales_fa,Albales_ge\nb,Canales,Canales_fa,Canales_ge\n",
        "id,clade,genus\na,,Alba\nb,,Cana\nc,Core,Dura\nd,,Bruna\ne,Core,Fusca\n",
        "id,genus,species\na,apis,mellifera\nb,apis,cerana\nc,bombus,terrestris\n",
    ],
)
def test_informal_names_keep_their_rank_columns(load_content, text):
    assert load_content(text, role="taxonomy")[0].ranks == tuple(text.split("\n")[0].split(",")[1:])


@pytest.mark.parametrize("heading", ["species", "specificEpithet"])
def test_swapped_genus_and_epithet_are_rejected(get_read_error, heading):
    text = f"id,genus,{heading}\na,mellifera,Apis\nb,cerana,Apis\nc,terrestris,Bombus\n"
    assert "the column 'genus' contains names of the rank species" in get_read_error(text)
