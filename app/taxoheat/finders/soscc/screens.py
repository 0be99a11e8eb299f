"""Screens that exclude entries before a run: step 9 of Garrity & Lilburn (2005). All are off by default.

The paper retained sequences of at least 1,400 bases with under 4% ambiguities. It screened distant outliers against
reference sequences; we use an entry's median distance to the others.
"""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.model.sequences import AnySequences
from taxoheat.statistics.sampling import sample_randomly

_REFERENCE_COUNT = 1000


@dataclass(frozen=True)
class Screens:
    min_length: int | None = None
    max_ambiguous: float | None = None  # a percentage of the sequence's residues
    max_distance: float | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not limit >= 0:
                raise InputError(f"{name.replace('_', '-')} must be 0 or more, got {limit:g}")


def find_low_quality(data: AnySequences, screens: Screens) -> Mask:
    """Return the mask of the sequences that are too short or too ambiguous."""
    lengths = data.compute_lengths()
    failed = lengths < (screens.min_length or 0)
    if screens.max_ambiguous is not None:
        failed |= 100 * data.count_ambiguities() > screens.max_ambiguous * lengths
    return failed


def find_screened_entries(dataset: Dataset, screens: Screens, progress: Progress = ignore_progress) -> Indices:
    """Return the entries that fail a screen."""
    marker = dataset.marker
    failed = np.zeros(len(marker), bool)
    if screens.min_length is not None or screens.max_ambiguous is not None:
        if marker.input_sequences is None:
            raise InputError("screening by length or ambiguity needs sequences, but the input is a distance matrix")
        failed = find_low_quality(marker.input_sequences, screens)
    if screens.max_distance is not None:
        failed |= _find_distant(marker.distances, screens.max_distance, progress)
    return np.sort(marker.members[failed])


def _find_distant(distances: Distances, limit: float, progress: Progress) -> Mask:
    """Return the mask of the entries beyond `limit` from most others (a sample, if distances are computed on
    demand).
    """
    entries = np.arange(len(distances))
    references = entries if distances.is_dense else sample_randomly(entries, _REFERENCE_COUNT)
    is_reference = np.isin(entries, references)
    is_distant = np.empty(len(entries), bool)

    def test_chunk(start: int, stop: int) -> None:
        block = distances.get_block(entries[start:stop], references)
        other_counts = np.count_nonzero(~np.isnan(block), axis=1) - is_reference[start:stop]
        is_distant[start:stop] = np.count_nonzero(block > limit, axis=1) > other_counts / 2

    run_parallel_chunks(test_chunk, len(entries), "Screening", progress, chunk_size=128)
    return is_distant
