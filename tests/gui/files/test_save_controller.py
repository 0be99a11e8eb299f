import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from simulated_datasets import make_linear_dataset, simulate_dataset
from stored_projects import get_project_contents, make_full_project
from taxoheat.curation import edits
from taxoheat.gui.widgets.theme import DARK_THEME
from taxoheat.storage import drafts
from taxoheat.workbench.autosave import Autosave, open_project, read_project, write_project
from taxoheat.workbench.project import OpenProject
from tsv_tables import read_tsv_by_id


@pytest.fixture
def project_path(tmp_path):
    project = OpenProject(simulate_dataset(30)[0])
    edits.move_entries(project, [0, 29], ("New",))
    write_project(project, tmp_path / "old.taxoheat")
    return tmp_path / "old.taxoheat"


@pytest.fixture
def edited_driver(driver):
    driver.show_dataset(simulate_dataset(30)[0])
    edits.set_excluded(driver.project, [1])
    driver.wait_until_idle()
    return driver


def test_viewing_writes_no_files(driver, data_directory):
    driver.show_dataset(simulate_dataset(30)[0])
    driver.project.select_entries([1])
    assert driver.window.close()
    assert list(data_directory.iterdir()) == []


def test_save_sets_title_and_autosaves_later_edits(edited_driver, tmp_path):
    assert "(edited)" in edited_driver.window.windowTitle()
    edited_driver.press_keys("Ctrl+S")
    edited_driver.choose_file(tmp_path / "mine")
    assert edited_driver.window.windowTitle() == "mine.taxoheat – Taxoheat"
    edited_driver.press_keys("Ctrl+Z")
    assert read_project(tmp_path / "mine.taxoheat").history.position == 0
    edited_driver.press_keys("Ctrl+S")
    assert edited_driver.window.close()
    assert list(drafts.get_drafts_directory().iterdir()) == []


def test_close_prompts_to_save_and_aborts_on_failure(edited_driver, tmp_path, project_path):
    other = open_project(project_path)
    edited_driver.window.close()
    edited_driver.click_dialog_button("Save…")
    edited_driver.get_dialog().setOption(edited_driver.get_dialog().Option.DontConfirmOverwrite)
    edited_driver.choose_file(project_path)
    other.close()
    assert "another window" in edited_driver.get_dialog().text()
    edited_driver.click_dialog_button("OK")
    assert edited_driver.window.isVisible()

    edited_driver.window.close()
    edited_driver.click_dialog_button("Save…")
    edited_driver.choose_file(tmp_path / "mine.taxoheat")
    assert not edited_driver.window.isVisible()
    assert read_project(tmp_path / "mine.taxoheat").curation.states[1].excluded


def test_discard_deletes_draft(edited_driver):
    edited_driver.window.close()
    edited_driver.click_dialog_button("Discard edits")
    assert not edited_driver.window.isVisible()
    assert list(drafts.get_drafts_directory().iterdir()) == []


def test_abandoned_draft_is_recovered(driver):
    Autosave(abandoned_project := OpenProject(simulate_dataset(30)[0]))
    edits.set_excluded(abandoned_project, [4])
    abandoned_project.close()
    for answer in ("Cancel", "Recover"):
        driver.window.save_controller.prompt_recovery()
        assert "1 edit," in driver.get_dialog().text()
        driver.click_dialog_button(answer)
    assert driver.project.curation.states == abandoned_project.curation.states
    assert driver.window.save_controller.has_unsaved_work


def test_draft_deletion_requires_confirmation(driver):
    Autosave(abandoned_project := OpenProject(simulate_dataset(30)[0]))
    edits.set_excluded(abandoned_project, [4])
    abandoned_project.close()
    for answer, expected_count in (("Cancel", 1), ("Delete", 0)):
        driver.window.commands["recover"].trigger()
        driver.click_dialog_button("Delete…")
        driver.click_dialog_button(answer)
        assert len(drafts.list_abandoned_drafts()) == expected_count


