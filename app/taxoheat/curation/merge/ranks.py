"""The three-way merge of the lists of ranks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taxoheat.curation.document import Document
from taxoheat.curation.history import CurationWork, EditOrigin, History, MergeCredit
from taxoheat.curation.merge.decisions import FieldChange, collect_field_changes
from taxoheat.model.curation import EntryState
from taxoheat.nomenclature.ranks import RANK_LEVELS, match_ranks


@dataclass(frozen=True)
class RankMerge:
    """The merged `ranks`.

    Attributes
    ----------
    names : our name for each of their ranks
    retained : the ranks that they removed, and that stay because of our edits
    credits : their edits of the ranks that are applied
    """

    ranks: tuple[str, ...]
    names: dict[str, str]
    retained: tuple[str, ...]
    credits: tuple[MergeCredit, ...]

    def translate_ranks(self, their_ranks: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.names.get(rank, rank) for rank in their_ranks)


def _get_credit_field(rank: str) -> str:
    return f"rank {rank}"


def _find_rank_edits(history: History) -> dict[str, list[EditOrigin]]:
    """Return the applied edits that added or removed each rank, oldest first. A merge gives the edit that it took."""
    origins = defaultdict(list)
    for index, edit in enumerate(history.applied_edits):
        for rank in sorted(set(history.get_extent_at(index).ranks) ^ set(edit.extent.ranks)):
            credited = (credit.origin for credit in edit.credits if credit.field == _get_credit_field(rank))
            origins[rank].append(next(credited, edit.origin))
    return dict(origins)


def _collect_origins(history: History) -> set[EditOrigin]:
    credited = (credit.origin for edit in history.applied_edits for credit in edit.credits)
    return {*credited, *(edit.origin for edit in history.edits)}


def _match_rank_names(document: Document, work: CurationWork) -> dict[str, str]:
    """Return our name for each rank that they have or had. A rank that we never had keeps its name."""
    our_ranks = (*document.project_data.loaded.ranks, *_find_rank_edits(document.history), *document.curation.ranks)
    spellings = {rank.casefold(): rank for rank in our_ranks}
    their_ranks = (*work.entries.table.ranks, *_find_rank_edits(work.history))
    names = {rank: spellings.get(rank.casefold(), rank) for rank in their_ranks}
    for theirs, ours in (
        (work.history.start.ranks, document.history.start.ranks),
        (work.curation.ranks, document.curation.ranks),
    ):
        matches = zip(ours, match_ranks(theirs, ours), strict=True)
        names |= {theirs[index]: rank for rank, index in matches if index is not None}
    return names


def find_edited_entries(changes: Mapping[int, list[FieldChange]], states: Sequence[EntryState], rank: int) -> list[int]:
    """Return the entries whose `states` have a name at `rank` from one of their `changes`."""
    return [
        entry
        for entry, entry_changes in changes.items()
        if states[entry].lineage[rank]
        and any(
            change.is_applied and change.before.lineage[rank] != change.after.lineage[rank] for change in entry_changes
        )
    ]


def _has_edited_names(document: Document, rank: str) -> bool:
    changes, curation = collect_field_changes(document.history, document.loaded), document.curation
    return bool(find_edited_entries(changes, curation.states, curation.ranks.index(rank)))


def _find_insertion_index(ranks: list[str], rank: str, their_ranks: list[str]) -> int:
    """Return the index in `ranks` for `rank`: below those above it in `their_ranks`, and then by level."""
    higher_ranks = their_ranks[: their_ranks.index(rank)]
    index = max((ranks.index(name) + 1 for name in higher_ranks if name in ranks), default=0)
    level = RANK_LEVELS.get(rank.casefold(), 0)
    while index < len(ranks) and ranks[index] not in their_ranks:
        if RANK_LEVELS.get(ranks[index].casefold(), level) >= level:
            break
        index += 1
    return index


def merge_ranks(document: Document, work: CurationWork, is_carry_on: bool) -> RankMerge:
    """Return our ranks with those that they added, and without those that they removed and we have not edited.

    Unless `is_carry_on`, the ranks that only their original files have are added too.
    """
    names, ranks, retained = _match_rank_names(document, work), list(document.curation.ranks), []
    their_ranks = [names[rank] for rank in work.curation.ranks]
    our_edits, credits = _find_rank_edits(document.history), []
    our_origins, their_origins = _collect_origins(document.history), _collect_origins(work.history)
    for their_name, origins in _find_rank_edits(work.history).items():
        rank = names[their_name]
        if origins[-1] in our_origins or (rank in ranks) == (rank in their_ranks):
            continue
        if rank in their_ranks:
            ranks.insert(_find_insertion_index(ranks, rank, their_ranks), rank)
        elif their_name not in work.history.start.ranks and our_origins.isdisjoint(origins):
            continue  # they removed a rank of their own, which has the name of one of ours
        elif (
            their_origins.issuperset(our_edits.get(rank, [])[-1:])
            and len(ranks) > 1
            and not _has_edited_names(document, rank)
        ):
            ranks.remove(rank)
        else:
            retained.append(rank)
            continue
        credits.append(MergeCredit(origins[-1], _get_credit_field(rank), ()))
    known_ranks = {*document.history.start.ranks, *our_edits, *ranks}
    unmatched_ranks = [rank for rank in ranks if rank not in their_ranks]
    for rank in (names[name] for name in work.history.start.ranks if not is_carry_on):
        has_synonym = any(match_ranks([rank], [other]) == [0] for other in unmatched_ranks)  # such as `kingdom`
        if rank in their_ranks and rank not in known_ranks and not has_synonym:
            ranks.insert(_find_insertion_index(ranks, rank, their_ranks), rank)
    return RankMerge(tuple(ranks), names, tuple(retained), tuple(credits))
