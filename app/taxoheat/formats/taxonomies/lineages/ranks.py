"""Infer ranks from the form of the names in one lineage."""

import re
from collections.abc import Sequence
from functools import lru_cache

from taxoheat.formats.taxonomies.lineages import animals
from taxoheat.nomenclature.name_words import is_associate_word, is_virus_genus
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import MAIN_RANKS, PROKARYOTES, TOP_TAXON_RANKS, infer_rank_from_ending
from taxoheat.nomenclature.scientific_name import NameKind, ScientificName, parse_name

_REQUIRED_RANKS = frozendict(
    {
        **{"subphylum": "phylum", "subclass": "order", "suborder": "order"},
        **{"superfamily": "family", "subfamily": "family", "tribe": "family", "subtribe": "family"},
    }
)
"""The endings of minor ranks are common in other names, so each counts only in a lineage with the mapped rank."""

_INFORMAL = re.compile(r"(?<![a-z])(sub)?(group|clade|cluster|sensu|lineage|incertae|complex|division)(?![a-z])", re.I)
_VIRUS_GROUP = re.compile(r"viruses|phages|viroids|satellites|^[^ _]+$", re.IGNORECASE)
_LOWER_CASE_WORD = re.compile(r"(?!subg|sect|subsect|series)[a-z]{4,}\b")
_SUPERGROUPS = frozenset(
    [
        "Alveolata",
        "Amorphea",
        "Archaeplastida",
        "Cryptista",
        "Diaphoretickes",
        "Discoba",
        "Excavata",
        "Hacrobia",
        "Haptista",
        "Harosa",
        "Obazoa",
        "Opisthokonta",
        "Rhizaria",
        "SAR",
        "Sar",
        "Stramenopiles",
        "TSAR",
    ]
)
_ORDER_ENDINGS = ("ales", "ida", "ina", "ea", "formes")
"""The endings of orders outside the animals. Those of protists follow either botany or zoology."""
_SINGULAR_ENDINGS = ("as", "us", "um", "is", "on", "er", "x", "ma", "ella")
"""The endings that only a genus can have, since the names of higher taxa are plural."""
_FAMILY_GROUP_RANKS = ("family", "subfamily", "tribe", "subtribe")


def is_informal(name: str) -> bool:
    """Return whether `name` is an informal group, such as `Terrabacteria group`."""
    return bool(_INFORMAL.search(name))


def has_supergroup(names: Sequence[str]) -> bool:
    """Return whether the lineage `names` begins with a supergroup of eukaryotes, below which no position has a rank."""
    return len(names) > 1 and names[0] == "Eukaryota" and names[1] in _SUPERGROUPS


def is_latin_binomial(text: str) -> bool:
    """Return whether `text` starts with a Latin species name, and not with words such as `Malate dehydrogenase`."""
    name = parse_name(text)
    return name.is_binomial and (name.has_latin_ending or name.is_numbered or is_virus_genus(name.uninomial))


def infer_enclosing_rank(species: str) -> str:
    """Return the rank of the `enclosing_taxon` of `species` when no lineage is given, or "" if it is unknown."""
    name = parse_name(species)
    if name.epithet or name.kind is NameKind.HYBRID_FORMULA:
        return "genus"
    taxon = name.enclosing_taxon
    is_higher = name.is_above_genus or infer_rank_from_ending(taxon, False) in ("superfamily", "tribe")
    if is_higher or (name.kind is NameKind.DESCRIPTION and " of " not in name.tail):
        return animals.RANK_BY_NAME.get(taxon) or infer_name_ranks([taxon])[0]
    return "genus"


def is_animal_lineage(names: Sequence[str]) -> bool:
    return any(name in animals.KINGDOMS or animals.RANK_BY_NAME.get(name) in ("phylum", "class") for name in names)


