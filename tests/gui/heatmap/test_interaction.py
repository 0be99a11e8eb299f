import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.curation import edits
from taxoheat.gui.heatmap.margins import map_heights_to_x
from taxoheat.gui.heatmap.scale import UNKNOWN_COLOUR_INDEX, Colouring
from taxoheat.gui.heatmap.settings import HeatmapSettings
from taxoheat.gui.heatmap.strips import build_coloured_column
from taxoheat.gui.heatmap.viewport import ViewPosition
from taxoheat.gui.widgets import dragging
from taxoheat.model.distances import MAX_DISTANCE, DistanceMatrix
from taxoheat.model.thresholds import PRESETS
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.trees import import_tree
from taxoheat.workbench.view_store import ViewStore
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram

ENTRY_COUNT = 240


@pytest.fixture
def misfiled_driver(driver):
    """Entries 0 and 1 are misfiled."""
    dataset, driver.truth = simulate_dataset(ENTRY_COUNT, seed=3, misfiled=2)
    columns = {"host": tuple(("cow", "pig", "")[entry % 3] for entry in range(ENTRY_COUNT))}
    driver.show_dataset(
        replace(dataset, entries=replace(dataset.entries, table=replace(dataset.entries.table, columns=columns)))
    )
    return driver


def trigger_actions(driver, *names):
    for name in names:
        assert driver.window.commands[name].isEnabled()
        driver.window.commands[name].trigger()
        driver.wait_until_idle()


def get_strip_point(driver, row, strip_index=-1):
    return QPoint(
        int(driver.workspace.heatmap.regions.row_strips[strip_index][1].center().x()), driver.get_cell_point(row, 0).y()
    )


def get_visible_entries(heatmap):
    return heatmap.heatmap_scene.ordering.order[heatmap.regions.rows.visible_slice].tolist()


def test_selected_finding_shows_current_and_proposed_taxa(misfiled_driver):
    heatmap, project = misfiled_driver.workspace.heatmap, misfiled_driver.project
    heatmap.set_view_position(ViewPosition(0, 200, 60))
    project.select_entries([0])
    filed_taxon, true_taxon = project.loaded.taxonomy.paths[0], misfiled_driver.truth[0]
    outlined = heatmap.heatmap_scene.get_finding_taxa(heatmap.heatmap_scene.get_selected_finding([0]))
    assert [(outline.is_proposed, outline.taxon) for outline in outlined] == [(False, filed_taxon), (True, true_taxon)]
    rows = [
        row
        for row, entry in enumerate(project.ordering.order)
        if project.loaded.taxonomy.paths[entry] in (filed_taxon, true_taxon)
    ]
    for axis in (heatmap.regions.rows, heatmap.regions.columns):
        assert axis.span[0] <= min(rows) < max(rows) < axis.span[1]


def test_click_on_finding_row_does_not_scroll(misfiled_driver):
    heatmap, row = misfiled_driver.workspace.heatmap, misfiled_driver.project.ordering.positions[0]
    heatmap.set_view_position(ViewPosition(row - 5, 0, 30))
    before = heatmap.view_position
    misfiled_driver.click_widget(heatmap.viewport(), misfiled_driver.get_cell_point(row, 3))
    assert (misfiled_driver.project.selection, heatmap.view_position) == ((0,), before)


@pytest.mark.parametrize("size", [(1366, 768), (1100, 480), (2200, 900)])
def test_cells_are_square_at_all_zoom_levels(misfiled_driver, size):
    misfiled_driver.window.resize(*size)
    misfiled_driver.wait_until_idle()
    heatmap = misfiled_driver.workspace.heatmap
    for _ in range(9):
        heatmap.zoom_by(1.5)
        regions = heatmap.regions
        assert regions.pitch < 4 or regions.rows.pitch == pytest.approx(regions.columns.pitch, rel=0.002)
        corner = heatmap.view_box.mapViewToScene(QPointF(regions.columns.span[1], regions.rows.span[1]))
        assert (corner - regions.cells.bottomRight()).manhattanLength() < 1.5
    assert heatmap.regions.pitch > 30


