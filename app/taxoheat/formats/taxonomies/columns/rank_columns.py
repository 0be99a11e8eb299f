"""Inferring which columns are ranks, and their order.

A column is a rank if its heading is one (`genus`, `Subfamily`, `order_name`). A column with another heading is a rank
if it nests with its neighbours, and either has a rank-like heading (`level3`, `clade`) or lies between two ranks. In a
table with no such headings, the ranks are the longest chain of nested columns. The cells must support the heading:
an empty `group`, a `class` of life stages and GenBank's `division` are metadata.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from taxoheat.formats.records.fields import ColumnCells, Fields, sample_cells
from taxoheat.formats.taxonomies.columns import column_types
from taxoheat.formats.taxonomies.columns.column_types import (
    compute_match_fraction,
    extract_rank_name,
    get_heading_key,
    get_rank_level,
    is_nested,
)
from taxoheat.formats.taxonomies.columns.rank_aliases import find_rank_aliases
from taxoheat.formats.taxonomies.columns.rank_consistency import infer_implied_rank
from taxoheat.formats.taxonomies.lineages.parsing import is_lineage
from taxoheat.formats.taxonomies.lineages.rank_inference import infer_column_ranks
from taxoheat.formats.taxonomies.lineages.ranks import infer_name_ranks
from taxoheat.nomenclature.ranks import RANK_LEVELS, TOP_TAXON_RANKS
from taxoheat.nomenclature.scientific_name import parse_name

_VARIABLE_LEVEL_RANK = re.compile(r"(super|sub|infra)?(section|series|division|cohort|group)")
"""Botany, zoology and PR2 put these at different levels."""
_REGION = re.compile(r"arctic|tropic|austral|ocean|indo.?malay|oriental|marine|terrestrial|freshwater", re.IGNORECASE)
_NON_TAXON = re.compile(
    r"(in|out).?group|control|treat(ed|ment)|case|adult|juvenile|larva[el]?|nymph|pupae?|(fe)?male|wild|captive"
    r"|small|medium|large|low|high|good|poor|pass|fail|query|reference|accepted|synonym|valid"
    r"|(?-i:BCT|ENV|INV|MAM|PHG|PLN|PRI|ROD|VRL|VRT)",
    re.IGNORECASE,
)
"""Values of study designs, taxonomic statuses, and the codes of GenBank's divisions."""
_DIVISION_NAME = re.compile(r"(in)?vertebrates|mammals|rodents|plants( and fungi)?|phages", re.IGNORECASE)
"""The names of GenBank's divisions, which are taxa under any other heading."""
_PLAIN_WORDS = re.compile(r"[a-z]+")
_AMBIGUOUS_RANKS = frozenset({"realm", "domain", "division", "class", "cohort", "order", "section", "series"})
"""The ranks whose headings also have other meanings."""
_GEOLOGICAL_HEADINGS = frozenset({"formation", "basisofrecord", "gbifid", "occurrenceid"})
"""Darwin Core's terms that show `group` to be a lithostratigraphic unit."""


