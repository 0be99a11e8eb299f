"""Planting known errors in a taxonomy, so that a fraction of about `rate` of the lineages is wrong.

Except in the modes that affect a whole taxon, every taxon keeps a true member, so that a correct answer exists.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from taxoheat.core.arrays import DistanceArray
from taxoheat.model.taxonomy import Lineage

PlantedErrors = Iterator[dict[int, Lineage]]


class Planter:
    """Has a generator for each error mode, which yields one misfiling at a time until no candidate is left."""

    def __init__(self, lineages: Sequence[Lineage], distances: DistanceArray, seed: int) -> None:
        self.lineages, self.distances, self.random = lineages, distances, np.random.default_rng(seed)
        self.members: dict[Lineage, list[int]] = defaultdict(list)
        for entry, lineage in enumerate(lineages):
            self.members[lineage].append(entry)
        self.taxa = sorted(self.members)

    def _iter_shuffled_entries(self) -> Iterator[tuple[int, Lineage]]:
        for entry in self.random.permutation(len(self.lineages)).tolist():
            if entry in self.members[self.lineages[entry]]:
                yield entry, self.lineages[entry]

    def _choose_taxon(self, taxa: list[Lineage]) -> Lineage:
        return taxa[self.random.integers(len(taxa))]

    def _list_other_taxa(self, taxon: Lineage, are_sisters: bool) -> list[Lineage]:
        return [
            candidate for candidate in self.taxa if candidate != taxon and (candidate[:-1] == taxon[:-1]) == are_sisters
        ]

    def _pop_members(self, entry: int, count: int) -> list[int]:
        """Remove the entry and its nearest relatives from their taxon."""
        members = self.members[self.lineages[entry]]
        members.sort(key=lambda member: (member != entry, self.distances[entry, member]))
        removed, members[:] = members[:count], members[count:]
        return removed

    def _generate_moves(self, min_count: int, max_count: int) -> PlantedErrors:
        to_sister = True
        for entry, taxon in self._iter_shuffled_entries():
            count = self.random.integers(min_count, max_count + 1)
            targets = self._list_other_taxa(taxon, to_sister) or (
                [] if to_sister else self._list_other_taxa(taxon, True)
            )
            if targets and len(self.members[taxon]) > count:
                yield dict.fromkeys(self._pop_members(entry, count), self._choose_taxon(targets))
                to_sister = not to_sister

    def move_single_entries(self) -> PlantedErrors:
        """Move one entry, alternately to a sister taxon and to any other taxon."""
        return self._generate_moves(1, 1)

    def move_clumps(self) -> PlantedErrors:
        """Move 2 to 6 close relatives together, alternately to a sister taxon and to any other taxon."""
        return self._generate_moves(2, 6)

    def scatter_relatives(self) -> PlantedErrors:
        """Move 3 to 6 close relatives, each to a random taxon of one unrelated parent."""
        for entry, taxon in self._iter_shuffled_entries():
            count = self.random.integers(3, 7)
            if len(self.members[taxon]) > count and (unrelated_taxa := self._list_other_taxa(taxon, False)):
                host = self._choose_taxon(unrelated_taxa)
                hosts = [host, *self._list_other_taxa(host, True)]
                yield {member: self._choose_taxon(hosts) for member in self._pop_members(entry, count)}

    def dissolve_taxa(self) -> PlantedErrors:
        """Move a whole taxon of up to 6 entries to an unrelated taxon, so that no named taxon fits them."""
        for entry, taxon in self._iter_shuffled_entries():
            if len(self.members[taxon]) <= 6 and (unrelated_taxa := self._list_other_taxa(taxon, False)):
                host = self._choose_taxon(unrelated_taxa)
                if self.members[host]:
                    yield dict.fromkeys(self._pop_members(entry, 6), host)

    def reparent_taxa(self) -> PlantedErrors:
        """Move the only member of a taxon under another parent, keeping the taxon's name."""
        parents = sorted({taxon[:-1] for taxon in self.taxa})
        for entry, taxon in self._iter_shuffled_entries():
            if len(self.members[taxon]) == 1 and self._list_other_taxa(taxon, True) and len(parents) > 1:
                yield {
                    entry: self._choose_taxon([candidate for candidate in parents if candidate != taxon[:-1]])
                    + taxon[-1:]
                }


ERROR_MODES: dict[str, Callable[[Planter], PlantedErrors]] = {
    "single": Planter.move_single_entries,
    "clump": Planter.move_clumps,
    "scattered": Planter.scatter_relatives,
    "dissolved": Planter.dissolve_taxa,
    "reparented": Planter.reparent_taxa,
}


def plant_errors(
    lineages: Sequence[Lineage], distances: DistanceArray, error_mode: str, seed: int, rate: float
) -> list[Lineage]:
    """Return `lineages` with a fraction of about `rate` made wrong by `error_mode`, a key of `ERROR_MODES`."""
    wrong_lineages: dict[int, Lineage] = {}
    errors = ERROR_MODES[error_mode](Planter(lineages, distances, seed))
    while len(wrong_lineages) < round(rate * len(lineages)) and (error := next(errors, None)):
        wrong_lineages |= error
    return [wrong_lineages.get(entry, lineage) for entry, lineage in enumerate(lineages)]
