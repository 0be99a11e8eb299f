"""The union of two overlapping matrices of one marker."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.limits import check_matrix_size
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.genome_distances import GenomeDistanceMatrix


def extend_matrix(
    ours: Distances, new_ids: tuple[str, ...], theirs: Distances, their_row_by_id: Mapping[str, int]
) -> DistanceMatrix:
    """Return `ours` with a row from `theirs` for each of `new_ids`. A pair that neither matrix has is NaN."""
    ids = ours.ids + new_ids
    check_matrix_size(len(ids))
    rows = np.flatnonzero([entry_id in their_row_by_id for entry_id in ids])
    their_rows = np.array([their_row_by_id[ids[row]] for row in rows], np.intp)

    def join_arrays(our_array: NDArray[np.float32], their_array: NDArray[np.float32]) -> NDArray[np.float32]:
        joined = np.full((len(ids), len(ids)), np.nan, np.float32)
        joined[np.ix_(rows, rows)] = their_array[np.ix_(their_rows, their_rows)]
        joined[: len(ours), : len(ours)] = our_array
        return joined

    values = join_arrays(ours.to_dense().values, theirs.to_dense().values)
    if not isinstance(ours, GenomeDistanceMatrix):
        return DistanceMatrix(ids, values, is_valid=True)
    if isinstance(theirs, GenomeDistanceMatrix):
        their_fractions = theirs.aligned_fractions
    else:
        their_fractions = np.full((len(theirs), len(theirs)), np.nan, np.float32)
    fractions = join_arrays(ours.aligned_fractions, their_fractions)
    return GenomeDistanceMatrix(ids, values, is_valid=True, aligned_fractions=fractions)
