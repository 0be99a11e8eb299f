"""The taxa of a finder's input, indexed by name, and the findings that concern a whole taxon."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.finders.input import FinderInput
from taxoheat.model.evidence import Facts
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.names import find_rank_index, get_species_names
from taxoheat.model.taxonomy import Lineage, Taxon
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon

TAXON_PROBLEMS = ("spelling", "synonym", "unknown", "parent", "homonym", "unchecked")
"""The label prefixes of the finding groups that concern a whole taxon."""
_MAX_PAIR_COUNT = 300


def _get_full_name(taxon: Taxon) -> str:
    return parse_taxon(taxon).canonical if parse_name(taxon[-1]).is_epithet else taxon[-1]


class NamedTaxa:
    """An index of the named taxa. `genus_rank` and `species_rank` equal the rank count if that rank is absent."""

    def __init__(self, data: FinderInput) -> None:
        self.data, self.taxonomy, self.ranks = data, data.taxonomy, data.taxonomy.ranks
        self.genus_rank = find_rank_index("genus", self.ranks)
        self.species_rank = find_rank_index("species", self.ranks)
        self.members: dict[Taxon, Indices] = {}
        self._by_name: dict[tuple[int, str], list[Taxon]] = defaultdict(list)
        self._typical_distances: dict[int, float] = {}
        for rank, nodes in enumerate(self.taxonomy.nodes):
            order = np.argsort(self.taxonomy.node_codes[rank], kind="stable")
            bounds = [0, *np.cumsum(self.taxonomy.count_members(rank)).tolist()]
            for index, node in enumerate(nodes):
                if node[-1]:
                    self.members[node] = order[bounds[index] : bounds[index + 1]]
                    self._by_name[rank, parse_name(node[-1]).key].append(node)

    @cached_property
    def species(self) -> list[str]:
        """Each entry's binomial, from its lineage or else from its organism name, or ""."""
        return get_species_names(self.taxonomy, self.data.organisms)

    @cached_property
    def species_genera(self) -> list[str]:
        """The genus in each entry's binomial, or ""."""
        return [parse_name(species).genus for species in self.species]

    @cached_property
    def organisms(self) -> list[str]:
        """The binomial in each entry's organism name, or ""."""
        return [parse_name(organism).binomial for organism in self.data.organisms]

    def find_by_name(self, rank: int, name: str) -> list[Taxon]:
        return self._by_name.get((rank, parse_name(name).key), [])

    def get_finding_taxon(self, finding: Finding) -> Taxon:
        return self.taxonomy.paths[finding.entry][: finding.rank + 1]

    def get_typical_distance(self, rank: int) -> float:
        """Return the median, over the taxa at `rank`, of the distance between two members; NaN if no taxon has two."""
        if rank not in self._typical_distances:
            groups = [members for taxon, members in self.members.items() if len(taxon) == rank + 1 and len(members) > 1]
            groups = groups[:: 1 + len(groups) // _MAX_PAIR_COUNT]
            first, last = (np.array([members[end] for members in groups], np.intp) for end in (0, -1))
            distances = self.data.distances.get_pairs(first, last)
            finite = distances[np.isfinite(distances)]
            self._typical_distances[rank] = float(np.median(finite)) if len(finite) else np.nan
        return self._typical_distances[rank]

    def iter_findings(
        self, taxon: Taxon, problem: str, confidence: float, facts: Facts, change: Callable[[Lineage], Lineage] | None
    ) -> Iterator[Finding]:
        """Yield one finding per member of `taxon`, all in one group. If `change` is None, the findings have no
        action.
        """
        group = f"{problem}: {self.ranks[len(taxon) - 1]} {_get_full_name(taxon)}"
        action = FindingAction.RENAME if change else FindingAction.NONE
        proposal = cache(change or (lambda lineage: lineage))
        for entry in self.members[taxon].tolist():
            current = self.taxonomy.lineages[entry]
            yield Finding(
                entry,
                FindingKind.NAME,
                len(taxon) - 1,
                confidence,
                current,
                proposal(current),
                facts,
                explicit_action=action,
                group=group,
            )
