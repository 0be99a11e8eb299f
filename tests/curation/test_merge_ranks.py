"""Merging names at a rank that only one side has, and new parents of taxa."""

from merge_documents import copy_document, get_lineages, make_document, merge_document
from stored_projects import confirm_placement
from taxoheat.curation import cell_edits, edits

ENTRIES = "a=F;A b=F;A c=F;A d=F;B e=F;B"


def add_tribes(document):
    cell_edits.add_rank(document, "tribe", "genus")
    edits.reparent_taxon(document, ("F", "", "A"), ("F", "Aini"))
    edits.reparent_taxon(document, ("F", "", "B"), ("F", "Bini"))


def test_moved_entry_gets_the_new_parent_of_its_new_taxon():
    moved = make_document(ENTRIES, "family genus")
    named = copy_document(moved)
    edits.move_entries(moved, [2], ("F", "B"))
    add_tribes(named)
    for ours, theirs in ((copy_document(moved, "Me"), named), (copy_document(named), moved)):
        assert not merge_document(ours, theirs).conflicts
        assert get_lineages(ours) == ["F;Aini;A"] * 2 + ["F;Bini;B"] * 3
        assert not merge_document(ours, theirs).has_changes


def test_marks_neither_block_a_new_rank_nor_are_cleared():
    ours = make_document(ENTRIES, "family genus")
    theirs = copy_document(ours)
    edits.set_trusted(ours, [0])
    edits.set_excluded(ours, [1])
    confirm_placement(ours, [2])
    add_tribes(theirs)
    assert not merge_document(ours, theirs).conflicts
    assert get_lineages(ours)[:3] == ["F;Aini;A"] * 3
    trusted, excluded, confirmed = ours.curation.states[:3]
    assert (trusted.trusted, excluded.excluded, confirmed.is_confirmed) == (True, True, True)


def test_moved_entry_does_not_get_the_new_parent_of_its_former_taxon():
    ours = make_document(ENTRIES, "family genus")
    theirs = copy_document(ours)
    edits.move_entries(ours, [2], ("F", "B"))
    edits.reparent_taxon(theirs, ("F", "A"), ("X",))
    edits.reparent_taxon(theirs, ("F", "B"), ("Y",))
    assert [conflict.id for conflict in merge_document(ours, theirs).conflicts] == ["c"]
    assert get_lineages(ours) == ["X;A", "X;A", "F;B", "Y;B", "Y;B"]


def test_ranks_of_their_original_files_come_with_their_names():
    ours = make_document("a=F;A b=F;B", "family genus")
    theirs = make_document("a=O;F;A;s b=O;F;B;t c=O;F;B;u", "order family genus species")
    edits.rename_taxon(ours, ("F", "B"), "N")
    assert not merge_document(ours, theirs).conflicts
    assert get_lineages(ours) == ["O;F;A;s", "O;F;N;t", "O;F;N;u"]


def test_rank_that_we_removed_or_have_under_a_synonym_is_not_added():
    ours = make_document("a=D;F;A b=D;F;B", "domain family genus")
    cell_edits.remove_rank(ours, "family")
    merge_document(ours, make_document("a=D;F;A;s b=D;F;B;t", "kingdom family genus species"))
    assert ours.curation.ranks == ("domain", "genus", "species")
