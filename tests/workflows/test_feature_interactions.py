"""Regression tests for bugs in the interaction of two features."""

import pytest

import taxoheat
from addition_projects import (
    FAMILY_BY_GENUS,
    get_document_data,
    get_genus,
    make_ids,
    make_initial_dataset,
    make_inputs,
    simulate_gene,
)
from stored_projects import ManualEventLoop, set_note
from taxoheat.curation import cell_edits, edits
from taxoheat.finders.sequence_checks import finder
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import reverse_complement
from taxoheat.nomenclature.ranks import match_ranks
from taxoheat.storage import bulk, drafts
from taxoheat.workbench.autosave import Autosave, open_project, read_project, write_project
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.additions import build_addition, read_addition
from taxoheat.workflows.clusters.clustering import ClusteringRequest
from taxoheat.workflows.orders import BY_CLUSTERING

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")
IDS = make_ids(range(5))


def write_table(path, header, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in (header.split(), *rows)))
    return path


def write_specimen_table(path, ids_by_gene):
    """Write a table with a row for each specimen and gene, in BOLD's layout, and return `path`."""
    rows = [
        (name, FAMILY_BY_GENUS[get_genus(name)], get_genus(name), marker, text)
        for seed, (marker, ids) in enumerate(ids_by_gene.items())
        for name, text in simulate_gene(ids, seed).items()
    ]
    return write_table(path, "processid family genus marker_code nuc", rows)


def build_api_project(texts):
    lineages = {name: f"f__{FAMILY_BY_GENUS[get_genus(name)]};g__{get_genus(name)}" for name in texts}
    return taxoheat.read(texts, lineages)


def build_sequences_with_reversal():
    texts = simulate_gene(IDS)
    return texts | {"Cana1": reverse_complement(texts["Cana1"].encode()).decode()}


def test_added_rank_exposes_names_of_added_entries(tmp_path):
    project = OpenProject(make_initial_dataset())
    rows = [("Alba7", "Albaceae", "Albeae", "Alba", simulate_gene(["Alba7"])["Alba7"])]
    addition = read_addition(project, [write_table(tmp_path / "new.tsv", "id family Tribe genus sequence", rows)])
    addition.apply_to(project)
    assert any("Add the rank" in notice for notice in addition.notices)
    cell_edits.add_rank(project, "tribe", "genus")
    assert project.curation.states[20].lineage == project.loaded.states[20].lineage == ("Albaceae", "Albeae", "Alba")


def test_added_entries_fill_curator_added_rank(tmp_path):
    project = OpenProject(make_initial_dataset())
    cell_edits.add_rank(project, "Tribe", "genus")
    rows = [("Alba7", "Albaceae", "Albeae", "Alba", simulate_gene(["Alba7"])["Alba7"])]
    addition = read_addition(project, [write_table(tmp_path / "new.tsv", "id family tribe genus sequence", rows)])
    addition.apply_to(project)
    assert project.curation.states[20].lineage == ("Albaceae", "Albeae", "Alba")
    assert not any("Add the rank" in notice for notice in addition.notices)


def test_unrelated_ranks_are_not_mapped_by_position(tmp_path):
    project = OpenProject(make_initial_dataset())
    rows = [("Alba7", "Albia", "Albales", simulate_gene(["Alba7"])["Alba7"])]
    read_addition(project, [write_table(tmp_path / "new.tsv", "id class order sequence", rows)]).apply_to(project)
    assert project.curation.states[20].lineage == ("", "")
    other = write_table(tmp_path / "other.tsv", "id class order", [(name, "Albia", "Albales") for name in IDS])
    with pytest.raises(taxoheat.InputError, match="share no rank"):
        build_api_project(simulate_gene(IDS)).compare(other)


@pytest.mark.parametrize(
    ("old", "new", "expected_indices"),
    [
        ("family genus", "Genus species", [1, None]),
        ("family genus", "level1 level2", [0, 1]),
        ("family genus", "family rank2", [0, 1]),
        ("family genus", "family clade", [0, None]),
        ("domain phylum", "kingdom phylum", [0, 1]),
        ("domain kingdom", "kingdom rank2", [1, None]),
    ],
)
def test_ranks_match_by_position_only_if_compatible(old, new, expected_indices):
    assert match_ranks(old.split(), new.split()) == expected_indices


def test_duplicate_id_is_renamed_consistently_across_markers(tmp_path):
    project = taxoheat.read(write_specimen_table(tmp_path / "old.tsv", {"COI-5P": IDS, "28S": IDS[1:]}))._project
    new = write_specimen_table(tmp_path / "new.tsv", dict.fromkeys(["COI-5P", "28S"], ("Alba0", "Cana1", "Cana7")))
    read_addition(project, [new], existing_id_policy="rename").apply_to(project)
    assert project.dataset.ids[20:] == ("Alba0_2", "Cana1_2", "Cana7")
    assert [marker.members[-3:].tolist() for marker in project.dataset.markers] == [[20, 21, 22]] * 2


