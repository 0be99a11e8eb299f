"""The side panels on features of published databases: optional ranks, opaque ids, several markers."""

from dataclasses import replace

import numpy as np

from simulated_datasets import make_linear_dataset
from taxoheat.gui.dialogs.split import SplitDialog
from taxoheat.gui.panels.labels import format_label_with_taxon
from taxoheat.gui.panels.review import format_proposal
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.finding import FinderReport, Finding, FindingAction, FindingKind, TaxonFinding, TaxonFindingKind
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.nomenclature.placeholders import DEFAULT_RULE
from taxoheat.statistics.taxon_fit import compute_taxon_fits
from taxoheat.workflows.finders import Review


def make_barcode_dataset(*extra):
    """Return 3 species of 8 entries, 0.1% identity apart, followed by the `extra` (coordinate, species) pairs."""
    pairs = [(0.1 * number + 0.001 * step, name) for number, name in enumerate("abc") for step in range(8)]
    coordinates, names = zip(*pairs, *extra, strict=True)
    lineages = [("Apis", name and f"Apis {name}lba") for name in names]
    dataset = make_linear_dataset(coordinates, lineages, ranks=["genus", "species"])
    return dataset.with_marker(replace(dataset.marker, identity="identity"))


def test_sparse_rank_adds_no_unnamed_level(driver):
    lineages = [
        ("O", "", "", "F"),
        ("O", "", "", "G"),
        ("O", "Clade", "Sub", "H"),
        ("O", "", "", ""),
        ("P", "", "", "E"),
    ]
    driver.show_dataset(make_linear_dataset(range(5), lineages, ranks=["order", "clade", "suborder", "family"]))
    driver.project.select_entries([0])
    order = driver.workspace.taxonomy_panel.items["O",]
    assert [order.child(row).text(0) for row in range(order.childCount())] == ["Clade", "F", "G", "(no family)"]
    assert [item.parent().parent() for item in driver.workspace.taxonomy_panel.tree.selectedItems()] == [order]


def test_entry_label_falls_back_to_singleton_species():
    lineages = [
        ("Apis", "Apis cerana"),
        ("Apis", "florea"),
        ("Apis", "sp. 12"),
        ("Apis", ""),
        *[("Apis", "Apis alba")] * 2,
    ]
    entries = make_linear_dataset(range(6), lineages, ranks=["genus", "species"], ids=list("uvwxyz")).entries
    assert [entries.format_label(entry) for entry in range(6)] == ["Apis cerana · u", "Apis florea · v", *"wxyz"]


def test_group_evidence_shows_proposal_as_identity(driver):
    driver.show_dataset(make_barcode_dataset((0.1035, ""), (0.1035, "")))
    driver.press_keys("N")
    evidence = driver.workspace.evidence_panel
    assert len(driver.project.selection) == 2
    assert evidence.fits.by_role["proposed"].name == "Apis blba"
    assert all(part in evidence.page.toPlainText() for part in ("2 entries", "Proposed", "\n99.95%\n"))


def test_selection_with_one_finding_names_its_entry(driver):
    driver.show_dataset(make_barcode_dataset((0.1035, "a")))
    driver.project.select_entries([0, 1, 24])
    driver.wait_until_idle()
    (finding,) = driver.project.selected_findings
    lines = driver.workspace.evidence_panel.page.toPlainText().splitlines()
    assert lines[:3] == ["3 entries, with 1 finding", driver.project.dataset.ids[24], finding.evidence]


def test_evidence_uses_marker_of_finding(driver):
    dataset = make_barcode_dataset((0.1035, "a"))
    other = DistanceMatrix(dataset.ids[:2], np.array([[0, 0.1], [0.1, 0]], np.float32))
    driver.show_dataset(dataset.with_marker(Marker("28S", np.arange(2), {LOADED_MEASURE: other})))
    driver.project.use_marker("28S")
    driver.wait_until_idle()
    driver.press_keys("N")
    assert driver.project.selection == (24,)
    assert len(driver.workspace.evidence_panel.fits.by_role["filed"].distances) == 8
    assert "Nearest neighbours by main" in driver.workspace.evidence_panel.page.toPlainText()


def test_unnamed_entry_is_compared_at_majority_rank():
    lineages = [("a", ""), ("a", ""), ("b", ""), ("b", "rare"), ("", "")]
    dataset = make_linear_dataset([0, 1, 10, 11, 0.5], lineages, ranks=["species", "subspecies"])
    assert compute_taxon_fits(dataset.distances, dataset.entries.taxonomy, 4, [])["nearest"].name == "a"


def test_bare_epithet_is_prefixed_with_genus():
    finding = Finding(0, FindingKind.MISPLACED, 0, 1.0, ("Apidae", "", ""), ("Vespidae", "Vespa", "crabro"))
    assert format_proposal(finding, DEFAULT_RULE) == "Apidae → V. crabro"
    entries = make_linear_dataset(
        [0, 1], [("Vespa", "crabro"), ("Vespa", "")], ranks=["genus", "species"], ids=["x", "y"]
    ).entries
    assert format_label_with_taxon(entries, entries.taxonomy, 0) == "Vespa crabro · x"


def select_split_with_chimera(driver):
    driver.show_dataset(make_barcode_dataset())
    project, path = driver.project, ("Apis", "Apis alba")
    chimera = Finding(0, FindingKind.CHIMERA, 1, 0.12, path, path, explicit_action=FindingAction.EXCLUDE)
    split = TaxonFinding(path, TaxonFindingKind.SPLIT, (), (0, 1, 2))
    project.review = Review.from_report("evidence", FinderReport((chimera,), (split,)), project.curation)
    review = driver.workspace.review_panel
    review.show_taxon(())
    review.tabs.setCurrentWidget(review.taxa)
    driver.click_row(review.taxa, 0)


def test_split_decision_ignores_other_findings_of_members(driver):
    select_split_with_chimera(driver)
    driver.press_keys("R")
    driver.get_dialog().reject()
    driver.window.commands["accept"].trigger()
    assert isinstance(driver.get_dialog(), SplitDialog)
    assert driver.project.history.position == 0
    driver.get_dialog().reject()


def test_incidental_selection_does_not_lower_default_confidence(driver):
    select_split_with_chimera(driver)
    driver.press_keys("Shift+A")
    assert driver.get_dialog().confidence.value() == 0.9
    driver.get_dialog().reject()


def test_move_dialog_preselects_rank_of_finding(driver):
    driver.show_dataset(make_barcode_dataset((0.1035, "a"), *[(1 + step / 20, "") for step in range(30)]))
    driver.project.select_entries([24])
    driver.press_keys("M")
    assert driver.project.curation.taxonomy.choose_working_rank() == 0
    assert driver.get_dialog().rank.currentText() == "species"
    driver.get_dialog().reject()


def test_move_dialog_lists_taxa_of_identical_entries_first(driver):
    driver.show_dataset(make_barcode_dataset((0.05, "d"), (0.05, "e")))
    project, paths = driver.project, driver.project.curation.taxonomy.paths
    pair = [
        Finding(entry, FindingKind.IDENTICAL, 1, 0.4, paths[entry], paths[entry], group="pair") for entry in (24, 25)
    ]
    project.review = Review.from_report("evidence", FinderReport(tuple(pair)), project.curation)
    project.select_entries([24, 25])
    driver.press_keys("A")
    assert [destination.taxon for destination in driver.get_dialog().table.items[:2]] == [paths[24], paths[25]]
    assert driver.get_dialog().selected_item.taxon == paths[24]
    driver.get_dialog().reject()
