"""An added marker whose rows are a reordered subset of the entries."""

import pytest

from addition_projects import get_document_data, get_genus, make_ids, make_initial_dataset, simulate_gene
from taxoheat.gui.dialogs.addition import AdditionDialog
from taxoheat.storage import drafts
from taxoheat.workbench.autosave import read_project
from taxoheat.workflows.inputs.sets import group_dataset

MARKER_IDS = make_ids(range(1, 5))[::-1]


@pytest.fixture
def marker_driver(driver, tmp_path):
    driver.show_dataset(make_initial_dataset())
    fasta = tmp_path / "second.fasta"
    fasta.write_text("".join(f">{name}\n{text}\n" for name, text in simulate_gene(MARKER_IDS, seed=1).items()))
    dialog = AdditionDialog(driver.window, driver.project, [fasta])
    dialog.open()
    dialog.marker.setCurrentText("second")
    driver.click_dialog_button("Add")
    for notice_dialog in driver.get_dialogs():
        notice_dialog.close()
    driver.project.use_marker("second")
    driver.wait_until_idle()
    return driver


def test_added_marker_is_written_to_draft(marker_driver):
    assert get_document_data(read_project(next(drafts.get_drafts_directory().glob("*.taxoheat")))) == get_document_data(
        marker_driver.project
    )


def test_study_row_selects_marker_entries(marker_driver):
    marker_driver.run_action("subspaces")
    dialog, ids = marker_driver.get_dialog(), marker_driver.project.dataset.ids
    marker_driver.click_row(dialog.table, 0)
    genus = dialog.table.items[0][1][0]
    assert {ids[entry] for entry in marker_driver.project.selection} == {
        entry_id for entry_id in MARKER_IDS if get_genus(entry_id) == genus
    }
    dialog.close()


def test_hybrid_split_measures_selected_entries(marker_driver):
    marker_driver.project.select_entries(range(10))
    marker_driver.run_action("split-hybrid")
    marker_driver.click_dialog_button("Sweep")
    dialog, ids = marker_driver.get_dialog(), marker_driver.project.dataset.ids
    marker_driver.click_row(dialog.part_table, 0)
    assert [ids[entry] for entry in sorted(marker_driver.project.selection)] in (
        MARKER_IDS[:-5:-1],
        MARKER_IDS[-5:-9:-1],
    )
    dialog.close()


def test_grouping_uses_labels_of_marker_entries(marker_driver):
    sets = group_dataset(marker_driver.project.dataset, "genus").marker.sequences
    assert simulate_gene(MARKER_IDS, seed=1)["Alba1"].encode() in sets.residues[sets.ids.index("Alba")]