def infer_rank_columns(fields: Fields, unassigned: Sequence[int], lineage: int | None) -> dict[int, str]:
    """Return the rank name of each of the `unassigned` columns that is a rank, from the top down."""
    if lineage is not None:
        return _find_species_column(fields, unassigned, lineage)
    known_ranks = _find_known_ranks(fields, unassigned)
    other_columns = [index for index in unassigned if not column_types.is_rank(fields.headings[index])]
    other_columns = [index for index in other_columns if index not in known_ranks]
    other_columns = [index for index in other_columns if not column_types.contains_booleans(fields.columns[index])]
    if not _GEOLOGICAL_HEADINGS.isdisjoint(map(get_heading_key, fields.headings)):
        other_columns = [
            index for index in other_columns if get_heading_key(fields.headings[index]) not in ("group", "type")
        ]
    rank_like = [index for index in other_columns if column_types.is_taxonomic(fields.headings[index])]
    if known_ranks:
        rank_like = [index for index in rank_like if column_types.is_rank_like(fields.headings[index])]
        rank_like = [index for index in rank_like if get_heading_key(fields.headings[index]) != "type"]
        rank_like = [index for index in rank_like if compute_match_fraction(fields.columns[index], is_lineage) < 0.5]
        # A `group` that is unique to each entry is a label, although it trivially nests.
        rank_like = [index for index in rank_like if index < max(known_ranks) or not _are_labels(fields, index)]
        rank_like = [index for index in rank_like if _can_extend_ranks(fields, known_ranks, index)]
        other_columns = [index for index in other_columns if min(known_ranks) < index < max(known_ranks)]
    name_columns = [
        index
        for index in other_columns
        if _can_contain_names(fields, index) and get_heading_key(fields.headings[index]) != "type"
    ]
    if known_ranks or rank_like:
        ranks = _add_nested_columns(fields, list(known_ranks) or rank_like, rank_like, name_columns)
    elif fields.is_from_headers:
        return _infer_header_ranks(fields, name_columns)
    else:
        ranks = _orient_chain(fields, _find_longest_chain(fields, name_columns))
        # A single column may be cluster numbers or study groups. Several are more likely attributes.
        if not ranks and len(unassigned) == 1 and not column_types.is_metadata(fields.headings[unassigned[0]]):
            is_grouping = all(map(str.isdigit, fields.columns[unassigned[0]]))
            ranks = list(unassigned) if is_grouping or _contains_non_taxa(fields, unassigned[0]) else []
    return {index: known_ranks.get(index, name) for index, name in _get_rank_names(fields, ranks).items()}


def has_taxonomic_evidence(fields: Fields, ranks: Mapping[int, str], species: ColumnCells) -> bool:
    """Return whether the columns `ranks` are a better taxonomy than the column of names `species`.

    They need a rank's heading, or names that imply ranks, or a rank-like heading and groups that agree with `species`.
    """
    if any(fields.headings[index] and column_types.is_rank(rank) for index, rank in ranks.items()):
        return True
    if len(ranks) > 1 and any(infer_implied_rank(fields.columns[index]) for index in ranks):
        return True
    rank_like = (fields.columns[index] for index in ranks if column_types.is_taxonomic(fields.headings[index]))
    return any(
        len(set(column)) > 1
        and (is_nested(column, species, is_strict=True) or is_nested(species, column, is_strict=True))
        for column in rank_like
    )


def _can_extend_ranks(fields: Fields, known_ranks: Mapping[int, str], index: int) -> bool:
    """Return whether the rank-like column `index` can be a further rank beside `known_ranks`."""
    column, top_index = fields.columns[index], next(iter(known_ranks))
    if not compute_match_fraction(column, bool) or _contains_non_taxa(fields, index):
        return False
    if index > top_index or infer_implied_rank(column):
        return True
    # Any column with one value nests above the top rank, and so does any column above a kingdom.
    is_above_kingdom = infer_implied_rank(fields.columns[top_index]) in ("domain", "kingdom")
    is_sparse = 2 * sum(map(column_types.is_filled, sample_cells(column))) < len(sample_cells(column))
    is_sparse_label = is_sparse and "clade" not in get_heading_key(fields.headings[index])
    is_constant = len(set(column)) == 1 and len(set(fields.columns[top_index])) > 1
    return not (is_above_kingdom or is_sparse_label or (is_constant and not parse_name(column[0]).is_above_genus))


def _contains_non_taxa(fields: Fields, index: int) -> bool:
    is_division = "div" in get_heading_key(fields.headings[index])

    def is_non_taxon(cell: str) -> bool:
        return bool(_NON_TAXON.fullmatch(cell) or (is_division and _DIVISION_NAME.fullmatch(cell)))

    return compute_match_fraction(fields.columns[index], is_non_taxon) > 0.5


