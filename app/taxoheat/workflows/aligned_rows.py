"""Alignments of selected entries' sequences in the active marker."""

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dataset import Dataset
from taxoheat.model.marker import Marker
from taxoheat.model.sequences import Alignment
from taxoheat.sequence.align import multiple_alignment


def can_align_marker(marker: Marker) -> bool:
    return marker.alignment is not None or (
        marker.sequences is not None and multiple_alignment.can_align(marker.sequences)
    )


def check_alignable(marker: Marker) -> None:
    """Raise `InputError` unless `marker` has an alignment or sequences that can be aligned."""
    if marker.input_sequences is None:
        raise InputError(f"this needs sequences, but the marker '{marker.name}' has only distances")
    if not can_align_marker(marker):
        max_length = multiple_alignment.MAX_SEED_LENGTH
        raise InputError(f"this needs an alignment, or one sequence per entry of at most {max_length:,} residues")


def get_marker_mask(dataset: Dataset) -> Mask:
    """Return a mask of shape (entries,) that is true for the entries with a row in the active marker."""
    return dataset.get_marker_rows(dataset.marker) >= 0


def filter_marker_members(dataset: Dataset, entries: Indices) -> Indices:
    """Return the `entries` that are in the active marker. Raise `InputError` if there is none."""
    members = entries[get_marker_mask(dataset)[entries]]
    if not len(members):
        raise InputError(f"none of these entries is in the marker {dataset.marker.name}")
    return members


def align_entries(dataset: Dataset, entries: Indices, progress: Progress = ignore_progress) -> Alignment:
    """Return the rows of the active marker's alignment for `entries`, or align their sequences if it has none.

    All `entries` must be in the marker.
    """
    marker = dataset.marker
    check_alignable(marker)
    rows = dataset.get_marker_rows(marker)[entries]
    if marker.alignment is not None:
        return marker.alignment.get_subset(rows)
    assert marker.sequences is not None
    sequences = marker.sequences.get_subset(rows)
    if len(sequences) == 1:
        return Alignment(sequences.ids, np.frombuffer(sequences.residues[0], np.uint8)[None])
    return multiple_alignment.ensure_aligned(sequences, progress)
