"""System errors and race conditions produce a message, never a traceback."""

from simulated_datasets import simulate_dataset


def test_overlong_path_reports_missing_directory(driver):
    driver.window.commands["open-sets"].trigger()
    driver.set_field_text(driver.get_dialog().directory_field.line_edit, "x" * 300)
    driver.click_dialog_button("Open")
    assert "there is no such folder" in driver.get_dialog().text()
    driver.click_dialog_button("OK")


def test_memory_error_is_reported_without_traceback(driver):
    driver.window.show_error(MemoryError())
    assert "not enough memory" in driver.get_dialog().text() and not driver.get_dialog().detailedText()
    driver.click_dialog_button("OK")


def test_bands_apply_to_taxon_heatmap_rebuilt_after_edit(driver):
    driver.show_dataset(simulate_dataset(60, misfiled=1, branching=(2, 2, 2))[0])
    driver.window.commands["panel:medioids"].trigger()
    driver.wait_until_idle()
    driver.window.commands["bands"].trigger()
    previous_heatmap, first_state = driver.workspace.active_heatmap, driver.project.curation.states[0]
    driver.project.apply_edit("Move", {0: first_state.with_new_placement((*first_state.lineage[:-1], "Novum"))})
    driver.wait_until_idle()
    driver.click_dialog_button("Apply")
    assert (
        driver.workspace.active_heatmap is not driver.workspace.heatmap
        and driver.workspace.active_heatmap is not previous_heatmap
    )
    assert driver.workspace.active_heatmap.settings.bands
