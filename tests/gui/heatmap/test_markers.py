"""The heatmap without a matrix, and with two markers."""

import numpy as np
import pytest
from PySide6.QtGui import QColor

from counting_distances import with_counting_distances
from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.curation import edits
from taxoheat.gui.heatmap.layers import PALETTES
from taxoheat.gui.heatmap.viewport import ViewPosition
from taxoheat.gui.panels.medioids import MedioidPanel
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.ordering.raster import pool_pixels


def with_second_marker(dataset, missing_entries):
    """Return `dataset` with a second marker that omits `missing_entries` and has 10 times the distances."""
    members = np.setdiff1d(np.arange(len(dataset)), missing_entries)
    matrix = DistanceMatrix(
        [dataset.ids[entry] for entry in members], 10 * dataset.distances.get_block(members, members)
    )
    return dataset.with_marker(Marker("28S", members, {LOADED_MEASURE: matrix}))


def test_triangles_show_markers_on_separate_scales(driver):
    dataset = with_second_marker(simulate_dataset(30)[0], missing_entries=[7])
    driver.show_dataset(dataset)
    heatmap, order = driver.workspace.heatmap, driver.project.ordering.order
    driver.window.commands["two-markers"].trigger()
    driver.click_dialog_button("Apply")
    assert heatmap.layers[1].colouring.limits[1] == pytest.approx(10 * heatmap.colouring.limits[1], rel=0.1)
    heatmap.handles[1].region.setRegion((0, 0.9))
    assert (heatmap.settings.limits, heatmap.settings.second_limits) == (
        None,
        (0, 0.9 * heatmap.layers[1].histogram.max_distance),
    )

    image, missing_position = heatmap.viewport().grab().toImage(), int(driver.project.ordering.positions[7])
    first, second = [position for position in (3, 4, 21, 22) if position != missing_position][::2]
    for layer_index, row, column in ((0, second, first), (1, first, second)):
        layer = heatmap.layers[layer_index]
        value = dataset.distances.values[order[row], order[column]] * (1, 10)[layer_index]
        expected = PALETTES[layer_index][layer.colouring.to_palette_indices(np.array([value]))[0]]
        assert image.pixelColor(driver.get_cell_point(row, column)).getRgb()[:3] == pytest.approx(expected, abs=4)
    assert image.pixelColor(
        driver.get_cell_point(min(missing_position, first), max(missing_position, first))
    ) == QColor(170, 170, 170)
    driver.move_mouse(driver.get_cell_point(first, second))
    assert f"28S {value:.4g}" in driver.window.status_bar.message_label.text()

    driver.project.use_marker("28S")
    driver.wait_until_idle()
    assert [layer.marker for layer in heatmap.layers] == ["28S", "main"]


def test_on_demand_cells_are_sampled_while_moving_and_pooled_when_idle(driver, monkeypatch):
    monkeypatch.setattr("taxoheat.gui.heatmap.cells.MAX_COMPUTED_PAIRS_PER_FRAME", 10_000)
    dense = simulate_dataset(700, misfiled=3)[0]
    driver.show_dataset(with_counting_distances(dense))
    heatmap, distances = driver.workspace.heatmap, driver.project.dataset.distances
    before = distances.requested_pair_count
    heatmap.set_view_position(ViewPosition(100, 100, 1.5))
    assert 0 < distances.requested_pair_count - before <= 10_000
    driver.wait_until_idle()
    order, regions = driver.project.ordering.order, heatmap.regions
    assert np.array_equal(
        heatmap.cells.values[0],
        pool_pixels(dense.distances, order[regions.rows.visible_slice], order[regions.columns.visible_slice], 999, 999),
    )


def test_rename_preserves_row_order(driver):
    driver.show_dataset(simulate_dataset(60)[0])
    order = driver.project.ordering.order
    edits.rename_taxon(driver.project, driver.project.curation.taxonomy.paths[order[0]][:2], "Zzz")
    driver.wait_until_idle()
    assert np.array_equal(driver.workspace.heatmap.heatmap_scene.ordering.order, order)


def test_labels_expand_into_unused_width(driver):
    ids = [f"Methylomicrobium buryatense 5GB1, clone {entry}" for entry in range(6)]
    driver.show_dataset(
        make_linear_dataset(range(6), [("Thioalkalivibrionaceae",)] * 3 + [("B",)] * 3, ranks=["family"], ids=ids)
    )
    driver.window.resize(2200, 700)
    driver.wait_until_idle()
    regions, measure_text = driver.workspace.heatmap.regions, driver.workspace.heatmap.fontMetrics().horizontalAdvance
    assert regions.row_labels.width() >= 0.9 * measure_text(ids[0])
    assert regions.row_strips[0][1].width() >= 0.9 * measure_text("Thioalkalivibrionaceae")


def test_bands_apply_to_recomputed_taxon_heatmap(driver):
    driver.show_dataset(simulate_dataset(60)[0])
    panel = driver.workspace.get_panel(MedioidPanel)
    driver.workspace.show_panel(panel)
    driver.wait_until_idle()
    previous_heatmap = panel.heatmap
    driver.window.commands["bands"].trigger()
    panel.recompute_result()
    driver.wait_until_idle()
    driver.click_dialog_button("Apply")
    assert panel.heatmap is not previous_heatmap
    assert panel.heatmap.colouring.bands[0] == ("species", 98.65)


def test_selected_row_remains_visible_after_resize(driver):
    driver.show_dataset(simulate_dataset(200)[0])
    heatmap = driver.workspace.heatmap
    heatmap.set_view_position(ViewPosition(0, 0, 15))
    lowest = heatmap.regions.rows.visible_slice.stop - 2
    driver.project.select_entries([driver.project.ordering.order[lowest]])
    driver.window.commands["panel:history"].trigger()
    driver.wait_until_idle()
    assert 0 < heatmap.regions.rows.visible_slice.start <= lowest < heatmap.regions.rows.visible_slice.stop
