"""The curation state: every property of the entries that an edit can change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from taxoheat.core.arrays import Mask
from taxoheat.model.finding import (
    PLACEMENT_KINDS,
    PLACEMENT_TOPIC,
    SEQUENCE_KINDS,
    DecisionKey,
    Finding,
    FindingAction,
    FindingKind,
)
from taxoheat.model.taxonomy import Lineage, Taxon, Taxonomy, map_rank_indices, move_lineage, select_ranks
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, NameRule


class Opinion(NamedTuple):
    """The lineage or exclusion that a colleague or another taxonomy proposes for an entry, where it differs.

    If `is_remark` is true, the opinion is not about the entry's placement and cannot be accepted. Its `decision`
    then identifies it.
    """

    source: str
    lineage: Lineage
    excluded: bool = False
    reason: str = ""
    is_remark: bool = False
    decision: str = ""

    @classmethod
    def create_remark(cls, source: str, lineage: Lineage, decision: str, explanation: str) -> Opinion:
        return cls(source, lineage, reason=f"{decision}. {explanation}", is_remark=True, decision=decision)


@dataclass(frozen=True, slots=True)
class EntryState:
    """Every property of one entry that an edit can change.

    Attributes
    ----------
    excluded : the entry keeps its lineage, but is a member of no taxon
    trusted : the entry is a type, which anchors its name; no finder moves it
    rejected, deferred : the keys of the findings that the curator has rejected, or moved to the end of the queue
    reversed : the markers whose sequence is exported as its reverse complement
    metadata : corrected cells, as (column name, text) pairs
    former_names : the (rank, name) pairs that its taxa had before they were renamed or merged
    """

    lineage: Lineage
    excluded: bool = False
    trusted: bool = False
    rejected: frozenset[DecisionKey] = frozenset()
    deferred: frozenset[DecisionKey] = frozenset()
    note: str = ""
    reversed: frozenset[str] = frozenset()
    metadata: tuple[tuple[str, str], ...] = ()
    opinions: tuple[Opinion, ...] = ()
    former_names: frozenset[tuple[int, str]] = frozenset()

    @property
    def is_confirmed(self) -> bool:
        """Whether the curator has rejected a finding against this lineage."""
        return any(key.topic == PLACEMENT_TOPIC for key in self.rejected)

    def with_new_placement(self, lineage: Lineage) -> EntryState:
        """Return the state after a move to `lineage`: not excluded, and with only the decisions about its sequences."""
        rejected, deferred = _filter_sequence_keys(self.rejected), _filter_sequence_keys(self.deferred)
        former_names = frozenset(
            (rank, name) for rank, name in self.former_names if lineage[rank] == self.lineage[rank]
        )
        return replace(
            self, lineage=lineage, excluded=False, rejected=rejected, deferred=deferred, former_names=former_names
        )

    def with_renamed_taxon(self, lineage: Lineage, rank: int) -> EntryState:
        """Return the state after its taxon at `rank` gets the name or parents in `lineage`.

        The old name is added to `former_names`.
        """
        former_names = (self.former_names | {(rank, self.lineage[rank])}) - {(rank, lineage[rank]), (rank, "")}
        return replace(self, lineage=lineage, former_names=former_names)

    def with_ranks(self, rank_indices: Sequence[int | None]) -> EntryState:
        """Return the state under new ranks. `rank_indices` has each new rank's index among the old ranks, or None."""
        opinions = tuple(
            opinion._replace(lineage=select_ranks(opinion.lineage, rank_indices)) for opinion in self.opinions
        )
        former_names = frozenset(
            (rank_indices.index(rank), name) for rank, name in self.former_names if rank in rank_indices
        )
        return replace(
            self, lineage=select_ranks(self.lineage, rank_indices), opinions=opinions, former_names=former_names
        )

    def has_different_placement(self, other: EntryState) -> bool:
        """Return whether `lineage` or `excluded` differs from that of `other`. The other fields are ignored."""
        return self.lineage != other.lineage or self.excluded != other.excluded

    def with_finding_accepted(self, finding: Finding) -> EntryState:
        """Return the state with the action of `finding` applied, and without the opinions that it then matches."""
        return self._apply_action(finding).drop_matched_opinions()

    def drop_matched_opinions(self) -> EntryState:
        opinions = tuple(opinion for opinion in self.opinions if not self.matches_opinion(opinion))
        return self if opinions == self.opinions else replace(self, opinions=opinions)

    def matches_opinion(self, opinion: Opinion) -> bool:
        if opinion.is_remark:
            return False
        return self.excluded if opinion.excluded else not self.excluded and self.lineage == opinion.lineage

    def _apply_action(self, finding: Finding) -> EntryState:
        match finding.action:
            case FindingAction.REFILE:
                return self.with_new_placement(finding.proposed)
            case FindingAction.RENAME:
                return self.with_renamed_taxon(finding.proposed, finding.rank)
            case FindingAction.EXCLUDE:
                return replace(self, excluded=True)
            case FindingAction.REVERSE:
                return replace(self, reversed=self.reversed | {finding.marker})
        return self

    def is_pending(self, finding: Finding) -> bool:
        """Return whether `finding` still needs a decision.

        A doubtful finding on a trusted entry does, because a mislabelled type is the most misleading error.
        """
        if self.rejected and finding.decision_key in self.rejected:
            return False
        if finding.is_opinion:  # an opinion may propose to restore an excluded entry
            return (
                bool(self.opinions) and self.lineage == finding.current and not (self.excluded and finding.is_exclusion)
            )
        if self.excluded:
            return False
        if finding.kind in SEQUENCE_KINDS:
            return not (finding.action is FindingAction.REVERSE and finding.marker in self.reversed)
        is_anchored = self.trusted and finding.kind in PLACEMENT_KINDS and finding.kind is not FindingKind.DOUBTFUL
        return self.lineage == finding.current and not is_anchored

    def is_deferred(self, finding: Finding) -> bool:
        return bool(self.deferred) and finding.decision_key in self.deferred


