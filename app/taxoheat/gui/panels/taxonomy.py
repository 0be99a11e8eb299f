"""The Taxonomy panel: a search field above the tree of taxa, with their sizes and finding counts."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QPushButton, QTreeWidgetItem, QVBoxLayout, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.curation.search import MARK_PREDICATES, EntrySearch
from taxoheat.gui.panels.taxonomy_rows import TaxonomyItem, TaxonomyRowKey, TaxonomyRows
from taxoheat.gui.panels.taxonomy_view import TaxonomyView
from taxoheat.gui.widgets.reentrancy import ReentrancyGuard
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import format_taxon, format_tooltip, get_match_rank
from taxoheat.gui.window.menus import ENTRY_ACTION_NAMES, TAXON_ACTION_NAMES, install_context_menu
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject

_MIN_INITIAL_ROW_COUNT = 8
_MAX_REVEALED_ENTRY_COUNT = 20
_SEARCH_HELP = (
    "Words are sought in ids, names, metadata and notes. Also:\n"
    'genus:vibrio, for one rank or column\n"two words"\na pasted list of ids\n'
) + ", ".join(f"is:{mark}" for mark in MARK_PREDICATES)


class TaxonomyPanel(QWidget):
    def __init__(self, project: OpenProject, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._project, self._search = project, EntrySearch(project)
        self._query = ""  # the query that the current rows match
        self._matching_entries: list[int] = []
        self._auto_expanded: set[Taxon] = set()  # branches that were expanded only to show the selection
        self._selection_guard = ReentrancyGuard()
        self.setMinimumWidth(13 * self.fontMetrics().height())
        self.filter = QLineEdit(placeholderText="Find taxa and entries", clearButtonEnabled=True)
        self.filter.setToolTip(format_tooltip(_SEARCH_HELP))
        self.select_matches_button = QPushButton()
        self.tree = TaxonomyView(lambda target: self._prepare_drop(target)[0])
        self._rows = TaxonomyRows(project, self.tree)
        self.items = self._rows.items
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        layout.setSpacing(4)
        for widget in (self.filter, self.select_matches_button, self.tree):
            layout.addWidget(widget)

        self._debounce_timer = QTimer(self, singleShot=True, interval=120)
        self._debounce_timer.timeout.connect(self.apply_query)
        self.filter.textChanged.connect(lambda: self._debounce_timer.start())
        self.filter.returnPressed.connect(self._select_first_match)
        self.select_matches_button.clicked.connect(self._select_matching_entries)
        self.tree.itemClicked.connect(self._load_next_page)
        self.tree.itemActivated.connect(self._load_next_page)
        self.tree.itemSelectionChanged.connect(self._on_selection_changed)
        self.tree.dropped.connect(lambda target: self._prepare_drop(target)[1]())
        install_context_menu(self.tree, actions, TAXON_ACTION_NAMES, ENTRY_ACTION_NAMES)
        subscribe(self, project, self._on_project_changed)
        self.apply_query()
        self._on_project_changed(ProjectEvent(ProjectChange.REVIEW))
        self._expand_largest_taxa()

    def _expand_largest_taxa(self) -> None:
        """Expand the largest taxa until there are `_MIN_INITIAL_ROW_COUNT` rows. Two domains alone look empty."""
        item = self.items[()]
        while len(self.items) < _MIN_INITIAL_ROW_COUNT:
            taxa = [child for child in self.items.values() if child.parent() is item and not isinstance(child.key, int)]
            if not taxa:
                return
            item = max(taxa, key=lambda child: len(child.entries))
            item.setExpanded(True)

    def start_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def _select_first_match(self) -> None:
        self._debounce_timer.stop()
        self.apply_query()
        first = self.tree.topLevelItem(0)
        if self._query and isinstance(first, TaxonomyItem):
            if isinstance(first.key, int):
                self._select_matching_entries()
            else:
                self.tree.setCurrentItem(first, 0, QItemSelectionModel.SelectionFlag.ClearAndSelect)
                self.tree.setFocus()

    def _select_matching_entries(self) -> None:
        self._project.select_entries(self._matching_entries)
        self.tree.setFocus()

    def _get_selected_taxa(self) -> list[Taxon]:
        """Return the taxa of the selected rows, or [] if any selected row is not a named taxon."""
        keys = [item.key for item in self.tree.selected_items]
        taxa = [key for key in keys if isinstance(key, tuple) and key and key[-1]]
        return taxa if len(taxa) == len(keys) else []

    @property
    def taxon(self) -> Taxon:
        """The taxon that an edit applies to: the selected row's, or else the lowest taxon that contains the
        selection.
        """
        selected_taxa = self._get_selected_taxa()
        return (
            selected_taxa[0]
            if len(selected_taxa) == 1
            else self._project.curation.taxonomy.find_common_taxon(self._project.selection)
        )

    def _prepare_drop(self, target: Taxon) -> tuple[str, Callable[[], None]]:
        """Return the description and the function of the edit for a drop on `target`.

        The description of a no-op is "".
        """
        project, selected_taxa = self._project, self._get_selected_taxa()
        target_text = format_taxon(project.curation.ranks, target)
        if len(selected_taxa) == 1 and len(selected_taxa[0]) >= len(target):
            taxon = selected_taxa[0]
            source_text, is_in_target = format_taxon(project.curation.ranks, taxon), taxon[: len(target)] == target
            if len(taxon) == len(target):
                return "" if is_in_target else f"Merge {source_text} into {target_text}", partial(
                    edits.merge_taxon, project, taxon, target
                )
            description = f"Put {source_text} under {target_text}"
            if edits.get_reparented_path(taxon, target) in project.curation.taxonomy:
                description += ", merging it with its namesake"
            return "" if is_in_target else description, partial(edits.reparent_taxon, project, taxon, target)
        is_noop = (
            not project.selection
            or project.curation.taxonomy.find_common_taxon(project.selection)[: len(target)] == target
        )
        description = "" if is_noop else f"Move {format_count(len(project.selection))} to {target_text}"
        return description, partial(edits.move_entries, project, project.selection, target)

    def _on_project_changed(self, event: ProjectEvent) -> None:
        is_edited = ProjectChange.CURATION in event
        if is_edited or ProjectChange.REVIEW in event:
            self.tree.resize_count_columns(len(self._project.curation.states), len(self._project.findings))
            with self._selection_guard.activate():
                self._rows.refresh_rows(self._find_matches() if is_edited and self._query else None)
        if is_edited or (ProjectChange.SELECTION in event and not self._selection_guard.is_active):
            self._show_selection()

    def apply_query(self) -> None:
        self._query = self.filter.text().strip()
        self.select_matches_button.setVisible(bool(self._query))
        with self._selection_guard.activate():
            if self._query:
                self._rows.show_matches(self._find_matches())
            else:
                self._rows.show_all()
        self._show_selection()

    def _find_matches(self) -> list[TaxonomyRowKey]:
        """Return the taxa, then the entries, that match the query, and update `select_matches_button`."""
        query, taxonomy = self._query.casefold(), self._project.curation.taxonomy
        taxa = [node for nodes in taxonomy.nodes for node in nodes if query in node[-1].casefold()]
        self._matching_entries = self._search.find_entries(self._query)
        self.select_matches_button.setText(
            f"Select {format_count(len(self._matching_entries))}" if self._matching_entries else "No entry matches"
        )
        self.select_matches_button.setEnabled(bool(self._matching_entries))
        return [*sorted(taxa, key=lambda taxon: get_match_rank(taxon[-1], query)), *self._matching_entries]

    def _load_next_page(self, item: QTreeWidgetItem) -> None:
        with self._selection_guard.activate():
            self._rows.load_next_page(item)

    def _on_selection_changed(self) -> None:
        if not self._selection_guard.is_active:
            self._auto_expanded.clear()
            with self._selection_guard.activate():
                self._project.select_entries(
                    entry for item in self.tree.selected_items for entry in item.entries.tolist()
                )

    def _get_selection_keys(self) -> dict[TaxonomyRowKey, Taxon]:
        """Map the row keys of the selection to their parents: the taxon that equals it, or its entries if few."""
        selection, taxonomy = self._project.selection, self._project.curation.taxonomy
        complete_nodes = [
            taxonomy.nodes[rank][blocks[0]]
            for rank, blocks in enumerate(taxonomy.node_codes[:, selection] if len(selection) > 1 else [])
            if (blocks == blocks[0]).all() and taxonomy.count_members(rank)[blocks[0]] == len(selection)
        ]
        if complete_nodes:  # nodes below the last name have no rows
            node = next((node for node in reversed(complete_nodes) if node[-1]), complete_nodes[0])
            return {node: node[:-1]}
        return (
            {entry: taxonomy.paths[entry] for entry in selection} if len(selection) <= _MAX_REVEALED_ENTRY_COUNT else {}
        )

    def _show_selection(self) -> None:
        targets = self._get_selection_keys()
        with self._selection_guard.activate():
            self.tree.clearSelection()
            branches = {parent[:depth] for parent in targets.values() for depth in range(len(parent) + 1)}
            for branch in (self._auto_expanded - branches) & self.items.keys():
                self.items[branch].setExpanded(False)
            self._auto_expanded &= branches
            for branch in sorted(branches, key=len):
                for item in self._rows.find_items({branch: branch[:-1]}):
                    if not item.isExpanded():
                        item.setExpanded(True)
                        self._auto_expanded.add(branch)
            items = self._rows.find_items(targets)
            for item in items:
                item.setSelected(True)
            if items:
                self.tree.setCurrentItem(items[0], 0, QItemSelectionModel.SelectionFlag.NoUpdate)