@pytest.mark.parametrize(("first", "second"), [("is_type", "trusted"), ("trusted", "is_type")])
def test_trust_from_different_columns_survives_export(tmp_path, first, second):
    def write_trusted_table(column, ids):
        rows = [(name, get_genus(name), "yes" * (name == ids[0]), text) for name, text in simulate_gene(ids).items()]
        return write_table(tmp_path / f"{column}.tsv", f"id genus {column} sequence", rows)

    project = taxoheat.read(write_trusted_table(first, IDS))
    project.add(write_trusted_table(second, make_ids([7])))
    project.write(tmp_path / "out.tsv")
    for candidate in (project, taxoheat.read(simulate_gene(IDS + make_ids([7])), tmp_path / "out.tsv")):
        assert candidate._project.curation.trusted.nonzero()[0].tolist() == [0, 20]


def test_added_ani_matrix_is_detected_and_placeholders_are_rejected(tmp_path):
    pairs = [(one, other, "99" if get_genus(one) == get_genus(other) else "80") for one in IDS for other in IDS]
    ani = write_table(tmp_path / "pairs.tsv", "query reference ANI", [pair for pair in pairs if pair[0] != pair[1]])
    project = build_api_project(simulate_gene(IDS))
    project.add(ani)
    assert project._project.dataset.markers[1].identity == "ANI"
    with pytest.raises(taxoheat.InputError, match="placeholders"):
        project.add(simulate_gene(["Alba7"]), {"Alba7": "f__Albaceae;g__Alba"}, placeholders=["Alba"])


def test_project_with_stale_view_opens(tmp_path):
    """After a crash, the stored view state can be up to two seconds older than the last edit."""
    write_project(OpenProject(make_initial_dataset()), tmp_path / "p.taxoheat")
    project = open_project(tmp_path / "p.taxoheat")
    build_addition(project, make_inputs(simulate_gene(make_ids([7])))).apply_to(project)
    cell_edits.add_rank(project, "tribe")
    project.run_finders("soscc", {"rank": "tribe", "ids": project.dataset.ids[10:]})
    project.cluster_entries(ClusteringRequest(rank=2, entries=tuple(range(24))))
    project.order_entries(BY_CLUSTERING)
    project.autosave.save_view_state()
    project.set_history_position(0)
    reopened = read_project(tmp_path / "p.taxoheat")
    reopened.start_jobs()
    assert reopened.review and reopened.ordering
    project.close()


def test_undone_reversal_is_reported_again(tmp_path):
    project = build_api_project(build_sequences_with_reversal())
    project.accept("Cana1")
    project.save(tmp_path / "p.taxoheat")
    reopened = taxoheat.open_project(tmp_path / "p.taxoheat")
    assert reopened.findings.empty
    reopened.undo()
    assert reopened.findings["kind"].to_dict() == {"Cana1": "reversed"}


@pytest.mark.parametrize("is_corrected", [False, True])
def test_reversal_is_merged_only_for_same_sequence(tmp_path, is_corrected):
    old = build_api_project(build_sequences_with_reversal())
    old.accept("Cana1")
    old.save(tmp_path / "old.taxoheat")
    new = build_api_project(simulate_gene(IDS) if is_corrected else build_sequences_with_reversal())
    new.merge_project(tmp_path / "old.taxoheat")
    new.write(tmp_path / "out.fasta")
    assert simulate_gene(IDS)["Cana1"] in (tmp_path / "out.fasta").read_text().replace("\n", "")


def test_rejection_is_merged_into_release_with_named_marker(tmp_path):
    texts = simulate_gene(IDS) | {"Alba0": simulate_gene(["Dura9"])["Dura9"]}
    old = build_api_project(texts)
    old.reject("Alba0")
    old.save(tmp_path / "old.taxoheat")
    rows = [(name, FAMILY_BY_GENUS[get_genus(name)], get_genus(name), "COI-5P", text) for name, text in texts.items()]
    new = taxoheat.read(write_table(tmp_path / "new.tsv", "processid family genus marker_code nuc", rows))
    assert new.markers == ["COI-5P"] and "Alba0" in new.findings.index
    new.merge_project(tmp_path / "old.taxoheat")
    assert new.findings.empty


def test_trusted_entry_doubtful_in_two_markers_stays_queued():
    project = build_api_project(simulate_gene(IDS) | {"Alba0": simulate_gene(["Dura9"])["Dura9"]})
    project.trust("Alba0")
    project.add(simulate_gene(IDS, 1) | {"Alba0": simulate_gene(["Dura9"], 1)["Dura9"]}, marker="second")
    assert project.findings.loc[["Alba0"], "kind"].tolist() == ["doubtful"] * 2


