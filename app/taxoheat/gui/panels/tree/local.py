"""The tree around the selection, shown in the Evidence panel."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QVBoxLayout

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.gui.panels.job_panel import JobPanel
from taxoheat.gui.panels.tree.view import TreeView
from taxoheat.model.phylogeny import Tree
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import local_trees


def create_local_tree_job(project: OpenProject) -> Callable[[Progress], Tree]:
    """Return the job that builds the tree of the selection or, without a selection, of all entries that are not
    excluded.
    """
    dataset, curation, selection = project.dataset, project.curation, project.selection
    if len(selection) == 1:
        findings = [*project.selected_findings, *project.findings]  # the focused finding comes first
        return partial(local_trees.build_entry_tree, dataset, curation, selection[0], findings)
    entries = np.array(selection) if selection else np.flatnonzero(~curation.excluded)
    return partial(local_trees.build_selection_tree, dataset, curation, entries)


def _raise_empty_selection(progress: Progress) -> Tree:
    raise InputError("pick a finding, or select entries, to see them among their neighbours")


class LocalTreePanel(JobPanel[Tree]):
    JOB_ID = JobId.UPDATE_LOCAL_TREE

    def __init__(self, project: OpenProject) -> None:
        super().__init__(project)
        self.view = TreeView(lambda: project.selection)
        self.view.picked.connect(project.select_entries)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        return bool(change & (ProjectChange.DISTANCES | ProjectChange.SELECTION))

    def create_job(self) -> Callable[[Progress], Tree]:
        return create_local_tree_job(self.project) if self.project.selection else _raise_empty_selection

    def show_message(self, text: str) -> None:
        self.view.show_message(text)

    def show_result(self) -> None:
        if self.result:
            self.update_view(ProjectChange.CURATION)
            self.view.show_selection(zoom=False, centre=True)

    def update_view(self, change: ProjectChange) -> None:
        if ProjectChange.CURATION in change and self.result:
            curation = self.project.curation
            self.view.show_tree(self.result, self.project.dataset, curation, curation.taxonomy.choose_working_rank())
