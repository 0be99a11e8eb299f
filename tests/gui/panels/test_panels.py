import random
from contextlib import suppress

import numpy as np
import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QTextDocument
from PySide6.QtTest import QTest

from project_fuzzing import apply_random_edit, move_to_random_step
from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.gui.panels.review import format_proposal
from taxoheat.gui.panels.taxonomy import TaxonomyPanel
from taxoheat.gui.panels.taxonomy_rows import LoadMoreItem
from taxoheat.gui.widgets.subscription import unsubscribe_all
from taxoheat.gui.widgets.theme import DARK_THEME
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.nomenclature.placeholders import DEFAULT_RULE
from taxoheat.workbench.project import OpenProject


def test_taxonomy_panel_paginates_large_taxon(driver):
    driver.show_dataset(make_linear_dataset(np.arange(1000), [("",)] * 1000, ranks=["genus"]))
    panel = driver.workspace.taxonomy_panel
    root = panel.items[()]
    page_size = root.childCount()
    assert page_size < 200

    driver.project.select_entries([900])
    assert [item.key for item in panel.tree.selectedItems()] == [900]
    while isinstance(more_item := root.child(root.childCount() - 1), LoadMoreItem):
        panel.tree.scrollToItem(more_item)
        driver.click_widget(panel.tree.viewport(), panel.tree.visualItemRect(more_item).center())
    assert sorted(root.child(row).key for row in range(root.childCount())) == list(range(1000))
    assert driver.project.selection == (900,)


def expand_all_rows(tree, parent):
    """Expand all rows under `parent` recursively, and return their contents."""
    parent.setExpanded(True)
    while isinstance(more_item := parent.child(parent.childCount() - 1), LoadMoreItem):
        tree.itemClicked.emit(more_item, 0)
    return [
        (item.key, [*map(item.text, range(3))], item.toolTip(0), item.font(0).key(), expand_all_rows(tree, item))
        for item in map(parent.child, range(parent.childCount()))
    ]


@pytest.mark.parametrize("query", ["", "1"])
def test_incremental_row_updates_match_rebuild(driver, query, monkeypatch):
    monkeypatch.setattr("taxoheat.gui.panels.taxonomy_rows.PAGE_SIZE", 3)
    project, rng = OpenProject(simulate_dataset(40, 1, misfiled=4, unnamed=3)[0]), random.Random(0)
    project.run_finders()

    def create_panel():
        new_panel = TaxonomyPanel(project, driver.window.commands)
        new_panel.filter.setText(query)
        new_panel.apply_query()
        return new_panel

    def get_rows(taxonomy_panel):
        return expand_all_rows(taxonomy_panel.tree, taxonomy_panel.tree.invisibleRootItem())

    incremental_panel = create_panel()
    for _ in range(40):
        with suppress(InputError):
            rng.choice([apply_random_edit, apply_random_edit, move_to_random_step])(project, rng)
        rebuilt_panel = create_panel()
        assert get_rows(incremental_panel) == get_rows(rebuilt_panel)
        unsubscribe_all(rebuilt_panel)


def test_taxon_without_named_children_is_selected(driver):
    lineages = [("A", "", "")] * 2 + [("B", "", "")] * 2 + [("B", "F", "g")]
    driver.show_dataset(make_linear_dataset(range(5), lineages))
    for entries, key in (([0, 1], ("A",)), ([2, 3], ("B", ""))):
        driver.project.select_entries(entries)
        assert [item.key for item in driver.workspace.taxonomy_panel.tree.selectedItems()] == [key]


def test_taxonomy_panel_expands_rank_with_few_taxa(driver):
    lineages = [("A", "a")] + [("B", f"b{number}") for number in range(9)]
    driver.show_dataset(make_linear_dataset(np.arange(10), lineages, ranks=["domain", "phylum"]))
    assert [key for key, item in driver.workspace.taxonomy_panel.items.items() if item.isExpanded()] == [(), ("B",)]


def test_filter_enter_selects_best_match(example_driver):
    panel, taxonomy = example_driver.workspace.taxonomy_panel, example_driver.project.curation.taxonomy
    example_driver.press_keys("Ctrl+F")
    QTest.keyClicks(panel.filter, "vibrio\r")
    assert {taxonomy.paths[entry][-1] for entry in example_driver.project.selection} == {"Vibrio"}
    assert panel.tree.hasFocus()


def test_disabled_shortcut_does_not_trigger_keyboard_search(example_driver):
    QTest.keyClicks(example_driver.workspace.taxonomy_panel.tree, "a")
    assert example_driver.project.selection == ()


def test_next_finding_activates_entries_tab(example_driver):
    review = example_driver.workspace.review_panel
    review.tabs.setCurrentWidget(review.taxa)
    example_driver.press_keys("N")
    assert review.entries.isVisible()