def test_findings_are_independent_of_previous_active_marker(tmp_path):
    project = build_api_project(simulate_gene(IDS))
    project.add(simulate_gene(IDS[5:], 1), marker="second")
    project.compare(write_table(tmp_path / "other.tsv", "id family genus", [("Alba0", "Canaceae", "Dura")]))
    assert len(project.findings) == 1
    project.use_marker("second")
    project.save(tmp_path / "p.taxoheat")
    assert project.findings.equals(taxoheat.open_project(tmp_path / "p.taxoheat").findings)


def test_background_write_after_addition_keeps_file_valid(tmp_path):
    owner, pending_jobs = ManualEventLoop(), []
    owner.jobs.submit_job = lambda name, work, *_: pending_jobs.append(work)
    Autosave(project := OpenProject(make_initial_dataset(), owner.jobs))
    set_note(project, 0, "first")
    build_addition(project, make_inputs(simulate_gene(make_ids([7])))).apply_to(project)
    pending_jobs[0](lambda *_: None)
    project.close()
    assert get_document_data(read_project(drafts.list_abandoned_drafts()[0].path)) == get_document_data(project)


def test_write_ahead_marker_needs_no_bulk_write_on_commit(monkeypatch):
    owner = ManualEventLoop()
    Autosave(project := OpenProject(make_initial_dataset(), owner.jobs))
    for seed, ids in ((1, IDS), (2, IDS[5:])):  # the first addition is discarded
        addition = build_addition(project, make_inputs(simulate_gene(ids, seed)), "second")
        project.autosave.write_ahead(addition.dataset, lambda: None)
        owner.wait_for_jobs()
        assert get_document_data(
            read_project(next(drafts.get_drafts_directory().glob("*.taxoheat")))
        ) == get_document_data(project)
    monkeypatch.delattr(bulk, "iter_measure_rows")
    addition.apply_to(project)
    project.close()
    assert not owner.errors and get_document_data(
        read_project(drafts.list_abandoned_drafts()[0].path)
    ) == get_document_data(project)


def test_chimera_search_is_cached_until_sequences_are_added(tmp_path, monkeypatch):
    texts, path = simulate_gene(IDS), tmp_path / "p.taxoheat"
    write_project(build_api_project(texts | {"Alba0": texts["Alba1"][:150] + texts["Dura1"][150:]})._project, path)
    project = open_project(path)
    project.run_finders()
    project.close()
    assert "chimera" in [finding.kind for finding in project.findings]
    monkeypatch.setattr(finder, "find_crossovers", lambda *_: [])
    reopened = open_project(path)
    reopened.run_finders()
    assert list(map(repr, reopened.findings)) == list(map(repr, project.findings))
    build_addition(reopened, make_inputs(simulate_gene(["Cana7"]))).apply_to(reopened)
    reopened.close()
    assert "chimera" not in taxoheat.open_project(path).findings["kind"].tolist()


def test_measure_survives_discarding_undone_addition(tmp_path):
    write_project(OpenProject(make_initial_dataset()), tmp_path / "p.taxoheat")
    project = open_project(tmp_path / "p.taxoheat")
    build_addition(project, make_inputs(simulate_gene(make_ids([7])))).apply_to(project)
    project.undo()
    project.use_measure("doubled", DistanceMatrix(project.dataset.ids, 2 * project.dataset.distances.values))
    edits.set_excluded(project, [0])
    project.close()
    assert read_project(tmp_path / "p.taxoheat").measure == "doubled"


def test_multi_marker_draft_is_recovered_with_read_options(tmp_path, monkeypatch):
    source = write_specimen_table(tmp_path / "old.tsv", {"COI-5P": IDS, "28S": IDS[3:]})
    project = OpenProject(taxoheat.read(source, where=["genus!=Dura"], placeholders=["Bruna"])._project.dataset)
    monkeypatch.setattr(Autosave, "write_pending_measures", lambda _: None)
    Autosave(project)
    cell_edits.add_rank(project, "tribe", "genus")
    project.close()
    assert len(project.dataset) == 15
    assert get_document_data(read_project(drafts.list_abandoned_drafts()[0].path)) == get_document_data(project)


def test_named_trusted_column_applies_to_added_entries(tmp_path):
    def write_trusted_table(name, ids, column):
        rows = [
            (entry_id, get_genus(entry_id), "yes" if entry_id.endswith("1") else "no", text)
            for entry_id, text in simulate_gene(ids).items()
        ]
        return write_table(tmp_path / name, f"id genus {column} sequence", rows)

    taxoheat.read(write_trusted_table("first.tsv", IDS, "Vouchered"), trusted="vouchered").save(tmp_path / "p.taxoheat")
    project = taxoheat.open_project(tmp_path / "p.taxoheat")
    project.add(write_trusted_table("second.tsv", ["Alba11", "Alba12"], "Vouchered"))
    project.add(write_trusted_table("third.tsv", ["Alba21", "Alba22"], "is_type"))
    project.save(tmp_path / "p.taxoheat")
    assert [state.trusted for state in read_project(tmp_path / "p.taxoheat").curation.states[20:]] == [True, False] * 2
