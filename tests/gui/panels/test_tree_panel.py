from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from simulated_alignments import make_aligned_dataset, simulate_genera
from simulated_datasets import make_linear_dataset, simulate_dataset
from simulated_trees import make_caterpillar_tree, make_random_tree
from taxoheat.curation import edits
from taxoheat.formats.exports import newick
from taxoheat.gui.panels.tree.drawing import TreeDrawing, TreeGeometry
from taxoheat.gui.widgets.theme import LIGHT_THEME
from taxoheat.model.phylogeny import Tree
from taxoheat.model.taxonomy import Taxonomy


@pytest.fixture
def panel(driver):
    """Two genera of three, and a seventh entry that is filed in A but lies within B."""
    driver.show_dataset(make_linear_dataset([0, 1, 3, 20, 22, 25, 24], "AAABBBA", ranks=["genus"]))
    driver.press_keys("F9")
    return driver.workspace.tree_panel


def get_node_point(panel, entries):
    tree, drawing = panel.view.tree_geometry.tree, panel.view.build_drawing()
    (node,) = (node for node in range(len(tree.entries)) if set(tree.get_members(node)) == set(entries))
    return QPoint(int(drawing.xs[node]) - 2, int(drawing.ys[node]))


def test_clades_and_taxa_share_selection_and_update_after_edit(driver, panel):
    viewport = panel.view.viewport()
    driver.click_widget(viewport, get_node_point(panel, [0, 1, 2]))
    assert set(driver.project.selection) == {0, 1, 2}
    assert [panel.table.items[row].taxon for row in panel.table.get_selected_rows()] == [("A",)]
    driver.click_widget(viewport, get_node_point(panel, [5]) + QPoint(30, 0), Qt.KeyboardModifier.ControlModifier)
    assert set(driver.project.selection) == {0, 1, 2, 5}
    driver.click_row(panel.table, [split.taxon for split in panel.table.items].index(("B",)))
    assert set(driver.project.selection) == {3, 4, 5}
    edits.move_entries(driver.project, [6], ("B",))
    driver.wait_until_idle()
    assert panel.table.items == []


