from gui.tutorial import run_tutorial
from tsv_tables import read_tsv_by_id


def test_tutorial_produces_documented_edits(driver, tmp_path):
    run_tutorial(driver)
    driver.press_keys("Ctrl+E")
    driver.export_to_directory(tmp_path / "out")
    for dialog in driver.get_dialogs():
        dialog.close()
    rows = read_tsv_by_id(tmp_path / "out/taxonomy.tsv").values()
    assert {row["id"]: (row["order"], row["family"], row["genus"]) for row in rows if row["status"] == "edited"} == {
        "7000004128331634": ("Clam symbionts", "", ""),
        "7000004128331637": ("Clam symbionts", "", ""),
        "S000436671": ("Pasteurellales", "Pasteurellaceae", "Aggregatibacter"),
        "S000127438": ("Vibrionales", "Vibrionaceae", "Vibrio"),
    }
    flagged_ids = {driver.project.dataset.ids[finding.entry] for finding in driver.project.findings}
    assert not flagged_ids & {"S000436671", "S000009721"}
