"""A ranked classification of the entries.

A taxon is a node, not a name. It is identified by its path from the top rank, so two *Bacillus* under
different parents are two taxa, and a taxon keeps its identity through edits.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, NameRule

type Lineage = tuple[str, ...]
"""One name for each rank, as written: placeholders such as `uncultured` keep their text."""

type Taxon = tuple[str, ...]
"""The names from the top rank down to a taxon's own, with "" wherever a rank has no name."""


def move_lineage(lineage: Lineage, taxon: Taxon) -> Lineage:
    """Return `lineage` after a move into `taxon`. The names below the rank of `taxon` are preserved."""
    return taxon + lineage[len(taxon) :]


def map_rank_indices(ranks: Sequence[str], source_ranks: Sequence[str]) -> list[int | None]:
    """Return the index in `source_ranks` of each of `ranks`, matched by name, or None."""
    return [source_ranks.index(rank) if rank in source_ranks else None for rank in ranks]


def select_ranks(lineage: Lineage, rank_indices: Sequence[int | None]) -> Lineage:
    """Return the names of `lineage` at `rank_indices`, with "" for None."""
    return tuple("" if index is None else lineage[index] for index in rank_indices)


def format_lineage(lineage: Lineage) -> str:
    return ";".join(lineage).rstrip(";")


def get_lowest_name(path: Taxon) -> str:
    return next(filter(None, reversed(path)), "")


def trim_unnamed_ranks(path: Taxon) -> Taxon:
    """Return `path` without its trailing empty names."""
    return path[: max((rank + 1 for rank, name in enumerate(path) if name), default=0)]


def list_path_taxa(path: Taxon) -> list[Taxon]:
    """Return the named taxa along `path`, highest first."""
    return [path[: rank + 1] for rank, name in enumerate(path) if name]


