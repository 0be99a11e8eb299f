import csv
import re
from ast import literal_eval
from itertools import combinations

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from taxoheat.core.errors import InputError
from taxoheat.formats.exports.taxonomies import itol
from taxoheat.formats.exports.taxonomies.references import ReferenceDatabase
from taxoheat.formats.reading import read_file, read_taxonomy
from taxoheat.formats.taxonomies.normalisation import normalise_lineages
from taxoheat.formats.writing import write_file
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, is_name

fast_settings = settings(
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.filter_too_much],
)
STANDARD_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
PLAIN_LINEAGE = ("Bacteria", "Bacillota", "Bacilli", "Bacillales", "Bacillaceae", "Bacillus", "subtilis")
# Many of these collide when a format's forbidden characters are replaced.
SPECIAL_NAMES = [
    "a b",
    "a_b",
    "a;b",
    "a,b",
    "a|b",
    "a:b",
    "a\tb",
    "a_b_2",
    "é",
    "e",
    "菌",
    "(",
    "x(12)",
    "x[12]",
    "#a",
    "_a",
]
SPECIAL_NAMES += [
    "0101",
    "101",
    "1E5",
    "=1+1",
    "'=x",
    "<b>",
    "<r>a</r>",
    "it's",
    '"q"',
    ">a",
    "g__x",
    "unknöwn",
    "_x0041_",
]
texts = st.sampled_from(SPECIAL_NAMES) | st.text("ab1.é ,;\"'=#(>_", min_size=1, max_size=8).map(str.strip).filter(bool)
names = texts | st.sampled_from(["", "uncultured", "NA"])


@st.composite
def tables(draw, ranks=STANDARD_RANKS):
    ids = tuple(draw(st.lists(texts, min_size=2, max_size=5, unique=True)))
    lineages = tuple(("Bacteria", "Bacillota", *(draw(names) for _ in ranks[2:])) for _ in ids)
    # Formats are recognised by their first rows, so those are ordinary.
    plain = tuple(f"plain{number}" for number in range(6))
    return TaxonomyTable(plain + ids, ranks, (PLAIN_LINEAGE[: len(ranks)],) * len(plain) + lineages)


def build_reference(table):
    return ReferenceDatabase(table, {name: b"ACGT" + b"G" * number for number, name in enumerate(table.ids)})


def export_table(table, path, to):
    return "\n".join(write_file(build_reference(table) if to in ("fasta", "dada2", "sintax") else table, path, to))


def parse_alterations(notices, category):
    """Return the old-to-new mapping that `notices` reports for `category` (ids or names)."""
    line = next((line for line in notices.split("\n") if f": {category} altered" in line), "")
    quoted = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    return {literal_eval(old): literal_eval(new) for old, new in re.findall(f"{quoted} → {quoted}", line)}


def read_dump(path):
    lines = path.read_bytes().decode().split("\t|\n")
    assert lines.pop() == ""
    return [line.split("\t|\t") for line in lines]


