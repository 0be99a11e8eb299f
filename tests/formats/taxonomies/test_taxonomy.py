import pytest

from taxoheat.model.taxonomy import Taxonomy

CLEAN = "id,family,genus,note\nb1,Apidae,Apis,hive\nb2,Apidae,Bombus,\nb3,Vespidae,Vespa,nest\n"
BODY = CLEAN.partition("\n")[2]
LINEAGES = (("Apidae", "Apis"), ("Apidae", "Bombus"), ("Vespidae", "Vespa"))
STRINGS = "b1\tf__Apidae; g__Apis\nb2\tf__Apidae; g__Bombus\nb3\tf__Vespidae; g__Vespa\n"


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="CSV"),
        pytest.param(CLEAN.replace(",", "\t"), id="TSV"),
        pytest.param(CLEAN.replace(",", ";").replace("hive", "0,5").replace("nest", "a, b"), id="semicolons"),
        pytest.param(CLEAN.replace(",", " , "), id="padded"),
        pytest.param(CLEAN.replace("hive", '"two\nlines, ""quoted"""'), id="quoted"),
        pytest.param(CLEAN.replace(",", "\t").replace("hive", '"odd'), id="stray quote"),
        pytest.param("Our bees, 2019\n\n" + CLEAN.replace("\n", "\n,,,\n"), id="title and empty rows"),
        pytest.param("# a comment\n" + CLEAN.replace("\n", ",,\n"), id="comment and empty columns"),
        pytest.param("," + CLEAN.replace("\n", "\n,"), id="empty first column"),
        pytest.param(
            '"family" "genus"\n"b1" "Apidae" "Apis"\n"b2" "Apidae" "Bombus"\n"b3" "Vespidae" "Vespa"\n', id="R"
        ),
        pytest.param(",id,genus,family\n1,b1,Apis,Apidae\n2,b2,Bombus,Apidae\n3,b3,Vespa,Vespidae\n", id="numbered"),
        pytest.param("family,genus,id\nApidae,Apis,b1\nApidae,Bombus,b2\nVespidae,Vespa,b3\n", id="id last"),
        pytest.param(CLEAN.replace("family,genus", "family_name,genus_name"), id="BOLD"),
        pytest.param(CLEAN.replace(",Apidae,", ",f__Apidae,").replace(",Vespidae", ",f__Vespidae"), id="prefixed"),
        pytest.param(CLEAN.replace("b3", "id,family,genus,note\nb3"), id="two files joined"),
        pytest.param(CLEAN + "Total,,,3\n", id="sums"),
        pytest.param(CLEAN + "\nFrom our survey\n", id="footer"),
        pytest.param("```csv\n" + CLEAN + "```\n", id="fenced"),
        pytest.param(CLEAN.replace("note\n", "note\n---,---,---,---\n").replace(",", " | "), id="Markdown"),
        pytest.param(CLEAN.replace("b2,Apidae", "b2,APIDAE"), id="capitals"),
        pytest.param(CLEAN.replace("b1,Apidae", "b1,apidae."), id="a full stop"),
        pytest.param(
            "Size,Taxon,Feature ID\n5,f__Apidae;g__Apis,b1\n5,f__Apidae;g__Bombus,b2\n2,f__Vespidae;g__Vespa,b3\n",
            id="id behind counts",
        ),
        pytest.param(
            "nuc,genus,family,processid\nAC,Apis,Apidae,b1\nAG,Bombus,Apidae,b2\nAT,Vespa,Vespidae,b3\n",
            id="sequences first",
        ),
        pytest.param(STRINGS, id="Greengenes"),
        pytest.param(STRINGS + ";;\n,,\n", id="rows of other separators"),
        pytest.param(STRINGS.replace("\t", " "), id="a space before the lineage"),
        pytest.param(STRINGS.replace("\t", ","), id="a comma before the lineage"),
        pytest.param(STRINGS.replace("; ", "|"), id="bars"),
        pytest.param(STRINGS.replace("; ", ",").replace("__", ":"), id="colons"),
        pytest.param("name\tpath\n" + STRINGS, id="unfamiliar header"),
        pytest.param(
            "Feature ID\tTaxon\tConfidence\n#q2:types\tcategorical\tnumeric\n" + STRINGS.replace("\n", "\t0.9\n"),
            id="QIIME 2",
        ),
    ],
)
def test_layouts_yield_same_taxonomy(load_content, content):
    table, _ = load_content(content)
    assert (table.ids, table.ranks, table.lineages) == (("b1", "b2", "b3"), ("family", "genus"), LINEAGES)


