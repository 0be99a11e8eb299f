"""The rows of the Taxonomy panel.

Qt items are expensive, so a branch's rows are created when it is expanded, one page at a time. An edit refreshes only
the rows on the paths of its entries.
"""

import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, groupby

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from taxoheat.core.arrays import Indices, Mask
from taxoheat.gui.widgets.text import (
    elide_text,
    format_taxon_path,
    format_tooltip,
    get_lowest_full_name,
    get_short_name,
)
from taxoheat.gui.widgets.theme import KIND_COLOURS
from taxoheat.model.finding import FindingKind
from taxoheat.model.taxonomy import Taxon, trim_unnamed_ranks
from taxoheat.workbench.project import OpenProject

type TaxonomyRowKey = Taxon | int  # a taxon, or an entry
NUMBER_ALIGNMENT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
PAGE_SIZE = 150


class TaxonomyItem(QTreeWidgetItem):
    key: TaxonomyRowKey
    entries: Indices


class LoadMoreItem(QTreeWidgetItem):
    """The last row of a truncated list. Clicking it loads the next page."""

    def __init__(self, keys: Sequence[TaxonomyRowKey], listed_count: int) -> None:
        super().__init__([f"{len(keys) - listed_count:,} more…"])
        self.keys = keys  # of the whole list
        self.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = self.font(0)
        font.setItalic(True)
        self.setFont(0, font)


