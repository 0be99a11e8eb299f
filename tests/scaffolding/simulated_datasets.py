"""Seeded data sets with a known classification."""

import numpy as np
from scipy.spatial.distance import cdist

from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable

RANKS = ("order", "family", "genus")


def make_matrix(values, ids=None):
    return DistanceMatrix(tuple(ids or (f"e{entry:05}" for entry in range(len(values)))), np.array(values, np.float32))


def make_dataset(values, lineages, ranks=RANKS, ids=None, columns=None):
    matrix = make_matrix(values, ids)
    table = TaxonomyTable(matrix.ids, tuple(ranks), tuple(map(tuple, lineages)), columns or {})
    return Dataset.from_distances(matrix, table, np.arange(len(matrix)), "simulated")


def make_linear_dataset(coordinates, lineages, **options):
    """Return a data set whose distances are the absolute differences of the 1-D `coordinates`."""
    coordinates = np.array(coordinates, float)
    return make_dataset(np.abs(coordinates[:, None] - coordinates), lineages, **options)


def simulate_nested_points(count, seed, branching=(2, 3, 4), noise=0.25):
    """Return `count` points in nested clusters of unequal size, and their true lineages."""
    rng = np.random.default_rng(seed)
    points, names, group, group_count = rng.normal(size=(count, 12)) * noise, [], np.zeros(count, int), 1
    for rank, child_count in enumerate(branching):
        group = group * child_count + rng.choice(child_count, count, p=rng.dirichlet(np.full(child_count, 3)))
        group_count *= child_count
        points += rng.normal(size=(group_count, 12))[group] * 1.6 ** (len(branching) - rank - 1)
        names.append([f"{RANKS[rank].title()}{index}" for index in group])
    return points / 100, list(zip(*names, strict=True))


def simulate_dataset(count=60, seed=0, misfiled=0, unnamed=0, unknown=0.0, far=0.0, **shape):
    """Return a data set and its true lineages.

    The first `misfiled` entries get another genus, the last `unnamed` none.

    `unknown` and `far` are the fractions of pairs that are set to NaN and to infinity.
    """
    rng = np.random.default_rng([seed, 1])
    points, truth = simulate_nested_points(count, seed, **shape)
    lineages = list(truth)
    for entry in range(misfiled):
        other_lineages = sorted(set(truth) - {truth[entry]})
        lineages[entry] = other_lineages[rng.integers(len(other_lineages))]
    for entry in range(count - unnamed, count):
        lineages[entry] = (*lineages[entry][:-1], "uncultured")
    values = np.empty((count, count), np.float32)
    for start in range(0, count, 1000):
        values[start : start + 1000] = cdist(points[start : start + 1000], points)
    for fraction, value in ((far, np.inf), (unknown, np.nan)):
        if fraction:
            mask = np.triu(rng.random((count, count)) < fraction, 1)
            values[mask | mask.T] = value
    return make_dataset(values, lineages), truth
