"""The content of a heatmap in row order, ready to paint."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from taxoheat.core.arrays import Indices, Mask, sample_evenly
from taxoheat.gui.heatmap import latin_names
from taxoheat.gui.heatmap.strips import ColouredColumn, Strip, build_group_strip
from taxoheat.gui.widgets.text import get_short_name
from taxoheat.gui.widgets.theme import KIND_COLOURS
from taxoheat.model.dataset import Dataset
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.finding_table import FindingTable
from taxoheat.model.taxonomy import Lineage, Taxon
from taxoheat.nomenclature.scientific_name import Span
from taxoheat.workflows.clusters.clustering import Clustering
from taxoheat.workflows.orders import BY_CLUSTERING, Ordering

_MAX_RANK_STRIP_COUNT = 5
_LABEL_SAMPLE_SIZE, _LONG_LABEL_COUNT = 500, 20
_LOW_PRIORITY_KINDS = (
    FindingKind.UNNAMED,
    FindingKind.DOUBTFUL,
)  # often so numerous that their marks would hide the others
EXCLUDED_COLOUR = "#8c9199"
_cached_short_name = lru_cache(1 << 16)(get_short_name)


@dataclass(frozen=True, eq=False)
class FindingTaxon:
    """The current or the proposed taxon of a finding's entry, with the row positions of its members."""

    role: str
    taxon: Taxon
    positions: Indices

    @property
    def is_proposed(self) -> bool:
        return self.role != "filed"


