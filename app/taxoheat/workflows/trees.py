"""Building a tree, matching its tips to the entries, rooting it, and testing the monophyly of taxa."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.taxonomies.join import join_ids
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.model.clades import NonMonophyleticTaxon
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.phylo import ete, methods, monophyly
from taxoheat.statistics.sampling import filter_covered

_MIDPOINT_SUFFIX, _OUTGROUP_SUFFIX = ", midpoint root", ", outgroup root"
type TreeWithNotices = tuple[Tree, tuple[str, ...]]


def build_distance_tree(
    distances: Distances,
    method: str = methods.DEFAULT_METHOD,
    progress: Progress = ignore_progress,
    entries: Sequence[int] | None = None,
) -> Tree:
    """Build the tree of `entries`, by default of all entries in the marker."""
    tips = filter_covered(distances, None if entries is None else np.unique(np.array(entries, np.intp)))
    has_all_entries = len(tips) == len(distances)
    if len(tips) < 2 and not has_all_entries:
        raise InputError("a tree needs at least two entries that have distances")
    phylogeny = methods.build_phylogeny(distances if has_all_entries else distances.get_subset(tips), method, progress)
    title = methods.METHODS[method].title
    return Tree(
        title if has_all_entries else f"{title} of {len(tips):,} entries",
        methods.round_branch_lengths(phylogeny),
        distances.ids,
    )


def attach_phylogeny(dataset: Dataset, phylogeny: Phylogeny, title: str = "Imported tree") -> TreeWithNotices:
    """Match the tips to the entries in the same way as a taxonomy's ids, and prune the unmatched tips."""
    ids, counts = dataset.ids, Counter(phylogeny.tip_names)
    labels = tuple(counts)
    try:
        rows, _ = join_ids(ids, TaxonomyTable(labels, (), ((),) * len(labels)))
    except InputError:
        rows = np.full(len(ids), -1)
    matches = {labels[row]: name for name, row in zip(ids, rows.tolist(), strict=True) if row >= 0}
    if len(matches) < min(2, len(ids)):
        raise InputError(
            f"fewer than two of the tree's tips are ids of the data. The data have {format_examples(ids, 3)}; "
            f"the tree has {format_examples(labels, 3)}"
        )
    names = list(phylogeny.names)
    for tip in phylogeny.tips.tolist():
        names[tip] = matches.get(names[tip], "")
    tree = Tree(title, replace(phylogeny, names=tuple(names)), ids)
    if len(matches) < len(phylogeny.tips):
        tree = replace(tree, phylogeny=ete.prune_tree(tree.phylogeny, tree.entries >= 0))

    notices = []
    near_matches = [
        f"{quote_excerpt(label)} as {quote_excerpt(name)}" for label, name in matches.items() if label != name
    ]
    if near_matches:
        notices.append(f"Tips joined by a near match: {len(near_matches):,}, such as {', '.join(near_matches[:3])}.")
    for description, items in (
        ("Entries that the tree lacks, which go last in its order", [ids[entry] for entry in np.flatnonzero(rows < 0)]),
        ("Tips that are not in the data, and were pruned", [label for label in labels if label not in matches]),
        ("Names on several tips, of which the first was kept", [label for label in matches if counts[label] > 1]),
    ):
        if items:
            notices.append(f"{description}: {len(items):,} ({format_examples(items)}).")
    return tree, tuple(notices)


def _with_root(tree: Tree, phylogeny: Phylogeny, title_suffix: str) -> Tree:
    return Tree(
        tree.title.removesuffix(_MIDPOINT_SUFFIX).removesuffix(_OUTGROUP_SUFFIX) + title_suffix, phylogeny, tree.ids
    )


def root_tree_at_midpoint(tree: Tree) -> Tree:
    return _with_root(tree, ete.root_at_midpoint(tree.phylogeny), _MIDPOINT_SUFFIX)


def root_tree_on_outgroup(tree: Tree, entries: Sequence[int]) -> TreeWithNotices:
    outgroup = tree.get_tip_mask(entries)
    if not 0 < outgroup.sum() < len(tree.phylogeny.tips):
        raise InputError("an outgroup must hold some of the tree's tips, but not all")
    phylogeny, other_tip_count = ete.root_at_outgroup(tree.phylogeny, outgroup)
    notice = f"No branch parts the outgroup from all the rest. Other tips on its side of the root: {other_tip_count:,}."
    return _with_root(tree, phylogeny, _OUTGROUP_SUFFIX), (notice,) if other_tip_count else ()


def get_taxon_codes(curation: Curation, rank: int) -> Indices:
    """Return each entry's taxon code at `rank`. An excluded entry counts as unnamed."""
    return np.where(curation.excluded, monophyly.UNNAMED, curation.taxonomy.codes[rank])


def find_split_taxa(
    tree: Tree, curation: Curation, rank: int, progress: Progress = ignore_progress
) -> list[NonMonophyleticTaxon]:
    return monophyly.find_non_monophyletic_taxa(
        tree, curation.taxonomy, rank, get_taxon_codes(curation, rank), progress
    )
