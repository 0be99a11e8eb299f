"""Distances between fragments, each pair over its overlap. A pair with no overlap is NaN.

A multiple alignment would force reads from different parts of a gene together, so each pair is aligned separately.
"""

from functools import partial

import numpy as np

from taxoheat.core.progress import Progress
from taxoheat.distances.substitution_models import SubstitutionModel, clip_overlap_to_median
from taxoheat.distances.tiling.tiles import DistanceBlock, Tiling, choose_tile_size
from taxoheat.model.sequences import Sequences
from taxoheat.sequence.align.pairwise import IndexedStrands, compare_strands, compute_mismatch_fractions, index_strands
from taxoheat.sequence.bit_planes import get_plane_indices


def build_overlap_tiling(
    sequences: Sequences, min_overlap: int, progress: Progress, model: SubstitutionModel
) -> Tiling:
    effective_overlap = clip_overlap_to_median(sequences, min_overlap)
    tile = partial(
        _compute_tile, model, index_strands(sequences, progress), get_plane_indices(sequences), effective_overlap
    )
    return Tiling(tile, len(sequences), "Aligning each pair", choose_tile_size(sequences.residues))


def _compute_tile(
    model: SubstitutionModel,
    strands: IndexedStrands,
    planes: tuple[int, ...],
    min_overlap: float,
    rows: range,
    columns: range,
) -> list[DistanceBlock]:
    mismatches, transversions = compute_mismatch_fractions(
        compare_strands(strands, np.array(rows), np.array(columns), True), min_overlap
    )
    return [model(lambda requested_planes: mismatches if requested_planes == planes else transversions, planes)]
