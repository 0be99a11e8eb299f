"""Computing distances from sequences.

The measures are imported lazily, so that opening a matrix does not load them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.messages import Notices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.curation.measures import adjust_unrelated_pairs, select_measure_input
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.marker import DEFAULT_MARKER_NAME, LOADED_MEASURE, Marker
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.model.taxonomy import Taxonomy
lazy from taxoheat.distances import extension, measures
lazy from taxoheat.distances.alignment_free import svd
lazy from taxoheat.distances.alignment_free.svd import get_decomposition
lazy from taxoheat.distances.substitution_models import clip_overlap_to_median
lazy from taxoheat.sequence.min_overlap import MIN_OVERLAP


def has_sequences(dataset: Dataset) -> bool:
    return dataset.marker.input_sequences is not None


def require_sequences(dataset: Dataset) -> AnySequences:
    """Return the sequences of the active marker. Raise `InputError` if it has only distances."""
    data = dataset.marker.input_sequences
    if data is None:
        raise InputError("this needs sequences, and the data is a matrix")
    return data


def measure_distances(
    data: AnySequences,
    measure_name: str | None = None,
    settings: Settings | None = None,
    progress: Progress = ignore_progress,
    taxonomy: Taxonomy | None = None,
) -> tuple[DistanceMatrix, Notices]:
    """Return the full matrix by one of `MEASURES`, and notices.

    The default measure is `p`, or `svd` for sequences that cannot be aligned. `taxonomy` only determines whether
    fragments without overlap count as far.
    """
    measure_name, notices = resolve_measure_name(data, measure_name)
    settings = settings or {}
    matrix = measures.compute_distances(measure_name, data, settings, progress)
    notices += describe_method(data, measure_name, settings) + describe_matrix_gaps(matrix, measure_name)
    if adjusted_matrix := adjust_unrelated_pairs(matrix, data, measure_name, settings, taxonomy):
        notice = "The taxa follow the overlaps, as different genes would, so unrelated sequences count as far."
        return adjusted_matrix, (*notices, notice)
    return matrix, notices


def _measure_dense_or_packed(
    data: AnySequences, measure_name: str, settings: Settings, progress: Progress, taxonomy: Taxonomy | None
) -> tuple[Distances, Notices]:
    packed = measures.build_on_demand_distances(measure_name, data, settings, progress)
    if packed is None:
        return measure_distances(data, measure_name, settings, progress, taxonomy)
    unmeasured_entries = np.flatnonzero(packed.get_neighbour_table(progress)[:, 0] < 0)
    return packed, describe_method(data, measure_name, settings) + _describe_unmeasured_entries(
        data.ids, unmeasured_entries
    )


def build_marker(
    data: DistanceMatrix | AnySequences, progress: Progress = ignore_progress, taxonomy: Taxonomy | None = None
) -> tuple[Marker, Notices]:
    """Build a first marker with the default measure. It has an alignment only if the distances were computed
    from one.
    """
    members = np.arange(len(data))
    if isinstance(data, DistanceMatrix):
        return Marker(DEFAULT_MARKER_NAME, members, {LOADED_MEASURE: data}), ()
    measure_name, default_notices = resolve_measure_name(data, None)
    distances, notices = _measure_dense_or_packed(data, measure_name, {}, progress, taxonomy)
    source, _ = measures.MEASURES[measure_name].prepare_input(data, {}, progress)
    alignment = source if isinstance(source, Alignment) else None
    sequences = None if alignment is data else data.unaligned
    identity = "identity" if measure_name == "p" else ""
    marker = Marker(
        DEFAULT_MARKER_NAME, members, {LOADED_MEASURE: distances}, LOADED_MEASURE, alignment, sequences, identity
    )
    return marker, default_notices + notices


def remeasure_marker(
    marker: Marker,
    measure_name: str,
    settings: Settings,
    progress: Progress = ignore_progress,
    taxonomy: Taxonomy | None = None,
) -> tuple[Distances, Notices]:
    """Return the distances between the rows of `marker` by `measure_name`, and notices."""
    data, settings = select_measure_input(marker, measure_name, settings)
    return _measure_dense_or_packed(data, measure_name, settings, progress, taxonomy)


def extend_marker(
    marker: Marker, new_sequences: AnySequences, members: Indices, progress: Progress = ignore_progress
) -> Marker:
    """Return `marker` as loaded, with a row appended for each of `new_sequences`, whose entry indices are `members`."""
    old_sequences, old_distances = marker.input_sequences, marker.measures[LOADED_MEASURE]
    if old_sequences is None:
        raise InputError(f"the marker '{marker.name}' has only distances, so sequences cannot be added to it")
    extension.validate_new_sequences(old_sequences, new_sequences)
    alignment, sequences = None, None
    if marker.alignment is not None:
        alignment = extension.extend_alignment(marker.alignment, new_sequences, progress)
    # An input alignment is the only copy of its sequences, so store them separately if a new row loses residues.
    added_rows = alignment.get_subset(np.arange(len(marker), len(alignment))) if alignment else None
    if marker.sequences or not added_rows or added_rows.unaligned.residues != new_sequences.unaligned.residues:
        sequences = Sequences(
            old_sequences.ids + new_sequences.ids, old_sequences.unaligned.residues + new_sequences.unaligned.residues
        )
    distances: Distances
    if alignment:
        min_overlap = clip_overlap_to_median(marker.sequences) if marker.sequences else MIN_OVERLAP
        distances = extension.extend_distances(old_distances, alignment, "p", min_overlap, progress)
    else:
        assert sequences is not None
        distances = extension.extend_pairwise(old_distances.to_dense(), sequences, progress)
    all_members = np.concatenate([marker.members, members])
    return replace(
        marker,
        members=all_members,
        measures={LOADED_MEASURE: distances},
        measure=LOADED_MEASURE,
        alignment=alignment,
        sequences=sequences,
    )


def resolve_measure_name(data: AnySequences, measure_name: str | None) -> tuple[str, Notices]:
    """Return `measure_name` or the default for `data`, and a notice if the default is a fallback."""
    if measure_name is None:
        measure_name = measures.choose_default_measure(data)
        if measure_name != "p" and not data.has_sets:
            return measure_name, (f"The sequences are too long to align, so the measure is {measure_name}.",)
    return measure_name, ()


def describe_method(data: AnySequences, measure_name: str, settings: Settings) -> Notices:
    """Return notices on how the measure was computed."""
    mode, notices = measures.MEASURES[measure_name].choose_alignment_mode(data, settings), []
    is_requested = settings.get("realign") or settings.get("pairwise")
    if (
        isinstance(data, Alignment)
        and mode in (measures.AlignmentMode.TOGETHER, measures.AlignmentMode.PAIRWISE)
        and not is_requested
    ):
        notices.append("The sequences have one length, but do not line up, so they were taken as not aligned.")
    if mode is measures.AlignmentMode.PAIRWISE and not settings.get("pairwise"):
        notices.append(
            "Many sequences are fragments, or come from different regions, so each pair was aligned on its own and "
            "measured where it overlaps."
        )
    if mode is measures.AlignmentMode.TOGETHER:
        alignment, _ = measures.MEASURES[measure_name].prepare_input(data, settings, ignore_progress)
        assert isinstance(alignment, Alignment)
        if isinstance(data, Sequences):
            notices.append("The sequences were not aligned, so Taxoheat aligned them.")
        for description, rows in (
            ("on the other strand, which were measured as their reverse complements", alignment.is_reverse_complement),
            ("that resemble no others enough to be aligned, which were set aside", alignment.is_unaligned),
        ):
            affected_ids = [data.ids[row] for row in np.flatnonzero(rows)]
            if affected_ids:
                notices.append(f"Sequences {description}: {len(affected_ids):,} ({format_examples(affected_ids)}).")
    if measure_name == "svd":
        decomposition = svd.get_decomposition(data.unaligned, settings.get("word"))
        svd_rank = min(settings.get("rank") or decomposition.default_rank, decomposition.full_rank)
        notices.append(f"The distances are at rank {svd_rank:,} of {decomposition.full_rank:,}.")
    return tuple(notices)


def describe_matrix_gaps(matrix: DistanceMatrix, measure_name: str) -> Notices:
    """Return notices on the unknown and the infinite distances of `matrix`."""
    unknown_counts, far_count = np.zeros(len(matrix), np.intp), 0
    for entry, row in enumerate(matrix.values):
        if not row.max() < np.inf:
            unknown_counts[entry] = np.count_nonzero(np.isnan(row))
            far_count += int(np.count_nonzero(np.isinf(row)))
    return describe_missing_distances(matrix.ids, unknown_counts, far_count // 2, measure_name)


def describe_missing_distances(
    ids: Sequence[str], unknown_counts: Indices, far_pair_count: int, measure_name: str
) -> Notices:
    """Return notices on `unknown_counts`, the number of unknown distances of each entry, and on `far_pair_count`."""
    notices = []
    if unknown_counts.any():
        uses_alignment = measures.MEASURES[measure_name].input_kind in (
            measures.MeasureInput.ALIGNMENT,
            measures.MeasureInput.OVERLAPS,
        )
        cause = "overlap too little" if uses_alignment else "have too few unambiguous words"
        notices.append(f"Pairs of sequences that {cause} to measure: {unknown_counts.sum() // 2:,}.")
    notices += _describe_unmeasured_entries(ids, np.flatnonzero(unknown_counts == max(len(ids) - 1, 1)))
    if far_pair_count:
        notices.append(f"Pairs that differ too much for the model to correct, and count as far: {far_pair_count:,}.")
    return tuple(notices)


def _describe_unmeasured_entries(ids: Sequence[str], unmeasured_entries: Indices) -> Notices:
    """Return a notice on the entries that have no known distance. Raise `InputError` if that is every entry."""
    if len(unmeasured_entries) == len(ids):
        raise InputError("no pair can be measured: the sequences are too short or ambiguous, or overlap too little")
    return (
        (f"Entries with no distance at all: {len(unmeasured_entries):,}, such as '{ids[unmeasured_entries[0]]}'.",)
        if len(unmeasured_entries)
        else ()
    )


def ensure_matrix(
    data: DistanceMatrix | AnySequences, progress: Progress, taxonomy: Taxonomy | None = None
) -> tuple[DistanceMatrix, Notices]:
    return (
        (data, ())
        if isinstance(data, DistanceMatrix)
        else measure_distances(data, progress=progress, taxonomy=taxonomy)
    )


def compute_svd_coordinates(
    sequences: Sequences, svd_rank: int | None, progress: Progress = ignore_progress, kmer_length: int | None = None
) -> NDArray[np.float64]:
    """Return the entries' SVD coordinates as a read-only array of shape (entries, svd_rank).

    If `svd_rank` is None or exceeds the full rank, the full rank is used.
    """
    if svd_rank is not None and svd_rank < 1:
        raise InputError(f"the SVD rank must be 1 or more, got {svd_rank}")
    return get_decomposition(sequences, kmer_length, progress).points[:, :svd_rank]
