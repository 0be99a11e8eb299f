"""Conversion of opinions to `conflict` findings, each with the evidence of the distances.

An opinion is a complete lineage, and may differ from the project's in several ways. It is split into steps from the top
rank. A step shared by most members of a taxon applies to that taxon, so a renamed phylum is one group of findings. The
remainder is a move of the entry, and entries with the same move form one group.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.curation import Curation, Opinion
from taxoheat.model.distances import Distances
from taxoheat.model.evidence import Fact
from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.evidence.opinions import (
    ChangeDistances,
    ChangeVerdict,
    NameOnlyChange,
    OpinionReason,
    OpinionRemark,
    ProposedExclusion,
    ProposedLineage,
)
from taxoheat.model.evidence.sentences.opinions import join_names
from taxoheat.model.finding import (
    NO_NEIGHBOUR,
    FinderReport,
    Finding,
    FindingAction,
    FindingKind,
    Neighbour,
    find_nearest_neighbours,
)
from taxoheat.model.taxonomy import Lineage, Taxon, Taxonomy, get_lowest_name, list_path_taxa, move_lineage
from taxoheat.nomenclature.scientific_name import parse_name

_SAMPLE_SIZE = 8  # the number of entries per group whose distances are evaluated
_DECISIVE_RATIO = 1.2  # the minimum ratio of two distances for one to count as nearer
_SUPPORTED_CONFIDENCE, _UNDECIDED_CONFIDENCE, _OPPOSED_CONFIDENCE = 0.8, 0.5, 0.2
"""These values only sort the findings. They are not fitted to data."""


type MemberLookup = Callable[[Taxon], Indices]


class _LineageChange(NamedTuple):
    """A replacement of the path `old` by `new`, for the entries under `old`. Both paths end at the same rank."""

    source: str
    old: Taxon
    new: Taxon
    action: FindingAction


def find_opinion_conflicts(
    distances: Distances, curation: Curation, progress: Progress = ignore_progress, as_identity: bool = False
) -> FinderReport:
    """Return a finding for each step of each opinion that differs from the current state of its entry."""
    by_source: dict[str, list[tuple[int, Opinion]]] = defaultdict(list)
    for entry, state in enumerate(curation.states):
        for opinion in state.opinions:
            if not state.matches_opinion(opinion):
                by_source[opinion.source].append((entry, opinion))
    groups: dict[_LineageChange, list[tuple[int, Opinion]]] = defaultdict(list)
    findings = []
    for source, opinions in by_source.items():
        moves = [(entry, item) for entry, item in opinions if not (item.is_remark or item.excluded)]
        get_steps = cache(_OpinionSplitter(source, curation, moves).split_into_steps)
        for entry, opinion in moves:
            state = curation.states[entry]
            for step in get_steps(state.lineage, opinion.lineage, state.excluded):
                groups[step].append((entry, opinion))
        findings += [
            _build_non_move_finding(curation, entry, item)
            for entry, item in opinions
            if item.is_remark or item.excluded
        ]
    get_members = cache(curation.taxonomy.get_members)
    for index, (step, opinions) in enumerate(groups.items()):
        progress("Weighing opinions", index / len(groups))
        findings += _iter_step_findings(step, opinions, curation, distances, get_members, as_identity)
    return FinderReport(tuple(findings))


class _OpinionSplitter:
    def __init__(self, source: str, curation: Curation, opinions: list[tuple[int, Opinion]]) -> None:
        self._source, self._taxonomy, self._path_of = source, curation.taxonomy, curation.rule.to_path
        self._sizes: dict[Taxon, int] = {}
        self._taxa_by_name: dict[tuple[int, str], list[Taxon]] = defaultdict(list)
        for rank, nodes in enumerate(self._taxonomy.nodes):
            self._sizes.update(zip(nodes, self._taxonomy.count_members(rank).tolist(), strict=True))
            for node in nodes:
                self._taxa_by_name[rank, node[-1]].append(node)
        self._votes: Counter[tuple[Taxon, Taxon]] = Counter()
        pairs = Counter((self._taxonomy.paths[entry], opinion.lineage) for entry, opinion in opinions)
        for (path, other_lineage), count in pairs.items():
            for taxon in list_path_taxa(path):
                self._votes[taxon, other_lineage[: len(taxon)]] += count

    def split_into_steps(self, current: Lineage, other: Lineage, is_excluded: bool) -> list[_LineageChange]:
        path, other_path = self._path_of(current), self._path_of(other)
        differing = [rank for rank, name in enumerate(path) if name != other_path[rank]]
        if is_excluded:  # an excluded entry is restored in one step
            return [_LineageChange(self._source, current, self._to_project_path(path, other, 0), FindingAction.REFILE)]
        steps = []
        while differing:
            first = differing[0]
            taxon_ranks = (rank for rank in range(first, len(path)) if self._is_taxon_change(path[: rank + 1], other))
            last = next(taxon_ranks, differing[-1])
            old, new = (
                current[: last + 1],
                self._to_project_path(path, current[:first] + other[first : last + 1], first),
            )
            if self._path_of(new) != path[: last + 1]:
                steps.append(_LineageChange(self._source, old, new, self._choose_action(path[: last + 1], new, other)))
            differing = [rank for rank in differing if rank > last]
        return steps

    def _is_taxon_change(self, taxon: Taxon, other: Lineage) -> bool:
        """Return whether most members of `taxon` share the change to the lineage `other`.

        A singleton taxon qualifies only if it keeps its name or gets a new one. Otherwise only the entry moves.
        """
        size, name = self._sizes[taxon], other[len(taxon) - 1]
        is_taxon = size > 1 or name == taxon[-1] or (len(taxon) - 1, name) not in self._taxa_by_name
        return bool(name) and is_taxon and 2 * self._votes[taxon, other[: len(taxon)]] > size

    def _to_project_path(self, own_path: Taxon, target: Taxon, first: int) -> Taxon:
        """Return `target` under the project's path of its lowest existing taxon, whose parents the source may name
        differently.
        """
        for taxon in reversed(list_path_taxa(self._path_of(target))):
            rank = len(taxon) - 1
            if rank < first or (taxon in self._sizes and taxon != own_path[: rank + 1]):
                break
            homonyms = self._taxa_by_name.get((rank, taxon[-1]), [])
            if len(homonyms) == 1 and homonyms[0] != own_path[: rank + 1] and not parse_name(taxon[-1]).is_epithet:
                return move_lineage(target, homonyms[0])
        return target

    def _choose_action(self, old: Taxon, new: Taxon, other: Lineage) -> FindingAction:
        """Return `RENAME` for a change of a whole taxon, unless it merges into another; otherwise `REFILE`."""
        is_same_taxon = self._is_taxon_change(old, other) and (new[-1] == old[-1] or new not in self._sizes)
        return FindingAction.RENAME if is_same_taxon else FindingAction.REFILE


def _build_non_move_finding(curation: Curation, entry: int, opinion: Opinion) -> Finding:
    """Return the finding for an opinion that is an exclusion or a remark."""
    fact: Fact
    if opinion.is_remark:
        fact, action = OpinionRemark(opinion.source, opinion.reason), FindingAction.NONE
        subject = opinion.decision
    else:
        fact, action = ProposedExclusion(opinion.source, opinion.reason), FindingAction.EXCLUDE
        subject = "exclude it"
    lineage = curation.states[entry].lineage
    return Finding(
        entry,
        FindingKind.CONFLICT,
        len(lineage) - 1,
        _UNDECIDED_CONFIDENCE,
        lineage,
        lineage,
        (fact,),
        explicit_action=action,
        group=f"{opinion.source}: {subject}",
    )


def _iter_step_findings(
    step: _LineageChange,
    opinions: list[tuple[int, Opinion]],
    curation: Curation,
    distances: Distances,
    get_members: MemberLookup,
    as_identity: bool,
) -> Iterator[Finding]:
    entries = np.unique([entry for entry, _ in opinions])
    last = len(step.old) - 1
    first = next((rank for rank, name in enumerate(step.old) if name != step.new[rank]), last)
    proposal = ProposedLineage(step.source, step.old[first:], step.new[first:], curation.states[entries[0]].excluded)
    group = f"{step.source}: {join_names(proposal.old_names)} to {join_names(proposal.new_names)}"
    confidence, evaluation, neighbours = _evaluate_step(
        step, first, entries, curation.taxonomy, distances, get_members, as_identity
    )
    rank = last if step.action is FindingAction.RENAME else first
    for entry, opinion in opinions:
        current = curation.states[entry].lineage
        yield Finding(
            entry,
            FindingKind.CONFLICT,
            rank,
            confidence,
            current,
            move_lineage(current, step.new),
            (proposal, evaluation, OpinionReason(opinion.reason)) if opinion.reason else (proposal, evaluation),
            *neighbours.get(entry, (NO_NEIGHBOUR, NO_NEIGHBOUR)),
            explicit_action=step.action,
            group=group,
        )


def _evaluate_step(
    step: _LineageChange,
    first: int,
    entries: Indices,
    taxonomy: Taxonomy,
    distances: Distances,
    get_members: MemberLookup,
    as_identity: bool,
) -> tuple[float, Fact, dict[int, tuple[Neighbour, Neighbour]]]:
    """Return a confidence, a fact, and the nearest neighbours on the old and new sides for a sample of `entries`.

    The sides are the highest taxa that differ, excluding `entries`.
    """
    paths = [taxonomy.rule.to_path(names) for names in (step.old, step.new)]
    sides = [next((taxon for taxon in list_path_taxa(path) if len(taxon) > first), ()) for path in paths]
    old_side, new_side = (
        np.setdiff1d(get_members(side), entries, assume_unique=True) if side else entries[:0] for side in sides
    )
    if not len(new_side) and not len(old_side):
        return _UNDECIDED_CONFIDENCE, NameOnlyChange(), {}
    sample = entries[:: 1 + (len(entries) - 1) // _SAMPLE_SIZE]
    own, other = (find_nearest_neighbours(distances, sample, side) for side in (old_side, new_side))
    neighbours = dict(zip(sample.tolist(), zip(own, other, strict=True), strict=True))
    to_old, to_new = (_compute_known_median([item.distance for item in side]) for side in (own, other))
    old, new = (
        TaxonDistance(get_lowest_name(side), distance) if distance >= 0 else None
        for side, distance in zip(sides, (to_old, to_new), strict=True)
    )
    if _DECISIVE_RATIO * to_new < to_old:
        confidence, verdict = _SUPPORTED_CONFIDENCE, ChangeVerdict.SUPPORTED
    elif _DECISIVE_RATIO * to_old < to_new:
        confidence, verdict = _OPPOSED_CONFIDENCE, ChangeVerdict.OPPOSED
    else:
        confidence, verdict = _UNDECIDED_CONFIDENCE, ChangeVerdict.UNDECIDED
    return confidence, ChangeDistances(verdict, old, new, as_identity), neighbours


def _compute_known_median(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.median(known)) if known else np.nan
