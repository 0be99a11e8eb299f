"""kdcSearch (Santos et al. 2011): the SVD rank k, distance d and count c at which greedy clustering satisfies controls.

A positive control must form exactly one cluster. No cluster may mix a negative control with entries of no negative
control. If no trial satisfies all controls, the search is repeated, with a new decomposition, inside the best cluster
that contains every positive control: as in the paper's Figure 5, the one with the highest cLtlf.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from taxoheat.clustering.greedy import find_partition
from taxoheat.clustering.linnaean import LinnaeanQuality, compute_cltlf, summarise_cltlf
from taxoheat.clustering.method import compute_euclidean_matrix
from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.taxonomy import Taxonomy

_GRID_STEP_COUNT, _MAX_ROUND_COUNT = 25, 10


@dataclass(frozen=True, eq=False)
class KdcTrial:
    round: int  # from 1
    entries: Indices  # the entries searched in this round
    svd_rank: int
    distance: float
    cluster_count: int
    quality: LinnaeanQuality
    satisfied: tuple[bool, ...]  # for each positive control, then each negative

    @property
    def is_passing(self) -> bool:
        return all(self.satisfied)


def search_kdc_grid(
    get_points: Callable[[Indices], Float64Array],
    entries: Indices,
    taxonomy: Taxonomy,
    positive: Sequence[Indices],
    negative: Sequence[Indices] = (),
    progress: Progress = ignore_progress,
) -> list[KdcTrial]:
    """Return all trials, in descending order of satisfied controls and then of median cLtlf.

    `get_points` returns the full-rank coordinates of the given entries, with the axes in descending order of weight.
    """
    _validate_controls(entries, positive, negative)
    positive_entries, is_negative = np.concatenate(positive), np.zeros(len(taxonomy), bool)
    for control in negative:
        is_negative[control] = True
    trials = []
    for round_number in range(1, _MAX_ROUND_COUNT + 1):
        best_score, best_cluster = -1, entries
        for svd_rank, distance, round_labels in _iter_partitions(
            get_points(entries), f"kdcSearch, round {round_number}", progress
        ):
            labels = np.full(len(taxonomy), -1)
            labels[entries] = round_labels
            scores, other_labels = compute_cltlf(labels, taxonomy), round_labels[~is_negative[entries]]
            satisfied = [
                np.array_equal(np.flatnonzero(labels == labels[control[0]]), np.sort(control)) for control in positive
            ]
            satisfied += [not np.isin(labels[control], other_labels).any() for control in negative]
            trials.append(
                KdcTrial(
                    round_number, entries, svd_rank, distance, len(scores), summarise_cltlf(scores), tuple(satisfied)
                )
            )
            label = labels[positive_entries[0]]
            if (
                (labels[positive_entries] == label).all()
                and scores[label] > best_score
                and (round_labels == label).sum() > len(positive_entries)
            ):
                best_score, best_cluster = scores[label], entries[round_labels == label]
        if any(trial.is_passing for trial in trials) or len(best_cluster) == len(entries):
            break
        entries = best_cluster
    return sorted(
        trials,
        key=lambda trial: (
            -sum(trial.satisfied),
            -trial.quality.median,
            trial.round,
            trial.svd_rank,
            trial.cluster_count,
        ),
    )


def _validate_controls(entries: Indices, positive: Sequence[Indices], negative: Sequence[Indices]) -> None:
    if not positive:
        raise InputError("kdcSearch needs a positive control: a taxon that should form a cluster of its own")
    if not all(len(control) and np.isin(control, entries).all() for control in positive):
        raise InputError("a positive control must lie wholly among the entries that are searched")
    positive_entries = np.concatenate(positive)
    if len(np.unique(positive_entries)) < len(positive_entries) or any(
        np.isin(control, positive_entries).any() for control in negative
    ):
        raise InputError("a positive control may share no entry with another control")
    if len(positive_entries) == len(entries) and len(positive) == 1:
        raise InputError("the positive control holds every entry, so there is nothing to separate it from")


def _iter_partitions(points: Float64Array, step_name: str, progress: Progress) -> Iterator[tuple[int, float, Indices]]:
    """Yield the greedy partition at each SVD rank and count of the grid, skipping the counts that no distance gives."""
    step, full_rank = max(1, len(points) // _GRID_STEP_COUNT), points.shape[1]
    counts = range(max(step, 2), len(points) + 1, step)
    for svd_rank in (*range(step, full_rank, step), full_rank):

        def report_progress(_: str, __: float, fraction: float = svd_rank / full_rank) -> None:
            progress(step_name, fraction)

        matrix = compute_euclidean_matrix(points[:, :svd_rank], report_progress)
        for count in counts:
            labels, distance, _ = find_partition(matrix, count, report_progress)
            if labels.max() + 1 == count and distance is not None:
                yield svd_rank, distance, labels
