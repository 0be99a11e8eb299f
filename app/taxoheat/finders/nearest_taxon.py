"""Classification by the smallest mean, minimum or median distance to a class (Daoud 2019), on any matrix.

An entry is never compared with itself, so the same table classifies unnamed entries and tests named ones. Unknown
distances are skipped, and an infinite distance counts as `far_distance`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import Distances
from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.evidence.placement import ClassComparison
from taxoheat.model.finding import FinderReport, Finding, FindingKind, Neighbour
from taxoheat.model.taxonomy import Taxonomy

RULES = frozendict({"mean": "mean", "min": "minimum", "median": "median"})
"""Each rule's key, and the adjective for its distance in messages."""

_BATCH_SIZE = 128


def _aggregate_distances(block: DistanceArray, rule: str) -> NDArray[np.floating]:
    """Reduce the last axis of `block` by `rule`. The result is NaN where no distance is known."""
    if rule == "min":
        return np.fmin.reduce(block, axis=-1)
    known_counts = np.count_nonzero(~np.isnan(block), axis=-1)
    if rule == "mean":
        return np.nansum(block, axis=-1, dtype=float) / np.where(known_counts, known_counts, np.nan)
    middle = np.stack([np.maximum(known_counts - 1, 0) // 2, known_counts // 2], axis=-1)
    return np.take_along_axis(np.sort(block, axis=-1), middle, axis=-1).mean(-1)


class ClassDistances:
    """Distances from entries to the classes that `codes` defines. The code -1 means no class."""

    def __init__(self, distances: Distances, codes: Indices, rule: str = "mean") -> None:
        if rule not in RULES:
            raise InputError(f"there is no rule '{rule}'; choose from {', '.join(RULES)}")
        self._distances, self._rule = distances, rule
        members = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        self.codes, starts, sizes = np.unique(codes[members], return_index=True, return_counts=True)
        self._members = members
        self._columns = np.full(len(codes), -1)  # each entry's index in `members`
        self._columns[members] = np.arange(len(members))
        size_groups = (np.flatnonzero(sizes == size) for size in np.unique(sizes))  # equal-sized classes form one batch
        self._batches = [(classes, starts[classes, None] + np.arange(sizes[classes[0]])) for classes in size_groups]

    def compute_table(self, entries: Indices) -> NDArray[np.float64]:
        """Return the distances of shape (entries, classes). Memory grows as entries × members, so pass small
        batches.
        """
        rows = np.minimum(self._distances.get_block(entries, self._members), np.float32(self._distances.far_distance))
        members = np.flatnonzero(self._columns[entries] >= 0)
        rows[members, self._columns[entries[members]]] = np.nan
        table = np.empty((len(entries), len(self.codes)))
        for classes, columns in self._batches:
            table[:, classes] = _aggregate_distances(rows[:, columns], self._rule)
        return table


def iter_batches(entries: Indices, progress: Progress) -> Iterator[Indices]:
    for start in range(0, len(entries), _BATCH_SIZE):
        progress("Classifying", start / len(entries))
        yield entries[start : start + _BATCH_SIZE]


def _compute_margins(table: NDArray[np.float64], assigned: Indices) -> tuple[NDArray[np.float64], Indices]:
    """Return each row's margin, from -1 to 1, of the `assigned` class over the nearest other class, and that class."""
    rows, others = np.arange(len(table)), np.where(np.isnan(table), np.inf, table)
    others[rows, assigned] = np.inf
    own, runner_up = table[rows, assigned], others.min(1)
    runner_up[np.isinf(runner_up)] = np.nan
    return (runner_up - own) / np.maximum(np.maximum(runner_up, own), 1e-300), others.argmin(1)


@dataclass(frozen=True)
class LeaveOneOutResult:
    """Of the `tested` entries (those whose class has another member), `right` are nearest to their own class."""

    right: int
    tested: int
    least_margin: float
    mean_margin: float

    def __str__(self) -> str:
        if not self.tested:
            return "No entry can be tested: that takes two classes, one of them with two members."
        return (
            f"Leaving each out, {self.right:,} of {self.tested:,} are nearest to their own class. "
            f"Margin: least {self.least_margin:.3f}, mean {self.mean_margin:.3f}."
        )


def run_leave_one_out(
    distances: Distances, codes: Indices, rule: str = "mean", progress: Progress = ignore_progress
) -> LeaveOneOutResult:
    classes, margin_batches = ClassDistances(distances, codes, rule), [np.empty(0)]
    for entries in iter_batches(np.flatnonzero(codes >= 0), progress):
        margin_batches.append(
            _compute_margins(classes.compute_table(entries), np.searchsorted(classes.codes, codes[entries]))[0]
        )
    margins = np.concatenate(margin_batches)
    margins = margins[~np.isnan(margins)]
    minimum, mean = (float(margins.min()), float(margins.mean())) if len(margins) else (np.nan, np.nan)
    return LeaveOneOutResult(int((margins > 0).sum()), len(margins), minimum, mean)


def classify_unnamed(
    distances: Distances, taxonomy: Taxonomy, rank: int, rule: str, excluded: Mask, progress: Progress = ignore_progress
) -> FinderReport:
    """Propose a taxon for each entry that is unnamed at `rank`, among the taxa consistent with its higher names."""
    codes = taxonomy.codes[rank]
    classes = ClassDistances(distances, codes, rule)
    taxa, findings = [taxonomy.nodes[rank][code] for code in classes.codes], []
    if not taxa:
        return FinderReport()
    parents = np.array(taxa)[:, :rank]
    for entries in iter_batches(np.flatnonzero((codes < 0) & ~excluded), progress):
        table = classes.compute_table(entries)
        names = np.array([taxonomy.paths[entry] for entry in entries])[:, None, :rank]
        is_allowed = ((names == "") | (names == parents)).all(2) & ~np.isnan(table)
        assigned = np.where(is_allowed, table, np.inf).argmin(1)
        margins, runners_up = _compute_margins(table, assigned)
        for row in np.flatnonzero(is_allowed.any(1)):
            entry, taxon, runner_up = int(entries[row]), taxa[assigned[row]], runners_up[row]
            current, members = taxonomy.lineages[entry], taxonomy.get_members(taxon)
            to_members = distances.get_block(np.array([entry]), members)[0]
            nearest = np.nanargmin(np.minimum(to_members, distances.far_distance))
            other = Neighbour(int(members[nearest]), float(to_members[nearest]))
            if np.isinf(other.distance):
                continue
            alternative = TaxonDistance(taxa[runner_up][-1], table.item(row, runner_up))
            fact = ClassComparison(
                statistic=RULES[rule],
                assigned=TaxonDistance(taxon[-1], table.item(row, assigned[row])),
                runner_up=None if np.isnan(margins[row]) else alternative,
                is_runner_up_allowed=is_allowed.item(row, runner_up),
            )
            proposed = tuple(new or old for new, old in zip(taxon, current, strict=False)) + current[rank + 1 :]
            confidence = float(np.fmax(margins[row], 0))
            fields = FindingKind.UNNAMED, rank, confidence, current, proposed, (fact,)
            findings.append(Finding(entry, *fields, outside_neighbour=other))
    return FinderReport(
        tuple(sorted(findings, key=lambda finding: (-finding.confidence, distances.ids[finding.entry])))
    )
