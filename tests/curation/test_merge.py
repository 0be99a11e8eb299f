import random
from contextlib import suppress
from dataclasses import replace

import pytest

from merge_documents import copy_document, find_conflict_rows, get_lineages, make_document, merge_document
from stored_projects import confirm_placement
from taxoheat.core.errors import InputError
from taxoheat.curation import cell_edits, edits
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.taxonomy import list_path_taxa

SIX_ENTRIES = "a=F;A;s b=F;A;s c=F;B;t d=F;B;t e=G;C;u f=G;C;u"


@pytest.fixture
def ours():
    return make_document(SIX_ENTRIES)


@pytest.mark.parametrize(
    ("new_entries", "expected", "reason"),
    [
        ("x=F;A;s b=F;B;t", "F;B;s", None),
        ("b=F;B;t x=F;A;renamed", "F;B;renamed", None),
        ("x=E;A;s b=E;B;t", "E;B;s", None),
        ("x=F;A;s b=E;B;t", "E;B;s", None),
        ("x=E;B;s b=E;B;t", "E;B;s", None),
        ("x=F;C;s b=F;B;t", "F;C;s", "filed under F;C"),
        ("x=F;A;s b=F;C;t", "F;A;s", "no taxon named B"),
        ("x=F;A;s b=D;B;t c=E;B;t", "F;A;s", "several taxa named B"),
        ("y=F;B;s b=F;B;t", None, "lack it"),
    ],
)
def test_move_is_replayed_on_new_release(new_entries, expected, reason):
    old, new = make_document("x=F;A;s b=F;B;t"), make_document(new_entries)
    edits.move_entries(old, [0], ("F", "B"))
    reported = merge_document(new, old, is_carry_on=True).conflicts
    assert dict(zip(new.dataset.ids, get_lineages(new), strict=True)).get("x") == expected
    assert [(conflict.id, reason in conflict.reason) for conflict in reported] == [("x", True)] * bool(reason)
    assert len(find_conflict_rows(new)) == bool(reason and expected)


def test_new_taxon_is_placed_under_parent_across_rank_sets():
    old, new = make_document("x=F;A;s b=F;B;t"), make_document("x=O;F;A b=O;F;B", "order Family Genus")
    edits.move_entries(old, [0], ("F", "New"))
    edits.move_entries(old, [1], ("F", "B", "u"))
    assert [conflict.reason for conflict in merge_document(new, old, is_carry_on=True).conflicts] == [
        "here there is no rank species"
    ]
    assert get_lineages(new) == ["O;F;New", "O;F;B"]


def test_new_entry_in_emptied_taxon_is_queued():
    old, new = make_document("x=F;A;s b=F;B;t"), make_document("x=F;A;s b=F;B;t y=F;A;s z=F;B;t")
    edits.create_taxon(old, [0], ("F", "Renamed"))
    assert [conflict.id for conflict in merge_document(new, old).conflicts] == ["y"]
    assert get_lineages(new) == ["F;Renamed;s", "F;B;t", "F;A;s", "F;B;t"]
    edits.accept_findings(new, *find_conflict_rows(new))
    assert get_lineages(new)[2] == "F;Renamed;s"


def test_rejection_does_not_confirm_different_lineage():
    old, new = make_document("x=F;A;s b=F;B;t"), make_document("x=F;A;other b=E;B;t")
    confirm_placement(old, [0, 1])
    assert [conflict.id for conflict in merge_document(new, old).conflicts] == ["x"]
    assert [state.is_confirmed for state in new.curation.states] == [False, True]
    with pytest.raises(InputError, match="no id in common"):
        merge_document(make_document("p=F;A;s q=F;B;t"), old)


def test_merge_preserves_authors_and_reasons_in_one_step(ours):
    theirs = copy_document(ours)
    edits.move_entries(theirs, [0], ("G", "C"), "Nearest to C")
    edits.set_excluded(theirs, [2], reason="Short")
    merge_document(ours, theirs)
    later = make_document(SIX_ENTRIES)
    merge_document(later, ours)
    for document in (ours, later):
        (edit,) = document.history.applied_edits
        imported = [
            (merged_edit.author, merged_edit.reason, list(merged_edit.after)) for merged_edit in edit.merged_edits
        ]
        assert (edit.author, imported) == ("Me", [("Colleague", "Nearest to C", [0]), ("Colleague", "Short", [2])])


