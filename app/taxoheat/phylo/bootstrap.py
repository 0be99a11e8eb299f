"""Bootstrap support (Felsenstein 1985): the fraction of trees from resampled sites that contain each split of a tree.

All-gap columns are not sites. A replicate does not count for a split whose branch has zero length, or that separates
two sequences at distance 0. Otherwise identical sequences would get support from the tie-breaking order, or from the
lengths of their overlaps with other sequences.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Mask
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment

DEFAULT_REPLICATE_COUNT = 100
_MIN_BRANCH_LENGTH = 1e-7  # distances are float32, so a shorter length is rounding error


def resample_sites(alignment: Alignment, replicate_count: int, seed: int) -> Iterator[Alignment]:
    occupied = alignment.residues.compress((alignment.residues != ord("-")).any(axis=0), axis=1)
    site_count, generator = occupied.shape[1], np.random.default_rng(seed)
    for _ in range(replicate_count):
        yield Alignment(alignment.ids, occupied.take(generator.integers(site_count, size=site_count), axis=1))


def add_bootstrap_support(
    phylogeny: Phylogeny,
    alignment: Alignment,
    measure: Callable[[Alignment], DistanceMatrix],
    build: Callable[[DistanceMatrix], Phylogeny],
    replicate_count: int = DEFAULT_REPLICATE_COUNT,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Phylogeny:
    """Return `phylogeny` with each internal node named by its support in percent.

    `measure` and `build` compute a replicate's distances and tree. The tips are the ids of `alignment`. The supports do
    not depend on the rooting.
    """
    random_hashes = np.random.default_rng(0).integers(2**64, size=len(alignment), dtype=np.uint64)
    tip_hashes = dict(zip(alignment.ids, random_hashes.tolist(), strict=True))
    splits = _hash_splits(phylogeny, tip_hashes)
    split_counts: Counter[int] = Counter()
    for index, replicate in enumerate(resample_sites(alignment, replicate_count, seed)):
        progress("Bootstrapping", index / replicate_count)
        matrix = measure(replicate)
        tree = build(matrix)
        is_resolved = (tree.effective_lengths > _MIN_BRANCH_LENGTH) & ~_find_identical_splits(tree, matrix)
        split_counts.update(set(_hash_splits(tree, tip_hashes)[is_resolved].tolist()))
    sizes = phylogeny.count_per_clade(phylogeny.is_tip)
    is_informative = (sizes > 1) & (sizes < len(alignment) - 1)
    names = list(phylogeny.names)
    for node in np.flatnonzero(is_informative).tolist():
        names[node] = str(round(100 * split_counts[int(splits[node])] / replicate_count))
    return replace(phylogeny, names=tuple(names))


def _find_identical_splits(phylogeny: Phylogeny, matrix: DistanceMatrix) -> Mask:
    """Return, for each node, whether a tip in its clade is at distance 0 from a tip outside it."""
    identical = matrix.values == 0
    if np.count_nonzero(identical) == len(matrix):
        return np.zeros(len(phylogeny.names), bool)
    rows = {name: row for row, name in enumerate(matrix.ids)}
    order = [rows[name] for name in phylogeny.tip_names]
    identical = identical[np.ix_(order, order)]
    first_matches, last_matches = identical.argmax(axis=1), len(order) - 1 - identical[:, ::-1].argmax(axis=1)
    starts, stops = phylogeny.get_clade_ranges(phylogeny.is_tip)
    bounds = np.column_stack([starts, stops]).ravel()  # every second result of `reduceat` is then a clade's
    lowest = np.minimum.reduceat(np.append(first_matches, 0), bounds)[::2]
    highest = np.maximum.reduceat(np.append(last_matches, 0), bounds)[::2]
    return (lowest < starts) | (highest >= stops)


def _hash_splits(phylogeny: Phylogeny, tip_hashes: dict[str, int]) -> NDArray[np.uint64]:
    """Return a hash of the split at the branch above each node. It is the same from either side.

    A set of tips hashes to the sum of their random 64-bit values, so the collision probability is 10^-19.
    """
    totals = np.array([0, *(tip_hashes[name] for name in phylogeny.tip_names)], np.uint64).cumsum()
    starts, stops = phylogeny.get_clade_ranges(phylogeny.is_tip)
    inside = totals[stops] - totals[starts]
    return np.minimum(inside, totals[-1] - inside)


def parse_supports(phylogeny: Phylogeny) -> NDArray[np.float64]:
    """Return the support in each internal node's name, in percent, or NaN.

    Fractions of 1, as some programs write, are scaled.
    """
    supports, has_fractions = np.full(len(phylogeny.names), np.nan), False
    for node in np.flatnonzero(~phylogeny.is_tip).tolist():
        name = phylogeny.names[node]
        if name.replace(".", "", 1).isdecimal():
            supports[node] = float(name)
            has_fractions |= "." in name
    return 100 * supports if has_fractions and np.nanmax(supports) <= 1 else supports
