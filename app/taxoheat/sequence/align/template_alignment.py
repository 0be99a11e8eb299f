"""Alignment of sequences to the fixed columns of an existing alignment. Each sequence is aligned independently.

A sequence's template is the row with which it shares the most k-mers, on either strand. Long runs of identical residues
are anchors, and the segments between them are aligned with affine gap costs.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import ByteArray, Int32Array, Mask
from taxoheat.core.batches import run_batches
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import reverse_complement
from taxoheat.sequence.align.affine import GAP_STATE, AlignmentScores, align_segment
from taxoheat.sequence.align.chains import (
    LENGTH,
    MIN_REVERSAL_STRENGTH,
    QUERY_START,
    SCORE,
    SEED_KMER_LENGTH,
    TARGET_START,
    compute_chance_score,
    find_best_chain,
)
from taxoheat.sequence.align.templates import SCORE_SCALE, AlignmentTemplates, count_shared_kmers

_BATCH_SIZE = 256
_MIN_ANCHOR_LENGTH = frozendict({False: 14, True: 8})
"""The minimum length of a run that is used as an anchor, keyed by `is_protein`."""
_DECISIVE_STRENGTH = 5  # the chain strength at which the other strand is not tried
_ANCHOR_TRIM = 3  # residues removed from each end of an anchor, where a gap may belong
_END_MARGIN = 60
"""The margin in residues by which the free ends of the template and the sequence may differ in length."""
_MIN_SCORE = frozendict({False: 100, True: 50})
"""The minimum score of a sequence without a strong chain, keyed by `is_protein`. Unrelated sequences score less."""


class AlignedRows(NamedTuple):
    rows: NDArray[np.uint8]  # (sequences, columns). The row of a sequence that could not be aligned is all gaps.
    is_reverse_complement: Mask


class _ChainedStrand(NamedTuple):
    """One strand of a sequence, and its best chain of runs against its template."""

    is_reverse_complement: bool
    residues: bytes
    states: ByteArray
    template: ByteArray  # shape (columns,)
    runs: Int32Array  # in ascending order of position
    strength: float  # the chain's score as a multiple of the chance score


def align_to_templates(
    templates: AlignmentTemplates,
    sequences: Sequence[bytes],
    store_rows: Callable[[slice, AlignedRows], None],
    step: str,
    progress: Progress,
) -> None:
    """Align `sequences` to `templates`. Each batch's slice and rows go to `store_rows`, which avoids a full copy."""
    templates.sketches  # noqa: B018 (cached before the threads or workers need it)
    spans = [slice(start, start + _BATCH_SIZE) for start in range(0, len(sequences), _BATCH_SIZE)]
    batches = [sequences[span] for span in spans]
    run_batches(
        partial(_align_batch, templates),
        batches,
        lambda index, aligned: store_rows(spans[index], aligned),
        step,
        progress,
    )


def _align_batch(templates: AlignmentTemplates, sequences: Sequence[bytes]) -> AlignedRows:
    count, alphabet_size = len(sequences), len(templates.scores.pair) - 1
    strands = [*sequences] if templates.is_protein else [*sequences, *map(reverse_complement, sequences)]
    states = [templates.encode_states(residues) for residues in strands]
    shared_counts = count_shared_kmers(templates.compute_sketches(states), templates.sketches)
    nearest, similarities = shared_counts.argmax(axis=1), shared_counts.max(axis=1).tolist()
    kmer_index = np.full(alphabet_size ** SEED_KMER_LENGTH[templates.is_protein] + 1, -1, np.int32)
    aligned = AlignedRows(np.full((count, len(templates.consensus)), ord("-"), np.uint8), np.zeros(count, bool))

    def chain_strand(strand: int) -> _ChainedStrand:
        template = templates.encode_states(templates.residues[nearest[strand]].tobytes())
        target = _pad_with_consensus(template, templates.consensus)
        runs = find_best_chain(
            states[strand], templates.encode_kmers(states[strand]), target, templates.encode_kmers(target), kmer_index
        )
        score = runs[-1, SCORE] if len(runs) else 0
        strength = score / compute_chance_score(len(states[strand]), len(target), alphabet_size)
        return _ChainedStrand(strand >= count, strands[strand], states[strand], template, runs, strength)

    for entry in range(count):
        strand_order = sorted(range(entry, len(strands), count), key=lambda strand: -similarities[strand])
        candidates = [chain_strand(strand_order[0])]
        if candidates[0].strength < _DECISIVE_STRENGTH:
            candidates += map(chain_strand, strand_order[1:])
        query_columns, strand = _align_best_strand(templates, candidates)
        if strand:
            _write_row(np.frombuffer(strand.residues, np.uint8), query_columns, aligned.rows[entry])
            aligned.is_reverse_complement[entry] = strand.is_reverse_complement
    return aligned


