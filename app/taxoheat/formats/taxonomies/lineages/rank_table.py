"""Arranging lineages of different lengths as a table with one column per rank or unranked clade."""

from collections.abc import Sequence

from taxoheat.model.taxonomy import Lineage

CLADE = "clade"
"""The pseudo-rank of an unranked name."""


def pad_lineages(lineages: Sequence[Lineage], length: int) -> list[Lineage]:
    return [names + ("",) * (length - len(names)) for names in lineages]


def build_rank_columns(
    lineages: Sequence[Lineage], assigned_ranks: Sequence[Sequence[str]], ranks: Sequence[str]
) -> tuple[tuple[str, ...], list[Lineage]]:
    """Return the headings and rows of a table with a column for each of `ranks`, and for each clade that follows one.

    `assigned_ranks` contains the rank of each name in `lineages`, or `CLADE`.
    """
    rank_indices = {rank: index for index, rank in enumerate(ranks)}
    rows = []
    for names, own_ranks in zip(lineages, assigned_ranks, strict=True):
        row, key = {}, (-1, 0)
        for name, rank in zip(names, own_ranks, strict=True):
            if rank != CLADE:
                key = (rank_indices[rank], 0)
            elif name:
                key = (key[0], key[1] + 1)
            if name:
                row[key] = name
        rows.append(row)
    keys = sorted({key for row in rows for key in row} | {(index, 0) for index in range(len(ranks))})
    clades = [key for key in keys if key[1]]
    titles = dict(zip(clades, make_clade_headings(len(clades)), strict=True))
    headings = (titles.get(key) or ranks[key[0]] for key in keys)
    return tuple(headings), [tuple(row.get(key, "") for key in keys) for row in rows]


def make_clade_headings(clade_count: int) -> list[str]:
    return [CLADE] if clade_count == 1 else [f"{CLADE}{number + 1}" for number in range(clade_count)]
