"""The phrases for the taxa, entries and distances in a sentence."""

import math

from taxoheat.model.distance_format import format_distance
from taxoheat.model.evidence.citations import CitedEntry, CitedNeighbour, CitedTaxon, NearestMember
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Taxon, get_lowest_name
from taxoheat.nomenclature.scientific_name import parse_taxon


def format_taxon(taxon: CitedTaxon) -> str:
    """Return the rank and the name, as in "genus Vibrio". A species has its binomial."""
    is_species = taxon.rank_name.casefold() == "species"
    return f"{taxon.rank_name} {parse_taxon(taxon.path).canonical if is_species else taxon.name}"


def format_entry(entry: CitedEntry, taxon: Taxon = ()) -> str:
    """Return the organism name of `entry`, otherwise its id, prefixed by its species unless `taxon` names that."""
    if entry.organism:
        return entry.organism
    species_rank = find_rank_index("species", entry.ranks)
    if len(taxon) <= species_rank < len(entry.path) and entry.path[species_rank]:
        return f"{parse_taxon(entry.path[: species_rank + 1]).canonical} {entry.id}"
    return entry.id


def format_entry_id(entry: CitedEntry) -> str:
    """Return the id and the lowest name of `entry`, as in "AB1001 (Vibrio)"."""
    name = get_lowest_name(entry.path)
    return f"{entry.id} ({name})" if name else entry.id


def format_relation(distance: float, as_identity: bool) -> str:
    """Return a phrase such as "93.1% identical to" or "0.069 from"."""
    preposition = "identical to" if as_identity and not math.isinf(distance) else "from"
    return f"{format_distance(distance, as_identity)} {preposition}"


def format_neighbour(neighbour: CitedNeighbour, as_identity: bool) -> str:
    """Return a phrase such as "0.069 from AB1001"."""
    return f"{format_relation(neighbour.distance, as_identity)} {format_entry(neighbour.entry)}"


def format_member(member: NearestMember, as_identity: bool) -> str:
    """Return a phrase such as "0.069 from AB1001 in genus Vibrio"."""
    entry = format_entry(member.entry, member.taxon.path)
    return f"{format_relation(member.distance, as_identity)} {entry} in {format_taxon(member.taxon)}"
