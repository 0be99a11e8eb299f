"""The medioid matrix as a separate project, whose entries are the taxa of one rank."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Indices, split_runs
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Taxonomy, format_lineage
from taxoheat.statistics.means import compute_medioid_matrix
from taxoheat.workbench.project import OpenProject

MAX_TAXON_COUNT = 5000


@dataclass(frozen=True, eq=False)
class TaxonView:
    project: OpenProject
    rows: Indices  # each entry's row in the medioid matrix, or -1 if it has no name at the rank

    def get_entries(self, rows: tuple[int, ...]) -> Indices:
        return np.flatnonzero(np.isin(self.rows, rows))

    def get_rows(self, entries: tuple[int, ...]) -> Indices:
        return np.setdiff1d(self.rows[list(entries)], -1)


def build_taxon_view(distances: Distances, taxonomy: Taxonomy, rank: int, progress: Progress) -> TaxonView:
    codes, title = taxonomy.codes[rank], taxonomy.ranks[rank]
    named_codes = np.setdiff1d(codes, -1)
    if not 2 <= len(named_codes) <= MAX_TAXON_COUNT:
        raise InputError(
            f"This view needs from 2 to {MAX_TAXON_COUNT:,} taxa, and the rank {title} has {len(named_codes):,}."
        )
    taxa = [taxonomy.nodes[rank][code] for code in named_codes]
    groups = split_runs(np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :], codes)
    name_counts = Counter(taxon[-1] for taxon in taxa)
    ids = tuple(
        f"{taxon[-1] if name_counts[taxon[-1]] == 1 else format_lineage(taxon)} ({len(group):,})"
        for taxon, group in zip(taxa, groups, strict=True)
    )
    rank_count = max(rank, 1)
    table = TaxonomyTable(ids, taxonomy.ranks[:rank_count], tuple(taxon[:rank_count] for taxon in taxa))
    medioids = DistanceMatrix(ids, compute_medioid_matrix(distances, groups, progress))
    project = OpenProject(Dataset.from_distances(medioids, table, np.arange(len(ids)), title))
    progress("Ordering the taxa", 0.0)
    project.order_entries()
    return TaxonView(project, np.where(codes < 0, -1, np.searchsorted(named_codes, codes)))