@pytest.mark.parametrize("author", ["Colleague", "Me"])
@pytest.mark.parametrize("reversal_kind", ["move", "undo", "from my export", "on their own"])
def test_their_reversal_of_our_move_is_conflict(ours, reversal_kind, author):
    edits.move_entries(ours, [0], ("F", "B"), "my reason")
    theirs = copy_document(ours, author)
    if reversal_kind == "from my export":
        theirs = make_document(SIX_ENTRIES.replace("a=F;A", "a=F;B"), author=author)
    if reversal_kind == "on their own":
        theirs = make_document(SIX_ENTRIES, author=author)
        edits.move_entries(theirs, [0], ("F", "B"))
    theirs.undo() if reversal_kind == "undo" else edits.move_entries(theirs, [0], ("F", "A"), "their reason")
    merge_document(ours, theirs)
    ((finding,),) = find_conflict_rows(ours)
    assert (finding.current, finding.proposed) == (("F", "B", "s"), ("F", "A", "s"))
    assert "my reason" in finding.evidence
    assert reversal_kind == "undo" or "their reason" in finding.evidence


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda document: edits.move_entries(document, [0], ("F", "B")),
        lambda document: edits.set_excluded(document, [0]),
    ],
)
def test_our_rejection_and_resolved_conflict_persist(ours, edit, is_shared):
    theirs = copy_document(ours)
    confirm_placement(ours, [0])
    theirs = copy_document(ours) if is_shared else theirs
    edit(theirs)
    before = ours.curation.states[0]
    merge_document(ours, theirs)
    assert replace(ours.curation.states[0], opinions=()) == before
    for decide in (edits.reject_findings, edits.accept_findings):
        side = copy_document(ours, "Me")
        decide(side, *find_conflict_rows(side))
        merge_document(side, theirs)
        assert not find_conflict_rows(side)
        assert side.curation.states[0].has_different_placement(before) == (decide is edits.accept_findings)


def test_our_rejection_of_new_name_persists(ours):
    theirs = copy_document(ours)
    edits.rename_taxon(theirs, ("F", "A"), "New")
    lineage = ours.curation.states[0].lineage
    edits.reject_findings(
        ours, [Finding(entry, FindingKind.NAME, 1, 0.9, lineage, lineage, group="synonym: F;A") for entry in (0, 1)]
    )
    merge_document(ours, theirs)
    assert (get_lineages(ours)[:2], list(map(len, find_conflict_rows(ours)))) == (["F;A;s"] * 2, [2])


def test_their_revised_edit_merges_without_conflict(ours):
    theirs = copy_document(ours)
    for taxon in (("F", "B"), ("G", "C")):
        edits.move_entries(theirs, [0], taxon)
        assert not merge_document(ours, theirs).conflicts
    assert get_lineages(ours) == get_lineages(theirs)


def test_renames_and_moves_from_different_sides_combine(ours):
    theirs = copy_document(ours)
    edits.rename_taxon(ours, ("F", "B"), "B2")
    edits.rename_taxon(ours, ("F", "A"), "A2")
    confirm_placement(ours, [1])
    edits.rename_taxon(theirs, ("F",), "F2")
    edits.move_entries(theirs, [0], ("F2", "B"))
    edits.move_entries(ours, [4], ("G", "New"))
    edits.rename_taxon(theirs, ("G", "C"), "C2")
    assert not merge_document(ours, theirs).conflicts
    assert get_lineages(ours) == ["F2;B2;s", "F2;A2;s", "F2;B2;t", "F2;B2;t", "G;New;u", "G;C2;u"]
    assert ours.curation.states[1].is_confirmed


def test_their_reparenting_skips_entries_we_moved(ours):
    theirs = copy_document(ours)
    edits.move_entries(ours, [0], ("F", "B"))
    edits.reparent_taxon(theirs, ("F", "A"), ("G",))
    assert [conflict.id for conflict in merge_document(ours, theirs).conflicts] == ["a"]
    assert get_lineages(ours)[:2] == ["F;B;s", "G;A;s"]


