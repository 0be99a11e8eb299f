"""A survey of unaligned sequences: whether they span the same region of one marker, and which can seed an alignment.

It uses a sample that is drawn by the sequences' checksums, so the result does not depend on their order.
"""

import zlib
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import Sequences
from taxoheat.sequence.align.chains import MIN_REVERSAL_STRENGTH
from taxoheat.sequence.align.pairwise import COVERAGE, REVERSED, SITES, STRENGTH, compare_strands, index_strands
from taxoheat.sequence.min_overlap import MIN_OVERLAP, clip_min_overlap

MAX_SEED_LENGTH = 20_000
"""FAMSA's time and memory are quadratic in the length of a seed."""

_SAMPLE_SIZE = 2000
_MAX_PROBE_COUNT = 200
_MAX_OUTLIER_COUNT = 2  # a group of at most this size counts as outliers, not as a second region
_MIN_COVERAGE = 0.7
"""Two sequences span the same region if their overlap covers this fraction of the shorter one."""
_INITIAL_PROBE_COUNT = 5  # the best is used, because an outlier as the probe would make all others outliers
_MAX_LENGTH_RATIO, _MAX_PROTEIN_LENGTH_RATIO = 1.5, 4
"""The maximum length, as a multiple of the length of a full-length sequence."""
_MAX_AMBIGUOUS_FRACTION = 0.05
"""The maximum fraction of ambiguous residues in a seed, if enough sequences qualify."""
_MAX_WEAK_OVERLAP = 500
"""In an overlap of more sites, a weak chain is more likely a shared primer than homology."""
_MIN_CONSERVED_FRACTION = 0.8
"""In a conserved marker, at least this fraction of the largest group matches one probe."""


@dataclass(frozen=True, eq=False)
class RegionSurvey:
    sample: Indices  # entry indices, in random order
    full_length_entries: Indices  # the sampled entries that span the marker
    median_length: int  # the median length of the full-length entries
    is_reversed: Mask  # (entries,), the sampled entries that are on the opposite strand to their relatives
    off_region_fraction: float
    """The fraction of the sample that lies partly or wholly outside the marker's region."""


class _ProbeGroups(NamedTuple):
    """The result of comparing a sample with probes. The arrays have one item per sequence."""

    group: Indices  # each sequence's group, or -1 if it matched no probe
    is_reversed: Mask  # whether it is on the opposite strand to the majority of its group
    is_staggered: Mask  # whether it and its probe each extend well beyond the other
    max_match_count: int  # the maximum number of sequences that matched one probe


def shuffle_distinct(sequences: Sequences) -> tuple[Indices, Indices]:
    """Return the first entry of each distinct sequence, ordered by checksum, and for every entry its first copy."""

    def compute_order() -> tuple[Indices, Indices]:
        first_entries: dict[bytes, int] = {}
        first_copy = [first_entries.setdefault(sequence, entry) for entry, sequence in enumerate(sequences.residues)]
        distinct = [
            first_entries[sequence]
            for sequence in sorted(first_entries, key=lambda sequence: (zlib.crc32(sequence), sequence))
        ]
        return np.array(distinct, np.intp), np.array(first_copy, np.intp)

    return sequences.get_cached("shuffled", None, compute_order)


def get_region_survey(sequences: Sequences, progress: Progress) -> RegionSurvey:
    """Return the survey of `sequences`, which is cached with them."""
    return sequences.get_cached("region survey", None, partial(_compute_survey, sequences, progress))


def _compute_survey(sequences: Sequences, progress: Progress) -> RegionSurvey:
    distinct, _ = shuffle_distinct(sequences)
    entries = np.array(
        [entry for entry in distinct.tolist() if len(sequences.residues[entry]) <= MAX_SEED_LENGTH][:_SAMPLE_SIZE]
    )
    sample = sequences.get_subset(entries)
    lengths = sample.compute_lengths()
    unambiguous_counts = lengths - sample.count_ambiguities()
    usable = np.flatnonzero(unambiguous_counts)
    if not len(usable):
        return RegionSurvey(usable, usable, 0, np.zeros(len(sequences), bool), 0.0)
    entries, lengths, unambiguous_counts = entries[usable], lengths[usable], unambiguous_counts[usable]
    groups = _group_by_probes(sample.get_subset(usable), unambiguous_counts, progress)
    sizes = np.bincount(groups.group + 1, minlength=2)
    is_main = groups.group == sizes[1:].argmax()
    # Shared k-mers cannot separate distant homologues from unrelated sequences in protein, or in unconserved DNA.
    is_divergent = is_main.mean() > 0.5 and groups.max_match_count < _MIN_CONSERVED_FRACTION * is_main.sum()
    if sequences.is_protein or is_divergent or is_main.sum() == 1:
        is_main[:] = True
    is_other_region = ~is_main & (sizes[groups.group + 1] > _MAX_OUTLIER_COUNT)
    is_staggered = is_main & groups.is_staggered
    off_region_count = np.count_nonzero(is_other_region | is_staggered)
    if sequences.is_protein:
        is_full_length = lengths <= _MAX_PROTEIN_LENGTH_RATIO * _estimate_full_length(lengths)
    else:
        is_full_length = _select_full_length(is_main & ~is_staggered, lengths, unambiguous_counts)
    is_reversed = np.isin(np.arange(len(sequences)), entries[groups.is_reversed])
    return RegionSurvey(
        entries,
        entries[is_full_length],
        int(np.median(lengths[is_full_length])),
        is_reversed,
        off_region_count / len(entries),
    )


