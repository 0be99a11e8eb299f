from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simulated_trees import (
    compute_path_lengths,
    get_clades,
    make_caterpillar_tree,
    make_random_tree,
    phylogenies,
    seeds,
)
from taxoheat.phylo import ete


def build_node_mask(phylogeny, names):
    return np.array([name in names for name in phylogeny.names])


@given(phylogenies, st.data())
def test_prune_preserves_tip_order_and_distances(phylogeny, data):
    retained_tips = data.draw(st.sets(st.sampled_from(phylogeny.tip_names), min_size=2))
    pruned = ete.prune_tree(phylogeny, build_node_mask(phylogeny, retained_tips))
    assert pruned.tip_names == tuple(name for name in phylogeny.tip_names if name in retained_tips)
    assert np.allclose(compute_path_lengths(pruned), compute_path_lengths(phylogeny, sorted(retained_tips)))
    assert 1 not in np.bincount(pruned.parents[1:])


@given(phylogenies)
def test_midpoint_root_halves_longest_path(phylogeny):
    rooted = ete.root_at_midpoint(phylogeny)
    assert np.allclose(compute_path_lengths(rooted), compute_path_lengths(phylogeny))
    assert np.isclose(rooted.depths.max(), compute_path_lengths(phylogeny).max() / 2)


@given(phylogenies, st.data())
def test_outgroup_root_selects_smallest_enclosing_side(phylogeny, data):
    names = frozenset(phylogeny.tip_names)
    group = data.draw(st.sets(st.sampled_from(sorted(names)), min_size=1, max_size=len(names) - 1))
    rooted, extra_tip_count = ete.root_at_outgroup(phylogeny, build_node_mask(phylogeny, group))
    min_side_size = min(
        len(side) for clade in get_clades(phylogeny) for side in (clade, names - clade) if group <= side
    )
    assert np.allclose(compute_path_lengths(rooted), compute_path_lengths(phylogeny))
    assert extra_tip_count == min_side_size - len(group)
    if min_side_size < len(names):
        sides = [clade for clade, parent in zip(get_clades(rooted), rooted.parents, strict=True) if parent == 0]
        assert any(group <= side and len(side) == min_side_size for side in sides)


@given(st.integers(4, 20), seeds, st.data())
def test_reroot_preserves_split_supports(tip_count, seed, data):
    phylogeny = make_random_tree(tip_count, seed)
    names = frozenset(phylogeny.tip_names)

    def format_support_label(clade):
        side = names - clade if "e00000" in clade else clade
        return ".".join(sorted(name[1:] for name in side)) if 1 < len(side) < tip_count - 1 else ""

    labels = [
        name or format_support_label(clade) for name, clade in zip(phylogeny.names, get_clades(phylogeny), strict=True)
    ]
    outgroup = build_node_mask(phylogeny, data.draw(st.sampled_from(get_clades(phylogeny)[1:])))
    rooted, _ = ete.root_at_outgroup(replace(phylogeny, names=tuple(labels)), outgroup)
    for name, clade in zip(rooted.names, get_clades(rooted), strict=True):
        assert len(clade) == 1 or name == format_support_label(clade)


def test_root_and_prune_handle_deep_tree_without_lengths():
    deep = make_caterpillar_tree(3000)
    deep = replace(deep, lengths=deep.lengths * np.nan)
    rooted = ete.root_at_midpoint(ete.prune_tree(deep, deep.is_tip & (np.arange(5999) != 5998)))
    assert not rooted.has_lengths
    assert abs(rooted.count_per_clade(rooted.is_tip)[1] - 1500) <= 1
