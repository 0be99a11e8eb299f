"""Alignment of a sequence to one row of an alignment, with affine gap costs (Gotoh 1982). The columns are not changed.

Where the row has a residue, the sequence may match it or delete it. Where the row has a gap, the column is skipped at
no cost, or takes a residue that the sequence inserts. An inserted residue with no such column is dropped.
A plain sequence is a row without gaps.
"""

from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import ByteArray, Int32Array
from taxoheat.core.parallel import compile_kernel

GAP_STATE = 254
"""The state of a row where it has no residue. An ambiguous residue has the state after the last definite one."""
MAX_TRACEBACK_CELLS = 100_000_000
"""A cell takes one byte. A segment that needs a larger table is left unaligned."""

_MIN_SCORE = -(1 << 29)
_DELETED, _INSERTED, _EXTENDS_DELETION, _EXTENDS_INSERTION, _PLACED, _START = 1, 2, 4, 8, 16, 32  # traceback flags


class AlignmentScores(NamedTuple):
    """A match scores `pair` plus `column`. A gap of n residues costs `gap_open` + n × `gap_extend`."""

    pair: Int32Array  # (states, states) scores of the row's residue against the sequence's residue
    column: Int32Array  # (columns, states) scores against the other rows' residues in the column
    inserted: Int32Array  # (columns, states) scores that replace `pair` and `column` where the row has a gap
    gap_open: int
    gap_extend: int


@compile_kernel
def align_segment(
    query: ByteArray,
    row: ByteArray,
    columns: Int32Array,
    scores: AlignmentScores,
    free_start: bool,
    free_end: bool | np.bool_,
    is_local: bool | np.bool_,
    query_columns: Int32Array,
) -> int:
    """Write the column of each residue of `query` to `query_columns`, and return the score.

    Only `columns` of `row` are used. With `free_start` or `free_end`, either sequence may overhang that end at no cost.
    With `is_local`, which requires `free_start` and `free_end`, both may (Smith & Waterman 1981).
    """
    height, width = len(query) + 1, len(columns) + 1
    if height * width > MAX_TRACEBACK_CELLS:
        return 0
    opening, extension = scores.gap_open, scores.gap_extend
    floor = 0 if is_local else _MIN_SCORE
    max_opening = opening - is_local  # on a tie, a local alignment opens a gap and the others extend one
    trace = np.empty((width, height), np.uint8)
    best, deletion_scores, gap_scores = (
        np.empty(height, np.int64),
        np.empty(height, np.int64),
        np.empty(height, np.int64),
    )
    for i in range(height):
        deletion_scores[i] = _MIN_SCORE
        gap_scores[i] = _MIN_SCORE if free_start or i == 0 else -opening - i * extension
        best[i] = 0 if free_start or i == 0 else gap_scores[i]
    max_score, max_i, max_j = best[-1], height - 1, 0
    for j in range(1, width):
        column, flags = columns[j - 1], trace[j]
        if row[column] == GAP_STATE:
            insertion_scores = scores.inserted[column]
            for i in range(height - 1, 0, -1):
                opened = best[i - 1] - opening
                flag = _EXTENDS_INSERTION if gap_scores[i - 1] >= opened else 0
                filled = max(gap_scores[i - 1], opened) + insertion_scores[query[i - 1]]
                flag |= _PLACED if filled > gap_scores[i] else 0
                gap_scores[i] = max(gap_scores[i], filled)
                flags[i] = flag | (_INSERTED if gap_scores[i] > best[i] else 0)
                best[i] = max(best[i], gap_scores[i])
        else:
            pair, column_scores = scores.pair[row[column]], scores.column[column]
            diagonal, insertion = best[0], _MIN_SCORE
            deletion_scores[0] = max(deletion_scores[0], best[0] - opening) - extension
            above = best[0] = 0 if free_start else deletion_scores[0]
            for k in range(np.uintp(1), np.uintp(height)):  # unsigned, which avoids the check for a negative index
                residue = query[k - np.uintp(1)]
                matched = diagonal + pair[residue] + column_scores[residue]
                diagonal, deletion = best[k], deletion_scores[k]
                flag = _EXTENDS_DELETION * (deletion >= diagonal - max_opening)
                deletion = max(deletion, diagonal - opening) - extension
                flag |= _DELETED * (deletion > matched)
                ungapped_score = max(matched, deletion, floor)
                flag |= _EXTENDS_INSERTION * (insertion >= above - max_opening)
                insertion = max(insertion, above - opening) - extension
                flags[k] = flag | _INSERTED * (insertion > ungapped_score)
                best[k], deletion_scores[k], gap_scores[k] = max(ungapped_score, insertion), deletion, insertion
                above = ungapped_score  # an insertion is extended more cheaply than it is opened again
        for i in range(height if is_local else 0):
            flags[i] |= _START * (best[i] == 0)
        for i in range(height if is_local else 0):
            if best[i] > max_score:
                max_score, max_i, max_j = best[i], i, j
        if best[-1] > max_score or not free_end:
            max_score, max_i, max_j = best[-1], height - 1, j
    for i in range(height if free_end else 0):
        if best[i] > max_score:
            max_score, max_i, max_j = best[i], i, width - 1
    i, j, state = max_i, max_j, 0
    while i > 0 and j > 0 and not trace[j, i] & _START:
        flag, column = trace[j, i], columns[j - 1]
        if state == 0:
            state = _INSERTED if flag & _INSERTED else flag & _DELETED
        if row[column] == GAP_STATE and not (state == _INSERTED and flag & _PLACED):
            j -= 1
        elif state == _DELETED:
            j, state = j - 1, _DELETED if flag & _EXTENDS_DELETION else 0
        else:
            i -= 1
            if state == 0 or row[column] == GAP_STATE:
                query_columns[i], j = column, j - 1
            if not flag & _EXTENDS_INSERTION:
                state = 0
    return max_score