def _estimate_full_length(lengths: Indices) -> int:
    """Return the 90th percentile of `lengths`, which ignores outliers that extend beyond the marker."""
    return int(np.quantile(lengths, 0.9, method="lower"))


def _select_full_length(is_candidate: Mask, lengths: Indices, unambiguous_counts: Indices) -> Mask:
    full_length = _estimate_full_length(lengths[is_candidate])
    min_length = max(0.7 * np.median(lengths[is_candidate]), 0.5 * full_length)
    is_full_length = (
        is_candidate & (lengths >= min(min_length, full_length)) & (lengths <= _MAX_LENGTH_RATIO * full_length)
    )
    is_unambiguous = is_full_length & (unambiguous_counts >= (1 - _MAX_AMBIGUOUS_FRACTION) * lengths)
    return is_unambiguous if 2 * is_unambiguous.sum() > is_full_length.sum() else is_full_length


def _group_by_probes(sample: Sequences, lengths: Indices, progress: Progress) -> _ProbeGroups:
    """Compare `sample` with a full-length probe, then with a sequence that matched no earlier probe, and so on.

    A probe's matches form a group. Two groups merge if a sequence spans the same region as the probes of both.
    """
    strands, count = index_strands(sample, progress), len(sample)
    entries = np.arange(count)
    group, is_reversed, is_staggered = np.full(count, -1), np.zeros(count, bool), np.zeros(count, bool)
    min_overlap = clip_min_overlap(MIN_OVERLAP, int(np.median(lengths)))
    max_match_count = 0
    # A much longer sequence may contain two unrelated regions, so it is never a probe and links no groups.
    has_normal_length = lengths <= _MAX_LENGTH_RATIO * _estimate_full_length(lengths)
    probe_queue = np.argsort(np.abs(lengths - _estimate_full_length(lengths)), kind="stable")
    probe_queue = probe_queue[has_normal_length[probe_queue]]
    coverages = compare_strands(strands, entries, probe_queue[:_INITIAL_PROBE_COUNT], False)[COVERAGE]
    best = np.count_nonzero(coverages >= _MIN_COVERAGE, axis=0).argmax()
    probe_queue[[0, best]] = probe_queue[[best, 0]]
    for _ in range(_MAX_PROBE_COUNT):
        probe_queue = probe_queue[group[probe_queue] < 0]
        if not len(probe_queue):
            break
        progress("Comparing the sequences", 1 - len(probe_queue) / count)
        probe = probe_queue[0]
        comparison = compare_strands(strands, entries, probe_queue[:1], False)[..., 0]
        is_opposite = comparison[REVERSED] > 0
        allows_weak_chain = ~is_opposite & (comparison[SITES] <= _MAX_WEAK_OVERLAP)
        is_match = (comparison[SITES] >= min_overlap) & (
            allows_weak_chain | (comparison[STRENGTH] >= MIN_REVERSAL_STRENGTH)
        )
        is_match[probe] = True
        is_contained = is_match & (comparison[COVERAGE] >= _MIN_COVERAGE)
        links = is_contained & has_normal_length & ~is_staggered & (group >= 0)
        for linked in np.unique(group[links]):
            members = group == linked
            is_reversed[members] ^= (is_reversed != is_opposite)[links & members].mean() > 0.5
            group[members] = probe
        is_new = is_match & (group < 0)
        group[is_new], is_reversed[is_new] = probe, is_opposite[is_new]
        is_staggered |= is_new & ~is_contained & (entries != probe)
        max_match_count = max(max_match_count, int(is_match.sum()))
    for group_id in np.unique(group):
        is_reversed[group == group_id] ^= is_reversed[group == group_id].mean() > 0.5
    return _ProbeGroups(group, is_reversed, is_staggered, max_match_count)
