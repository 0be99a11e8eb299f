"""The output of a SOSCC run: its findings, the paper's three heatmap orders, and the non-contiguous higher taxa."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taxoheat.core.arrays import Indices, split_runs
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.finders.soscc.classifier import GofTest, Reinsertion
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.evidence.soscc import GofFailure, LinkedOutliers, MedioidRuns
from taxoheat.model.finding import FinderReport, Finding, FindingKind, Neighbour, TaxonFinding, TaxonFindingKind
from taxoheat.model.taxonomy import Lineage, Taxon, Taxonomy, move_lineage
from taxoheat.neighbours.queries import find_nearest_entries
from taxoheat.ordering.entry_order import group_in_input_order, order_by_medioids, order_within_groups


@dataclass(frozen=True, eq=False)
class SosccRun:
    matrix: DistanceMatrix
    original: Taxonomy
    file_order: Indices
    test: GofTest
    result: Reinsertion
    progress: Progress = ignore_progress

    @cached_property
    def _new_lineages(self) -> dict[int, Lineage]:
        """The changed lineage of each reinserted entry. Its neighbour may itself have been reinserted earlier."""
        lineages: dict[int, Lineage] = {}
        destinations: dict[int, Taxon] = {}
        for entry in self.result.reinserted.tolist():
            neighbour = int(self.result.neighbours[entry])
            destination = destinations.get(neighbour, self.original.paths[neighbour][: self.test.rank + 1])
            destinations[entry] = destination
            if destination != self.original.paths[entry][: len(destination)]:
                lineages[entry] = move_lineage(self.original.lineages[entry], destination)
        return lineages

    @cached_property
    def revised(self) -> Taxonomy:
        """The taxonomy of the second and third heatmaps, in which the outliers belong to no taxon."""
        unassigned = dict.fromkeys(self.result.outliers.tolist(), ("",) * len(self.original.ranks))
        return self.original.with_lineages(self._new_lineages | unassigned)

    def compute_initial_order(self) -> Indices:
        return np.concatenate(self._order_groups(self.original, self.file_order))

    @cached_property
    def _reinserted_groups(self) -> list[Indices]:
        """The ordered groups of retained entries, with each reinserted entry after its neighbour."""
        successors = defaultdict(list)
        for entry in self.result.reinserted.tolist():
            successors[self.result.neighbours[entry]].append(entry)
        groups = []
        for retained in self._order_groups(
            self.revised, self.file_order[~np.isin(self.file_order, self.result.reinserted)]
        ):
            members, stack = [], retained[::-1].tolist()
            while stack:
                members.append(stack.pop())
                stack += successors[members[-1]][::-1]
            groups.append(np.array(members))
        return groups

    def compute_reinserted_order(self) -> Indices:
        return np.concatenate(self._reinserted_groups)

    def compute_medioid_order(self) -> Indices:
        codes = self.revised.codes[self.test.rank]
        named = [group for group in self._reinserted_groups if codes[group[0]] >= 0]
        unnamed = [group for group in self._reinserted_groups if codes[group[0]] < 0]
        return np.concatenate(order_by_medioids(self.matrix, named, self.progress) + unnamed)

    def _order_groups(self, taxonomy: Taxonomy, entries: Indices) -> list[Indices]:
        groups = group_in_input_order(taxonomy, self.test.rank, entries)
        return order_within_groups(self.matrix, groups, self.test.gof, self.progress)

    def build_report(self) -> FinderReport:
        new_groups = self._find_new_groups()
        labels = {entry: group.taxon[-1] for group in new_groups for entry in group.entries}
        findings = [
            self._build_finding(entry, labels) for entry in [*self._new_lineages, *self.result.outliers.tolist()]
        ]
        findings.sort(key=lambda finding: (-finding.confidence, self.matrix.ids[finding.entry]))
        return FinderReport(tuple(findings), (*new_groups, *self._find_split_taxa()))

    def _build_finding(self, entry: int, labels: dict[int, str]) -> Finding:
        """Return the finding for `entry`. SOSCC gives no probability, so the confidence is the margin relative
        to gof.
        """
        rank = self.test.rank
        gof = self.test.gof
        current = self.original.lineages[entry]
        proposed = self._new_lineages.get(entry, current)
        own = Neighbour(int(self.test.own_neighbours[entry]), float(self.test.own_distances[entry]))
        other = self._find_nearest_other(entry)
        rank_name, destination = self.original.ranks[rank], None
        own_group = TaxonDistance(current[rank], own.distance) if own.entry >= 0 else None
        if proposed == current:
            kind = FindingKind.FOREIGN
            confidence = _compute_margin(gof, float(np.fmin(own.distance, other.distance)))
        else:
            kind = FindingKind.MISPLACED if own.entry >= 0 else FindingKind.UNNAMED
            neighbour = int(self.result.neighbours[entry])
            other = Neighbour(neighbour, float(self.matrix.values[entry, neighbour]))
            destination = TaxonDistance(proposed[rank], other.distance)
            confidence = _compute_margin(other.distance, own.distance if own.entry >= 0 else gof)
            path = self.original.paths[entry]
            rank = next(index for index in range(rank + 1) if path[index] != proposed[index])
        fact = GofFailure(rank_name, gof, own_group, destination)
        return Finding(entry, kind, rank, confidence, current, proposed, (fact,), own, other, labels.get(entry, ""))

    def _find_nearest_other(self, entry: int) -> Neighbour:
        codes = self.original.codes[self.test.rank]
        others = np.flatnonzero((codes >= 0) & (codes != codes[entry]))
        neighbours, distances = find_nearest_entries(self.matrix.values, np.array([entry]), others)
        return Neighbour(int(neighbours[0]), float(distances[0]))

    def _find_new_groups(self) -> list[TaxonFinding]:
        """Return the connected components of the outliers, linking the pairs within gof."""
        findings: list[TaxonFinding] = []
        rank, remaining = self.test.rank, self.result.outliers
        while len(remaining):
            members, remaining = [int(remaining[0])], remaining[1:]
            for member in members:
                is_linked = self.matrix.values[member, remaining] <= self.test.gof
                members += remaining[is_linked].tolist()
                remaining = remaining[~is_linked]
            if len(members) > 1:
                taxon = ("",) * rank + (f"new {self.original.ranks[rank]} {len(findings) + 1}",)
                fact = LinkedOutliers(tuple(self.matrix.ids[member] for member in members))
                findings.append(TaxonFinding(taxon, TaxonFindingKind.NEW, (fact,), tuple(members)))
        return findings

    def _find_split_taxa(self) -> list[TaxonFinding]:
        """Return the higher taxa whose groups form several runs in the free medioid order."""
        taxonomy, group_rank = self.revised, self.test.rank
        order = self.compute_medioid_order()
        order = order[taxonomy.codes[group_rank, order] >= 0]
        findings = []
        for rank in range(group_rank if len(order) else 0):
            runs_by_taxon = defaultdict(list)
            for run in split_runs(order, taxonomy.node_codes[rank]):
                runs_by_taxon[taxonomy.paths[run[0]][: rank + 1]].append(run)
            for taxon, taxon_runs in runs_by_taxon.items():
                if taxon[-1] and len(taxon_runs) > 1:
                    names = (dict.fromkeys(taxonomy.paths[entry][group_rank] for entry in run) for run in taxon_runs)
                    fact = MedioidRuns(taxon[-1], tuple(map(tuple, names)))
                    entries = tuple(np.concatenate(taxon_runs).tolist())
                    findings.append(TaxonFinding(taxon, TaxonFindingKind.SPLIT, (fact,), entries))
        return findings


def _compute_margin(smaller: float, larger: float) -> float:
    return 1 - smaller / larger if smaller < larger else 0.0