def test_clades_collapse_and_expand(driver, panel):
    def get_labels():
        return [panel.view.tree_geometry.get_label(node) for node in panel.view.tree_geometry.layout.rows]

    driver.click_widget(panel.collapse, QPoint(8, panel.collapse.height() // 2))
    assert len(get_labels()) == 5 and "A (3 entries)" in get_labels()
    QTest.mouseDClick(panel.view.viewport(), Qt.MouseButton.LeftButton, pos=get_node_point(panel, [0, 1, 2]))
    assert len(get_labels()) == 7
    QTest.mouseDClick(panel.view.viewport(), Qt.MouseButton.LeftButton, pos=get_node_point(panel, [3, 4, 5, 6]))
    assert len(get_labels()) == 4 and "Clade (4 entries)" in get_labels()


def test_reroot_updates_heatmap_order(driver, panel):
    driver.window.commands["order:tree"].trigger()
    driver.project.select_entries([4])
    driver.window.commands["root-outgroup"].trigger()
    driver.wait_until_idle()
    assert driver.project.ordering.order[-1] == 4


def test_tree_save_and_import_round_trip(driver, panel, tmp_path):
    expected_newick = newick.format_newick(driver.project.tree.phylogeny)
    for command in ("tree-save", "tree-import"):
        driver.window.commands[command].trigger()
        driver.choose_file(tmp_path / "mine.nwk")
    assert (panel.caption.text(), newick.format_newick(driver.project.tree.phylogeny)) == ("mine.nwk", expected_newick)


def test_input_tree_supports_navigation_and_shows_notices(driver):
    driver.show_dataset(replace(simulate_dataset(150)[0], phylogeny=make_random_tree(140, 0)))
    panel = driver.workspace.tree_panel
    assert (
        driver.workspace.tree_notice_banner.isVisible()
        and "tree lacks" in driver.workspace.tree_notice_banner.text_label.text()
    )
    driver.workspace.show_panel(panel)
    driver.wait_until_idle()
    viewport, corner, left = panel.view.viewport(), QPoint(50, 0), Qt.MouseButton.LeftButton
    wheel = QWheelEvent(corner, corner, QPoint(), QPoint(0, 2400), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    QApplication.sendEvent(viewport, wheel)
    assert panel.view.build_drawing().has_labels and 0 in panel.view.build_drawing().visible_rows
    QTest.mousePress(viewport, left, pos=QPoint(50, 90))
    QTest.mouseMove(viewport, corner)
    QTest.mouseRelease(viewport, left, pos=corner)
    assert panel.view.verticalScrollBar().value() == 90 and not driver.project.selection
    driver.project.select_entries([driver.project.tree.get_members(0)[-1]])
    assert 139 in panel.view.build_drawing().visible_rows
    driver.click_widget(panel.notices)
    assert "lacks, which go last in its order: 10" in driver.get_dialog().text()
    driver.click_dialog_button("OK")


def test_caterpillar_tree_of_5000_leaves_fills_image(qapp):
    class Curation:
        taxonomy = Taxonomy(["genus"], [["A"]] * 5000)
        excluded = trusted = np.zeros(5000, bool)

    caterpillar = make_caterpillar_tree(5000)
    figure = TreeGeometry(Tree("", caterpillar, caterpillar.tip_names), None, Curation, 0, False, set())
    image = QImage(600, 200, QImage.Format.Format_RGB32)
    image.fill("white")
    drawing = TreeDrawing(figure, 600, 200, 16, 0, 200 / 5000)
    with QPainter(image) as painter:
        drawing.paint(painter, LIGHT_THEME, np.zeros(9999, bool))
    is_painted = np.frombuffer(image.constBits(), np.uint32).reshape(200, 600)[:, : drawing.strip_x] != 0xFFFFFFFF
    assert is_painted.any(1)[2:-2].all() and is_painted.any(0)[10:-10].all()


@pytest.fixture
def polyphyletic_driver(driver):
    """Genus0 also contains four entries of Genus2, one of which is its type."""
    texts, lineages = simulate_genera(4, 6)
    lineages[12:16] = lineages[:1] * 4
    driver.show_dataset(make_aligned_dataset(texts[:16] + texts[18:], lineages[:16] + lineages[18:]))
    edits.set_trusted(driver.project, [13])
    driver.wait_until_idle()
    return driver


def test_local_tree_rebuilds_only_on_external_selection(polyphyletic_driver):
    driver, panel = polyphyletic_driver, polyphyletic_driver.workspace.tree_panel
    driver.run_action("panel:tree")
    assert len(panel.tree.phylogeny.tips) == 22 and "100 replicates" in panel.caption.text()
    assert [split.taxon[-1] for split in panel.table.items] == ["Genus0"] and panel.view.height() > 500
    initial_tree = panel.tree
    driver.click_widget(panel.view.viewport(), get_node_point(panel, range(12, 16)))
    assert sorted(driver.project.selection) == [12, 13, 14, 15] and panel.tree is initial_tree
    driver.run_action("root-outgroup")
    assert "outgroup root" in panel.caption.text() and driver.project.tree is None
    driver.project.select_entries([3])
    driver.wait_until_idle()
    assert "midpoint" in panel.caption.text()
    driver.run_action("tree-bootstrap")
    assert panel.tree is driver.project.tree and "100" in panel.tree.phylogeny.names


def test_evidence_panel_shows_local_tree(polyphyletic_driver):
    evidence = polyphyletic_driver.workspace.evidence_panel
    evidence.tabs.setCurrentWidget(evidence.tree)
    polyphyletic_driver.project.select_entries([12])
    polyphyletic_driver.wait_until_idle()
    figure = evidence.tree.view.tree_geometry
    assert np.nanmax(figure.supports) == 100 and figure.tree.entries[figure.is_trusted_tip].tolist() == [13]
    assert evidence.tree.view.build_drawing().has_labels


def test_split_dialog_preselects_clade_without_type_and_warns_otherwise(polyphyletic_driver):
    driver = polyphyletic_driver
    driver.project.select_entries(driver.project.curation.taxonomy.get_members(("Family0", "Genus0")))
    driver.press_keys("S")
    dialog = driver.get_dialog()
    assert dialog.part == list(range(6)) and "Its type stays: s13" in dialog.preview_label.text()
    driver.click_row(dialog.table, 1)
    assert dialog.part == [12, 13, 14, 15] and "loses its type" in dialog.preview_label.text()
    driver.click_widget(dialog.view.viewport(), get_node_point(dialog, range(6)))
    driver.set_field_text(dialog.name, "Novus")
    driver.click_dialog_button("Split")
    assert driver.project.curation.taxonomy.get_members(("Family0", "Novus")).tolist() == list(range(6))
