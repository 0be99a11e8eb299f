"""The singular values of the k-mer counts, from which a user chooses the SVD rank."""

from dataclasses import dataclass

import numpy as np

from taxoheat.core.arrays import Float64Array
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances import measures
from taxoheat.distances.alignment_free.svd import get_decomposition
from taxoheat.model.sequences import AnySequences


@dataclass(frozen=True, eq=False)
class SingularValues:
    values: Float64Array  # those above zero, in descending order
    default_rank: int

    def describe_rank(self, svd_rank: int) -> str:
        """Return a sentence on the fraction of the sum of squares that the first `svd_rank` values hold."""
        cumulative_squares = np.cumsum(self.values**2)
        first, held, total = cumulative_squares[[0, svd_rank - 1, -1]]
        text = f"This rank holds {held / total:.1%} of the sum of squares"
        if len(self.values) > 1:
            text += (
                f", and {(held - first) / (total - first):.1%} of what the first value ({self.values[0]:,.1f}) leaves"
            )
        return f"{text}."


def compute_singular_values(
    data: AnySequences, kmer_length: int | None, progress: Progress = ignore_progress
) -> SingularValues:
    """Decompose the k-mer counts of `data`. Raise `InputError` if the SVD measure does not apply to it."""
    measures.validate_measure("svd", data)
    decomposition = get_decomposition(data.unaligned, kmer_length, progress)
    return SingularValues(decomposition.singular_values, decomposition.default_rank)
