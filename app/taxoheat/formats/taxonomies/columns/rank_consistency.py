"""Comparing the rank of a column with the rank that the form of its names implies."""

from collections import Counter
from collections.abc import Mapping

from taxoheat.formats.records.fields import ColumnCells, Fields, sample_cells
from taxoheat.formats.taxonomies.columns.column_types import (
    compute_match_fraction,
    get_heading_key,
    is_filled,
    is_species_name,
)
from taxoheat.formats.taxonomies.lineages.parsing import find_filler_names
from taxoheat.formats.taxonomies.lineages.ranks import infer_name_ranks
from taxoheat.nomenclature.scientific_name import NameKind, parse_name

_MIN_AGREEMENT = 0.8
_CONFLICTING_RANKS = frozendict(
    {
        **dict.fromkeys(["domain", "kingdom", "phylum", "class"], ("species",)),
        "order": ("family", "species"),
        "family": ("order", "species"),
        "genus": ("order", "family", "species"),
    }
)
"""The implied ranks that contradict each rank. Databases disagree about the ranks above the order."""


def infer_implied_rank(names: ColumnCells) -> str:
    """Return the rank that over 80% of a sample of the distinct `names` imply, or ""."""
    sample = sample_cells(list(filter(is_filled, dict.fromkeys(names))), 100)
    counts = Counter(map(_infer_name_rank, sample))
    return next((rank for rank, count in counts.items() if count > _MIN_AGREEMENT * len(sample)), "")


def _infer_name_rank(name: str) -> str:
    if is_species_name(name):
        return "species"
    rank = infer_name_ranks([name])[0]
    return "" if rank == "species" else rank


def find_rank_conflict(fields: Fields, ranks: Mapping[int, str]) -> tuple[int, str] | None:
    """Return the first of the columns `ranks` whose names imply another rank, and that rank; or None."""
    if "supergroup" in map(get_heading_key, ranks.values()):  # PR2's levels are not the codes' ranks
        return None
    rows = list(dict.fromkeys(zip(*(sample_cells(fields.columns[index]) for index in ranks), strict=True)))
    filler_names = find_filler_names(rows)
    # Classifiers pad an unresolved rank with the name above it.
    columns = [
        sorted({row[position] for row in rows if row[position] not in row[:position]} - filler_names)
        for position in range(len(ranks))
    ]
    keys, implied_ranks = list(map(get_heading_key, ranks.values())), list(map(infer_implied_rank, columns))
    # Without other scientific names, two words may be a protein family, such as `Major facilitator`.
    has_scientific_names = bool(set(implied_ranks) - {"", "species"}) or not {"genus", "species"}.isdisjoint(keys)
    for index, key, names, implied_rank in zip(ranks, keys, columns, implied_ranks, strict=True):
        if key == "genus" and "species" in keys and _are_swapped(names, columns[keys.index("species")]):
            return index, "species"
        is_conflict = implied_rank in _CONFLICTING_RANKS.get(key, ()) and sum(map(is_filled, names)) > 1
        if is_conflict and has_scientific_names:
            return index, implied_rank
    return None


def _are_swapped(genera: ColumnCells, species: ColumnCells) -> bool:
    """Return whether the column `genera` has epithets, and the column `species` has the names of genera."""
    return (
        compute_match_fraction(genera, lambda cell: parse_name(cell).is_epithet) > _MIN_AGREEMENT
        and compute_match_fraction(species, lambda cell: parse_name(cell).kind is NameKind.UNINOMIAL) > _MIN_AGREEMENT
    )
