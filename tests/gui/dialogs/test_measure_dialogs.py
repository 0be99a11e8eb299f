import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from simulated_datasets import make_linear_dataset
from simulated_sequences import simulate_gene_family, write_input_files
from taxoheat.distances.measures import compute_distances
from taxoheat.gui.actions import measures, methods
from taxoheat.workbench.remeasure import remeasure_project
from taxoheat.workflows.inputs.loader import load_files

_MEASURE_ACTION_NAMES = "svd-rank", "sweep", "split-hybrid"
ACTIONS = {spec.name: spec for spec in measures.ACTIONS if spec}
ACTIONS |= {spec.name: spec for spec in methods.ACTIONS if spec and spec.name in _MEASURE_ACTION_NAMES}
READS, GENES = simulate_gene_family()


@pytest.fixture
def reads_driver(driver, tmp_path):
    driver.show_dataset(load_files(write_input_files(tmp_path, READS, genus=GENES)))
    return driver


def run_action(driver, name):
    assert ACTIONS[name].is_enabled(driver.window)
    ACTIONS[name].handler(driver.window)
    driver.wait_until_idle()


def assert_active_measure(driver, name, **settings):
    dataset = driver.project.dataset
    assert ACTIONS[f"measure:{name}"].is_checked(driver.window)
    np.testing.assert_array_equal(
        dataset.distances.values, compute_distances(name, dataset.marker.sequences, settings).values
    )


def test_measures_are_computed_and_switched(reads_driver):
    loaded = reads_driver.project.dataset.distances
    assert not ACTIONS["measure:poisson"].is_enabled(reads_driver.window)
    run_action(reads_driver, "measure")
    dialog = reads_driver.get_dialog()
    dialog.measure.setCurrentIndex(dialog.measure.findData("d2"))
    assert {name for name, field in dialog.fields.items() if field.isVisible()} == {"word", "window", "one_strand"}
    reads_driver.set_field_text(dialog.fields["window"], 200)
    reads_driver.click_dialog_button("Measure")
    assert_active_measure(reads_driver, "d2", window=200)
    run_action(reads_driver, "measure:gred")
    assert_active_measure(reads_driver, "gred")
    run_action(reads_driver, "measure:d2")
    assert_active_measure(reads_driver, "d2", window=200)
    assert (
        "Windowed d²" in reads_driver.window.status_bar.measure_label.text()
        and reads_driver.window.status_bar.measure_label.isVisible()
    )
    run_action(reads_driver, "measure:as loaded")
    assert reads_driver.project.dataset.distances is loaded


def test_measure_actions_are_disabled_without_sequences(driver):
    driver.show_dataset(make_linear_dataset([0, 1, 2], [("a",)] * 3, ranks=["genus"]))
    assert [name for name, spec in ACTIONS.items() if spec.is_enabled(driver.window)] == ["measure:as loaded"]


def test_svd_rank_slider_updates_distances(reads_driver):
    run_action(reads_driver, "svd-rank")
    assert_active_measure(reads_driver, "svd")
    dialog = reads_driver.get_dialog()
    QTest.keyClick(dialog.slider, Qt.Key.Key_Home)
    QTest.keyClick(dialog.slider, Qt.Key.Key_Right)
    reads_driver.qtbot.waitUntil(lambda: not dialog.timer.isActive())
    reads_driver.wait_until_idle()
    assert_active_measure(reads_driver, "svd", rank=2)
    reads_driver.click_dialog_button("Close")


def test_sweep_dialog_applies_selected_point(reads_driver):
    run_action(reads_driver, "sweep")
    reads_driver.click_dialog_button("Sweep")
    dialog = reads_driver.get_dialog()
    assert "Jaccard index 1.000 (the best)" in dialog.summary.text()
    point = dialog._points[0.3, 0.25]
    scene_position = dialog.plot.plotItem.vb.mapViewToScene(
        type(dialog.selection_ring.pos())(point.weight, point.score)
    )
    reads_driver.click_widget(dialog.plot.viewport(), dialog.plot.mapFromScene(scene_position))
    assert (dialog.selected_point.weight, dialog.selected_point.score) == (0.3, point.score)
    reads_driver.click_dialog_button("Apply")
    assert_active_measure(reads_driver, "hybrid", weight=0.3)
    assert reads_driver.project.clustering.agreement.jaccard == point.score
    reads_driver.click_dialog_button("Close")


def test_hybrid_split_divides_coarse_cluster(reads_driver):
    reads_driver.project.select_entries(range(8, 24))
    run_action(reads_driver, "split-hybrid")
    reads_driver.click_dialog_button("Sweep")
    dialog = reads_driver.get_dialog()
    assert len(dialog.part_table.items) == 2
    reads_driver.click_row(dialog.part_table, 1)
    assert reads_driver.project.selection == tuple(range(16, 24))
    reads_driver.click_widget(dialog.move_button)
    (move_dialog,) = set(reads_driver.get_dialogs()) - {dialog}
    move_dialog.reject()
    reads_driver.click_dialog_button("Close")


def test_group_dialog_groups_sequences_into_entries(reads_driver):
    run_action(reads_driver, "group")
    reads_driver.click_dialog_button("Group")
    assert reads_driver.project.dataset.ids == tuple(dict.fromkeys(GENES))
    enabled_names = [name for name, spec in ACTIONS.items() if spec.is_checked and spec.is_enabled(reads_driver.window)]
    assert "measure:svd" in enabled_names and not {"measure:p", "measure:d2"} & set(enabled_names)


def test_tree_caption_reports_measure_mismatch(reads_driver):
    def get_captions():
        banner = reads_driver.workspace.caption_banner
        return reads_driver.workspace.tree_panel.caption.text(), banner.text_label.text() * banner.isVisible()

    run_action(reads_driver, "measure:d2")
    for command in ("tree-upgma", "order:tree"):
        reads_driver.window.commands[command].trigger()
        reads_driver.wait_until_idle()
    assert get_captions() == ("UPGMA", "")
    run_action(reads_driver, "measure:gred")
    reads_driver.window.commands["root-midpoint"].trigger()
    reads_driver.wait_until_idle()
    assert get_captions() == ("Tree built from other distances: Windowed d²",) * 2
    run_action(reads_driver, "measure:d2")
    assert get_captions() == ("UPGMA, midpoint root", "")
    remeasure_project(reads_driver.project, "d2", {"window": 200})
    reads_driver.wait_until_idle()
    assert get_captions() == ("Tree built from other distances: Windowed d², with other settings",) * 2