@pytest.mark.parametrize(
    "content",
    [
        'b1\t"Apidae"(100);Apis(98);\nb2\tApidae(100);"Bombus"(71.5);\nb3\tVespidae(99);Vespa(99);\n',
        "OTU\tSize\tTaxonomy\nb1\t9\tApidae;Apis;\nb2\t8\tApidae;Bombus;\nb3\t7\tVespidae;Vespa;\n",
        "b1\tlife;bees;Apidae;Apis\tApidae;Apis\nb2\tlife;Apidae;Bombus\tApidae;Bombus\nb3\tlife;Vespa\tVespidae;Vespa\n",
        "b1\tD_0__Apidae;D_1__Apis\nb2\tD_0__Apidae;D_1__Bombus\nb3\tD_0__Vespidae;D_1__Vespa\n",
    ],
)
def test_unstated_ranks_are_inferred_from_names(load_content, content):
    table, notices = load_content(content)
    assert (table.ids, table.ranks, table.lineages) == (("b1", "b2", "b3"), ("family", "genus"), LINEAGES)
    assert "family, genus" in notices


def test_seven_unnamed_ranks_are_domain_to_species(load_content):
    table, _ = load_content("1\t\n2\tA;B;C;D;E;F;F g (1)\n3\tA;;;;;F\n")
    assert (table.ranks[0], table.ranks[-1]) == ("domain", "species")
    assert table.lineages == (("",) * 7, (*"ABCDEF", "F g (1)"), ("A", "", "", "", "", "F", ""))


@pytest.mark.parametrize(
    ("header", "ranks"),
    [
        ("level1,level2,bin,Confidence,trusted", "level1,level2"),
        ("Familie,Gattung,organism,score,checked", "Familie,Gattung"),
        ("group,genus,country,weight,type", "group,genus"),
        ("family,clade,museum,size,trusted", "family,clade"),
        ("realm,Subfamily,species,size,trusted", "realm,Subfamily,species"),
        ("bin,status,original,note,trusted", "bin"),
        ("size,organism,genus_name,status,original", "size,organism,genus_name"),
    ],
)
def test_rank_columns_are_distinguished_from_metadata(load_content, header, ranks):
    table, _ = load_content(f"id,{header}\n1,A,a,x;y,0.5,yes\n2,A,b,z;y,0.7,no\n3,B,c,w;y,0.5,yes\n4,B,c,v;y,1,\n")
    assert table.ranks == tuple(ranks.split(","))
    assert list(table.columns) == header.split(",")[len(table.ranks) :]


@pytest.mark.parametrize("heading", ["group", "cluster", "morph"])
def test_single_column_is_rank(load_content, heading):
    table, _ = load_content(f"id\t{heading}\na\t1\nb\t1\nc\t2\n")
    assert (table.ranks, table.lineages) == ((heading,), (("1",), ("1",), ("2",)))


def test_rank_like_taxon_names_are_not_header(load_content):
    assert load_content("a\tgroup1\nb\tgroup1\nc\tgroup2\n")[0].ids == ("a", "b", "c")


def test_ids_remain_text(load_content):
    assert load_content("id,genus\n0101,A\n101,A\n1E5,B\nNA,NA\n#7,B\n")[0].ids == ("0101", "101", "1E5", "NA", "#7")


def test_unicode_equivalent_names_are_merged(load_content):
    table, _ = load_content("id,species\na,Isoëtes lacustris\nb,Isoe\u0308tes\xa0lacustris\n")
    assert table.lineages == (("Isoëtes lacustris",),) * 2


def test_spelling_variants_merge_and_codes_preserve_case(load_content):
    names = ["Apis_cerana", "Apis cerana", "Apis  Cerana", "clade Ia", "clade IA", "uncultured", "Uncultured"]
    table, notices = load_content("id,species\n" + "".join(f"s{number},{name}\n" for number, name in enumerate(names)))
    assert [name for (name,) in table.lineages] == ["Apis cerana"] * 3 + names[3:]
    assert "Apis_cerana → Apis cerana" in notices


def test_merged_cells_are_filled_down(load_content):
    text = "id,order,family,genus\na,Hymenoptera,Apidae,Apis\nb,,,Bombus\nc,,Vespidae,Vespa\nd,Diptera,Muscidae,Musca\n"
    table, notices = load_content(text)
    assert table.lineages[:3] == tuple(("Hymenoptera", *lineage) for lineage in LINEAGES)
    assert "filled down" in notices


