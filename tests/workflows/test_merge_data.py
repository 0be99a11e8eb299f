"""Merging projects whose curators have added entries, markers and ranks."""

import os
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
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
from merge_documents import copy_document, find_conflict_rows, merge_document
from simulated_sequences import reverse_complement
from stored_projects import confirm_placement
from taxoheat.cli import main
from taxoheat.core.errors import InputError
from taxoheat.curation import cell_edits, edits
from taxoheat.curation.document import Document
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.genome_distances import GenomeDistanceMatrix
from taxoheat.model.taxonomy import list_path_taxa
from taxoheat.storage.saving import save_project
from taxoheat.storage.writer import StoredView
from taxoheat.workbench.autosave import open_project, read_project
from taxoheat.workflows.additions import build_addition
from taxoheat.workflows.merge import merge_file
from tsv_tables import read_tsv_by_id

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")

IDS = make_ids(range(5))


@pytest.fixture
def ours():
    return Document(make_initial_dataset())


def add_sequences(document, texts, marker_name="main", **options):
    build_addition(document, make_inputs(texts, **options), marker_name, "skip").apply_to(document)


def add_matrix(document, ids, marker_name, scale):
    positions = scale * np.arange(len(ids))
    matrix = DistanceMatrix(tuple(ids), abs(positions[:, None] - positions))
    build_addition(document, replace(make_inputs(simulate_gene(ids)), data=matrix), marker_name).apply_to(document)


def get_state(document, entry_id):
    return document.curation.states[document.dataset.entries.index_by_id[entry_id]]


def get_sequences(document):
    """Return each entry's sequences, by id."""
    sequences = {entry_id: set() for entry_id in document.dataset.ids}
    for data in filter(None, (marker.input_sequences for marker in document.dataset.markers)):
        for entry_id, residues in zip(data.ids, data.unaligned.residues, strict=True):
            sequences[entry_id].add(residues)
    return sequences


def get_matrices(document):
    return {marker.distances.values.tobytes() for marker in document.dataset.markers if not marker.input_sequences}


def test_their_entries_come_with_sequences_metadata_and_states(ours):
    theirs = copy_document(ours)
    add_sequences(ours, simulate_gene(["Dura7"]))
    add_sequences(theirs, simulate_gene(["Alba7", "Cana7"]), columns={"country": ("Peru", "Chad")})
    edits.set_note(theirs, [20], "checked")
    edits.set_excluded(theirs, [21])
    assert not merge_document(ours, theirs).conflicts
    assert ours.dataset.ids[20:] == ("Dura7", "Alba7", "Cana7")
    assert ours.dataset.entries.get_column("country")[20:] == ["", "Peru", "Chad"]
    assert ours.curation.states[21:] == theirs.curation.states[20:]
    assert ours.dataset.distances.values[21, 0] == theirs.dataset.distances.values[20, 0]
    assert ours.history.undoable_edit.merged_edits[0].label == "Add 2 entries from new.fasta"


def test_new_entries_of_both_sides_follow_changes_of_taxa(ours):
    theirs = copy_document(ours)
    edits.rename_taxon(ours, ("Albaceae",), "Novaceae")
    add_sequences(ours, simulate_gene(["Cana7", "Dura7"]))
    edits.merge_taxon(theirs, ("Canaceae", "Cana"), ("Albaceae", "Bruna"))
    edits.reparent_taxon(theirs, ("Canaceae", "Dura"), ("Duraceae",))
    add_sequences(theirs, simulate_gene(["Alba8", "Cana8"]))
    expected = {
        "Cana7": "Novaceae;Bruna",
        "Dura7": "Duraceae;Dura",
        "Alba8": "Novaceae;Alba",
        "Cana8": "Novaceae;Bruna",
    }
    for first, second in ((copy_document(ours), theirs), (copy_document(theirs), ours)):
        assert not merge_document(first, second).conflicts
        assert {key: ";".join(get_state(first, key).lineage) for key in expected} == expected