def _orient_chain(fields: Fields, chain: list[int]) -> list[int]:
    """Return the nested columns `chain` from the top down, without labels above the taxa or below the species."""
    implied_ranks = {index: infer_implied_rank(fields.columns[index]) for index in chain}
    levels = [RANK_LEVELS[rank] for rank in implied_ranks.values() if rank]
    if len(levels) > 1 and levels[0] > levels[-1]:
        chain = chain[::-1]
    while levels and not implied_ranks[chain[0]] and _is_top_label(fields, chain[0], chain[1]):
        chain = chain[1:]
    species_positions = [position for position, index in enumerate(chain) if implied_ranks[index] == "species"]
    return chain[: species_positions[-1] + 1] if species_positions else chain


def _is_top_label(fields: Fields, index: int, lower: int) -> bool:
    """Return whether column `index`, which nests above column `lower`, is an attribute such as the data's source."""
    column = fields.columns[index]
    if fields.headings[index] or compute_match_fraction(column, lambda cell: parse_name(cell).is_above_genus):
        return False
    return abs(lower - index) > 1 or not compute_match_fraction(column, lambda cell: parse_name(cell).uninomial)


def _get_rank_names(fields: Fields, ranks: Sequence[int]) -> dict[int, str]:
    if all(fields.headings[index] for index in ranks):
        return {index: extract_rank_name(fields.headings[index]) for index in ranks}
    lineages = set(zip(*(sample_cells(fields.columns[index], 5000) for index in ranks), strict=True))
    inferred = zip(ranks, infer_column_ranks(list(lineages)), strict=True)
    return {index: fields.headings[index] or rank for index, rank in inferred}


def _find_known_ranks(fields: Fields, unassigned: Sequence[int]) -> dict[int, str]:
    headed = [index for index in unassigned if column_types.is_rank(fields.headings[index])]
    non_numeric = [index for index in headed if not column_types.contains_numbers(fields.columns[index])]
    # GBIF's `specificEpithet` is that of the name as recorded, which may be a synonym in another genus.
    non_numeric.sort(
        key=lambda index: "epithet" in get_heading_key(fields.headings[index]) or not any(fields.columns[index])
    )
    ranks: dict[int, str] = {}
    for index in non_numeric or headed:  # a numeric column headed `order` or `genus` next to names is a key
        rank = extract_rank_name(fields.headings[index])
        key, column = get_heading_key(rank), fields.columns[index]
        if key == "realm" and (
            compute_match_fraction(column, _REGION.search) > 0.5
            or (index > min(non_numeric or headed) and not _contains_virus_realms(column))
        ):
            continue
        if key in _AMBIGUOUS_RANKS and len(headed) > 1 and _contains_non_taxa(fields, index):
            continue
        if key not in map(get_heading_key, ranks.values()):
            ranks[index] = rank
    other_columns = [index for index in unassigned if index not in headed and _can_contain_names(fields, index)]
    ranks = sort_ranks(ranks | find_rank_aliases(fields, other_columns, set(map(get_heading_key, ranks.values()))))
    for upper, lower in pairwise(list(ranks)):  # `section` may also be a part of a survey, and `series` of a museum
        if _VARIABLE_LEVEL_RANK.fullmatch(get_heading_key(ranks[lower])) and not is_nested(
            fields.columns[upper], fields.columns[lower]
        ):
            del ranks[lower]
    return {index: rank for index, rank in ranks.items() if not _is_homonym(fields, ranks, index)}


def _contains_virus_realms(column: ColumnCells) -> bool:
    return compute_match_fraction(column, lambda cell: cell.endswith("viria")) > 0


