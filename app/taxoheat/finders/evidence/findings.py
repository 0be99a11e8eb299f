"""The findings about entries: kind, proposal, facts and group."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.finders.confidence import MISLABEL_THRESHOLD, to_confidence
from taxoheat.finders.evidence.inference import LabelInference
from taxoheat.finders.evidence.lineage_gaps import is_unranked
from taxoheat.finders.evidence.overlap import adjust_for_overlap
from taxoheat.finders.evidence.placement import Placement
from taxoheat.finders.evidence.posterior import DOUBTFUL_THRESHOLD, calibrate_p_wrong
from taxoheat.model.evidence import Fact, Facts
from taxoheat.model.evidence.citations import NearestMember
from taxoheat.model.evidence.placement import (
    JointTest,
    NameFromLineage,
    NameFromNeighbour,
    NeighbourComparison,
    NoBestTaxon,
    ShortOverlap,
    TiedParts,
    TrustedEntry,
)
from taxoheat.model.finding import NO_NEIGHBOUR, Finding, FindingKind, Neighbour, find_nearest_neighbours
from taxoheat.model.taxonomy import Lineage, Taxon, get_lowest_name
from taxoheat.neighbours.graph import NO_INDEX

_GAP_FILL_CONFIDENCE = 0.9
"""The confidence of a name that is copied from the unique completion of the lineage."""


def _find_first_difference(first: Taxon, second: Taxon) -> int:
    return next((rank for rank, name in enumerate(first) if name != second[rank]), len(first))


def _list_overlap_facts(fraction: float) -> Facts:
    return (ShortOverlap(fraction),) if fraction < 1 else ()


class EntryFindings:
    """Builds the findings about entries from an inference and a placement.

    Attributes
    ----------
    new_taxa : the members of each proposed taxon, keyed by its path, which ends in the findings' `new_taxon`
    p_wrong : (entries,) calibrated, and adjusted for short overlaps
    """

    def __init__(self, inference: LabelInference, placement: Placement) -> None:
        self._inference, self._placement, self._taxonomy = inference, placement, inference.taxonomy
        self._original = inference.data.taxonomy
        self._as_identity = inference.data.as_identity
        self.new_taxa: dict[Taxon, list[int]] = {}
        self._label_counts: Counter[str] = Counter()
        self._order = inference.extractor.graph.order
        self.p_wrong = calibrate_p_wrong(placement.p_wrong)
        self._representatives = self._find_moving_taxa()
        self.findings = self._build_conflict_findings() + self._build_naming_findings()

    def _find_moving_taxa(self) -> dict[Taxon, int]:
        """Return one member of each taxon that is proposed to move as a whole."""
        placement, depth = self._placement, len(self._taxonomy.ranks)
        is_moving = (
            (placement.retained_from < depth) & (placement.p_wrong > MISLABEL_THRESHOLD) & ~self._inference.is_fixed
        )
        paths = self._taxonomy.paths
        return {
            paths[entry][: placement.retained_from[entry] + 1]: entry for entry in np.flatnonzero(is_moving).tolist()
        }

    def _get_destination(self, entry: int) -> Taxon:
        """Return the proposed taxon of `entry` or, if there is none, the top names that all entries share."""
        rank = self._placement.destination_ranks.item(entry)
        if rank != NO_INDEX:
            return self._taxonomy.nodes[rank][self._placement.destinations.item(entry)]
        ranks = self._taxonomy.nodes[: max(self._placement.ranks.item(entry), 0)]
        shared_depth = next(
            (rank for rank, nodes in enumerate(ranks) if len({node[-1] for node in nodes} - {""}) > 1), None
        )
        return self._taxonomy.paths[entry][: len(ranks) if shared_depth is None else shared_depth]

    def _build_proposed_path(self, entry: int, follow: bool = True) -> Taxon:
        """Return the proposed path of `entry`.

        With `follow`, a destination that itself moves is replaced by its new path.
        """
        destination, retained_from = self._get_destination(entry), self._placement.retained_from.item(entry)
        for depth in range(1, len(destination) + 1) if follow else ():
            if destination[:depth] in self._representatives:
                destination = (
                    self._build_proposed_path(self._representatives[destination[:depth]], follow=False)[:depth]
                    + destination[depth:]
                )
                break
        return destination + ("",) * (retained_from - len(destination)) + self._taxonomy.paths[entry][retained_from:]

    def _to_lineage(self, entry: int, path: Taxon) -> Lineage:
        """Return `path` with the placeholders that `entry` has above the first changed rank."""
        prefix_length = _find_first_difference(self._original.paths[entry], path)
        return self._original.lineages[entry][:prefix_length] + path[prefix_length:]

    def _find_nearest_references(
        self, references: Indices, entries: Indices, ranks: Indices, taxa: Indices
    ) -> list[Neighbour]:
        """Return each entry's nearest reference in its taxon in `taxa`."""
        neighbours = [NO_NEIGHBOUR] * len(entries)
        for rank in np.unique(ranks[taxa != NO_INDEX]).tolist():
            rows = np.flatnonzero((ranks == rank) & (taxa != NO_INDEX))
            nearest = self._inference.extractor.find_nearest_references(references[rank], entries[rows], taxa[rows])
            for row, neighbour in zip(rows.tolist(), nearest, strict=True):
                neighbours[row] = neighbour
        return neighbours

    def _find_alternatives(self, entries: Indices, ranks: Indices) -> tuple[Indices, Indices]:
        """Return the ranks and taxa to compare with: the destination if outside the current taxon, else the nearest."""
        placement, extractor = self._placement, self._inference.extractor
        has_destination = placement.destination_ranks[entries] >= ranks
        taxa = np.where(has_destination, placement.destinations[entries], NO_INDEX)
        for rank in np.unique(ranks[~has_destination]).tolist():
            rows = np.flatnonzero(~has_destination & (ranks == rank))
            references, own = placement.targets[rank], self._inference.codes[rank, entries[rows]]
            nearest = extractor.graph.find_nearest_labelled(entries[rows], references, own, is_inside=False)[0]
            taxa[rows] = np.append(references, NO_INDEX)[nearest]
        return np.where(has_destination, placement.destination_ranks[entries], ranks), taxa

    def _build_conflict_findings(self) -> list[Finding]:
        """Return the findings for misplaced, foreign and doubtful entries."""
        placement, taxonomy = self._placement, self._taxonomy
        entries = self._order[placement.cases[self._order] != NO_INDEX]
        paths = [self._build_proposed_path(entry) for entry in entries.tolist()]
        ranks = np.array(
            [self._find_conflict_rank(entry, path) for entry, path in zip(entries.tolist(), paths, strict=True)],
            np.intp,
        )
        own_neighbours = self._find_nearest_references(
            placement.references, entries, ranks, self._inference.codes[ranks, entries]
        )
        other_ranks, other_taxa = self._find_alternatives(entries, ranks)
        others = self._find_nearest_references(placement.targets, entries, other_ranks, other_taxa)
        p_wrong, overlaps = adjust_for_overlap(
            self._inference.data, entries, self.p_wrong[entries], own_neighbours, others
        )
        self.p_wrong[entries] = p_wrong
        case_sizes = Counter(placement.cases[entries].tolist())
        findings, keys = [], []
        for row, entry in enumerate(entries.tolist()):
            current, proposed = self._original.lineages[entry], self._to_lineage(entry, paths[row])
            if p_wrong[row] < DOUBTFUL_THRESHOLD or proposed == current:
                continue
            rank, case, own, other = ranks.item(row), placement.cases.item(entry), own_neighbours[row], others[row]
            other_taxon = taxonomy.nodes[other_ranks[row]][other_taxa[row]]
            kind = self._choose_kind(entry, p_wrong.item(row))
            if self._inference.data.unreliable[entry] and placement.is_new[entry]:
                continue  # a bad sequence that fits no taxon is no evidence about its label
            if own == NO_NEIGHBOUR or self._is_tied(entry):
                own = self._find_nearest_in_other_case(entry, rank)
            facts = (
                self._compare_neighbours(own, taxonomy.paths[entry][: rank + 1], other, other_taxon),
                *self._iter_remarks(entry, case_sizes[case]),
                *_list_overlap_facts(overlaps.item(row)),
            )
            confidence = to_confidence(p_wrong.item(row))
            findings.append(Finding(entry, kind, rank, confidence, current, proposed, facts, own, other))
            keys.append(self._get_group_key(findings[-1], paths[row][: rank + 1]))
        return self._label_groups(self._label_new_taxa(findings), keys)

    def _get_group_key(self, finding: Finding, target: Taxon) -> Hashable:
        """Return a key that groups a tie, a part, or the entries that move from one taxon to the same other taxon."""
        entry = finding.entry
        source = self._taxonomy.paths[entry][: finding.rank + 1]
        if self._is_tied(entry):
            return source
        is_entry_move = target[-1] and self._placement.retained_from[entry] > self._inference.anchors.genus_rank
        return source if is_entry_move else self._placement.cases.item(entry), finding.kind, target

    def _find_conflict_rank(self, entry: int, proposed: Taxon) -> int:
        """Return the highest rank at which `entry` would lose a name."""
        if self._is_tied(entry):
            return self._placement.ranks.item(entry)
        path = self._taxonomy.paths[entry]
        changed_ranks = (rank for rank, name in enumerate(path) if name and name != proposed[rank])
        return min(next(changed_ranks, len(path)), self._placement.ranks.item(entry))

    def _choose_kind(self, entry: int, p_wrong: float) -> FindingKind:
        if p_wrong <= MISLABEL_THRESHOLD or self._inference.data.trusted[entry]:
            return FindingKind.DOUBTFUL
        return FindingKind.FOREIGN if self._placement.is_new[entry] else FindingKind.MISPLACED

    def _cite_member(self, neighbour: Neighbour, taxon: Taxon) -> NearestMember | None:
        if neighbour.entry == NO_INDEX:
            return None
        data = self._inference.data
        return NearestMember(data.cite_entry(neighbour.entry), neighbour.distance, data.cite_taxon(taxon))

    def _compare_neighbours(self, own: Neighbour, taxon: Taxon, other: Neighbour, other_taxon: Taxon) -> Fact:
        members = self._cite_member(own, taxon), self._cite_member(other, other_taxon)
        return NeighbourComparison(self._inference.data.cite_taxon(taxon), *members, self._as_identity)

    def _iter_remarks(self, entry: int, case_size: int) -> Iterator[Fact]:
        if self._is_tied(entry):
            yield TiedParts()
            return
        placement = self._placement
        if placement.new_ranks[entry] != NO_INDEX:
            yield NoBestTaxon(self._taxonomy.ranks[placement.new_ranks[entry]], placement.is_new.item(entry))
        if case_size > 1:
            yield JointTest(case_size - 1)
        if self._inference.data.trusted[entry]:
            yield TrustedEntry()

    def _is_tied(self, entry: int) -> bool:
        result = self._inference.results[self._placement.ranks.item(entry)]
        return bool(result.parts[entry] != NO_INDEX and result.is_tied[result.parts[entry]])

    def _find_nearest_in_other_case(self, entry: int, rank: int) -> Neighbour:
        """Return the nearest member of the taxon of `entry` that is also doubtful, but is not proposed to move."""
        placement, codes = self._placement, self._inference.codes[rank]
        members = np.flatnonzero(codes == codes[entry])
        is_unmoved = (placement.p_wrong[members] <= MISLABEL_THRESHOLD) & ~self._inference.data.unreliable[members]
        candidates = members[is_unmoved & (placement.cases[members] != placement.cases[entry])]
        return find_nearest_neighbours(self._inference.extractor.distances, np.array([entry]), candidates)[0]

    def _label_new_taxa(self, findings: list[Finding]) -> list[Finding]:
        """Label each cluster of two or more foreign entries, the largest first."""
        placement, clusters = self._placement, defaultdict(list)
        for finding in findings:
            rank = placement.new_ranks.item(finding.entry)
            if finding.kind is FindingKind.FOREIGN and rank != NO_INDEX:
                parent = self._original.rule.to_path(finding.proposed)[:rank]
                clusters[parent, placement.clusters.item(finding.entry)].append(finding.entry)
        counts: Counter[int] = Counter()
        labels = {}
        for (parent, _), members in sorted(clusters.items(), key=lambda item: -len(item[1])):
            if len(members) > 1:
                counts[len(parent)] += 1
                label = f"new {self._taxonomy.ranks[len(parent)]} {counts[len(parent)]}"
                self.new_taxa[(*parent, label)] = sorted(members)
                labels.update(dict.fromkeys(members, label))
        return [
            replace(item, new_taxon=labels[item.entry], group=labels[item.entry]) if item.entry in labels else item
            for item in findings
        ]

    def _label_groups(self, findings: list[Finding], keys: list[Hashable]) -> list[Finding]:
        """Assign one group label to the findings that share a key, unless they are in a new taxon."""
        rows = defaultdict(list)
        for row, key in enumerate(keys):
            if not findings[row].group:
                rows[key].append(row)
        for group in rows.values():
            if len(group) > 1:
                label = self._make_unique_label(self._format_group_title([findings[row] for row in group]))
                for row in group:
                    findings[row] = replace(findings[row], group=label)
        return findings

    def _format_group_title(self, findings: list[Finding]) -> str:
        first, paths = findings[0], self._taxonomy.paths
        if self._is_tied(first.entry):
            return f"tie in {paths[first.entry][first.rank]}"
        common = self._taxonomy.find_common_taxon(item.entry for item in findings)
        source = get_lowest_name(common[: max(first.rank, self._inference.anchors.genus_rank) + 1])
        target = self._original.rule.to_path(first.proposed)[first.rank]
        if target:
            return f"{source} to {target}"
        old_name = paths[first.entry][first.rank]
        return f"part of {old_name}" if source == old_name else f"{source} out of {old_name}"

    def _make_unique_label(self, title: str) -> str:
        self._label_counts[title] += 1
        return title if self._label_counts[title] == 1 else f"{title} ({self._label_counts[title]})"

    def _build_naming_findings(self) -> list[Finding]:
        """Return names for the empty ranks of entries whose labels are not doubtful, grouped by the proposed name."""
        placement, original, order = self._placement, self._original, self._order
        is_closed = ((original.codes == NO_INDEX) & (self._inference.codes != NO_INDEX)).any(0)
        entries = order[
            ((placement.cases == NO_INDEX) & ((placement.destination_ranks != NO_INDEX) | is_closed))[order]
        ]
        ranks, destinations = placement.destination_ranks[entries], placement.destinations[entries]
        own_neighbours = self._find_nearest_references(placement.references, entries, ranks, destinations)
        p_named = np.where(ranks != NO_INDEX, placement.p_named[entries], _GAP_FILL_CONFIDENCE)
        p_named, overlaps = adjust_for_overlap(self._inference.data, entries, p_named, own_neighbours)
        sizes = Counter(zip(ranks.tolist(), destinations.tolist(), strict=True))
        groups = {
            (rank, destination): self._make_unique_label(f"unnamed to {self._taxonomy.nodes[rank][destination][-1]}")
            for (rank, destination), size in sorted(sizes.items())
            if size > 1 and rank != NO_INDEX
        }
        cache: dict[tuple[Lineage, int, int], tuple[Lineage, int]] = {}
        findings = []
        columns = (
            entries.tolist(),
            ranks.tolist(),
            destinations.tolist(),
            p_named.tolist(),
            overlaps.tolist(),
            own_neighbours,
        )
        for entry, rank, destination, probability, overlap, own in zip(*columns, strict=True):
            current, taxon = (
                original.lineages[entry],
                self._taxonomy.nodes[rank][destination] if rank != NO_INDEX else (),
            )
            if (current, rank, destination) not in cache:
                cache[current, rank, destination] = self._fill_lineage(entry, taxon)
            proposed, first = cache[current, rank, destination]
            if probability <= MISLABEL_THRESHOLD or first == len(proposed):
                continue
            fact: Fact
            if member := self._cite_member(own, taxon):
                fact = NameFromNeighbour(original.ranks[first], member, self._as_identity)
            else:
                lower_name = next(filter(None, original.paths[entry][first:]))
                fact = NameFromLineage(original.ranks[first], lower_name, proposed[first])
            facts = fact, *_list_overlap_facts(overlap)
            fields = FindingKind.UNNAMED, first, to_confidence(probability), current, proposed, facts, own
            findings.append(Finding(entry, *fields, group=groups.get((rank, destination), "")))
        return findings

    def _fill_lineage(self, entry: int, destination: Taxon) -> tuple[Lineage, int]:
        """Return the lineage of `entry` with its empty ranks filled from `destination`, and the first filled rank."""
        names = destination + self._taxonomy.paths[entry][len(destination) :]
        lineage = tuple(name or current for name, current in zip(names, self._original.lineages[entry], strict=True))
        path, ranks = self._original.paths[entry], self._original.ranks
        filled_ranks = (
            rank for rank, name in enumerate(names) if name and not path[rank] and not is_unranked(ranks[rank])
        )
        return lineage, next(filled_ranks, len(ranks))
