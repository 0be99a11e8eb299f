"""Lineages with an empty rank above a name."""

import re
from collections import defaultdict

import numpy as np

from taxoheat.model.taxonomy import Taxon, Taxonomy, move_lineage

_UNRANKED = re.compile(r"clade\d*", re.IGNORECASE)


def is_unranked(rank: str) -> bool:
    """Return whether `rank` is a clade column, in which an empty name is not a gap."""
    return bool(_UNRANKED.fullmatch(rank))


def close_gaps(taxonomy: Taxonomy) -> Taxonomy:
    """Merge each taxon that has a gap with its unique consistent completion.

    The larger of the two supplies the lineage.
    """
    for rank in range(len(taxonomy.ranks)):
        nodes = taxonomy.nodes[rank]
        gapped = [index for index, node in enumerate(nodes) if node[-1] and "" in node]
        homonyms = defaultdict(list)
        for index, node in enumerate(nodes if gapped else ()):
            homonyms[node[-1]].append(index)
        sizes, merged_into = taxonomy.count_members(rank), {}
        for index in gapped:
            completions = [other for other in homonyms[nodes[index][-1]] if _is_completion(nodes[other], nodes[index])]
            if len(completions) == 1:
                smaller, larger = (
                    (index, completions[0]) if sizes[index] <= sizes[completions[0]] else (completions[0], index)
                )
                merged_into[smaller] = nodes[larger]
        entries, codes = np.flatnonzero(np.isin(taxonomy.codes[rank], list(merged_into))).tolist(), taxonomy.codes[rank]
        if entries:
            lineages = {
                entry: move_lineage(taxonomy.lineages[entry], merged_into[codes.item(entry)]) for entry in entries
            }
            taxonomy = taxonomy.with_lineages(lineages)
    return taxonomy


def _is_completion(other: Taxon, taxon: Taxon) -> bool:
    return other != taxon and all(name in ("", full) for name, full in zip(taxon, other, strict=True))