def _filter_sequence_keys(keys: frozenset[DecisionKey]) -> frozenset[DecisionKey]:
    return keys and frozenset(key for key in keys if key.topic in SEQUENCE_KINDS)


@dataclass(frozen=True, eq=False)
class Curation:
    """An `EntryState` for each entry. It is immutable, so a job can use it as a snapshot."""

    ranks: tuple[str, ...]
    states: tuple[EntryState, ...]
    rule: NameRule = DEFAULT_RULE
    checklist: Checklist | None = None

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The effective classification, in which an excluded entry has no names."""
        return Taxonomy(self.ranks, map(self._get_effective_lineage, self.states), self.rule)

    def _get_effective_lineage(self, state: EntryState) -> Lineage:
        return ("",) * len(self.ranks) if state.excluded else state.lineage

    @cached_property
    def excluded(self) -> Mask:
        return np.array([state.excluded for state in self.states])

    @cached_property
    def trusted(self) -> Mask:
        return np.array([state.trusted and not state.excluded for state in self.states])

    def get_confirmed_mask(self, marker: str) -> Mask:
        """Return the mask of the entries that have a rejected placement finding from `marker`."""
        key = DecisionKey(PLACEMENT_TOPIC, marker)
        return np.array([key in state.rejected for state in self.states])

    def with_ranks(self, ranks: tuple[str, ...]) -> Curation:
        """Return a copy with exactly `ranks`. A new rank has no names."""
        if ranks == self.ranks:
            return self
        rank_indices = map_rank_indices(ranks, self.ranks)
        converted_states = {state: state.with_ranks(rank_indices) for state in set(self.states)}
        return replace(self, ranks=ranks, states=tuple(map(converted_states.__getitem__, self.states)))

    def compute_accepted_states(self, findings: Iterable[Finding]) -> dict[int, EntryState]:
        """Return the states, by entry, that change if `findings` are accepted in order. Stale findings are skipped.

        Renames are applied last and from the lowest rank up, because every proposal uses the current names.
        """
        states: dict[int, EntryState] = {}
        renames: dict[int, list[Finding]] = defaultdict(list)
        for finding in findings:
            state = states.get(finding.entry, self.states[finding.entry])
            if finding.action is FindingAction.RENAME and self.states[finding.entry].is_pending(finding):
                renames[finding.rank].append(finding)
            elif state.is_pending(finding):
                states[finding.entry] = state.with_finding_accepted(finding)
        for rank in sorted(renames, reverse=True):
            self._apply_renames(states, renames[rank], rank)
        return {entry: state for entry, state in states.items() if state != self.states[entry]}

    def _apply_renames(self, states: dict[int, EntryState], findings: list[Finding], rank: int) -> None:
        """Apply the renaming `findings` at `rank` to `states`, in place.

        A name finding renames its whole taxon, including the entries that `states` has moved into it.
        """
        new_taxa = {finding.current[: rank + 1]: finding.proposed[: rank + 1] for finding in reversed(findings)}
        finding_by_entry = {finding.entry: finding for finding in reversed(findings)}
        renamed_taxa = {finding.current[: rank + 1] for finding in findings if finding.kind is FindingKind.NAME}
        members = {
            entry for taxon in renamed_taxa for entry in self.taxonomy.get_members(self.rule.to_path(taxon)).tolist()
        }
        for entry in sorted(finding_by_entry.keys() | states.keys() | members):
            original = self.states[entry]
            state = states.get(entry, original)
            taxon = state.lineage[: rank + 1]
            if entry in finding_by_entry and state.lineage == original.lineage:
                states[entry] = state.with_finding_accepted(finding_by_entry[entry])
            elif taxon in new_taxa and (
                entry in finding_by_entry or entry in members or taxon != original.lineage[: rank + 1]
            ):
                states[entry] = state.with_renamed_taxon(move_lineage(state.lineage, new_taxa[taxon]), rank)

    def find_filed_entries(self, taxon: Taxon) -> list[int]:
        """Return the members of `taxon`, and the excluded entries that would be members if they were restored."""
        excluded_entries = np.flatnonzero(self.excluded).tolist()
        members = self.taxonomy.get_members(taxon).tolist()
        return members + [
            entry for entry in excluded_entries if self.rule.to_path(self.states[entry].lineage)[: len(taxon)] == taxon
        ]

    def with_states(self, states: Mapping[int, EntryState]) -> Curation:
        """Return a copy with the new `states`, by entry. Raise `InputError` for a malformed lineage."""
        merged_states, excluded = list(self.states), self.excluded.copy()
        for entry, state in states.items():
            merged_states[entry], excluded[entry] = state, state.excluded
        updated = replace(self, states=tuple(merged_states))
        # The GUI needs these two cached properties to draw an edit, and patching is much faster than recomputing.
        taxonomy = self.taxonomy.with_lineages(
            {entry: self._get_effective_lineage(state) for entry, state in states.items()}
        )
        vars(updated).update(taxonomy=taxonomy, excluded=excluded)
        return updated