def test_their_new_entry_shares_the_conflict_of_its_taxon(ours):
    theirs = copy_document(ours)
    edits.rename_taxon(ours, ("Albaceae", "Alba"), "Mine")
    edits.rename_taxon(theirs, ("Albaceae", "Alba"), "Theirs")
    add_sequences(theirs, simulate_gene(["Alba8"]))
    merge_document(ours, theirs)
    assert get_state(ours, "Alba8").lineage[1] == "Mine"
    edits.accept_findings(ours, *find_conflict_rows(ours))
    assert [get_state(ours, key).lineage[1] for key in ("Alba0", "Alba8")] == ["Theirs"] * 2


def test_one_id_with_two_sequences_gives_two_entries(ours):
    theirs = copy_document(ours)
    add_sequences(ours, simulate_gene(["Alba7"]))
    add_sequences(theirs, {"Alba7": simulate_gene(["Dura7"])["Dura7"]})
    edits.move_entries(theirs, [20], ("Canaceae", "Dura"))
    assert [conflict.id for conflict in merge_document(ours, theirs).conflicts] == ["Alba7", "Alba7_2"]
    assert [state.lineage[1] for state in ours.curation.states[20:]] == ["Alba", "Dura"]
    edits.set_note(theirs, [20], "later")
    merge_document(ours, theirs)
    assert [state.note for state in ours.curation.states[20:]] == ["", "later"]
    merge_document(theirs, ours)
    assert [state.lineage[1] for state in theirs.curation.states[20:]] == ["Dura", "Alba"]
    assert not merge_document(ours, theirs).extension


@pytest.mark.parametrize("transform", [str, reverse_complement])
def test_entry_that_both_added_gets_their_names_and_metadata(ours, transform):
    theirs, text = copy_document(ours), simulate_gene(["Alba7"])["Alba7"]
    add_sequences(ours, {"Alba7": text}, named=False, columns={"host": ("bee",)})
    add_sequences(theirs, {"Alba7": transform(text)}, columns={"host": ("ant",), "country": ("Peru",)})
    assert [conflict.decision for conflict in merge_document(ours, theirs).conflicts] == ["set host to 'ant'"]
    assert [state.lineage for state in ours.curation.states[20:]] == [("Albaceae", "Alba")]
    assert ours.dataset.entries.get_column("country")[20] == "Peru"


def test_markers_with_one_name_are_joined_only_if_they_hold_one_gene(ours):
    theirs = copy_document(ours)
    for document, ids, seed in ((ours, IDS[:8], 2), (theirs, IDS[4:12], 3)):
        add_sequences(document, simulate_gene(ids, 1), "ITS")
        add_sequences(document, simulate_gene(ids, seed), "other")
        add_matrix(document, ids, "ANI", seed / 100)
    assert not merge_document(ours, theirs).conflicts
    expected = {"main": 20, "ITS": 12, "other": 8, "ANI": 8, "other_2": 8, "ANI_2": 8}
    assert {marker.name: len(marker) for marker in ours.dataset.markers} == expected
    merge_document(theirs, ours)
    assert sorted(map(len, theirs.dataset.markers)) == sorted(expected.values())
    assert not merge_document(ours, theirs).has_changes


