import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from taxoheat.gui.dialogs.move import format_destination
from tsv_tables import read_tsv_by_id


def type_and_enter(driver, text):
    """Type `text` into the dialog's focused field, and press Enter."""
    field = driver.get_dialog().focusWidget()
    driver.set_field_text(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    driver.wait_until_idle()


def test_dialogs_focus_first_field_and_accept_on_enter(example_driver, tmp_path):
    example_driver.project.select_entries([0])
    example_driver.press_keys("M")
    type_and_enter(example_driver, "vib")
    assert example_driver.project.curation.states[0].lineage[-1] == "Vibrio"

    example_driver.window.commands["soscc-settings"].trigger()
    type_and_enter(example_driver, "80")
    assert example_driver.project.settings["soscc"]["percentile"] == 80

    example_driver.press_keys("Ctrl+E")
    type_and_enter(example_driver, tmp_path / "out")
    assert len(read_tsv_by_id(tmp_path / "out" / "taxonomy.tsv")) == 916

    (tmp_path / "m.csv").write_text(",a,b\na,0,0.1\nb,0.1,0\n")
    example_driver.press_keys("Ctrl+O")
    type_and_enter(example_driver, tmp_path / "m.csv")
    example_driver.click_dialog_button("Discard edits")
    assert example_driver.project.dataset.ids == ("a", "b")


@pytest.mark.parametrize("path", ["absent.csv", "~no-such-user/m.csv"])
def test_import_dialog_retains_invalid_path(driver, path):
    driver.press_keys("Ctrl+O")
    type_and_enter(driver, path)
    assert "there is no such file" in driver.get_dialog().tabs.currentWidget().toPlainText()
    assert driver.get_dialog().data.path.name == path.split("/")[-1]
    driver.click_dialog_button("Cancel")


def test_move_dialog_preselects_nearest_other_taxon(example_driver):
    taxonomy = example_driver.project.curation.taxonomy
    entry = next(entry for entry, path in enumerate(taxonomy.paths) if path[-1] == "Legionella")
    example_driver.project.select_entries([entry])
    example_driver.press_keys("M")
    table = example_driver.get_dialog().table
    assert format_destination(table.items[0])[0] == "Legionella (filed here)"
    assert table.get_selected_rows() == [1]
    example_driver.click_dialog_button("Cancel")


def test_keys_dialog_lists_all_shortcuts_and_fits_small_screen(driver):
    driver.press_keys("Shift+F1")
    text = "".join(label.text() for label in driver.get_dialog().findChildren(QLabel))
    assert all(key.toString() in text for action in driver.window.commands.values() for key in action.shortcuts())
    assert driver.get_dialog().height() < 700
    driver.click_dialog_button("Close")
