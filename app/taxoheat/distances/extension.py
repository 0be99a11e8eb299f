"""Adding sequences to an alignment and its distances. Existing rows and the distances between them do not change."""

from collections.abc import Callable

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size, check_sequence_count
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.overlaps import build_overlap_tiling
from taxoheat.distances.packed import MAX_DENSE_ENTRY_COUNT, PackedDistances
from taxoheat.distances.substitution_models import compute_uncorrected
from taxoheat.distances.tiling.tiles import DistanceBlock
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.sequence.align.multiple_alignment import align_to_existing, can_align
from taxoheat.sequence.min_overlap import MIN_OVERLAP

_MIN_UNMOVED_FRACTION = 0.8
"""A new row is from the same alignment if template alignment leaves this fraction of its residues in their columns."""


def validate_new_sequences(old: AnySequences, new: AnySequences) -> None:
    """Raise `InputError` unless the sequences `new` can be appended to `old`."""
    if new.is_protein != old.is_protein:
        kinds = "DNA or RNA", "protein"
        raise InputError(f"the new sequences are {kinds[new.is_protein]}, and the others {kinds[old.is_protein]}")
    new.validate_single_alphabet()
    if new.has_sets or not (isinstance(old, Alignment) or can_align(old)):
        raise InputError(
            "adding sequences requires one alignable sequence per entry. For genomes or sets of sequences, "
            "open the old and the new files together, and carry on from this project"
        )
    check_sequence_count(len(old) + len(new))


def extend_alignment(alignment: Alignment, new: AnySequences, progress: Progress = ignore_progress) -> Alignment:
    """Return `alignment`, whether loaded or computed, with a row appended for each sequence of `new`."""
    added = align_to_existing(alignment, new.unaligned, progress)
    if isinstance(new, Alignment) and new.residues.shape == added.residues.shape:
        is_unmoved = (new.residues == added.residues) & (new.residues != ord("-"))
        keeps_input_row = is_unmoved.sum(axis=1) >= _MIN_UNMOVED_FRACTION * new.compute_lengths()
        added.residues[keeps_input_row] = new.residues[keeps_input_row]
    residues = np.concatenate([alignment.residues, added.residues])
    return Alignment(
        alignment.ids + new.ids,
        residues,
        np.concatenate([alignment.is_reverse_complement, added.is_reverse_complement]),
    )


def extend_distances(
    distances: Distances,
    alignment: Alignment,
    model: str = "p",
    min_overlap: int = MIN_OVERLAP,
    progress: Progress = ignore_progress,
) -> Distances:
    """Return the distances of all rows of `alignment`, given the `distances` of its first rows under `model`."""
    if isinstance(distances, PackedDistances):
        return distances.with_added_rows(alignment, progress)
    packed = PackedDistances.from_alignment(alignment, model, min_overlap, progress)
    if len(alignment) > MAX_DENSE_ENTRY_COUNT:
        packed.get_neighbour_table(progress)
        return packed
    values = _extend_matrix(distances.to_dense(), len(alignment), packed.get_block, progress)
    return DistanceMatrix(alignment.ids, values, is_valid=True)


def extend_pairwise(
    matrix: DistanceMatrix, sequences: Sequences, progress: Progress = ignore_progress
) -> DistanceMatrix:
    """Return the p-distances of all `sequences`, given the `matrix` of the first ones from pairwise alignments."""
    tile = build_overlap_tiling(sequences, MIN_OVERLAP, progress, compute_uncorrected).compute_tile

    def compute_block(rows: Indices, columns: Indices) -> DistanceBlock:
        return tile(range(rows[0], rows[-1] + 1), range(len(columns)))[0]

    values = _extend_matrix(matrix, len(sequences), compute_block, progress)
    # Where unrelated sequences are at +inf, a new sequence inherits the +inf distances of its nearest neighbour.
    for row in range(len(matrix), len(sequences)):
        lower_row = values[row, :row]
        if not np.isnan(lower_row).all():
            far_entries = np.flatnonzero(np.isnan(lower_row) & np.isinf(values[np.nanargmin(lower_row), :row]))
            values[row, far_entries] = values[far_entries, row] = np.inf
    return DistanceMatrix(sequences.ids, values, is_valid=True)


def _extend_matrix(
    matrix: DistanceMatrix,
    entry_count: int,
    compute_block: Callable[[Indices, Indices], DistanceBlock],
    progress: Progress,
) -> DistanceArray:
    """Return values of shape (entry_count, entry_count). Only cells below the diagonal of `compute_block` are read."""
    check_matrix_size(entry_count)
    old_count, values = len(matrix), np.empty((entry_count, entry_count), np.float32)

    def copy_rows(start: int, stop: int) -> None:
        values[start:stop, :old_count] = matrix.values[start:stop]

    def measure_rows(start: int, stop: int) -> None:
        top, bottom = old_count + start, old_count + stop
        band = compute_block(np.arange(top, bottom), np.arange(bottom))
        square = np.tril(band[:, top:], -1)
        band[:, top:] = square + square.T
        values[top:bottom, :bottom], values[:top, top:bottom] = band, band[:, :top].T

    run_parallel_chunks(copy_rows, old_count, "Copying the distances", progress)
    run_parallel_chunks(measure_rows, entry_count - old_count, "Measuring distances", progress, chunk_size=64)
    return values
