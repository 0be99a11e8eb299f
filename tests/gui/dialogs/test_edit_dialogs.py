import random

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.curation import edits
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.widgets.dragging import SELECTION_MIME_TYPE
from taxoheat.workbench import queue

LINEAGES = ["O F a"] * 4 + ["O F b", "O G a", "O G c", "P H d"]


@pytest.fixture
def small_driver(driver):
    driver.show_dataset(make_linear_dataset([0, 1, 8, 9, 20, 50, 52, 200], [lineage.split() for lineage in LINEAGES]))
    return driver


@pytest.fixture
def misfiled_driver(driver):
    driver.show_dataset(simulate_dataset(120, misfiled=6, unnamed=4, branching=(2, 2, 2))[0])
    return driver


def get_lineages(driver):
    return [" ".join(state.lineage) for state in driver.project.curation.states]


def submit_text(driver, text):
    driver.set_field_text(driver.get_dialog().focusWidget(), text + "\r")
    driver.wait_until_idle()


def get_row_centre(driver, taxon):
    panel = driver.workspace.taxonomy_panel
    for depth in range(1, len(taxon)):
        panel.items[taxon[:depth]].setExpanded(True)
    return panel.tree.visualItemRect(panel.items[taxon]).center()


def click_taxon(driver, *taxon):
    driver.click_widget(driver.workspace.taxonomy_panel.tree.viewport(), get_row_centre(driver, taxon))


def drop_on_taxon(driver, *taxon):
    point, data = QPointF(get_row_centre(driver, taxon)), QMimeData()
    data.setData(SELECTION_MIME_TYPE, b"")
    event_arguments = Qt.DropAction.MoveAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (
        QDragEnterEvent(point, *event_arguments),
        QDragMoveEvent(point, *event_arguments),
        QDropEvent(point, *event_arguments),
    ):
        QApplication.sendEvent(driver.workspace.taxonomy_panel.tree.viewport(), event)
    driver.wait_until_idle()


def test_rename_dialog_warns_of_merge_and_homonym(small_driver):
    click_taxon(small_driver, "O", "F", "b")
    small_driver.press_keys("F2")
    dialog = small_driver.get_dialog()
    small_driver.set_field_text(dialog.name, "c")
    assert "stay two taxa" in dialog.preview_label.text()
    small_driver.set_field_text(dialog.name, "uncultured")
    assert not dialog.ok_button.isEnabled()
    small_driver.set_field_text(dialog.name, "a")
    assert "will merge" in dialog.preview_label.text()
    small_driver.click_dialog_button("Merge")
    assert get_lineages(small_driver)[4] == "O F a"


def test_selected_row_disambiguates_taxa_with_equal_members(small_driver):
    click_taxon(small_driver, "P", "H")
    small_driver.press_keys("F2")
    submit_text(small_driver, "K")
    assert get_lineages(small_driver)[7] == "P K d"


def test_shortcuts_split_merge_reparent_and_create(small_driver):
    click_taxon(small_driver, "O", "F", "a")
    small_driver.press_keys("S")
    submit_text(small_driver, "e")
    assert set(get_lineages(small_driver)[:4]) == {"O F a", "O F e"}
    small_driver.press_keys("J")
    submit_text(small_driver, "")
    assert get_lineages(small_driver) == LINEAGES
    small_driver.press_keys("U")
    submit_text(small_driver, "H")
    assert get_lineages(small_driver)[:4] == ["P H a"] * 4
    small_driver.project.select_entries([4, 6])
    small_driver.press_keys("C")
    submit_text(small_driver, "K")
    assert get_lineages(small_driver)[4:7] == ["O K b", "O G a", "O K c"]
    small_driver.workspace.show_panel(small_driver.workspace.history_panel)
    small_driver.click_widget(small_driver.workspace.history_panel.revert)
    assert get_lineages(small_driver) == LINEAGES and len(small_driver.workspace.history_panel.items) == 5


def test_drop_moves_entries_and_merges_or_reparents_taxon(small_driver):
    small_driver.project.select_entries([0])
    drop_on_taxon(small_driver, "O", "F")
    assert small_driver.project.history.edits == ()
    drop_on_taxon(small_driver, "O", "G", "c")
    assert get_lineages(small_driver)[0] == "O G c"
    edits.set_excluded(small_driver.project, [1])
    click_taxon(small_driver, "O", "F", "a")
    drop_on_taxon(small_driver, "P", "H")
    assert get_lineages(small_driver)[1:4] == ["P H a"] * 3
    click_taxon(small_driver, "P", "H", "a")
    drop_on_taxon(small_driver, "P", "H", "d")
    assert get_lineages(small_driver)[1:4] == ["P H d"] * 3


