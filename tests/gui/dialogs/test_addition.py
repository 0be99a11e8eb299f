import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from addition_projects import make_ids, make_initial_dataset, simulate_gene
from taxoheat.model.finding import FindingKind


def write_fasta(path, texts):
    path.write_text("".join(f">{name}\n{text}\n" for name, text in texts.items()))
    return path


def drop_file(driver, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    button, modifiers = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    driver.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, button, modifiers))
    driver.qtbot.waitUntil(lambda: bool(driver.get_dialogs()))


def test_dropped_sequences_are_added_as_one_edit(driver, tmp_path):
    driver.show_dataset(make_initial_dataset())
    drop_file(driver, write_fasta(tmp_path / "new.fasta", simulate_gene(["Alba0", "Dura7"])))
    driver.click_dialog_button("Add to this project…")
    driver.click_dialog_button("Add")
    driver.click_dialog_button("Skip them")
    driver.click_dialog_button("OK")
    project = driver.project
    assert project.selection == (20,) and len(project.ordering.order) == 21
    assert [(finding.entry, finding.kind, finding.proposed[1]) for finding in project.findings] == [
        (20, FindingKind.UNNAMED, "Dura")
    ]
    driver.press_keys("Ctrl+Z")
    assert len(project.ordering.order) == 20 and not project.findings


def test_added_marker_can_be_activated_and_undone(driver, tmp_path):
    driver.show_dataset(make_initial_dataset())
    driver.window.commands["add"].trigger()
    driver.set_field_text(
        driver.get_dialog().data.line_edit,
        write_fasta(tmp_path / "its.fasta", simulate_gene(make_ids(range(3)), seed=1)),
    )
    driver.get_dialog().marker.setCurrentText("ITS")
    driver.click_dialog_button("Add")
    for notice_dialog in driver.get_dialogs():
        notice_dialog.accept()
    driver.window.toolbar.marker_selected.emit("ITS")
    driver.wait_until_idle()
    assert driver.project.dataset.marker.name == "ITS" and len(driver.project.ordering.order) == 20
    driver.press_keys("Ctrl+Z")
    assert [marker.name for marker in driver.project.dataset.markers] == ["main"]


def test_ambiguous_matrix_prompts_for_value_kind(driver, tmp_path):
    driver.show_dataset(make_initial_dataset())
    (tmp_path / "ani.tsv").write_text("{}\n{}\t80\n{}\t90\t70\n".format(*driver.project.dataset.ids))
    driver.run_action("add")
    driver.set_field_text(driver.get_dialog().data.line_edit, tmp_path / "ani.tsv")
    driver.get_dialog().marker.setCurrentText("ANI")
    for button_text in ("Add", "Percent similarities", "OK"):
        driver.click_dialog_button(button_text)
    assert driver.project.dataset.markers[1].distances.values[0, 1] == pytest.approx(0.2)
