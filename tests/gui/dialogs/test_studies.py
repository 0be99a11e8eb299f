"""Subspaces and sets of sequences in the window."""

import numpy as np
import pytest

from segmented_genomes import simulate_segmented_genomes, write_genome_directory
from simulated_sequences import write_input_files
from taxoheat.phylo.mutation_tree import simulate_trees
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.studies.dispersion import compute_set_distances


def trigger_action(driver, name):
    assert driver.window.commands[name].isEnabled()
    driver.window.commands[name].trigger()
    driver.wait_until_idle()


@pytest.fixture
def sets_driver(driver, tmp_path):
    segments, types = simulate_segmented_genomes()
    directory, labels = write_genome_directory(tmp_path, segments, ["", *types[1:]])
    trigger_action(driver, "open-sets")
    driver.set_field_text(driver.get_dialog().directory_field.line_edit, directory)
    driver.set_field_text(driver.get_dialog().taxonomy.line_edit, labels)
    driver.click_dialog_button("Open")
    return driver


def test_unnamed_set_is_classified_and_map_updates(sets_driver):
    trigger_action(sets_driver, "dispersion")
    panel, values = sets_driver.workspace.map_panel, sets_driver.project.dataset.distances.values
    assert [box.currentText() for box in panel.axes.taxa] == ["B", "A"]
    assert panel.result.points[1] == pytest.approx([values[1, 5:].mean(), values[1, 2:5].mean()])
    trigger_action(sets_driver, "find:classify")
    sets_driver.get_dialog().rule.setCurrentIndex(2)
    sets_driver.click_dialog_button("Classify")
    assert sets_driver.project.method == "classify-median"
    trigger_action(sets_driver, "next")
    trigger_action(sets_driver, "accept")
    assert sets_driver.project.curation.taxonomy.lineages[0] == ("A",)
    assert "10 of 10" in panel.summary.text()
    panel.axes.length_factor.setValue(100)
    sets_driver.wait_until_idle()
    limiting = compute_set_distances(sets_driver.project.dataset.marker.sequences, 100).values
    assert panel.result.points[0] == pytest.approx([limiting[0, 5:].mean(), limiting[0, 1:5].mean()])
    panel.axes.taxa[0].setCurrentText("A")
    panel.axes.taxa[0].activated.emit(0)
    sets_driver.wait_until_idle()
    assert panel.result is None and "two different taxa" in panel.summary.text()


def test_length_experiment_reports_accuracy(sets_driver):
    assert not sets_driver.window.commands["subspaces"].isEnabled()
    trigger_action(sets_driver, "lengths")
    assert "9 of 9" in sets_driver.get_dialog().summary.text()
    sets_driver.click_dialog_button("Close")


def test_survey_trials_and_simulator_dialogs_show_results(driver, tmp_path):
    texts = [sequence.decode() for sequence in simulate_trees(2, 0.1, 120, tree_count=3).unaligned.residues]
    driver.show_dataset(load_files(write_input_files(tmp_path, texts, genus=np.repeat(list("abc"), 7).tolist())))
    trigger_action(driver, "subspaces")
    driver.click_row(driver.get_dialog().table, 1)
    assert driver.project.selection == tuple(range(7, 14))
    driver.click_dialog_button("Close")
    trigger_action(driver, "trials")
    assert "LSA 0.0%" in driver.get_dialog().summary.text()
    driver.get_dialog().groups.setValue(4)
    driver.click_dialog_button("Run")
    assert "4 taxa" in driver.get_dialog().summary.text()
    driver.click_dialog_button("Close")
    trigger_action(driver, "simulate")
    assert (len(driver.get_dialog().table.items), len(driver.get_dialog().legend.items)) == (35, 5)
    driver.get_dialog().x_axis_box.setCurrentIndex(1)
    driver.click_dialog_button("Run")
    assert len(driver.get_dialog().legend.items) == 7
    driver.click_dialog_button("Close")
