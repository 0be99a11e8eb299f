"""Merging, checklists and look-ups, through the window."""

from unittest.mock import Mock

import pytest
from PySide6.QtGui import QDesktopServices

from addition_projects import make_ids, make_initial_dataset, make_inputs, simulate_gene
from merge_documents import copy_document, get_lineages, make_document
from taxoheat.curation import cell_edits, edits
from taxoheat.curation.document import Document
from taxoheat.storage.saving import save_project
from taxoheat.storage.writer import StoredView
from taxoheat.workbench import queue
from taxoheat.workflows.additions import build_addition

LINEAGES = "a=Albaceae;Alba b=Albaceae;Alba c=Albaceae;Cana d=Albaceae;Cana e=Albaceae;Vetus f=Albaceae;Vetus"


def select_first_finding(driver, kind):
    queue.select_rows(driver.project, queue.get_row_leads(driver.project, queue.QueueFilter(kind))[:1])
    driver.wait_until_idle()


def test_accept_and_reject_resolve_merge_conflicts(driver, tmp_path):
    other_project = copy_document(make_document(LINEAGES, "family genus"))
    edits.move_entries(other_project, [0], ("Albaceae", "Cana"))
    edits.move_entries(other_project, [2], ("Albaceae", "Vetus"))
    edits.set_note(other_project, [5], "Seen")
    save_project(other_project, StoredView(), tmp_path / "theirs.taxoheat")
    driver.show_dataset(other_project.dataset)
    edits.set_excluded(driver.project, [0, 2])
    driver.run_action("merge-work")
    driver.choose_file(tmp_path / "theirs.taxoheat")
    assert len(driver.get_dialog().table.items) == 2
    driver.get_dialog().accept()
    assert driver.project.curation.states[5].note == "Seen"
    for key in "AR":
        select_first_finding(driver, "conflict")
        driver.press_keys(key)
    assert get_lineages(driver.project)[0:3:2] == ["Albaceae;Cana"] * 2
    assert driver.project.curation.excluded[[0, 2]].tolist() == [False, True]
    assert not queue.get_row_leads(driver.project, queue.QueueFilter("conflict"))


@pytest.mark.parametrize(("action", "prefix"), [("merge-work", "Merged with"), ("carry-on", "Carried on from")])
def test_summary_title_names_action_and_file(driver, tmp_path, action, prefix):
    document = make_document(LINEAGES, "family genus")
    save_project(document, StoredView(), tmp_path / "theirs.taxoheat")
    driver.show_dataset(document.dataset)
    driver.run_action(action)
    driver.choose_file(tmp_path / "theirs.taxoheat")
    assert driver.get_dialog().windowTitle() == f"{prefix} theirs.taxoheat"
    driver.get_dialog().accept()


def test_checklist_produces_findings_and_name_priority(driver, tmp_path):
    rows = "scientificName,taxonRank,acceptedNameUsage", '"Alba Roe, 1901",genus,', '"Cana Doe, 1950",genus,'
    (tmp_path / "list.csv").write_text("\n".join([*rows, 'Vetus,genus,"Cana Doe, 1950"']))
    driver.show_dataset(make_document(LINEAGES, "family genus").dataset)
    driver.run_action("checklist")
    driver.choose_file(tmp_path / "list.csv")
    driver.get_dialog().accept()
    select_first_finding(driver, "name")
    driver.press_keys("A")
    assert driver.project.history.undoable_edit.label == "Rename Vetus to Cana"
    driver.project.select_entries([0, 1])
    driver.press_keys("J")
    assert "Alba (1901) is an older name" in driver.get_dialog().keep_older.text()
    driver.get_dialog().keep_older.click()
    driver.click_dialog_button("Merge")
    assert set(get_lineages(driver.project)) == {"Albaceae;Alba"}
    driver.project.set_history_position(0)
    driver.wait_until_idle()
    assert not queue.get_row_leads(driver.project, queue.QueueFilter("name"))


def test_lookup_opens_encoded_url(driver, monkeypatch):
    open_url = Mock(return_value=True)
    monkeypatch.setattr(QDesktopServices, "openUrl", open_url)
    driver.show_dataset(make_document(LINEAGES.replace(";Cana", ";C&x/#?"), "family genus").dataset)
    driver.project.select_entries([2, 3])
    assert driver.window.commands["look-up-gbif"] in driver.workspace.taxonomy_panel.tree.actions()
    open_url.assert_not_called()
    driver.run_action("look-up-gbif")
    assert open_url.call_args.args[0].toEncoded() == b"https://www.gbif.org/taxon/search?q=C%26x%2F%23%3F"


def test_merge_adds_their_data_in_one_step(driver, tmp_path):
    theirs = Document(make_initial_dataset())
    build_addition(theirs, make_inputs(simulate_gene(make_ids([0, 7]), 1)), "ITS").apply_to(theirs)
    cell_edits.add_rank(theirs, "tribe", "genus")
    save_project(theirs, StoredView(), tmp_path / "theirs.taxoheat")
    driver.show_dataset(make_initial_dataset())
    initial_extent = driver.project.history.extent
    driver.window.commands["merge-work"].trigger()
    driver.choose_file(tmp_path / "theirs.taxoheat")
    assert "Added: 4 entries, the marker ITS, the rank tribe." in driver.get_dialog().summary.text()
    assert driver.project.history.extent == theirs.history.extent
    driver.get_dialog().accept()
    driver.run_action("undo")
    assert driver.project.history.extent == initial_extent


@pytest.mark.parametrize(("action", "expected_ids"), [("merge-work", "abcdef"), ("carry-on", "abcde")])
def test_only_merge_adds_entries_of_their_original_files(driver, tmp_path, action, expected_ids):
    save_project(make_document(LINEAGES, "family genus"), StoredView(), tmp_path / "theirs.taxoheat")
    driver.show_dataset(make_document(LINEAGES.rpartition(" ")[0], "family genus").dataset)
    driver.run_action(action)
    driver.choose_file(tmp_path / "theirs.taxoheat")
    driver.get_dialog().accept()
    assert driver.project.dataset.ids == tuple(expected_ids)
