import numpy as np
import pytest

from taxoheat.curation import edits
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.outputs.results_directory import RESULT_FILES


@pytest.fixture
def edited_driver(driver, tmp_path):
    ids, coordinates = list("abcdef"), np.array([0, 0.01, 0.02, 0.3, 0.31, 0.32])
    np.savez(tmp_path / "m.npz", ids=ids, distances=np.abs(coordinates[:, None] - coordinates))
    (tmp_path / "t.tsv").write_text("id\tgenus\n" + "".join(map("{}\t{}\n".format, ids, "AABBBB", strict=True)))
    driver.show_dataset(load_files([tmp_path / "m.npz", tmp_path / "t.tsv"]))
    edits.move_entries(driver.project, [2], ("A",))
    driver.wait_until_idle()
    return driver


def open_format_dialog(driver, format_name):
    driver.window.export_controller.choose_format()
    dialog = driver.get_dialog()
    dialog.format.setCurrentIndex(dialog.format.findData(format_name))
    return dialog


def test_export_report_embeds_both_figures(edited_driver, tmp_path):
    edited_driver.window.export_controller.choose_directory()
    edited_driver.export_to_directory(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(RESULT_FILES)
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("data:image/png;base64,iVBOR") == 2


def test_export_as_prompts_before_overwrite(edited_driver, tmp_path):
    open_format_dialog(edited_driver, "qiime2")
    edited_driver.click_dialog_button("Export")
    output_path = tmp_path / "curated-qiime2.tsv"
    assert "\nc\tg__A\n" in output_path.read_text()
    output_path.write_text("mine")
    open_format_dialog(edited_driver, "qiime2")
    edited_driver.click_dialog_button("Export")
    edited_driver.click_dialog_button("Cancel")
    assert output_path.read_text() == "mine"


def test_export_as_requires_sequences_and_reports_omitted_entries(edited_driver, tmp_path):
    (tmp_path / "s.fasta").write_text(">a\nACGT\n>c\nACGA\n")
    dialog = open_format_dialog(edited_driver, "sintax")
    assert not dialog.ok_button.isEnabled()
    edited_driver.set_field_text(dialog.sequences.line_edit, tmp_path / "s.fasta")
    edited_driver.click_dialog_button("Export")
    assert "without a sequence (4)" in edited_driver.get_dialog().text()
    edited_driver.click_dialog_button("OK")
    assert (tmp_path / "curated-sintax.fasta").read_text() == ">a;tax=g:A;\nACGT\n>c;tax=g:A;\nACGA\n"


def test_export_as_rejects_input_path(edited_driver, tmp_path):
    edited_driver.set_field_text(open_format_dialog(edited_driver, "ranks").target.line_edit, tmp_path / "t.tsv")
    edited_driver.click_dialog_button("Export")
    assert "is an input" in edited_driver.get_dialog().text()
    edited_driver.click_dialog_button("OK")


@pytest.mark.parametrize(("file_name", "magic_bytes"), [("f.pdf", b"%PDF"), ("f.v2", b"\x89PNG")])
def test_figure_format_matches_extension(edited_driver, tmp_path, file_name, magic_bytes):
    edited_driver.window.export_controller.choose_figure()
    edited_driver.set_field_text(edited_driver.get_dialog().target.line_edit, tmp_path / file_name)
    edited_driver.click_dialog_button("Save")
    (saved_path,) = tmp_path.glob("f.*")
    assert saved_path.read_bytes().startswith(magic_bytes)


def test_exported_figure_ignores_focus_colour_limits(edited_driver, tmp_path):
    for directory_name in ("whole", "focused"):
        edited_driver.window.export_controller.choose_directory()
        edited_driver.export_to_directory(tmp_path / directory_name)
        edited_driver.project.select_entries([3, 4])
        edited_driver.press_keys("F")
    assert edited_driver.workspace.heatmap.settings.focus == ("B",)
    assert (tmp_path / "whole" / "heatmap.png").read_bytes() == (tmp_path / "focused" / "heatmap.png").read_bytes()


def test_repeated_export_prompts_only_for_modified_file(edited_driver, tmp_path):
    table = tmp_path / "out" / "taxonomy.tsv"
    for _ in range(2):
        edited_driver.window.export_controller.choose_directory()
        edited_driver.export_to_directory(table.parent)
    table.write_text(table.read_text().replace("\tA\t", "\tMine\t"))
    for answer, is_preserved in (("Cancel", True), ("Replace", False)):
        edited_driver.window.export_controller.choose_directory()
        edited_driver.export_to_directory(table.parent)
        edited_driver.click_dialog_button(answer)
        assert ("Mine" in table.read_text()) == is_preserved


def test_export_as_dereplicates_identical_sequences(edited_driver, tmp_path):
    (tmp_path / "s.fasta").write_text(">a\nACGT\n>c\nACGT\n>d\nACGT\n")
    dialog = open_format_dialog(edited_driver, "qiime2")
    dialog.dereplication_box.setCurrentIndex(dialog.dereplication_box.findData("majority"))
    edited_driver.set_field_text(dialog.sequences.line_edit, tmp_path / "s.fasta")
    edited_driver.click_dialog_button("Export")
    edited_driver.click_dialog_button("OK")
    assert (tmp_path / "curated-qiime2.tsv").read_text().split()[3::2] == list("abef")
