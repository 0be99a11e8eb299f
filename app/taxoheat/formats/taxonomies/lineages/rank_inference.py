"""Inferring the ranks of the names in lineages that do not state them.

Lineages of equal length, or that are only truncated, keep their positions, and each column's rank is inferred from its
names. Other lineages, and those whose endings show that they are shifted, are aligned name by name:

1. A name whose form implies its rank is an anchor, if it agrees with the other anchors of its lineage.
2. The names between two anchors get the main ranks between them, if the counts are equal.
3. Any other name gets the rank that it has in most other lineages, or else the next unused one.
4. Names in excess of the ranks are unranked clades. Each gets its own column, so no name is lost.

No position gives a rank to a Latin name that lacks the ending of that rank, unless its lineage is complete. Except
in a table of fixed ranks, no position gives a rank to a name below a supergroup of eukaryotes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from taxoheat.formats.taxonomies.lineages.rank_table import CLADE, build_rank_columns, make_clade_headings, pad_lineages
from taxoheat.formats.taxonomies.lineages.ranks import (
    has_supergroup,
    infer_name_ranks,
    is_animal_lineage,
    is_informal,
    lacks_rank_ending,
)
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import MAIN_RANKS, PROKARYOTES, RANK_LEVELS
from taxoheat.nomenclature.scientific_name import parse_name

_LINNAEAN = tuple(rank for rank in MAIN_RANKS if rank != "kingdom")
_POSITIONAL_RANKS = _LINNAEAN[:-1]  # a species is recognised by its form
_PR2_RANKS = frozendict(
    {
        8: ("domain", "supergroup", "division", *MAIN_RANKS[3:]),
        9: ("domain", "supergroup", "division", "subdivision", *MAIN_RANKS[3:]),
    }
)
_TOP_LEVEL, _BOTTOM_LEVEL = -1.0, 99.0

type _RankVotes = defaultdict[tuple[str, int], Counter[str]]


def infer_ranks(lineages: Sequence[Lineage]) -> tuple[tuple[str, ...], list[Lineage]]:
    """Return the ranks, and `lineages` with one name per rank. `lineages` are distinct, and "" in one is a gap."""
    suggested = [infer_name_ranks(names) for names in lineages]
    ranks = _assign_column_ranks(lineages, suggested)
    anchors = [_select_anchors(row_ranks, ranks) for row_ranks in suggested]
    are_ranks_known = all(rank in RANK_LEVELS for rank in ranks)
    is_pr2 = ranks in _PR2_RANKS.values()
    unranked_rows = {row for row, names in enumerate(lineages) if not is_pr2 and _is_unranked(names, anchors[row])}
    if not is_pr2 and any("subgenus" in column and "species" in column for column in zip_longest(*anchors)):
        assigned_ranks = _assign_name_ranks(lineages, anchors)
    elif len({len(names) for names in lineages if any(map(is_name, names))}) <= 1:
        is_regular = is_pr2 or _is_fixed_rank_table(anchors, ranks)
        shifted_rows = set() if is_regular else _find_shifted_rows(lineages, anchors, ranks) | unranked_rows
        if not shifted_rows:
            return ranks, pad_lineages(lineages, len(ranks))
        if are_ranks_known:
            anchors = [
                anchors[row] if row in shifted_rows else list(ranks[: len(names)]) for row, names in enumerate(lineages)
            ]
        assigned_ranks = _assign_name_ranks(lineages, anchors)
    elif not unranked_rows and _are_positions_consistent(anchors, ranks):
        if not are_ranks_known or is_pr2:
            return ranks, pad_lineages(lineages, len(ranks))
        assigned_ranks = anchors = [list(ranks[: len(names)]) for names in lineages]
    else:
        if _are_leaves_genera(lineages, anchors):
            _anchor_leaves_as_genera(lineages, anchors)
        _assign_anchors_by_position(lineages, anchors)
        assigned_ranks = _assign_name_ranks(lineages, anchors)
    _correct_skipped_ranks(lineages, suggested, anchors, assigned_ranks)
    used_ranks = set(chain.from_iterable(assigned_ranks)) - {CLADE}
    return build_rank_columns(lineages, assigned_ranks, sorted(used_ranks, key=RANK_LEVELS.__getitem__))


def _is_unranked(names: Lineage, anchors: Sequence[str]) -> bool:
    """Return whether `names` is a lineage of eukaryotes that has a supergroup, or is long and has no higher anchor."""
    is_long = len(names) > len(_LINNAEAN) and names[0] == "Eukaryota"
    return has_supergroup(names) or (is_long and set(anchors[1:]) <= {"", "genus"})


def _is_fixed_rank_table(anchors: Sequence[Sequence[str]], ranks: Sequence[str]) -> bool:
    """Return whether several lineages all have a family, some have an order, and every anchor is in its column."""
    has_families = len(anchors) > 1 and all("family" in own_anchors for own_anchors in anchors)
    return has_families and "order" in chain.from_iterable(anchors) and _are_positions_consistent(anchors, ranks)


def _find_shifted_rows(lineages: Sequence[Lineage], anchors: Sequence[Sequence[str]], ranks: Sequence[str]) -> set[int]:
    """Return the indices of the `lineages` whose family, or two other main ranks, lie outside their usual columns."""
    positions = Counter((rank, index) for own in anchors for index, rank in enumerate(own) if rank in MAIN_RANKS[2:])
    usual_indices = {rank: index for (rank, index), _ in reversed(positions.most_common())}
    usual_indices |= {rank: index for index, rank in enumerate(ranks)}
    shifted_rows = set()
    for row, (names, own_anchors) in enumerate(zip(lineages, anchors, strict=True)):
        displaced = [
            rank
            for index, rank in enumerate(own_anchors)
            if rank in MAIN_RANKS[2:] and usual_indices[rank] != index and names.count(names[index]) == 1
        ]
        if len(displaced) > 1 or displaced == ["family"]:
            shifted_rows.add(row)
    return shifted_rows


def _anchor_leaves_as_genera(lineages: Sequence[Lineage], anchors: Sequence[list[str]]) -> None:
    for names, own_anchors in zip(lineages, anchors, strict=True):
        has_free_leaf = names and not own_anchors[-1] and not parse_name(names[-1]).is_above_genus
        if has_free_leaf and all(RANK_LEVELS[rank] < RANK_LEVELS["genus"] for rank in own_anchors if rank):
            own_anchors[-1] = "genus"


def _correct_skipped_ranks(
    lineages: Sequence[Lineage],
    suggested: Sequence[Sequence[str]],
    anchors: Sequence[Sequence[str]],
    assigned_ranks: Sequence[list[str]],
) -> None:
    """Correct each rank in `assigned_ranks` whose name lacks its ending, unless the lineage is complete.

    The last name of a lineage is then its genus, if the code prescribes an ending for every rank that it skips.
    """
    suggested_ranks = set(chain.from_iterable(suggested))
    parents = {names[:end] for names in lineages for end in range(1, len(names)) if is_name(names[end])}
    for names, own_suggested, own_anchors, ranks in zip(lineages, suggested, anchors, assigned_ranks, strict=True):
        if _is_complete(names, own_anchors, ranks):
            continue
        for index, rank in enumerate(ranks):
            if rank not in suggested_ranks or own_suggested[index] or not lacks_rank_ending(names, index, rank):
                continue
            is_leaf = names[: index + 1] not in parents and len(names) - index <= 2
            has_endings = names[0] in PROKARYOTES or (own_suggested[index - 1] and not is_animal_lineage(names))
            if is_leaf and has_endings and not parse_name(names[index]).is_above_genus:
                ranks[index:] = ["genus", CLADE][: len(names) - index]
            else:
                ranks[index] = CLADE
        if ranks[-2:] == ["genus", CLADE] and not is_name(names[-1]):
            ranks[-1] = "species"


def _is_complete(names: Lineage, anchors: Sequence[str], ranks: Sequence[str]) -> bool:
    """Return whether `ranks` include order, family and a named genus, with no name left over."""
    if CLADE in ranks or not {"order", "family", "genus"} <= set(ranks):
        return False
    # The lineages of protists have any length, so the count of their names proves nothing.
    is_coincidence = names[0] == "Eukaryota" and not all(anchors)
    return is_name(names[ranks.index("genus")]) and not is_coincidence


def infer_column_ranks(lineages: Sequence[Lineage]) -> tuple[str, ...]:
    """Return the ranks of the columns of `lineages`, for a table without headings."""
    return _assign_column_ranks(lineages, [infer_name_ranks(names) for names in lineages])


def _select_anchors(suggested: Sequence[str], by_position: Sequence[str] = ()) -> list[str]:
    """Return `suggested`, with "" for the ranks that violate the top-down order."""
    indices = [index for index, rank in enumerate(suggested) if rank]
    levels = [RANK_LEVELS[suggested[index]] for index in indices]
    if levels == sorted(set(levels)):
        return list(suggested)
    chains: list[tuple[float, list[int]]] = []  # for each suggestion, the heaviest ordered chain that ends in it
    for index, level in zip(indices, levels, strict=True):
        rank = suggested[index]
        weight = 2.0 if rank in MAIN_RANKS else 1.0
        if rank in by_position[index : index + 1]:
            weight += 0.5
        # Of two phyla the outer is likelier to be one, and of two families the one next to the genus.
        weight += 0.001 * (index if level >= RANK_LEVELS["order"] else -index)
        predecessors = [candidate for candidate, higher in zip(chains, levels, strict=False) if higher < level]
        total, members = max(predecessors, default=(0.0, []))
        chains.append((total + weight, [*members, index]))
    best_chain = max(chains)[1]
    return [rank if index in best_chain else "" for index, rank in enumerate(suggested)]


def _iter_unanchored_ranges(anchors: Sequence[str]) -> Iterator[tuple[range, float, float]]:
    """Yield each range of names without an anchor, with the levels of the anchors above and below it."""
    start, upper_level = 0, _TOP_LEVEL
    for index, rank in enumerate([*anchors, "end"]):
        if rank:
            lower_level = RANK_LEVELS.get(rank, _BOTTOM_LEVEL)
            if start < index:
                yield range(start, index), upper_level, lower_level
            start, upper_level = index + 1, lower_level


def _get_ranks_between(ranks: Sequence[str], upper_level: float, lower_level: float) -> list[str]:
    return [rank for rank in ranks if upper_level < RANK_LEVELS[rank] < lower_level]


def _assign_column_ranks(lineages: Sequence[Lineage], suggested: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Return a rank for each position, or `rank1`, `rank2` and so on where the names are inconclusive."""
    depth = max(map(len, lineages), default=0)
    column_counts: list[Counter[str]] = [Counter() for _ in range(depth)]
    for index, name, rank in {
        (index, name, "" if index and name == names[index - 1] else rank)  # some tools pad by repeating a name
        for names, ranks in zip(lineages, suggested, strict=True)
        for index, (name, rank) in enumerate(zip(names, ranks, strict=True))
    }:
        if rank or is_name(name):
            column_counts[index][rank] += 1
    ranks = _select_anchors([_get_majority_rank(rank_counts) for rank_counts in column_counts])
    if depth in _PR2_RANKS and _is_pr2_scheme(lineages, ranks):
        return _PR2_RANKS[depth]
    for run, upper_level, lower_level in _iter_unanchored_ranges(ranks):
        schemes = [
            _get_ranks_between(scheme, upper_level, lower_level)
            for scheme in (_POSITIONAL_RANKS, _LINNAEAN, MAIN_RANKS)
        ]
        if upper_level == _TOP_LEVEL and lower_level != _BOTTOM_LEVEL and lower_level <= RANK_LEVELS["genus"]:
            schemes.append(schemes[0][-len(run) :])  # a table may begin at any rank
        if (upper_level, lower_level) == (_TOP_LEVEL, _BOTTOM_LEVEL) and depth not in (6, 7):
            continue
        unranked = [
            CLADE if upper_level != _TOP_LEVEL and lower_level != _BOTTOM_LEVEL and len(run) > len(schemes[0]) else ""
        ] * len(run)
        if not schemes[0] and any(is_informal(name) for names in lineages for name in names[run.start : run.stop]):
            schemes = []  # `Terrabacteria group` is no kingdom
        ranks[run.start : run.stop] = next((scheme for scheme in schemes if len(scheme) == len(run)), unranked)
    clades = iter(make_clade_headings(ranks.count(CLADE)))
    return tuple(next(clades) if rank == CLADE else rank or f"rank{number}" for number, rank in enumerate(ranks, 1))


