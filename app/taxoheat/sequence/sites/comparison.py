"""Comparison of aligned sequences with one of them or with their consensus.

Only definite residues are compared: a gap or an ambiguity is neither a match nor a difference. A site is diagnostic if
both sides have residues there and share none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment
from taxoheat.sequence.sites.variability import compute_variability, count_column_states

GAP = ord("-")
FIRST, SECOND, NEITHER, INDEFINITE = range(4)
"""The entry's state at a diagnostic site: a residue of one side, a residue of neither, or no definite residue."""

_WINDOW_COUNT = 10  # the ratio of the sequence length to the window length
_MIN_WINDOW_SIZE = 30


@dataclass(frozen=True, eq=False)
class SiteComparison:
    """The result of `compare_sites`.

    Attributes
    ----------
    alignment : the rows, without the all-gap columns
    columns : (sites,) each site's 0-based column in the input alignment
    subject : the row with which the others are compared, or None for the consensus
    sides : the rows of each of up to two groups, in ascending order of distance from the subject
    """

    alignment: Alignment
    columns: Indices
    subject: int | None
    sides: tuple[Indices, ...]

    @cached_property
    def states(self) -> NDArray[np.uint8]:
        """(rows, sites)"""
        return self.alignment.to_states()

    @cached_property
    def _state_counts(self) -> Indices:
        """(states, sites): how many rows have each state."""
        return count_column_states(self.states, len(self.alignment.alphabet))

    @cached_property
    def reference(self) -> NDArray[np.uint8]:
        """(sites,): the subject's states, or the most common ones."""
        if self.subject is not None:
            return self.states[self.subject]
        return np.where(self._state_counts.any(axis=0), self._state_counts.argmax(axis=0), UNKNOWN_STATE).astype(
            np.uint8
        )

    @cached_property
    def is_compared(self) -> Mask:
        """(rows, sites): where the row and the reference both have a definite residue."""
        return (self.states != UNKNOWN_STATE) & (self.reference != UNKNOWN_STATE)

    @cached_property
    def is_different(self) -> Mask:
        """(rows, sites)"""
        return self.is_compared & (self.states != self.reference)

    @cached_property
    def lengths(self) -> Indices:
        return (self.alignment.residues != GAP).sum(axis=1)

    @cached_property
    def ambiguity_counts(self) -> Indices:
        return self.lengths - (self.states != UNKNOWN_STATE).sum(axis=1)

    @cached_property
    def overlaps(self) -> Indices:
        """(rows,): the number of sites compared with the reference."""
        return self.is_compared.sum(axis=1)

    @cached_property
    def difference_counts(self) -> Indices:
        return self.is_different.sum(axis=1)

    @cached_property
    def identities(self) -> NDArray[np.float64]:
        """(rows,): the fraction of the overlap that matches, or NaN without an overlap."""
        return 1 - _divide_or_nan(self.difference_counts, self.overlaps)

    @cached_property
    def coverage(self) -> NDArray[np.float64]:
        """(sites,): the fraction of the rows that have a definite residue."""
        return self._state_counts.sum(axis=0) / len(self.states)

    @cached_property
    def variability(self) -> NDArray[np.float64]:
        """(sites,): the fraction of the rows that have a definite residue other than the most common."""
        return compute_variability(self._state_counts, len(self.states))

    @cached_property
    def diagnostic_sites(self) -> Indices:
        """The indices of the sites that distinguish the two sides."""
        if len(self.sides) < 2:
            return np.empty(0, np.intp)
        first, second = (self._find_present_states(rows) for rows in self.sides)
        return np.flatnonzero(first.any(axis=0) & second.any(axis=0) & ~(first & second).any(axis=0))

    def _find_present_states(self, rows: Indices) -> Mask:
        """Return whether each state occurs at each site in `rows`; shape (states, sites)."""
        states = np.arange(len(self.alignment.alphabet))
        return (self.states[rows] == states[:, None, None]).any(axis=1)

    @cached_property
    def votes(self) -> Indices:
        """For each diagnostic site, `FIRST`, `SECOND`, `NEITHER` or `INDEFINITE`."""
        subject_states = self.reference[self.diagnostic_sites]
        votes = np.full(len(subject_states), NEITHER)
        for side, rows in enumerate(self.sides):
            votes[(self.states[np.ix_(rows, self.diagnostic_sites)] == subject_states).any(axis=0)] = side
        votes[subject_states == UNKNOWN_STATE] = INDEFINITE
        return votes

    @cached_property
    def window_size(self) -> int:
        """The number of the subject's definite residues in one window of `profiles`. It is odd."""
        return max(int((self.reference != UNKNOWN_STATE).sum()) // _WINDOW_COUNT, _MIN_WINDOW_SIZE) | 1

    @cached_property
    def profiles(self) -> NDArray[np.float64]:
        """(sides, sites): the subject's identity to the nearest member of each side, in a window around each site.

        It is NaN where the subject has no definite residue, or where less than half of a window can be compared.
        """
        sites = np.flatnonzero(self.reference != UNKNOWN_STATE)
        starts = np.maximum(np.arange(len(sites)) - self.window_size // 2, 0)
        stops = np.minimum(np.arange(len(sites)) + self.window_size // 2 + 1, len(sites))

        def sum_windows(flags: Mask) -> Indices:
            totals = np.append(0, flags[sites].cumsum())
            return totals[stops] - totals[starts]

        profiles = np.full((len(self.sides), len(self.columns)), np.nan)
        for profile, rows in zip(profiles, self.sides, strict=True):
            overlaps = sum_windows(self.is_compared[rows[0]])
            identities = 1 - _divide_or_nan(sum_windows(self.is_different[rows[0]]), overlaps)
            profile[sites] = np.where(2 * overlaps >= stops - starts, identities, np.nan)
        return profiles


def _divide_or_nan(numerators: Indices, denominators: Indices) -> NDArray[np.float64]:
    return np.divide(numerators, denominators, out=np.full(len(numerators), np.nan), where=denominators > 0)


def compare_sites(alignment: Alignment, subject: int | None = None, sides: Sequence[Indices] = ()) -> SiteComparison:
    """Compare the rows of `alignment` with the row `subject`, or with their consensus if it is None."""
    columns = np.flatnonzero((alignment.residues != GAP).any(axis=0))
    trimmed = Alignment(alignment.ids, alignment.residues.take(columns, axis=1))
    return SiteComparison(trimmed, columns, subject, tuple(sides))
