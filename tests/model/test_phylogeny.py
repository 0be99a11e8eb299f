import numpy as np

from simulated_trees import get_clades, make_caterpillar_tree


def test_ancestor_lookup_returns_smallest_common_clade():
    deep = make_caterpillar_tree(300)
    node_clades = get_clades(deep)
    for first, last in np.sort(np.random.default_rng(0).choice(deep.tips, (60, 2))):
        pair = {deep.names[first], deep.names[last]}
        assert node_clades[deep.find_common_ancestor(first, last)] == min(
            (clade for clade in node_clades if pair <= clade), key=len
        )
