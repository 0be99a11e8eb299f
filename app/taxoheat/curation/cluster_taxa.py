"""Creating taxa from clusters."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from taxoheat.core.errors import InputError
from taxoheat.core.unique_names import allocate_unique_name
from taxoheat.curation.document import Document
from taxoheat.curation.edits import get_name_error
from taxoheat.model.clusters import Cluster
from taxoheat.model.curation import Curation
from taxoheat.model.taxonomy import Taxon, move_lineage


def plan_cluster_taxa(
    curation: Curation, clusters: Iterable[Cluster], rank: int, prefix: str, rename: bool
) -> dict[Taxon, list[int]]:
    """Return the entries to move, by target taxon. Excluded entries are omitted.

    A cluster with one name at `rank` gives it to its unnamed members. One with none becomes a new taxon under its
    members' most common parent, named by `prefix` and its number. With `rename`, so does one that has several names, or
    a name that has more members in another cluster.
    """
    taxonomy, taxa = curation.taxonomy, defaultdict[Taxon, list[int]](list)
    members = {cluster.label: cluster.entries[~curation.excluded[cluster.entries]].tolist() for cluster in clusters}
    taxon_counts = {
        label: Counter(taxonomy.paths[entry][: rank + 1] for entry in entries if taxonomy.paths[entry][rank])
        for label, entries in members.items()
    }
    memberships = sorted((size, -label, taxon) for label in taxon_counts for taxon, size in taxon_counts[label].items())
    main_cluster = {taxon: -label for _, label, taxon in memberships}
    used_names = {node[-1] for node in taxonomy.nodes[rank]}
    for label, entries in members.items():
        sole_taxon = next(iter(taxon_counts[label])) if len(taxon_counts[label]) == 1 else None
        if sole_taxon and (not rename or main_cluster[sole_taxon] == label):
            taxa[sole_taxon] += [entry for entry in entries if not taxonomy.paths[entry][rank]]
        elif entries and (rename or not taxon_counts[label]):
            parents = Counter(taxonomy.paths[entry][:rank] for entry in entries)
            parent = max(parents, key=lambda path: (any(path), parents[path]))
            taxa[(*parent, allocate_unique_name(f"{prefix} {label + 1}".strip(), used_names, "."))] = entries
    return {taxon: entries for taxon, entries in taxa.items() if entries}


def create_cluster_taxa(
    document: Document,
    clusters: Iterable[Cluster],
    rank: int,
    prefix: str = "Cluster",
    rename: bool = False,
    reason: str = "",
) -> None:
    """Apply the result of `plan_cluster_taxa` to `document`, as one edit."""
    name_error = get_name_error(f"{prefix} 1")
    if name_error:
        raise InputError(name_error)
    taxa, old_states = plan_cluster_taxa(document.curation, clusters, rank, prefix, rename), document.curation.states
    states = {
        entry: old_states[entry].with_new_placement(move_lineage(old_states[entry].lineage, taxon))
        for taxon in taxa
        for entry in taxa[taxon]
    }
    description = "a taxon of a cluster" if len(taxa) == 1 else f"taxa of {len(taxa):,} clusters"
    document.apply_edit(f"Make {description} at rank {document.curation.ranks[rank]}", states, reason)
