"""The registry of row orders, and the ordering that each computes for a curation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress
from taxoheat.finders.soscc import classifier as soscc
from taxoheat.finders.soscc.report import SosccRun
from taxoheat.finders.soscc.scope import SosccScope
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.distances import Distances
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.ordering import entry_order
from taxoheat.ordering.margin_dendrogram import build_margin_dendrogram

DEFAULT_ORDER = "nested"
BY_CLUSTERING, BY_TREE = "clustering", "tree"
_DENDROGRAM_ORDER_TITLES = frozendict({BY_CLUSTERING: "By clustering", BY_TREE: "By tree"})


@dataclass(frozen=True, eq=False)
class Ordering:
    """An order of the entries, the taxonomy that labels it, and its dendrogram once that has been computed."""

    name: str
    taxonomy: Taxonomy
    order: Indices
    tree: Dendrogram | None = None

    @cached_property
    def positions(self) -> Indices:
        """Each entry's row, or -1 if the ordering omits it."""
        positions = np.full(len(self.taxonomy), -1)
        positions[self.order] = np.arange(len(self.order))
        return positions

    def find_enclosing_taxon(self, entries: Iterable[int]) -> Taxon:
        """Return the lowest taxon that contains `entries` and has at least 2 entries but not all; otherwise ()."""
        taxonomy = self.taxonomy
        codes = taxonomy.codes[:, list(entries)]
        for rank in reversed(range(len(codes))):
            code = codes[rank, 0]
            if code >= 0 and (codes[rank] == code).all() and 1 < taxonomy.count_members(rank)[code] < len(taxonomy):
                return taxonomy.nodes[rank][code]
        return ()

    def restrict_to_taxon(self, taxon: Taxon) -> Ordering:
        """Return the ordering and the dendrogram restricted to `taxon`, which must have at least 2 entries."""
        rows = np.sort(self.positions[self.taxonomy.get_members(taxon)])
        order, tree = self.order[rows], self.tree
        if tree is not None:
            # Two adjacent retained rows join at the last of the merges between them.
            joins = np.maximum.reduceat(np.argsort(tree.gaps)[: rows[-1]], rows[:-1])
            gaps = np.argsort(joins)
            tree = Dendrogram(order, gaps, tree.heights[joins[gaps]])
        return replace(self, order=order, tree=tree)

    def update_for_taxonomy(self, taxonomy: Taxonomy) -> Ordering:
        """Return the ordering for the edited `taxonomy`. Only refiled entries move, so that the view stays stable."""
        if self.name in _DENDROGRAM_ORDER_TITLES or taxonomy.paths == self.taxonomy.paths:
            return replace(self, taxonomy=taxonomy)
        return Ordering(self.name, taxonomy, entry_order.update_order(self.order, self.taxonomy, taxonomy))

    def with_tree(self, distances: Distances, progress: Progress) -> Ordering:
        """Return this ordering with its dendrogram, which is computed if it is missing."""
        if self.tree is not None:
            return self
        tree = build_margin_dendrogram(distances, self.taxonomy, self.order, progress)
        _ = tree.shape  # precomputed here to keep it off the GUI thread
        return replace(self, tree=tree)


type OrderFunction = Callable[[Dataset, Curation, soscc.GofSettings, Progress], tuple[Taxonomy, Indices]]


@dataclass(frozen=True)
class OrderDefinition:
    title: str
    compute_order: OrderFunction
    short_title: str = ""
    finder: str | None = None  # the finder whose intermediate steps it displays
    is_preview: bool = False  # whether it displays proposals that have not been accepted
    caption: str = ""  # a description of the heatmap, where the title is not enough


def _wrap_taxonomy_order(order_entries: Callable[[Distances, Taxonomy, Indices, Progress], Indices]) -> OrderFunction:
    return lambda dataset, curation, settings, progress: (
        curation.taxonomy,
        order_entries(dataset.distances, curation.taxonomy, dataset.entries.table_order, progress),
    )


def _build_soscc_order(
    title: str,
    short_title: str,
    get_step_order: Callable[[SosccRun], Indices],
    caption: str,
    shows_proposals: bool = True,
) -> OrderDefinition:
    def compute_step_order(
        dataset: Dataset, curation: Curation, settings: soscc.GofSettings, progress: Progress
    ) -> tuple[Taxonomy, Indices]:
        scope = SosccScope(dataset.distances, curation.taxonomy, curation.excluded, settings, progress)
        run = scope.run_classifier(
            curation.trusted | curation.get_confirmed_mask(dataset.marker.name), dataset.entries.table_order
        )
        taxonomy = scope.expand_taxonomy(run.revised) if shows_proposals else curation.taxonomy
        return taxonomy, scope.expand_order(get_step_order(run))

    return OrderDefinition(title, compute_step_order, short_title, "soscc", shows_proposals, caption)


ORDERS = frozendict(
    {
        "nested": OrderDefinition(
            "Similar taxa together", _wrap_taxonomy_order(entry_order.compute_nested_order), "Similar taxa"
        ),
        "free": OrderDefinition(
            "Similar groups together, across parents",
            _wrap_taxonomy_order(entry_order.compute_free_order),
            "Across parents",
        ),
        "listed": OrderDefinition(
            "As the taxonomy lists them", _wrap_taxonomy_order(entry_order.compute_listed_order), "As listed"
        ),
        "soscc-filed": _build_soscc_order(
            "SOSCC 1: as filed",
            "1 As filed",
            SosccRun.compute_initial_order,
            "The groups are in the order in which the taxonomy lists them.",
            shows_proposals=False,
        ),
        "soscc-reinserted": _build_soscc_order(
            "SOSCC 2: after re-insertion",
            "2 Re-inserted",
            SosccRun.compute_reinserted_order,
            "Failures join their nearest neighbours; outliers go last.",
        ),
        "soscc-medioids": _build_soscc_order(
            "SOSCC 3: after medioid ordering",
            "3 Medioids",
            SosccRun.compute_medioid_order,
            "Similar groups are together, whatever their parents.",
        ),
    }
)
ORDER_NAMES = *ORDERS, *_DENDROGRAM_ORDER_TITLES


def compute_ordering(
    name: str, dataset: Dataset, curation: Curation, settings: soscc.GofSettings, progress: Progress
) -> Ordering:
    return Ordering(name, *ORDERS[name].compute_order(dataset, curation, settings, progress))


def get_order_title(name: str) -> str:
    return _DENDROGRAM_ORDER_TITLES.get(name) or ORDERS[name].title


def get_order_short_title(name: str) -> str:
    return _DENDROGRAM_ORDER_TITLES.get(name) or ORDERS[name].short_title


def get_order_caption(name: str) -> str:
    return ORDERS[name].caption if name in ORDERS else ""


def is_preview(name: str) -> bool:
    return name in ORDERS and ORDERS[name].is_preview
