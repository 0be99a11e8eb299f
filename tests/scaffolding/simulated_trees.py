"""Seeded trees, and reference implementations to test against."""

import numpy as np
from hypothesis import strategies as st

from taxoheat.model.phylogeny import Phylogeny


def make_random_tree(tip_count, seed, max_child_count=3, allow_unifurcations=False):
    """Return a tree with tips e00000, e00001 and so on, and up to `max_child_count` children per node."""
    rng = np.random.default_rng(seed)
    children, roots = [[] for _ in range(tip_count)], list(range(tip_count))
    while len(roots) > 1 or (allow_unifurcations and rng.random() < 0.3):
        rng.shuffle(roots)
        count = rng.integers(2 - allow_unifurcations, max_child_count + 1)
        children.append(roots[:count])
        roots = [*roots[count:], len(children) - 1]
    names = [f"e{tip:05}" for tip in range(tip_count)] + [""] * (len(children) - tip_count)
    return Phylogeny.from_children(children, rng.random(len(children)) + 0.01, names, roots[0])


seeds = st.integers(0, 10**6)
phylogenies = st.builds(make_random_tree, st.integers(2, 25), seeds, st.integers(2, 4), st.booleans())


def make_caterpillar_tree(tip_count):
    children = [[]] * tip_count + [[tip_count + level - 1 if level else 0, level + 1] for level in range(tip_count - 1)]
    names = [f"e{tip:05}" for tip in range(tip_count)] + [""] * (tip_count - 1)
    return Phylogeny.from_children(children, np.ones(len(names)), names, len(names) - 1)


def get_clades(phylogeny):
    """Return the set of tip names below each node."""
    tip_sets = [set() for _ in phylogeny.names]
    for tip in set(range(len(tip_sets))) - set(phylogeny.parents.tolist()):
        node = tip
        while node >= 0:
            tip_sets[node].add(phylogeny.names[tip])
            node = phylogeny.parents[node]
    return list(map(frozenset, tip_sets))


def compute_path_lengths(phylogeny, names=None):
    """Return the matrix of path lengths between tips, in the order of `names` (default: sorted by name)."""
    tip_sets = get_clades(phylogeny)
    is_member = np.array([[name in clade for clade in tip_sets[1:]] for name in names or sorted(tip_sets[0])])
    return (is_member[:, None] != is_member) @ phylogeny.lengths[1:]