def test_drag_selects_rows_or_whole_taxa(misfiled_driver):
    heatmap, project, order = (
        misfiled_driver.workspace.heatmap,
        misfiled_driver.project,
        misfiled_driver.project.ordering.order,
    )
    viewport, shift = heatmap.viewport(), Qt.KeyboardModifier.ShiftModifier
    heatmap.set_view_position(ViewPosition(100, 100, 14))
    QTest.mousePress(viewport, Qt.MouseButton.LeftButton, shift, misfiled_driver.get_cell_point(112, 110))
    misfiled_driver.move_mouse(misfiled_driver.get_cell_point(105, 103))
    assert project.selection == ()
    QTest.mouseRelease(viewport, Qt.MouseButton.LeftButton, shift, misfiled_driver.get_cell_point(105, 103))
    assert project.selection == tuple(order[105:113])
    assert heatmap.view_position == ViewPosition(100, 100, 14)

    trigger_actions(misfiled_driver, "zoom-all")
    misfiled_driver.drag_mouse(get_strip_point(misfiled_driver, 10), get_strip_point(misfiled_driver, 60))
    paths = project.curation.taxonomy.paths
    dragged_taxa = {paths[entry] for entry in order[10:61]}
    assert set(project.selection) == {entry for entry in range(ENTRY_COUNT) if paths[entry] in dragged_taxa}


def send_drop(heatmap, point, mime_type=dragging.SELECTION_MIME_TYPE):
    data = QMimeData()
    data.setData(mime_type, b"")
    event_arguments = Qt.DropAction.MoveAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    enter_event = QDragEnterEvent(QPointF(point), *event_arguments)
    QApplication.sendEvent(heatmap.viewport(), enter_event)
    if enter_event.isAccepted():
        QApplication.sendEvent(heatmap.viewport(), QDropEvent(QPointF(point), *event_arguments))


def test_drop_moves_selection_to_taxon(misfiled_driver, monkeypatch):
    heatmap, project, order = (
        misfiled_driver.workspace.heatmap,
        misfiled_driver.project,
        misfiled_driver.project.ordering.order,
    )
    entry, paths = order[20], project.curation.taxonomy.paths
    project.select_entries([entry])
    trigger_actions(misfiled_driver, "zoom-all")
    send_drop(heatmap, get_strip_point(misfiled_driver, 20))
    send_drop(heatmap, misfiled_driver.get_cell_point(200, 200))
    send_drop(heatmap, get_strip_point(misfiled_driver, 200), "text/plain")
    assert project.history.position == 0

    monkeypatch.setattr(
        dragging,
        "drag_selection",
        lambda source: send_drop(source, get_strip_point(misfiled_driver, 200, strip_index=1)),
    )
    start = QPoint(int(heatmap.regions.marks.center().x()), misfiled_driver.get_cell_point(20, 0).y())
    project.select_entries(order[18:23])
    misfiled_driver.drag_mouse(start, start + QPoint(0, 60))
    assert project.curation.taxonomy.paths[entry] == (*paths[order[200]][:2], paths[entry][2])
    assert project.history.position == 1


def test_view_position_is_preserved_across_edits(misfiled_driver):
    heatmap, project, order = (
        misfiled_driver.workspace.heatmap,
        misfiled_driver.project,
        misfiled_driver.project.ordering.order,
    )
    last_taxon = project.curation.taxonomy.paths[order[-1]]
    heatmap.set_view_position(ViewPosition(100, 100, 20))
    before = get_visible_entries(heatmap)
    edits.move_entries(project, order[:30], last_taxon)
    misfiled_driver.wait_until_idle()
    assert get_visible_entries(heatmap) == before
    misfiled_driver.click_widget(
        heatmap.viewport(),
        misfiled_driver.get_cell_point(
            heatmap.regions.rows.visible_slice.stop - 3, heatmap.regions.columns.span[0] + 2
        ),
    )
    edits.move_entries(project, project.selection, last_taxon)
    misfiled_driver.wait_until_idle()
    assert get_visible_entries(heatmap)[:20] == before[:20]


def test_view_state_is_restored(misfiled_driver):
    heatmap, project = misfiled_driver.workspace.heatmap, misfiled_driver.project
    project.select_entries(project.curation.taxonomy.get_members(misfiled_driver.truth[5][:1]))
    trigger_actions(misfiled_driver, "focus", "identity")
    heatmap.update_settings(columns=("host",), bands=(("genus", 94.5),), limits=(0.01, 0.05))
    heatmap.set_view_position(ViewPosition(20.5, 31.25, 20))
    before = (
        heatmap.view_position,
        heatmap.colouring,
        get_visible_entries(heatmap),
        [strip.title for strip in heatmap.heatmap_scene.strips],
    )
    reopened = OpenProject(project.dataset, misfiled_driver.window.jobs)
    reopened.view_state = ViewStore.from_json(json.loads(json.dumps(project.view_state.documents)))
    misfiled_driver.window.show_project(reopened, compute_distance_histogram(project.dataset.distances))
    misfiled_driver.wait_until_idle()
    heatmap = misfiled_driver.workspace.heatmap
    assert (
        heatmap.view_position,
        heatmap.colouring,
        get_visible_entries(heatmap),
        [strip.title for strip in heatmap.heatmap_scene.strips],
    ) == before

    saved_state = reopened.view_state.documents["heatmap"]
    for invalid_state in (
        7,
        {},
        {"anchor": {"top": 1e9}},
        {**saved_state, "limits": [1, 0]},
        {**saved_state, "bands": [3]},
    ):
        stored = ViewStore({"heatmap": invalid_state}).load(HeatmapSettings)
        assert stored.restrict_to(project.dataset) == HeatmapSettings()


