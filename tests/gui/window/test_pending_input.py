"""Input that is not yet applied survives commands, and edits that finish in the background."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from addition_projects import make_initial_dataset, simulate_gene
from taxoheat.curation import cell_edits, edits
from taxoheat.curation.entry_table import ColumnKind
from taxoheat.gui.dialogs.addition import add_files
from taxoheat.gui.dialogs.listing import ListingDialog
from taxoheat.gui.window.docking import PanelLocation
from taxoheat.workbench.autosave import read_project
from taxoheat.workflows.additions import read_addition


@pytest.fixture
def project(driver):
    driver.show_dataset(make_initial_dataset())
    driver.run_action("panel:entries")
    driver.press_keys("Esc")
    return driver.project


@pytest.fixture
def fasta_path(tmp_path):
    path = tmp_path / "new.fasta"
    path.write_text("".join(f">{name}\n{text}\n" for name, text in simulate_gene(["Dura7"]).items()))
    return path


def add_entry(driver, path):
    read_addition(driver.project, [path]).apply_to(driver.project)
    driver.wait_until_idle()


def click_cell(driver, entry, kind=ColumnKind.NOTE, modifiers=Qt.KeyboardModifier.NoModifier):
    sheet = driver.workspace.entries_panel.sheet
    column = [column.kind for column in sheet.entries.table.columns].index(kind)
    index = sheet.entries.index(sheet.entries.rows.tolist().index(entry), column)
    sheet.scrollTo(index)
    driver.click_widget(sheet.viewport(), sheet.visualRect(index).center(), modifiers)


def type_text(text):
    for letter in text:
        QTest.keyClick(QApplication.focusWidget(), letter)


def press_enter(driver):
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    driver.wait_until_idle()


def get_notes(project):
    return {entry: state.note for entry, state in enumerate(project.curation.states) if state.note}


def get_members(project, name):
    return [entry for entry, state in enumerate(project.curation.states) if state.lineage[-1] == name]


@pytest.mark.parametrize("command", ["save", "close", "save-as"])
def test_typed_cell_reaches_project_file(driver, project, tmp_path, command):
    path = tmp_path / "first.taxoheat"
    driver.window.save_controller.save_as(path)
    driver.wait_until_idle()
    click_cell(driver, 3)
    type_text("typed")
    if command == "close":
        assert driver.window.close()
    elif command == "save":
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    else:
        driver.run_action("save-as")
        driver.choose_file(path := tmp_path / "second.taxoheat")
    assert get_notes(read_project(path)) == {3: "typed"}


@pytest.mark.parametrize("action", ["export", "panel:map", "panel-window", "deselect", "replace", "order:free"])
def test_action_commits_typed_cell_once(driver, project, action):
    click_cell(driver, 3)
    type_text("typed")
    driver.run_action(action)
    for dialog in driver.get_dialogs():
        dialog.reject()
    assert get_notes(project) == {3: "typed"} and project.history.position == 1


@pytest.mark.parametrize("is_closing", [True, False])
def test_typed_cell_counts_as_unsaved_edit(driver, project, is_closing):
    click_cell(driver, 3)
    type_text("typed")
    if is_closing:
        assert not driver.window.close()
    else:
        driver.window.open_controller.open_dataset(lambda _: make_initial_dataset())
        driver.wait_until_idle()
    assert "not been saved" in driver.get_dialog().text() and get_notes(project) == {3: "typed"}
    driver.click_dialog_button("Cancel")


def test_closing_panel_window_commits_typed_cell(driver, project):
    driver.workspace.toggle_location("entries", PanelLocation.WINDOW)
    panel_window = driver.workspace.entries_panel.window()
    panel_window.activateWindow()
    driver.qtbot.waitUntil(panel_window.isActiveWindow)
    click_cell(driver, 3)
    type_text("typed")
    panel_window.close()
    driver.wait_until_idle()
    assert get_notes(project) == {3: "typed"}


def test_rejected_cell_text_cancels_close(driver, project):
    click_cell(driver, 3, ColumnKind.RANK)
    type_text("X;Y;Z")
    assert not driver.window.close()
    driver.wait_until_idle()
    assert "X;Y;Z" in driver.get_dialog().text()
    driver.click_dialog_button("OK")


@pytest.mark.parametrize("change", ["add", "rank", "filter", "sort", "edit"])
def test_typing_continues_after_table_reset(driver, project, fasta_path, change):
    click_cell(driver, 1)
    click_cell(driver, 3, modifiers=Qt.KeyboardModifier.ControlModifier)
    type_text("ex")
    panel = driver.workspace.entries_panel
    {
        "add": lambda: add_entry(driver, fasta_path),
        "rank": lambda: cell_edits.add_rank(project, "kingdom", project.curation.ranks[0]),
        "filter": lambda: (panel.filter.setText("no-match"), panel.apply_filter()),
        "sort": lambda: panel.sheet.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder),
        "edit": lambda: edits.set_excluded(project, [9], True),
    }[change]()
    driver.wait_until_idle()
    type_text("tra")
    press_enter(driver)
    assert get_notes(project) == {1: "extra", 3: "extra"}


def test_typed_text_is_reported_if_its_entry_is_removed(driver, project, fasta_path):
    add_entry(driver, fasta_path)
    click_cell(driver, 20)
    type_text("typed")
    project.undo()
    driver.wait_until_idle()
    assert "'typed'" in driver.get_dialog().text() and not get_notes(project)
    driver.click_dialog_button("OK")


def test_search_field_retains_text_and_focus_after_addition(driver, project, fasta_path):
    driver.press_keys("Ctrl+F")
    type_text("Du")
    add_entry(driver, fasta_path)
    type_text("ra")
    assert driver.workspace.taxonomy_panel.filter.text() == "Dura" and project.history.position == 1


def test_copy_and_paste_preserve_quotation_marks(driver, project):
    notes = ['"open', '"Candidatus X" sp.', '5"', '"quoted"']
    QApplication.clipboard().setText("\r\n".join(notes) + "\r\n")
    sheet = driver.workspace.entries_panel.sheet
    entries = sheet.entries.rows.tolist()
    click_cell(driver, entries[0])
    sheet.paste_cells()
    click_cell(driver, entries[3], modifiers=Qt.KeyboardModifier.ShiftModifier)
    sheet.copy_cells()
    click_cell(driver, entries[4])
    sheet.paste_cells()
    assert get_notes(project) == dict(zip(entries, notes * 2, strict=False))


def open_dialog(driver, action, entries, field_name, text):
    driver.project.select_entries(entries)
    driver.window.commands[action].trigger()
    dialog = driver.get_dialog()
    driver.set_field_text(getattr(dialog, field_name), text)
    return dialog


def test_split_dialog_survives_background_addition(driver, project, fasta_path):
    add_files(driver.window, project, [fasta_path], None)
    dialog = open_dialog(driver, "split", [0, 1], "name", "Nova")
    driver.wait_until_idle()
    for other_dialog in set(driver.get_dialogs()) - {dialog}:
        other_dialog.accept()
    assert len(project.dataset) == 21 and driver.get_dialog() is dialog
    driver.click_dialog_button("Split")
    assert get_members(project, "Nova") == [0, 1]


@pytest.mark.parametrize("change", ["undo", "redo"])
@pytest.mark.parametrize(
    ("action", "text", "expected_count"),
    [("split", "Nova", 2), ("move", "Nova", 2), ("create", "Nova", 2), ("rename", "Nova", 5), ("merge", "Dura", 10)],
)
def test_dialog_applies_to_its_entries_after_extent_change(
    driver, project, fasta_path, change, action, text, expected_count
):
    add_entry(driver, fasta_path)
    if change == "redo":
        project.undo()
    dialog = open_dialog(driver, action, [0, 1], "name", text)
    getattr(project, change)()
    driver.wait_until_idle()
    driver.click_widget(dialog.ok_button)
    members = get_members(project, text)
    assert members[:2] == [0, 1] and len(members) == expected_count


@pytest.mark.parametrize(("action", "field_name"), [("note", "note"), ("move", "name")])
def test_dialog_is_locked_while_its_entry_is_absent(driver, project, fasta_path, action, field_name):
    add_entry(driver, fasta_path)
    dialog = open_dialog(driver, action, [20], field_name, "Dura")
    project.undo()
    dialog.accept()
    assert dialog.isVisible() and not dialog.ok_button.isEnabled() and getattr(dialog, field_name).text() == "Dura"
    project.redo()
    driver.click_widget(dialog.ok_button)
    assert list(project.history.undoable_edit.after) == [20] and project.history.position == 2


def test_note_is_not_applied_to_another_entry_at_same_index(driver, project, fasta_path):
    add_entry(driver, fasta_path)
    dialog = open_dialog(driver, "note", [20], "note", "typed")
    project.undo()
    fasta_path.write_text(fasta_path.read_text().replace("Dura7", "Dura8"))
    add_entry(driver, fasta_path)
    dialog.accept()
    assert not get_notes(project) and "removed" in dialog.conflict_label.text()
    driver.click_dialog_button("Cancel")


@pytest.mark.parametrize("change", ["rank", "rename", "move"])
def test_split_dialog_is_locked_if_its_taxon_changes(driver, project, change):
    dialog, paths = open_dialog(driver, "split", [0, 1], "name", "Nova"), project.curation.taxonomy.paths
    {
        "rank": lambda: cell_edits.add_rank(project, "kingdom", project.curation.ranks[0]),
        "rename": lambda: edits.rename_taxon(project, paths[0], "Altera"),
        "move": lambda: edits.move_entries(project, [1], paths[19]),
    }[change]()
    driver.wait_until_idle()
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    assert dialog.conflict_label.isVisible() and dialog.name.text() == "Nova" and not get_members(project, "Nova")
    driver.click_dialog_button("Cancel")


def test_locked_clade_dialog_paints_removed_entry(driver, project, fasta_path):
    add_entry(driver, fasta_path)
    edits.move_entries(project, [20], project.curation.taxonomy.paths[0])
    project.select_entries(get_members(project, "Alba"))
    driver.run_action("split")
    dialog = driver.get_dialog()
    project.set_history_position(0)
    driver.wait_until_idle()
    dialog.grab()
    assert dialog.conflict_label.isVisible() and not dialog.table.isEnabled()
    driver.click_dialog_button("Cancel")


def test_move_dialog_selects_nothing_if_destination_is_renamed(driver, project):
    dialog = open_dialog(driver, "move", [0], "name", "Dur")
    edits.rename_taxon(project, dialog.selected_item.taxon, "Durana")
    assert not dialog.ok_button.isEnabled()
    driver.click_dialog_button("Cancel")


def test_open_note_defers_closing_and_opening(driver, project):
    open_dialog(driver, "note", [3], "note", "typed")
    assert not driver.window.close()
    driver.window.open_controller.open_dataset(lambda _: make_initial_dataset())
    driver.wait_until_idle()
    driver.click_dialog_button("Save")
    driver.qtbot.waitUntil(lambda: bool(driver.get_dialogs()))
    assert get_notes(project) == {3: "typed"} and driver.project is project
    driver.click_dialog_button("Discard edits")
    assert driver.project is not project


def test_addition_survives_concurrent_extent_change(driver, project, fasta_path):
    add_files(driver.window, project, [fasta_path], None)
    cell_edits.add_rank(project, "subspecies")
    driver.wait_until_idle()
    for dialog in driver.get_dialogs():
        dialog.accept()
    assert project.dataset.ids[20:] == ("Dura7",) and project.curation.ranks[-1] == "subspecies"


def test_listing_survives_addition_and_closes_with_project(driver, project, fasta_path):
    ListingDialog(driver.workspace, project, "List", "", ["id", "a", "b"], [], fasta_path).show()
    add_entry(driver, fasta_path)
    assert driver.get_dialog().windowTitle() == "List"
    driver.show_dataset(make_initial_dataset())
    assert not driver.get_dialogs()
