import pytest

import taxoheat
from merge_documents import copy_document, make_document
from stored_projects import confirm_placement
from taxoheat.cli import main
from taxoheat.curation import edits
from taxoheat.storage.saving import save_project
from taxoheat.storage.writer import StoredView
from tsv_tables import read_tsv_records


@pytest.fixture(autouse=True)
def two_projects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = make_document("a=F;A b=F;A c=F;B d=F;B", "family genus")
    edits.move_entries(ours, [3], ("F", "A"))
    theirs = copy_document(ours)
    confirm_placement(ours, [0])
    edits.move_entries(theirs, [0, 1], ("F", "B"), "Their reason")
    edits.move_entries(theirs, [3], ("F", "B"))
    for name, document in {"mine": ours, "theirs": theirs}.items():
        save_project(document, StoredView(), tmp_path / f"{name}.taxoheat")


def test_merge_command_matches_api(tmp_path):
    assert main(["merge", "mine.taxoheat", "theirs.taxoheat", "-o", "both.taxoheat", "--conflicts", "c.tsv"]) == 0
    api_project = taxoheat.open_project("mine.taxoheat")
    conflicts = api_project.merge_project("theirs.taxoheat")
    assert list(conflicts.index) == [row["id"] for row in read_tsv_records(tmp_path / "c.tsv")] == ["a", "d"]
    for project in (taxoheat.open_project("both.taxoheat"), api_project):
        assert "".join(project.taxonomy["genus"]) == "ABBA"
        assert [(edit["author"], edit["why"]) for edit in project.history["merged"].iloc[-1]] == [
            ("Colleague", "Their reason")
        ]
        project.accept(project.findings.query("kind == 'conflict'").loc[["d"]])
        assert "".join(project.taxonomy["genus"]) == "ABBB"
    api_project.write(tmp_path / "changes.tsv", "changes")
    assert "Their reason" in [
        row["why"] for row in read_tsv_records(tmp_path / "changes.tsv") if row["author"] == "Colleague"
    ]


@pytest.mark.parametrize("output", ["mine.taxoheat", "theirs.taxoheat", "earlier.taxoheat"])
def test_merge_never_overwrites_project(tmp_path, output):
    (tmp_path / "earlier.taxoheat").write_bytes((tmp_path / "mine.taxoheat").read_bytes())
    before = (tmp_path / output).read_bytes()
    assert main(["merge", "mine.taxoheat", "theirs.taxoheat", "-o", output, "--overwrite"]) == 2
    assert (tmp_path / output).read_bytes() == before