def test_new_release_gets_added_data_but_not_withdrawn_entries(ours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_sequences(ours, simulate_gene(["Alba7"]))
    add_matrix(ours, [*IDS, "Alba7"], "ANI", 0.01)
    edits.rename_taxon(ours, ("Albaceae", "Alba"), "Nova")
    edits.set_excluded(ours, [10, 11])
    save_project(ours, StoredView(), tmp_path / "old.taxoheat")
    texts = simulate_gene([*IDS[1:], "Alba8"])
    texts |= {"Alba1": texts["Dura1"], "Cana0": texts["Dura0"], "Cana1": texts["Cana1"][10:]}
    rows = (f"{key}\t{FAMILY_BY_GENUS[get_genus(key)]}\t{get_genus(key)}\t{text}\n" for key, text in texts.items())
    (tmp_path / "new.tsv").write_text("".join(["id\tfamily\tgenus\tsequence\n", *rows]))
    assert main(["curate", "new.tsv", "--carry-on", "old.taxoheat", "-o", "out"]) == 0
    new = read_project(tmp_path / "out" / "project.taxoheat")
    assert set(new.dataset.ids) == {*texts, "Alba7"}
    assert list(read_tsv_by_id(tmp_path / "out" / "misfits.tsv")) == ["Alba0", "Cana0"]
    assert [get_state(new, key).lineage[1] for key in ("Alba1", "Alba7", "Alba8")] == ["Nova"] * 3
    assert [get_state(new, key).excluded for key in ("Cana0", "Cana1")] == [False, True]
    assert np.array_equal(new.dataset.markers[1].distances.values, ours.dataset.markers[1].distances.values[1:, 1:])


def test_merge_command_keeps_the_measure(ours, tmp_path):
    theirs, paths = copy_document(ours), [str(tmp_path / f"{name}.taxoheat") for name in ("mine", "theirs", "both")]
    add_sequences(theirs, simulate_gene(["Alba7"]))
    save_project(theirs, StoredView(), tmp_path / "theirs.taxoheat")
    save_project(ours, StoredView(), tmp_path / "mine.taxoheat")
    project = taxoheat.open_project(paths[0])
    project.measure("svd", rank=3)
    project.save(paths[0])
    assert main(["merge", *paths[:2], "-o", paths[2]]) == 0
    expected = taxoheat.measure(simulate_gene([*IDS, "Alba7"]), "svd", rank=3)
    assert np.allclose(taxoheat.open_project(paths[2]).distances, expected, atol=1e-5)


def load_document(texts, **options):
    return Document(make_inputs(texts, **options).build_dataset())


@pytest.mark.parametrize("is_carry_on", [False, True])
def test_original_entries_come_only_in_a_merge_and_markers_always(ours, is_carry_on):
    ids = [*IDS, "Alba7"]
    with_marker = load_document(simulate_gene(ids))
    add_sequences(with_marker, simulate_gene(ids, 1), "ITS")
    theirs = Document(with_marker.dataset)
    edits.rename_taxon(ours, ("Albaceae",), "Novaceae")
    merge_document(ours, theirs, is_carry_on)
    expected_ids = IDS if is_carry_on else ids
    assert get_sequences(ours) == {key: get_sequences(theirs)[key] for key in expected_ids}
    assert {get_state(ours, key).lineage[0] for key in expected_ids} == {"Novaceae", "Canaceae"}
    assert not merge_document(ours, theirs, is_carry_on).has_changes


def test_original_id_with_two_sequences_is_a_conflict(ours):
    theirs = load_document(simulate_gene(IDS) | {"Alba1": simulate_gene(["Dura7"])["Dura7"]})
    edits.set_trusted(theirs, [1])
    assert [conflict.id for conflict in merge_document(ours, theirs).conflicts] == ["Alba1", "Alba1_2"]
    assert [get_state(ours, key).trusted for key in ("Alba1", "Alba1_2")] == [False, True]


@pytest.mark.parametrize(("named", "expected"), [(True, (20, 20)), (False, (40,))])
def test_other_sequences_are_another_marker_only_if_the_taxonomies_agree(ours, named, expected):
    theirs = load_document(simulate_gene(IDS, 1), named=named)
    edits.set_trusted(theirs, [1])
    merge_document(ours, theirs)
    assert ours.history.extent.markers == expected
    assert get_state(ours, "Alba1").trusted == named
    assert not merge_document(ours, theirs).has_changes


def test_original_columns_and_marks_fill_only_blank_cells():
    texts = simulate_gene(["Alba1", "Alba2"])
    ours = load_document(texts, named=False, columns={"host": ("bee", "")})
    theirs = load_document(texts, columns={"host": ("ant", "fly"), "type": ("yes", "no")})
    assert not merge_document(ours, theirs).conflicts
    assert ours.dataset.entries.get_column("host") == ["bee", "fly"]
    assert [(state.lineage[1], state.trusted) for state in ours.curation.states] == [("Alba", True), ("Alba", False)]
    assert {edit.timestamp for edit in ours.history.undoable_edit.merged_edits} == {
        ours.history.undoable_edit.timestamp
    }


def test_overlapping_matrices_with_equal_values_are_joined(ours):
    theirs = copy_document(ours)
    add_matrix(ours, IDS[:3], "ANI", 0.125)
    add_matrix(theirs, IDS[1:4], "ANI", 0.125)
    merge_document(ours, theirs)
    expected = [[0, 1, 2, np.nan], [1, 0, 1, 2], [2, 1, 0, 1], [np.nan, 2, 1, 0]]
    assert np.array_equal(8 * ours.dataset.markers[-1].distances.values, expected, equal_nan=True)


def test_joined_genome_matrices_keep_their_aligned_fractions(tmp_path):
    values = abs(np.arange(4)[:, None] - np.arange(4)) / 8
    fractions = np.arange(16, dtype=np.float32).reshape(4, 4) / 16
    genomes = GenomeDistanceMatrix(tuple(IDS[:4]), values, aligned_fractions=fractions)
    for name, rows in (("ours", np.arange(3)), ("theirs", np.arange(1, 4))):
        matrix = genomes.to_dense(rows)
        document = Document(replace(make_inputs(simulate_gene(matrix.ids)), data=matrix).build_dataset())
        save_project(document, StoredView(), tmp_path / f"{name}.taxoheat")
    project = open_project(tmp_path / "ours.taxoheat")
    merge_file(project, tmp_path / "theirs.taxoheat").apply_to(project)
    project.close()
    expected = fractions.copy()
    expected[0, 3] = expected[3, 0] = np.nan
    (marker,) = read_project(tmp_path / "ours.taxoheat").dataset.markers
    assert np.array_equal(marker.distances.aligned_fractions, expected, equal_nan=True)


def test_their_tree_is_taken_unless_we_have_one(tmp_path):
    texts = simulate_gene(["Alba1", "Alba2", "Cana1"])
    trees = {"none": None, "first": "((Alba1:1,Alba2:1):1,Cana1:2);", "second": "((Alba1:1,Cana1:1):1,Alba2:2);"}
    for name, newick in trees.items():
        taxoheat.read(texts, tree=newick).save(tmp_path / f"{name}.taxoheat")
    for name, expected in (("none", ["Alba1", "Cana1", "Alba2"]), ("first", ["Alba1", "Alba2", "Cana1"])):
        paths = [str(tmp_path / f"{stem}.taxoheat") for stem in (name, "second", f"merged-{name}")]
        assert main(["merge", *paths[:2], "-o", paths[2]]) == 0
        assert list(read_project(paths[2]).tree.phylogeny.tip_names) == expected


def test_undo_uses_markers_that_were_computed_in_advance(tmp_path):
    api_project = taxoheat.read(simulate_gene(IDS))
    api_project.add(simulate_gene(["Alba7"]))
    api_project.measure("k2p")
    api_project.save(tmp_path / "added.taxoheat")
    project = read_project(tmp_path / "added.taxoheat")
    markers = project.compute_markers_at(0)
    project.set_history_position(0, markers)
    assert project.dataset.distances is markers[0].measures["k2p"]
    assert len(project.dataset.distances) == len(IDS)


def apply_random_step(document, rng):
    """Make one edit of any kind, or none if it is invalid."""
    taxa = sorted({taxon for path in document.curation.taxonomy.paths for taxon in list_path_taxa(path)}) or [("X",)]
    taxon, entries = rng.choice(taxa), rng.sample(range(len(document.dataset)), rng.choice([1, 1, 3]))
    peer = rng.choice([candidate for candidate in taxa if len(candidate) == len(taxon)])
    name, ranks, gene = f"N{rng.randrange(10**6)}", document.curation.ranks, rng.randint(1, 2)
    state = document.curation.states[entries[0]]
    edit, *arguments = rng.choice(
        [
            (edits.move_entries, entries, taxon),
            (edits.create_taxon, entries, (*taxon[:-1], name)),
            (edits.rename_taxon, taxon, name),
            (edits.merge_taxon, taxon, peer),
            (edits.reparent_taxon, taxon, rng.choice(taxa)),
            (edits.set_excluded, entries, rng.random() < 0.7),
            (edits.set_trusted, entries),
            (edits.set_note, entries, rng.choice(["verified", "not verified", name])),
            (confirm_placement, entries),
            (Document.apply_edit, "Correct", {entries[0]: replace(state, metadata=(("host", name),))}),
            (cell_edits.add_rank, rng.choice(["tribe", "subfamily"]), ranks[-1]),
            (cell_edits.remove_rank, rng.choice(["tribe", "subfamily", "family"])),
            (add_sequences, simulate_gene(rng.sample(make_ids([5, 6]), 2))),
            (add_sequences, {rng.choice(make_ids([5])): simulate_gene([f"Dura{name[1:]}"]).popitem()[1]}),
            (add_sequences, simulate_gene(rng.sample(make_ids(range(6)), 6), gene), f"gene{gene}"),
            (add_matrix, rng.sample(IDS, 5), f"matrix{gene}", rng.random()),
        ]
    )
    with suppress(InputError):
        edit(document, *arguments)


def assert_edits_survive(side, fork, merged, reported_ids):
    """Assert that what `side` has changed since `fork` is in `merged`, unless its entry is among `reported_ids`."""
    merged_sequences, ranks = get_sequences(merged), side.curation.ranks
    assert get_matrices(side) <= get_matrices(merged)
    assert set(ranks) - set(fork.curation.ranks) <= set(merged.curation.ranks)
    bases = side.loaded.states[len(fork.dataset) :]
    bases = fork.curation.with_ranks(ranks).states + tuple(replace(base, lineage=("",) * len(ranks)) for base in bases)
    former_names = {name for state in merged.curation.states for _, name in state.former_names}
    for (entry_id, sequences), base, state in zip(
        get_sequences(side).items(), bases, side.curation.states, strict=True
    ):
        candidates = [
            key for key in merged_sequences if key.startswith(entry_id) and sequences <= merged_sequences[key]
        ]
        assert candidates
        if not reported_ids.isdisjoint(candidates):
            continue
        result = get_state(merged, candidates[0])
        assert state.note == base.note or state.note in result.note.split(" | ")
        assert state.excluded in (base.excluded, result.excluded)
        assert state.trusted in (base.trusted, result.trusted)
        assert state.metadata in (base.metadata, result.metadata)
        assert state.rejected - base.rejected <= result.rejected
        # The lowest name that the side assigned is preserved, unless the old or the new taxon was renamed.
        for rank in [rank for rank in range(len(ranks)) if state.lineage[rank] != base.lineage[rank]][-1:]:
            names = state.lineage[rank], base.lineage[rank]
            assert not names[0] or names[0] in result.lineage or not former_names.isdisjoint(names)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAXOHEAT_SEEDS", 12))))
def test_every_edit_is_in_the_saved_result_or_among_its_conflicts(ours, tmp_path, seed):
    rng, our_path, their_path = random.Random(seed), tmp_path / "ours.taxoheat", tmp_path / "theirs.taxoheat"
    for _ in range(3):
        apply_random_step(ours, rng)
    fork, theirs = copy_document(ours), copy_document(ours)
    for document, path in ((ours, our_path), (theirs, their_path)):
        for _ in range(8):
            apply_random_step(document, rng)
        save_project(document, StoredView(), path)
    project = open_project(our_path)
    result = merge_file(project, their_path)
    result.apply_to(project)
    project.close()
    merged = read_project(our_path)
    assert get_document_data(merged) == get_document_data(project)
    queued_ids = {merged.dataset.ids[finding.entry] for row in find_conflict_rows(merged) for finding in row}
    assert {conflict.id for conflict in result.conflicts} - {""} <= queued_ids
    assert_edits_survive(theirs, fork, merged, queued_ids)
    assert_edits_survive(ours, fork, merged, set())
    assert not merge_file(merged, their_path).has_changes
    merge_document(theirs, merged)
    assert len(theirs.dataset) == len(merged.dataset)
    assert not merge_document(theirs, merged).has_changes
    merged.set_history_position(ours.history.position)
    assert get_document_data(merged) == get_document_data(ours)
