"""The parts of the Python API that need Qt."""

import pytest

import taxoheat
from taxoheat.api import window_process
from taxoheat.workbench import project
from taxoheat.workflows.outputs.results_directory import RESULT_FILES


@pytest.fixture
def curated_project(gamma):
    api_project = taxoheat.Project(project.OpenProject(gamma))
    api_project.reparent("Halospina", "Halomonadaceae")
    return api_project


@pytest.mark.filterwarnings("ignore::taxoheat.Notice")
def test_export_writes_all_files_and_protects_edits(qapp, curated_project, tmp_path):
    curated_project.export(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == set(RESULT_FILES)
    curated_project.undo()
    curated_project.trust(curated_project.taxonomy.index[0])
    with pytest.raises(taxoheat.InputError, match="curator's edits"):
        curated_project.export(tmp_path)
    curated_project.export(tmp_path, overwrite=True)
    assert "edited" not in (tmp_path / "taxonomy.tsv").read_text(encoding="utf-8")


def test_save_figure_writes_pdf(qapp, curated_project, tmp_path):
    curated_project.save_figure(tmp_path / "figure.pdf")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_show_opens_window_on_project(curated_project, tmp_path, monkeypatch):
    monkeypatch.setattr(
        window_process, "WINDOW_COMMAND", [*window_process.WINDOW_COMMAND, "--screenshot", tmp_path / "window.png"]
    )
    before = curated_project.taxonomy
    curated_project.show()
    assert (tmp_path / "window.png").stat().st_size > 50_000 and curated_project.taxonomy.equals(before)
