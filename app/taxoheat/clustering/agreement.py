"""Comparison of clusters with the taxa of one rank. Entries that are unnamed at that rank are not scored."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from taxoheat.clustering.linnaean import LinnaeanQuality, compute_cltlf, summarise_cltlf
from taxoheat.clustering.misses import MissCounts, count_misses
from taxoheat.core.arrays import Indices, split_runs
from taxoheat.model.clusters import Cluster, TaxonClusterCounts
from taxoheat.model.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class Agreement:
    """The agreement of clusters with taxa. `jaccard` is the ratio of the pairs grouped by both to those by either."""

    clusters: tuple[Cluster, ...]
    taxon_counts: tuple[TaxonClusterCounts, ...]  # in descending order of cluster count
    adjusted_rand: float
    jaccard: float
    quality: LinnaeanQuality
    misses: MissCounts


def compute_agreement(labels: Indices, taxonomy: Taxonomy, rank: int) -> Agreement:
    """Compare `labels` with the taxa at `rank`. Labels are consecutive from 0, and an unclustered entry has -1."""
    codes = taxonomy.codes[rank]
    sizes = taxonomy.count_members(rank)
    scores = compute_cltlf(labels, taxonomy)
    clusters, counts_by_taxon = [], defaultdict(list)
    clustered = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    for label, entries in enumerate(split_runs(clustered, labels)):
        counts = Counter(code for code in codes[entries].tolist() if code >= 0).most_common()
        if len(counts) == 1:
            verdict = "whole taxon" if counts[0][1] == sizes[counts[0][0]] else "part of a taxon"
        else:
            verdict = "mixed" if counts else "unnamed"
        taxa = tuple((taxonomy.nodes[rank][code], count) for code, count in counts)
        clusters.append(Cluster(label, entries, taxa, verdict, int(scores[label])))
        for taxon, count in taxa:
            counts_by_taxon[taxon].append((clusters[-1], count))
    taxon_counts = [
        TaxonClusterCounts(taxon, tuple(sorted(parts, key=lambda part: -part[1])))
        for taxon, parts in counts_by_taxon.items()
    ]
    taxon_counts.sort(key=lambda item: (-len(item.clusters), not item.is_lumped, item.taxon[-1]))
    is_scored = (codes >= 0) & (labels >= 0)
    return Agreement(
        tuple(clusters),
        tuple(taxon_counts),
        *compute_pair_scores(codes[is_scored], labels[is_scored]),
        summarise_cltlf(scores),
        count_misses(labels, codes),
    )


def compute_pair_scores(codes: Indices, labels: Indices) -> tuple[float, float]:
    """Return the adjusted Rand and Jaccard indices from pair counts.

    Importing scikit-learn's would add 1 s to any run.
    """
    if len(codes) < 2:
        return np.nan, np.nan

    def count_pairs(keys: Indices) -> int:
        sizes = np.unique(keys, return_counts=True)[1]
        return int((sizes * (sizes - 1)).sum()) // 2

    in_taxa = count_pairs(codes)
    in_clusters = count_pairs(labels)
    in_both = count_pairs(codes * (labels.max() + 1) + labels)
    if in_taxa == in_clusters == in_both:
        return 1.0, 1.0
    expected = in_taxa * in_clusters / (len(codes) * (len(codes) - 1) // 2)
    return (in_both - expected) / ((in_taxa + in_clusters) / 2 - expected), in_both / (in_taxa + in_clusters - in_both)
