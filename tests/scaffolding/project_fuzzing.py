"""Random operations on a project, and the invariants that must hold after any of them."""

from dataclasses import replace

from merge_documents import merge_document
from taxoheat.core.progress import ignore_progress
from taxoheat.curation import cell_edits, cluster_taxa, edits
from taxoheat.curation.comparison import build_taxonomy_table
from taxoheat.curation.document import Document
from taxoheat.curation.entry_table import EntryTable
from taxoheat.curation.opinions import compute_opinion_states
from taxoheat.model.taxonomy import list_path_taxa
from taxoheat.nomenclature.checklist import Checklist, NameUsage
from taxoheat.phylo.methods import METHODS as TREES
from taxoheat.workbench import trees
from taxoheat.workbench.remeasure import remeasure_project
from taxoheat.workflows import finders, orders
from taxoheat.workflows.clusters.clustering import ClusteringRequest
from taxoheat.workflows.names import use_checklist

NAMES = ("Alpha", "Beta", "Genus1", "Family0", "<b>é", "uncultured")


def sample_entries(project, rng):
    entry_count = len(project.dataset)
    return rng.sample(range(entry_count), min(entry_count, rng.choice([1, 1, 2, 5, entry_count])))


def make_shuffled_table(project, rng):
    table = build_taxonomy_table(project.dataset.ids, project.curation)
    return replace(
        table, lineages=tuple(rng.choice([lineage, rng.choice(table.lineages)]) for lineage in table.lineages)
    )


def merge_random_copy(project, rng):
    """Merge a copy that starts from a random history step and gives some entries the lineage of another entry."""
    theirs = Document(project.project_data)
    theirs.author = "Colleague"
    theirs.set_history_position(rng.randint(0, project.history.position))
    states = theirs.curation.states
    theirs.apply_edit(
        "Move",
        {entry: states[entry].with_new_placement(rng.choice(states).lineage) for entry in sample_entries(theirs, rng)},
    )
    merge_document(project, theirs)


def apply_random_cell_edit(project, rng, entries, name):
    table = EntryTable(project)
    column = rng.choice([candidate for candidate in table.columns if candidate.is_editable])
    text, rank = rng.choice([name, f"{name};Beta", ""]), rng.choice(project.curation.ranks)
    replacements = cell_edits.find_replacements(table, "1", name, [column], entries)
    rng.choice(
        [
            lambda: cell_edits.set_cells(project, {column: dict.fromkeys(entries, text)}),
            lambda: cell_edits.replace_cells(project, "1", name, replacements),
            lambda: cell_edits.add_rank(project, rng.choice(["tribe", "genus"]), rank),
            lambda: cell_edits.remove_rank(project, rank),
        ]
    )()


def apply_random_edit(project, rng):
    """Apply one random edit. May raise `InputError`."""
    curation, entries, name = project.curation, sample_entries(project, rng), rng.choice(NAMES)
    taxa = sorted({taxon for path in curation.taxonomy.paths for taxon in list_path_taxa(path)}) or [("Alpha",)]
    taxon, other = rng.choice(taxa), rng.choice(taxa)
    peer = rng.choice([candidate for candidate in taxa if len(candidate) == len(taxon)])
    ids = project.dataset.ids
    findings = rng.sample(project.findings, min(len(project.findings), rng.choice([2, 9])))
    clusters = project.clustering.agreement.clusters if project.clustering else ()
    rng.choice(
        [
            lambda: edits.move_entries(project, entries, taxon),
            lambda: edits.create_taxon(project, entries, (*taxon[:-1], name)),
            lambda: edits.split_taxon(project, taxon, curation.taxonomy.get_members(taxon)[:1], name),
            lambda: edits.rename_taxon(project, taxon, name),
            lambda: edits.merge_taxon(project, taxon, peer),
            lambda: edits.reparent_taxon(project, taxon, other),
            lambda: rng.choice([edits.accept_findings, edits.reject_findings, edits.defer_findings])(project, findings),
            lambda: rng.choice([edits.set_excluded, edits.set_trusted])(project, entries, rng.random() < 0.6),
            lambda: edits.set_note(project, entries, name),
            lambda: edits.reopen_entries(project, entries),
            lambda: edits.revert_to_loaded(project),
            lambda: apply_random_cell_edit(project, rng, entries, name),
            lambda: cluster_taxa.create_cluster_taxa(project, clusters, len(taxon) - 1, rename=True),
            lambda: merge_random_copy(project, rng),
            lambda: project.apply_edit(
                "Compare", compute_opinion_states(curation, ids, make_shuffled_table(project, rng), name, {})
            ),
            lambda: use_checklist(project, Checklist(name, (NameUsage(taxon[-1], peer[-1]),), {other[-1]: ""})),
        ]
    )()


def move_to_random_step(project, rng):
    rng.choice(
        [project.undo, project.redo, lambda: project.set_history_position(rng.randint(0, len(project.history.edits)))]
    )()


def run_random_analysis(project, rng):
    order_names = [name for name in orders.ORDER_NAMES if name != orders.BY_TREE or project.tree]
    rng.choice(
        [
            lambda: project.run_finders(rng.choice(list(finders.FINDERS))),
            lambda: project.order_entries(rng.choice(order_names)),
            lambda: project.cluster_entries(ClusteringRequest(rng.choice(["average", "single", "dbscan"]))),
            lambda: project.use_marker(rng.choice(project.dataset.markers).name),
            lambda: remeasure_project(project, "jc69", {}),
            lambda: trees.build_tree(project, rng.choice(list(TREES))),
        ]
    )()


def check_invariants(project, is_settled):
    """Assert the invariants of `project`. `is_settled` means no job is running or was cancelled since the last edit."""
    all_entries, curation, ordering = list(range(len(project.dataset))), project.curation, project.ordering
    start = project.history.start
    replayed = dict(enumerate(project.project_data.loaded.with_ranks(start.ranks).states[: start.entries]))
    for edit in project.history.applied_edits:
        assert edit.before == {entry: replayed[entry] for entry in edit.after if entry in replayed}
        replayed |= edit.after
    assert dict(enumerate(curation.states)) == replayed
    assert {len(state.lineage) for state in curation.states} == {len(curation.ranks)}
    for nodes in curation.taxonomy.nodes:
        assert sorted(entry for node in nodes for entry in curation.taxonomy.get_members(node).tolist()) == all_entries
    assert len(set(project.selection) & set(all_entries)) == len(project.selection)
    assert len({(finding.entry, finding.row_key) for finding in project.findings}) == len(project.findings)
    assert all(curation.states[finding.entry].is_pending(finding) for finding in project.findings)
    if ordering:
        assert sorted(ordering.order.tolist()) == all_entries
        assert ordering.tree is None or ordering.tree.order.tolist() == ordering.order.tolist()
        assert orders.is_preview(ordering.name) or ordering.taxonomy.paths == curation.taxonomy.paths
    if project.clustering:
        clustered = [entry for cluster in project.clustering.agreement.clusters for entry in cluster.entries.tolist()]
        assert sorted(clustered) == sorted(project.clustering.request.entries or project.dataset.marker.members)
    if is_settled and project.method:
        expected_findings = finders.run_review(
            project.method, project.dataset, curation, project.settings, ignore_progress
        ).report.findings
        assert list(map(_get_comparison_key, project.findings)) == list(map(_get_comparison_key, expected_findings))


def _get_comparison_key(finding):
    return finding.entry, finding.kind, finding.marker, finding.proposed, finding.evidence
