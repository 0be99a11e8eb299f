import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from simulated_datasets import make_linear_dataset
from taxoheat.gui.dialogs.move import format_destination
from taxoheat.gui.panels.entries.panel import EntriesPanel

LINEAGES = ["B;Bac;Bacillus", "C;;", "B;Lis;Listeria", "C;;uncultured", "C;;"]
CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def panel(driver):
    columns = {"source": ("b", "=1+1", "l", "<b>x</b>", "n")}
    driver.show_dataset(
        make_linear_dataset([0, 50, 5, 51, 52], [lineage.split(";") for lineage in LINEAGES], columns=columns)
    )
    driver.run_action("panel:entries")
    driver.window.activateWindow()
    driver.qtbot.waitUntil(driver.window.isActiveWindow)
    return driver.workspace.get_panel(EntriesPanel)


def click_cell(driver, panel, row, column, modifiers=Qt.KeyboardModifier.NoModifier):
    sheet = panel.sheet
    driver.click_widget(sheet.viewport(), sheet.visualRect(sheet.entries.index(row, column)).center(), modifiers)


def type_and_enter(driver, text):
    """Send the keys to the focused widget, so that the window's shortcuts can intercept them."""
    for letter in text:
        QTest.keyClick(QApplication.focusWidget(), letter)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    driver.wait_until_idle()


def get_lineages(driver):
    return [";".join(state.lineage) for state in driver.project.curation.states]


def test_typed_lineage_applies_to_all_selected_rows(driver, panel):
    panel.filter.setText("genus=")
    QTest.keyClick(panel.filter, Qt.Key.Key_Return)
    click_cell(driver, panel, 0, 2)
    click_cell(driver, panel, 2, 2, SHIFT)
    assert sorted(driver.project.selection) == [1, 3, 4]
    type_and_enter(driver, "xMaceae;Nostoc")
    assert [get_lineages(driver)[entry] for entry in (1, 3, 4)] == ["C;xMaceae;Nostoc"] * 3
    assert driver.project.history.position == 1 and len(panel.sheet.entries.rows) == 3
    driver.press_keys("Ctrl+Z")
    assert get_lineages(driver) == LINEAGES


def test_enter_advances_row_and_invalid_lineage_is_rejected(driver, panel):
    click_cell(driver, panel, 0, 4)
    type_and_enter(driver, "cereus")
    assert driver.project.dataset.entries.get_column("source")[0] == "cereus" and panel.sheet.currentIndex().row() == 1
    click_cell(driver, panel, 2, 3)
    type_and_enter(driver, "X;Y")
    driver.qtbot.waitUntil(lambda: bool(driver.get_dialogs()))
    assert "no rank for 'Y'" in driver.get_dialog().text() and driver.project.history.position == 1
    driver.click_dialog_button("OK")


def test_fill_down_clear_copy_and_paste(driver, panel):
    sheet = panel.sheet
    assert sheet.entries.rows.tolist() == [0, 2, 1, 3, 4]
    click_cell(driver, panel, 1, 2)
    click_cell(driver, panel, 2, 4, SHIFT)
    QTest.keyClick(sheet, Qt.Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == "Lis\tListeria\tl\n\t\t'=1+1\n"
    QTest.keyClick(sheet, Qt.Key.Key_D, CONTROL)
    assert get_lineages(driver)[1] == "B;Lis;Listeria"
    QTest.keyClick(sheet, Qt.Key.Key_Delete)
    assert get_lineages(driver)[1:3] == ["B;;"] * 2
    click_cell(driver, panel, 3, 2)
    QTest.keyClick(sheet, Qt.Key.Key_V, CONTROL)
    assert get_lineages(driver)[3:] == ["C;Lis;Listeria", "C;;"] and driver.project.history.position == 3
    assert driver.project.dataset.entries.get_column("source")[4] == "=1+1"
    click_cell(driver, panel, 4, 2)
    QTest.keyClick(sheet, Qt.Key.Key_V, CONTROL)
    driver.wait_until_idle()
    assert "do not fit" in driver.get_dialog().text()
    driver.click_dialog_button("OK")


def test_header_click_sorts_and_selection_filters(driver, panel):
    header = panel.sheet.horizontalHeader()
    driver.click_widget(header.viewport(), QPoint(header.sectionViewportPosition(4) + 20, 8))
    assert panel.sheet.entries.rows.tolist() == [3, 1, 0, 2, 4] and not driver.project.selection
    panel.selection_only.setChecked(True)
    driver.project.select_entries([4, 0])
    assert panel.sheet.entries.rows.tolist() == [0, 4]
    click_cell(driver, panel, 1, 0)
    assert driver.project.selection == (4,) and len(panel.sheet.entries.rows) == 2


def test_replace_and_rank_dialogs_update_table(driver, panel):
    driver.press_keys("Ctrl+R")
    dialog = driver.get_dialog()
    driver.set_field_text(dialog.search_text, "Lis")
    driver.set_field_text(dialog.replacement_text, "Lys")
    assert "1 in family, 1 in genus" in dialog.effect.text()
    driver.click_dialog_button("Replace all")
    driver.run_action("add-rank")
    driver.set_field_text(driver.get_dialog().name, "species")
    driver.click_dialog_button("Add")
    driver.run_action("remove-rank")
    driver.get_dialog().rank.setCurrentIndex(0)
    driver.click_dialog_button("Remove")
    panel = driver.workspace.get_panel(EntriesPanel)
    assert get_lineages(driver)[2] == "Lys;Lysteria;" and panel.isVisible()
    assert [column.name for column in panel.sheet.entries.table.columns][:4] == ["id", "family", "genus", "species"]


def test_create_dialog_preselects_empty_rank_and_lists_parents(driver, panel):
    driver.project.select_entries([1, 3, 4])
    driver.run_action("create")
    dialog = driver.get_dialog()
    driver.set_field_text(dialog.name, "Nostocaceae")
    assert dialog.rank.currentText() == "family"
    assert [format_destination(row)[0] for row in dialog.table.items] == ["new, in C", "new, in B"]
    driver.click_dialog_button("Create")


def test_context_menu_filters_by_cell_value(driver, panel):
    sheet = panel.sheet
    index = sheet.entries.index(sheet.entries.rows.tolist().index(2), 3)
    assert index.data() == "Listeria"
    sheet.customContextMenuRequested.emit(sheet.visualRect(index).center())
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if action.text() == "Show only rows with this value").trigger()
    menu.close()
    assert sheet.entries.rows.tolist() == [2]
