import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF

from simulated_barcodes import RANKS, simulate_library
from simulated_sequences import generate_sequence, reverse_complement, write_input_files
from taxoheat.gui.panels.barcode_gap import BarcodeGapPanel
from taxoheat.model.finding import FindingKind
from taxoheat.workflows.inputs.loader import load_files


def open_sequences(driver, directory, texts, lineages):
    columns = dict(zip(RANKS, zip(*lineages, strict=True), strict=True))
    driver.show_dataset(load_files(write_input_files(directory, texts, **columns)))


def test_accept_applies_action_of_sequence_findings(driver, tmp_path):
    texts, lineages = simulate_library(code=5)
    texts[0] = texts[0][:301] + texts[40][301:]
    texts[10] = reverse_complement(texts[10])
    texts[20] = generate_sequence(np.random.default_rng(1), 600)
    texts[25] = texts[25][:200] + texts[25][201:]
    texts[30] = texts[30][:250]
    open_sequences(driver, tmp_path, texts, lineages)
    kinds = {
        0: FindingKind.CHIMERA,
        10: FindingKind.REVERSED,
        20: FindingKind.OFF_TARGET,
        25: FindingKind.FRAMESHIFT,
        30: FindingKind.POOR,
    }
    findings_table = driver.workspace.review_panel.entries
    assert [
        (finding.entry, finding.kind) for finding in sorted(findings_table.items, key=lambda finding: finding.entry)
    ] == [*kinds.items()]
    for _ in kinds:
        driver.click_row(findings_table, 0)
        assert findings_table.items[0].evidence in driver.workspace.evidence_panel.page.toPlainText()
        driver.press_keys("A")
    curation = driver.project.curation
    assert np.flatnonzero(curation.excluded).tolist() == [0, 20, 25, 30]
    assert curation.states[10].reversed and not findings_table.items


def test_barcode_gap_table_sorts_selects_and_updates(driver, tmp_path):
    texts, lineages = simulate_library()
    lineages[0] = lineages[4]
    open_sequences(driver, tmp_path, texts, lineages)
    driver.run_action("panel:barcode-gap")
    panel = driver.workspace.get_panel(BarcodeGapPanel)
    assert [row.grade for row in panel.table.items] == ["E"] * 2 + ["B"] * 10

    header = panel.header
    driver.click_widget(header.viewport(), QPoint(header.sectionViewportPosition(2) + 15, 5))
    assert [len(row.entries) for row in panel.table.items] == [3] + [4] * 10 + [5]
    driver.click_row(panel.table, 0)
    assert sorted(driver.project.selection) == [1, 2, 3]

    mixed = panel.table.items[-1]
    panel.box.rectangle_selected.emit(QRectF(QPointF(mixed.max_within - 1e-4, 0), QPointF(1, 1)), False)
    assert sorted(driver.project.selection) == [0, 4, 5, 6, 7]
    assert panel.table.get_selected_rows() == [11]

    driver.project.select_entries([0])
    driver.press_keys("A")
    assert {row.grade for row in panel.table.items} == {"B"}
    panel.cutoff.setValue(0.5)
    driver.wait_until_idle()
    assert {row.grade for row in panel.table.items} == {"E"}