TABLE = TaxonomyTable(
    ("0101", "b 2", "c", "gone"),
    ("kingdom", "family", "subfamily", "genus"),
    (
        ("Bacteria", "Bacillaceae", "", "Bacillus"),
        ("Animalia", "", "Bacillinae (s. l.)", "Bacillus"),
        ("Bacteria", "uncultured", "", ""),
        ("Bacteria", "Bacillaceae", "", "Priestia"),
    ),
    {"status": ("unchanged", "edited", "unchanged", "excluded"), "original": ("",) * 4},
)


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        (
            "qiime2",
            "Feature ID\tTaxon\n0101\tk__Bacteria; f__Bacillaceae; sf__; g__Bacillus\n"
            "b_2\tk__Animalia; f__; sf__Bacillinae (s. l.); g__Bacillus\nc\tk__Bacteria; f__uncultured; sf__; g__\n",
        ),
        (
            "gtdb",
            "0101\td__Bacteria;p__;c__;o__;f__Bacillaceae;g__Bacillus;s__\n"
            "b 2\td__Animalia;p__;c__;o__;f__;g__Bacillus;s__\nc\td__Bacteria;p__;c__;o__;f__uncultured;g__;s__\n",
        ),
        (
            "mothur",
            "0101\tBacteria;Bacillaceae;Bacillaceae_unclassified;Bacillus;\n"
            "b_2\tAnimalia;Animalia_unclassified;Bacillinae_[s._l.];Bacillus;\n"
            "c\tBacteria;uncultured;Bacteria_unclassified;Bacteria_unclassified;\n",
        ),
        ("fasta", ">0101\nACGT\n>b_2\nACGTG\n>c\nACGTGG\n"),
        (
            "dada2",
            ">Bacteria;Bacillaceae;Bacillaceae_unclassified;Bacillus;\nACGT\n"
            ">Animalia;Animalia_unclassified;Bacillinae (s. l.);Bacillus;\nACGTG\n>Bacteria;uncultured;\nACGTGG\n",
        ),
        (
            "sintax",
            ">0101;tax=k:Bacteria,f:Bacillaceae,g:Bacillus;\nACGT\n>b_2;tax=k:Animalia,g:Bacillus;\nACGTG\n"
            ">c;tax=k:Bacteria,f:uncultured;\nACGTGG\n",
        ),
    ],
)
def test_export_handles_gaps_placeholders_and_excluded(tmp_path, to, expected):
    notices = export_table(TABLE, tmp_path / "out", to)
    assert (tmp_path / "out").read_bytes() == expected.encode()
    assert "left out as excluded (1): 'gone'" in notices
    assert ("dropped (1): subfamily" in notices) == (to in ("gtdb", "sintax"))


@pytest.mark.parametrize("to", ["qiime2", "gtdb", "mothur", "sintax", "dada2"])
@fast_settings
@given(table=tables())
def test_round_trip_differs_only_as_reported_and_merges_no_taxa(tmp_path, to, table):
    notices = export_table(table, tmp_path / "out", to)
    ids, renamed = parse_alterations(notices, "ids"), parse_alterations(notices, "names")
    expected = [tuple(renamed.get(name, name) for name in lineage) for lineage in table.lineages]
    assume(not normalise_lineages(expected)[1])  # the reader normalises hand-typed tables
    if to in ("mothur", "dada2"):  # without a prefix, these read as a prefix and as RDP's quotes
        assume(not any(re.fullmatch(r'[a-z]*__.*|".*"', name) for lineage in expected for name in lineage))
    reloaded = read_taxonomy(tmp_path / "out").content
    assert len(set(reloaded.ids)) == len(table.ids)
    assert to == "dada2" or reloaded.ids == tuple(ids.get(name, name) for name in table.ids)
    rows = [dict(zip(reloaded.ranks, lineage, strict=True)) for lineage in reloaded.lineages]
    actual_lineages = [tuple(row.get(rank, "") for rank in STANDARD_RANKS) for row in rows]
    for original, expected_lineage, actual in zip(table.lineages, expected, actual_lineages, strict=True):
        assert list(map(is_name, original)) == list(map(is_name, actual))
        assert [name for name, old in zip(actual, original, strict=True) if old] == list(filter(None, expected_lineage))
    for (first_path, first_actual), (second_path, second_actual) in combinations(
        zip(map(DEFAULT_RULE.to_path, table.lineages), actual_lineages, strict=True), 2
    ):
        for depth in range(1, 8):
            assert (first_path[:depth] == second_path[:depth]) == (
                DEFAULT_RULE.to_path(first_actual)[:depth] == DEFAULT_RULE.to_path(second_actual)[:depth]
            )


@fast_settings
@given(table=tables())
def test_sintax_headers_are_valid(tmp_path, table):
    export_table(table, tmp_path / "out", "sintax")
    field = r"[dkpcofgst]:[^,;\s]+"
    for header in (tmp_path / "out").read_bytes().decode("ascii").splitlines()[::2]:
        assert re.fullmatch(rf">[^;\s]+;tax={field}(,{field})*;", header)


@fast_settings
@given(table=tables())
def test_mothur_lines_are_valid_and_match_fasta(tmp_path, table):
    export_table(table, tmp_path / "tax", "mothur")
    export_table(table, tmp_path / "fasta", "fasta")
    lines = (tmp_path / "tax").read_text("utf-8").splitlines()
    assert all(re.fullmatch(r"[^\s:]+\t([^\s;()]+;){7}", line) for line in lines)
    assert [">" + line.split()[0] for line in lines] == (tmp_path / "fasta").read_text("utf-8").splitlines()[::2]


