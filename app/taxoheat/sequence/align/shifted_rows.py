"""Detection of sequences that have equal length, and so look like an alignment, but are not aligned."""

from functools import partial

import numpy as np

from taxoheat.core.progress import Progress
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment
from taxoheat.sequence.align.pairwise import compare_strands, compute_mismatch_fractions, index_strands

_SHIFT_PROBE_COUNT = 8
_ROW_BATCH_SIZE = 4096
_MIN_SHIFT_OVERLAP = 50  # the minimum number of sites for a pairwise overlap to override the columns
_MAX_DISTANCE_EXCESS = 0.25
"""The maximum of a pair's p-distance in the alignment minus its p-distance in the pairwise overlap."""


def has_shifted_rows(alignment: Alignment, progress: Progress) -> bool:
    """Return whether the gapless rows of `alignment` have equal length but are not aligned, as trimmed reads are."""
    if any(ord("-") in row for row in alignment.residues):
        return False
    return alignment.get_cached("shifted rows", None, partial(_detect_shifted_rows, alignment, progress))


def _detect_shifted_rows(alignment: Alignment, progress: Progress) -> bool:
    count = len(alignment)
    for probe in range(0, count, -(-count // _SHIFT_PROBE_COUNT)):
        probe_states = alignment.state_table[alignment.residues[probe]]
        for start in range(0, count, _ROW_BATCH_SIZE):
            progress("Comparing the sequences", probe / count)
            states = alignment.state_table[alignment.residues[start : start + _ROW_BATCH_SIZE]]
            both_valid = (states != UNKNOWN_STATE) & (probe_states != UNKNOWN_STATE)
            column_distances = (both_valid & (states != probe_states)).sum(axis=1) / np.maximum(
                both_valid.sum(axis=1), 1
            )
            candidates = np.flatnonzero(column_distances > _MAX_DISTANCE_EXCESS)
            strands = index_strands(alignment.get_subset(np.append(probe, start + candidates)).unaligned, progress)
            comparison = compare_strands(strands, np.arange(1, len(candidates) + 1), np.array([0]), False)[..., 0]
            overlap_distances, _ = compute_mismatch_fractions(comparison, _MIN_SHIFT_OVERLAP)
            if (column_distances[candidates] - overlap_distances > _MAX_DISTANCE_EXCESS).any():
                return True
    return False
