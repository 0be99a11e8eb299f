"""The known ranks: their order, their prefixes in lineage strings, and the endings of their names.

The endings are those that the codes of nomenclature prescribe: ICNP for prokaryotes, ICN for algae, fungi and plants,
ICZN for animals and ICVCN for viruses. `-iformes` is the convention for orders of fishes and birds.
"""

import re
from collections.abc import Sequence

_RANK_ORDER = (
    "realm domain kingdom supergroup division phylum class cohort order family tribe genus section series species "
    "variety forma"
)
_PREFIX_OFFSETS = frozendict({"super": -0.3, "": 0.0, "sub": 0.1, "infra": 0.2, "parv": 0.3})
RANK_LEVELS = frozendict(
    {
        prefix + rank: level + step
        for level, rank in enumerate(_RANK_ORDER.split())
        for prefix, step in _PREFIX_OFFSETS.items()
    }
)
"""The level of each known rank, increasing from the top."""

MAIN_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
STANDARD_RANKS = (
    *("domain", "superkingdom", "kingdom", "phylum", "subphylum", "class", "subclass", "order", "suborder"),
    *("superfamily", "family", "subfamily", "tribe", "subtribe", "genus", "species"),
)

RANK_PREFIXES = frozendict(
    {rank: rank[0] for rank in ("realm", *MAIN_RANKS)} | {"superkingdom": "sk", "subfamily": "sf", "strain": "t"}
)
"""The prefix of each rank in a lineage string, such as the `g` of `g__Bacillus`."""
RANK_BY_PREFIX = frozendict({prefix: rank for rank, prefix in RANK_PREFIXES.items()})

PROKARYOTES = ("Bacteria", "Archaea")
TOP_TAXON_RANKS = frozendict(
    {
        **dict.fromkeys([*PROKARYOTES, "Eukaryota", "Eukarya", "Viruses"], "domain"),
        **dict.fromkeys(
            ["Animalia", "Metazoa", "Fungi", "Plantae", "Viridiplantae", "Chromista", "Protista", "Protozoa"], "kingdom"
        ),
    }
)
"""The ranks of the top-level taxa, whose endings do not imply a rank."""

# The first matching ending takes precedence.
_SHARED_ENDINGS = frozendict({"aceae": "family", "ales": "order", "ineae": "suborder"})
_PROKARYOTE_ENDINGS = frozendict(
    {**_SHARED_ENDINGS, "idae": "subclass", "ota": "phylum", "ati": "kingdom", "iia": "class"}
)
_OTHER_ENDINGS = frozendict(
    {
        **{"viria": "realm", "virae": "kingdom", "viricota": "phylum", "viricotina": "subphylum", "viricetes": "class"},
        **{"mycota": "phylum", "phyta": "phylum", "mycotina": "subphylum", "phytina": "subphylum"},
        **{"mycetes": "class", "phyceae": "class", "opsida": "class", "mycetidae": "subclass", "phycidae": "subclass"},
        **_SHARED_ENDINGS,
        **{"iformes": "order", "oidei": "suborder", "oidea": "superfamily", "idae": "family"},
        **{"oideae": "subfamily", "inae": "subfamily", "eae": "tribe", "ini": "tribe", "virus": "genus"},
    }
)

ENDINGS_OF_NO_GENUS = ("aceae", "idae", "inae", "ineae", "oideae", "iformes", "phyceae", "virales", "viricetes")
_HIGHER_RANK_ENDINGS = (
    *ENDINGS_OF_NO_GENUS,
    *("ales", "bacteria", "mycetes", "mycota", "mycotina", "viricota", "archaeota"),
)
_GENERA_WITH_HIGHER_RANK_ENDING = frozenset({"Pimephales"})


def infer_rank_from_ending(uninomial: str, is_prokaryote: bool) -> str:
    """Return the rank that the ending of `uninomial` suggests, or "". Some genera have such an ending by chance."""
    if uninomial in _GENERA_WITH_HIGHER_RANK_ENDING:
        return ""
    endings = _PROKARYOTE_ENDINGS if is_prokaryote else _OTHER_ENDINGS
    return next((rank for ending, rank in endings.items() if uninomial.endswith(ending)), "")


def has_suprageneric_ending(uninomial: str) -> bool:
    """Return whether the ending of `uninomial` shows a rank above the genus, even without its lineage."""
    return uninomial.endswith(_HIGHER_RANK_ENDINGS) and uninomial not in _GENERA_WITH_HIGHER_RANK_ENDING


def match_ranks(old: Sequence[str], new: Sequence[str]) -> list[int | None]:
    """Return, for each rank in `new`, the index of the rank with the same name in `old`, or None.

    Lists of equal length match by position, unless their names show that they differ.
    """
    old_keys, new_keys = ([rank.casefold() for rank in ranks] for ranks in (old, new))
    if len(old_keys) == len(new_keys):
        shared = set(old_keys) & set(new_keys)
        is_unfamiliar = RANK_LEVELS.keys().isdisjoint(old_keys) or RANK_LEVELS.keys().isdisjoint(new_keys)
        differing = [{one, other} for one, other in zip(old_keys, new_keys, strict=True) if one != other]
        if (is_unfamiliar and not shared) or all(not pair & shared and _can_be_same_rank(pair) for pair in differing):
            return list(range(len(new_keys)))
    return [old_keys.index(rank) if rank in old_keys else None for rank in new_keys]


def _can_be_same_rank(names: set[str]) -> bool:
    """Return whether `names` may denote one rank.

    Databases disagree on the rank of Bacteria, and a reader numbers a rank that it cannot infer.
    """
    return names <= {"domain", "superkingdom", "kingdom"} or any(re.fullmatch(r"rank\d+", name) for name in names)