@fast_settings
@given(table=tables())
def test_fasta_ids_match_taxonomy_ids(tmp_path, table):
    for to in ("fasta", "qiime2", "taxdump"):
        export_table(table, tmp_path / to, to)
    ids = [line[1:].split()[0] for line in (tmp_path / "fasta").read_text("utf-8").splitlines()[::2]]
    for path, header in ((tmp_path / "qiime2", 1), (tmp_path / "taxdump" / "taxid.map", 0)):
        assert [line.split("\t")[0] for line in path.read_text("utf-8").splitlines()[header:]] == ids


def test_dada2_species_header_has_id_genus_and_epithet(tmp_path):
    lineages = (("Vibrio", "Vibrio cholerae O1"), ("Apis", "mellifera"), ("Bacillus", "Bacillus sp. 7"))
    lineages += (("Methylobacter", "Methylomicrobium_album"), ("Clostridium sensu stricto 1", "Clostridium tetani"))
    table = TaxonomyTable(("a b:c", "b", "c", "d", "e"), ("genus", "species"), lineages)
    assert "without a genus and a species (1): 'c'" in "".join(
        write_file(build_reference(table), tmp_path / "out", "dada2-species")
    )
    expected = [">a_b_c Vibrio cholerae", ">b Apis mellifera", ">e Clostridium tetani"]
    assert (tmp_path / "out").read_text().splitlines()[::2] == expected


@pytest.mark.parametrize(
    ("genus", "species", "training_genus", "expected"),
    [
        ("Candidatus Albula", "Candidatus Albula vera", "Candidatus_Albula", "Candidatus_Albula vera"),
        ("Ca. Albula", "vera", "Ca._Albula", "Ca._Albula vera"),
        ("× Albula", "× Albula vera", "×_Albula", "×_Albula vera"),
        ("Albula", "Candidatus Albula vera", "Albula", "Albula vera"),
        ("Albula_A", "Albula vera", "Albula_A", "Albula_A vera"),
        ("Albula 9", "Albula vera", "Albula 9", "Albula vera"),
        ("Albula/Brunia", "Brunia vera", "Albula/Brunia", "Albula/Brunia vera"),
    ],
)
def test_dada2_species_genus_matches_training_genus(tmp_path, genus, species, training_genus, expected):
    reference = build_reference(TaxonomyTable(("a",), ("genus", "species"), ((genus, species),)))
    write_file(reference, tmp_path / "training", "dada2")
    write_file(reference, tmp_path / "species", "dada2-species")
    assert (tmp_path / "training").read_text("utf-8").startswith(f">{training_genus};")
    assert (tmp_path / "species").read_text("utf-8").startswith(f">a {expected}\n")


def test_dada2_species_invents_no_combination(tmp_path):
    table = TaxonomyTable(("a", "b"), ("genus", "species"), (("Vibrio", "Oryza sativa"), ("Vibrio", "Vibrio albus")))
    notices = write_file(build_reference(table), tmp_path / "out", "dada2-species")
    assert "a species of another genus (1): 'a'" in "".join(notices)
    assert (tmp_path / "out").read_text().splitlines()[::2] == [">b Vibrio albus"]


@pytest.mark.parametrize("ranks", [("realm", "subgenus", "Clade"), ("rank1", "rank2", "rank3")])
def test_qiime2_preserves_custom_ranks(tmp_path, ranks):
    table = TaxonomyTable(("a", "b"), ranks, (("Aa", "", "Cc"), ("Aa", "Bb", "")))
    write_file(table, tmp_path / "out", "qiime2")
    reloaded = read_file(tmp_path / "out").content
    assert (reloaded.ranks, reloaded.lineages) == (tuple(map(str.lower, ranks)), table.lineages)


@pytest.mark.parametrize("name", ["out.xlsx", "out.tsv"])
@fast_settings
@given(table=tables(("domain", "phylum", "my rank", "genus")), note=texts | st.just("two\nlines"))
def test_curated_table_round_trip(tmp_path, name, table, note):
    columns = {"status": "excluded", "original": "Bacteria;;A", "curator_note": note}
    columns = {heading: (cell,) * len(table.ids) for heading, cell in columns.items()}
    write_file(TaxonomyTable(table.ids, table.ranks, table.lineages, columns), tmp_path / name)
    reloaded = read_file(tmp_path / name).content
    assert (reloaded.ids, reloaded.ranks, reloaded.lineages, reloaded.columns) == (
        table.ids,
        table.ranks,
        table.lineages,
        columns,
    )