def _get_majority_rank(rank_counts: Counter[str]) -> str:
    """Return the rank with the majority of a column's suggestions, if at least 20% of its names suggest it, or
    else "".
    """
    suggested = Counter({rank: count for rank, count in rank_counts.items() if rank})
    for rank, count in suggested.most_common(1):
        if 2 * count > suggested.total() and 5 * count >= rank_counts.total():
            return rank
    return ""


def _is_pr2_scheme(lineages: Sequence[Lineage], ranks: Sequence[str]) -> bool:
    """Return whether `lineages`, whose columns suggest `ranks`, lead from Eukaryota through supergroups to species."""
    if "kingdom" in ranks[:2] or ranks[1] == "phylum" or not any(names[:1] == ("Eukaryota",) for names in lineages):
        return False
    leaves = [names[-1] for names in lineages if len(names) == len(ranks)]
    return ranks[-1] == "species" or 2 * sum(leaf.isalpha() and leaf.istitle() for leaf in leaves) < len(leaves)


def _are_positions_consistent(anchors: Sequence[Sequence[str]], ranks: Sequence[str]) -> bool:
    """Return whether every rank in `anchors` occurs at only one position, which agrees with the column's rank."""
    occurrences = {(index, rank) for row_anchors in anchors for index, rank in enumerate(row_anchors) if rank}
    position_counts = Counter(rank for _, rank in occurrences)
    return all(
        position_counts[rank] == 1 and (ranks[index] == rank or ranks[index] not in RANK_LEVELS)
        for index, rank in occurrences
    )


