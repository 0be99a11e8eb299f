"""The scientific names in a taxonomy: the species of each entry, and the names in use."""

from collections.abc import Sequence

from taxoheat.model.taxonomy import Taxonomy
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon


def find_rank_index(name: str, ranks: Sequence[str]) -> int:
    """Return the index in `ranks` of the lower-case `name`, such as `genus`, or `len(ranks)` if it is absent."""
    return next((rank for rank, rank_name in enumerate(ranks) if rank_name.casefold() == name), len(ranks))


def get_species_names(taxonomy: Taxonomy, organisms: Sequence[str]) -> list[str]:
    """Return each entry's binomial, from its species in `taxonomy` or else from `organisms`, or ""."""
    rank = find_rank_index("species", taxonomy.ranks)
    species_by_path = {
        path: parse_taxon(path[: rank + 1]).binomial if rank < len(path) else "" for path in set(taxonomy.paths)
    }
    return [
        species_by_path[path] or parse_name(organism).binomial
        for path, organism in zip(taxonomy.paths, organisms, strict=True)
    ]


def collect_used_names(taxonomy: Taxonomy, organisms: Sequence[str]) -> set[str]:
    """Return the canonical names of all taxa in `taxonomy`, and of the species and genera in `organisms`."""
    taxon_names = [parse_taxon(node) for nodes in taxonomy.nodes for node in nodes]
    species = {parse_name(organism).binomial for organism in organisms} | {name.cited_species for name in taxon_names}
    genera = {parse_name(binomial).genus for binomial in species}
    return ({name.canonical for name in taxon_names} | species | genera) - {""}
