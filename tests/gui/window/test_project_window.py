import weakref
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QTextDocumentFragment

from simulated_datasets import make_linear_dataset, simulate_dataset
from stored_projects import confirm_placement
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.formats.writing import write_file
from taxoheat.gui.window.job_labels import JOB_LABELS
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram


@pytest.fixture
def edited_driver(driver):
    driver.show_dataset(simulate_dataset(30)[0])
    edits.move_entries(driver.project, [0], ("New",))
    driver.wait_until_idle()
    return driver


def open_files(driver, *paths):
    driver.window.open_controller.open_files(paths)
    driver.wait_until_idle()


def test_invalid_input_preserves_open_project(edited_driver, tmp_path):
    project = edited_driver.project
    (tmp_path / "bad.csv").write_text(",a,b,c\na,0,0.1,0.2\nb,0.1,0,oops\nc,0.2,0.3,0\n")
    open_files(edited_driver, tmp_path / "bad.csv")
    assert all(part in edited_driver.get_dialog().text() for part in ("bad.csv", "line 3", "oops"))
    edited_driver.click_dialog_button("OK")
    assert edited_driver.project is project
    assert project.has_unexported_edits


def test_open_prompts_before_discarding_edits(edited_driver, tmp_path):
    project = edited_driver.project
    (tmp_path / "m.csv").write_text(",a,b\na,0,0.1\nb,0.1,0\n")
    open_files(edited_driver, tmp_path / "m.csv")
    edited_driver.click_dialog_button("Cancel")
    assert edited_driver.project is project
    open_files(edited_driver, tmp_path / "m.csv")
    edited_driver.click_dialog_button("Discard edits")
    assert edited_driver.project.dataset.ids == ("a", "b")


def test_exported_taxonomy_restores_entry_states(driver, tmp_path):
    dataset = simulate_dataset(30)[0]
    write_file(dataset.distances, tmp_path / "m.npz")
    driver.show_dataset(dataset)
    project = driver.project
    edits.move_entries(project, [0], ("New", "Newer", "Newest"))
    for entry, edit in enumerate((edits.set_excluded, confirm_placement, edits.set_trusted), 1):
        edit(project, [entry])
    driver.run_action("export")
    driver.export_to_directory(tmp_path / "out")
    open_files(driver, tmp_path / "m.npz", tmp_path / "out" / "taxonomy.tsv")
    assert "are exported, but not saved" in driver.get_dialog().text()
    driver.click_dialog_button("Discard edits")
    assert driver.project is not project
    assert driver.project.curation.states == project.curation.states


def test_markup_in_names_is_escaped(driver, tmp_path):
    (tmp_path / "m.csv").write_text(",<b>a</b>,b&c\n<b>a</b>,0,0.1\nb&c,0.1,0\n")
    (tmp_path / "t.csv").write_text("id,genus\n<b>a</b>,<i>G</i>\nb&c,H\n<h1>x,H\n")
    open_files(driver, tmp_path / "t.csv", tmp_path / "m.csv")
    driver.project.select_entries([0])
    assert all(text in driver.workspace.evidence_panel.page.toPlainText() for text in ("<b>a</b>", "<i>G</i>", "b&c"))
    tooltip = driver.workspace.taxonomy_panel.items[("<i>G</i>",)].toolTip(0)
    assert "<i>G</i>" in QTextDocumentFragment.fromHtml(tooltip).toPlainText()
    edits.set_excluded(driver.project, [1])
    assert driver.window.commands["undo"].text() == "Undo: Exclude b&&c"
    driver.workspace.show_notices()
    assert "<h1>x" in driver.get_dialog().text()
    assert driver.get_dialog().textFormat() == Qt.TextFormat.PlainText
    driver.click_dialog_button("OK")


def test_status_bar_cancels_job(edited_driver):
    def run_until_cancelled(progress):
        while True:
            progress("Thinking", 0.5)

    edited_driver.window.jobs.submit_job(JobId.SWEEP, run_until_cancelled, pytest.fail)
    cancel_button = edited_driver.window.status_bar.cancel_button
    edited_driver.qtbot.waitUntil(lambda: cancel_button.isVisible() and cancel_button.isEnabled())
    edited_driver.click_widget(cancel_button)
    assert edited_driver.window.is_idle


def test_cancelled_initial_ordering_can_be_restarted(driver):
    dataset = make_linear_dataset(np.arange(4), [("a",)] * 4, ranks=["genus"])
    driver.window.show_project(OpenProject(dataset, driver.window.jobs), compute_distance_histogram(dataset.distances))
    driver.window.status_bar.cancel_button.click()
    driver.window.grab()
    assert driver.project.ordering is None
    assert not driver.workspace.heatmap.handles[0].isVisible()
    assert "Press F6" in driver.workspace.evidence_panel.page.toPlainText()
    driver.press_keys("F5")
    assert driver.workspace.heatmap.handles[0].isVisible()


def test_replaced_project_matrix_is_freed(driver):
    driver.show_dataset(make_linear_dataset(np.arange(4), [("a",)] * 4, ranks=["genus"]))
    matrix = weakref.ref(driver.project.dataset.distances)
    driver.project.select_entries([0])
    driver.press_keys("M")
    driver.click_dialog_button("Cancel")
    driver.show_dataset(make_linear_dataset(np.arange(3), [("b",)] * 3, ranks=["genus"]))
    assert matrix() is None


def test_every_job_has_label_entry():
    assert set(JOB_LABELS) == set(JobId)


def test_only_about_and_quit_have_macos_menu_role(driver):
    driver.window.recent_menu.add_item([Path("about.tsv")])
    driver.window.recent_menu.aboutToShow.emit()
    actions = [*driver.window.commands.values(), driver.window.recent_menu.actions()[0]]
    texts = [action.text() for action in actions if action.menuRole() != QAction.MenuRole.NoRole]
    assert sorted(texts) == ["About Taxoheat", "Quit"]


def test_histogram_panel_shows_job_error(driver, monkeypatch):
    def raise_input_error(*_):
        raise InputError("there are too few pairs")

    monkeypatch.setattr("taxoheat.gui.panels.histogram.compute_separation_bars", raise_input_error)
    driver.show_dataset(simulate_dataset(20)[0])
    panel = driver.workspace.histogram_panel
    driver.workspace.show_panel(panel)
    driver.wait_until_idle()
    assert panel.summary.text() == "There are too few pairs." and not panel.cluster_button.isEnabled()