def _are_leaves_genera(lineages: Sequence[Lineage], anchors: Sequence[Sequence[str]]) -> bool:
    """Return whether `lineages` end in genera, as in RDP's training sets.

    There, most last names follow a family, and hardly any is of a higher rank.
    """
    prefixes = {names[:end] for names in lineages for end in range(1, len(names))}
    exception_count = sum(
        names in prefixes or own_anchors[-1] not in ("", "genus")
        for names, own_anchors in zip(lineages, anchors, strict=True)
        if own_anchors
    )
    return exception_count <= 0.02 * len(lineages) and 2 * sum(
        "family" in own_anchors for own_anchors in anchors
    ) > len(lineages)


def _assign_anchors_by_position(lineages: Sequence[Lineage], anchors: Sequence[list[str]]) -> None:
    """Anchor by position the lineages under a top name if nearly all agree, so that outliers do not affect the
    others.
    """
    groups = defaultdict(list)
    for names, own_anchors in zip(lineages, anchors, strict=True):
        if not has_supergroup(names):
            groups[names[:1]].append((names, own_anchors))
    for group in groups.values():
        depth = sorted(len(names) for names, _ in group)[int(0.95 * len(group))]
        typical = [(names, own_anchors) for names, own_anchors in group if len(names) <= depth]
        ranks = _assign_column_ranks(*zip(*typical, strict=True))
        agreeing = [
            own_anchors
            for _, own_anchors in typical
            if all(rank in ("", ranks[index]) for index, rank in enumerate(own_anchors))
        ]
        if len(group) >= 20 and len(agreeing) >= 0.9 * len(group) and all(rank in RANK_LEVELS for rank in ranks):
            for own_anchors in agreeing:
                own_anchors[:] = ranks[: len(own_anchors)]