def _is_homonym(fields: Fields, ranks: Mapping[int, str], index: int) -> bool:
    """Return whether the heading of column `index` has a non-rank meaning, such as a quality `class` or faunal
    `realm`.
    """
    order = list(ranks)
    above, below = order[: order.index(index)], order[order.index(index) + 1 :]
    key, column = get_heading_key(ranks[index]), fields.columns[index]
    if _VARIABLE_LEVEL_RANK.fullmatch(key) and any(get_heading_key(ranks[other]) == "species" for other in above):
        return True
    if key not in _AMBIGUOUS_RANKS or not below:
        return False
    if key != "realm" and (index < max(below) or _VARIABLE_LEVEL_RANK.fullmatch(key)):  # at the position of the rank
        has_higher_taxa = compute_match_fraction(column, lambda cell: parse_name(cell).is_above_genus) > 0
        return not has_higher_taxa and not is_nested(column, fields.columns[below[0]], is_strict=True)
    if _contains_virus_realms(column):
        return False
    if key == "realm" and not compute_match_fraction(column, bool):
        return True
    lower = fields.columns[below[0]]
    is_plain_words = (
        compute_match_fraction(column, str.islower) == 1 and compute_match_fraction(lower, str.islower) == 0
    )
    return is_plain_words or not is_nested(column, lower)


def sort_ranks(ranks: Mapping[int, str]) -> dict[int, str]:
    """Return `ranks` from the top down. The file's order is preserved, except between ranks with a universal order."""
    indices = sorted(ranks)
    levels = {
        index: get_rank_level(rank)
        for index, rank in ranks.items()
        if not _VARIABLE_LEVEL_RANK.fullmatch(get_heading_key(rank))
    }
    fixed_levels = {index: level for index, level in levels.items() if level is not None}
    if "supergroup" in map(
        get_heading_key, ranks.values()
    ):  # PR2 and similar databases put the kingdom on either side of it
        fixed_levels = {
            index: level
            for index, level in fixed_levels.items()
            if get_heading_key(ranks[index]) not in ("domain", "kingdom")
        }
    file_levels = [fixed_levels[index] for index in indices if index in fixed_levels]
    if len(file_levels) > 1 and file_levels == sorted(file_levels, reverse=True):
        indices.reverse()
    sort_keys, sort_key = {}, -1.0
    for index in indices:  # any other rank stays directly after its predecessor
        sort_key = sort_keys[index] = fixed_levels.get(index, sort_key)
    return {index: ranks[index] for index in sorted(indices, key=sort_keys.__getitem__)}


def _are_labels(fields: Fields, index: int) -> bool:
    return "group" in get_heading_key(fields.headings[index]) and len(set(fields.columns[index])) == len(fields) > 5


def _can_contain_names(fields: Fields, index: int) -> bool:
    heading, column = fields.headings[index], fields.columns[index]
    if column_types.is_metadata(heading) or column_types.is_id(heading):
        return False
    if compute_match_fraction(column, lambda cell: cell.casefold() in RANK_LEVELS) > 0.5:  # each taxon's rank
        return False
    if column_types.contains_numbers(column) or column_types.contains_plain_dna(column):
        return False
    return any(column) and not _contains_non_taxa(fields, index)


def _add_nested_columns(
    fields: Fields, ranks: list[int], rank_like: Sequence[int], name_columns: Sequence[int]
) -> list[int]:
    if ranks != sorted(ranks):
        return ranks
    for index in sorted({*name_columns, *rank_like} - {*ranks}):
        above, below = [rank for rank in ranks if rank < index], [rank for rank in ranks if rank > index]
        column = fields.columns[index]
        if index not in rank_like and not (above and below and _can_be_between(fields, above[-1], index, below[0])):
            continue
        # An empty rank nests with any column, so compare with the nearest ranks that have names.
        upper, lower = ([fields.columns[rank] for rank in side if any(fields.columns[rank])] for side in (above, below))
        if all(is_nested(parents, column, is_strict=True) for parents in upper[-1:]) and all(
            is_nested(column, children, is_strict=True) for children in lower[:1]
        ):
            ranks = [*above, index, *below]
    return ranks


