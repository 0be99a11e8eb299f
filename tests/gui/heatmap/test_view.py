import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from simulated_datasets import make_dataset, make_linear_dataset
from taxoheat.curation import edits
from taxoheat.gui.heatmap.colour_bar import get_ramp_rect
from taxoheat.gui.heatmap.scale import COLOURS, UNKNOWN_COLOUR_INDEX, scale_to_indices
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram


def test_wheel_zooms_to_labels_and_drag_pans(example_driver):
    heatmap = example_driver.workspace.heatmap
    assert heatmap.regions.row_labels is None
    example_driver.scroll_wheel(example_driver.get_cell_point(400, 400), 12)
    start, stop = heatmap.regions.rows.span
    assert start < 400 < stop < start + 50
    assert heatmap.regions.row_labels is not None
    example_driver.drag_mouse(example_driver.get_cell_point(400, 400), example_driver.get_cell_point(390, 400))
    assert heatmap.regions.rows.span[0] == pytest.approx(start + 10, abs=0.5)
    assert example_driver.project.selection == ()


def test_hover_text_matches_drawn_cell(example_driver):
    heatmap, dataset, order = (
        example_driver.workspace.heatmap,
        example_driver.project.dataset,
        example_driver.project.ordering.order,
    )
    heatmap.zoom_to([order[300]])
    example_driver.wait_until_idle()
    point, value = example_driver.get_cell_point(295, 308), dataset.distances.values[order[295], order[308]]
    example_driver.move_mouse(point)
    hover_text = example_driver.window.status_bar.message_label.text()
    assert all(part in hover_text for part in (f"{value:.4g}", dataset.ids[order[295]], dataset.ids[order[308]]))
    expected = COLOURS[scale_to_indices(np.array([value]), heatmap.colouring.limits)[0]]
    assert heatmap.viewport().grab().toImage().pixelColor(point) == QColor(*expected.tolist())

    example_driver.click_widget(heatmap.viewport(), point)
    example_driver.click_widget(
        heatmap.viewport(), example_driver.get_cell_point(298, 300), Qt.KeyboardModifier.ShiftModifier
    )
    assert example_driver.project.selection == tuple(order[295:299])


def test_strip_or_dendrogram_click_selects_group(example_driver):
    heatmap, project = example_driver.workspace.heatmap, example_driver.project
    members = [entry for entry, lineage in enumerate(project.loaded.taxonomy.lineages) if lineage[-1] == "Vibrio"]
    y = example_driver.get_cell_point(np.median(project.ordering.positions[members]), 0).y()
    example_driver.click_widget(heatmap.viewport(), QPoint(int(heatmap.regions.row_strips[-1][1].center().x()), y))
    assert sorted(project.selection) == members
    assert example_driver.workspace.taxonomy_panel.tree.selectedItems()[0].text(0) == "Vibrio"
    example_driver.click_widget(heatmap.viewport(), QPoint(int(heatmap.regions.tree.left()) + 1, y))
    assert len(project.selection) == 916


def test_drag_changes_colour_limits(example_driver):
    heatmap = example_driver.workspace.heatmap
    bar, top, before = (
        get_ramp_rect(heatmap.regions.colour_bar, heatmap.regions.line_height),
        heatmap.histogram.max_distance,
        heatmap.cells.image.mean(),
    )

    def get_bar_point(value):
        return QPoint(int(bar.center().x()), round(bar.bottom() - value / top * bar.height()))

    example_driver.drag_mouse(get_bar_point(heatmap.colouring.limits[1]), get_bar_point(0.1))
    assert heatmap.colouring.limits == pytest.approx((0, 0.1), abs=0.003)
    assert heatmap.cells.image.mean() > before


def test_colour_limits_ignore_outliers():
    coordinates = [*np.linspace(0, 1, 30), 500, 600, 700, 800]
    assert (
        compute_distance_histogram(make_linear_dataset(coordinates, [("a",)] * 34, ranks=["genus"]).distances).limits[1]
        <= 1
    )


def test_nan_maps_to_unknown_colour_and_infinity_to_last():
    assert scale_to_indices(np.array([0, 9, np.inf, np.nan], np.float32), (0, 1)).tolist() == [
        0,
        254,
        254,
        UNKNOWN_COLOUR_INDEX,
    ]


def test_single_misfiled_row_is_visible_after_pooling(driver):
    entry_count = 6000
    truth = np.arange(entry_count) // 2000
    filed = truth.copy()
    filed[-1] = 0
    values = np.where(truth[:, None] == truth, np.float32(0.02), np.float32(0.2))
    np.fill_diagonal(values, 0)
    dataset = make_dataset(values, [(f"G{genus_index}",) for genus_index in filed], ["genus"])
    driver.window.resize(1366, 420)
    driver.show_dataset(dataset)
    heatmap, positions = driver.workspace.heatmap, driver.project.ordering.positions
    assert 1 / heatmap.regions.rows.pitch >= 20
    point = driver.get_cell_point(positions[entry_count - 1], np.median(positions[4000:-1]))
    image = heatmap.viewport().grab().toImage()
    greens = [image.pixelColor(point + QPoint(0, dy)).green() for dy in range(-4, 2)]
    assert max(greens) > 200
    assert greens[0] < 30


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_degenerate_two_entry_matrix_is_drawn(driver, value):
    dataset = make_dataset([[0, value], [value, 0]], [("",), ("",)], ["genus"])
    driver.show_dataset(dataset)
    for name in ("order:soscc-medioids", "order:free", "order:clustering"):
        driver.window.commands[name].trigger()
        driver.wait_until_idle()
        driver.window.grab()
        assert driver.project.ordering.name == name.removeprefix("order:")


def test_right_click_selects_row_unless_already_selected(example_driver):
    heatmap, order = example_driver.workspace.heatmap, example_driver.project.ordering.order
    heatmap.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # the menu would block
    heatmap.zoom_to([order[300]])
    example_driver.project.select_entries(order[298:300])
    for row, expected in ((299, order[298:300]), (305, order[305:306])):
        QTest.mouseClick(heatmap.viewport(), Qt.MouseButton.RightButton, pos=example_driver.get_cell_point(row, 300))
        assert example_driver.project.selection == tuple(expected)


def test_wheel_over_strip_zooms_to_diagonal(example_driver):
    heatmap = example_driver.workspace.heatmap
    example_driver.scroll_wheel(
        QPoint(int(heatmap.regions.row_strips[-1][1].center().x()), example_driver.get_cell_point(700, 0).y()), 8
    )
    start, stop = heatmap.regions.rows.span
    assert start < 700 < stop < start + 130
    assert heatmap.regions.columns.span[0] < 700 < heatmap.regions.columns.span[1]


def test_previous_dendrogram_is_drawn_until_recomputed(example_driver):
    heatmap, project = example_driver.workspace.heatmap, example_driver.project
    before = project.ordering.tree
    edits.set_excluded(project, [0])
    assert project.ordering.tree is None
    assert heatmap.heatmap_scene.tree is before
    example_driver.wait_until_idle()
    assert heatmap.heatmap_scene.tree is project.ordering.tree