def test_dragging_cut_line_reclusters(misfiled_driver):
    trigger_actions(misfiled_driver, "order:clustering")
    heatmap, project = misfiled_driver.workspace.heatmap, misfiled_driver.project
    tree = project.clustering.dendrogram
    target_height = np.sort(tree.heights)[-2:].mean()
    start, stop = map_heights_to_x(
        heatmap.regions, heatmap.heatmap_scene, np.array([project.clustering.height, target_height])
    )
    misfiled_driver.drag_mouse(QPoint(round(start), 200), QPoint(round(stop), 200))
    assert project.clustering.request.threshold == pytest.approx(target_height, rel=0.03)
    assert heatmap.heatmap_scene.cut_height == project.clustering.request.threshold
    assert len(set(project.clustering.labels)) == 2
    assert project.selection == ()


def test_tree_order_requires_tree(driver, tmp_path):
    driver.show_dataset(make_linear_dataset([0, 1, 2, 3], [("g",)] * 4, ranks=["genus"], ids="abcd"))
    assert not driver.window.commands["order:tree"].isEnabled()
    (tmp_path / "t.nwk").write_text("((a:1,c:1):1,(b:1,d:1):1);")
    import_tree(driver.project, tmp_path / "t.nwk")
    driver.wait_until_idle()
    trigger_actions(driver, "order:tree")
    order = get_visible_entries(driver.workspace.heatmap)
    assert {frozenset(order[:2]), frozenset(order[2:])} == {frozenset({0, 2}), frozenset({1, 3})}


def test_focus_shows_one_taxon_and_unfocus_restores_view(misfiled_driver):
    heatmap, project = misfiled_driver.workspace.heatmap, misfiled_driver.project
    trigger_actions(misfiled_driver, "order:clustering")
    family = project.curation.taxonomy.paths[0][:2]  # not contiguous in this order, due to the misfiled entry
    members = project.curation.taxonomy.get_members(family)
    project.select_entries(members)
    heatmap.set_view_position(ViewPosition(50, 60, 9))
    before = heatmap.view_position, heatmap.colouring
    trigger_actions(misfiled_driver, "focus")
    assert sorted(get_visible_entries(heatmap)) == members.tolist()
    assert heatmap.colouring.limits[1] < before[1].limits[1]
    edits.set_excluded(project, members[-1:])
    misfiled_driver.wait_until_idle()
    assert sorted(get_visible_entries(heatmap)) == members[:-1].tolist()
    trigger_actions(misfiled_driver, "unfocus")
    assert (heatmap.view_position, heatmap.colouring) == before

    project.select_entries(members[:-1])
    trigger_actions(misfiled_driver, "focus")
    edits.move_entries(project, members[:-1], (family[0], "Renamed"))
    assert heatmap.settings.focus == (family[0], "Renamed")
    project.select_entries(np.setdiff1d(range(ENTRY_COUNT), members)[-1:])
    assert len(heatmap.heatmap_scene) == ENTRY_COUNT


@pytest.mark.parametrize("seed", range(5))
def test_taxon_dendrogram_preserves_merge_heights(seed):
    def get_merge_height(ordering, first, second):
        low, high = sorted(ordering.positions[[first, second]])
        return ordering.tree.heights[(low <= ordering.tree.gaps) & (ordering.tree.gaps < high)].max()

    project = OpenProject(simulate_dataset(50, seed, misfiled=15)[0])
    project.order_entries("clustering")
    full_ordering = project.ordering
    taxon_ordering = full_ordering.restrict_to_taxon(full_ordering.taxonomy.paths[0][:1])
    pairs = [(first, second) for first in taxon_ordering.order for second in taxon_ordering.order if first < second]
    assert [get_merge_height(taxon_ordering, *pair) for pair in pairs] == [
        get_merge_height(full_ordering, *pair) for pair in pairs
    ]
    assert (taxon_ordering.tree.shape.first[-1], taxon_ordering.tree.shape.last[-1]) == (
        0,
        len(taxon_ordering.order) - 1,
    )