def _can_be_between(fields: Fields, upper: int, index: int, lower: int) -> bool:
    """Return whether column `index`, whose heading is unfamiliar, can be a rank between `upper` and `lower`."""
    column = fields.columns[index]
    is_adjacent = index - upper == 1 or lower - index == 1
    # A rank's code or common name has one value for each of its taxa.
    is_alias = any(
        len(set(column)) == len(set(fields.columns[other]))
        and get_heading_key(extract_rank_name(fields.headings[other])) in get_heading_key(fields.headings[index])
        for other in (upper, lower)
    )
    is_plain_words = (
        compute_match_fraction(column, _PLAIN_WORDS.fullmatch) == 1
        and compute_match_fraction(fields.columns[upper], str.islower) == 0
    )
    return is_adjacent and 1 < len(set(column)) < len(column) and not (is_alias or is_plain_words)


def _find_nested_chain(fields: Fields, indices: Sequence[int]) -> list[int]:
    """Return the longest prefix of `indices` in which each column nests in the preceding one."""
    filled = [
        index for index in indices if compute_match_fraction(fields.columns[index], bool)
    ]  # placeholders trivially nest
    for upper, lower in pairwise(filled):
        # Numbered or lettered names restart under each parent.
        are_codes = lower > upper and max(map(len, fields.columns[lower])) <= 2
        if not are_codes and not is_nested(fields.columns[upper], fields.columns[lower]):
            return list(indices[: indices.index(lower)])
    return list(indices)


def _find_kingdom_chain(fields: Fields, name_columns: Sequence[int]) -> list[int]:
    for start, index in enumerate(name_columns):
        if compute_match_fraction(fields.columns[index], TOP_TAXON_RANKS.__contains__) > 0.5:
            return _find_nested_chain(fields, name_columns[start:])
    return []


def _find_longest_chain(fields: Fields, name_columns: Sequence[int]) -> list[int]:
    name_columns = name_columns[:50]
    downward = (_find_nested_chain(fields, name_columns[start:]) for start in range(len(name_columns)))
    upward = (_find_nested_chain(fields, name_columns[start::-1]) for start in range(len(name_columns)))
    longest = max([*downward, *upward], key=len, default=[])
    from_kingdom = _find_kingdom_chain(fields, name_columns)
    return from_kingdom if len(from_kingdom) > 1 else longest


def _infer_header_ranks(fields: Fields, name_columns: Sequence[int]) -> dict[int, str]:
    """Return the ranks among FASTA header fields: a chain from a kingdom (PR2), or a field of families (LTP)."""
    ranks = _find_kingdom_chain(fields, name_columns)
    if len(ranks) > 1:
        return _get_rank_names(fields, ranks)
    families = (
        index
        for index in name_columns
        if compute_match_fraction(fields.columns[index], lambda name: "family" in infer_name_ranks([name])) > 0.7
    )
    return dict.fromkeys(list(families)[:1], "family")


def _find_species_column(fields: Fields, unassigned: Sequence[int], lineage: int) -> dict[int, str]:
    """Return a column of binomials whose genera are the last names of the `lineage` column, as in LTP."""
    last_names = [cell.rstrip("; ").rpartition(";")[2].strip() for cell in sample_cells(fields.columns[lineage])]
    for index in unassigned:
        heading = fields.headings[index]
        is_name_heading = column_types.is_scientific_name_heading(heading) and not column_types.is_organism_heading(
            heading
        )
        if get_heading_key(heading) not in ("", "species") and not is_name_heading:
            continue
        pairs = zip(sample_cells(fields.columns[index]), last_names, strict=True)
        match_count = sum(cell != genus and parse_name(cell).possible_genus == genus != "" for cell, genus in pairs)
        if match_count > 0.8 * len(last_names):
            return {index: "species"}
    return {}
