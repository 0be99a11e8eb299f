from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.gui.window.docking import PanelLocation
from taxoheat.gui.window.panel_table import PANELS


@pytest.fixture
def loaded_driver(driver):
    driver.show_dataset(simulate_dataset(60, misfiled=3)[0])
    return driver


def test_panels_move_to_centre_and_window_and_back(loaded_driver):
    workspace = loaded_driver.workspace
    for spec in PANELS:
        panel = workspace.panels[spec.name]
        if spec.default_location is not PanelLocation.CENTRE:
            workspace.toggle_location(spec.name, PanelLocation.CENTRE)
        workspace.show_panel(panel)
        loaded_driver.wait_until_idle()
        assert panel.isVisible() and panel.height() > 600 and not workspace.heatmap.isVisible(), spec.name
        workspace.toggle_location(spec.name, PanelLocation.WINDOW)
        loaded_driver.wait_until_idle()
        assert panel.isVisible() and panel.window() is not loaded_driver.window and workspace.heatmap.isVisible()
        panel.window().close()
        loaded_driver.wait_until_idle()
        assert (
            panel.isVisible()
            and panel.window() is loaded_driver.window
            and workspace.locations[spec.name] is spec.default_location
        )
    assert workspace.review_panel.y() < workspace.evidence_panel.y() and loaded_driver.window.size().toTuple() == (
        1366,
        768,
    )


def test_tabs_fit_laptop_screen(loaded_driver):
    tabs = loaded_driver.workspace.tabs
    assert tabs.tabRect(tabs.count() - 1).right() < tabs.width()


def test_panel_window_handles_shortcuts_and_survives_rank_change(loaded_driver):
    loaded_driver.run_action("panel:history")
    loaded_driver.press_keys("Shift+F4")
    window = loaded_driver.workspace.history_panel.window()
    window.activateWindow()
    loaded_driver.qtbot.waitUntil(window.isActiveWindow)
    QTest.keyClick(window, Qt.Key.Key_N)
    assert loaded_driver.project.selected_findings
    loaded_driver.project.set_ranks("Add a rank", (*loaded_driver.project.curation.ranks, "species"))
    loaded_driver.wait_until_idle()
    assert (
        loaded_driver.workspace.history_panel.isVisible()
        and loaded_driver.workspace.history_panel.window() is not loaded_driver.window
    )


def test_toolbar_rejects_finding_and_switches_marker(loaded_driver):
    toolbar = loaded_driver.window.toolbar
    assert not toolbar.marker_box.isVisible()
    loaded_driver.run_action("next")
    loaded_driver.run_action("reject")
    assert loaded_driver.project.history.position == 1
    dataset = make_linear_dataset(np.arange(4), "AABB", ranks=["genus"])
    loaded_driver.show_dataset(dataset.with_marker(replace(dataset.marker, name="COI")))
    assert toolbar.marker_box.isVisible()
    QTest.keyClick(toolbar.marker_box, Qt.Key.Key_Down)
    loaded_driver.wait_until_idle()
    assert loaded_driver.project.dataset.marker.name == "COI"
