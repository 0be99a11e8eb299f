"""Deterministic samples of entries, which bound the cost of a computation."""

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.model.distances import Distances, DistanceView


def sample_groups_evenly(sizes: Indices, count: Indices | int) -> tuple[Indices, Indices]:
    """Apply `sample_evenly` to groups of the given `sizes`.

    Return each item's group index and its offset in the group.
    """
    counts = np.minimum(sizes, count)
    groups = np.repeat(np.arange(len(sizes)), counts)
    positions = np.arange(len(groups)) - (counts.cumsum() - counts)[groups]
    return groups, (2 * positions + 1) * sizes[groups] // (2 * counts[groups])


def sample_by_group(entries: Indices, groups: Indices, sample_size: int) -> Indices:
    """Return about `sample_size` of `entries`, sorted, with at least one from each group."""
    if len(entries) <= sample_size:
        return entries
    sizes = np.unique(groups, return_counts=True)[1]
    group_indices, offsets = sample_groups_evenly(sizes, max(1, sample_size // len(sizes)))
    return np.sort(entries[np.argsort(groups, kind="stable")][(sizes.cumsum() - sizes)[group_indices] + offsets])


def sample_randomly(entries: Indices, count: int, seed: int = 0) -> Indices:
    """Return at most `count` random `entries`, in their original order. Use it if that order may be periodic."""
    if len(entries) <= count:
        return entries
    return entries[np.sort(np.random.default_rng(seed).choice(len(entries), count, replace=False))]


def filter_covered(distances: Distances, entries: Indices | None = None) -> Indices:
    """Return the `entries` (default: all) for which the marker has data, so that a sample includes no others."""
    entries = np.arange(len(distances)) if entries is None else entries
    return entries[distances.rows[entries] >= 0] if isinstance(distances, DistanceView) else entries
