"""Stop codons and broken reading frames in a coding marker: findings of the kind `frameshift`.

A candidate is aligned with its nearest intact neighbour and translated in that neighbour's frame. So an error in the
multiple alignment, or a non-coding flank, causes no finding.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Mask
from taxoheat.core.progress import Progress
from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding
from taxoheat.model.distances import Distances
from taxoheat.model.evidence.sequences import FrameIndel, StopCodons
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.sequences import Alignment, Sequences
from taxoheat.neighbours.nearest import find_neighbours
from taxoheat.sequence.align.local import MAX_CELL_COUNT, align_locally
from taxoheat.sequence.genetic_code import INVERTEBRATE, STOP, GeneticCode, ReadingFrame, detect_reading_frame
from taxoheat.sequence.kmers import encode_states

_MIN_RUN_LENGTH = 12
"""The minimum number of bases out of frame. Fewer may be one indel of whole codons that was aligned as two."""
_MIN_OVERLAP = 90
_MIN_CLOSE_IDENTITY = 0.85  # above this, two sequences share a genetic code and align unambiguously
_END_MARGIN_BASES = 30  # the ends of a read often have low quality
_STOP_MARGIN_BASES = 15  # a gene may end this much earlier than its neighbour's


@dataclass(frozen=True)
class FrameFault:
    """`shifts` and `stops` are positions in the entry's own sequence. `stops` is empty if there is a shift."""

    entry: int
    neighbour: int
    code: GeneticCode
    shifts: tuple[int, ...]
    stops: tuple[int, ...]
    is_confident: bool


def find_frame_faults(
    sequences: Sequences,
    alignment: Alignment,
    distances: Distances,
    is_usable: Mask,
    progress: Progress,
) -> list[FrameFault]:
    coding = detect_reading_frame(alignment)
    if coding is None:
        return []
    frames = np.full(len(sequences), -1)
    for entry in np.flatnonzero(is_usable).tolist():
        if entry % 1024 == 0:
            progress("Reading the codons", entry / len(sequences))
        states = encode_states(sequences, entry, alignment.is_reverse_complement[entry])
        frames[entry] = _find_intact_frame(coding, states, alignment.residues[entry])
    suspects = np.flatnonzero(is_usable & (frames < 0))
    nearest, _ = find_neighbours(distances, suspects, 1, np.flatnonzero(frames >= 0), progress)
    faults = []
    for index, (entry, neighbour) in enumerate(zip(suspects.tolist(), nearest[:, 0].tolist(), strict=True)):
        progress("Comparing reading frames", index / len(suspects))
        own, other = (encode_states(sequences, row, alignment.is_reverse_complement[row]) for row in (entry, neighbour))
        if neighbour < 0 or len(own) * len(other) > MAX_CELL_COUNT:
            continue
        shifts, stops, is_confident = _compare_frames(coding.code, own, other[frames[neighbour] :])
        if alignment.is_reverse_complement[entry]:
            shifts, stops = (sorted(len(own) - 1 - site for site in sites) for sites in (shifts, stops))
        if shifts or stops:
            faults.append(FrameFault(entry, neighbour, coding.code, tuple(shifts), tuple(stops), is_confident))
    return faults


def _find_intact_frame(coding: ReadingFrame, states: NDArray[np.uint8], row: NDArray[np.uint8]) -> int:
    """Return the frame of `states` if it has no stop codon and the aligned `row` stays in it; otherwise -1."""
    votes = coding.count_frame_votes(row)
    frame = int(votes.argmax())
    unaligned = len(states) - np.count_nonzero(row != ord("-"))
    is_in_frame = votes.sum() - votes[frame] < _MIN_RUN_LENGTH and unaligned % 3 == 0
    return frame if is_in_frame and not coding.code.count_stops_by_frame(states)[frame] else -1


def _compare_frames(
    code: GeneticCode, own: NDArray[np.uint8], intact: NDArray[np.uint8]
) -> tuple[list[int], list[int], bool]:
    """Return the shifts, the stops, and whether they are certain. `intact` starts at a codon."""
    _, own_sites, intact_sites = align_locally(own, intact)
    if len(own_sites) < _MIN_OVERLAP:
        return [], [], False
    is_close = np.mean(own[own_sites] == intact[intact_sites]) >= _MIN_CLOSE_IDENTITY
    offsets = (own_sites - intact_sites) % 3
    starts = np.flatnonzero(np.diff(offsets, prepend=-1))
    starts = starts[np.diff(starts, append=len(offsets)) >= _MIN_RUN_LENGTH]
    shifts = own_sites[starts[1:][np.diff(offsets[starts]) != 0]]
    if len(shifts):
        span = own[own_sites[0] : own_sites[-1] + 1]
        if not (is_close or code.count_stops_by_frame(span).all()):
            return [], [], False
        is_interior = (shifts >= _END_MARGIN_BASES) & (shifts < len(own) - _END_MARGIN_BASES)
        return shifts.tolist(), [], bool(is_close and is_interior.any())
    first_codon = own_sites[0] + (offsets[starts[0]] - own_sites[0]) % 3 if len(starts) else len(own)
    codons = np.arange(first_codon, own_sites[-1] - _STOP_MARGIN_BASES, 3)
    stops = codons[code.translate_codons(own)[codons] == STOP]
    # A library may mix codes, and TGA, AGA and AGG are amino acids in many mitochondria.
    universal = stops[INVERTEBRATE.translate_codons(own)[stops] == STOP]
    is_interior = (universal >= _END_MARGIN_BASES) & (universal < len(own) - _END_MARGIN_BASES)
    return [], (stops if is_close else universal).tolist(), bool(is_close and is_interior.any())


def report_frameshifts(data: FinderInput, faults: list[FrameFault]) -> Iterator[Finding]:
    for fault in faults:
        site = (fault.shifts or fault.stops)[0]
        reference = data.cite_entry(fault.neighbour)
        fact = FrameIndel(site, reference) if fault.shifts else StopCodons(fault.stops, fault.code.name, reference)
        confidence, action = (0.95, FindingAction.EXCLUDE) if fault.is_confident else (0.6, FindingAction.NONE)
        yield build_sequence_finding(
            data,
            fault.entry,
            FindingKind.FRAMESHIFT,
            confidence,
            (fact,),
            action,
            related_entries=(fault.neighbour,),
            site=site,
        )