def lacks_rank_ending(names: Sequence[str], index: int, rank: str) -> bool:
    """Return whether `names[index]` is a Latin word that cannot have `rank`, whose names have a prescribed ending."""
    if rank not in ("class", "order", "family"):
        return False
    word = _get_single_word(names[index])
    # RDP puts the hosts of chloroplasts at any rank.
    if not word or not parse_name(names[index]).is_latin or "Chloroplast" in names:
        return False
    if rank == "family":
        return not word.endswith(("ae", "acea", "ida", "idea"))
    if rank == "class":
        return index > 0 and names[index - 1].endswith("mycota") and not word.endswith(("mycetes", "mycotina", "ea"))
    is_order_with_ending = names[0] in TOP_TAXON_RANKS and not is_animal_lineage(names)
    return is_order_with_ending and not word.endswith(_ORDER_ENDINGS)


def _get_single_word(text: str) -> str:
    """Return the uninomial that is all of `text` except for brackets, a GTDB suffix or authors, or else ""."""
    name = parse_name(text)
    is_plain = name.kind is NameKind.UNINOMIAL and name.is_certain and not (name.subgenus or name.is_candidatus)
    return name.uninomial if is_plain else ""


@lru_cache(maxsize=1 << 16)
def _infer_rank_from_form(text: str, is_prokaryote: bool) -> str:
    if text in TOP_TAXON_RANKS:
        return TOP_TAXON_RANKS[text]
    if word := _get_single_word(text):
        return infer_rank_from_ending(word, is_prokaryote)
    name = parse_name(text)
    # A plural, as in `dsDNA viruses`, denotes a group.
    is_virus = name.kind is NameKind.VIRUS and is_name(text) and not _VIRUS_GROUP.search(text)
    is_organism = name.kind is NameKind.DESCRIPTION and is_name(text) and _describes_organism(name)
    is_species = is_organism or name.enclosing_taxon or is_virus or name.kind is NameKind.HYBRID_FORMULA
    return "species" if is_species and not is_informal(text) else ""


def _describes_organism(description: ScientificName) -> bool:
    """Return true for `Vibrio isolate 3` and `Aedes albopictus symbiont`, and false for the group `Prevotella 9`."""
    has_noun = not description.is_above_genus and _LOWER_CASE_WORD.match(description.tail)
    return bool(has_noun) or any(map(is_associate_word, description.text.split()[2:]))


def _find_genus_index(names: Sequence[str], ranks: Sequence[str], species_index: int) -> int | None:
    """Return the index in `names` of the genus of the species at `species_index`, or None."""
    species = parse_name(names[species_index])
    genus = species.enclosing_taxon
    if genus and genus in names[:species_index]:
        index = names.index(genus)
        if species.epithet:
            return index
        if "family" in ranks[:index]:
            return None if ranks[index] in ("subfamily", "tribe", "subtribe") else index
        # Without a family, `Brachycera sp.` is a member of a higher taxon.
        is_higher = ranks[index] not in ("", "genus") or is_animal_lineage(names)
        return None if is_higher or infer_enclosing_rank(species.text) != "genus" else index
    if not species_index or ranks[species_index - 1] or not _get_single_word(names[species_index - 1]):
        return None
    # The species may have changed its genus, or one of the two may be misspelt.
    return species_index - 1 if "family" in ranks[:species_index] or names[species_index - 1][:4] == genus[:4] else None


def _find_genus_below_family(names: Sequence[str], ranks: Sequence[str]) -> int | None:
    """Return the index of the first Latin word after the family, subfamily and tribe in `names`, or None."""
    start = max((index + 1 for index, rank in enumerate(ranks) if rank in _FAMILY_GROUP_RANKS), default=len(names))
    for index in range(start, len(names)):
        word = _get_single_word(names[index])
        if word and is_name(word) and ranks[index] in ("", "genus"):
            may_be_subtribe = word.endswith("ina") and "tribe" in ranks
            return None if may_be_subtribe or word.endswith(("ae", "iti")) else index
    return None


