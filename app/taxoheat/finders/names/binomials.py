"""Binomials whose genus differs from the genus of their lineage.

A species in the lineage that contradicts its genus is always reported. An organism name is often merely out of date, so
it is reported only if the distances also contradict the lineage's genus.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress
from taxoheat.finders.names.taxon_index import NamedTaxa
from taxoheat.model.evidence import Fact
from taxoheat.model.evidence.citations import TaxonDistance
from taxoheat.model.evidence.names import ContradictoryLineage, DistantGenus, GenusMismatch, NearerGenus
from taxoheat.model.finding import Finding, FindingAction, FindingKind, Neighbour, find_nearest_neighbours
from taxoheat.model.taxonomy import Taxon, move_lineage
from taxoheat.nomenclature.scientific_name import NameKind, parse_name

_MIN_DISTANCE_RATIO = 2.0  # of the distance to the lineage's genus over the distance to the binomial's
_FAR_FACTOR = 4.0  # times the typical distance within a genus
_REFILE_CONFIDENCE, _DOUBTFUL_CONFIDENCE = 0.8, 0.5  # for ranking; not fitted


def find_genus_mismatches(taxa: NamedTaxa, explained: Collection[int], progress: Progress) -> Iterator[Finding]:
    """Yield the mismatches, skipping the entries in `explained`, which already have a finding on genus or species."""
    mismatches: dict[tuple[Taxon, str], list[int]] = defaultdict(list)
    if taxa.genus_rank < len(taxa.ranks):
        for entry, (path, name_genus) in enumerate(zip(taxa.taxonomy.paths, taxa.species_genera, strict=True)):
            name_genus = _get_open_name_genus(taxa, path) or name_genus
            genus_name = parse_name(path[taxa.genus_rank])
            is_comparable = name_genus and genus_name.is_latin and not genus_name.has_doubtful_genus
            if is_comparable and name_genus != genus_name.uninomial and entry not in explained:
                mismatches[path[: taxa.genus_rank + 1], name_genus].append(entry)
    for index, ((genus, name_genus), entries) in enumerate(mismatches.items()):
        progress("Checking binomials", index / len(mismatches))
        yield from _iter_mismatch_findings(taxa, genus, name_genus, np.array(entries))


def _get_open_name_genus(taxa: NamedTaxa, path: Taxon) -> str:
    """Return the genus of a species in `path` such as `Albula cf. vera`, or "".

    In `Albula sp. 3` the first word may be of any rank, so it must be a genus of the project.
    """
    name = parse_name(path[taxa.species_rank] if taxa.species_rank < len(path) else "")
    if name.kind is not NameKind.OPEN or not name.species_text:
        return ""
    return name.possible_genus if name.epithet or taxa.find_by_name(taxa.genus_rank, name.possible_genus) else ""


def _find_nearest_in_genera(taxa: NamedTaxa, entries: Indices, genera: list[Taxon]) -> list[Neighbour]:
    """Return each entry's nearest neighbour among the members of `genera` whose binomial does not contradict them."""
    references = [
        entry
        for genus in genera
        for entry in taxa.members[genus].tolist()
        if taxa.species_genera[entry] in ("", parse_name(genus[-1]).possible_genus) and not taxa.data.unreliable[entry]
    ]
    return find_nearest_neighbours(taxa.data.distances, entries, np.array(references, np.intp))


def _is_confirmed_by_checklist(taxa: NamedTaxa, genus: Taxon, species: str) -> bool:
    usages = taxa.data.checklist.find_usages((*genus, species), "species") if taxa.data.checklist else []
    return any(parse_name(usage.accepted).genus == parse_name(genus[-1]).uninomial for usage in usages)


def _iter_mismatch_findings(taxa: NamedTaxa, genus: Taxon, name_genus: str, entries: Indices) -> Iterator[Finding]:
    rank, as_identity = taxa.genus_rank, taxa.data.as_identity
    own_neighbours = _find_nearest_in_genera(taxa, entries, [genus])
    other_neighbours = _find_nearest_in_genera(taxa, entries, taxa.find_by_name(rank, name_genus))
    for entry, own, other in zip(entries.tolist(), own_neighbours, other_neighbours, strict=True):
        species, current = taxa.species[entry], taxa.taxonomy.lineages[entry]
        is_open_name = bool(_get_open_name_genus(taxa, taxa.taxonomy.paths[entry]))
        if is_open_name:
            species = current[taxa.species_rank]
        if _is_confirmed_by_checklist(taxa, genus, parse_name(species).cited_species or species):
            continue
        typical = taxa.get_typical_distance(rank)
        support: Fact
        proposed, action, confidence = current, FindingAction.NONE, _DOUBTFUL_CONFIDENCE
        if _MIN_DISTANCE_RATIO * other.distance < own.distance and other.distance <= typical < own.distance:
            proposed = move_lineage(current, taxa.taxonomy.lineages[other.entry][: rank + 1])
            action, confidence, group = (
                FindingAction.REFILE,
                _REFILE_CONFIDENCE,
                f"binomial: {name_genus} under {genus[-1]}, nearer {name_genus}",
            )
            sides = TaxonDistance(genus[-1], own.distance), TaxonDistance(name_genus, other.distance)
            support = NearerGenus(*sides, as_identity)
        elif is_open_name or any(parse_name(name).binomial == species for name in current[rank + 1 :]):
            group = f"binomial: {name_genus} under {genus[-1]}"
            support = ContradictoryLineage()
        elif own.distance > _FAR_FACTOR * typical > 0:
            group = f"binomial: far from {genus[-1]}"
            support = DistantGenus(own.distance, typical, as_identity)
        else:
            continue
        yield Finding(
            entry,
            FindingKind.NAME,
            rank,
            confidence,
            current,
            proposed,
            (GenusMismatch(species, genus[-1]), support),
            own,
            other,
            explicit_action=action,
            group=group,
        )
