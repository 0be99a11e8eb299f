import pytest

from merge_documents import make_document
from taxoheat.curation import cell_edits, edits
from taxoheat.curation.taxon_changes import follow_history
from taxoheat.model.curation import EntryState

ENTRIES = "a=F;Alba;minor b=F;Alba;minor c=F;Alba;major d=F;Bruna;minor e=F;Bruna;minor f=G;Cana;minor g=G;Cana;minor"


def follow_lineage(document, text):
    (state,) = follow_history(document.history, document.curation, [EntryState(tuple(text.split(";")))])
    return ";".join(state.lineage), [";".join(opinion.lineage) for opinion in state.opinions]


@pytest.fixture
def document():
    return make_document(ENTRIES)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("F;Alba;minor", "H;Nova;parva"),
        ("H;Alba;minor", "H;Nova;parva"),
        ("F;Nova;other", "H;Nova;other"),
        ("F;Other;minor", "H;Other;minor"),
        ("F;Bruna;minor", "G;Bruna;minor"),
        ("G;Cana;minor", "G;Bruna;minor"),
        ("F;uncultured;", "H;uncultured;"),
        (";Alba;minor", ";Nova;parva"),
        (";;minor", ";;minor"),
        ("Animals;Alba;minor", "Animals;Alba;minor"),
    ],
)
def test_new_entry_follows_renames_merges_and_reparenting(document, given, expected):
    edits.rename_taxon(document, ("F", "Alba", "minor"), "parva")
    edits.rename_taxon(document, ("F", "Alba"), "Nova")
    edits.rename_taxon(document, ("F",), "H")
    edits.reparent_taxon(document, ("H", "Bruna"), ("G",))
    edits.merge_taxon(document, ("G", "Cana"), ("G", "Bruna"))
    assert follow_lineage(document, given) == (expected, [])


def test_reused_name_means_the_current_taxon(document):
    edits.rename_taxon(document, ("F", "Alba"), "Nova")
    edits.rename_taxon(document, ("F", "Bruna"), "Alba")
    assert [follow_lineage(document, f"F;{name};x")[0] for name in ("Alba", "Bruna")] == ["F;Alba;x"] * 2


def test_undone_rename_and_partial_move_are_not_followed(document):
    edits.move_entries(document, [0, 1], ("G",))
    edits.rename_taxon(document, ("F", "Bruna"), "Nova")
    document.undo()
    assert [follow_lineage(document, text) for text in ("F;Alba;x", "F;Bruna;x")] == [
        ("F;Alba;x", []),
        ("F;Bruna;x", []),
    ]


def test_move_that_may_correct_a_label_is_only_proposed(document):
    edits.move_entries(document, [2], ("F", "Bruna"))
    edits.move_entries(document, [5, 6], ("F", "Alba"))
    assert follow_lineage(document, "F;Alba;major") == ("F;Alba;major", ["F;Bruna;major"])
    assert follow_lineage(document, "G;Cana;x") == ("G;Cana;x", ["F;Alba;x"])


def test_rename_is_followed_across_changes_of_ranks(document):
    edits.rename_taxon(document, ("F", "Alba"), "Nova")
    cell_edits.add_rank(document, "tribe", "genus")
    edits.reparent_taxon(document, ("F", "", "Nova"), ("F", "Novini"))
    cell_edits.remove_rank(document, "species")
    (state,) = follow_history(document.history, document.curation, [EntryState(("F", "", "Alba"))])
    assert (state.lineage, state.former_names) == (("F", "Novini", "Nova"), {(2, "Alba")})
