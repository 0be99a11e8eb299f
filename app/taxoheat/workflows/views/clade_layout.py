"""The rows of a tree, with the taxon and the support of each clade."""

from functools import cached_property

import numpy as np

from taxoheat.core.arrays import Mask
from taxoheat.model.curation import Curation
from taxoheat.model.phylogeny import Tree
from taxoheat.phylo.bootstrap import parse_supports
from taxoheat.phylo.monophyly import compute_clade_codes, find_pure_clades
from taxoheat.phylo.tree_layout import TreeLayout
from taxoheat.workflows.trees import get_taxon_codes


class CladeLayout:
    """A layout of `tree` by the taxa of `rank`.

    With `collapse_taxa`, each maximal clade of one taxon is one row. `toggled_nodes` have the opposite of their default
    collapsed state.

    Attributes
    ----------
    supports : (nodes,) in percent, or NaN
    codes : (nodes,) the index in `taxa` of the taxon of all tips in the clade, or a negative value
    sizes : (nodes,) the tip count of the clade
    clade_roots : the roots of the maximal clades of one taxon
    """

    def __init__(self, tree: Tree, curation: Curation, rank: int, collapse_taxa: bool, toggled_nodes: set[int]) -> None:
        self.tree, self.phylogeny = tree, tree.phylogeny
        self.curation, self.rank, self.collapse_taxa, self.toggled_nodes = curation, rank, collapse_taxa, toggled_nodes
        self.supports = parse_supports(self.phylogeny)
        self.taxa = curation.taxonomy.nodes[rank]
        self.codes = compute_clade_codes(tree, get_taxon_codes(curation, rank))
        self.sizes = self.phylogeny.count_per_clade(self.phylogeny.is_tip)
        self.clade_roots = find_pure_clades(self.phylogeny, self.codes)
        is_collapsed = np.zeros(len(self.codes), bool)
        is_collapsed[self.clade_roots] = collapse_taxa
        is_collapsed[list(toggled_nodes)] ^= True
        self.layout = TreeLayout(self.phylogeny, is_collapsed & ~self.phylogeny.is_tip)

    @cached_property
    def is_trusted_tip(self) -> Mask:
        """(nodes,) whether the node is the tip of a trusted entry."""
        return (self.tree.entries >= 0) & self.curation.trusted[self.tree.entries]