def test_overview_click_centres_view(misfiled_driver):
    heatmap = misfiled_driver.workspace.heatmap
    heatmap.set_view_position(ViewPosition(0, 0, 15))
    rect = heatmap.regions.overview
    misfiled_driver.click_widget(heatmap.viewport(), (rect.topLeft() + QPointF(0.25, 0.75) * rect.width()).toPoint())
    middle = np.mean(heatmap.regions.rows.span), np.mean(heatmap.regions.columns.span)
    assert middle == pytest.approx((0.75 * ENTRY_COUNT, 0.25 * ENTRY_COUNT), abs=3)


def test_metadata_strip_click_selects_by_value(misfiled_driver):
    trigger_actions(misfiled_driver, "strips")
    misfiled_driver.get_dialog().columns.item(0).setCheckState(Qt.CheckState.Checked)
    misfiled_driver.click_dialog_button("Apply")
    heatmap, row = misfiled_driver.workspace.heatmap, misfiled_driver.project.ordering.positions[4]
    heatmap.set_view_position(ViewPosition(row - 3, 0, 15))
    misfiled_driver.click_widget(heatmap.viewport(), get_strip_point(misfiled_driver, row))
    assert sorted(misfiled_driver.project.selection) == list(range(1, ENTRY_COUNT, 3))


def test_numeric_metadata_colours_darken_with_value():
    column = build_coloured_column("year", ["n/a", "", *map(str, range(20, 0, -1))])
    colours = column.colours[column.labels]
    assert colours[1] == 0
    assert (np.diff((colours[2:] >> 16 & 255).astype(int)) > 0).all()
    assert [name for name, _ in column.legend] == ["1", "11", "20", "other"]


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_band_thresholds_are_inclusive(preset):
    colouring = Colouring((0, 1), tuple(preset.identities.items()))
    for identity in preset.identities.values():
        identity_float32 = np.float32(identity)
        thresholds = [
            1 - identity / 100,
            (100 - identity_float32) / 100,
            1 - identity_float32 / 100,
            1 - np.float32(identity / 100),
        ]
        inside, outside, *exact = colouring.to_palette_indices(
            np.array([thresholds[0] - 1e-5, thresholds[0] + 1e-5, *thresholds], np.float32)
        )
        assert set(exact) == {inside} != {outside}
    assert colouring.to_palette_indices(np.array([np.nan, np.inf], np.float32)).tolist() == [
        UNKNOWN_COLOUR_INDEX,
        pytest.approx(252, abs=2),
    ]


def test_band_preset_can_be_edited_and_removed(misfiled_driver):
    heatmap = misfiled_driver.workspace.heatmap
    trigger_actions(misfiled_driver, "bands")
    misfiled_driver.get_dialog().preset.setCurrentText("AAI")
    misfiled_driver.get_dialog().rows[2][1].setValue(97.5)
    misfiled_driver.click_dialog_button("Apply")
    assert heatmap.colouring.bands == (("family", 97.5), ("species", 95), ("genus", 65))
    assert len(np.unique(heatmap.cells.image)) == 3
    trigger_actions(misfiled_driver, "bands")
    misfiled_driver.get_dialog().preset.setCurrentText("None: a smooth scale")
    misfiled_driver.click_dialog_button("Apply")
    assert len(np.unique(heatmap.cells.image)) > 50


def test_measure_change_resets_colour_limits(misfiled_driver):
    heatmap, project = misfiled_driver.workspace.heatmap, misfiled_driver.project
    matrix, high = project.dataset.distances, heatmap.colouring.limits[1]
    trigger_actions(misfiled_driver, "identity")
    heatmap.update_settings(limits=(0, 0.01))
    project.use_measure("large", DistanceMatrix(matrix.ids, matrix.values * 64))
    misfiled_driver.wait_until_idle()
    order = project.ordering.order
    assert np.array_equal(heatmap.cells.values[0], 64 * matrix.values[np.ix_(order, order)])
    assert heatmap.colouring.limits[1] == pytest.approx(64 * high)
    assert not heatmap.colouring.as_identity


@pytest.mark.parametrize("unit", [MAX_DISTANCE / 3.1, 1e-44])
def test_extreme_distance_magnitudes_are_drawn(driver, tmp_path, unit):
    coordinates = np.arange(4)
    driver.show_dataset(make_dataset(np.abs(coordinates[:, None] - coordinates) * unit, [("a",)] * 4, ["genus"]))
    heatmap = driver.workspace.heatmap
    heatmap.grab()
    heatmap.build_figure(is_whole_matrix=True).save_to_file(tmp_path / "f.svg")
    assert np.unique(heatmap.cells.image) == pytest.approx([0, 85, 169, 254], abs=2)
