"""Detection of sequences that two parents explain much better than one: one before a breakpoint, one after it.

As in UCHIME (Edgar et al. 2011), each site at which the parents differ votes for one of them. The score is ours: the
product of three terms.

- Support: the net votes for its own parent on the weaker side. Each window of 32 sites counts by the square root of its
  net votes, because a variable region changes as a block, and so is weaker evidence than scattered changes.
- Gain: the square root of the fraction of differences from the best single sequence that a second parent removes.
- Purity: on the cleaner side, the net votes as a fraction of all variable sites.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.parallel import compile_kernel, count_set_bits, run_parallel_chunks
from taxoheat.core.progress import Progress
from taxoheat.finders.sequence_checks.parents import MISMATCH_COST, find_candidate_parents, find_occupied_columns
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment, Sequences, reverse_complement
from taxoheat.sequence.bit_planes import PackedAlignment, pack_alignment

MIN_CROSSOVER_SCORE = 4.5
_MIN_IDENTITY = 0.4  # below this, a parent's row is misaligned and is no evidence
_SITES_PER_STEP = 16  # the interval between candidate breakpoints
_STEPS_PER_WORD = 64 // _SITES_PER_STEP
_STEP_MASK = np.uint64(2**_SITES_PER_STEP - 1)


@dataclass(frozen=True)
class Crossover:
    """A breakpoint between two parents. The sides and the parents are in the order of the entry's own sequence.

    Attributes
    ----------
    site : the number of the entry's bases before the breakpoint
    identities : the fraction of equal sites, indexed by side and then by parent
    """

    entry: int
    score: float
    parents: tuple[int, int]
    site: int
    identities: list[list[float]]


def encode_crossovers(crossovers: list[Crossover]) -> NDArray[np.float64]:
    """Return an array of shape (crossovers, 9), which `decode_crossovers` reads."""
    rows = [
        (item.entry, item.score, *item.parents, item.site, *item.identities[0], *item.identities[1])
        for item in crossovers
    ]
    return np.array(rows, np.float64).reshape(-1, 9)


def decode_crossovers(table: NDArray[np.float64]) -> list[Crossover]:
    return [
        Crossover(int(entry), score, (int(first), int(second)), int(site), [identities[:2], identities[2:]])
        for entry, score, first, second, site, *identities in table.tolist()
    ]


def find_crossovers(alignment: Alignment, sequences: Sequences, is_usable: Mask, progress: Progress) -> list[Crossover]:
    """Return the crossovers that score at least `MIN_CROSSOVER_SCORE`. None of them is the parent of another.

    A chimera makes its own parents appear chimeric, so the highest score is accepted first and the rest are rescored.
    """
    planes = pack_alignment(alignment, find_occupied_columns(alignment), progress)
    candidates = find_candidate_parents(planes, is_usable, progress)
    is_chimera = np.zeros(len(planes), bool)
    scores = np.zeros(len(planes))
    parents = np.zeros((len(planes), 2), np.intp)

    def score_batch(entries: Indices) -> None:
        costs = np.empty((candidates.shape[1], planes.shape[2] * _STEPS_PER_WORD + 1), np.int64)
        distinct = np.empty(candidates.shape[1], np.intp)
        _score_entries(planes, entries, candidates, is_chimera, distinct, costs, np.empty((2, 2)), scores, parents)

    pending = np.flatnonzero(is_usable)
    run_parallel_chunks(
        lambda start, stop: score_batch(pending[start:stop]), len(pending), "Scoring chimeras", progress, 4096
    )
    while len(pending):
        suspects = pending[(scores[pending] >= MIN_CROSSOVER_SCORE) & ~is_chimera[pending]]
        is_added = np.zeros(len(planes) + 1, bool)  # the last element is for the candidate -1
        for entry in suspects[np.argsort(-scores[suspects], kind="stable")]:
            score_batch(np.array([entry]))
            is_chimera[entry] = is_added[entry] = scores[entry] >= MIN_CROSSOVER_SCORE
        pending = np.flatnonzero(is_added[candidates].any(axis=1))
        score_batch(pending)
    chimeras = np.flatnonzero(is_chimera & (scores >= MIN_CROSSOVER_SCORE)).tolist()
    located = (
        _locate_breakpoint(alignment, sequences, entry, float(scores[entry]), *parents[entry].tolist())
        for entry in chimeras
    )
    return [crossover for crossover in located if min(map(min, crossover.identities)) >= _MIN_IDENTITY]


def _locate_breakpoint(
    alignment: Alignment, sequences: Sequences, entry: int, score: float, first: int, second: int
) -> Crossover:
    """Return the crossover with its breakpoint midway between the last vote for `first` and the next for `second`."""
    states = alignment.state_table.take(alignment.residues[[entry, first, second]])
    columns = np.flatnonzero(states.max(axis=0) != UNKNOWN_STATE)
    equal = (states[1:] == states[0]).take(columns, axis=1).cumsum(axis=1)
    net_votes = equal[0, :-1] - equal[1, :-1]
    best = np.flatnonzero(net_votes == net_votes.max())
    cut = int(best[len(best) // 2]) + 1
    identities = np.array([equal[:, cut - 1] / cut, (equal[:, -1] - equal[:, cut - 1]) / (len(columns) - cut)])
    row, sequence = alignment.residues[entry].tobytes(), sequences.residues[entry]
    if not alignment.is_reverse_complement[entry]:
        return Crossover(
            entry,
            score,
            (first, second),
            _map_column_to_position(sequence, row, int(columns[cut])),
            identities.tolist(),
        )
    site = len(sequence) - _map_column_to_position(reverse_complement(sequence), row, int(columns[cut]))
    return Crossover(entry, score, (second, first), site, identities[::-1, ::-1].tolist())


def _map_column_to_position(sequence: bytes, row: bytes, column: int) -> int:
    """Return the position in `sequence` of `column` of `row`.

    The row may lack residues, so the next 12 are searched for.
    """
    before = column - row.count(b"-", 0, column)
    following = row[column:].translate(None, b"-")[:12]
    return max(before, sequence.find(following, before))


@compile_kernel
def _get_mismatch_bits(planes: PackedAlignment, first: int, second: int, word: int) -> np.uint64:
    unequal = (planes[first, 0, word] ^ planes[second, 0, word]) | (planes[first, 1, word] ^ planes[second, 1, word])
    return unequal & planes[first, 2, word] & planes[second, 2, word]


@compile_kernel
def _count_step_bits(bits: np.uint64, step: int) -> Any:
    """Return the number of set bits in one `step` of a word."""
    return np.int64(count_set_bits(bits >> np.uint64(step % _STEPS_PER_WORD * _SITES_PER_STEP) & _STEP_MASK))


@compile_kernel
def _score_entries(
    planes: PackedAlignment,
    entries: Indices,
    candidates: Indices,
    is_excluded: Mask,
    distinct: Indices,
    costs: NDArray[np.int64],
    sides: NDArray[np.float64],
    scores: NDArray[np.float64],
    parents: Indices,
) -> None:
    """Fill `scores` and `parents` for `entries`. `costs` (candidates, steps + 1) is a buffer for cumulative costs."""
    step_count = costs.shape[1] - 1
    for entry in entries:
        count = 0
        for candidate in candidates[entry]:
            is_new = candidate >= 0 and not is_excluded[candidate]
            for earlier in range(count):
                is_new &= distinct[earlier] != candidate
            if not is_new:
                continue
            total = costs[count, 0] = 0
            for word in range(planes.shape[2]):
                differing = _get_mismatch_bits(planes, entry, candidate, word)
                missing = planes[entry, 2, word] & ~planes[candidate, 2, word]
                for step in range(word * _STEPS_PER_WORD, (word + 1) * _STEPS_PER_WORD):
                    total += MISMATCH_COST * _count_step_bits(differing, step) + _count_step_bits(missing, step)
                    costs[count, step + 1] = total
            distinct[count] = candidate
            count += 1
        scores[entry] = 0
        if count < 2:
            continue
        single_total = min_total = best_cut = -1
        for cut in range(step_count):
            first = second = 0
            for index in range(1, count):
                if costs[index, cut] < costs[first, cut]:
                    first = index
                if costs[index, step_count] - costs[index, cut] < costs[second, step_count] - costs[second, cut]:
                    second = index
            total = costs[first, cut] + costs[second, step_count] - costs[second, cut]
            if cut == 0:
                single_total = total
            if cut == 0 or total < min_total:
                min_total, best_cut = total, cut
                parents[entry, 0], parents[entry, 1] = distinct[first], distinct[second]
        gain = (single_total - min_total) / (single_total + MISMATCH_COST)
        scores[entry] = math.sqrt(gain) * _score_votes(planes, entry, parents[entry], best_cut, sides)


@compile_kernel
def _score_votes(planes: PackedAlignment, entry: int, parents: Indices, cut: int, sides: NDArray[np.float64]) -> float:
    """Return support × purity. `sides` (2, 2) is a buffer for the support and the purity of each side."""
    steps = planes.shape[2] * _STEPS_PER_WORD
    for side in range(2):
        support = 0.0
        votes = varying = in_window = 0
        start, stop = (0, cut) if side == 0 else (cut, steps)
        for step in range(start, stop):
            word = step // _STEPS_PER_WORD
            from_own = _get_mismatch_bits(planes, entry, parents[side], word) & planes[parents[1 - side], 2, word]
            from_other = _get_mismatch_bits(planes, entry, parents[1 - side], word) & planes[parents[side], 2, word]
            in_window += _count_step_bits(from_other, step) - _count_step_bits(from_own, step)
            varying += _count_step_bits(from_own | from_other, step)
            if step % 2 or step == stop - 1:
                support += math.copysign(math.sqrt(abs(in_window)), in_window)
                votes += in_window
                in_window = 0
        sides[side, 0], sides[side, 1] = max(support, 0.0), votes / (varying + 2)
    return min(sides[0, 0], sides[1, 0]) * max(sides[0, 1], sides[1, 1])
