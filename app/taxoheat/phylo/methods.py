"""The registry of tree-building methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from taxoheat.clustering.linkage import compute_linkage
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.phylo.neighbour_joining import build_nj_tree
from taxoheat.statistics.submatrix import load_dense_matrix


@dataclass(frozen=True)
class TreeMethod:
    title: str
    build: Callable[[DistanceMatrix, Progress], Phylogeny]
    is_rooted: bool


def build_upgma_tree(matrix: DistanceMatrix, progress: Progress = ignore_progress) -> Phylogeny:
    merges = compute_linkage(matrix.values, np.arange(len(matrix)), matrix.far_distance, "average", progress=progress)
    return Phylogeny.from_dendrogram(merges, matrix.ids)


METHODS = frozendict(
    {
        "nj": TreeMethod("Neighbour joining", build_nj_tree, False),
        "upgma": TreeMethod("UPGMA", build_upgma_tree, True),
    }
)
DEFAULT_METHOD = "nj"


def build_phylogeny(distances: Distances, method: str, progress: Progress = ignore_progress) -> Phylogeny:
    """Return the ladderised tree of `distances`. Raise `InputError` if `method` is not a key of `METHODS`."""
    if method not in METHODS:
        raise InputError(f"there is no tree method '{method}'; choose from {', '.join(METHODS)}")
    matrix = load_dense_matrix(METHODS[method].title, distances, progress=progress)
    return METHODS[method].build(matrix, progress).to_ladderised()


def round_branch_lengths(phylogeny: Phylogeny) -> Phylogeny:
    """Return `phylogeny` with lengths rounded to 7 significant digits, the precision of the distances."""
    return replace(phylogeny, lengths=np.array([float(f"{length:.7g}") for length in phylogeny.lengths.tolist()]))
