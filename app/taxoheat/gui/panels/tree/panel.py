"""The Tree panel: the project's tree or a tree of the selection, beside the taxa that are not monophyletic in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSplitter, QToolButton, QVBoxLayout

from taxoheat.core.progress import Progress
from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.panels.job_panel import JobPanel
from taxoheat.gui.panels.table import ItemTable
from taxoheat.gui.panels.tree.local import create_local_tree_job
from taxoheat.gui.panels.tree.view import TreeView
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.gui.widgets.text import (
    create_button,
    create_label,
    create_menu_button,
    create_rank_box,
    elide_text,
    format_tooltip,
)
from taxoheat.gui.window.menus import install_context_menu
from taxoheat.model.clades import NonMonophyleticTaxon
from taxoheat.model.phylogeny import Tree
from taxoheat.workbench import trees as project_trees
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import trees

SELECTION_SCOPE, PROJECT_SCOPE = range(2)
_TABLE_TOOLTIP = "Pieces: the fewest clades that hold the taxon and no other. Pick a row to select the taxon"
_TREE_ACTIONS = "root-outgroup", "root-midpoint", "tree-selection", "tree-all"


@dataclass(frozen=True)
class TreePanelState:
    KEY: ClassVar[str] = "tree-panel"
    scope: int = PROJECT_SCOPE
    rank: int | None = None  # None: the working rank
    collapse: bool = False

    def __post_init__(self) -> None:
        if self.scope not in (SELECTION_SCOPE, PROJECT_SCOPE) or (self.rank or 0) < 0:
            raise ValueError(f"invalid scope {self.scope} or rank {self.rank}")


class _TreeResult(NamedTuple):
    tree: Tree
    splits: list[NonMonophyleticTaxon]


def _format_split_cells(split: NonMonophyleticTaxon) -> list[str]:
    return [elide_text(split.taxon[-1]), f"{split.clade_count:,}", split.kind]


class TreePanel(JobPanel[_TreeResult]):
    """The tree of the selection is rebuilt when the selection changes, unless this panel changed the selection."""

    JOB_ID = JobId.UPDATE_TREE
    drawn = Signal()

    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__(project)
        self._local_tree: Tree | None = None
        self._selection_guard = ReentrancyGuard()
        taxonomy, state = project.curation.taxonomy, project.view_state.load(TreePanelState)
        self.scope = QComboBox()
        self.scope.addItems(["Around the selection", "The project's tree"])
        self.scope.setCurrentIndex(state.scope if project.tree else SELECTION_SCOPE)
        rank = taxonomy.choose_working_rank() if state.rank is None else state.rank
        self.rank = create_rank_box(taxonomy.ranks, min(rank, len(taxonomy.ranks) - 1))
        self.rank.setToolTip("The rank whose taxa are coloured and tested")
        self.collapse = QCheckBox("Collapse taxa")
        self.collapse.setChecked(state.collapse)
        self.collapse.setToolTip("Draw each clade of one taxon as a wedge")
        self.caption, self.notices = create_label(shrink=True), create_button("Notices")
        self.view = TreeView(lambda: project.selection)
        self.view.show_message("Building the tree…")
        install_context_menu(self.view, actions, ("move", "split", "tree-local"), _TREE_ACTIONS)
        self.table = ItemTable(["Not monophyletic", "Pieces", "Kind"], _format_split_cells)
        self.table.set_widths(17, 5, 10)
        self.table.horizontalHeader().setToolTip(_TABLE_TOOLTIP)
        self._build_layout(actions)

        self.scope.activated.connect(self._on_scope_activated)
        self.rank.currentIndexChanged.connect(self._on_controls_changed)
        self.collapse.toggled.connect(self._on_controls_changed)
        self.notices.clicked.connect(self._show_notices)
        self.view.picked.connect(self._select_entries)
        self.table.picked.connect(self._select_taxa)
        project_trees.attach_input_tree(project)

    def _build_layout(self, actions: Mapping[str, QAction]) -> None:
        self._order_button = QToolButton()
        self._order_button.setDefaultAction(actions["order:tree"])
        build_actions = [actions[f"tree-{name}"] for name in (*project_trees.TREE_BUILDS, "import")]
        controls = QHBoxLayout()
        controls.setContentsMargins(6, 4, 6, 0)
        controls.setSpacing(6)
        for widget in (
            self.scope,
            create_menu_button("Build", build_actions),
            create_menu_button("Root", [actions["root-midpoint"], actions["root-outgroup"]]),
            self.rank,
            self.collapse,
        ):
            controls.addWidget(widget)
        controls.addStretch()
        for widget in (self.notices, self._order_button):
            controls.addWidget(widget)
            widget.hide()
        splitter = QSplitter()
        splitter.addWidget(self.view)
        splitter.addWidget(self.table)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([520, sum(map(self.table.columnWidth, range(3))) + 18])
        self.caption.setIndent(6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(controls)
        layout.addWidget(self.caption)
        layout.addWidget(splitter, 1)

    @property
    def is_local(self) -> bool:
        return self.scope.currentIndex() == SELECTION_SCOPE or self.project.tree is None

    @property
    def tree(self) -> Tree | None:
        """The tree that the panel displays, or would display if it were visible."""
        return self._local_tree if self.is_local else self.project.tree

    def show_local_tree(self) -> None:
        """Build and show the tree of the current selection."""
        self.scope.setCurrentIndex(SELECTION_SCOPE)
        self._local_tree = None
        self._on_controls_changed()

    def root_tree(self, outgroup: Sequence[int] | None = None) -> None:
        """Root the tree on the entries `outgroup`, or at its midpoint if `outgroup` is None."""
        if not self.is_local:
            project_trees.root_tree(self.project, outgroup)
        elif self._local_tree:
            tree = self._local_tree
            self._local_tree = (
                trees.root_tree_at_midpoint(tree)
                if outgroup is None
                else trees.root_tree_on_outgroup(tree, outgroup)[0]
            )
            self.recompute_result()

    def _on_scope_activated(self, scope: int) -> None:
        if scope == PROJECT_SCOPE and self.project.tree is None:
            self.scope.setCurrentIndex(SELECTION_SCOPE)  # until the project has a tree
            project_trees.build_tree(self.project)
        else:
            self._on_controls_changed()

    def _on_controls_changed(self) -> None:
        self._save_view_state()
        self.recompute_result()

    def _save_view_state(self) -> None:
        state = TreePanelState(self.scope.currentIndex(), self.rank.currentIndex(), self.collapse.isChecked())
        self.project.view_state.save(state)

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if ProjectChange.TREE in event:
            self.scope.setCurrentIndex(PROJECT_SCOPE)
            self._save_view_state()
        if self._is_external_selection(event.changes) or ProjectChange.DISTANCES in event:
            self._local_tree = None
        super()._on_project_changed(event)

    def _is_external_selection(self, change: ProjectChange) -> bool:
        return ProjectChange.SELECTION in change and not self._selection_guard.is_active

    def is_outdated(self, change: ProjectChange, has_lineage_changes: bool) -> bool:
        is_replaced = bool(change & (ProjectChange.TREE | ProjectChange.DISTANCES))
        return has_lineage_changes or is_replaced or (self.is_local and self._is_external_selection(change))

    def create_job(self) -> Callable[[Progress], _TreeResult]:
        existing_tree, build_tree = self.tree, create_local_tree_job(self.project)
        curation, rank = self.project.curation, self.rank.currentIndex()

        def run_job(progress: Progress) -> _TreeResult:
            tree = existing_tree or build_tree(progress)
            return _TreeResult(tree, trees.find_split_taxa(tree, curation, rank, progress))

        return run_job

    def show_message(self, text: str) -> None:
        self.view.show_message(text)
        self.caption.clear()
        self.table.placeholder_text = ""
        self.table.show_items([])

    def show_result(self) -> None:
        if self.result is None:
            return
        project, tree = self.project, self.result.tree
        is_new = not self.view.tree_geometry or self.view.tree_geometry.tree is not tree
        if self.is_local:
            self._local_tree = tree
        caveat = "" if self.is_local else project_trees.get_stale_tree_warning(project)
        self.caption.setText(elide_text(caveat or tree.title, 120))
        self.caption.setToolTip(
            format_tooltip(f"{tree.title}\n{len(tree.phylogeny.tips):,} of {len(tree.ids):,} entries")
        )
        self.notices.setVisible(not self.is_local and bool(project_trees.get_tree_notices(project)))
        self._order_button.setVisible(not self.is_local)
        self.table.placeholder_text = "Every taxon of this rank is monophyletic in this tree."
        self.table.show_items(self.result.splits)
        self.update_view(ProjectChange.CURATION)
        self._mark_taxa()
        self.view.show_selection(zoom=False, centre=is_new)
        self.drawn.emit()

    def update_view(self, change: ProjectChange) -> None:
        if ProjectChange.CURATION in change and self.result:
            project, rank, collapse_taxa = self.project, self.rank.currentIndex(), self.collapse.isChecked()
            self.view.show_tree(self.result.tree, project.dataset, project.curation, rank, collapse_taxa)
        if ProjectChange.SELECTION in change:
            self.view.show_selection(zoom=False)
            self._mark_taxa()

    def _mark_taxa(self) -> None:
        paths, depth = self.project.curation.taxonomy.paths, self.rank.currentIndex() + 1
        taxa = {paths[entry][:depth] for entry in self.project.selection}
        self.table.set_selected_rows(row for row, split in enumerate(self.table.items) if split.taxon in taxa)

    def _select_entries(self, entries: Iterable[int]) -> None:
        with self._selection_guard.activate():
            self.project.select_entries(entries)

    def _select_taxa(self, splits: list[NonMonophyleticTaxon]) -> None:
        self._select_entries(entry for split in splits for entry in split.entries.tolist())
        self.view.show_selection(zoom=True)

    def _show_notices(self) -> None:
        show_message(self, "About the tree", "\n\n".join(project_trees.get_tree_notices(self.project)))
