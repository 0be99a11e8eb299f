import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset, simulate_dataset
from stored_projects import confirm_placement
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.curation.search import EntrySearch
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.taxonomy import list_path_taxa
from taxoheat.nomenclature.placeholders import DEFAULT_RULE
from taxoheat.statistics.taxon_fit import compute_taxon_fits
from taxoheat.workbench import queue
from taxoheat.workbench.project import OpenProject

LINEAGES = ["O F a", "O F a", "O F a", "O F b", "O G a", "O G c", "P H d"]


def build_project(**options):
    return OpenProject(
        make_linear_dataset([0, 1, 2, 10, 50, 52, 200], map(str.split, LINEAGES), ids="tuvwxyz", **options)
    )


def get_lineages(project):
    return [" ".join(state.lineage) for state in project.curation.states]


def test_rename_includes_excluded_and_skips_homonym():
    project = build_project()
    edits.set_excluded(project, [1])
    confirm_placement(project, [2])
    edits.rename_taxon(project, ("O", "F", "a"), "e")
    assert get_lineages(project) == ["O F e"] * 3 + LINEAGES[3:]
    assert project.curation.states[1].excluded and project.curation.states[2].is_confirmed


def test_rename_to_sibling_name_is_recorded_as_merge():
    project = build_project()
    edits.rename_taxon(project, ("O", "G"), "F")
    assert project.history.undoable_edit.label == "Merge family G into F"
    assert project.curation.taxonomy.get_members(("O", "F", "a")).tolist() == [0, 1, 2, 4]


def test_reparent_can_skip_rank_or_merge_homonym():
    project = build_project()
    edits.reparent_taxon(project, ("O", "G", "c"), ("P",))
    assert project.curation.states[5].lineage == ("P", "", "c")
    edits.reparent_taxon(project, ("O", "G", "a"), ("O", "F"))
    assert "merging" in project.history.undoable_edit.label


def test_excluded_entries_follow_only_complete_lower_taxon():
    project = build_project()
    edits.set_excluded(project, [1])
    edits.split_taxon(project, ("O", "F"), [0, 2], "K")
    assert get_lineages(project)[:4] == ["O K a"] * 3 + ["O F b"]
    assert project.curation.excluded[1]
    edits.move_entries(project, [0, 2], ("O", "F", "b"))
    assert get_lineages(project)[:3] == ["O F b", "O K a", "O F b"]


def test_excluded_entries_follow_accepted_reparenting():
    project = build_project()
    edits.set_excluded(project, [1])
    edits.accept_findings(
        project, [Finding(e, FindingKind.MISPLACED, 0, 1, ("O", "F", "a"), ("P", "H", "a")) for e in (0, 2)]
    )
    assert get_lineages(project)[:4] == ["P H a"] * 3 + ["O F b"]


def test_move_skips_entries_already_in_target():
    project = build_project()
    confirm_placement(project, [0])
    edits.move_entries(project, [0, 3], ("O", "F", "a"))
    assert list(project.history.undoable_edit.after) == [3]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda p: edits.rename_taxon(p, ("O", "F"), "unclassified"),
        lambda p: edits.rename_taxon(p, ("O", "F"), "x;y"),
        lambda p: edits.rename_taxon(p, ("O", "absent"), "K"),
        lambda p: edits.merge_taxon(p, ("O", "F"), ("P",)),
        lambda p: edits.reparent_taxon(p, ("O", "F"), ("O", "G")),
        lambda p: edits.create_taxon(p, [0], ("O", "G")),
        lambda p: edits.split_taxon(p, ("O", "G"), [4, 5], "K"),
        lambda p: edits.split_taxon(p, ("O", "G"), [0], "K"),
    ],
)
def test_invalid_edit_is_rejected(attempt):
    project = build_project()
    with pytest.raises(InputError):
        attempt(project)
    assert project.history.edits == ()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6), st.integers(0, 6), st.integers(1, 3)), max_size=8))
def test_exclusion_commutes_with_edits_and_revert_restores_state(steps):
    plain, excluding = build_project(), build_project()
    edits.set_excluded(excluding, [1])
    for project in (plain, excluding):
        for step, first_entry, second_entry, depth in steps:
            taxon, other = (
                DEFAULT_RULE.to_path(project.curation.states[entry].lineage)[:depth]
                for entry in (first_entry, second_entry)
            )
            if step < 2:
                edits.rename_taxon(project, taxon, other[-1] if step else "N")
            elif step == 2:
                edits.merge_taxon(project, taxon, other)
            elif depth > 1:
                edits.reparent_taxon(project, taxon, other[:-1])
    assert get_lineages(plain) == get_lineages(excluding)

    edits.set_note(excluding, [0], "keep\tme")
    before = excluding.curation.states
    edits.revert_to_loaded(excluding)
    assert get_lineages(excluding) == LINEAGES and not excluding.curation.excluded.any()
    assert excluding.curation.states[0].note == "keep me"
    excluding.undo()
    assert excluding.curation.states == before


@given(st.sets(st.integers(0, 6), min_size=1))
def test_common_and_complete_taxa_match_brute_force(entries):
    taxonomy = build_project().curation.taxonomy
    taxa = {
        taxon: set(taxonomy.get_members(taxon).tolist()) for path in taxonomy.paths for taxon in list_path_taxa(path)
    }
    assert taxonomy.find_covered_taxa(entries) == {taxon for taxon, members in taxa.items() if members <= entries}
    enclosing_taxa = [taxon for taxon, members in taxa.items() if members >= entries]
    assert taxonomy.find_common_taxon(entries) == max(enclosing_taxa, key=len, default=())


