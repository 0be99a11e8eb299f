"""The histogram of a sample of distances, from which the default colour limits follow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.model.distances import FAR_FACTOR, DistanceMatrix, Distances
from taxoheat.statistics.sampling import filter_covered

_SAMPLE_ENTRY_COUNT = 600
_MAX_BIN_COUNT = 96


@dataclass(frozen=True, eq=False)
class DistanceHistogram:
    """A histogram of the distances from 0 to `max_distance`, with default colour `limits`."""

    counts: NDArray[np.intp]
    max_distance: float
    limits: tuple[float, float]
    has_unknown: bool

    @property
    def is_fraction(self) -> bool:
        """Whether the distances within `limits` can be interpreted as 1 - identity."""
        return self.limits[1] <= 1


def compute_distance_histogram(distances: Distances, entries: Indices | None = None) -> DistanceHistogram:
    """Return the histogram of the distances within a sample of `entries` (default: all entries).

    The limits ignore outliers that are far from all other entries, which would compress the rest into a few colours.
    """
    sampled_entries = np.random.default_rng(0).permutation(filter_covered(distances, entries))[:_SAMPLE_ENTRY_COUNT]
    block = distances.get_block(sampled_entries, sampled_entries).astype(np.float64)
    has_unknown = _has_unknown(distances, block, is_whole_matrix=entries is None)
    is_measured = np.isfinite(block) & ~np.eye(len(block), dtype=bool)
    row_medians = np.array(
        [np.median(row[row_mask]) if row_mask.any() else 0 for row, row_mask in zip(block, is_measured, strict=True)]
    )
    lower_quartile, upper_quartile = np.percentile(row_medians, [25, 75]) if len(row_medians) else (0, 0)
    is_inlier = row_medians <= max(upper_quartile + 3 * (upper_quartile - lower_quartile), 1.5 * upper_quartile)
    inlier_distances = block[is_measured & is_inlier & is_inlier[:, None]]
    max_observed = distances.far_distance / FAR_FACTOR
    low, high = (
        (float(inlier_distances.min()), float(np.percentile(inlier_distances, 99.5)))
        if len(inlier_distances)
        else (0.0, 0.0)
    )
    if high <= low:
        low, high = 0.0, max_observed
    if low < high / 2:  # start at 0, unless all distances are far from 0
        low = 0.0
    if entries is not None:
        max_observed = block[is_measured].max(initial=0)
    max_distance = min(max(float(max_observed), high), 2 * high) * 1.04
    counts = np.histogram(
        np.minimum(block[is_measured], max_distance), min(_MAX_BIN_COUNT, 12 + len(block) // 2), (0, max_distance)
    )[0]
    return DistanceHistogram(counts, max_distance, (low, high), has_unknown)


def _has_unknown(distances: Distances, sample: NDArray[np.float64], is_whole_matrix: bool) -> bool:
    """Return whether the legend needs the colour for unknown. Only a dense matrix is searched beyond `sample`."""
    if isinstance(distances, DistanceMatrix) and (is_whole_matrix or len(sample) == _SAMPLE_ENTRY_COUNT):
        return any(np.isnan(part.min()) for part in np.array_split(distances.values, 1 + len(distances) // 256))
    return bool(np.isnan(sample).any()) or len(filter_covered(distances)) < len(distances)
