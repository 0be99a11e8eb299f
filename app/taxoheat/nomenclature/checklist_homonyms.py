"""Whether a checklist's name denotes a project's taxon or its homonym, judged by the ancestors of both.

A name need only be unique within one code of nomenclature, and a checklist lists the junior homonyms within a code as
synonyms. So equal names are one taxon only if their classifications are compatible.
"""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum

from taxoheat.nomenclature.ranks import RANK_LEVELS
from taxoheat.nomenclature.scientific_name import parse_name

type RankedNames = Sequence[tuple[str, str]]
"""(rank, name) pairs, highest first. The rank is in lower case, or "" if it is unknown."""

_PROKARYOTES = frozenset({"bacteria", "archaea"})
_EUKARYOTES = frozenset({"animals", "plants", "fungi", "protists"})
_ALL_GROUPS = _PROKARYOTES | _EUKARYOTES | {"viruses"}
_GROUPS_BY_NAME = frozendict(
    (name, frozenset(groups))
    for groups, names in (
        ({"animals"}, "animalia metazoa animals"),
        ({"plants"}, "plantae viridiplantae chloroplastida archaeplastida embryophyta plants"),
        ({"fungi"}, "fungi"),
        ({"bacteria"}, "bacteria eubacteria bacillati fusobacteriati pseudomonadati thermotogati"),
        ({"archaea"}, "archaea methanobacteriati nanobdellati promethearchaeati thermoproteati"),
        ({"viruses"}, "viruses"),
        (_PROKARYOTES, "prokaryota monera"),
        # The limits of the protist kingdoms differ among classifications.
        (_EUKARYOTES, "eukaryota eukarya"),
        (_EUKARYOTES - {"animals"}, "chromista protozoa protista"),
        # The codes of nomenclature. Microsporidia have zoological names, and cyanobacteria botanical ones.
        (_EUKARYOTES - {"plants"}, "iczn zoological"),
        ({"plants", "fungi", "protists", "bacteria"}, "icn icbn icnafp botanical"),
        (_PROKARYOTES, "icnp icnb bacterial"),
    )
    for name in names.split()
)
_GROUPS_BY_FAMILY_ENDING = frozendict(
    {
        "viridae": frozenset({"viruses"}),
        "idae": frozenset({"animals", "protists", "fungi", "viruses"}),  # microsporidia have zoological names
        "aceae": _ALL_GROUPS - {"animals", "viruses"},
    }
)


class Compatibility(IntEnum):
    """How well two classifications of one name agree, in increasing order."""

    OTHER_GROUP = 0
    """Another kingdom; for a genus or a species also another phylum or class."""
    OTHER_PARENT = 1
    COMPATIBLE = 2


def _get_groups(ancestors: RankedNames) -> frozenset[str]:
    """Return the groups, such as animals or fungi, to which a taxon with these `ancestors` may belong."""
    groups = _ALL_GROUPS
    for rank, name in ancestors:
        key = parse_name(name).key
        if key in _GROUPS_BY_NAME:
            groups = groups & _GROUPS_BY_NAME[key] or groups
        elif rank == "family":
            ending_groups = (value for ending, value in _GROUPS_BY_FAMILY_ENDING.items() if key.endswith(ending))
            groups = groups & next(ending_groups, groups) or groups
    return groups


def is_same_kingdom(name: str, ancestors: RankedNames) -> bool:
    """Return whether `name` is a kingdom or domain that contains a taxon with `ancestors`, under any usual name."""
    return _get_groups(ancestors) <= _GROUPS_BY_NAME.get(parse_name(name).key, frozenset())


def _drop_genus(ancestors: RankedNames) -> list[tuple[str, str]]:
    """Return the `ancestors` above the genus. A shared genus is no evidence, since it may be the homonym."""
    return [(rank, name) for rank, name in ancestors if RANK_LEVELS.get(rank, 0) < RANK_LEVELS["genus"]]


def _list_keys(ancestors: RankedNames) -> Iterable[str]:
    return (parse_name(name).key for _, name in ancestors)


def compare_classifications(own: RankedNames, listed: RankedNames, rank: str, is_covered: bool) -> Compatibility:
    """Compare the ancestors `own` of a project's taxon at `rank` with the ancestors `listed` in a checklist.

    Only ranks below the lowest shared ancestor count. `is_covered` says that the checklist has one of `own`.
    """
    own, listed = _drop_genus(own), _drop_genus(listed)
    # A family that both have is no evidence against a match, whatever code its ending suggests.
    listed_family = dict(listed).get("family", "")
    shares_family = bool(listed_family) and parse_name(listed_family).key in _list_keys(own)
    own_groups, listed_groups = (
        _get_groups([(rank, name) for rank, name in names if not (shares_family and rank == "family")])
        for names in (own, listed)
    )
    if own_groups.isdisjoint(listed_groups):
        return Compatibility.OTHER_GROUP
    if own_groups | listed_groups <= _PROKARYOTES:
        return Compatibility.COMPATIBLE  # prokaryotes have unique names, and move even between phyla
    shared_keys = set(_list_keys(own)).intersection(_list_keys(listed))
    start = max((index + 1 for index, key in enumerate(_list_keys(listed)) if key in shared_keys), default=0)
    own_names = dict(own)
    conflict_levels = [
        RANK_LEVELS[listed_rank]
        for listed_rank, name in listed[start:]
        if listed_rank in own_names
        and RANK_LEVELS.get(listed_rank, math.inf) <= RANK_LEVELS["family"]
        and not is_same_kingdom(own_names[listed_rank], listed)
        and not is_same_kingdom(name, own)
    ]
    level = RANK_LEVELS.get(rank, RANK_LEVELS["genus"])
    if not conflict_levels:
        # The two may have no rank in common, as when one names only the phylum and the other only the family.
        own_keys, listed_keys = (set(_list_keys(names)) - {"", *_GROUPS_BY_NAME} for names in (own, listed))
        is_unrelated = level >= RANK_LEVELS["genus"] and own_keys and listed_keys and own_keys.isdisjoint(listed_keys)
        return Compatibility.OTHER_PARENT if is_unrelated else Compatibility.COMPATIBLE
    if level >= RANK_LEVELS["genus"] and min(conflict_levels) <= RANK_LEVELS["class"]:
        return Compatibility.OTHER_GROUP
    # Equal binomials are rare, and a species often moves to a genus of another family.
    is_transfer = level >= RANK_LEVELS["species"] and min(conflict_levels) >= RANK_LEVELS["superfamily"]
    return Compatibility.COMPATIBLE if is_transfer and (shared_keys or is_covered) else Compatibility.OTHER_PARENT
