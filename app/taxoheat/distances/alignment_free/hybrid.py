"""hbd_EST (Ng et al. 2012): a weighted sum of windowed d², which is local, and gred, which is global.

gred is the generalised relative entropy of two sequences' k-mer frequencies. We take the mean of its two directions,
which is the Jensen–Shannon divergence, on the strand that gave the lower d² (the input strand, if they tie).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.alignment_free.d2 import KmerWindows, build_windows, compute_d2_block
from taxoheat.distances.tiling.tiles import DistanceBlock, Tiling, choose_tile_size
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import Sequences
from taxoheat.sequence.kmers import extract_kmers, resolve_kmer_length

DEFAULT_WINDOW = 100
DEFAULT_WEIGHT = 0.1

type KmerFrequencies = tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.float64], int]
"""Each strand's start offset, its k-mers, their frequencies, and the vocabulary size."""


@dataclass(frozen=True, eq=False)
class HybridComponents:
    local: DistanceArray  # d², scaled to run from 0 to 1 over the pairs
    gred: DistanceArray

    def combine_weighted(self, weight: float, out: DistanceArray | None = None) -> DistanceArray:
        """Return the hybrid distances with `weight` on gred, written to `out` if it is given."""
        if out is None:
            check_matrix_size(len(self.local))
            out = np.empty_like(self.local)
        for row in range(len(out)):
            out[row] = _compute_weighted_sum(weight, self.local[row], self.gred[row])
        return out


def _compute_weighted_sum(weight: float, local: DistanceArray, gred: DistanceArray) -> DistanceArray:
    return (1 - weight) * local + weight * gred


def _scale_values(local: DistanceArray, low: np.float32, high: np.float32) -> DistanceArray:
    """Scale `local` from the range `low` to `high` to 0 to 1, in place. If every pair has the same d², it becomes 0."""
    local -= low
    local /= (high - low) or 1
    return local


def _combine_blocks(weight: float, blocks: DistanceArray, low: np.float32, high: np.float32) -> DistanceArray:
    return _compute_weighted_sum(weight, _scale_values(blocks[0], low, high), blocks[1])


def build_kmer_tiling(
    sequences: Sequences,
    component_names: tuple[str, ...],
    progress: Progress,
    word: int | None = None,
    window: int = DEFAULT_WINDOW,
    one_strand: bool = False,
) -> Tiling:
    """Return a tiling with one matrix for each of `component_names`: "d2", "gred" or both."""
    word = resolve_kmer_length(sequences, word)
    if window < word:
        raise InputError(f"window must be at least the word length {word}, got {window}")
    reverse_offset = 0 if one_strand or sequences.is_protein else len(sequences)
    kmers = extract_kmers(sequences, word, progress, both_strands=bool(reverse_offset))
    windows = build_windows(kmers, window - word + 1) if reverse_offset or "d2" in component_names else None
    frequencies = None
    if "gred" in component_names:
        counts = kmers.to_count_matrix()
        fractions = counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        frequencies = counts.indptr, counts.indices, fractions, kmers.vocabulary_size
    tile_size = choose_tile_size(kmers.strands)
    tile = partial(_compute_tile, component_names, windows, frequencies, reverse_offset)
    return Tiling(tile, len(sequences), "Comparing k-mers", tile_size, len(component_names))


def build_hybrid_tiling(sequences: Sequences, weight: float, progress: Progress, **settings: Any) -> Tiling:
    return replace(
        build_kmer_tiling(sequences, ("d2", "gred"), progress, **settings), combine=partial(_combine_blocks, weight)
    )


def _compute_tile(
    component_names: tuple[str, ...],
    windows: KmerWindows | None,
    frequencies: KmerFrequencies | None,
    reverse_offset: int,
    rows: range,
    columns: range,
) -> list[DistanceBlock]:
    blocks: dict[str, DistanceBlock] = {}
    is_reversed = np.zeros((len(rows), len(columns)), bool)
    if windows:
        blocks["d2"], is_reversed = compute_d2_block(
            windows, rows.start, rows.stop, columns.start, columns.stop, reverse_offset
        )
    if frequencies:
        blocks["gred"] = _compute_gred_block(frequencies, rows.start, columns.start, is_reversed, reverse_offset)
    return [blocks[name] for name in component_names]


@compile_kernel
def _compute_gred_block(
    frequencies: KmerFrequencies, top: int, left: int, is_reversed: NDArray[np.bool_], reverse_offset: int
) -> DistanceBlock:
    starts, kmers, fractions, vocabulary_size = frequencies
    block = np.zeros(is_reversed.shape)
    column_fractions = np.zeros(vocabulary_size)
    for b in range(left, left + is_reversed.shape[1]):
        for index in range(starts[b], starts[b + 1]):
            column_fractions[kmers[index]] = fractions[index]
        for a in range(max(top, b + 1), top + len(is_reversed)):
            strand = a + reverse_offset * is_reversed[a - top, b - left]
            divergence = 1.0  # the maximum, which each shared k-mer reduces
            for index in range(starts[strand], starts[strand + 1]):
                f, g = fractions[index], column_fractions[kmers[index]]
                if g:
                    divergence += (f * np.log2(f / (f + g)) + g * np.log2(g / (f + g))) / 2
            if starts[a] == starts[a + 1] or starts[b] == starts[b + 1]:
                divergence = np.nan
            block[a - top, b - left] = 0.0 if divergence < 1e-10 else divergence
        for index in range(starts[b], starts[b + 1]):
            column_fractions[kmers[index]] = 0
    return block


def compute_d2_distances(sequences: Sequences, progress: Progress = ignore_progress, **settings: Any) -> DistanceMatrix:
    """Return the windowed d² matrix. `settings`, here and below, are `word`, `window` and `one_strand`."""
    (values,) = build_kmer_tiling(sequences, ("d2",), progress, **settings).compute_matrices(progress)
    return DistanceMatrix(sequences.ids, values)


def compute_gred_distances(
    sequences: Sequences, progress: Progress = ignore_progress, **settings: Any
) -> DistanceMatrix:
    (values,) = build_kmer_tiling(sequences, ("gred",), progress, **settings).compute_matrices(progress)
    return DistanceMatrix(sequences.ids, values)


def compute_components(sequences: Sequences, progress: Progress = ignore_progress, **settings: Any) -> HybridComponents:
    local, gred = build_kmer_tiling(sequences, ("d2", "gred"), progress, **settings).compute_matrices(progress)
    np.fill_diagonal(local, np.nan)
    _scale_values(local, np.fmin.reduce(local, axis=None), np.fmax.reduce(local, axis=None))
    np.fill_diagonal(local, 0)
    return HybridComponents(local, gred)


def compute_hybrid_distances(
    sequences: Sequences, weight: float = DEFAULT_WEIGHT, progress: Progress = ignore_progress, **settings: Any
) -> DistanceMatrix:
    components = compute_components(sequences, progress, **settings)
    return DistanceMatrix(sequences.ids, components.combine_weighted(weight, out=components.local))