def test_workbook_cells_are_text(tmp_path):
    from python_calamine import CalamineWorkbook

    write_file(TaxonomyTable(("0101", "1E5"), ("genus",), (("=1+1",), ("<r>&</r>",))), tmp_path / "out.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[:3] for row in rows[1:]] == [["0101", "=1+1", "unchanged"], ["1E5", "<r>&</r>", "unchanged"]]
    with pytest.raises(InputError, match="Excel's limit"):
        write_file(TaxonomyTable(("a",), ("genus",), (("x" * 40_000,),)), tmp_path / "out.xlsx")


def test_dropped_rank_merges_no_taxa(tmp_path):
    subfamilies = ["One", "One", "", "Two"]
    lineages = tuple(("Fam", subfamily, "Gen", "Gen alba") for subfamily in subfamilies)
    table = TaxonomyTable(tuple("abcd"), ("family", "subfamily", "genus", "species"), lineages)
    assert "'Gen' in 'Two' → 'Gen_2'" in export_table(table, tmp_path / "out", "gtdb")
    assert re.findall("g__(.*)", (tmp_path / "out").read_text()) == [*["Gen;s__Gen alba"] * 3, "Gen_2;s__Gen alba"]


def test_unknown_ranks_map_by_position(tmp_path):
    notices = export_table(TaxonomyTable(("a",), ("top", "low"), (("A", "B"),)), tmp_path / "out", "sintax")
    assert (tmp_path / "out").read_text().startswith(">a;tax=d:A,p:B;")
    assert "top → domain, low → phylum" in notices


def test_sequences_are_written_as_ungapped_dna(tmp_path):
    notices = "".join(write_file(ReferenceDatabase(TABLE, {"0101": b"-AC-GU", "c": b"--"}), tmp_path / "out.fasta"))
    assert (tmp_path / "out.fasta").read_text() == ">0101\nACGT\n"
    assert "without a sequence (2): 'b_2', 'c'" in notices and "U was written as T" in notices
    with pytest.raises(InputError, match="every entry is without a sequence"):
        write_file(ReferenceDatabase(TABLE, {}), tmp_path / "out.fasta")


def read_taxdump_lineages(directory):
    """Return each id's (taxon number, rank, name) steps, read by following parent links in the taxdump in
    `directory`.
    """
    parents = {row[0]: row[1:3] for row in read_dump(directory / "nodes.dmp")}
    node_names = {row[0]: row[1] for row in read_dump(directory / "names.dmp")}
    assert parents["1"] == ["1", "no rank"] and len(parents) == len(read_dump(directory / "nodes.dmp")) == len(
        node_names
    )
    lineages = {}
    for line in (directory / "taxid.map").read_text("utf-8").splitlines():
        name, node = line.split("\t")
        lineages[name] = []
        while node != "1":
            assert 1 < int(node) < 2**31
            lineages[name].insert(0, (node, parents[node][1], node_names[node]))
            node = parents[node][0]
    return lineages


@fast_settings
@given(table=tables())
def test_taxdump_contains_every_lineage(tmp_path, table):
    notices = export_table(table, tmp_path / "dump", "taxdump")
    renamed = parse_alterations(notices, "names")
    for lineage, steps in zip(table.lineages, read_taxdump_lineages(tmp_path / "dump").values(), strict=True):
        expected = [
            (rank, renamed.get(name, name)) for rank, name in zip(STANDARD_RANKS, lineage, strict=True) if is_name(name)
        ]
        assert [step[1:] for step in steps] == expected


def test_taxon_numbers_are_stable(tmp_path):
    write_file(TABLE, tmp_path / "first", "taxdump")
    write_file(TaxonomyTable(TABLE.ids[::-1], TABLE.ranks, TABLE.lineages[::-1]), tmp_path / "second", "taxdump")
    first, second = read_taxdump_lineages(tmp_path / "first"), read_taxdump_lineages(tmp_path / "second")
    assert first.items() < second.items()
    assert first["0101"][-1][0] != first["b_2"][-1][0]
    assert len({row[2] for row in read_dump(tmp_path / "first" / "names.dmp") if row[1] == "Bacillus"}) == 2


def test_hash_collision_keeps_taxa_distinct(tmp_path):
    table = TaxonomyTable(("a", "b"), ("genus",), (("Genus47978",), ("Genus86300",)))  # the two names hash to one id
    assert "may differ in a later export" in export_table(table, tmp_path / "dump", "taxdump")
    lineages = read_taxdump_lineages(tmp_path / "dump")
    assert [lineages[name][-1][2] for name in "ab"] == ["Genus47978", "Genus86300"]


def test_darwin_core_export_links_parents(tmp_path):
    lineages = (("Apidae", "Apis", "mellifera"), ("Apidae", "", "Bombus lucorum"), ("Apidae", "Apis", "sp."))
    write_file(TaxonomyTable(tuple("abc"), ("Family", "Genus", "Species"), lineages), tmp_path / "out.csv", "dwc")
    rows = {row["taxonID"]: row for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())}
    parents = {"": None} | {key: row["scientificName"] for key, row in rows.items()}
    assert {(row["scientificName"], row["taxonRank"], parents[row["parentNameUsageID"]]) for row in rows.values()} == {
        ("Apidae", "family", None),
        ("Apis", "genus", "Apidae"),
        ("Apis mellifera", "species", "Apis"),
        ("Bombus lucorum", "species", "Apidae"),
    }


