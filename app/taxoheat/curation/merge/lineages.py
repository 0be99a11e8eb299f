"""The three-way merge of one entry's lineage, in taxonomies where either side may have renamed or moved taxa."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from taxoheat.curation.merge.decisions import TheirEntry, fills_higher_ranks
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.taxonomy import Lineage, Taxon, format_lineage, get_lowest_name, list_path_taxa, move_lineage
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.nomenclature.scientific_name import parse_name


class MergeConflictError(Exception):
    """A decision of theirs cannot be applied. The message gives the reason."""


def find_differing_ranks(first: Lineage, second: Lineage) -> list[int]:
    return [rank for rank, name in enumerate(first) if name != second[rank]]


class TaxonIndex:
    """The taxa of some entries, including excluded ones, by path, by name and by former name."""

    def __init__(self, states: Iterable[EntryState], rule: NameRule) -> None:
        self.taxa: set[Taxon] = set()
        self.former_names: dict[Taxon, set[str]] = defaultdict(set)
        self._by_name: dict[tuple[int, str], set[Taxon]] = defaultdict(set)
        self._by_former_name: dict[tuple[int, str], set[Taxon]] = defaultdict(set)
        for lineage, former_names in {(state.lineage, state.former_names) for state in states}:
            path = rule.to_path(lineage)
            for taxon in list_path_taxa(path):
                self.taxa.add(taxon)
                self._by_name[len(taxon) - 1, taxon[-1]].add(taxon)
            for rank, name in former_names:
                self._by_former_name[rank, name].add(path[: rank + 1])
                self.former_names[path[: rank + 1]].add(name)

    def find_matches(self, taxon: Taxon) -> set[Taxon]:
        """Return `taxon` itself, or else the taxa that have or had its name. A bare epithet must also match its
        genus.
        """
        if taxon in self.taxa:
            return {taxon}
        key = len(taxon) - 1, taxon[-1]
        candidates = self._by_name.get(key) or self._by_former_name.get(key, set())
        is_epithet = parse_name(taxon[-1]).is_epithet
        return {candidate for candidate in candidates if not is_epithet or candidate[-2:-1] == taxon[-2:-1]}


class LineageMerge:
    """Merges lineages under our ranks. A rank that they lack is empty in their states, so they never change it."""

    def __init__(
        self,
        theirs: Sequence[TheirEntry],
        their_ranks: tuple[str, ...],
        rank_indices: list[int | None],
        ours: Curation,
        old_ranks: tuple[str, ...],
    ) -> None:
        """`rank_indices` has the index in `their_ranks` of each of our ranks, or None.

        `old_ranks` are ours before the merge. The base has no names at the other ranks.
        """
        self._their_ranks, self._rank_indices = their_ranks, rank_indices
        self.convert_state = cache(lambda state: state.with_ranks(self._rank_indices))
        self._to_path = cache(ours.rule.to_path)
        base_indices = [
            index if rank in old_ranks else None for rank, index in zip(ours.ranks, rank_indices, strict=True)
        ]
        convert_base = cache(lambda state: state.with_ranks(base_indices))
        pairs = Counter(
            (convert_base(their_entry.base), self.convert_state(their_entry.state)) for their_entry in theirs
        )
        self._base = TaxonIndex((base for base, _ in pairs), ours.rule)
        self._theirs = TaxonIndex((state for _, state in pairs), ours.rule)
        self._ours = TaxonIndex(ours.states, ours.rule)
        self._successors: dict[Taxon, Counter[Taxon]] = defaultdict(Counter)
        for (base, state), count in pairs.items():
            for taxon in set(list_path_taxa(self._to_path(base.lineage))) - self._theirs.taxa:
                self._successors[taxon][state.lineage[: len(taxon)]] += count

    def find_emptied_taxon(self, lineage: Lineage) -> tuple[Taxon, Taxon]:
        """Return the highest taxon in `lineage` that they emptied and the target of most of its entries, or
        ((), ()).
        """
        taxa = list_path_taxa(self._to_path(lineage)) if self._successors else []
        taxon = next((candidate for candidate in taxa if candidate in self._successors), ())
        return taxon, self._successors[taxon].most_common(1)[0][0] if taxon else ()

    def find_missing_rank(self, their_entry: TheirEntry) -> str:
        """Return the name of a rank that our side lacks and at which they named `their_entry`, or ""."""
        changed = find_differing_ranks(their_entry.base.lineage, their_entry.state.lineage)
        missing = (rank for rank in changed if rank not in self._rank_indices and their_entry.state.lineage[rank])
        return next((self._their_ranks[rank] for rank in missing), "")

    def is_same_placement(self, theirs: EntryState, ours: EntryState, ranks: Iterable[int]) -> bool:
        """Return whether the lowest name that both sides have, and the names at `ranks`, are equal or were renamed by
        us.
        """
        their_path = self._to_path(theirs.lineage)
        comparable_path = tuple(
            their_path[rank] if rank_index is None or (rank, their_path[rank]) in ours.former_names else name
            for rank, (rank_index, name) in enumerate(zip(self._rank_indices, self._to_path(ours.lineage), strict=True))
        )
        return get_lowest_name(their_path) == get_lowest_name(comparable_path) and all(
            their_path[rank] == comparable_path[rank] for rank in ranks
        )

    def is_renaming(self, base: EntryState, theirs: EntryState, rank: int) -> bool:
        return (rank, base.lineage[rank]) in theirs.former_names - base.former_names

    def merge_lineage(self, base: EntryState, theirs: EntryState, ours: EntryState) -> Lineage:
        """Return each rank's name from the side that changed it. Raise `MergeConflictError` if both did."""
        changed = find_differing_ranks(base.lineage, theirs.lineage)
        if all(ours.lineage[rank] == theirs.lineage[rank] for rank in changed):
            return ours.lineage
        base_path, their_path, our_path = (self._to_path(state.lineage) for state in (base, theirs, ours))
        if fills_higher_ranks(base_path, their_path) and self._has_left_taxon(base_path, our_path, changed[-1]):
            return ours.lineage  # they named the parents of its former taxon
        conflict = MergeConflictError(f"here it is filed under {format_lineage(ours.lineage) or 'no taxon'}")
        conflict_ranks = [
            rank
            for rank in changed
            if our_path[rank] not in (base_path[rank], their_path[rank])
            and ((rank, base_path[rank]) not in ours.former_names or self.is_renaming(base, theirs, rank))
        ]
        if changed[-1] in conflict_ranks:
            raise conflict
        target = self._resolve_target(base_path, their_path[: changed[-1] + 1])
        if any(rank >= len(target) for rank in conflict_ranks):
            raise conflict
        by_rank = (theirs.lineage[rank] if rank in changed else name for rank, name in enumerate(ours.lineage))
        lineage = target + tuple(by_rank)[len(target) :]
        new_path = self._to_path(lineage)
        # If we moved the entry into another lower taxon, it must not get parents that they did not give that taxon.
        for taxon in list_path_taxa(our_path):
            if len(taxon) <= changed[-1] + 1 or taxon[-1] == base_path[len(taxon) - 1]:
                continue
            matches = self._theirs.find_matches(taxon)
            if matches and not any(
                all(path[rank] in (new_path[rank], their_path[rank]) for rank in changed) for path in matches
            ):
                raise conflict
        return lineage

    def _has_left_taxon(self, base_path: Taxon, our_path: Taxon, parent_rank: int) -> bool:
        """Return whether they moved the whole taxon below `parent_rank`, and we have the entry in another old taxon."""
        taxon = next((taxon for taxon in list_path_taxa(base_path) if len(taxon) > parent_rank + 1), ())
        if taxon not in self._successors or our_path[len(taxon) - 1] in ("", taxon[-1]):
            return False
        return bool(self._base.find_matches(our_path[: len(taxon)]))

    def _resolve_target(self, base_path: Taxon, their_path: Taxon) -> Taxon:
        """Return our path for the lowest existing taxon into which they moved the entry, or () if there is none."""
        for taxon in reversed(list_path_taxa(their_path)):
            rank = len(taxon) - 1
            former = ((*taxon[:-1], name) for name in sorted(self._theirs.former_names.get(taxon, ())))
            base_matches = next(filter(None, map(self._base.find_matches, (taxon, *former))), set())
            if len(base_matches) != 1 or base_path[: rank + 1] in base_matches:
                continue
            (base,) = base_matches
            our_matches = self._ours.find_matches(base) or self._ours.find_matches(taxon)
            if len(our_matches) != 1:
                raise MergeConflictError(
                    f"here there {'are several taxa' if our_matches else 'is no taxon'} named {taxon[-1]}"
                )
            target = tuple(
                name if name != old else new for old, new, name in zip(base, taxon, min(our_matches), strict=True)
            )
            # They may also have put that taxon under another parent, which this side may have changed in turn.
            return move_lineage(target, self._resolve_target(base, taxon[:-1])) if min(our_matches) == base else target
        return ()

    def build_opinion_lineage(self, base: EntryState, theirs: EntryState, ours: EntryState) -> Lineage:
        """Return their lineage down to the last rank that they changed, with our names where theirs are outdated."""
        changed, their_path = find_differing_ranks(base.lineage, theirs.lineage), self._to_path(theirs.lineage)
        last_rank = changed[-1] if changed else len(their_path)

        def is_theirs(rank: int) -> bool:
            if rank in changed:
                return True
            is_outdated = rank < last_rank and changed and not self._ours.find_matches(their_path[: rank + 1])
            is_renamed = changed and (rank, their_path[rank]) in ours.former_names
            return self._rank_indices[rank] is not None and rank <= last_rank and not (is_outdated or is_renamed)

        return tuple(theirs.lineage[rank] if is_theirs(rank) else name for rank, name in enumerate(ours.lineage))
