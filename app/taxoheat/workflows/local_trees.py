"""Trees with bootstrap support: around an entry, of a selection, and of a taxon that is to be split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.measures import MEASURES, Measure, MeasureInput
from taxoheat.model.clades import Clade
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.finding import Finding
from taxoheat.model.marker import Marker
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.model.sequences import Alignment
from taxoheat.model.taxonomy import Taxon
from taxoheat.phylo import clades, methods, tip_selection
from taxoheat.phylo.bootstrap import DEFAULT_REPLICATE_COUNT, add_bootstrap_support
from taxoheat.sequence.min_overlap import MIN_OVERLAP
from taxoheat.workflows import trees
from taxoheat.workflows.aligned_rows import align_entries, can_align_marker, filter_marker_members, get_marker_mask
from taxoheat.workflows.site_comparison import find_sides_and_neighbours

MAX_TIP_COUNT = 3000
MAX_AUTO_BOOTSTRAP_TIPS = 600  # larger trees are bootstrapped only on request
MAX_REPLICATE_COUNT = 10_000


def _get_substitution_model(marker: Marker) -> Measure:
    """Return the measure of `marker` if it compares aligned sites, otherwise the p-distance."""
    measure = MEASURES.get(marker.measure)
    return measure if measure and measure.input_kind is MeasureInput.OVERLAPS else MEASURES["p"]


def build_bootstrap_tree(
    dataset: Dataset,
    entries: Sequence[int] | Indices | None = None,
    method: str = methods.DEFAULT_METHOD,
    replicate_count: int = DEFAULT_REPLICATE_COUNT,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Tree:
    """Build a tree with support values from the alignment of `entries`, by default all entries of the active marker."""
    if not 1 <= replicate_count <= MAX_REPLICATE_COUNT:
        raise InputError(f"a bootstrap takes from 1 to {MAX_REPLICATE_COUNT:,} replicates, not {replicate_count}")
    if seed < 0:
        raise InputError(f"a seed must be 0 or more, not {seed}")
    members = filter_marker_members(dataset, np.arange(len(dataset)) if entries is None else np.unique(entries))
    check_matrix_size(len(members))
    alignment, model = align_entries(dataset, members, progress), _get_substitution_model(dataset.marker)

    def compute_matrix(sites: Alignment) -> DistanceMatrix:
        return model.compute(sites, min_overlap=MIN_OVERLAP, progress=ignore_progress).to_dense()

    def build_replicate(matrix: DistanceMatrix) -> Phylogeny:
        return methods.METHODS[method].build(matrix, ignore_progress)

    phylogeny = methods.build_phylogeny(compute_matrix(alignment), method, progress)
    phylogeny = methods.round_branch_lengths(
        add_bootstrap_support(phylogeny, alignment, compute_matrix, build_replicate, replicate_count, seed, progress)
    )
    title = (
        f"{methods.METHODS[method].title}, {model.title}, {format_count(replicate_count, 'replicate', 'replicates')}"
    )
    return Tree(title, phylogeny, dataset.ids)


def _build_local_tree(dataset: Dataset, entries: Indices, progress: Progress) -> Tree:
    """Build a midpoint-rooted neighbour-joining tree, with support values if there are sites to resample."""
    if can_align_marker(dataset.marker) and 4 <= len(entries) <= MAX_AUTO_BOOTSTRAP_TIPS:
        tree = build_bootstrap_tree(dataset, entries, progress=progress)
        title, phylogeny = tree.title, tree.phylogeny
    else:
        title = "Neighbour joining, no bootstrap"
        phylogeny = methods.round_branch_lengths(
            methods.build_phylogeny(dataset.distances.to_dense(entries, progress), "nj", progress)
        )
    rooted_tree = trees.root_tree_at_midpoint(Tree(title, phylogeny, dataset.ids))
    return replace(rooted_tree, phylogeny=methods.round_branch_lengths(rooted_tree.phylogeny))


def build_entry_tree(
    dataset: Dataset,
    curation: Curation,
    entry: int,
    findings: Sequence[Finding] = (),
    progress: Progress = ignore_progress,
) -> Tree:
    """Build the tree of `entry` and its most informative neighbours."""
    sides, neighbours = find_sides_and_neighbours(dataset, curation, entry, findings)
    if not len(neighbours):
        raise InputError(f"{dataset.ids[entry]} has no measured distance to any other entry")
    selected_neighbours = tip_selection.select_informative_neighbours(
        neighbours, sides, curation.taxonomy, curation.trusted
    )
    return _build_local_tree(dataset, np.append(entry, selected_neighbours), progress)


def build_selection_tree(
    dataset: Dataset, curation: Curation, entries: Indices, progress: Progress = ignore_progress
) -> Tree:
    """Build the tree of `entries` and their nearest non-members.

    Above `MAX_TIP_COUNT` entries, representatives of their taxa are used.
    """
    members = filter_marker_members(dataset, entries)
    tip_entries = tip_selection.select_representatives(members, curation.taxonomy, curation.trusted, MAX_TIP_COUNT)
    outsider_count = max(
        tip_selection.NEIGHBOUR_TIP_COUNT - len(tip_entries),
        min(len(tip_entries), 2 * tip_selection.NEIGHBOUR_TIP_COUNT),
    )
    tree = _build_local_tree(
        dataset, _append_outsiders(dataset, curation, tip_entries, members, outsider_count), progress
    )
    if len(tip_entries) < len(members):
        return replace(tree, title=f"A sample of {len(tip_entries):,} of {len(members):,} entries. {tree.title}")
    return tree


def _append_outsiders(
    dataset: Dataset, curation: Curation, tip_entries: Indices, ingroup: Indices, outsider_count: int
) -> Indices:
    candidates = np.setdiff1d(np.flatnonzero(get_marker_mask(dataset) & ~curation.excluded), ingroup)
    return np.append(
        tip_entries, tip_selection.select_outgroup(dataset.distances, tip_entries, candidates, outsider_count)
    )


@dataclass(frozen=True, eq=False)
class TaxonTree:
    """A taxon's tree, in which each lower taxon is one tip, and the clades that could be split off."""

    tree: Tree
    units: clades.TaxonUnits
    clades: list[Clade]
    suggested_clade: Clade  # the default part to split off


def build_taxon_tree(
    dataset: Dataset, curation: Curation, taxon: Taxon, progress: Progress = ignore_progress
) -> TaxonTree:
    """Build the tree of the parts of `taxon`, and find the clades that could be split off."""
    units = clades.group_into_units(
        taxon, curation.taxonomy, dataset.distances, get_marker_mask(dataset), curation.trusted
    )
    if len(units) < 2:
        raise InputError(f"{taxon[-1]} has only one entry to put in a tree, so it can't be split")
    if len(units) > MAX_TIP_COUNT:
        raise InputError(f"{taxon[-1]} has more than {MAX_TIP_COUNT:,} parts to compare. Select what to split off")
    outsider_count = max(tip_selection.NEIGHBOUR_TIP_COUNT - len(units), min(len(units), MAX_AUTO_BOOTSTRAP_TIPS // 3))
    entries = _append_outsiders(
        dataset, curation, np.array(list(units)), curation.taxonomy.get_members(taxon), outsider_count
    )
    tree = _build_local_tree(dataset, entries, progress)
    taxon_clades = clades.find_clades(tree, units, curation.trusted)
    return TaxonTree(tree, units, taxon_clades, clades.choose_clade_to_split(taxon_clades))
