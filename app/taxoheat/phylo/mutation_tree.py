"""The random binary mutation tree of Wallace et al. (2015, section 2.3)."""

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.model.sequences import Alignment

MAX_DEPTH = 11
DEFAULT_SITE_COUNT = 1000
_MAX_RESIDUE_COUNT = 200_000_000


def count_tree_nodes(depth: int) -> int:
    return 2 ** (depth + 1) - 1


def simulate_trees(
    depth: int, rate: float, site_count: int = DEFAULT_SITE_COUNT, tree_count: int = 1, seed: int = 0
) -> Alignment:
    """Return the sequence of every node of `tree_count` unrelated balanced trees, ordered by tree.

    Nodes are numbered from 1, and the children of node n are 2n and 2n + 1. With probability `rate`, a branch adds 0,
    1, 2 or 3 to a site, modulo 4, so it changes a fraction 3/4 × `rate` of the sites.
    """
    if not 0 <= depth <= MAX_DEPTH:
        raise InputError(f"depth must be from 0 to {MAX_DEPTH}, got {depth}")
    if not 0 <= rate <= 1:
        raise InputError(f"mutation rate must be from 0 to 1, got {rate:g}")
    for name, value, minimum in (("sites", site_count, 1), ("trees", tree_count, 1), ("seed", seed, 0)):
        if value < minimum:
            raise InputError(f"{name} must be at least {minimum}, got {value}")
    node_count = count_tree_nodes(depth)
    base_count = node_count * tree_count * site_count
    if base_count > _MAX_RESIDUE_COUNT:
        raise InputError(
            f"the simulation needs {base_count:,} bases, more than {_MAX_RESIDUE_COUNT:,}; reduce trees, sites or depth"
        )
    rng, states = np.random.default_rng(seed), np.zeros((tree_count, node_count + 1, site_count), np.uint8)
    for node in range(1, node_count + 1):
        is_mutated = rng.random((tree_count, site_count)) < (rate if node > 1 else 1)
        states[:, node] = (states[:, node // 2] + is_mutated * rng.integers(4, size=(tree_count, site_count))) % 4
    ids = tuple(f"tree{tree + 1}_node{node + 1}" for tree in range(tree_count) for node in range(node_count))
    return Alignment(ids, np.frombuffer(b"ACGT", np.uint8)[states[:, 1:].reshape(-1, site_count)])


def get_tree_name(sequence_id: str) -> str:
    """Return the name of the tree that generated the simulated sequence `sequence_id`."""
    return sequence_id.partition("_")[0]
