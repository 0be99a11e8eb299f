"""Distances between genomes, with the fraction of each genome on which they are based."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix


@dataclass(frozen=True, eq=False)
class GenomeDistanceMatrix(DistanceMatrix):
    """`aligned_fractions[i, j]` is the fraction of genome `i` that aligns to genome `j`, or NaN if it is unknown."""

    aligned_fractions: NDArray[np.float32] = field(kw_only=True)

    def __post_init__(self, is_valid: bool) -> None:
        super().__post_init__(is_valid)
        if self.aligned_fractions.shape != self.values.shape:
            raise InputError(
                f"aligned_fractions must have shape {self.values.shape}, got {self.aligned_fractions.shape}"
            )

    def to_dense(self, entries: Indices | None = None, progress: Progress = ignore_progress) -> DistanceMatrix:
        matrix = super().to_dense(entries, progress)
        if entries is None or matrix is self:
            return self
        fractions = self.aligned_fractions[np.ix_(entries, entries)]
        return GenomeDistanceMatrix(matrix.ids, matrix.values, is_valid=True, aligned_fractions=fractions)
