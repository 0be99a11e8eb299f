"""The interface of a clustering method: its input, settings and result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.spatial.distance import cdist

from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Setting, Settings
from taxoheat.model.dataset import Dataset
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.distances import FAR_FACTOR
from taxoheat.statistics.submatrix import Submatrix, build_size_error, build_submatrix


def compute_euclidean_matrix(points: Float64Array, progress: Progress = ignore_progress) -> Submatrix:
    try:
        check_matrix_size(len(points))
    except InputError as error:
        raise build_size_error("Clustering", len(points)) from error
    values = np.empty((len(points), len(points)), np.float32)
    for start in range(0, len(points), 128):
        progress("Measuring distances", start / len(points))
        block = cdist(points[start : start + 128], points[start:])
        values[start : start + 128, start:], values[start:, start : start + 128] = block, block.T
    return Submatrix(values, np.arange(len(points)), FAR_FACTOR * float(values.max()) or 1.0)


@dataclass(frozen=True, eq=False)
class ClusteringInput:
    """The entries to cluster, in ascending order. A method reads their `distances`, `points` or sequences.

    `cache` stores small, expensive results for the next run on the same entries.
    """

    dataset: Dataset
    entries: Indices
    get_points: Callable[[], Float64Array]
    uses_points: bool = False  # `distances` are Euclidean between `points`, instead of the dataset's
    progress: Progress = ignore_progress
    cache: dict[str, Any] = field(default_factory=dict)
    local_subspaces: Callable[..., DistanceArray] | None = None  # returns 1 − LSA's affinity for a `ClusteringInput`

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def points(self) -> Float64Array:
        if "points" not in self.cache:
            self.cache["points"] = np.asarray(self.get_points(), np.float64)
        return self.cache["points"]

    @cached_property
    def distances(self) -> Submatrix:
        if self.uses_points:
            return compute_euclidean_matrix(self.points, self.progress)
        return build_submatrix(self.dataset.distances, self.entries, self.progress)


class Partition(NamedTuple):
    """A label for each index of a `ClusteringInput`. A hierarchical method also returns the dendrogram that it cut."""

    labels: Indices
    threshold: float | None = None
    tree: Dendrogram | None = None


@dataclass(frozen=True)
class ClusteringMethod:
    """A method and its settings. If it declares both `COUNT` and `THRESHOLD`, exactly one of them is set in a run."""

    title: str
    summary: str
    run: Callable[[ClusteringInput, Settings], Partition]
    settings: tuple[Setting, ...]