def test_repeated_error_shows_one_message(driver):
    for _ in range(3):
        driver.window.show_error(KeyError("again"))
    assert "again" in driver.get_dialog().text()
    driver.click_dialog_button("OK")


def test_dropped_project_is_restored_and_listed_as_recent(driver, tmp_path):
    write_project(make_full_project(), path := tmp_path / "a&b.taxoheat")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    event_arguments = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPointF(9, 9), *event_arguments), QDropEvent(QPointF(9, 9), *event_arguments)):
        QApplication.sendEvent(driver.window, event)
    driver.qtbot.waitUntil(lambda: driver.project is not None, timeout=60_000)
    driver.wait_until_idle()
    actual, expected = get_project_contents(driver.project), get_project_contents(make_full_project())
    assert (actual.pop("view")[:4], actual) == (expected.pop("view")[:4], expected)

    driver.show_dataset(simulate_dataset(30)[0])
    driver.window.recent_menu.aboutToShow.emit()
    driver.window.recent_menu.actions()[0].trigger()
    driver.wait_until_idle()
    assert driver.project.autosave.path == path


def test_locked_project_opens_as_copy(driver, project_path):
    first, before = open_project(project_path), project_path.read_bytes()
    driver.window.save_controller.open_project(project_path)
    driver.wait_until_idle()
    assert "another window" in driver.get_dialog().text()
    driver.click_dialog_button("OK")
    edits.set_excluded(driver.project, [1])
    assert driver.window.windowTitle().startswith("Copy of old.taxoheat (edited)")
    assert project_path.read_bytes() == before
    first.close()


def test_undo_is_rejected_when_write_fails(driver, project_path):
    driver.window.save_controller.open_project(project_path)
    driver.wait_until_idle()
    project_path.write_bytes(b"overwritten" * 1000)
    driver.run_action("undo")
    assert "was not made" in driver.get_dialog().text()
    driver.click_dialog_button("OK")
    assert driver.project.history.position == 1


def test_compare_and_carry_on_list_differences(driver, project_path, tmp_path):
    driver.show_dataset(make_linear_dataset(range(29), simulate_dataset(30)[1][:29]))
    driver.window.commands["compare"].trigger()
    driver.choose_file(project_path)
    driver.click_row(driver.get_dialog().table, 0)
    assert driver.project.selection == (0,)
    driver.get_dialog().accept()

    driver.window.commands["carry-on"].trigger()
    driver.choose_file(project_path)
    assert driver.project.curation.states[0].lineage[0] == "New"
    driver.get_dialog().save_table(tmp_path / "misfits.tsv")
    assert list(read_tsv_by_id(tmp_path / "misfits.tsv")) == ["e00029"]
    driver.get_dialog().accept()


def test_splitter_sizes_and_theme_persist(driver):
    driver.show_dataset(simulate_dataset(30)[0])
    driver.workspace.moveSplitter(300, 1)
    driver.window.window_layout.save_preferences()
    driver.window.set_theme(DARK_THEME)
    second_window = type(driver.window)()
    second_window.show()
    driver.window, first_window = second_window, driver.window
    driver.show_dataset(simulate_dataset(30)[0])
    assert driver.workspace.sizes() == pytest.approx(first_window.workspace.sizes(), abs=3)
    assert second_window.preferences.get_value("dark", False)
    second_window.close()
    second_window.deleteLater()
    driver.window = first_window


@pytest.mark.parametrize("width", [1366, 1200, 900, 700])
def test_toolbar_does_not_overflow(driver, width):
    toolbar = driver.window.toolbar
    driver.window.resize(width, 700)
    driver.qtbot.waitUntil(lambda: toolbar.width() == width)
    driver.qtbot.waitUntil(lambda: all(button.isVisible() for button in toolbar.buttons.values()))
    driver.window.resize(1366, 700)
    driver.qtbot.waitUntil(lambda: toolbar.buttons["accept"].width() > 2 * toolbar.buttons["save"].width())