@dataclass(frozen=True, eq=False)
class Scene:
    """The data that a heatmap shows. If `focus` is set, `ordering` contains only the entries of that taxon."""

    dataset: Dataset
    ordering: Ordering
    findings: FindingTable
    excluded: Mask
    clustering: Clustering | None = None
    previous_tree: Dendrogram | None = None  # shown while the dendrogram is rebuilt after an edit
    columns: Sequence[ColouredColumn] = ()
    focus: Taxon = ()
    is_figure: bool = False
    has_italics: bool = False

    def __len__(self) -> int:
        return len(self.ordering.order)

    def copy_cached_strips(self, previous: Scene) -> None:
        """Copy the cached strips of `previous` if it has the same rows, because they are slow to build."""
        old, new = previous.ordering, self.ordering
        if old.order is new.order and old.taxonomy is new.taxonomy and previous.focus == self.focus:
            cached_names = vars(previous).keys() & {"rank_strips", "_working_rank", "genera"}
            vars(self).update({name: vars(previous)[name] for name in cached_names})

    def get_positions(self, entries: Sequence[int] | Indices) -> Indices:
        """Return the row positions of those `entries` that are in the ordering."""
        positions = self.ordering.positions[np.asarray(entries, np.intp)]
        return positions[positions >= 0]

    @property
    def tree(self) -> Dendrogram | None:
        return self.previous_tree if self.ordering.tree is None else self.ordering.tree

    @cached_property
    def tree_height(self) -> float:
        assert self.tree is not None
        return float(self.tree.heights.max(initial=0)) or 1

    @cached_property
    def _working_rank(self) -> int:
        taxonomy = self.ordering.taxonomy
        child_rank = len(self.focus)
        has_child_taxa = (
            child_rank < len(taxonomy.ranks) and (taxonomy.codes[child_rank, self.ordering.order] >= 0).any()
        )
        return max(taxonomy.choose_working_rank(), child_rank if has_child_taxa else 0)

    @cached_property
    def rank_strips(self) -> list[Strip]:
        """The strips of the lowest ranks that distinguish entries, down to one rank below the working rank.

        If there are more than `_MAX_RANK_STRIP_COUNT`, ranks that name few entries (often subfamily or clade) are
        dropped first.
        """
        taxonomy, working_rank = self.ordering.taxonomy, self._working_rank
        codes = taxonomy.codes[: working_rank + 2]
        if len(self) < len(taxonomy):
            codes = codes[:, self.ordering.order]
        named_counts = np.count_nonzero(codes >= 0, axis=1)
        varies = (named_counts > 0) & (codes.min(axis=1) < codes.max(axis=1))
        ranks = np.flatnonzero(varies).tolist() or [working_rank]
        ranks.sort(
            key=lambda rank: (rank >= working_rank or named_counts[rank] >= named_counts[working_rank] / 2, rank)
        )
        return [self._build_rank_strip(rank) for rank in sorted(ranks[-_MAX_RANK_STRIP_COUNT:])]

    def _build_rank_strip(self, rank: int) -> Strip:
        taxonomy = self.ordering.taxonomy
        title, nodes = taxonomy.ranks[rank], taxonomy.nodes[rank]
        strip = build_group_strip(
            title, taxonomy.node_codes[rank], list(map(_cached_short_name, nodes)), self.ordering.order, nodes
        )
        return replace(strip, is_italic=self.has_italics and title.casefold() in latin_names.ITALIC_RANKS)

    @cached_property
    def genera(self) -> set[str]:
        return latin_names.collect_genera(self.ordering.taxonomy) | latin_names.collect_genera(
            self.dataset.entries.taxonomy
        )

    def find_italic_spans(self, label: str, text: str) -> tuple[Span, ...]:
        """Return the spans to set in italics in `text`, which is `label` or its abbreviation."""
        return latin_names.find_italic_spans(label, text, self.genera) if self.has_italics else ()

    @cached_property
    def _working_strip_index(self) -> int:
        titles, ranks = [strip.title for strip in self.rank_strips], self.ordering.taxonomy.ranks
        return titles.index(ranks[self._working_rank]) if ranks[self._working_rank] in titles else len(titles) - 1

    def choose_named_strip(self, min_run_length: float) -> Strip:
        """Return the strip to widen for horizontal names. A run needs `min_run_length` rows to be named.

        This is the working rank's strip or, if its nameable runs cover under 30% of the rows, the next higher strip
        whose runs do.
        """
        for strip in reversed(self.rank_strips[: self._working_strip_index + 1]):
            sizes = np.diff(strip.edges)
            if sizes[sizes >= min_run_length].sum() >= 0.3 * len(self):
                return strip
        return self.rank_strips[self._working_strip_index]

    @cached_property
    def long_labels(self) -> list[str]:
        """The longest labels in a sample of the rows. One of them is probably the widest."""
        labels = map(self.dataset.entries.format_label, sample_evenly(self.ordering.order, _LABEL_SAMPLE_SIZE).tolist())
        return heapq.nlargest(_LONG_LABEL_COUNT, labels, key=len)

    @cached_property
    def strips(self) -> list[Strip]:
        strips = [*self.rank_strips, *(column.build_strip(self.ordering.order) for column in self.columns)]
        if self.clustering is not None:
            labels = self.clustering.labels
            names = [str(label + 1) for label in range(labels.max() + 1)]
            strips.append(build_group_strip("cluster", labels, names, self.ordering.order))
        return strips

    @property
    def cut_height(self) -> float | None:
        """The height at which the displayed dendrogram is cut, or None."""
        return self.clustering.height if self.clustering and self.ordering.name == BY_CLUSTERING else None

    @cached_property
    def outlined_strips(self) -> list[Strip]:
        """The strips whose runs are outlined on the diagonal, from coarse to fine."""
        if self.clustering and self.ordering.name == BY_CLUSTERING:
            return self.strips[-1:]
        finest = self._working_strip_index
        return self.rank_strips[max(finest - 1, 0) : finest + 1]

    @cached_property
    def marks(self) -> list[tuple[str, str, Indices]]:
        """The name, colour and row positions of each mark in use, in ascending priority."""
        excluded = np.setdiff1d(np.flatnonzero(self.excluded), self.findings.entries) if self.excluded.any() else ()
        marks = [("excluded", EXCLUDED_COLOUR, self.get_positions(excluded))]
        high_priority_kinds = [kind for kind in reversed(KIND_COLOURS) if kind not in _LOW_PRIORITY_KINDS]
        for kind in (*_LOW_PRIORITY_KINDS, *high_priority_kinds):
            marks.append(
                (kind.value, KIND_COLOURS[kind], self.get_positions(self.findings.find_entries_with_kind(kind)))
            )
        return [mark for mark in marks if len(mark[2])]

    def get_selected_finding(
        self, selection: Sequence[int] | Indices, focused_finding: Finding | None = None
    ) -> Finding | None:
        """Return `focused_finding` while it is pending; otherwise the first finding of a single selected entry."""
        if focused_finding and len(selection):
            row_findings = [
                finding
                for finding in self.findings.get_entry_findings([focused_finding.entry])
                if finding.row_key == focused_finding.row_key
            ]
            if row_findings:
                return row_findings[0]
        return next(iter(self.findings.get_entry_findings(selection)), None) if len(selection) == 1 else None

    def get_finding_taxa(self, finding: Finding) -> list[FindingTaxon]:
        """Return the current and the proposed taxon of `finding`, at the same rank if both are named there.

        A foreign entry has no proposed taxon: its truncated lineage is not a destination.
        """
        has_destination = finding.proposed != finding.current and finding.kind is not FindingKind.FOREIGN
        proposed = self._find_lowest_taxon(finding.proposed) if has_destination else ()
        current = self._find_lowest_taxon(finding.current[: max(len(proposed), finding.rank + 1)])
        get_members = self.ordering.taxonomy.get_members
        proposed_role = "runner-up" if finding.kind is FindingKind.DOUBTFUL else "proposed"
        taxa = ("filed", current), (proposed_role, proposed if proposed != current else ())
        finding_taxa = [
            FindingTaxon(role, taxon, self.get_positions(get_members(taxon))) for role, taxon in taxa if taxon
        ]
        return [finding_taxon for finding_taxon in finding_taxa if len(finding_taxon.positions)]

    def _find_lowest_taxon(self, lineage: Lineage) -> Taxon:
        path = self.ordering.taxonomy.rule.to_path(lineage)
        taxa = (path[:depth] for depth in range(len(path), 0, -1))
        return next((taxon for taxon in taxa if taxon[-1] and taxon in self.ordering.taxonomy), ())