def _align_best_strand(
    templates: AlignmentTemplates, strands: list[_ChainedStrand]
) -> tuple[Int32Array, _ChainedStrand | None]:
    """Return each residue's column or -1, and the best of `strands`, or None if the sequence cannot be aligned."""

    def align_strand(strand: _ChainedStrand, anchored: bool = True, free_ends: bool = True) -> tuple[Int32Array, int]:
        runs = strand.runs if anchored else strand.runs[:0]
        min_anchor_length = _MIN_ANCHOR_LENGTH[templates.is_protein]
        return _align_between_anchors(
            strand.states,
            strand.template,
            templates.is_insertable,
            templates.scores,
            runs,
            min_anchor_length,
            free_ends,
        )

    strongest = max(strands, key=lambda strand: strand.strength)
    if strongest.strength >= MIN_REVERSAL_STRENGTH:
        return align_strand(strongest)[0], strongest
    min_score = SCORE_SCALE * _MIN_SCORE[templates.is_protein]
    forward, *others = sorted(strands, key=lambda strand: strand.is_reverse_complement)
    query_columns, score = align_strand(forward, anchored=False)
    for other in others:
        other_columns, other_score = align_strand(other, anchored=False)
        if other_score >= score + min_score:
            return other_columns, other
    if score >= min_score:
        return query_columns, forward
    if templates.is_divergent and templates.median_length / 2 <= len(forward.states) <= 2 * templates.median_length:
        return align_strand(forward, anchored=False, free_ends=False)[0], forward
    return query_columns, None


@compile_kernel
def _pad_with_consensus(template: ByteArray, consensus: ByteArray) -> ByteArray:
    """Fill the terminal gaps of `template` from `consensus`, in place, and return its states without gaps."""
    for column in range(len(template)):
        if template[column] != GAP_STATE:
            break
        template[column] = consensus[column]
    else:
        column = len(template)
    for end_column in range(len(template) - 1, column, -1):
        if template[end_column] != GAP_STATE:
            break
        template[end_column] = consensus[end_column]
    residues, count = np.empty(len(template) + 1, np.uint8), 0
    for state in template:
        residues[count] = state
        count += state != GAP_STATE
    return residues[:count]


@compile_kernel
def _write_row(residues: NDArray[np.uint8], query_columns: Int32Array, row: NDArray[np.uint8]) -> None:
    for position, column in enumerate(query_columns):
        if column >= 0:
            row[column] = residues[position]


@compile_kernel
def _align_between_anchors(
    states: ByteArray,
    template: ByteArray,
    is_insertable: Mask,
    scores: AlignmentScores,
    runs: Int32Array,
    min_anchor_length: int,
    free_ends: bool,
) -> tuple[Int32Array, int]:
    """Return each residue's column or -1, and the score of the segments outside the anchors."""
    ambiguous = len(scores.pair) - 1
    query, row = np.empty_like(states), np.empty_like(template)
    for position in range(len(states)):
        query[position] = min(states[position], ambiguous)
    columns = np.empty(len(row) + 1, np.int32)  # the columns that can take a residue
    index_of = np.empty(len(row) + 1, np.int32)  # the index in `columns` of each template residue
    width = length = 0
    for column in range(len(row)):
        occupied = template[column] != GAP_STATE
        row[column] = min(template[column], ambiguous) if occupied else GAP_STATE
        columns[width], index_of[length] = column, width
        width += occupied | is_insertable[column]
        length += occupied
    index_of[length] = width
    query_columns = np.full(len(query), -1, np.int32)
    query_index = target_index = left = score = 0  # where the segment after the last anchor begins
    anchored, disabled = False, np.bool_(False)  # with a literal argument, numba would compile the callee twice
    for run in runs:
        shift = max(_ANCHOR_TRIM, query_index - run[QUERY_START], target_index - run[TARGET_START])
        size = run[LENGTH] - _ANCHOR_TRIM - shift
        if run[LENGTH] < min_anchor_length or size <= 0:
            continue
        query_start, target_start = run[QUERY_START] + shift, run[TARGET_START] + shift
        if not anchored:
            span = 2 * min(query_start, target_start) + _END_MARGIN
            query_index, left = max(0, query_start - span), index_of[target_start - span] if target_start > span else 0
        segment, between = slice(query_index, query_start), columns[left : index_of[target_start]]
        score += align_segment(
            query[segment], row, between, scores, free_ends and not anchored, disabled, disabled, query_columns[segment]
        )
        for step in range(size):
            query_columns[query_start + step] = columns[index_of[target_start + step]]
        query_index, target_index, anchored = query_start + size, target_start + size, True
        left = index_of[target_index - 1] + 1
    span = 2 * min(len(query) - query_index, length - target_index) + _END_MARGIN if anchored else len(query) + length
    segment, between = (
        slice(query_index, query_index + span),
        columns[left : index_of[min(length, target_index + span)]],
    )
    score += align_segment(
        query[segment], row, between, scores, free_ends and not anchored, free_ends, disabled, query_columns[segment]
    )
    return query_columns, score
