"""Telling a pair list that was cut off from one that omits distant pairs.

A distance threshold, or an ANI tool, omits pairs because of their values. A cut omits them because of their position.
So a list counts as cut off if it is complete up to its last line, or if it omits pairs that the triangle inequality
shows to be closer than listed ones. One that is sorted with the distant pairs first must show that it has the near
ones. A list of each query's best hits omits near pairs without being cut off.
"""

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.formats.matrices.pairs.blocks import PairBlock
from taxoheat.formats.matrices.values import MIN_ANI, is_diagonal_value
from taxoheat.formats.options import DIAGONAL_VALUES

_SAMPLED_ROW_COUNT = 200
_MIN_PAIR_COUNT = 8  # fewer can show any of the patterns by chance
_MAX_SHORT_PAIR_COUNT = 200
_MIN_ROWLESS_COUNT = 3
_MIN_CONTRADICTED_FRACTION = 0.01
# A path counts as short below this fraction of the largest listed distance. Identities are far from a metric, since
# each pair aligns over different regions.
_SHORT_DISTANCE_PATH, _SHORT_IDENTITY_PATH = 0.75, 0.6


def is_truncated(
    blocks: list[PairBlock], values: DistanceArray, is_absent: Mask, kind: str | None, are_hits: bool
) -> bool:
    """Return whether the list `blocks` seems cut off.

    Parameters
    ----------
    values : (entries, entries) the symmetric raw values, with NaN for an absent pair
    is_absent : (entries, entries) the pairs that were compared but are listed in neither direction
    kind : the kind of value, if it is known
    are_hits : whether the list comes from a search, which reports only its best hits and so omits near pairs
    """
    blocks = [pairs for pairs in blocks if len(pairs.values)]
    if not is_absent.any() or sum(len(pairs.values) for pairs in blocks) < _MIN_PAIR_COUNT:
        return False
    kind = kind or _infer_kind(values)
    if any(_is_complete_up_to_last_line(blocks, is_absent, column) for column in (0, 1)):
        return True
    if _is_sorted_far_to_near(blocks, kind):
        near_count, absent_count = _count_near_pairs(values, is_absent, kind)
        return absent_count > 0 or not near_count
    if are_hits or _has_best_hits(blocks, len(values)):
        return False
    near_count, absent_count = _count_near_pairs(values, is_absent, kind)
    return absent_count > _MIN_CONTRADICTED_FRACTION * near_count or (
        _is_short_and_shuffled(blocks) and _has_open_triangle(values, is_absent, kind)
    )


def _get_run_ids(blocks: list[PairBlock], column: int) -> list[Indices]:
    """Return, for each block, the id in `column` of each run of lines that share it."""
    return [ids[np.append(ids[1:] != ids[:-1], True)] for ids in (pairs.id_codes[column] for pairs in blocks)]


def _has_best_hits(blocks: list[PairBlock], entry_count: int) -> bool:
    """Return whether the list is grouped by query, and all entries are queries or all queries have one hit count."""
    hit_counts = sum(np.bincount(pairs.id_codes[0], minlength=entry_count) for pairs in blocks)
    is_grouped = sum(map(len, _get_run_ids(blocks, 0))) < np.count_nonzero(hit_counts) + len(blocks)
    distinct_counts = set(np.unique(hit_counts).tolist())
    return bool(is_grouped) and (0 not in distinct_counts or len(distinct_counts) == 2)


def _is_complete_up_to_last_line(blocks: list[PairBlock], is_absent: Mask, column: int) -> bool:
    """Return whether the list is the start of a complete listing that is grouped by the id in `column`, 0 or 1."""
    entry_count = len(is_absent)
    run_ids = _get_run_ids(blocks, column)
    if sum(map(len, run_ids)) > entry_count + len(blocks):
        return False
    *finished, last = dict.fromkeys(np.concatenate(run_ids).tolist())
    if last != run_ids[-1][-1] or not finished:
        return False
    is_partner = np.zeros(entry_count, bool)
    for pairs in blocks:
        is_partner[pairs.id_codes[1 - column]] = True
    # Id codes follow the order of first occurrence, which is the order of the partners in a complete listing.
    if not any(is_absent[row, is_partner].any() for row in finished):  # a square, an upper triangle or a rectangle
        # An ANI tool sorts each query's hits by value, so the last query of an all-against-all run has no such order.
        is_all_against_all = bool(is_partner[finished].any())
        is_partner[last] = False
        return is_all_against_all or _is_suffix(is_absent[last, is_partner])
    if _is_complete_among(finished, last, is_absent):  # a triangle whose rows were sorted afterwards
        return True
    is_missing = is_absent[last, :last]  # a lower triangle, whose last row alone is incomplete
    return np.count_nonzero(is_absent) == 2 * np.count_nonzero(is_missing) and _is_suffix(is_missing)


