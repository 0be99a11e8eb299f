"""The rows of an alignment as templates for new sequences: sketches to select a row, and the scores of the columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from scoring_matrices import ScoringMatrix

from taxoheat.core.arrays import ByteArray, Int32Array
from taxoheat.core.parallel import compile_kernel, count_set_bits
from taxoheat.model.sequences import Alignment
from taxoheat.sequence.align.affine import GAP_STATE, AlignmentScores
from taxoheat.sequence.align.chains import SEED_KMER_LENGTH
from taxoheat.sequence.kmers import INVALID_KMER, compute_kmer_codes
from taxoheat.sequence.sites.variability import count_column_states

type Sketches = NDArray[np.uint64]
"""Of shape (sequences, machine words): a hashed bit for each k-mer of a sequence. Long sequences are sampled."""

SCORE_SCALE = 16  # scores are integers, in sixteenths of those of the substitution matrix
_MATCH, _MISMATCH = 5, -4
_GAP_COSTS = frozendict({False: (16, 2), True: (11, 1)})  # (opening, extension), keyed by `is_protein`
_ROW_WEIGHT = 0.6
"""The weight of the template's own residue. The column's residues have the remaining weight."""
_DIVERGENT_IDENTITY = 0.6
"""Below this mean identity of two rows, the alignment counts as divergent."""
_PROFILE_ROW_COUNT = 1000
_SKETCH_BITS = 4096
_SKETCH_KMER_COUNT = 600
_CLOSE_KMER_FRACTION = 0.5  # the fraction of k-mers that DNA sequences of about 92% identity share
_SKETCH_BATCH_SIZE = 64


@dataclass(frozen=True, eq=False)
class AlignmentTemplates:
    residues: NDArray[np.uint8]  # (rows, columns), as in an `Alignment`
    state_table: ByteArray  # for each byte value; a gap is `GAP_STATE` and an ambiguity `UNKNOWN_STATE`
    is_protein: bool
    is_divergent: bool  # whether the rows differ so much that a true relative may resemble none of them
    scores: AlignmentScores
    consensus: ByteArray  # (columns,), used beyond the ends of a template
    is_insertable: NDArray[np.bool_]  # (columns,), whether an inserted residue may go there
    median_length: int  # the median number of residues in a row

    @cached_property
    def sketches(self) -> Sketches:
        return self.compute_sketches([self.encode_states(row.tobytes().replace(b"-", b"")) for row in self.residues])

    def with_rows(self, residues: NDArray[np.uint8]) -> AlignmentTemplates:
        """Return a copy with the rows `residues`, and the same columns and scores."""
        return replace(self, residues=residues)

    def select_representatives(self) -> NDArray[np.bool_]:
        """Return the mask of the rows that are not closely related to an earlier representative."""
        shared_counts = count_shared_kmers(self.sketches, self.sketches)
        is_close = shared_counts >= _CLOSE_KMER_FRACTION * np.maximum.outer(
            shared_counts.diagonal(), shared_counts.diagonal()
        )
        is_representative = np.ones(len(shared_counts), bool)
        for row in range(len(is_representative)):
            if is_representative[row]:
                is_representative[row + 1 :] &= ~is_close[row, row + 1 :]
        return is_representative

    def encode_states(self, residues: bytes) -> ByteArray:
        return np.frombuffer(bytearray(residues.translate(self.state_table.data)), np.uint8)

    def encode_kmers(self, states: ByteArray) -> Int32Array:
        return compute_kmer_codes(states, len(self.scores.pair) - 1, SEED_KMER_LENGTH[self.is_protein]).astype(np.int32)

    def compute_sketches(self, strands: list[ByteArray]) -> Sketches:
        sketches = np.zeros((len(strands), _SKETCH_BITS // 64), np.uint64)
        for states, sketch in zip(strands, sketches, strict=True):
            _set_kmer_bits(self.encode_kmers(states), 1 + self.median_length // _SKETCH_KMER_COUNT, sketch)
        return sketches


def build_templates(alignment: Alignment) -> AlignmentTemplates:
    """Return the rows of `alignment` as templates. The column scores come from a sample of the rows."""
    alphabet_size = len(alignment.alphabet)
    state_table = alignment.state_table.copy()
    state_table[ord("-")] = GAP_STATE
    sample = state_table[alignment.residues[:: 1 + len(alignment) // _PROFILE_ROW_COUNT]]
    present = sample != GAP_STATE
    spanned = np.logical_or.accumulate(present, axis=1) & np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    occupancy = present.sum(axis=0) / np.maximum(spanned.sum(axis=0), 1)
    counts = count_column_states(sample, alphabet_size).T
    substitution = _build_substitution_matrix(alignment)
    # A pseudocount of one average residue is added, so that a sparse column has little weight.
    expected = (counts @ substitution[:alphabet_size] + substitution[alphabet_size]) / (
        counts.sum(axis=1, keepdims=True) + 1
    )
    gap_open, gap_extend = _GAP_COSTS[alignment.is_protein]
    inserted = (
        1 / SCORE_SCALE - gap_extend + (1 - _ROW_WEIGHT) * occupancy[:, None] * np.maximum(expected + gap_extend, 0.5)
    )
    parts = _ROW_WEIGHT * substitution, (1 - _ROW_WEIGHT) * expected, inserted
    pair, column, inserted = (np.ascontiguousarray(np.rint(SCORE_SCALE * part), np.int32) for part in parts)
    scores = AlignmentScores(pair, column, inserted, SCORE_SCALE * gap_open, SCORE_SCALE * gap_extend)
    consensus = np.where(occupancy >= 0.5, counts.argmax(axis=1), GAP_STATE).astype(np.uint8)
    length = int(np.median(present.sum(axis=1)))
    identity = np.square(counts).sum() / max(1, np.square(counts.sum(axis=1)).sum())
    flags = alignment.is_protein, bool(identity < _DIVERGENT_IDENTITY)
    return AlignmentTemplates(alignment.residues, state_table, *flags, scores, consensus, present.any(axis=0), length)


def _build_substitution_matrix(alignment: Alignment) -> NDArray[np.float64]:
    """Return scores of shape (states + 1, states + 1). The last state is an ambiguity, which always scores -1."""
    if alignment.is_protein:
        scores = np.asarray(ScoringMatrix.from_name("BLOSUM62").shuffle("".join(alignment.alphabet)))
    else:
        scores = np.where(np.eye(4, dtype=bool), _MATCH, _MISMATCH)
    return np.pad(scores.astype(float), (0, 1), constant_values=-1)


@compile_kernel
def _set_kmer_bits(kmers: Int32Array, stride: int, sketch: Sketches) -> None:
    """Set the bits in `sketch` of one in `stride` of `kmers`."""
    span = np.uint64(stride * _SKETCH_BITS)
    for kmer in kmers:
        hashed = (np.uint64(kmer + 1) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
        bit = (hashed * span) >> np.uint64(32)
        if kmer != INVALID_KMER and bit < _SKETCH_BITS:
            sketch[bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))


@compile_kernel
def count_shared_kmers(queries: Sketches, targets: Sketches) -> Int32Array:
    """Return how many more bits each pair of sketches shares than expected by chance, as (queries, targets)."""
    shared = np.empty((len(queries), len(targets)), np.int32)
    sizes = np.zeros(len(queries), np.int64)
    for query in range(len(queries)):
        for word in range(queries.shape[1]):
            sizes[query] += np.int64(count_set_bits(queries[query, word]))
    for top in range(0, len(queries), _SKETCH_BATCH_SIZE):
        for target in range(len(targets)):
            size = np.uint64(0)
            for word in range(targets.shape[1]):
                size += count_set_bits(targets[target, word])
            for query in range(top, min(top + _SKETCH_BATCH_SIZE, len(queries))):
                shared_count = np.uint64(0)
                for word in range(queries.shape[1]):
                    shared_count += count_set_bits(queries[query, word] & targets[target, word])
                shared[query, target] = np.int64(shared_count) - sizes[query] * np.int64(size) // _SKETCH_BITS
    return shared
