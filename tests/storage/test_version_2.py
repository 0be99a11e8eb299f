"""A project that version 0.3.0 saved. Every later release must read all of it, so never regenerate the file."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import taxoheat
from addition_projects import make_ids, simulate_gene
from simulated_sequences import reverse_complement
from stored_projects import PLACEMENT_KEYS, set_note
from taxoheat.model.curation import EntryState
from taxoheat.model.marker import LOADED_MEASURE
from taxoheat.workbench.autosave import open_project, read_project

VERSION_2 = Path(__file__).with_name("version-2.taxoheat")
IDS = [*make_ids(range(5)), "Alba7", "Cana7"]


@pytest.fixture(params=["as saved", "edited again"])
def project(request, tmp_path):
    if request.param == "as saved":
        return read_project(VERSION_2)
    opened = open_project(Path(shutil.copy(VERSION_2, tmp_path)))
    opened.redo()
    set_note(opened, 0, "Later")
    opened.set_history_position(12)
    opened.close()
    return read_project(tmp_path / VERSION_2.name)


def compute_p_distances(texts):
    letters = np.array([list(text) for text in texts])
    return (letters[:, None] != letters).mean(axis=2)


def test_version_2_markers_are_read(project):
    main, second, matrix = project.dataset.markers
    assert (list(project.dataset.ids), main.name, second.name, matrix.name) == (IDS, "main", "second", "matrix")
    input_sequences = simulate_gene(IDS) | {"Cana1": reverse_complement(simulate_gene(IDS)["Cana1"])}
    assert [residues.decode() for residues in main.input_sequences.unaligned.residues] == list(input_sequences.values())
    assert (main.measure, set(main.measures)) == ("k2p", {LOADED_MEASURE, "k2p"})
    assert (main.settings["k2p"]["min_overlap"], second.settings) == (100, {})
    assert [IDS[entry] for entry in second.members] == make_ids(range(3)) and not second.distances.is_dense
    expected = compute_p_distances(simulate_gene(make_ids(range(3)), 1).values())
    np.testing.assert_allclose(second.distances.to_dense().values, expected, atol=0.03)  # the alignment has a few gaps
    assert (matrix.members.tolist(), matrix.distances.to_dense().values[2, 3]) == ([0, 5, 10, 15], 0.125)


def test_version_2_decisions_are_read(project):
    curation = project.curation
    states = dict(zip(IDS, curation.states, strict=True))
    assert curation.ranks == ("family", "tribe", "genus")
    assert states["Alba0"] == EntryState(("Albaceae", "Albeae", "Alba"), note="Seen", metadata=(("voucher", "V 1"),))
    assert states["Bruna0"] == EntryState(("Albaceae", "", "Brunella"), former_names=frozenset({(2, "Bruna")}))
    assert states["Bruna2"] == EntryState(("Canaceae", "", "Cana"), rejected=PLACEMENT_KEYS)
    assert states["Cana1"] == EntryState(("Canaceae", "", "Cana"), reversed=frozenset({"main"}))
    assert states["Dura3"] == EntryState(("Albaceae", "", "Alba"), deferred=PLACEMENT_KEYS)
    assert states["Dura4"] == EntryState(("Canaceae", "", "Dura"), excluded=True)
    assert [opinion.lineage for opinion in states["Alba1"].opinions] == [("Canaceae", "", "Cana")]


def test_version_2_checklist_is_read():
    findings = taxoheat.open_project(VERSION_2).findings
    assert set(findings.query("kind == 'name'").proposed) == {"Canaceae;;Durella"}


def test_version_2_history_is_read(project):
    edits = project.history.edits
    assert (edits[3].label, edits[3].reason, edits[3].author) == (
        "Move Alba1 to Alba",
        "Its relatives are there",
        "first",
    )
    assert [(edit.reason, edit.author) for edit in edits[8].merged_edits] == [("Contaminated", "second")]
    project.redo()
    assert project.curation.states[IDS.index("Cana0")].trusted
    project.set_history_position(0)
    assert (len(project.dataset), len(project.dataset.markers), project.curation.ranks) == (20, 1, ("family", "genus"))
    assert project.curation.states[1] == EntryState(("Canaceae", "Dura"))
