"""Down-weighting of distances that were computed from few sites."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Float64Array, Indices, Mask, sample_evenly
from taxoheat.core.parallel import compile_kernel
from taxoheat.finders.input import FinderInput
from taxoheat.model.finding import Neighbour
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment
from taxoheat.neighbours.graph import NO_INDEX

_FULL_OVERLAP_FRACTION = 0.7
"""An overlap of at least this fraction of the data set's median length has no penalty."""
_SAMPLE_SIZE = 200


@compile_kernel
def _fill_shared_counts(
    residues: NDArray[np.uint8], is_known: Mask, first: Indices, second: Indices, counts: Indices
) -> None:
    for pair in range(len(first)):
        first_row, second_row, count = residues[first[pair]], residues[second[pair]], 0
        for site in range(len(first_row)):
            count += is_known[first_row[site]] & is_known[second_row[site]]
        counts[pair] = count


def _count_shared_sites(alignment: Alignment, first: Indices, second: Indices) -> Indices:
    counts = np.empty(len(first), np.intp)
    _fill_shared_counts(alignment.residues, alignment.state_table != UNKNOWN_STATE, first, second, counts)
    return counts


def adjust_for_overlap(
    data: FinderInput, entries: Indices, probabilities: Float64Array, *neighbours: Sequence[Neighbour]
) -> tuple[Float64Array, Float64Array]:
    """Return the adjusted `probabilities`, and the fraction s of the required sites in each entry's shortest overlap.

    s is at most 1. The odds become s * odds ** s, because the log-odds are a sum over sites.
    """
    alignment, fractions = data.marker.alignment, np.ones(len(entries))
    if alignment is None:
        return probabilities, fractions
    sample = sample_evenly(np.arange(len(alignment)), _SAMPLE_SIZE)
    full_overlap = max(_FULL_OVERLAP_FRACTION * float(np.median(_count_shared_sites(alignment, sample, sample))), 1.0)
    for neighbour_list in neighbours:
        others = np.array([neighbour.entry for neighbour in neighbour_list], np.intp)
        fractions = np.minimum(
            fractions,
            _count_shared_sites(alignment, entries, np.where(others == NO_INDEX, entries, others)) / full_overlap,
        )
    capped = np.minimum(probabilities, 1 - 1e-6)
    odds = fractions * (capped / (1 - capped)) ** fractions
    return np.where(fractions < 1, np.minimum(probabilities, odds / (1 + odds)), probabilities), fractions
