"""The map, histogram and taxon-by-taxon heatmap panels."""

import weakref

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF

from simulated_datasets import simulate_dataset
from taxoheat.curation import edits


@pytest.fixture
def loaded_driver(driver):
    driver.show_dataset(simulate_dataset(90, 2, misfiled=3)[0])
    return driver


def open_panel(driver, attribute_name):
    panel = getattr(driver.workspace, attribute_name)
    assert panel.result is None  # a hidden panel does no work
    driver.workspace.show_panel(panel)
    driver.wait_until_idle()
    return panel


def test_map_shares_selection(loaded_driver):
    panel = open_panel(loaded_driver, "map_panel")
    points = panel.result.points
    isolated_entry = int(np.sort(np.hypot(*(points[:, None] - points).T), axis=1)[:, 1].argmax())
    loaded_driver.click_widget(
        panel.plot.viewport(), panel.plot.mapFromScene(panel.box.mapViewToScene(QPointF(*points[isolated_entry])))
    )
    assert loaded_driver.project.selection == (isolated_entry,)
    panel.box.rectangle_selected.emit(QRectF(0, -9, 9, 18), False)
    right_entries = np.flatnonzero(points[:, 0] >= 0).tolist()
    assert list(loaded_driver.project.selection) == right_entries
    assert len(panel.selection_scatter.data) == len(right_entries)
    loaded_driver.click_widget(panel.map_selection_button)
    assert panel.result.entries.tolist() == right_entries


def test_histogram_updates_after_edit_and_applies_cutoff(loaded_driver):
    panel, project = open_panel(loaded_driver, "histogram_panel"), loaded_driver.project
    before = panel.result.best_cutoff
    edits.accept_findings(project, project.findings)
    loaded_driver.wait_until_idle()
    assert panel.result.best_cutoff.score > before.score
    loaded_driver.click_widget(panel.cluster_button)
    assert project.clustering.request.threshold == panel.result.best_cutoff.distance
    assert project.ordering.name == "clustering"


def test_taxon_heatmap_shows_means_and_edits_whole_taxa(loaded_driver):
    panel, project = open_panel(loaded_driver, "medioid_panel"), loaded_driver.project
    view, taxonomy = panel.result[0], project.curation.taxonomy
    first, last = view.get_entries((0,)), view.get_entries((len(view.project.dataset) - 1,))
    mean = project.dataset.distances.values[np.ix_(first, last)].mean()
    assert view.project.dataset.distances.values[0, -1] == pytest.approx(mean)
    project.select_entries([last[0]])
    assert view.project.selection == (len(view.project.dataset) - 1,)
    view.project.select_entries([0])
    assert list(project.selection) == first.tolist()
    parent = taxonomy.paths[last[0]][:2]
    edits.move_entries(view.project, [0], parent)
    loaded_driver.wait_until_idle()
    assert {project.curation.taxonomy.paths[entry] for entry in first} == {(*parent, taxonomy.paths[first[0]][2])}
    assert panel.result[0] is not view


def test_shortcuts_and_status_bar_target_active_heatmap(loaded_driver):
    panel = open_panel(loaded_driver, "medioid_panel")
    loaded_driver.press_keys("+")
    assert panel.heatmap.view_position.pitch and not loaded_driver.workspace.heatmap.view_position.pitch
    panel.heatmap.hint_changed.emit("A against B")
    assert loaded_driver.window.status_bar.message_label.text() == "A against B"
    loaded_driver.workspace.tabs.setCurrentIndex(0)
    loaded_driver.press_keys("+")
    assert loaded_driver.workspace.heatmap.view_position.pitch


def test_panel_reports_cancelled_job_and_recomputes(loaded_driver):
    panel = open_panel(loaded_driver, "histogram_panel")
    before = panel.result
    edits.accept_findings(loaded_driver.project, loaded_driver.project.findings)
    loaded_driver.window.status_bar.cancel_button.clicked.emit()
    assert "out of date" in panel.summary.text()
    loaded_driver.workspace.tabs.setCurrentIndex(0)
    loaded_driver.workspace.show_panel(panel)
    loaded_driver.wait_until_idle()
    assert panel.result.best_cutoff.score > before.best_cutoff.score


def test_taxon_heatmap_ignores_note_and_retains_focus_on_rebuild(loaded_driver):
    panel, project = open_panel(loaded_driver, "medioid_panel"), loaded_driver.project
    heatmap = panel.heatmap
    heatmap.setFocus()
    loaded_driver.press_keys("+")
    edits.set_note(project, [0], "Seen")
    loaded_driver.wait_until_idle()
    assert panel.heatmap is heatmap
    edits.set_excluded(project, [0])
    loaded_driver.wait_until_idle()
    assert panel.heatmap is not heatmap and panel.heatmap.hasFocus()


def test_taxon_heatmap_preserves_lower_panel_height(loaded_driver):
    height = open_panel(loaded_driver, "map_panel").height()
    open_panel(loaded_driver, "medioid_panel")
    loaded_driver.workspace.show_panel(loaded_driver.workspace.map_panel)
    loaded_driver.wait_until_idle()
    assert loaded_driver.workspace.map_panel.height() == height


def test_map_recolours_moved_entry(loaded_driver):
    panel, project = open_panel(loaded_driver, "map_panel"), loaded_driver.project
    panel.legend.itemClicked.emit(panel.legend.item(0))
    largest = project.selection
    non_member = min(set(range(90)) - set(largest))
    edits.move_entries(project, [non_member], project.curation.taxonomy.paths[largest[0]])
    assert panel.legend.item(0).text().endswith(f"({len(largest) + 1})")
    assert np.column_stack(panel._taxon_scatters[0].getData()) == pytest.approx(
        panel.result.points[sorted([non_member, *largest])]
    )


def test_stale_taxon_matrix_is_freed(loaded_driver):
    means = weakref.ref(open_panel(loaded_driver, "medioid_panel").result[0].project.dataset.distances.values)
    edits.set_excluded(loaded_driver.project, [0])
    loaded_driver.wait_until_idle()
    loaded_driver.qtbot.waitUntil(lambda: means() is None)
