"""The best local alignment of two DNA sequences (Smith & Waterman 1981, with Gotoh's affine gaps).

The sequence checks use it to confirm a candidate, because a multiple alignment forces even unrelated sequences into its
columns.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.sequence.align.affine import AlignmentScores, align_segment

MAX_CELL_COUNT = 50_000_000
"""The maximum product of two sequence lengths that callers should align."""
GAP_OPEN = 5
GAP_EXTEND = 1
_AMBIGUOUS_STATE = 4
_PAIR_SCORES = np.pad(2 * np.eye(4, dtype=np.int32) - 1, (0, 1))


class LocalAlignment(NamedTuple):
    """A match scores 1 and a mismatch -1. `first` and `second` are the positions of the paired bases, in order."""

    score: int
    first: Indices
    second: Indices


def align_locally(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> LocalAlignment:
    """Return the best local alignment of `first` and `second`, which are arrays of states."""
    row, query = np.minimum(first, _AMBIGUOUS_STATE), np.minimum(second, _AMBIGUOUS_STATE)
    no_profile = np.zeros((len(row), len(_PAIR_SCORES)), np.int32)
    scores = AlignmentScores(_PAIR_SCORES, no_profile, no_profile, GAP_OPEN - GAP_EXTEND, GAP_EXTEND)
    partners = np.full(len(query), -1, np.int32)
    score = align_segment(query, row, np.arange(len(row), dtype=np.int32), scores, True, True, True, partners)
    paired = np.flatnonzero(partners >= 0)
    return LocalAlignment(score, partners[paired].astype(np.intp), paired)
