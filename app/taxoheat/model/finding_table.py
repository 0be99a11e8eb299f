"""Findings with their fields as arrays, so that tens of thousands can be filtered between an edit and the next
frame.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.model.finding import Finding, FindingKind

_KIND_INDICES = frozendict({kind: index for index, kind in enumerate(FindingKind)})


@dataclass(frozen=True, eq=False)
class FindingTable:
    """Arrays of shape (findings,). `rows` holds the index that `row_indices` gives each finding's `row_key`."""

    findings: NDArray[np.object_]
    entries: Indices
    kinds: Indices
    rows: Indices
    row_indices: Mapping[Hashable, int]

    @classmethod
    def from_findings(cls, findings: Sequence[Finding]) -> FindingTable:
        row_indices: dict[Hashable, int] = {}
        return cls(
            np.fromiter(findings, object, len(findings)),
            np.array([finding.entry for finding in findings], np.intp),
            np.array([_KIND_INDICES[finding.kind] for finding in findings], np.intp),
            np.array([row_indices.setdefault(finding.row_key, len(row_indices)) for finding in findings], np.intp),
            row_indices,
        )

    def get_subset(self, selection: Indices | Mask) -> FindingTable:
        arrays = self.findings[selection], self.entries[selection], self.kinds[selection], self.rows[selection]
        return FindingTable(*arrays, self.row_indices)

    def find_indices(self, entries: Sequence[int] | Indices) -> Indices:
        """Return the indices of the findings on any of `entries`."""
        return np.flatnonzero(np.isin(self.entries, entries))

    def get_entry_findings(self, entries: Sequence[int] | Indices) -> list[Finding]:
        return self.findings[self.find_indices(entries)].tolist()

    def find_entries_with_kind(self, kind: FindingKind) -> Indices:
        return np.flatnonzero(np.bincount(self.entries[self.kinds == _KIND_INDICES[kind]]))

    def get_row_findings(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return all findings that share a row of the queue with one of `findings`."""
        rows = [self.row_indices.get(finding.row_key, -1) for finding in findings]
        return self.findings[np.isin(self.rows, rows)].tolist()

    def get_first_per_row(self) -> list[Finding]:
        """Return the first finding of each row."""
        first_indices = np.full(len(self.row_indices), len(self.rows))
        np.minimum.at(first_indices, self.rows, np.arange(len(self.rows)))
        return self.findings[np.sort(first_indices[first_indices < len(self.rows)])].tolist()


NO_FINDINGS = FindingTable.from_findings(())
