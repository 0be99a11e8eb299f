"""Deciding whether sequences with no overlap are distant (+inf) or unmeasured (NaN).

The sequences cannot decide it: two regions of one marker look like two genes, or two distant clades. But taxa span
regions, whereas they follow genes and clades, so the labels decide.
"""

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.limits import check_matrix_size
from taxoheat.model.distances import DistanceMatrix

_MIN_ENRICHMENT = 0.7
"""The minimum of (observed - expected) / (1 - expected), for a fraction of pairs."""
_MAX_OVERLAPPING_FRACTION = 0.9


def mark_unrelated_as_far(matrix: DistanceMatrix, codes: Indices) -> DistanceMatrix | None:
    """Return `matrix` with +inf for NaN where the taxon `codes` indicate it, or None. An all-NaN entry is unchanged."""
    components = _label_components(matrix)
    is_named = (codes >= 0) & (components >= 0)
    sizes = np.bincount(codes[is_named])
    pair_count, same_taxon_count = sizes.sum() * (sizes.sum() - 1), (sizes * (sizes - 1)).sum()
    overlap_count = same_taxon_overlap_count = 0
    for entry in np.flatnonzero(is_named):
        overlapping_codes = codes[is_named & ~np.isnan(matrix.values[entry])]
        overlap_count += len(overlapping_codes) - 1
        same_taxon_overlap_count += int(np.count_nonzero(overlapping_codes == codes[entry])) - 1
    if not (
        same_taxon_overlap_count
        and same_taxon_count < pair_count
        and overlap_count < _MAX_OVERLAPPING_FRACTION * pair_count
    ):
        return None
    # If nearly all pairs within a taxon overlap, every pair without an overlap is unrelated. If overlaps only occur
    # within taxa, as with reads of several genes, only pairs in different connected components are unrelated.
    marks_all = _is_enriched(same_taxon_overlap_count / same_taxon_count, overlap_count / pair_count)
    if not (
        marks_all
        or (
            components.max() > 0
            and _is_enriched(same_taxon_overlap_count / overlap_count, same_taxon_count / pair_count)
        )
    ):
        return None
    check_matrix_size(len(matrix))
    values = matrix.values.copy()
    for entry in np.flatnonzero(components >= 0):
        is_far = np.isnan(values[entry]) if marks_all else components != components[entry]
        values[entry, is_far & (components >= 0)] = np.inf
    return DistanceMatrix(matrix.ids, values)


def _is_enriched(fraction: float, expected_fraction: float) -> bool:
    return fraction - expected_fraction > _MIN_ENRICHMENT * (1 - expected_fraction)


def _label_components(matrix: DistanceMatrix) -> Indices:
    """Return each entry's connected component of known distances, from 0, or -1 if it has no known distance."""
    components, component_count = np.full(len(matrix), -1), 0
    for first in range(len(matrix)):
        stack = [first] if components[first] < 0 and np.count_nonzero(~np.isnan(matrix.values[first])) > 1 else []
        component_count += len(stack)
        while stack:
            reached = np.flatnonzero((components < 0) & ~np.isnan(matrix.values[stack.pop()]))
            components[reached] = component_count - 1
            stack += reached.tolist()
    return components