def test_exclusion_and_metadata_conflicts_are_queued(ours):
    edits.set_excluded(ours, [0])
    theirs = copy_document(ours)
    edits.set_excluded(theirs, [0], False)
    for document, organism in ((ours, "Mine"), (theirs, "Theirs")):
        document.apply_edit("Correct", {1: replace(document.curation.states[1], metadata=(("organism", organism),))})
    merge_document(ours, theirs)
    (remark,), restore = find_conflict_rows(ours)
    assert ("'Mine'" in remark.evidence, "'Theirs'" in remark.evidence, remark.action) == (True, True, "none")
    edits.accept_findings(ours, restore)
    assert not ours.curation.states[0].excluded


@pytest.mark.parametrize(
    ("our_note", "their_note", "expected"),
    [
        ("not verified", "verified", "not verified | verified"),
        ("verified", "not verified", "verified | not verified"),
        ("verified", "verified", "verified"),
    ],
)
def test_notes_are_compared_whole(ours, our_note, their_note, expected):
    theirs = copy_document(ours)
    edits.set_note(ours, [0], our_note)
    edits.set_note(theirs, [0], their_note)
    merge_document(ours, theirs)
    assert ours.curation.states[0].note == expected
    edits.set_note(theirs, [0], "revised")
    merge_document(ours, theirs)
    assert ours.curation.states[0].note == f"{our_note} | revised"


def test_their_edit_survives_their_earlier_merge_of_ours(ours):
    theirs = copy_document(ours)
    edits.set_note(ours, [0], "mine")
    edits.move_entries(ours, [0], ("F", "B"))
    edits.set_note(theirs, [0], "theirs")
    edits.rename_taxon(theirs, ("F",), "F2")
    assert not merge_document(theirs, ours).conflicts
    assert not merge_document(ours, theirs).conflicts
    assert get_lineages(ours) == get_lineages(theirs)
    assert (get_lineages(ours)[0], ours.curation.states[0].note) == ("F2;B;s", "theirs | mine")


def test_remarks_that_differ_after_an_abbreviation_are_distinct(ours):
    theirs = copy_document(ours)
    for document, organism in ((ours, "Alba"), (theirs, "Alba sp. 1"), (theirs, "Alba sp. 2")):
        document.apply_edit("Correct", {1: replace(document.curation.states[1], metadata=(("organism", organism),))})
        merge_document(ours, theirs)
    assert [opinion.decision for opinion in ours.curation.states[1].opinions] == ["set organism to 'Alba sp. 2'"]


@pytest.mark.parametrize(
    ("subject", "expected"), [("genus A", "A"), ("genus A_B", "New"), ("genus Ab", "New"), ("species A minor", "New")]
)
def test_rejected_name_blocks_only_its_own_rename(ours, subject, expected):
    theirs, lineage = copy_document(ours), ours.curation.states[0].lineage
    edits.rename_taxon(theirs, ("F", "A"), "New")
    edits.reject_findings(ours, [Finding(0, FindingKind.NAME, 1, 0.9, lineage, lineage, group=f"unknown: {subject}")])
    merge_document(ours, theirs)
    assert ours.curation.states[0].lineage[1] == expected


def test_new_release_follows_renames_when_a_name_is_reused():
    old, new = make_document(SIX_ENTRIES), make_document(f"{SIX_ENTRIES} x=F;A;s y=F;B;new z=G;C;u")
    edits.rename_taxon(old, ("F", "A"), "A2")
    edits.rename_taxon(old, ("F", "B"), "A")
    edits.reparent_taxon(old, ("G", "C"), ("F",))
    assert not merge_document(new, old).conflicts
    assert get_lineages(new)[6:] == ["F;A2;s", "F;A;new", "F;C;u"]