def _get_child_items(parent: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return list(filter(None, map(parent.child, range(parent.childCount()))))


def _iter_subtree(item: QTreeWidgetItem) -> Iterator[TaxonomyItem]:
    if isinstance(item, TaxonomyItem):
        yield item
        for child in _get_child_items(item):
            yield from _iter_subtree(child)


class TaxonomyRows:
    """`items` maps keys to the rows created so far. While the root is displayed, it is also stored under the key ()."""

    def __init__(self, project: OpenProject, tree: QTreeWidget) -> None:
        self._project, self._tree = project, tree
        self.items: dict[TaxonomyRowKey, TaxonomyItem] = {}
        self._curation, self._has_finding = project.curation, self._compute_finding_mask()
        self._expanded_taxa: list[Taxon] = []  # of the unfiltered tree, restored after a search
        tree.itemExpanded.connect(self._on_item_expanded)

    def show_all(self) -> None:
        """Show the unfiltered tree. The ranks that all entries share are collapsed into one root."""
        self._clear_items()
        self._sync_children(self._tree.invisibleRootItem(), [self._root])
        self.items[()] = self.items[self._root]
        for taxon in [(), *self._expanded_taxa]:
            for item in self.find_items({taxon: taxon[:-1]}):
                item.setExpanded(True)

    def show_matches(self, keys: Sequence[TaxonomyRowKey]) -> None:
        self._clear_items()
        self._sync_children(self._tree.invisibleRootItem(), keys)

    def refresh_rows(self, matches: Sequence[TaxonomyRowKey] | None = None) -> None:
        """Update the rows after edits or new findings.

        `matches` are the current search results, if they may have changed.
        """
        previous, current, has_finding = self._curation, self._project.curation, self._compute_finding_mask()
        entries = np.flatnonzero(has_finding != self._has_finding).tolist()
        if current is not previous:
            entries += compress(
                range(len(current.states)), map(operator.is_not, previous.states, current.states, strict=False)
            )
        paths = {curation.taxonomy.paths[entry] for curation in (previous, current) for entry in entries}
        affected_keys: set[TaxonomyRowKey] = {
            *entries,
            *(path[:depth] for path in paths for depth in range(len(path) + 1)),
        }
        self._curation, self._has_finding = current, has_finding
        if () in self.items and self.items[()].key != self._root:
            self.show_all()
            return
        has_lineage_changes = current.taxonomy.paths is not previous.taxonomy.paths
        self._refresh_subtree(self._tree.invisibleRootItem(), matches, affected_keys, has_lineage_changes)

    def load_next_page(self, more_item: QTreeWidgetItem) -> None:
        if isinstance(more_item, LoadMoreItem):
            parent = more_item.parent() or self._tree.invisibleRootItem()
            self._sync_children(parent, more_item.keys, set(more_item.keys[: parent.childCount() - 1 + PAGE_SIZE]))

    def find_items(self, parent_paths: Mapping[TaxonomyRowKey, Taxon]) -> list[TaxonomyItem]:
        """Return the rows of the keys in `parent_paths`, which maps each key to its parent.

        Load rows from later pages.
        """
        for key, path in parent_paths.items():
            ancestors = (self.items.get(path[:depth]) for depth in range(len(path), -1, -1))
            if key not in self.items and (parent := next(filter(None, ancestors), None)):
                more_item = parent.child(parent.childCount() - 1)
                if isinstance(more_item, LoadMoreItem) and key in more_item.keys:
                    self._sync_children(parent, more_item.keys, parent_paths)
        return [self.items[key] for key in parent_paths if key in self.items]

    @property
    def _root(self) -> Taxon:
        taxonomy = self._curation.taxonomy
        return trim_unnamed_ranks(taxonomy.paths[0][: sum(len(nodes) == 1 for nodes in taxonomy.nodes)])

    @cached_property
    def _label_sort_indices(self) -> Indices:
        """(entries,) each entry's index when all entries are sorted by label."""
        dataset = self._project.dataset
        return np.argsort(sorted(range(len(dataset)), key=lambda entry: dataset.entries.format_label(entry).casefold()))

    @cached_property
    def _is_sparse_rank(self) -> Mask:
        """(ranks,) whether over 50% of the entries were loaded without a name at the rank."""
        return (self._project.dataset.entries.taxonomy.codes < 0).mean(axis=1) > 0.5

    def _compute_finding_mask(self) -> Mask:
        has_finding = np.zeros(len(self._project.curation.states), bool)
        has_finding[self._project.finding_table.entries] = True
        return has_finding

    def _clear_items(self) -> None:
        if () in self.items:
            taxa = (key for key, item in self.items.items() if isinstance(key, tuple) and item.isExpanded())
            self._expanded_taxa = sorted(taxa, key=len)
        self.items.clear()
        self._tree.clear()

    def _on_item_expanded(self, item: TaxonomyItem) -> None:
        if not item.childCount():
            self._sync_children(item, self._get_child_keys(item))

    def _get_child_keys(self, item: TaxonomyItem) -> Sequence[TaxonomyRowKey]:
        """Return the child nodes of `item`, unnamed ones last, or its entries if none has a name at a lower rank."""
        if isinstance(item.key, int):
            return []
        rank, entries = len(item.key), item.entries
        if not self._has_names(entries, rank):
            return entries[np.argsort(self._label_sort_indices[entries])].tolist()
        return sorted(self._find_child_nodes(entries, rank), key=lambda node: (not node[-1], node[-1]))

    def _has_names(self, entries: Indices, from_rank: int) -> bool:
        return any((codes[entries] >= 0).any() for codes in self._curation.taxonomy.codes[from_rank:])

    def _find_child_nodes(self, entries: Indices, rank: int) -> list[Taxon]:
        """Return the nodes at `rank` of `entries`, which share a parent, and taxa that skip an optional rank
        (suborder).
        """
        taxonomy = self._curation.taxonomy
        blocks = np.flatnonzero(np.bincount(taxonomy.node_codes[rank][entries]))
        nodes = [taxonomy.nodes[rank][block] for block in blocks.tolist()]
        unnamed_entries = entries[taxonomy.codes[rank][entries] < 0]
        is_optional = len(nodes) == 1 or self._is_sparse_rank[rank]
        if is_optional and self._has_names(unnamed_entries, rank + 1):
            return [node for node in nodes if node[-1]] + self._find_child_nodes(unnamed_entries, rank + 1)
        return nodes

    def _refresh_subtree(
        self,
        parent: QTreeWidgetItem,
        keys: Sequence[TaxonomyRowKey] | None,
        affected_keys: set[TaxonomyRowKey],
        has_lineage_changes: bool,
    ) -> None:
        rows = [
            item for item in _get_child_items(parent) if isinstance(item, TaxonomyItem) and item.key in affected_keys
        ]
        if keys is not None:
            self._sync_children(parent, keys)
        for item in rows:
            if item.treeWidget():  # not removed from the tree
                self._update_item(item)
                if item.childCount():
                    self._refresh_subtree(
                        item,
                        self._get_child_keys(item) if has_lineage_changes else None,
                        affected_keys,
                        has_lineage_changes,
                    )

    def _sync_children(
        self, parent: QTreeWidgetItem, keys: Sequence[TaxonomyRowKey], required_keys: Collection[TaxonomyRowKey] = ()
    ) -> None:
        """Give `parent` a row for each of `keys` that already has one, is on the first page or is in
        `required_keys`.
        """
        existing_keys, valid_keys = set[TaxonomyRowKey](), set(keys)
        for item in reversed(_get_child_items(parent)):
            if isinstance(item, TaxonomyItem) and item.key in valid_keys:
                existing_keys.add(item.key)
                continue
            for descendant in _iter_subtree(item):
                if (
                    self.items.get(descendant.key) is descendant
                ):  # a search can list one taxon both alone and under another
                    del self.items[descendant.key]
            parent.removeChild(item)
        listed_keys = [
            key for index, key in enumerate(keys) if index < PAGE_SIZE or key in existing_keys or key in required_keys
        ]
        for exists, run in groupby(enumerate(listed_keys), lambda pair: pair[1] in existing_keys):
            if not exists:
                rows, new_keys = zip(*run, strict=True)
                self._insert_items(
                    parent, rows[0], [self._create_item(key, isinstance(parent, TaxonomyItem)) for key in new_keys]
                )
        if len(listed_keys) < len(keys):
            self._insert_items(parent, len(listed_keys), [LoadMoreItem(keys, len(listed_keys))])

    def _insert_items(self, parent: QTreeWidgetItem, row: int, items: list[QTreeWidgetItem]) -> None:
        parent.insertChildren(row, items)
        for item in items:
            if not isinstance(item, TaxonomyItem) or isinstance(item.key, int):
                item.setFirstColumnSpanned(True)

    def _create_item(self, key: TaxonomyRowKey, has_parent_row: bool) -> TaxonomyItem:
        item = self.items[key] = TaxonomyItem()
        item.key = key
        if isinstance(key, tuple):
            rank = self._curation.ranks[len(key) - 1]
            item.setText(
                0, (get_short_name(key) if has_parent_row else key[-1]) or f"(no {rank})" if key else "All entries"
            )
            item.setToolTip(0, format_tooltip(f"{rank}\n{format_taxon_path(key)}") if key else "")
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            item.setTextAlignment(1, NUMBER_ALIGNMENT)
            item.setTextAlignment(2, NUMBER_ALIGNMENT)
        self._update_item(item)
        return item

    def _update_item(self, item: TaxonomyItem) -> None:
        """Set the data of `item` that an edit or a review can change."""
        key, curation, taxonomy = item.key, self._curation, self._curation.taxonomy
        if isinstance(key, int):
            item.entries = np.array([key])
        else:
            item.entries = taxonomy.get_members(key) if key else np.arange(len(taxonomy))
        flagged_count = np.count_nonzero(self._has_finding[item.entries])
        colour = QColor(KIND_COLOURS[FindingKind.MISPLACED]) if flagged_count else None
        item.setData(0 if isinstance(key, int) else 2, Qt.ItemDataRole.ForegroundRole, colour)
        if isinstance(key, int):
            name, state, font = self._project.dataset.entries.format_label(key), curation.states[key], QFont()
            font.setStrikeOut(state.excluded)
            font.setBold(state.trusted)
            item.setFont(0, font)
            text = name.removeprefix(
                f"{get_lowest_full_name(taxonomy.paths[key])} · "
            )  # the parent row shows the taxon
            item.setText(0, f"● {text}" if flagged_count else text)
            item.setToolTip(0, format_tooltip(f"{elide_text(name, 200)}\n{elide_text(state.note, 400)}".strip()))
            return
        item.setText(1, f"{len(item.entries):,}")
        item.setText(2, f"{flagged_count:,}" if flagged_count else "")
        if key == ("",):
            item.setText(0, "(unnamed or excluded)" if curation.excluded.any() else f"(no {curation.ranks[0]})")
