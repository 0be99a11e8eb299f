import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from simulated_alignments import make_aligned_dataset, simulate_genera
from simulated_datasets import make_linear_dataset
from simulated_sequences import generate_sequence
from taxoheat.gui.panels.alignment.panel import ALL_SITES, DIAGNOSTIC_SITES, AlignmentPanel


def open_panel(driver, dataset):
    driver.show_dataset(dataset)
    driver.run_action("panel:alignment")
    return driver.workspace.get_panel(AlignmentPanel)


@pytest.fixture
def misfiled_data():
    texts, lineages = simulate_genera()
    lineages[0] = lineages[-1]
    return texts, make_aligned_dataset(texts, lineages)


def test_alignment_shows_filed_and_proposed_taxa(driver, misfiled_data):
    texts, dataset = misfiled_data
    panel = open_panel(driver, dataset)
    assert "Pick a finding" in panel.grid.placeholder_text
    driver.press_keys("N")
    assert "Genus3 (filed)" in panel.summary.text() and "Genus0 (proposed)" in panel.summary.text()
    panel.sites.setCurrentText(DIAGNOSTIC_SITES)
    driver.wait_until_idle()
    assert sorted(panel.grid.content.votes) == panel.grid.content.sites.tolist()
    driver.click_widget(panel.copy)
    assert f">s0\n{texts[0]}\n" in QApplication.clipboard().text()
    driver.press_keys("A")
    driver.project.select_entries([0])
    driver.wait_until_idle()
    assert "Genus0 (filed)" in panel.summary.text()


def test_overview_click_scrolls_and_double_click_selects(driver, misfiled_data):
    texts, dataset = misfiled_data
    panel = open_panel(driver, dataset)
    panel.sites.setCurrentText(ALL_SITES)
    driver.project.select_entries(range(1, 24))
    driver.wait_until_idle()
    driver.click_widget(panel.overview, QPoint(panel.overview.width() - 7, 20))
    assert panel.grid.get_visible_sites()[-1] == 599
    point = QPoint(panel.grid.viewport().width() - 20, 30)
    name, *_, cell = panel.grid.describe_point(point).splitlines()
    column, letter = cell.removeprefix("Column ").split(": ")
    assert name == "Genus0 · s1" and letter == texts[1][int(column) - 1]
    QTest.mouseDClick(panel.grid.viewport(), Qt.MouseButton.LeftButton, pos=point)
    driver.wait_until_idle()
    assert driver.project.selection == (1,)


def test_translation_shows_stop_codon(driver):
    rng = np.random.default_rng(0)
    starts = rng.choice(["GC", "GG", "CC", "AC", "GT", "CT"], 200)
    texts = ["".join(start + generate_sequence(rng, 1) for start in starts) for _ in range(8)]
    texts[0] = texts[0][:30] + "TAA" + texts[0][33:]
    panel = open_panel(driver, make_aligned_dataset(texts, [("F", "G")] * 8))
    driver.project.select_entries(range(8))
    driver.wait_until_idle()
    driver.click_widget(panel.translate, QPoint(8, panel.translate.height() // 2))
    content = panel.grid.content
    assert content.sites.tolist() == [10] and chr(content.letters[0, 10]) == "*" and content.differs.sum() == 1


def test_alignment_reports_missing_sequences(driver):
    panel = open_panel(driver, make_linear_dataset([0, 1, 5], "AAB", ranks=["genus"]))
    assert panel.grid.content is None and "only distances" in panel.grid.placeholder_text
