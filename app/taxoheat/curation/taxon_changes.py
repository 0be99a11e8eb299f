"""The renames, merges and reparentings of whole taxa, and their effect on entries that the edits did not include.

An edit stores only states of entries, so the changes of taxa are derived from those. A taxon has changed if all its
members have left it. The change is certain if they record its name as a former name, or if several keep its name under
another parent. Otherwise they may have been mislabelled, and the change is only proposed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from taxoheat.curation.history import History
from taxoheat.model.curation import Curation, EntryState, Opinion
from taxoheat.model.taxonomy import Taxon, list_path_taxa, map_rank_indices, move_lineage
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.nomenclature.scientific_name import parse_name

type StatePairs = Iterable[tuple[EntryState, EntryState]]
type TaxonResolver = Callable[[Taxon], Taxon]


class TaxonChanges(NamedTuple):
    """The new path of each taxon that one edit changed. `possible` includes `certain`."""

    certain: dict[Taxon, Taxon]
    possible: dict[Taxon, Taxon]


def apply_taxon_changes(targets: Mapping[Taxon, Taxon], path: Taxon) -> Taxon:
    """Return `path` after the change of its lowest taxon that is a key of `targets`."""
    taxa = reversed(list_path_taxa(path))
    return next((move_lineage(path, targets[taxon]) for taxon in taxa if taxon in targets), path)


def count_taxon_members(states: Iterable[EntryState], rule: NameRule) -> Counter[Taxon]:
    counts = Counter[Taxon]()
    for lineage, count in Counter(state.lineage for state in states if not state.excluded).items():
        counts.update(dict.fromkeys(list_path_taxa(rule.to_path(lineage)), count))
    return counts


def _get_all_names(state: EntryState, rank: int) -> set[str]:
    return {state.lineage[rank], *(name for former_rank, name in state.former_names if former_rank == rank)}


def find_taxon_changes(pairs: StatePairs, member_counts: Counter[Taxon], rule: NameRule) -> TaxonChanges:
    """Return the changes of taxa in `pairs`, which are entries' states before and after one edit.

    `member_counts` has the size of each taxon before the edit.
    """
    departure_counts = Counter[Taxon]()
    targets: dict[Taxon, Counter[Taxon]] = defaultdict(Counter)
    successors: dict[Taxon, Counter[Taxon]] = defaultdict(Counter)  # the targets that have or had the taxon's name
    for (before, after), count in Counter(pair for pair in pairs if pair[0].lineage != pair[1].lineage).items():
        new_path = rule.to_path(after.lineage)
        for taxon in list_path_taxa(rule.to_path(before.lineage)):
            rank, target = len(taxon) - 1, new_path[: len(taxon)]
            if target != taxon:
                departure_counts[taxon] += 0 if before.excluded else count
                targets[taxon][target] += count
                if target[-1] and _get_all_names(before, rank) & _get_all_names(after, rank):
                    successors[taxon][target] += count
    changes = TaxonChanges({}, {})
    for taxon in sorted(targets, key=len):
        ((target, count),) = (successors[taxon] or targets[taxon]).most_common(1)
        is_implied = all(apply_taxon_changes(parent_targets, taxon) == target for parent_targets in changes)
        if is_implied or departure_counts[taxon] < member_counts[taxon]:
            continue
        if successors[taxon]:
            changes.possible[taxon] = target
            if count > 1 or target[-1] != taxon[-1] or _has_compatible_names(taxon, target):
                changes.certain[taxon] = target
        elif target[-1] and count > 1 and len(targets[taxon]) == 1:
            changes.possible[taxon] = target
    return changes


def _has_compatible_names(partial_path: Taxon, path: Taxon) -> bool:
    return all(name in ("", other_name) for name, other_name in zip(partial_path, path, strict=True))


def follow_taxa(state: EntryState, resolve_taxon: TaxonResolver, rule: NameRule) -> EntryState:
    """Return `state` in the taxa that `resolve_taxon` gives for its own. Its marks are preserved."""
    path = rule.to_path(state.lineage)
    new_path = resolve_taxon(path)
    if new_path == path:
        return state
    renamed = {
        (len(taxon) - 1, taxon[-1])
        for taxon in list_path_taxa(path)
        if taxon[-1] != resolve_taxon(taxon)[-1] == new_path[len(taxon) - 1]
    }
    same_ranks = {rank for rank, _ in renamed} | {rank for rank, name in enumerate(path) if name == new_path[rank]}
    former_names = frozenset(
        (rank, name) for rank, name in state.former_names | renamed if rank in same_ranks and name != new_path[rank]
    )
    lineage = tuple(text if old == new else new for text, old, new in zip(state.lineage, path, new_path, strict=True))
    return replace(state, lineage=lineage, former_names=former_names)


def follow_or_propose(
    state: EntryState, resolve_certain: TaxonResolver, resolve_possible: TaxonResolver, rule: NameRule, source: str
) -> EntryState:
    """Return `state` after the certain changes of its taxa, with an opinion of `source` for the other changes."""
    followed, proposed = (follow_taxa(state, resolve, rule) for resolve in (resolve_certain, resolve_possible))
    if followed.lineage == proposed.lineage or state.excluded:
        return followed
    opinion = Opinion(source, proposed.lineage, reason="All other entries of its taxon were moved there.")
    return replace(followed, opinions=(*followed.opinions, opinion))


class _TaxonSuccession:
    """Resolves a path that has current or former names, or both, to the current path.

    `steps` are the changes of each edit, oldest first, and `taxa` are the current taxa.
    """

    def __init__(self, steps: Iterable[Mapping[Taxon, Taxon]], taxa: Iterable[Taxon]) -> None:
        self._steps, self._taxa = list(filter(None, steps)), set(taxa)
        self._current_names = {(len(taxon), taxon[-1]) for taxon in self._taxa}
        self._changes_by_name: dict[tuple[int, str], list[tuple[Taxon, int]]] = defaultdict(list)
        for step_index, targets in enumerate(self._steps):
            for taxon in targets:
                self._changes_by_name[len(taxon), taxon[-1]].append((taxon, step_index))
        self.resolve_taxon = cache(self._resolve_taxon)

    def _replay_steps(self, path: Taxon, first_step: int) -> Taxon:
        for targets in self._steps[first_step:]:
            path = apply_taxon_changes(targets, path)
        return path

    def _resolve_taxon(self, taxon: Taxon) -> Taxon:
        if not taxon or taxon in self._taxa:  # a name that is in use again means the current taxon
            return taxon
        parent, key = self.resolve_taxon(taxon[:-1]), (len(taxon), taxon[-1])
        changes, unchanged = self._changes_by_name[key], (*parent, taxon[-1])
        matches = [(old, step) for old, step in changes if old == taxon]
        if not matches and unchanged not in self._taxa:
            matches = [(old, step) for old, step in changes if self._replay_steps(old[:-1], step) == parent]
        if matches:
            return self._replay_steps(*matches[-1])
        # A lineage that lacks higher names gets the new name, unless that could be the name of a homonym.
        names = {self._replay_steps(old, step)[-1] for old, step in changes if _has_compatible_names(taxon, old)}
        if len(names) != 1 or (not any(taxon[-2:-1]) and parse_name(taxon[-1]).is_epithet):
            return unchanged
        has_homonym = key in self._current_names and not any(taxon[-2:-1])
        return unchanged if has_homonym else (*parent, *names)


def _iter_history_changes(history: History, curation: Curation) -> Iterator[TaxonChanges]:
    """Yield the changes of each applied edit under the ranks of `curation`, newest first."""
    rule, member_counts = curation.rule, count_taxon_members(curation.states, curation.rule)
    for index in reversed(range(history.position)):
        edit = history.edits[index]
        convert_before, convert_after = (
            cache(partial(EntryState.with_ranks, rank_indices=map_rank_indices(curation.ranks, extent.ranks)))
            for extent in (history.get_extent_at(index), edit.extent)
        )
        member_counts.subtract(count_taxon_members(map(convert_after, edit.after.values()), rule))
        member_counts.update(count_taxon_members(map(convert_before, edit.before.values()), rule))
        pairs = ((convert_before(state), convert_after(edit.after[entry])) for entry, state in edit.before.items())
        yield find_taxon_changes(pairs, member_counts, rule)


def follow_history(history: History, curation: Curation, states: Iterable[EntryState]) -> list[EntryState]:
    """Return the `states` of new entries after the changes of taxa in `history`, which led to `curation`."""
    steps, taxa = (
        list(_iter_history_changes(history, curation))[::-1],
        count_taxon_members(curation.states, curation.rule),
    )
    certain = _TaxonSuccession((step.certain for step in steps), taxa)
    possible = _TaxonSuccession((step.possible for step in steps), taxa)

    @cache  # many entries share a state
    def follow_state(state: EntryState) -> EntryState:
        return follow_or_propose(state, certain.resolve_taxon, possible.resolve_taxon, curation.rule, "An earlier edit")

    return list(map(follow_state, states))