def _assign_genus_and_subgenus(names: Sequence[str], ranks: list[str]) -> None:
    """Set the genus and the subgenus in `ranks`, for NCBI's lineages, which write both as plain words."""
    has_binomial = "species" in ranks and parse_name(names[ranks.index("species")]).epithet
    if not has_binomial and (index := _find_genus_below_family(names, ranks)) is not None:
        ranks[index:] = ["genus", *("" if rank == "genus" else rank for rank in ranks[index + 1 :])]
    index = ranks.index("genus") + 1 if "genus" in ranks else len(names)
    if index < len(names) and not ranks[index] and _get_single_word(names[index]) and is_name(names[index]):
        ranks[index] = "subgenus"


def _ends_in_singular_name(names: Sequence[str]) -> bool:
    """Return whether the form of the last of a eukaryote's `names` shows it to be a genus."""
    is_eukaryote = names[0] in TOP_TAXON_RANKS and names[0] not in (*PROKARYOTES, "Viruses")
    is_new_name = is_name(names[-1]) and names[-1] not in names[:-1]
    return is_eukaryote and is_new_name and _get_single_word(names[-1]).endswith(_SINGULAR_ENDINGS)


def _is_subspecies(text: str, species: str) -> bool:
    name = parse_name(text)
    markers = [epithet.marker for epithet in name.infraspecific_epithets]
    return markers in ([""], ["subsp."]) and not name.tail and name.binomial == parse_name(species).binomial


def infer_name_ranks(names: Sequence[str]) -> list[str]:
    """Return the rank that the form of each of a lineage's `names` implies, or "". The ranks may be inconsistent."""
    is_prokaryote = any(name in PROKARYOTES for name in names[:2])
    ranks = [_infer_rank_from_form(name, is_prokaryote) for name in names]
    if any(name in animals.KINGDOMS for name in names):
        ranks = [animals.RANK_BY_NAME.get(name, rank) for name, rank in zip(names, ranks, strict=True)]
    for index, name in enumerate(names):
        # Botany gives the endings of zoology's family and subfamily to other ranks.
        ending = name[-4:] if ranks[index] in ("family", "subfamily") else ""
        if ending == "idae" and any(lower.endswith(("ales", "aceae")) for lower in names[index + 1 :]):
            ranks[index] = "subclass"
        elif ending == "inae" and any(higher.endswith("aceae") for higher in names[:index]):
            ranks[index] = "subtribe"
        elif name.endswith("ineae") and "family" in ranks[:index] and "family" not in ranks[index:]:
            ranks[index] = "tribe"  # of a genus such as Camelina
        elif ranks[index] == "genus" and "genus" in ranks[:index]:
            ranks[index] = "subgenus"  # viruses have one ending for both
    if ranks[:1] == ["species"] and "domain" in ranks[1:2]:
        ranks[0] = ""  # a root such as CREST's `Main genome`
    if "species" in ranks:
        species_index = ranks.index("species")
        genus_index = _find_genus_index(names, ranks, species_index)
        if genus_index is not None:
            ranks[genus_index] = "genus"
        for index in range(species_index + 1, len(names)):
            ranks[index] = "subspecies" if _is_subspecies(names[index], names[species_index]) else ""
    elif "family" in ranks[-3:-2] and not ranks[-2] and parse_name(names[-1]).is_epithet and is_name(names[-1]):
        ranks[-2:] = ["genus", "species"]
    elif len(names) > 2 and not ranks[-1] and {"family", "genus"}.isdisjoint(ranks) and _ends_in_singular_name(names):
        ranks[-1] = "genus"
    if len(names) > len(MAIN_RANKS) and "Eukaryota" in names[:2] and "family" in ranks:
        _assign_genus_and_subgenus(names, ranks)
    return [rank if _REQUIRED_RANKS.get(rank, rank) in ranks else "" for rank in ranks]
