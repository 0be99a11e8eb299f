"""Distances between aligned sequences, over the sites where both have an unambiguous residue.

The p-distance is the fraction of those sites that differ. Jukes & Cantor (1969), Kimura (1980) and the Poisson model
correct it for repeated substitutions; a saturated pair has the distance +inf.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances.tiling.tiles import DistanceBlock, Tiling
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import Alignment, Sequences
from taxoheat.sequence.bit_planes import (
    PackedAlignment,
    PlaneIndices,
    compute_mismatch_block,
    get_plane_indices,
    pack_sorted_by_gaps,
)
from taxoheat.sequence.min_overlap import MIN_OVERLAP, clip_min_overlap

type MismatchFunction = Callable[[PlaneIndices], DistanceBlock]
"""Returns the fraction of sites that differ in any of the given bit planes."""
type SubstitutionModel = Callable[[MismatchFunction, PlaneIndices], DistanceBlock]


def _compute_negative_log(values: DistanceBlock) -> DistanceBlock:
    # Rounding must not turn a fraction that is exactly at saturation into a large finite distance.
    with np.errstate(divide="ignore"):
        return np.abs(np.log(np.where(values < 1e-12, 0, values)))


def compute_uncorrected(get_mismatches: MismatchFunction, planes: PlaneIndices) -> DistanceBlock:
    return get_mismatches(planes)


def compute_jukes_cantor(get_mismatches: MismatchFunction, planes: PlaneIndices) -> DistanceBlock:
    return 0.75 * _compute_negative_log(1 - get_mismatches(planes) / 0.75)


def compute_kimura(get_mismatches: MismatchFunction, planes: PlaneIndices) -> DistanceBlock:
    transversions = get_mismatches(planes[:1])  # the low bit of A, C, G, T separates purines from pyrimidines
    transitions = get_mismatches(planes) - transversions
    return (
        _compute_negative_log(1 - 2 * transitions - transversions) / 2
        + _compute_negative_log(1 - 2 * transversions) / 4
    )


def compute_poisson(get_mismatches: MismatchFunction, planes: PlaneIndices) -> DistanceBlock:
    return _compute_negative_log(1 - get_mismatches(planes))


SUBSTITUTION_MODELS: frozendict[str, SubstitutionModel] = frozendict(
    {
        "p": compute_uncorrected,
        "jc69": compute_jukes_cantor,
        "k2p": compute_kimura,
        "poisson": compute_poisson,
    }
)


def clip_overlap_to_median(sequences: Sequences, min_overlap: int = MIN_OVERLAP) -> int:
    """Return `min_overlap` for `sequences` that Taxoheat aligns: at most half their median length."""
    lengths = [len(sequence) for sequence in sequences.residues]
    return int(clip_min_overlap(min_overlap, int(np.median(lengths))))


def compute_alignment_distances(
    alignment: Alignment, min_overlap: int = MIN_OVERLAP, progress: Progress = ignore_progress, model: str = "p"
) -> DistanceMatrix:
    """Return the distance matrix of `alignment` under `model`, a key of `SUBSTITUTION_MODELS`."""
    (values,) = build_alignment_tiling(alignment, min_overlap, progress, SUBSTITUTION_MODELS[model]).compute_matrices(
        progress
    )
    return DistanceMatrix(alignment.ids, values, is_valid=True)


def build_alignment_tiling(
    alignment: Alignment, min_overlap: int, progress: Progress, model: SubstitutionModel
) -> Tiling:
    """Return the tiling of `model`. A pair with under `min_overlap` shared sites, at most half the columns, is NaN."""
    effective_overlap = clip_min_overlap(min_overlap, alignment.residues.shape[1])
    tile = partial(
        _compute_tile, model, pack_sorted_by_gaps(alignment, progress), get_plane_indices(alignment), effective_overlap
    )
    return Tiling(tile, len(alignment), "Distances")


def _compute_tile(
    model: SubstitutionModel,
    bits: PackedAlignment,
    planes: PlaneIndices,
    min_overlap: float,
    rows: range,
    columns: range,
) -> list[DistanceBlock]:
    row_entries, column_entries = np.arange(rows.start, rows.stop), np.arange(columns.start, columns.stop)
    return [model(partial(compute_mismatch_block, bits, min_overlap, row_entries, column_entries), planes)]
