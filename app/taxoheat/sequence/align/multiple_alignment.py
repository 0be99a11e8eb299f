"""Multiple alignment in time and memory that are linear in the number of sequences.

FAMSA aligns some seeds, which fixes the columns. The other sequences are aligned to them in rounds. Those of the early
rounds become templates too, so that close relatives mostly share a template and have their gaps in the same columns. Of
closely related DNA seeds, all but one are realigned, because FAMSA misplaces the short gaps between them.
"""

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_memory
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.sequences import Alignment, AnySequences, Sequences, reverse_complement
from taxoheat.sequence.align.seeds import align_seeds, choose_seed_count
from taxoheat.sequence.align.template_alignment import AlignedRows, align_to_templates
from taxoheat.sequence.align.templates import AlignmentTemplates, build_templates
from taxoheat.sequence.regions import MAX_SEED_LENGTH, get_region_survey, shuffle_distinct

_MAX_TEMPLATE_COUNT = 4096


def can_align(sequences: Sequences) -> bool:
    """Return whether `sequences` can be aligned. A minority may be overlong: only their marker region is aligned."""
    alignable_count = sum(len(sequence) <= MAX_SEED_LENGTH for sequence in sequences.residues)
    return not sequences.has_sets and 2 * alignable_count > len(sequences)


def validate_alignable(sequences: Sequences) -> None:
    if not can_align(sequences):
        raise InputError(
            f"only single sequences of up to {MAX_SEED_LENGTH:,} residues are aligned. "
            "Give an alignment, or choose a measure that needs none, such as svd"
        )


def ensure_aligned(
    data: AnySequences, progress: Progress = ignore_progress, is_single_marker: bool = False
) -> Alignment:
    """Return `data` if it is an alignment, otherwise align it. The result is cached with the sequences.

    With `is_single_marker`, only full-length sequences of the main marker are seeds, so unrelated ones stay unaligned.
    """
    if isinstance(data, Alignment):
        return data
    return data.get_cached(
        f"alignment {is_single_marker}", None, lambda: _compute_alignment(data, is_single_marker, progress)
    )


def align_to_existing(alignment: Alignment, sequences: Sequences, progress: Progress = ignore_progress) -> Alignment:
    """Return the rows of `sequences` in the columns of `alignment`, whether that was loaded or computed."""
    added = _create_empty_alignment(sequences, alignment.residues.shape[1])
    _align_into(added, build_templates(alignment), sequences, np.arange(len(sequences)), progress)
    return added


def _create_empty_alignment(sequences: Sequences, column_count: int) -> Alignment:
    count = len(sequences)
    # The factor 2 covers the bit planes.
    check_memory(2 * count * column_count, f"{count:,} aligned sequences need")
    rows = np.full((count, column_count), ord("-"), np.uint8)
    return Alignment(sequences.ids, rows, is_reverse_complement=np.zeros(count, bool))


def _align_into(
    alignment: Alignment, templates: AlignmentTemplates, sequences: Sequences, entries: Indices, progress: Progress
) -> None:
    def store_rows(span: slice, aligned_rows: AlignedRows) -> None:
        alignment.residues[entries[span]] = aligned_rows.rows
        alignment.is_reverse_complement[entries[span]] = aligned_rows.is_reverse_complement

    align_to_templates(
        templates, [sequences.residues[entry] for entry in entries.tolist()], store_rows, "Aligning", progress
    )


def _compute_alignment(sequences: Sequences, is_single_marker: bool, progress: Progress) -> Alignment:
    validate_alignable(sequences)
    survey = get_region_survey(sequences, progress)
    if not len(survey.full_length_entries):
        raise InputError(f"none of the {len(sequences):,} sequences has an unambiguous residue")
    candidates = survey.full_length_entries if is_single_marker else survey.sample
    seeds = candidates[: choose_seed_count(survey.median_length, len(sequences))]
    is_reversed = survey.is_reversed[seeds]
    seed_sequences = [sequences.residues[entry] for entry in seeds]
    oriented = [
        reverse_complement(sequence) if reverse else sequence
        for sequence, reverse in zip(seed_sequences, is_reversed, strict=True)
    ]
    rows = align_seeds(oriented, sequences, progress)
    alignment = _create_empty_alignment(sequences, rows.shape[1])
    alignment.residues[seeds], alignment.is_reverse_complement[seeds] = rows, is_reversed
    templates = build_templates(alignment.get_subset(seeds))
    if is_single_marker and not sequences.is_protein:
        seeds = seeds[templates.select_representatives()]
    distinct, first_copy = shuffle_distinct(sequences)
    _align_in_rounds(alignment, templates, sequences, seeds, distinct[~np.isin(distinct, seeds)], progress)
    for entry in np.flatnonzero(first_copy != np.arange(len(sequences))):
        alignment.residues[entry] = alignment.residues[first_copy[entry]]
    alignment.is_reverse_complement[:] = alignment.is_reverse_complement[first_copy]
    return alignment


def _align_in_rounds(
    alignment: Alignment,
    templates: AlignmentTemplates,
    sequences: Sequences,
    seeds: Indices,
    others: Indices,
    progress: Progress,
) -> None:
    """Align `others` in rounds.

    Only full-length sequences become templates; early failures are retried in the last round.
    """
    lengths = np.array([len(sequences.residues[entry]) for entry in others.tolist()])
    is_full_length = (lengths >= 0.7 * templates.median_length) & (lengths <= 2 * templates.median_length)
    pending, template_entries = others[is_full_length][: _MAX_TEMPLATE_COUNT - len(seeds)], seeds

    def align_round(entries: Indices) -> None:
        def report_progress(step: str, fraction: float) -> None:
            progress(step, (len(template_entries) - len(seeds) + fraction * len(entries)) / len(others))

        _align_into(
            alignment, templates.with_rows(alignment.residues[template_entries]), sequences, entries, report_progress
        )

    while len(pending):
        entries, pending = np.split(pending, [len(template_entries)])
        align_round(entries)
        template_entries = np.concatenate([template_entries, entries[~alignment.get_subset(entries).is_unaligned]])
    remaining = others[~np.isin(others, template_entries)]
    if len(remaining):
        align_round(remaining)