def test_optional_rank_is_not_filled_down(load_content):
    text = "id,subfamily,genus\na,Apinae,Apis\nb,,Vespa\nc,Muscinae,Musca\nd,,Culex\n"
    assert [lineage[0] for lineage in load_content(text)[0].lineages] == ["Apinae", "", "Muscinae", ""]


def test_kingdom_and_domain_bacteria_are_merged(load_content):
    table, _ = load_content("a\tk__Bacteria;p__X\nb\td__Bacteria;p__X\n")
    assert (table.ranks, table.lineages) == (("domain", "phylum"), (("Bacteria", "X"),) * 2)


def test_rank_gaps_are_preserved(load_content):
    table, _ = load_content("a\to__X;g__Y\nb\to__X;f__;g__Y\nc\to__X;f__X;g__X\nd\tUnassigned\n")
    assert table.lineages == (("X", "", "Y"), ("X", "", "Y"), ("X", "X", "X"), ("Unassigned", "", ""))


def test_homonyms_are_distinct_and_placeholder_text_is_preserved(load_content):
    table, _ = load_content("a\tk__Bacteria;g__Bacillus\nb\tk__Animalia;g__Bacillus\nc\tk__Bacteria;g__uncultured\n")
    a, b, c = Taxonomy(table.ranks, table.lineages).codes[1]
    assert (a != b, c, table.lineages[2][1]) == (True, -1, "uncultured")


def test_identical_duplicate_row_is_merged(load_content):
    table, notices = load_content(CLEAN + "b1,Apidae,Apis,hive\n")
    assert (table.lineages, table.columns) == (LINEAGES, {"note": ("hive", "", "nest")})
    assert "'b1'" in notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "b1,Apidae,Bombus,hive\n", "line 5: the id 'b1' occurs twice with different data, in lines 2 and 5"),
        (CLEAN + ",Apidae,Apis,\n", "line 5: an id is missing"),
        (CLEAN + "b4,Api", "line 5: 'b4' has 2 cells, where the header has 4; the file seems cut off"),
        (CLEAN.replace("hive", "a,b"), "line 2: 'b1' has 5 cells"),
        (CLEAN.replace("hive", '"hive'), "line 2: a quotation mark is never closed"),
        ("id,family,genus\n", "no rows"),
        ("id,organism,note\na,A bee,old\nb,A wasp,new\n", "no column holds a rank"),
    ],
)
def test_taxonomy_error_reports_cause(get_read_error, content, message):
    assert message in get_read_error(content)


def test_case_is_significant_in_codes_only(load_content):
    names = ["Mus", "MUS", "mus", "Ia", "IA", "IIa", "IIA", "IIIa", "IIIA"]
    table, _ = load_content("id,group\n" + "".join(f"s{number},{name}\n" for number, name in enumerate(names)))
    assert [name for (name,) in table.lineages] == ["Mus"] * 3 + names[3:]


def test_rank_column_is_not_id_column(load_content):
    table, notices = load_content("level2,level1,code\nY,X,a\nZ,X,b\nV,W,c\n")
    assert table.ids == ("a", "b", "c") and "id 'code'" in notices


@pytest.mark.parametrize(
    ("name", "has_notice"), [("Apidae,Apis,", True), ("Apidae | Apis", True), ("Apis L., 1758", False)]
)
def test_lineage_like_name_produces_notice(load_content, name, has_notice):
    table, notices = load_content(f"id\tgroup\na\t{name}\nb\t{name}\n")
    assert table.lineages == ((name,),) * 2 and ("put semicolons" in notices) == has_notice


def test_lineages_split_by_spreadsheet_are_rejected(get_read_error):
    assert "every id holds a tab" in get_read_error(
        '"b1\tApidae"\tApis\t\n"b2\tApidae"\tBombus\t\n"b3\tVespidae"\tVespa\t\n'
    )


def test_single_remark_with_semicolon_is_not_lineage_column(load_content):
    table, _ = load_content("a\tApidae;Apis\tseen; agreed\nb\tApidae\nc\tApidae;Bombus\nd\tVespidae;Vespa\n")
    assert table.lineages == (("Apidae", "Apis"), ("Apidae", ""), ("Apidae", "Bombus"), ("Vespidae", "Vespa"))
