"""The subspaces of taxa, the trials of LSA, and the ranks of simulated trees (Wallace et al. 2015)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taxoheat.clustering.linkage import compute_linkage
from taxoheat.clustering.misses import MissCounts, count_misses
from taxoheat.clustering.spectral import compute_spectral_labels
from taxoheat.core.arrays import DistanceArray, Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Setting
from taxoheat.distances import subspace
from taxoheat.distances.subspace import DEFAULT_KAPPA, Subspace
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.model.sequences import AnySequences
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.phylo import mutation_tree
from taxoheat.sequence.align.multiple_alignment import ensure_aligned

DEFAULT_TRIAL_COUNT = 30
DEPTHS = 1, 2, 3, 4, 5, 6, 7
RATES = 0.1, 0.2, 0.3, 0.4, 0.5
SIMULATED_KAPPA = 1e-5
SURVEY_KAPPA = Setting("kappa", "κ", "the cost of a dimension", float, DEFAULT_KAPPA)
SITE_COUNT = Setting("sites", "Sites", "the length of a sequence", int, mutation_tree.DEFAULT_SITE_COUNT, 1)
MAX_TAXON_COUNT = 2000
_MAX_FITTED_MEMBERS = 1000
_MAX_SAMPLED_MEMBERS = 100
_MAX_BASIS_ELEMENTS = 150_000_000


def _group_members(data: AnySequences, taxonomy: Taxonomy, rank: int, min_member_count: int) -> dict[Taxon, Indices]:
    """Return the non-empty members of each taxon that has at least `min_member_count` of them."""
    if data.has_sets:
        raise InputError("subspaces take one sequence an entry, and these entries have several")
    data.validate_single_alphabet()
    codes = np.where(
        data.compute_lengths() - data.count_ambiguities() >= subspace.MIN_RESIDUE_COUNT, taxonomy.codes[rank], -1
    )
    eligible_codes = np.flatnonzero(np.bincount(codes[codes >= 0]) >= min_member_count)
    return {taxonomy.nodes[rank][code]: np.flatnonzero(codes == code) for code in eligible_codes}


@dataclass(frozen=True, eq=False)
class SubspaceSurvey:
    """A subspace for each taxon, and the smallest principal angle between each pair, in degrees."""

    taxa: list[Taxon]
    members: list[Indices]
    subspaces: list[Subspace]
    angles: DistanceArray

    COLUMNS = "taxon", "entries", "effective_rank", "rank_at_90", "nearest", "angle"

    @property
    def pair_angles(self) -> DistanceArray:
        return self.angles[np.triu_indices(len(self.taxa), 1)]

    def compute_angle_distribution(self) -> Float64Array:
        """Return the fraction of pairs whose angle is at most each whole degree from 0 to 90."""
        return np.searchsorted(np.sort(self.pair_angles), np.arange(91), "right") / len(self.pair_angles)

    def build_row(self, row: int) -> tuple[str, int, int, int, str, float]:
        other_angles, taxon_subspace = (
            np.where(np.arange(len(self.taxa)) == row, np.inf, self.angles[row]),
            self.subspaces[row],
        )
        nearest = self.taxa[other_angles.argmin()][-1], round(float(other_angles.min()), 1)
        return self.taxa[row][-1], len(self.members[row]), taxon_subspace.svd_rank, taxon_subspace.energy_rank, *nearest

    def __str__(self) -> str:
        ranks, pairs = [taxon_subspace.svd_rank for taxon_subspace in self.subspaces], self.pair_angles
        return (
            f"{len(self.taxa):,} taxa. Effective rank: median {np.median(ranks):g}, from {min(ranks)} to {max(ranks)}. "
            f"Smallest principal angles: median {np.median(pairs):.1f}°, from {pairs.min():.1f}° to {pairs.max():.1f}°."
        )


def run_subspace_survey(
    data: AnySequences,
    taxonomy: Taxonomy,
    rank: int,
    kappa: float = DEFAULT_KAPPA,
    progress: Progress = ignore_progress,
) -> SubspaceSurvey:
    """Fit a subspace to each taxon at `rank`, on one alignment of all sequences.

    A taxon with more than `_MAX_FITTED_MEMBERS` members is fitted to an evenly spaced sample.
    """
    subspace.check_kappa(kappa)
    groups = _group_members(data, taxonomy, rank, 1)
    if not 2 <= len(groups) <= MAX_TAXON_COUNT:
        raise InputError(
            f"angles take from 2 to {MAX_TAXON_COUNT:,} taxa, and {taxonomy.ranks[rank]} has {len(groups):,}"
        )
    alignment, element_count = ensure_aligned(data, progress), 0
    subspaces: list[Subspace] = []
    for members in groups.values():
        progress("Fitting subspaces", len(subspaces) / len(groups))
        sample = members[:: math.ceil(len(members) / _MAX_FITTED_MEMBERS)]
        subspaces.append(subspace.fit_subspace(alignment.get_subset(sample), kappa))
        element_count += subspaces[-1].basis.size
        if element_count > _MAX_BASIS_ELEMENTS:
            raise InputError("the subspaces take too much memory; choose a higher rank, or a larger kappa")
    angles = subspace.compute_smallest_angles([taxon_subspace.basis for taxon_subspace in subspaces], progress)
    return SubspaceSurvey(list(groups), list(groups.values()), subspaces, angles)


class LsaTrial(NamedTuple):
    """One trial. `linkage` is the baseline on the same alignment: average linkage of p-distances."""

    taxa: list[Taxon]
    entries: Indices
    lsa: MissCounts
    linkage: MissCounts

    def build_row(self) -> tuple[str, int, int, str, str, int, str]:
        lsa, linkage = self.lsa, self.linkage
        scores = lsa.error_count, f"{lsa.rate:.4f}", lsa.p_text, linkage.error_count, f"{linkage.rate:.4f}"
        return ", ".join(taxon[-1] for taxon in self.taxa), len(self.entries), *scores


TRIAL_COLUMNS = "taxa", "entries", "lsa_errors", "lsa_miss_rate", "lsa_p", "linkage_errors", "linkage_miss_rate"


def run_trials(
    data: AnySequences,
    taxonomy: Taxonomy,
    rank: int,
    groups: int = 2,
    trials: int = DEFAULT_TRIAL_COUNT,
    seed: int = 0,
    progress: Progress = ignore_progress,
    **settings: int | None,
) -> list[LsaTrial]:
    """Run `trials` trials. Each samples `groups` taxa and 50% to 100% of their members, shuffles and realigns them.

    `settings` are those of the subspace distance.
    """
    if groups < 2 or trials < 1 or seed < 0:
        raise InputError("the experiment needs at least two groups and one trial, and a seed of 0 or more")
    taxa = list(_group_members(data, taxonomy, rank, 2).items())
    if len(taxa) < groups:
        raise InputError(f"{groups} taxa of two or more sequences are needed; {taxonomy.ranks[rank]} has {len(taxa)}")
    rng, results = np.random.default_rng(seed), []
    for trial_index in range(trials):
        progress("Trials", trial_index / trials)
        names, pools = zip(
            *(taxa[taxon_index] for taxon_index in rng.choice(len(taxa), groups, replace=False)), strict=True
        )
        sizes = [
            rng.integers(max(2, (max_size + 1) // 2), max_size + 1)
            for max_size in np.minimum([*map(len, pools)], _MAX_SAMPLED_MEMBERS)
        ]
        samples = [rng.choice(pool, size, replace=False) for pool, size in zip(pools, sizes, strict=True)]
        entries = rng.permutation(np.concatenate(samples))
        subspace.check_vector_count(len(entries))
        alignment, true_labels = ensure_aligned(data.get_subset(entries).unaligned), taxonomy.codes[rank, entries]
        lsa_labels = compute_spectral_labels(
            subspace.compute_subspace_distances(alignment, ignore_progress, clusters=groups, **settings).values, groups
        )
        baseline_matrix = compute_alignment_distances(
            alignment, min_overlap=1
        )  # the default min_overlap would reject short genes
        linkage_labels = compute_linkage(
            baseline_matrix.values, np.arange(len(entries)), baseline_matrix.far_distance, "average"
        ).cut_into_clusters(groups)
        results.append(
            LsaTrial(
                list(names), entries, count_misses(lsa_labels, true_labels), count_misses(linkage_labels, true_labels)
            )
        )
    return results


def summarise_trials(trials: Sequence[LsaTrial]) -> str:
    lsa, linkage = np.mean([(trial.lsa.rate, trial.linkage.rate) for trial in trials], axis=0)
    conclusion = (
        "Neither does better" if lsa == linkage else f"{'LSA' if lsa < linkage else 'Average linkage'} does better"
    )
    return (
        f"Mean miss rate: LSA {lsa:.1%}, average linkage of p-distances {linkage:.1%}. {conclusion}. "
        f"LSA's largest p is {max(trial.lsa.p_value for trial in trials):.2g}."
    )


class TreeRank(NamedTuple):
    depth: int
    rate: float
    sequences: int
    effective_rank: int
    rank_at_90: int


def compute_tree_ranks(
    depths: Sequence[int] = DEPTHS,
    rates: Sequence[float] = RATES,
    sites: int = mutation_tree.DEFAULT_SITE_COUNT,
    kappa: float = SIMULATED_KAPPA,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> list[TreeRank]:
    """Return the ranks of a simulated tree for each combination of `depths` and mutation `rates`."""
    rows: list[TreeRank] = []
    for depth in depths:
        for rate in rates:
            progress("Simulating", len(rows) / len(depths) / len(rates))
            tree = mutation_tree.simulate_trees(depth, rate, sites, seed=seed)
            tree_subspace = subspace.fit_subspace(tree, kappa)
            rows.append(TreeRank(depth, rate, len(tree), tree_subspace.svd_rank, tree_subspace.energy_rank))
    return rows
