import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.core.errors import InputError
from taxoheat.curation import cell_edits, edits
from taxoheat.curation.document import Document
from taxoheat.curation.entry_table import EntryTable, build_exact_term

RANKS = "class", "order", "suborder", "family", "genus"
LINEAGES = [
    "Bacilli;Bacillales;;Bacillaceae;Bacillus",
    "Bacilli;Bacillales;;Bacillaceae;Bacilus",
    "Bacilli;Bacillales;;Listeriaceae;Listeria",
    "Actino;Actinales;Frankineae;Frankiaceae;Frankia",
    "Cyano;;;;uncultured",
    "Cyano;;;;",
]
COLUMNS = {
    "organism": ("B. cereus", "Bacilus sp.", "L. ivanovii", "", "Nostoc  sp.", "x"),
    "depth": ("9", "10", "", "2", "1", "3"),
}


@pytest.fixture
def document():
    return Document(
        make_linear_dataset(range(6), [lineage.split(";") for lineage in LINEAGES], ranks=RANKS, columns=COLUMNS)
    )


def set_cell_texts(document, entries, **texts):
    table = EntryTable(document)
    cell_edits.set_cells(
        document, {table.get_column(name): dict.fromkeys(entries, text) for name, text in texts.items()}
    )
    return ";".join(document.curation.states[entries[0]].lineage)


@pytest.mark.parametrize(
    ("column", "text", "lineage"),
    [
        ("order", " Nostocales ", "Cyano;Nostocales;;;uncultured"),
        ("order", "Nostocales;Nostocaceae;Nostoc", "Cyano;Nostocales;;Nostocaceae;Nostoc"),
        ("genus", "Cyano; Nostocales; Nostocaceae; Nostoc;", "Cyano;Nostocales;;Nostocaceae;Nostoc"),
        ("genus", "New;Newales;Newaceae;Newia", "New;Newales;;Newaceae;Newia"),
        ("genus", "A;B;C;D;E", "A;B;C;D;E"),
        ("class", "o__Nostocales; f__; g__Nostoc; s__", "Cyano;Nostocales;;;Nostoc"),
        ("genus", "Listeria", "Bacilli;Bacillales;;Listeriaceae;Listeria"),
        ("genus", "Frankiaceae;Novus", "Actino;Actinales;Frankineae;Frankiaceae;Novus"),
        ("genus", "", "Cyano;;;;"),
    ],
)
def test_rank_cell_text_is_parsed_as_lineage(document, column, text, lineage):
    assert set_cell_texts(document, [4], **{column: text}) == lineage


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        ("genus", "Nostocaceae;Nostoc", "no rank for 'Nostoc'"),
        ("genus", "d__Bacteria;c__Cyano", "no rank for 'Bacteria'"),
        ("organism", "a\0b", "control character"),
        ("id", "x", "can't be edited"),
        ("colour", "x", "no column 'colour'"),
    ],
)
def test_invalid_cell_edit_changes_nothing(document, column, text, cause):
    with pytest.raises(InputError, match=cause):
        set_cell_texts(document, [4, 5], **{column: text})
    assert document.history.position == 0


def test_homonym_or_epithet_does_not_fill_parents(document):
    set_cell_texts(document, [3], genus="aquatica")
    assert set_cell_texts(document, [4], genus="aquatica") == "Cyano;;;;aquatica"
    set_cell_texts(document, [3], family="Frankiaceae", genus="Bacillus")
    assert set_cell_texts(document, [5], genus="Bacillus") == "Cyano;;;;Bacillus"


def test_multi_cell_edit_is_one_step_and_preserves_flags(document):
    edits.set_excluded(document, [5])
    before = document.curation.states
    set_cell_texts(document, [4, 5], order="Nostocales", organism="Nostoc commune", curator_note="Checked")
    assert document.history.position == 2 and document.curation.excluded[5]
    assert document.dataset.entries.format_label(5).startswith("Nostoc commune") and document.curation.states[4].note
    set_cell_texts(document, [5], organism="x")
    assert document.curation.states[5].metadata == ()
    document.set_history_position(1)
    assert document.curation.states == before and document.dataset.entries.get_column("organism")[5] == "x"


def test_replace_in_whole_taxon_records_rename(document):
    table = EntryTable(document)
    columns = [column for column in table.columns if column.is_editable]
    assert cell_edits.find_replacements(table, "B.", r"\1", columns, range(6)) == {
        table.get_column("organism"): {0: r"\1 cereus"}
    }
    assert cell_edits.find_replacements(table, "BACILUS", "x", columns, range(6), True, False) == {
        table.get_column("genus"): {1: "x"}
    }
    cells = cell_edits.find_replacements(table, "Bacilus", "Bacillus", columns, range(6))
    cell_edits.replace_cells(document, "Bacilus", "Bacillus", cells)
    state = document.curation.states[1]
    assert (state.lineage[4], state.metadata) == ("Bacillus", (("organism", "Bacillus sp."),))
    assert state.former_names == {(4, "Bacilus")}
    assert document.history.undoable_edit.label == "Replace 'Bacilus' by 'Bacillus' in 2 cells"


def test_add_and_remove_rank_are_single_steps(document):
    before = document.curation.states
    cell_edits.add_rank(document, "subfamily", above="Genus")
    cell_edits.remove_rank(document, "suborder")
    assert (
        set_cell_texts(document, [3], subfamily="Frankioideae") == "Actino;Actinales;Frankiaceae;Frankioideae;Frankia"
    )
    with pytest.raises(InputError, match="already"):
        cell_edits.add_rank(document, "Organism")
    document.set_history_position(0)
    assert (document.curation.ranks, document.curation.states) == (RANKS, before)


@pytest.mark.parametrize(
    ("query", "entries"),
    [
        ("", [0, 1, 2, 3, 4, 5]),
        ("BACIL sp.", [1]),
        ("genus:bacil", [0, 1]),
        ("genus=bacillus", [0]),
        ("genus= class=Cyano", [4, 5]),
        ('"organism=B. cereus"', [0]),
        ('"l. iv', [2]),
        ("depth=", [2]),
        ("http://x", []),
    ],
)
def test_filter_returns_matching_entries(document, query, entries):
    assert np.flatnonzero(EntryTable(document).match_query(query)).tolist() == entries


def test_exact_term_matches_own_cell(document):
    table = EntryTable(document)
    for column in table.columns:
        assert all(
            table.match_query(build_exact_term(column, text))[entry]
            for entry, text in enumerate(table.get_texts(column))
        )


def test_sort_is_stable_and_numeric_with_blanks_last(document):
    table, entries = EntryTable(document), np.arange(6)
    assert table.sort_entries(table.get_column("depth"), entries).tolist() == [4, 3, 5, 0, 1, 2]
    assert table.sort_entries(table.get_column("order"), entries[::-1], descending=True).tolist() == [2, 1, 0, 3, 5, 4]