def test_picker_matches_name_at_other_rank(small_driver):
    small_driver.project.select_entries([0])
    small_driver.press_keys("M")
    submit_text(small_driver, "H")
    assert get_lineages(small_driver)[0] == "P H a"


def test_note_is_escaped_and_searchable(small_driver):
    small_driver.project.select_entries([2, 5])
    small_driver.press_keys("W")
    submit_text(small_driver, "<b>odd</b> {}")
    small_driver.project.select_entries([2])
    assert "<b>odd</b> {}" in small_driver.workspace.evidence_panel.page.toPlainText()
    small_driver.press_keys("Ctrl+F")
    QTest.keyClicks(small_driver.workspace.taxonomy_panel.filter, "odd\r")
    assert small_driver.project.selection == (2, 5)


def test_review_shortcuts_respect_filter(misfiled_driver):
    project, review = misfiled_driver.project, misfiled_driver.workspace.review_panel
    QTest.keyClicks(review.kind, "m")
    first, second, third = review.entries.items[:3]
    assert sorted(finding.entry for finding in queue.filter_findings(project)) == list(range(6))
    rows = [
        {finding.entry for finding in queue.filter_findings(project) if finding.row_key == row_finding.row_key}
        for row_finding in (first, second, third)
    ]
    misfiled_driver.press_keys("N")
    assert list(misfiled_driver.workspace.evidence_panel.fits.by_role) == ["filed", "proposed"]
    misfiled_driver.press_keys("D")
    assert set(project.selection) == rows[1] and review.entries.items[-1].entry == first.entry
    misfiled_driver.press_keys("R")
    assert set(project.selection) == rows[2]

    misfiled_driver.press_keys("Shift+A")
    submit_text(misfiled_driver, "0")
    assert set(project.history.undoable_edit.after) == set(range(6)) - rows[0] - rows[1]

    misfiled_driver.click_widget(review.taxon)
    submit_text(misfiled_driver, first.current[-1])
    assert queue.get_filter(project).taxon == first.current


@pytest.mark.parametrize("name", ["Novus", ""])
def test_accept_prompts_for_new_taxon_name(driver, name):
    coordinates = [group * 10 + member * 0.3 for group in range(6) for member in range(6)] + [300, 300.1, 300.2]
    names = [f"g{entry // 6}" for entry in range(36)] + ["g0", "g1", "g2"]
    driver.show_dataset(make_linear_dataset(coordinates, list(zip(names)), ranks=["genus"]))
    driver.press_keys("F7")
    driver.project.select_entries([36])
    driver.press_keys("A")
    submit_text(driver, name)
    curation = driver.project.curation
    assert curation.taxonomy.get_members(("Novus",)).tolist() == ([36, 37, 38] if name else [])
    assert curation.excluded[36] == (not name)


@pytest.mark.parametrize("rank_count", [1, 3])
def test_random_edits_on_incomplete_lineages_are_undoable(driver, rank_count):
    rng, source = (
        random.Random(rank_count),
        simulate_dataset(14, misfiled=2, unknown=0.3, far=0.2, branching=(2, 2, 2))[0],
    )
    lineages = [
        [rng.choice([name] * 4 + ["", "uncultured"]) for name in lineage[:rank_count]]
        for lineage in source.entries.table.lineages
    ]
    driver.show_dataset(make_dataset(source.distances.values, lineages, source.entries.table.ranks[:rank_count]))
    project = driver.project
    for name in ["exclude", "move", "create", "rename", "merge", "split", "reparent", "accept", "trust"] * 3:
        path = rng.choice(project.curation.taxonomy.paths)[: rng.randint(1, rank_count)]
        project.select_entries(rng.choice([project.curation.taxonomy.get_members(path), [rng.randrange(14)]]))
        driver.window.commands[name].trigger()
        driver.wait_until_idle()
        for dialog in driver.get_dialogs():
            if isinstance(dialog, FormDialog):
                dialog.name.setText(rng.choice(["", "New", "Order0"]))
                dialog.ok_button.click()
            else:
                assert "can't be split" in dialog.text()
            dialog.close()
    assert len(project.history.edits) > 8
    project.set_history_position(0)
    assert project.curation.states == project.loaded.states
