"""Tests of names from a checklist file to the exports, and of links to public databases."""

import pytest

from merge_documents import get_lineages, make_document
from taxoheat.core.progress import ignore_progress
from taxoheat.curation import edits
from taxoheat.curation.search import EntrySearch
from taxoheat.formats.checklists import extract
from taxoheat.formats.checklists.reading import read_checklist
from taxoheat.formats.exports.reports.curation_tables import build_curated_table
from taxoheat.formats.exports.taxonomies import taxon_records
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.storage.saving import save_project
from taxoheat.storage.writer import StoredView
from taxoheat.workflows import links, names
from taxoheat.workflows.projects import read_stored_project

CHECKLIST = """scientificName,taxonRank,acceptedNameUsage,family,namePublishedInYear
Novaceae,family,,,
Vetaceae,family,Novaceae,,
Alba,genus,,Novaceae,1950
Cana,genus,,Novaceae,1901
Vetus,genus,Alba,,
"""


@pytest.fixture
def document(tmp_path):
    filed = "a=Vetaceae;Alba b=Vetaceae;Vetus x=Vetaceae;Vetus c=Vetaceae;Cana y=Remotaceae;Remota"
    document = make_document(filed, "family genus")
    (tmp_path / "list.csv").write_text(CHECKLIST)
    edits.set_excluded(document, [2])
    names.use_checklist(document, names.read_checklist(document, tmp_path / "list.csv"))
    return document


def find_name_findings(document):
    return names.find_name_problems(document.dataset, document.curation, ignore_progress).findings


def test_renames_at_two_ranks_and_move_are_accepted_together(document):
    move = Finding(4, FindingKind.MISPLACED, 0, 0.5, ("Remotaceae", "Remota"), ("Vetaceae", "Vetus"))
    edits.accept_findings(document, [*find_name_findings(document), move])
    assert get_lineages(document) == ["Novaceae;Alba"] * 3 + ["Novaceae;Cana", "Novaceae;Alba"]
    assert not find_name_findings(document)


def test_decision_on_one_entry_applies_to_taxon(document):
    edits.reject_findings(
        document, [finding for finding in find_name_findings(document) if finding.group == "synonym: genus Vetus"]
    )
    edits.move_entries(document, [0], ("Vetaceae", "Vetus"))
    edits.accept_findings(
        document,
        [next(finding for finding in find_name_findings(document) if finding.group == "synonym: family Vetaceae")],
    )
    assert get_lineages(document)[:4] == ["Novaceae;Vetus"] * 3 + ["Novaceae;Cana"]
    assert not [finding for finding in find_name_findings(document) if finding.entry < 4]


def test_checklist_and_former_names_are_saved_and_undone(document, tmp_path):
    edits.accept_findings(document, find_name_findings(document))
    save_project(document, StoredView(), tmp_path / "p.taxoheat")
    opened = read_stored_project(tmp_path / "p.taxoheat").to_document()
    assert (opened.curation.states, opened.curation.checklist) == (
        document.curation.states,
        document.curation.checklist,
    )
    assert EntrySearch(opened).find_entries("vetus") == EntrySearch(opened).find_entries("genus:vetus") == [1, 2]
    opened.set_history_position(1)
    assert (opened.curation.checklist, find_name_findings(opened)) == (None, ())


@pytest.mark.parametrize("write", [taxon_records.write_dwc, taxon_records.write_taxdump])
def test_only_renames_are_exported_as_synonyms(document, tmp_path, write):
    edits.merge_taxon(document, ("Vetaceae", "Vetus"), ("Vetaceae", "Alba"))
    edits.rename_taxon(document, ("Vetaceae", "Alba"), "Nova")
    edits.move_entries(document, [3], ("Vetaceae", "Nova"))
    write(
        build_curated_table(document.dataset, document.loaded, document.curation, document.curation), tmp_path / "out"
    )
    usages = read_checklist(tmp_path / "out", ["Alba", "Vetus", "Cana"]).usages
    assert {usage.name: usage.accepted for usage in usages if not usage.is_accepted} == {
        "Alba": "Nova",
        "Vetus": "Nova",
    }


@pytest.fixture
def partial_checklist(tmp_path, monkeypatch):
    """A checklist that is too large to be stored whole, read for a project that lacks the genus Vetus."""
    monkeypatch.setattr(extract, "MAX_COMPLETE_NAME_COUNT", 0)
    (tmp_path / "list.csv").write_text(CHECKLIST)
    return names.read_checklist(make_document("a=Novaceae;Alba", "family genus"), tmp_path / "list.csv")


def list_groups_with_new_genus(checklist):
    document = make_document("a=Novaceae;Alba b=Novaceae;Vetus", "family genus")
    names.use_checklist(document, names.extend_checklist(checklist, document.curation.taxonomy, ["", ""]) or checklist)
    return [finding.group for finding in find_name_findings(document)]


def test_small_checklist_checks_new_name_without_its_file(tmp_path):
    (tmp_path / "list.csv").write_text(CHECKLIST)
    checklist = names.read_checklist(make_document("a=Novaceae;Alba", "family genus"), tmp_path / "list.csv")
    (tmp_path / "list.csv").unlink()
    assert list_groups_with_new_genus(checklist) == ["synonym: genus Vetus"]


def test_large_checklist_checks_new_name_in_its_file(partial_checklist):
    assert "Vetus" not in [usage.name for usage in partial_checklist.usages]
    assert list_groups_with_new_genus(partial_checklist) == ["synonym: genus Vetus"]


def test_new_name_is_reported_as_unchecked_if_file_changed_or_moved(partial_checklist, tmp_path):
    (tmp_path / "list.csv").write_text(CHECKLIST + "Nova,genus,,Novaceae,\n")
    assert list_groups_with_new_genus(partial_checklist) == ["unchecked: genus Vetus"]
    (tmp_path / "list.csv").unlink()
    assert list_groups_with_new_genus(partial_checklist) == ["unchecked: genus Vetus"]


def test_priority_note_reports_older_name(document):
    alba, cana = ("Vetaceae", "Alba"), ("Vetaceae", "Cana")
    assert (
        names.describe_name_priority(document.curation, cana, alba) == "Cana (1901) is an older name than Alba (1950)."
    )
    assert names.describe_name_priority(document.curation, alba, cana) == ""


@pytest.mark.parametrize(
    ("database", "entries", "suffix"),
    [
        ("NCBI", [0], "/search/all/?term=AB123456"),
        ("LPSN", [0], "?word=Alba%20prima"),
        ("BOLD", [1], "/record/ABEE127-17"),
        ("GBIF", [0, 1], "?q=Alba"),
        ("GBIF", [2], "?q=%3Cb%3E%26q%2F..%23%C3%A9"),
        ("NCBI", [0, 2], ""),
    ],
)
def test_database_urls(database, entries, suffix):
    document = make_document("AB123456.1.1500=F;Alba;prima ABEE127-17=F;Alba; 7=G;<b>&q/..#é;")
    address = links.build_database_url(
        database, document, entries, document.curation.taxonomy.find_common_taxon(entries)
    )
    assert (address.endswith(suffix), bool(address)) == (True, bool(suffix))
