"""Homology and strand of DNA sequences: findings of the kinds `off-target` and `reversed`.

Shared k-mers decide nearly every entry. The rest are aligned, on both strands, with a typical sequence and with their
nearest neighbours.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask, sample_evenly
from taxoheat.core.progress import Progress
from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding, find_lowest_shared_rank
from taxoheat.model.distances import Distances
from taxoheat.model.evidence.sequences import NoHomology, ReverseStrand
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.sequences import UNKNOWN_STATE, Sequences
from taxoheat.neighbours.nearest import find_neighbours
from taxoheat.sequence.align.local import MAX_CELL_COUNT, align_locally
from taxoheat.sequence.kmers import encode_states
from taxoheat.sequence.strand import summarise_kmers

_CONFIDENT_SIMILARITY = 1.5  # in the units of `_compute_similarity`
_MIN_BASE_COUNT = 100  # a shorter sequence may match nothing although it is on target
_NEIGHBOUR_COUNT = 5
_MAX_SUSPECT_COUNT = 1_000  # above this, sharing k-mers with any sequence is sufficient
_MAX_ATYPICAL_FRACTION = 0.1
"""The maximum fraction of entries that are unlike the typical sequence, in a uniform marker."""


@dataclass(frozen=True, eq=False)
class MarkerHomology:
    """The relation of a marker's sequences to the majority.

    Attributes
    ----------
    is_reversed : (entries,)
    outliers : the entries that do not match the majority, each mapped to another entry that it matches, or to -1
    is_uniform : whether nearly all sequences match one typical sequence; computed only if there are outliers
    """

    is_reversed: Mask
    outliers: dict[int, int]
    is_uniform: bool = False

    @property
    def is_on_target(self) -> Mask:
        mask = np.ones(len(self.is_reversed), bool)
        mask[list(self.outliers)] = False
        return mask


def compute_homology(sequences: Sequences, distances: Distances, progress: Progress) -> MarkerHomology:
    kmer_summary = summarise_kmers(sequences, progress)
    is_reversed = kmer_summary.is_reversed.copy()

    def score_pair(entry: int, other: int, reverse: bool = False) -> float:
        states = encode_states(sequences, entry, is_reversed[entry] != reverse)
        return _compute_similarity(states, encode_states(sequences, other, is_reversed[other]))

    def match_and_orient(entry: int, other: int) -> bool:
        """Return whether `entry` matches `other`, and flip its `is_reversed` if the other strand is clearly better."""
        forward = score_pair(entry, other)
        backward = score_pair(entry, other, reverse=True) if forward < 1 else 0
        if backward >= _CONFIDENT_SIMILARITY and not kmer_summary.is_forward[entry]:
            is_reversed[entry] = not is_reversed[entry]
        return max(forward, backward) >= 1

    def find_first_matches(suspects: Indices, is_candidate: Mask) -> Indices:
        nearest, _ = find_neighbours(distances, suspects, _NEIGHBOUR_COUNT, np.flatnonzero(is_candidate), progress)
        matches = np.full(len(suspects), -1)
        for index, entry in enumerate(suspects.tolist()):
            progress("Comparing unusual sequences", index / len(suspects))
            others = [
                other for other in (kmer_summary.typical_entry, *nearest[index].tolist()) if other not in (entry, -1)
            ]
            matches[index] = next((other for other in others if match_and_orient(entry, other)), -1)
        return matches

    is_accepted = kmer_summary.is_core.copy()
    if np.count_nonzero(~is_accepted) > _MAX_SUSPECT_COUNT:
        is_accepted |= kmer_summary.is_related
    is_accepted[kmer_summary.typical_entry] = True
    suspects = np.array(
        [index for index in np.flatnonzero(~is_accepted).tolist() if _has_enough_bases(sequences, index)], np.intp
    )
    unmatched = suspects[find_first_matches(suspects, is_accepted) < 0]
    partners = find_first_matches(unmatched, np.ones(len(sequences), bool))
    outliers = dict(zip(unmatched.tolist(), partners.tolist(), strict=True))
    while linked := [entry for entry, partner in outliers.items() if partner >= 0 and partner not in outliers]:
        for entry in linked:  # it matches an on-target entry, so it is on target too
            del outliers[entry]
    if not outliers:
        return MarkerHomology(is_reversed, outliers)
    sample = [
        entry for entry in sample_evenly(np.arange(len(sequences)), 40).tolist() if _has_enough_bases(sequences, entry)
    ]
    atypical_count = sum(score_pair(entry, kmer_summary.typical_entry) < _CONFIDENT_SIMILARITY for entry in sample)
    return MarkerHomology(
        is_reversed, outliers, is_uniform=atypical_count <= max(1, _MAX_ATYPICAL_FRACTION * len(sample))
    )


def _has_enough_bases(sequences: Sequences, entry: int) -> bool:
    return bool(np.count_nonzero(encode_states(sequences, entry) != UNKNOWN_STATE) >= _MIN_BASE_COUNT)


def _compute_similarity(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> float:
    """Return the local alignment's score divided by the minimum score that shows homology.

    That minimum is several hundred times rarer than the best random score and, in a long gene, exceeds a primer's
    score.
    """
    cell_count = len(first) * len(second)
    if cell_count > MAX_CELL_COUNT:
        return math.inf
    random_threshold = math.log(1 + cell_count) + 6
    primer_threshold = min(len(first), len(second), 640) / 16
    return align_locally(first, second).score / max(random_threshold, primer_threshold)


def report_reversed(data: FinderInput, homology: MarkerHomology) -> Iterator[Finding]:
    facts = (ReverseStrand(is_misaligned=data.marker.alignment is not None and data.marker.sequences is None),)
    for entry in np.flatnonzero(homology.is_reversed & homology.is_on_target).tolist():
        yield build_sequence_finding(data, entry, FindingKind.REVERSED, 0.99, facts, FindingAction.REVERSE)


def report_off_target(data: FinderInput, homology: MarkerHomology) -> Iterator[Finding]:
    """Yield the `off-target` findings.

    A distant lineage may match nothing in a variable marker. So exclusion is proposed only if the marker is uniform,
    and the entry's taxon has other members that do match the majority.
    """
    taxonomy, is_on_target = data.taxonomy, homology.is_on_target
    for entry, partner in homology.outliers.items():
        rank = find_lowest_shared_rank(taxonomy, entry, is_on_target)
        has_relatives = 2 * rank >= len(taxonomy.ranks) - 1  # true if `rank` is in the lower half of the ranks
        if partner < 0:
            is_anomalous = homology.is_uniform or has_relatives
        else:  # two outliers may be one distant lineage, if their taxonomy agrees
            partner_rank = find_lowest_shared_rank(taxonomy, entry, np.array([partner]))
            is_anomalous = rank >= partner_rank if homology.is_uniform else has_relatives and rank > partner_rank + 1
        if not is_anomalous:
            continue
        is_confident = homology.is_uniform and has_relatives
        fact = NoHomology(
            partner=data.cite_entry(partner) if partner >= 0 else None,
            on_target_taxon=data.cite_taxon(taxonomy.paths[entry][: rank + 1]) if is_confident else None,
        )
        action = FindingAction.EXCLUDE if is_confident else FindingAction.NONE
        related = (partner,) if partner >= 0 else ()
        yield build_sequence_finding(
            data,
            entry,
            FindingKind.OFF_TARGET,
            0.95 if is_confident else 0.5,
            (fact,),
            action,
            related_entries=related,
        )