def test_ranks_added_on_both_sides_are_ordered_by_level(ours):
    theirs = copy_document(ours)
    cell_edits.add_rank(ours, "subfamily", "genus")
    cell_edits.add_rank(theirs, "tribe", "genus")
    edits.reparent_taxon(theirs, ("F", "", "A"), ("F", "T"))
    for first, second in ((copy_document(ours), theirs), (copy_document(theirs), ours)):
        assert not merge_document(first, second).conflicts
        assert first.curation.ranks == ("family", "subfamily", "tribe", "genus", "species")
        assert get_lineages(first)[1:3] == ["F;;T;A;s", "F;;;B;t"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_rank_that_they_removed_is_retained_only_if_we_edited_it(ours, is_edited):
    theirs = copy_document(ours)
    cell_edits.remove_rank(theirs, "species")
    if is_edited:
        edits.rename_taxon(ours, ("F", "A", "s"), "s2")
    conflicts = merge_document(ours, theirs).conflicts
    assert ("species" in ours.curation.ranks) == is_edited
    assert [conflict.decision for conflict in conflicts] == ["remove the rank species"] * 2 * is_edited


def apply_random_edits(document, rng, step_count):
    for _ in range(step_count):
        taxa = sorted({taxon for path in document.curation.taxonomy.paths for taxon in list_path_taxa(path)})
        taxon, entries = rng.choice(taxa), rng.sample(range(len(document.dataset)), rng.choice([1, 1, 3]))
        peer = rng.choice([candidate for candidate in taxa if len(candidate) == len(taxon)])
        name = f"N{rng.randrange(10**6)}"
        edit, *arguments = rng.choice(
            [
                (edits.move_entries, entries, taxon),
                (edits.move_entries, entries, taxon),
                (edits.create_taxon, entries, (*taxon[:-1], name)),
                (edits.rename_taxon, taxon, name),
                (edits.merge_taxon, taxon, peer),
                (edits.reparent_taxon, taxon, rng.choice(taxa)),
                (edits.set_excluded, entries, rng.random() < 0.7),
                (edits.set_trusted, entries),
                (edits.set_note, entries, name),
                (confirm_placement, entries),
            ]
        )
        with suppress(InputError):
            edit(document, *arguments)


def collect_former_names(document):
    states = (state for edit in document.history.applied_edits for state in edit.after.values())
    return {name for state in states for _, name in state.former_names}


def build_twelve_entry_release():
    return make_document(" ".join(f"e{n}=O{n // 8};F{n // 4};G{n // 2}" for n in range(12)), "order family genus")


@pytest.mark.parametrize("seed", range(4))
def test_merge_into_unedited_document_reproduces_their_state(seed):
    rng = random.Random(seed)
    for _ in range(50):
        ours, theirs = build_twelve_entry_release(), copy_document(build_twelve_entry_release())
        apply_random_edits(theirs, rng, 8)
        assert not merge_document(ours, theirs).conflicts
        for our_state, their_state in zip(ours.curation.states, theirs.curation.states, strict=True):
            assert replace(our_state, former_names=their_state.former_names) == their_state
        assert not merge_document(theirs, ours).states


@pytest.mark.parametrize("seed", range(4))
def test_merge_loses_no_decision(seed):
    rng = random.Random(seed)
    for _ in range(75):
        ours = build_twelve_entry_release()
        apply_random_edits(ours, rng, 2)
        theirs, fork = copy_document(ours), ours.curation.states
        apply_random_edits(ours, rng, 4)
        apply_random_edits(theirs, rng, 4)
        before, steps = ours.curation.states, ours.history.position
        renamed = collect_former_names(ours) | collect_former_names(theirs)
        reported = {conflict.id for conflict in merge_document(ours, theirs).conflicts}
        after = ours.curation.states
        for name, base, our_state, their_state, merged_state in zip(
            ours.dataset.ids, fork, before, theirs.curation.states, after, strict=True
        ):
            assert (name in reported) == bool(merged_state.opinions)
            assert our_state.rejected <= merged_state.rejected
            for side, is_excused in ((our_state, False), (their_state, name in reported)):
                assert is_excused or side.note == base.note or side.note in merged_state.note
                assert is_excused or side.excluded in (base.excluded, merged_state.excluded)
                assert is_excused or side.trusted in (base.trusted, merged_state.trusted)
                # The lowest name that a side assigned is preserved, unless the old or the new taxon was renamed.
                for rank in [rank for rank in range(3) if side.lineage[rank] != base.lineage[rank]][-1:]:
                    new_name, old_name = side.lineage[rank], base.lineage[rank]
                    assert (
                        is_excused
                        or new_name == merged_state.lineage[rank]
                        or new_name in renamed
                        or old_name in renamed
                    )
        assert ours.history.position <= steps + 1
        assert not merge_document(ours, theirs).has_changes
        ours.set_history_position(steps)
        assert ours.curation.states == before
