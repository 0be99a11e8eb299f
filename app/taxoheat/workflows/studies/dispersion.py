"""Dispersion maps, exact and limiting, and the length experiment (Daoud 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Setting
from taxoheat.distances import measures
from taxoheat.distances.alignment_free.covariance import MAX_LENGTH_FACTOR, compute_covariance_distances
from taxoheat.finders.nearest_taxon import RULES, ClassDistances, LeaveOneOutResult, iter_batches, run_leave_one_out
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.sequences import AnySequences, Sequences
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.statistics.coordinates import compute_principal_coordinates
from taxoheat.statistics.sampling import filter_covered, sample_randomly

_MAX_CLASS_MEMBERS = 1000  # sample size per taxon, if distances are computed on demand
LENGTH_FACTORS = 1, 10, 20, 30, 40, 50, 100, 200
LENGTH_FACTOR = Setting(
    "times",
    "Times as long",
    f"the limiting map: redraw each sequence 1 to {MAX_LENGTH_FACTOR} times as long",
    int,
    None,
    1,
    MAX_LENGTH_FACTOR,
)

RULE_TITLES = frozendict({rule: f"{adjective} distance" for rule, adjective in RULES.items()})

type LengthResults = dict[int, LeaveOneOutResult]
"""The separation of the classes, by length factor."""


def compute_set_distances(
    data: AnySequences, length_factor: int | None = None, progress: Progress = ignore_progress, **settings: Any
) -> DistanceMatrix:
    """Return the covariance distances: exact, or between sets that are resampled `length_factor` times as long."""
    measures.validate_measure("covariance", data)
    return compute_covariance_distances(data.unaligned, times=length_factor, progress=progress, **settings)


def sort_classes_by_size(codes: Indices) -> Indices:
    """Return the distinct non-negative `codes`, most frequent first."""
    distinct_codes, sizes = np.unique(codes[codes >= 0], return_counts=True)
    return distinct_codes[np.argsort(-sizes, kind="stable")]


def find_class_code(taxonomy: Taxonomy, rank: int, name: str) -> int:
    matching_codes = [code for code, node in enumerate(taxonomy.nodes[rank]) if name and node[-1] == name]
    if len(matching_codes) != 1:
        raise InputError(f"{taxonomy.ranks[rank]} has {len(matching_codes) or 'no'} taxa named '{name}'")
    return matching_codes[0]


@dataclass(frozen=True, eq=False)
class DispersionMap:
    """`points` has each entry's distances to two classes, or its principal coordinates with their
    `variance_fractions`.
    """

    entries: Indices
    points: Float64Array
    variance_fractions: Float64Array | None = None
    check: LeaveOneOutResult | None = None  # of the two classes


def select_classes(taxonomy: Taxonomy, rank: int, names: Sequence[str]) -> list[int]:
    """Return the codes of the taxa in `names`, by default of the two largest; or [] if there are fewer than two."""
    largest = sort_classes_by_size(taxonomy.codes[rank])[:2].tolist()
    return [find_class_code(taxonomy, rank, name) for name in names] or (largest if len(largest) == 2 else [])


def get_axis_names(taxonomy: Taxonomy, rank: int, classes: Sequence[int]) -> list[str]:
    return [f"to_{taxonomy.nodes[rank][code][-1]}" for code in classes] or ["axis_1", "axis_2"]


def compute_dispersion_map(
    matrix: Distances,
    entries: Indices,
    codes: Indices | None = None,
    classes: Sequence[int] = (),
    rule: str = "mean",
    progress: Progress = ignore_progress,
) -> DispersionMap:
    """Return the map of `entries`. `classes` are two of the values in `codes`.

    An entry without a known distance to one of the classes is omitted.
    """
    if codes is None or not len(classes):
        return DispersionMap(entries, *compute_principal_coordinates(matrix, entries, 2, progress))
    if len(set(classes)) != 2 or len(classes) != 2 or not np.isin(classes, codes[codes >= 0]).all():
        raise InputError("a dispersion map needs two different taxa")
    sides = np.select([codes == code for code in classes], [0, 1], -1)
    if not matrix.is_dense:
        for members in (np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)):
            sides[np.setdiff1d(members, sample_randomly(filter_covered(matrix, members), _MAX_CLASS_MEMBERS))] = -1
    classifier = ClassDistances(matrix, sides, rule)
    points = np.vstack([classifier.compute_table(batch) for batch in iter_batches(entries, progress)])
    # The only member of a class has no other member to be compared with.
    for side in np.flatnonzero(np.bincount(sides[sides >= 0]) == 1):
        points[sides[entries] == side, side] = 0
    is_known = ~np.isnan(points).any(1)
    return DispersionMap(entries[is_known], points[is_known], check=run_leave_one_out(matrix, sides, rule, progress))


def run_length_experiment(
    data: AnySequences,
    codes: Indices,
    lengths: Sequence[int] = LENGTH_FACTORS,
    copies: int | None = None,
    rule: str = "mean",
    seed: int = 0,
    progress: Progress = ignore_progress,
    **settings: Any,
) -> LengthResults:
    """Return the leave-one-out separation of the classes at each of `lengths`.

    Every set that has a class is resampled. With `copies`, as in the paper, one random set of each class is resampled
    that many times instead. `settings` are those of the covariance distance.
    """
    measures.validate_measure("covariance", data)
    entries, classes = np.flatnonzero(codes >= 0), sort_classes_by_size(codes)
    if len(classes) < 2:
        raise InputError("the length experiment needs two or more taxa")
    if copies is None:
        sets = data.unaligned.get_subset(entries)
    else:
        if copies < 2 or seed < 0:
            raise InputError("each prototype needs two or more copies, and the seed cannot be negative")
        check_matrix_size(copies * len(classes))
        rng = np.random.default_rng(seed)
        entries = np.repeat([rng.choice(np.flatnonzero(codes == code)) for code in classes], copies)
        prototypes = data.unaligned.get_subset(entries)
        sets = Sequences(
            tuple(f"{name}, copy {index + 1}" for index, name in enumerate(prototypes.ids)), prototypes.residues
        )
    checks: LengthResults = {}

    def report_progress(step: str, fraction: float) -> None:
        progress("Redrawing the sets", len(checks) / len(lengths))

    for length_factor in lengths:
        checks[length_factor] = run_leave_one_out(
            compute_set_distances(sets, length_factor, report_progress, seed=seed, **settings), codes[entries], rule
        )
    return checks
