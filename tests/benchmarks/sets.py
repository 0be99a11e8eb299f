"""Benchmarks of the measures between sets of 8 segments, and of LSA on simulated sequences.

A row that uses only the first entries gives their number in its title.
"""

from functools import partial

import numpy as np
from timing import is_selected, print_row, time_and_print

from taxoheat.clustering.misses import count_misses
from taxoheat.clustering.spectral import compute_spectral_labels
from taxoheat.distances.measures import compute_distances
from taxoheat.distances.subspace import compute_subspace_distances
from taxoheat.model.sequences import SEGMENT_SEPARATOR, Sequences
from taxoheat.phylo.mutation_tree import simulate_trees

_TREE_COUNT = 16


def simulate_sets(count):
    rng, bases = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    sets = (SEGMENT_SEPARATOR.join(map(bytes, rng.choice(bases, (8, 1700)))) for _ in range(count))
    return Sequences(tuple(map(str, range(count))), tuple(sets))


def run_set_benchmarks(count, directory):
    def limit_entries(title, max_count):
        return title + f", the first {max_count:,}" * (max_count < count), np.arange(min(count, max_count))

    sets = simulate_sets(min(count, 5000))
    compute_distances("covariance", sets.get_subset(np.arange(10)), {})
    for title, name, settings, max_count in (
        ("covariance, 1-grams", "covariance", {}, 5000),
        ("covariance, 2-grams", "covariance", {"ngram": 2}, 1000),
        ("covariance, 3-grams", "covariance", {"ngram": 3}, 500),
        ("svd of the sets", "svd", {}, 5000),
    ):
        title, entries = limit_entries(title, max_count)
        time_and_print(title, partial(compute_distances, name, sets.get_subset(entries), settings))

    title, entries = limit_entries("LSA", 5000)
    if is_selected(title):
        trees, labels = simulate_trees(int(np.log2(len(entries) / _TREE_COUNT)), 0.05, 1500, tree_count=_TREE_COUNT), []
        true_labels = np.arange(len(trees)) // (len(trees) // _TREE_COUNT)
        entries = np.random.default_rng(0).permutation(len(trees))[entries]
        alignment = trees.get_subset(entries)
        time_and_print(
            title,
            lambda: labels.extend(
                compute_spectral_labels(compute_subspace_distances(alignment, clusters=_TREE_COUNT).values, _TREE_COUNT)
            ),
        )
        print_row("  its miss rate", f"{count_misses(np.array(labels), true_labels[entries]).rate:.1%}")
