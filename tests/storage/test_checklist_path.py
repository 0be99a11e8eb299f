"""The path of a checklist in a project file."""

from merge_documents import make_document
from taxoheat.storage.reader import read_curation_work
from taxoheat.storage.saving import save_project
from taxoheat.storage.writer import StoredView
from taxoheat.workflows import names


def test_checklist_moves_with_the_project(tmp_path):
    directory, document = tmp_path / "old", make_document("a=F;Alba b=F;Cana", "family genus")
    directory.mkdir()
    (directory / "list.csv").write_text("scientificName,taxonRank,acceptedNameUsage\nAlba,genus,\nOlim,genus,Alba\n")
    names.use_checklist(document, names.read_checklist(document, directory / "list.csv"))
    save_project(document, StoredView(), directory / "project.taxoheat")
    directory = directory.rename(tmp_path / "new").resolve()
    assert read_curation_work(directory / "project.taxoheat").history.checklist.path == str(directory / "list.csv")