class Taxonomy:
    """A lineage for each entry. It is immutable, so a job can use it as a snapshot.

    Attributes
    ----------
    rule : decides which texts are placeholders
    paths : each entry's lineage with the placeholders replaced by ""
    nodes : for each rank, the distinct paths down to it, sorted; one that ends in "" is not a taxon
    node_codes : (ranks, entries) index into `nodes[rank]`; entries that are unnamed under one parent share a node
    codes : as `node_codes`, but -1 where the entry has no name at that rank
    """

    def __init__(self, ranks: Iterable[str], lineages: Iterable[Iterable[str]], rule: NameRule = DEFAULT_RULE) -> None:
        self.rule = rule
        self.ranks = tuple(ranks)
        self.lineages: tuple[Lineage, ...] = tuple(map(tuple, lineages))
        distinct = {lineage: index for index, lineage in enumerate(dict.fromkeys(self.lineages))}
        self._validate_lineages(distinct)
        paths = [rule.to_path(lineage) for lineage in distinct]
        inverse = [distinct[lineage] for lineage in self.lineages]
        self.paths: tuple[Taxon, ...] = tuple(paths[index] for index in inverse)
        self.nodes: list[list[Taxon]] = []
        self._node_indices: list[dict[Taxon, int]] = []
        self.node_codes: Indices = np.empty((len(self.ranks), len(self)), np.intp)
        self.codes: Indices = np.empty_like(self.node_codes)
        for rank in range(len(self.ranks)):
            prefixes = [path[: rank + 1] for path in paths]
            self.nodes.append(sorted(set(prefixes)))
            self._node_indices.append({node: index for index, node in enumerate(self.nodes[rank])})
            self.node_codes[rank] = np.array([self._node_indices[rank][prefix] for prefix in prefixes])[inverse]
            self.codes[rank] = np.where(
                np.array([bool(path[rank]) for path in paths])[inverse], self.node_codes[rank], -1
            )
        self.node_codes.flags.writeable = self.codes.flags.writeable = False
        self._common_taxon_cache: tuple[tuple[int, ...], Taxon] = (), ()  # queried repeatedly per selection

    def _validate_lineages(self, lineages: Iterable[Lineage]) -> None:
        if not self.ranks:
            raise InputError("a taxonomy must have at least 1 rank, got 0")
        if invalid_lengths := set(map(len, lineages)) - {len(self.ranks)}:
            raise InputError(f"a lineage must have one name per rank ({len(self.ranks)}), got {min(invalid_lengths)}")

    def __len__(self) -> int:
        return len(self.lineages)

    def __contains__(self, taxon: Taxon) -> bool:
        return 0 < len(taxon) <= len(self.ranks) and taxon in self._node_indices[len(taxon) - 1]

    def get_subset(self, entries: Indices) -> Taxonomy:
        return Taxonomy(self.ranks, (self.lineages[entry] for entry in entries.tolist()), self.rule)

    def get_members(self, taxon: Taxon) -> Indices:
        return np.flatnonzero(self.node_codes[len(taxon) - 1] == self._node_indices[len(taxon) - 1].get(taxon, -1))

    def count_members(self, rank: int) -> Indices:
        """Return the number of entries in each of `nodes[rank]`."""
        return np.bincount(self.node_codes[rank])

    def find_common_taxon(self, entries: Iterable[int]) -> Taxon:
        """Return the lowest taxon that contains all `entries`, or () if there is none."""
        entry_tuple = tuple(entries)
        if not entry_tuple:
            return ()
        last_entries, taxon = self._common_taxon_cache
        if entry_tuple != last_entries:
            node_codes = self.node_codes[:, list(entry_tuple)]
            shared_rank_count = int((node_codes == node_codes[:, :1]).all(axis=1).sum())
            taxon = trim_unnamed_ranks(self.paths[entry_tuple[0]][:shared_rank_count])
            self._common_taxon_cache = entry_tuple, taxon
        return taxon

    def find_covered_taxa(self, entries: Iterable[int]) -> set[Taxon]:
        """Return the taxa, at every rank, whose members are all in `entries`."""
        unique_entries, taxa = list(set(entries)), set[Taxon]()
        for rank, nodes in enumerate(self.nodes):
            is_covered = np.bincount(self.node_codes[rank, unique_entries], minlength=len(nodes)) == self.count_members(
                rank
            )
            taxa.update(nodes[node] for node in np.flatnonzero(is_covered).tolist() if nodes[node][-1])
        return taxa

    def with_lineages(self, lineages: Mapping[int, Lineage]) -> Taxonomy:
        """Return a copy with the new `lineages`, by entry.

        It is patched incrementally, because every edit blocks on it.
        """
        self._validate_lineages(lineages.values())
        updated = copy.copy(self)
        updated._common_taxon_cache = (), ()
        all_lineages, paths = list(self.lineages), list(self.paths)
        path_by_lineage = {lineage: self.rule.to_path(lineage) for lineage in set(lineages.values())}
        for entry, lineage in lineages.items():
            all_lineages[entry], paths[entry] = lineage, path_by_lineage[lineage]
        updated.lineages = tuple(all_lineages)
        if changed := {entry: paths[entry] for entry in lineages if paths[entry] != self.paths[entry]}:
            updated.paths, updated.nodes, updated._node_indices = (
                tuple(paths),
                list(self.nodes),
                list(self._node_indices),
            )
            updated.node_codes, updated.codes = self.node_codes.copy(), self.codes.copy()
            for rank in range(len(self.ranks)):
                updated._patch_rank(rank, list(changed), [path[: rank + 1] for path in changed.values()])
            updated.node_codes.flags.writeable = updated.codes.flags.writeable = False
        return updated

    def _patch_rank(self, rank: int, entries: list[int], new_nodes: list[Taxon]) -> None:
        """Assign `entries` to `new_nodes` at `rank`, adding and removing nodes as needed."""
        nodes, node_indices, node_codes = self.nodes[rank], self._node_indices[rank], self.node_codes[rank]
        missing_nodes = {node for node in new_nodes if node not in node_indices}
        added = {node: index for index, node in enumerate(missing_nodes, len(nodes))}
        node_codes[entries] = [added[node] if node in added else node_indices[node] for node in new_nodes]
        used_indices = np.flatnonzero(np.bincount(node_codes))
        if added or len(used_indices) < len(nodes):
            nodes = [*nodes, *added]
            sorted_indices = sorted(used_indices.tolist(), key=nodes.__getitem__)
            new_indices = np.empty(len(nodes), np.intp)
            new_indices[sorted_indices] = np.arange(len(sorted_indices))
            node_codes[:] = new_indices[node_codes]
            self.nodes[rank] = [nodes[index] for index in sorted_indices]
            self._node_indices[rank] = {node: index for index, node in enumerate(self.nodes[rank])}
        is_named = self.codes[rank] >= 0
        is_named[entries] = [bool(node[-1]) for node in new_nodes]
        self.codes[rank] = np.where(is_named, node_codes, -1)

    def get_rank_index(self, name: str) -> int:
        """Return the index of the rank `name`, ignoring case. Raise `InputError` if there is none."""
        for rank, rank_name in enumerate(self.ranks):
            if rank_name.casefold() == name.casefold():
                return rank
        raise InputError(f"there is no rank '{name}'; the taxonomy has {', '.join(self.ranks)}")

    def choose_working_rank(self) -> int:
        """Return the index of the lowest rank at which over 50% of entries share a taxon with another entry.

        If there is none, return the rank with the highest count of such entries.
        """
        grouped_counts = []
        for codes in self.codes:
            sizes = np.bincount(codes + 1)[1:]
            grouped_counts.append(int(sizes[sizes > 1].sum()))
        return max(range(len(self.ranks)), key=lambda rank: (min(grouped_counts[rank], len(self) // 2 + 1), rank))
