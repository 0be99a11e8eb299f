"""The monophyly of the taxa of one rank on a rooted tree.

A tip that is unnamed at the rank is ignored, since it might belong to any taxon. As in ete3, a taxon is paraphyletic if
the other tips under its ancestor form one clade, and otherwise polyphyletic. It is unresolved if all its clades are
children of one polytomy, which neither supports nor contradicts it. ete3's own test walks from each tip to the root,
which in a deep tree takes minutes per rank.
"""

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.clades import NonMonophyleticTaxon
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.model.taxonomy import Taxonomy

UNNAMED, MIXED = -1, -2


def compute_clade_codes(tree: Tree, codes: Indices) -> Indices:
    """Return each node's taxon code from the entries' `codes`: the common taxon of its tips, `UNNAMED` or `MIXED`."""
    node_codes = np.where(tree.entries >= 0, codes[tree.entries], UNNAMED)
    starts, stops = tree.phylogeny.get_clade_ranges(node_codes >= 0)
    tip_codes = np.append(node_codes[node_codes >= 0], UNNAMED)
    run_ids = np.cumsum(np.diff(tip_codes, prepend=UNNAMED) != 0)
    return np.select([starts == stops, run_ids[starts] == run_ids[stops - 1]], [UNNAMED, tip_codes[starts]], MIXED)


def find_pure_clades(phylogeny: Phylogeny, clades: Indices) -> Indices:
    """Return the maximal clades that contain a single taxon."""
    return np.flatnonzero((clades >= 0) & np.append(True, clades[phylogeny.parents[1:]] == MIXED))


def find_non_monophyletic_taxa(
    tree: Tree, taxonomy: Taxonomy, rank: int, codes: Indices, progress: Progress = ignore_progress
) -> list[NonMonophyleticTaxon]:
    """Return the non-monophyletic taxa, in descending order of clade count. Entries coded `UNNAMED` are ignored."""
    phylogeny, clades = tree.phylogeny, compute_clade_codes(tree, codes)
    tips, roots = np.flatnonzero(phylogeny.is_tip & (clades >= 0)), find_pure_clades(phylogeny, clades)
    tip_codes, root_codes = clades[tips], clades[roots]
    split_codes, results = np.flatnonzero(np.bincount(root_codes) > 1).tolist(), []
    for index, code in enumerate(split_codes):
        progress("Testing monophyly", index / len(split_codes))
        own_tips, own_roots = tips[tip_codes == code], roots[root_codes == code]
        ancestor = phylogeny.find_common_ancestor(own_tips[0], own_tips[-1])
        descendants = slice(*np.searchsorted(tips, [ancestor, phylogeny.clade_ends[ancestor]]))
        others = tips[descendants][tip_codes[descendants] != code]
        other_ancestor = phylogeny.find_common_ancestor(others[0], others[-1])
        if (phylogeny.parents[own_roots] == ancestor).all():
            kind = "unresolved"
        else:
            kind = (
                "polyphyletic"
                if ((own_tips >= other_ancestor) & (own_tips < phylogeny.clade_ends[other_ancestor])).any()
                else "paraphyletic"
            )
        results.append(
            NonMonophyleticTaxon(taxonomy.nodes[rank][code], kind, tree.entries[own_tips], len(own_roots), len(others))
        )
    return sorted(results, key=lambda item: (-item.clade_count, -item.foreign_tip_count))