def _is_complete_among(finished: list[int], last: int, is_absent: Mask) -> bool:
    """Return whether all pairs of the `finished` rows are listed, but none of the several entries that have no row."""
    rowless = np.setdiff1d(np.arange(len(is_absent)), [*finished, last])
    if len(finished) < _MIN_PAIR_COUNT or len(rowless) < _MIN_ROWLESS_COUNT:
        return False
    return bool(is_absent[rowless[0], rowless].any()) and not any(is_absent[row, finished].any() for row in finished)


def _is_suffix(mask: Mask) -> bool:
    """Return whether no false element of `mask` follows a true one."""
    return not (mask[:-1] & ~mask[1:]).any()


def _infer_kind(values: DistanceArray) -> str:
    """Return the likely kind of the raw (entries, entries) `values`, from their diagonal or else their range."""
    for kind in DIAGONAL_VALUES:
        if is_diagonal_value(values.diagonal(), kind).any():
            return kind
    sample = values[:: 1 + len(values) // _SAMPLED_ROW_COUNT]
    sample = sample[np.isfinite(sample)]
    kinds = (kind for kind, top in DIAGONAL_VALUES.items() if ((sample >= MIN_ANI * top) & (sample <= top)).all())
    return next(kinds, "distance")


def _is_sorted_far_to_near(blocks: list[PairBlock], kind: str) -> bool:
    """Return whether the list is sorted by value so that a cut removes the nearest pairs."""
    sign = 1 if kind == "distance" else -1
    if not all((sign * np.diff(pairs.values) <= 0).all() for pairs in blocks):
        return False
    return len(np.unique(blocks[0].values)) >= _MIN_PAIR_COUNT


def _is_short_and_shuffled(blocks: list[PairBlock]) -> bool:
    """Return whether the list is too short for `_count_near_pairs`, and sorted neither by an id nor by value."""
    if sum(len(pairs.values) for pairs in blocks) > _MAX_SHORT_PAIR_COUNT:
        return False
    steps = np.diff(np.concatenate([pairs.values for pairs in blocks]))
    id_codes = np.hstack([pairs.id_codes for pairs in blocks])
    is_grouped = any(np.count_nonzero(ids[1:] != ids[:-1]) < len(np.unique(ids)) for ids in id_codes)
    return not (is_grouped or (steps >= 0).all() or (steps <= 0).all())


def _has_open_triangle(values: DistanceArray, is_absent: Mask, kind: str) -> bool:
    """Return whether a path through any third entry makes an absent pair nearer than the farthest listed one."""
    distances = np.abs(values - DIAGONAL_VALUES[kind])
    np.fill_diagonal(distances, np.nan)
    first, second = np.nonzero(is_absent)
    return bool((distances[first] + distances[second] < distances[np.isfinite(distances)].max(initial=0)).any())


def _count_near_pairs(values: DistanceArray, is_absent: Mask, kind: str) -> tuple[int, int]:
    """Return the number of sampled pairs with a short path through a third entry, and of absent ones among them."""
    rows = np.arange(0, len(values), 1 + len(values) // _SAMPLED_ROW_COUNT)

    def get_distances(indices: Indices) -> DistanceArray:
        distances = np.abs(values[indices] - DIAGONAL_VALUES[kind])
        distances[np.arange(len(indices)), indices] = np.inf
        if kind != "distance":
            distances[values[indices] == 0] = np.inf  # no hit
        return np.where(np.isnan(distances), np.inf, distances)

    distances = get_distances(rows)
    fraction = _SHORT_DISTANCE_PATH if kind == "distance" else _SHORT_IDENTITY_PATH
    max_length = fraction * distances[np.isfinite(distances)].max(initial=0)
    is_near = distances.min(axis=1, keepdims=True) + get_distances(distances.argmin(axis=1)) < max_length
    is_near[np.arange(len(rows)), rows] = False
    return int(np.count_nonzero(is_near)), int(np.count_nonzero(is_near & is_absent[rows]))
