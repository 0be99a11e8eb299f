from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import average, cophenet
from scipy.spatial.distance import squareform

from simulated_datasets import make_matrix, simulate_dataset
from simulated_trees import compute_path_lengths, make_random_tree
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.phylo import methods, neighbour_joining

seeds = st.integers(0, 10**6)


def build_reference_tree(matrix):
    d, count = matrix.values.astype(float), len(matrix)
    nodes, children, lengths = list(range(count)), [[]] * count, np.zeros(2 * count)
    while len(nodes) > 2:
        offsets = d.sum(1) / (len(nodes) - 2)
        a, b = np.unravel_index((d - offsets - offsets[:, None] + np.diag(offsets + np.inf)).argmin(), d.shape)
        lengths[nodes[a]] = (d[a, b] + offsets[a] - offsets[b]) / 2
        lengths[nodes[b]] = d[a, b] - lengths[nodes[a]]
        children.append([nodes[a], nodes[b]])
        d[a] = d[:, a] = (d[a] + d[b] - d[a, b]) / 2
        nodes[a] = len(children) - 1
        del nodes[b]
        d = np.delete(np.delete(d, b, 0), b, 1)
    lengths[nodes[0]] = d[0, 1]
    children.append(nodes)
    return Phylogeny.from_children(children, lengths.clip(0), matrix.ids + ("",) * count, len(children) - 1)


@given(st.integers(3, 70), seeds, st.booleans())
def test_neighbour_joining_matches_reference(count, seed, is_treelike):
    noise = squareform(np.random.default_rng(seed).random(count * (count - 1) // 2) + 1)
    matrix = simulate_dataset(count, seed)[0].distances if is_treelike else make_matrix(noise)
    assert compute_path_lengths(neighbour_joining.build_nj_tree(matrix)) == pytest.approx(
        compute_path_lengths(build_reference_tree(matrix)), abs=1e-9
    )


def test_neighbour_joining_bounds_hold_across_kernel_calls(monkeypatch):
    monkeypatch.setattr(neighbour_joining, "CELLS_PER_CALL", 1000)
    matrix = simulate_dataset(200, 1)[0].distances
    assert np.allclose(
        compute_path_lengths(neighbour_joining.build_nj_tree(matrix)),
        compute_path_lengths(build_reference_tree(matrix)),
        0,
        1e-9,
    )


@given(st.integers(2, 30), seeds)
def test_neighbour_joining_recovers_additive_tree_with_ties(tip_count, seed):
    copies = np.random.default_rng(seed).integers(0, tip_count, tip_count + 3)
    values = compute_path_lengths(make_random_tree(tip_count, seed, max_child_count=6))[np.ix_(copies, copies)]
    assert np.allclose(compute_path_lengths(neighbour_joining.build_nj_tree(make_matrix(values))), values, atol=1e-5)


@pytest.mark.parametrize("method", methods.METHODS)
def test_build_tree_imputes_unknown_and_far_distances(method):
    nan, inf = np.nan, np.inf
    matrix = make_matrix([[0, 1, nan, inf], [1, 0, 4, inf], [nan, 4, 0, inf], [inf, inf, inf, 0]])
    assert np.allclose(
        compute_path_lengths(methods.build_phylogeny(matrix, method)),
        [[0, 1, 4, 5], [1, 0, 4, 5], [4, 4, 0, 5], [5, 5, 5, 0]],
    )
    assert compute_path_lengths(methods.build_phylogeny(make_matrix([[0, 3], [3, 0]]), method))[0, 1] == 3


def test_upgma_matches_scipy():
    matrix = simulate_dataset(40, 2)[0].distances
    assert np.allclose(
        compute_path_lengths(methods.build_phylogeny(matrix, "upgma")),
        squareform(cophenet(average(squareform(matrix.values)))),
    )


def test_neighbour_joining_stops_on_cancellation(monkeypatch):
    def cancel_at_midpoint(step, done):
        if step == "Joining neighbours" and done > 0.5:
            raise Cancelled

    monkeypatch.setattr(neighbour_joining, "CELLS_PER_CALL", 100)
    with pytest.raises(Cancelled):
        neighbour_joining.build_nj_tree(simulate_dataset(50)[0].distances, cancel_at_midpoint)


@pytest.mark.parametrize(("available_bytes", "has_started"), [([10**3], False), ([10**9, 10**3], True)])
def test_neighbour_joining_rejects_insufficient_memory(monkeypatch, available_bytes, has_started):
    """Use a star of pairs, the worst case for memory: every pair is joined before any two pairs are."""
    spokes, reported_steps = np.arange(1.0, 81), set()
    star = make_matrix((spokes[:, None] + spokes) * (1 - np.eye(80)) - 0.5 * np.kron(np.eye(40), [[0, 1], [1, 0]]))
    monkeypatch.setattr(neighbour_joining, "CELLS_PER_CALL", 100)
    assert np.allclose(compute_path_lengths(neighbour_joining.build_nj_tree(star)), star.values)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=available_bytes.pop(0)))
    with pytest.raises(InputError, match="neighbour joining of 80 entries needs"):
        neighbour_joining.build_nj_tree(star, lambda step, _: reported_steps.add(step))
    assert ("Joining neighbours" in reported_steps) == has_started