def _get_occurrence_keys(names: Lineage) -> list[tuple[str, int]]:
    """Return (name, occurrence) keys, so that a repeated name, such as a phylum and its class, has a rank for each."""
    return [(name, names[:index].count(name)) for index, name in enumerate(names)]


class _UnanchoredRun(NamedTuple):
    """A range of names between two anchors.

    Attributes
    ----------
    parent : the name above it
    indices : the names that compete for the unused ranks; informal groups are excluded if there are too many
    upper_level, lower_level : the levels of the anchors
    excess_count : the number of names minus the number of unused ranks
    """

    parent: str
    indices: list[int]
    upper_level: float
    lower_level: float
    excess_count: int


def _find_runs(names: Lineage, anchors: Sequence[str]) -> list[_UnanchoredRun]:
    runs = []
    for run, upper_level, lower_level in _iter_unanchored_ranges(anchors):
        free_count = len(_get_ranks_between(_POSITIONAL_RANKS, upper_level, lower_level))
        indices = [index for index in run if len(run) <= free_count or not is_informal(names[index])]
        if free_count:
            runs.append(
                _UnanchoredRun(
                    names[run.start - 1] if run.start else "",
                    indices,
                    upper_level,
                    lower_level,
                    len(indices) - free_count,
                )
            )
    return runs


