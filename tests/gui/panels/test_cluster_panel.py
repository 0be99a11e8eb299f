from dataclasses import replace

import pytest
from PySide6.QtWidgets import QMenu

from simulated_datasets import make_linear_dataset

COORDINATES = [0, 1, 2, 20, 21, 22, 90, 91, 92]


def open_panel(driver, lineages, ranks):
    driver.show_dataset(make_linear_dataset(COORDINATES, lineages, ranks=ranks))
    driver.press_keys("F8")
    return driver.workspace.cluster_panel


@pytest.fixture
def panel(driver):
    return open_panel(driver, [("F" if name != "C" else "G", name) for name in "AAABBBCCC"], ["family", "genus"])


def select_index(driver, combo, index):
    combo.setCurrentIndex(index)
    driver.wait_until_idle()


def test_controls_match_method_and_previous_results_are_restored(driver, panel):
    first_request = driver.project.clustering.request
    select_index(driver, panel.method, panel.method.findData("dbscan"))
    assert [name for name, spin in panel.controls.spin_boxes.items() if spin.isVisible()] == [
        "threshold",
        "min_samples",
    ]
    panel.controls.spin_boxes["threshold"].setValue(19)
    driver.wait_until_idle()
    assert [taxon_counts.verdict for taxon_counts in panel.taxa.items] == ["lumped", "lumped", "recovered"]
    select_index(driver, panel.view, 2)
    driver.click_row(panel.results, 2)
    assert driver.project.clustering.request == first_request == panel.build_request()


def test_controls_update_after_external_threshold_change(driver, panel):
    driver.project.cluster_entries(replace(panel.build_request(), count=None, threshold=30.0))
    driver.wait_until_idle()
    assert (panel.build_request().threshold, panel.build_request().count, len(panel.table.items)) == (30, None, 2)


def test_scope_is_unchanged_by_cluster_selection(driver, panel):
    select_index(driver, panel.scope, 2)
    driver.click_widget(panel.run_button)
    assert panel.summary.text().startswith("First select")
    driver.project.select_entries([0, 4])
    driver.click_widget(panel.run_button)
    driver.click_row(panel.table, 0)
    assert len(driver.project.selection) == 3
    panel.count.setValue(3)
    driver.wait_until_idle()
    assert driver.project.clustering.request.entries == tuple(range(6)) and len(panel.table.items) == 3


def test_cluster_taxa_names_unlabelled_matrix(driver):
    open_panel(driver, [("",)] * 9, ["group"])
    driver.window.commands["cluster-taxa"].trigger()
    driver.set_field_text(driver.get_dialog().prefix_field, "OTU")
    driver.click_dialog_button("Make taxa")
    assert driver.project.curation.taxonomy.paths == tuple((f"OTU {number}",) for number in "111222333")


def test_kdc_dialog_applies_selected_row(driver, panel):
    driver.window.commands["kdc-search"].trigger()
    dialog = driver.get_dialog()
    driver.set_field_text(dialog.positive, "Z")
    driver.click_dialog_button("Search")
    assert "no taxon or entry 'Z'" in dialog.status_label.text() and not dialog.ok_button.isEnabled()
    driver.set_field_text(dialog.positive, "A, B")
    driver.click_dialog_button("Search")
    driver.click_dialog_button("Apply the row")
    assert (panel.method.currentData(), driver.project.clustering.agreement.adjusted_rand) == ("greedy", 1)


def test_comparison_dialog_applies_selected_row(driver, panel):
    driver.window.commands["compare-methods"].trigger()
    driver.click_dialog_button("Compare")
    table = driver.get_dialog().table
    expected = table.items[9].request
    driver.click_row(table, 9)
    driver.click_dialog_button("Apply the row")
    assert driver.project.clustering.request == expected


def test_preset_thresholds_build_genera_and_species(driver, tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,c,d\na,100,95,70,12\nb,95,100,70,12\nc,70,70,100,12\nd,12,12,12,100\n")
    driver.window.open_controller.open_files([tmp_path / "m.csv"], ranks=("genus", "species"))
    driver.wait_until_idle()
    assert "press F8" in driver.workspace.evidence_panel.page.toPlainText()
    driver.press_keys("F8")
    panel = driver.workspace.cluster_panel
    menus = {menu.title(): menu for menu in panel.cut_offs.findChildren(QMenu)}
    for action in reversed(menus["Phage genomes"].actions()):
        action.trigger()
        driver.wait_until_idle()
        driver.window.commands["cluster-taxa"].trigger()
        driver.click_dialog_button("Make taxa")
    a, b, c, d = driver.project.curation.taxonomy.paths
    assert a == b != c and a[0] == c[0] != d[0]
    menus["16S rRNA"].actions()[0].trigger()
    driver.wait_until_idle()
    assert driver.project.clustering.threshold == 0.0135
