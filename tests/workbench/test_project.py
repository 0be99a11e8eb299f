import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.model.curation import EntryState
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import ClusteringRequest

lineages = st.tuples(*[st.sampled_from(["A", "B", "C", "", "uncultured"])] * 3)


@given(st.lists(lineages, min_size=6, max_size=6), st.lists(st.dictionaries(st.integers(0, 5), lineages), max_size=5))
def test_patched_taxonomy_matches_rebuilt_taxonomy(filed, changes):
    first = patched = Taxonomy("xyz", filed)
    for change in changes:
        patched = patched.with_lineages(change)
    last = {entry: lineage for change in changes for entry, lineage in change.items()}
    for actual, expected in (
        (patched, Taxonomy("xyz", (last.get(entry, old) for entry, old in enumerate(filed)))),
        (first, Taxonomy("xyz", filed)),
    ):
        assert (actual.lineages, actual.paths, actual.nodes) == (expected.lineages, expected.paths, expected.nodes)
        assert np.array_equal(actual.node_codes, expected.node_codes) and np.array_equal(actual.codes, expected.codes)
        assert all(
            np.array_equal(actual.get_members(node), expected.get_members(node))
            for nodes in expected.nodes
            for node in nodes
        )


def build_reviewed_project(seed=0):
    project = OpenProject(simulate_dataset(80, seed, misfiled=3, branching=(2, 2, 2))[0])
    project.order_entries()
    project.run_finders("soscc")
    return project


@given(
    st.lists(
        st.tuples(st.sampled_from(["move_entries", "set_trusted", "set_excluded", "undo", "redo"]), st.integers(0, 79)),
        max_size=12,
    )
)
def test_undo_and_redo_match_snapshot_model(steps):
    project = OpenProject(simulate_dataset(80)[0])
    project.order_entries()
    snapshots, position = [(project.curation.states, project.ordering.order.tolist())], 0
    for step, entry in steps:
        if step in ("undo", "redo"):
            getattr(project, step)()
            position = max(0, position - 1) if step == "undo" else min(len(snapshots) - 1, position + 1)
        else:
            target_arguments = [project.dataset.entries.taxonomy.paths[79 - entry]] if step == "move_entries" else []
            getattr(edits, step)(project, [entry, entry // 2], *target_arguments)
            if project.curation.states != snapshots[position][0]:
                position += 1
                snapshots[position:] = [(project.curation.states, project.ordering.order.tolist())]
        assert (project.curation.states, project.ordering.order.tolist()) == snapshots[position]
        assert project.has_unexported_edits == (snapshots[position][0] != snapshots[0][0])


def test_edit_notifies_once_and_undo_selects_entries():
    project, changes = build_reviewed_project(), []
    project.add_listener(changes.append)
    edits.move_entries(project, [5], ("New",))
    assert sum(ProjectChange.CURATION in change for change in changes) == 1
    project.select_entries([9])
    project.undo()
    assert project.selection == (5,)


def test_failed_edit_changes_nothing():
    project = build_reviewed_project()
    for attempt in (
        lambda: edits.move_entries(project, [0], ("Order0", "uncultured")),
        lambda: project.apply_edit("bad", {0: EntryState(("too short",))}),
    ):
        with pytest.raises(InputError):
            attempt()
    assert project.curation is project.loaded
    assert project.history.edits == ()


def test_proposal_is_not_applied_until_accepted():
    project = build_reviewed_project()
    project.order_entries("soscc-reinserted")
    finding = next(candidate for candidate in project.findings if candidate.entry == 0)
    assert project.ordering.taxonomy.lineages[0] == finding.proposed
    assert project.curation.states[0].lineage == finding.current
    edits.accept_findings(project, [finding])
    assert project.curation.states[0].lineage == simulate_dataset(80, branching=(2, 2, 2))[1][0]
    assert 0 not in [candidate.entry for candidate in project.findings]


def test_rejected_finding_is_hidden_until_undo():
    project = build_reviewed_project()
    first = project.findings[0]
    edits.reject_findings(project, [first])
    project.run_finders("evidence")
    assert first.entry not in [candidate.entry for candidate in project.findings]
    project.undo()
    assert first.entry in [candidate.entry for candidate in project.findings]


def test_stale_finding_is_not_applied():
    project = build_reviewed_project()
    first = project.findings[0]
    edits.move_entries(project, [first.entry], ("Mine",))
    edits.accept_findings(project, [first])
    assert project.curation.states[first.entry].lineage[0] == "Mine"


def test_edit_recomputes_cluster_agreement():
    project = OpenProject(make_linear_dataset([0, 1, 2, 50, 51], [(name,) for name in "aabbb"], ranks=["genus"]))
    project.cluster_entries(ClusteringRequest())
    project.order_entries("clustering")
    assert project.clustering.agreement.adjusted_rand < 1
    edits.move_entries(project, [2], ("a",))
    assert project.clustering.agreement.adjusted_rand == 1
    assert np.array_equal(project.ordering.order, project.clustering.dendrogram.order)


def test_reorder_does_not_modify_matrix():
    project = build_reviewed_project()
    before = project.dataset.distances.values.copy()
    edits.accept_findings(project, project.findings)
    project.order_entries("free")
    assert np.array_equal(project.dataset.distances.values, before)
