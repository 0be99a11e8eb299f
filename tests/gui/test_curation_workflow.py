import numpy as np
from PySide6.QtGui import QImage

from taxoheat.core.progress import ignore_progress
from taxoheat.gui.dialogs.move import MoveDialog
from taxoheat.model.finding import FindingKind
from taxoheat.workbench.exports import snapshot_results
from tsv_tables import read_tsv_by_id


def test_review_move_undo_cluster_and_export_end_to_end(example_driver, tmp_path):
    project, workspace = example_driver.project, example_driver.workspace
    assert len(project.ordering.order) == 916
    assert workspace.heatmap.cells.values

    example_driver.run_action("find:soscc")
    assert sum(finding.finder == "soscc" for finding in workspace.review_panel.entries.items) == 17
    example_driver.click_row(workspace.review_panel.entries, 0)
    (entry,) = project.selection
    name, original_lineage = project.dataset.ids[entry], project.curation.states[entry].lineage
    assert name in workspace.evidence_panel.page.toPlainText()
    assert [item.key for item in workspace.taxonomy_panel.tree.selectedItems()] == [entry]

    row_before = project.ordering.positions[entry]
    example_driver.press_keys("M")
    example_driver.set_field_text(example_driver.get_dialog().name, "vibrio")
    example_driver.click_dialog_button("Move")
    new_lineage = project.curation.states[entry].lineage
    assert new_lineage[-3:] == ("Vibrionales", "Vibrionaceae", "Vibrio")
    displayed_ordering = workspace.heatmap.heatmap_scene.ordering
    assert (
        displayed_ordering.taxonomy.lineages[displayed_ordering.order[displayed_ordering.positions[entry] - 1]]
        == new_lineage
    )

    example_driver.run_action("undo")
    assert project.curation.states[entry].lineage == original_lineage
    assert workspace.heatmap.heatmap_scene.ordering.positions[entry] == row_before
    example_driver.press_keys("Ctrl+Shift+Z")
    assert project.curation.states[entry].lineage == new_lineage

    example_driver.run_action("recluster")
    assert len(workspace.cluster_panel.table.items) == 200
    workspace.cluster_panel.count.setValue(36)
    example_driver.click_widget(workspace.cluster_panel.run_button)
    assert len(workspace.cluster_panel.table.items) == 36

    example_driver.run_action("export")
    example_driver.export_to_directory(tmp_path / "out")
    rows = read_tsv_by_id(tmp_path / "out" / "taxonomy.tsv")
    assert len(rows) == 916
    assert [(key, row["genus"], row["status"]) for key, row in rows.items() if row["status"] != "unchanged"] == [
        (name, "Vibrio", "edited")
    ]
    assert rows[name]["original"] == ";".join(original_lineage)
    assert read_tsv_by_id(tmp_path / "out" / "findings.tsv")[name]["current"] == ";".join(new_lineage)
    assert QImage(str(tmp_path / "out" / "heatmap.png")).width() > 1500
    assert (tmp_path / "out" / "tree.nwk").read_text().count(",") == 915
    assert not project.has_unexported_edits


def test_review_shortcuts_accept_and_reject(example_driver):
    project = example_driver.project
    assert project.review.method == "evidence"
    example_driver.press_keys("F7")
    first, second = project.findings[:2]
    example_driver.press_keys("N")
    example_driver.press_keys("A")
    assert project.curation.states[first.entry].lineage == first.proposed
    assert project.selection == (second.entry,)
    example_driver.press_keys("R")
    assert project.curation.states[second.entry].lineage == second.current
    assert not {first.entry, second.entry} & {
        finding.entry for finding in example_driver.workspace.review_panel.entries.items
    }
    assert len(example_driver.workspace.history_panel.items) == 2


def test_soscc_orders_do_not_modify_curation(example_driver):
    orders = []
    for step, is_preview in (("filed", False), ("reinserted", True), ("medioids", True)):
        example_driver.run_action(f"order:soscc-{step}")
        ordering = example_driver.workspace.heatmap.heatmap_scene.ordering
        misplaced = next(
            finding for finding in example_driver.project.findings if finding.kind is FindingKind.MISPLACED
        )
        assert ordering.taxonomy.lineages[misplaced.entry] == (misplaced.proposed if is_preview else misplaced.current)
        assert example_driver.workspace.caption_banner.isVisible()
        assert ("preview" in example_driver.workspace.caption_banner.text_label.text()) == is_preview
        orders.append(tuple(ordering.order))
    assert len(set(orders)) == 3
    example_driver.press_keys("Ctrl+1")
    assert not example_driver.workspace.caption_banner.isVisible()
    assert example_driver.project.curation is example_driver.project.loaded


def test_selection_is_shared_between_panels(example_driver):
    project, workspace = example_driver.project, example_driver.workspace
    example_driver.run_action("find:soscc")
    example_driver.run_action("recluster")
    item = next(item for item in workspace.taxonomy_panel.items.values() if item.text(0) == "Pasteurellales")
    example_driver.click_widget(
        workspace.taxonomy_panel.tree.viewport(), workspace.taxonomy_panel.tree.visualItemRect(item).center()
    )
    members = [entry for entry, lineage in enumerate(project.loaded.taxonomy.lineages) if "Pasteurellales" in lineage]
    assert sorted(project.selection) == members
    table = workspace.review_panel.entries
    assert sum(table.items[row].finder == "soscc" for row in table.get_selected_rows()) == 3
    assert workspace.cluster_panel.table.get_selected_rows() == np.unique(project.clustering.labels[members]).tolist()

    example_driver.click_row(workspace.cluster_panel.table, 0)
    assert sorted(project.selection) == np.flatnonzero(project.clustering.labels == 0).tolist()


def test_move_dialog_creates_taxon(example_driver):
    example_driver.project.select_entries([0, 1])
    example_driver.press_keys("M")
    assert isinstance(example_driver.get_dialog(), MoveDialog)
    example_driver.set_field_text(example_driver.get_dialog().name, "Novibacter")
    example_driver.click_dialog_button("Move")
    family = example_driver.project.loaded.states[0].lineage[:-1]
    assert example_driver.project.curation.taxonomy.get_members((*family, "Novibacter")).tolist() == [0, 1]


def test_trust_removes_findings_of_entry(example_driver):
    entry = example_driver.project.findings[0].entry
    example_driver.click_row(example_driver.workspace.review_panel.entries, 0)
    example_driver.press_keys("T")
    assert example_driver.project.curation.trusted[entry]
    assert entry not in [finding.entry for finding in example_driver.project.findings]


def test_soscc_and_screen_dialogs_apply_settings(example_driver):
    example_driver.window.commands["soscc-settings"].trigger()
    example_driver.get_dialog().neighbour.setValue(1)
    example_driver.click_dialog_button("Run SOSCC")
    assert round(snapshot_results(example_driver.project)(ignore_progress).gof.gof, 5) == 0.04882

    example_driver.window.commands["screen"].trigger()
    example_driver.get_dialog().length.setValue(1400)
    example_driver.click_dialog_button("Exclude")
    example_driver.click_dialog_button("OK")
    assert np.array_equal(
        example_driver.project.curation.excluded,
        example_driver.project.dataset.marker.alignment.compute_lengths() < 1400,
    )