def test_click_on_highlighted_cluster_selects_all_members(driver):
    driver.show_dataset(make_linear_dataset([0, 1, 2, 10, 11], [("a",)] * 3 + [("b",)] * 2, ranks=["genus"]))
    driver.press_keys("F8")
    driver.project.select_entries([0])
    (row,) = driver.workspace.cluster_panel.table.get_selected_rows()
    driver.click_row(driver.workspace.cluster_panel.table, row)
    assert sorted(driver.project.selection) == [0, 1, 2]


def test_proposal_text_names_destination():
    def format_finding(current, proposed, kind=FindingKind.MISPLACED):
        return format_proposal(Finding(0, kind, 0, 1.0, current, proposed), DEFAULT_RULE)

    assert format_finding(("F", "G"), ("E", "H")) == "G → H"
    assert format_finding(("F", "G"), ("", "H")) == "G → H"
    assert format_finding(("F", "G"), ("E", "G")) == "F → E"
    assert format_finding(("F", "G"), ("", ""), FindingKind.FOREIGN) == "F → unnamed"


def test_status_bar_reports_edit_and_undo(example_driver):
    message, name = example_driver.window.status_bar.message_label, example_driver.project.dataset.ids[0]
    edits.set_excluded(example_driver.project, [0])
    assert message.text() == f"Done: Exclude {name}"
    example_driver.press_keys("Ctrl+Z")
    example_driver.move_mouse(example_driver.get_cell_point(5, 5))
    assert "×" in message.text()
    example_driver.move_mouse(
        example_driver.workspace.heatmap.rect().topLeft() + example_driver.workspace.heatmap.rect().center() / 200
    )
    assert message.text() == f"Undone: Exclude {name}"


def test_toolbar_width_is_independent_of_order(driver):
    driver.show_dataset(make_linear_dataset(np.arange(4), [("a",), ("a",), ("b",), ("b",)], ranks=["genus"]))
    widths = set()
    for number in range(1, 8):
        driver.press_keys(f"Ctrl+{number}")
        widths.add(driver.window.toolbar.sizeHint().width())
    assert len(widths) == 1


def test_heatmap_receives_extra_width(driver):
    driver.window.resize(3600, 1000)
    driver.show_dataset(make_linear_dataset(np.arange(3), [("a",)] * 3, ranks=["genus"]))
    assert driver.workspace.heatmap.width() > 0.7 * 3600


def test_name_column_remains_readable_in_narrow_window(driver):
    driver.window.resize(1024, 600)
    driver.show_dataset(make_linear_dataset(np.arange(3), [("a",)] * 3, ranks=["genus"]))
    driver.press_keys("F8")
    assert driver.workspace.taxonomy_panel.tree.columnWidth(0) > 80


def test_long_names_do_not_widen_window_or_menu(driver):
    long_name = "W" * 400
    lineages = [(long_name + "a",), (long_name + "a",), (long_name + "b",)]
    driver.show_dataset(
        make_linear_dataset(np.arange(3), lineages, ranks=[long_name], ids=[long_name + suffix for suffix in "xyz"]),
        notices=[long_name],
    )
    edits.move_entries(driver.project, [0], lineages[2])
    driver.run_action("recluster")
    assert driver.window.minimumSizeHint().width() <= 1366
    driver.project.select_entries([0])
    assert driver.workspace.evidence_panel.page.horizontalScrollBar().maximum() == 0
    assert len(driver.window.commands["undo"].text()) <= 80


def test_evidence_image_updates_on_theme_change(example_driver):
    def is_dark():
        image = example_driver.workspace.evidence_panel.page.document().resource(
            QTextDocument.ResourceType.ImageResource.value, QUrl("fits")
        )
        return QColor(DARK_THEME.border) in (
            image.pixelColor(x, y) for x in range(image.width()) for y in range(image.height())
        )

    example_driver.press_keys("N")
    assert not is_dark()
    example_driver.window.commands["dark"].trigger()
    example_driver.wait_until_idle()
    assert is_dark()


def test_species_names_are_abbreviated_under_genus(driver):
    lineages = [("Apis", "Apis cerana"), ("Apis", "Apis_florea"), ("Apis", "Apistan"), ("Apis", "Bombus sylvarum")]
    driver.show_dataset(make_linear_dataset(range(4), lineages, ranks=["genus", "species"]))
    names = [driver.workspace.taxonomy_panel.items[lineage].text(0) for lineage in lineages]
    assert names == ["A. cerana", "A. florea", "Apistan", "Bombus sylvarum"]


def test_findings_refresh_preserves_evidence_scroll_position(example_driver):
    example_driver.window.resize(1366, 500)
    example_driver.press_keys("N")
    scroll_bar = example_driver.workspace.evidence_panel.page.verticalScrollBar()
    scroll_bar.setValue(30)
    example_driver.press_keys("F6")
    assert scroll_bar.value() == 30
    example_driver.press_keys("N")
    assert scroll_bar.value() == 0