def test_accept_as_preserves_only_complete_lower_taxa():
    project = build_project()
    findings = [Finding(e, FindingKind.FOREIGN, 1, 1, project.loaded.states[e].lineage, ("O", "", "")) for e in (2, 3)]
    edits.accept_new_taxon(project, findings, ("O", "K"))
    assert get_lineages(project)[2:4] == ["O K ", "O K b"]


@pytest.fixture
def reviewed_project():
    project = OpenProject(simulate_dataset(120, misfiled=6, unnamed=4, branching=(2, 2, 2))[0])
    project.run_finders("evidence")
    return project


def test_trusted_entry_is_doubtful_unless_finding_was_overridden(reviewed_project):
    first_entry, second_entry = [
        finding.entry for finding in reviewed_project.findings if finding.kind is FindingKind.MISPLACED
    ][:2]
    edits.set_trusted(reviewed_project, [first_entry, 100], True, reviewed_project.findings)
    edits.set_trusted(reviewed_project, [second_entry], True, reviewed_project.findings)
    kinds = {finding.entry: finding.kind for finding in reviewed_project.findings}
    assert kinds[first_entry] is FindingKind.DOUBTFUL and second_entry not in kinds
    edits.reopen_entries(reviewed_project, [second_entry])
    assert second_entry in [finding.entry for finding in reviewed_project.findings]


def test_queue_applies_filter_and_defers_to_end(reviewed_project):
    queue.set_filter(reviewed_project, queue.QueueFilter(kind="misplaced"))
    filtered = queue.filter_findings(reviewed_project)
    first, *rest = (
        {finding.entry for finding in filtered if finding.row_key == lead.row_key}
        for lead in queue.get_row_leads(reviewed_project)
    )
    assert first.union(*rest) == set(range(6))
    edits.defer_findings(reviewed_project, [finding for finding in filtered if finding.entry in first])
    visited = []
    for _ in range(len(rest) + 2):
        queue.move_selection(reviewed_project, 1)
        visited.append(set(reviewed_project.selection))
    assert visited == [*rest, first, rest[0]]
    assert {finding.entry for finding in queue.filter_by_confidence(reviewed_project, 0)} == set().union(*rest)
    reviewed_project.select_entries(range(120))
    assert len(queue.get_selected_findings(reviewed_project)) == 6 < len(reviewed_project.findings)
    assert {
        finding.entry for finding in queue.filter_findings(reviewed_project, queue.QueueFilter(kind=queue.DEFERRED))
    } == first


def test_taxon_filter_matches_current_and_proposed_lineage():
    finding = Finding(0, FindingKind.MISPLACED, 1, 1, ("O", "F", "a"), ("O", "G", "c"))
    taxa = [("O", "F"), ("O", "G", "c"), ("O", "G", "a")]
    assert [queue.QueueFilter(taxon=taxon).is_match(finding, False, DEFAULT_RULE) for taxon in taxa] == [
        True,
        True,
        False,
    ]
    assert [queue.QueueFilter(rank=rank).is_match(finding, False, DEFAULT_RULE) for rank in (0, 1)] == [False, True]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("SEA", "tuz"),
        ("sea deep", "uz"),
        ('"deep sea"', "u"),
        ("source:", "tuvz"),
        ("family:g", "xy"),
        ("source:sea genus:a", "tu"),
        ("is:excluded", "w"),
        ("is:excluded genus:b", "w"),
        ("chimera", "y"),
        ("z, t x", "ztx"),
        ("http://", "v"),
        ('"', ""),
    ],
)
def test_search_returns_matching_ids(query, ids):
    project = build_project(columns={"Source": ("Sea", "deep sea", "http://1", "", "", "", "sea, deep")})
    edits.set_excluded(project, [3])
    edits.set_note(project, [5], "A chimera?")
    assert "".join(project.dataset.ids[entry] for entry in EntrySearch(project).find_entries(query)) == ids


def test_taxon_fit_excludes_misplaced_members():
    dataset = make_linear_dataset([0, 1, 3, 50, 51, 53, 57], [(name,) for name in "aaaaabb"], ranks=["genus"])
    findings = [Finding(entry, FindingKind.MISPLACED, 0, 1, ("a",), ("b",)) for entry in (3, 4)]
    result = compute_taxon_fits(dataset.distances, dataset.entries.taxonomy, 3, findings)
    assert {role: fit.distances.tolist() for role, fit in result.items()} == {"filed": [47, 49, 50], "proposed": [3, 7]}
    assert np.allclose(result["filed"].typical_range, (1.1, 2.9))
    assert compute_taxon_fits(dataset.distances, dataset.entries.taxonomy, 0, findings)["nearest"].name == "b"


def test_regraft_preserves_flags_and_includes_excluded():
    project = build_project()
    edits.set_excluded(project, [1])
    confirm_placement(project, [2])
    edits.reparent_taxa(project, [(np.array([0, 2]), ("P", "H")), (np.array([5]), ("O", "F"))])
    assert get_lineages(project) == ["P H a"] * 3 + ["O F b", "O G a", "O F c", "P H d"]
    assert project.curation.states[1].excluded and project.curation.states[2].is_confirmed


def test_accept_records_curator_reason():
    project = build_project()
    edits.accept_findings(project, [Finding(3, FindingKind.MISPLACED, 2, 1, ("O", "F", "b"), ("O", "F", "a"))], "Seen")
    assert project.history.undoable_edit.reason == "Seen"
