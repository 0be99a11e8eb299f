"""Comparison of two taxonomies of the same entries."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taxoheat.clustering.agreement import compute_pair_scores
from taxoheat.core.errors import InputError
from taxoheat.model.curation import Curation
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Lineage, format_lineage
from taxoheat.nomenclature.ranks import match_ranks


class Difference(NamedTuple):
    """An entry whose lineages differ. `rank` is the highest differing rank. A side that lacks the entry is None."""

    id: str
    rank: str
    here: str | None
    there: str | None


class RankScore(NamedTuple):
    """The agreement at one rank. `adjusted_rand`, over entries named on both sides, is 1 if taxa differ only in
    name.
    """

    rank: str
    differing_count: int
    adjusted_rand: float | None


@dataclass(frozen=True)
class TaxonomyComparison:
    shared_count: int
    ranks: tuple[RankScore, ...]
    differences: tuple[Difference, ...]

    @property
    def summary(self) -> str:
        only_here_count = sum(difference.there is None for difference in self.differences)
        only_there_count = sum(difference.here is None for difference in self.differences)
        lines = [
            f"Entries in both: {self.shared_count:,}, of which filed differently: "
            f"{len(self.differences) - only_here_count - only_there_count:,}. Only here: {only_here_count:,}. Only "
            f"there: {only_there_count:,}."
        ]
        for rank, differing_count, adjusted_rand in self.ranks:
            score = "" if adjusted_rand is None else f"; adjusted Rand index {adjusted_rand:.3f}"
            lines.append(f"{rank}: {differing_count:,} named differently{score}")
        return "\n".join(lines)


def build_taxonomy_table(ids: tuple[str, ...], curation: Curation) -> TaxonomyTable:
    return TaxonomyTable(ids, curation.ranks, tuple(state.lineage for state in curation.states), rule=curation.rule)


def _score_rank(rank: str, here: list[Lineage], there: list[Lineage]) -> RankScore:
    pairs = list(zip(here, there, strict=True))
    named_pairs = [(repr(a), repr(b)) for a, b in pairs if a[-1] and b[-1]]
    codes = (np.unique(paths, return_inverse=True)[1] for paths in zip(*named_pairs, strict=True))
    adjusted_rand = compute_pair_scores(*codes)[0] if len(named_pairs) > 1 else None
    return RankScore(rank, sum(a[-1] != b[-1] for a, b in pairs), adjusted_rand)


def compare_taxonomies(here: TaxonomyTable, there: TaxonomyTable) -> TaxonomyComparison:
    """Compare `here` and `there` at the ranks that both have. Placeholders, such as `uncultured`, count as no name."""
    rule = here.rule | there.rule  # either side's overrides apply to both
    ours, theirs = (dict(zip(table.ids, table.lineages, strict=True)) for table in (here, there))
    shared_ids = [entry_id for entry_id in ours if entry_id in theirs]
    rank_indices = {rank: index for rank, index in enumerate(match_ranks(there.ranks, here.ranks)) if index is not None}
    if not shared_ids:
        raise InputError("the two taxonomies have no id in common")
    if not rank_indices:
        raise InputError(f"the taxonomies share no rank: {', '.join(here.ranks)} against {', '.join(there.ranks)}")
    ranks = [here.ranks[rank] for rank in rank_indices]
    left = [rule.to_path(tuple(ours[entry_id][rank] for rank in rank_indices)) for entry_id in shared_ids]
    right = [rule.to_path(tuple(theirs[entry_id][index] for index in rank_indices.values())) for entry_id in shared_ids]
    differences = [
        Difference(
            entry_id,
            next(rank for rank, x, y in zip(ranks, a, b, strict=True) if x != y),
            format_lineage(ours[entry_id]),
            format_lineage(theirs[entry_id]),
        )
        for entry_id, a, b in zip(shared_ids, left, right, strict=True)
        if a != b
    ]
    differences += [
        Difference(entry_id, "", format_lineage(ours[entry_id]), None) for entry_id in ours if entry_id not in theirs
    ]
    differences += [
        Difference(entry_id, "", None, format_lineage(theirs[entry_id])) for entry_id in theirs if entry_id not in ours
    ]
    scores = tuple(
        _score_rank(rank, [path[:depth] for path in left], [path[:depth] for path in right])
        for depth, rank in enumerate(ranks, 1)
    )
    return TaxonomyComparison(len(shared_ids), scores, tuple(differences))