@fast_settings
@given(table=tables(STANDARD_RANKS[:3]))
def test_itol_strips_and_tree_share_ids(tmp_path, table):
    tree, _ = itol.build_classification_tree(table, tmp_path)
    ids = parse_alterations("\n".join(write_file(itol.AnnotatedTree(tree, table), tmp_path / "itol", "itol")), "ids")
    tips = read_file(tmp_path / "itol" / "tree.nwk").content.tip_names
    strip = (tmp_path / "itol" / "strip-1-domain.txt").read_text("utf-8").partition("\nDATA\n")[2]
    assert sorted(tips) == sorted(line.split("\t")[0] for line in strip.splitlines())
    assert sorted(tips) == sorted(ids.get(name, name) for name in table.ids)


def test_itol_colours_homonyms_separately_and_omits_excluded(tmp_path):
    tree, _ = itol.build_classification_tree(TaxonomyTable(TABLE.ids, TABLE.ranks, TABLE.lineages), tmp_path)
    write_file(itol.AnnotatedTree(tree, TABLE), tmp_path, "itol")
    strip = (tmp_path / "strip-4-genus.txt").read_text().partition("\nDATA\n")[2]
    ids, colours, labels = zip(*(line.split("\t") for line in strip.splitlines()), strict=True)
    assert (ids, len(set(colours)), len(set(labels))) == (("0101", "b 2"), 2, 2)
    assert "gone" in (tmp_path / "tree.nwk").read_text()


def test_only_routine_alterations_are_summarised(tmp_path):
    names = [f"Apis {number}" for number in range(40)] + [f"Zea;{number}" for number in range(40)]
    table = TaxonomyTable(tuple(map(str, range(80))), ("species",), tuple((name,) for name in names))
    notices = export_table(table, tmp_path / "out", "mothur")
    assert set(names[40:]) < set(parse_alterations(notices, "names"))
    assert "and 10 more whose spaces became underscores" in notices


@pytest.mark.parametrize(("to", "line"), [("mothur", "a\tO;F;"), ("dada2", ">O;F;"), ("qiime2", "a\to__O; f__F")])
def test_classifier_export_drops_unranked_clade(tmp_path, to, line):
    table = TaxonomyTable(("a", "b"), ("order", "clade1", "family"), (("O", "Some group", "F"), ("O", "", "G")))
    assert "dropped (1): clade1" in export_table(table, tmp_path / "out", to)
    assert line in (tmp_path / "out").read_text().splitlines()


def test_null_literal_is_not_exported_as_taxon(tmp_path):
    export_table(
        TaxonomyTable(("a",), ("family", "genus", "species"), (("F", "G", "None"),)), tmp_path / "out", "sintax"
    )
    assert (tmp_path / "out").read_text().startswith(">a;tax=f:F,g:G;")
