"""The distances within and between the taxa of a rank, as the bars of two histograms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dataset import Dataset
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.statistics.separation import Cutoff, PairCounts, compute_separation

_MAX_BAR_COUNT = 120


@dataclass(frozen=True, eq=False)
class SeparationBars:
    """The pair counts `within` and `between` taxa, in bars from `bar_starts`. Infinite distances are in no bar."""

    bar_starts: NDArray[np.floating]
    bar_width: float
    within: PairCounts
    between: PairCounts
    count_limit: int  # an upper bound on the count of any bar
    best_cutoff: Cutoff | None
    is_estimate: bool


def compute_separation_bars(
    dataset: Dataset,
    taxonomy: Taxonomy,
    rank: int,
    selection: Sequence[int] | None,
    progress: Progress = ignore_progress,
) -> SeparationBars:
    """Count the pairs that have an entry in `selection`, or all pairs if it is None."""
    is_selected = None if selection is None else np.isin(np.arange(len(dataset)), selection)
    separation = compute_separation(dataset.distances, taxonomy.codes[rank], is_selected, progress)
    total_counts = separation.within + separation.between
    used_bin_count = int(np.flatnonzero(total_counts[:-1]).max(initial=0)) + 1
    bins_per_bar = math.ceil(used_bin_count / _MAX_BAR_COUNT)
    first_bins = np.arange(0, used_bin_count, bins_per_bar)
    return SeparationBars(
        (first_bins - 1) * separation.bin_width,
        bins_per_bar * separation.bin_width,
        np.add.reduceat(separation.within[:used_bin_count], first_bins),
        np.add.reduceat(separation.between[:used_bin_count], first_bins),
        int(total_counts.max()) * bins_per_bar,
        separation.best_cutoff,
        separation.is_estimate,
    )