def _assign_name_ranks(lineages: Sequence[Lineage], anchors: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the rank of each name, or `CLADE`."""
    runs = list(map(_find_runs, lineages, anchors, strict=True))
    # Under a taxon that is mostly divided into clades, such as Eukaryota, a run of the right length is a coincidence.
    balance: Counter[str] = Counter()
    for run in chain.from_iterable(runs):
        if run.excess_count >= 0:
            balance[run.parent] += 1 if run.excess_count else -1
    clade_parents = set(+balance) | {names[0] for names in lineages if has_supergroup(names)}
    votes: _RankVotes = defaultdict(Counter)
    for names, ranks, own_runs in zip(lineages, map(list, anchors), runs, strict=True):
        for run in own_runs:
            if not run.excess_count and run.parent not in clade_parents:
                for index, rank in zip(
                    run.indices, _get_ranks_between(_POSITIONAL_RANKS, run.upper_level, run.lower_level), strict=True
                ):
                    ranks[index] = rank
        for key, rank in zip(_get_occurrence_keys(names), ranks, strict=True):
            if rank and is_name(key[0]):
                votes[key][rank] += 1
    assigned_ranks = [[rank or CLADE for rank in own_anchors] for own_anchors in anchors]
    for names, ranks, own_runs in zip(lineages, assigned_ranks, runs, strict=True):
        for run in own_runs:
            _assign_run_ranks(run, _get_occurrence_keys(names), votes, run.parent not in clade_parents, ranks)
    return assigned_ranks


def _assign_run_ranks(
    run: _UnanchoredRun, keys: Sequence[tuple[str, int]], votes: _RankVotes, use_position: bool, ranks: list[str]
) -> None:
    upper_level = run.upper_level
    if (
        upper_level == _TOP_LEVEL and run.lower_level != _BOTTOM_LEVEL and run.excess_count < 0
    ):  # a lineage may begin at any rank
        upper_level = RANK_LEVELS[_POSITIONAL_RANKS[-run.excess_count - 1]]
    for assigned_count, index in enumerate(run.indices):
        free_ranks = _get_ranks_between(_POSITIONAL_RANKS, upper_level, run.lower_level)
        rank_counts = votes.get(keys[index], Counter())
        voted_ranks = [
            rank for rank, _ in rank_counts.most_common() if upper_level < RANK_LEVELS[rank] < run.lower_level
        ]
        if voted_ranks or (use_position and len(run.indices) - assigned_count <= len(free_ranks)):
            ranks[index] = (voted_ranks or free_ranks)[0]
            upper_level = RANK_LEVELS[ranks[index]]
        else:
            use_position = False
