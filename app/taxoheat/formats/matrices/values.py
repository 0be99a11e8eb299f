"""Converting the raw values of a matrix file to distances.

The caller, or else the diagonal, determines whether they are distances, or similarities as fractions or percentages.
Without either, the value range and the taxonomy decide, or `AmbiguousValuesError` is raised.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray, Mask, split_into_chunks
from taxoheat.core.errors import AmbiguousValuesError, InputError
from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import DIAGONAL_VALUES, refer_to_option
from taxoheat.formats.taxonomies.join import join_ids
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.duplicates import deduplicate_ids
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.distances import MAX_DISTANCE, DistanceMatrix, iter_upper_tiles
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Taxonomy

_NOISE_TOLERANCE = 1e-6
_ROUNDING_TOLERANCE = 1.1e-4
MIN_ANI = 0.6  # tools for average nucleotide identity report nothing below about 70%
_TILE_SIZE = 256
_TOO_LARGE_MESSAGE = (
    f"a distance cannot exceed {MAX_DISTANCE:g}; write Inf for one too far to measure, or scale the matrix down"
)
_NEGATIVE_MESSAGE = "a distance or similarity cannot be negative; write NA for an unknown one, or Inf for one too far"


@dataclass
class RawMatrix:
    """A square matrix as read from a file, with NaN for absent values. `lines` contains each row's line number."""

    ids: list[str]
    values: DistanceArray
    lines: Sequence[int] | None = None
    is_ani_layout: bool = False  # FastANI's layout, in which NA means no hit
    kind: str | None = None  # the format's default, which the diagonal or the user overrides
    is_far: Mask | None = None  # the pairs that a pair list omits


def convert_if_kind_is_known(
    source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, kind: str | None
) -> tuple[DistanceMatrix | RawMatrix, str | None]:
    """Validate `raw_matrix`, and convert it in place if `kind`, its diagonal or its format gives the kind of value.

    Otherwise return it, for `convert_by_range`. `kind` is a key of `DIAGONAL_VALUES`, or None.
    The second result is the kind of value that was applied, or None.
    """
    values = raw_matrix.values
    if not raw_matrix.ids:
        raise source.make_error("the matrix has no entries")
    if kind in (None, "distance") and all(raw_matrix.ids) and raw_matrix.is_far is None and not values.diagonal().any():
        with suppress(InputError):  # most files need none of the repairs below
            return _report_unknown_distances(notices, DistanceMatrix(tuple(raw_matrix.ids), values)), "distance"
    _reject_where(source, raw_matrix, lambda band: band < -_NOISE_TOLERANCE, _NEGATIVE_MESSAGE)
    _reject_where(source, raw_matrix, lambda band: (band > MAX_DISTANCE) & (band < np.inf), _TOO_LARGE_MESSAGE)
    _drop_zero_triangle(notices, values)
    _reject_mixed_measures(source, raw_matrix)
    kind = _infer_kind_from_diagonal(source, notices, raw_matrix, kind) or raw_matrix.kind
    if not kind:
        return raw_matrix, None
    with attach_format(DetectedFormat(values=kind)):
        return _convert_to_distances(source, notices, raw_matrix, kind), kind


def convert_by_range(
    source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, table: TaxonomyTable | None
) -> tuple[DistanceMatrix, str]:
    """Convert the validated `raw_matrix` in place. Also return the value kind that its range and `table` indicate."""
    kind = _infer_kind_from_range(source, notices, raw_matrix, table)
    with attach_format(DetectedFormat(values=kind)):
        return _convert_to_distances(source, notices, raw_matrix, kind), kind


def _convert_to_distances(source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, kind: str) -> DistanceMatrix:
    values = raw_matrix.values
    if kind != "distance":
        _convert_similarities(source, notices, raw_matrix, kind)
    if raw_matrix.is_far is not None:
        np.copyto(values, np.inf, where=raw_matrix.is_far)
    np.maximum(values, 0, out=values)
    np.fill_diagonal(values, 0)
    _symmetrise_matrix(notices, raw_matrix)
    unique_indices = deduplicate_ids(
        source, notices, raw_matrix.ids, raw_matrix.lines, lambda a, b: _are_rows_equal(values, a, b)
    )
    if len(unique_indices) == 1 < len(values):
        raise source.make_error(
            f"all {len(values):,} rows have the id {quote_excerpt(raw_matrix.ids[0])}; give each entry its own"
        )
    if len(unique_indices) < len(values):
        compact = values.reshape(-1)[: len(unique_indices) ** 2].reshape(len(unique_indices), -1)
        for row, source_row in enumerate(unique_indices):
            compact[row] = values[source_row, unique_indices]
        values = compact
    return _report_unknown_distances(
        notices, DistanceMatrix(tuple(raw_matrix.ids[row] for row in unique_indices), values)
    )


def _are_rows_equal(values: DistanceArray, a: int, b: int) -> bool:
    """Return whether rows `a` and `b` of `values` are equal, counting an unknown distance between them as 0."""
    rows = values[[a, b]]
    rows[:, [a, b]] = np.nan_to_num(rows[:, [a, b]])
    return np.array_equal(rows[0], rows[1], equal_nan=True)


def _reject_where(
    source: InputStream, raw_matrix: RawMatrix, is_invalid: Callable[[DistanceArray], Mask], cause: str
) -> None:
    for index, band in enumerate(split_into_chunks(raw_matrix.values, _TILE_SIZE)):
        invalid = is_invalid(band)
        if invalid.any():
            row, column = np.argwhere(invalid)[0] + (index * _TILE_SIZE, 0)
            raise _make_cell_error(source, raw_matrix, row, column, cause)


def _make_cell_error(source: InputStream, raw_matrix: RawMatrix, row: int, column: int, cause: str) -> InputError:
    pair = (
        f"{quote_excerpt(raw_matrix.ids[row])} against "
        f"{'itself' if row == column else quote_excerpt(raw_matrix.ids[column])}"
    )
    line = raw_matrix.lines[row] if raw_matrix.lines else None
    return source.make_error(Message(t"{pair} is {raw_matrix.values[row, column]:g}, but {cause}"), line)


def _drop_zero_triangle(notices: NoticeList, values: DistanceArray) -> None:
    halves = {
        "lower": [row[:index] for index, row in enumerate(values)],
        "upper": [row[index + 1 :] for index, row in enumerate(values)],
    }
    unused = [name for name, half in halves.items() if not any((part > 0).any() for part in half)]
    if len(unused) == 1 and any((part == 0).any() for part in halves[unused[0]]):
        for part in halves[unused[0]]:
            part[:] = np.nan
        notices.add(f"the {unused[0]} triangle holds only zeros, and was taken as unused.")


def _reject_mixed_measures(source: InputStream, raw_matrix: RawMatrix) -> None:
    """Reject triangles with different measures, such as identity and divergence, which cannot be averaged."""
    step = 1 + len(raw_matrix.values) // 1000
    sample = raw_matrix.values[::step, ::step]
    low, high = np.minimum(sample, sample.T), np.maximum(sample, sample.T)
    is_comparable = (low > 0) & (high < np.inf) & ~np.tri(len(sample), dtype=bool)
    differences = np.subtract(high, low, out=np.zeros_like(low), where=is_comparable)
    if differences.max() <= _ROUNDING_TOLERANCE:
        return
    upper, lower = sample[is_comparable].astype(float), sample.T[is_comparable].astype(float)
    # Counts of differences may be as large as the identities in the other triangle, but correlate negatively.
    is_anticorrelated = ((upper - upper.mean()) * (lower - lower.mean())).mean() < -0.5 * upper.std() * lower.std()
    if differences.sum(dtype=float) > (0.2 if is_anticorrelated else 0.5) * high[is_comparable].sum(dtype=float):
        row, column = (step * index for index in divmod(int(differences.argmax()), len(differences)))
        cause = (
            f"{raw_matrix.values[column, row]:g} the other way, and the two triangles seem to hold different measures"
        )
        raise _make_cell_error(source, raw_matrix, row, column, f"{cause}; empty the triangle that should not be read")


def is_diagonal_value(values: NDArray[np.floating], kind: str) -> Mask:
    """Return the mask of `values` that are valid self-comparisons for `kind`.

    Identities computed from fragments may be slightly below 100%.
    """
    return np.abs(values - DIAGONAL_VALUES[kind]) <= (0.02 * DIAGONAL_VALUES[kind] or _ROUNDING_TOLERANCE)


def _infer_kind_from_diagonal(
    source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, kind: str | None
) -> str | None:
    diagonal = raw_matrix.values.diagonal()
    if kind in ("fraction", "percent") and not diagonal.any():
        notices.add(
            Message(t"{refer_to_option('values', kind)} means similarities, yet the diagonal is 0, as for distances.")
        )
    if np.isnan(diagonal).all() or kind in ("fraction", "percent"):
        return kind
    matches = {name: is_diagonal_value(diagonal, name) for name in DIAGONAL_VALUES}
    best_kind = kind or max(matches, key=lambda name: matches[name].sum())
    for row in np.flatnonzero(~matches[best_kind] & ~np.isnan(diagonal))[:1].tolist():
        cause = "the diagonal must be all 0 for distances, or all 1 or all 100 for similarities"
        raise _make_cell_error(source, raw_matrix, row, row, Message(t"{cause} (see {refer_to_option('values')})"))
    return best_kind


def _infer_kind_from_range(
    source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, table: TaxonomyTable | None
) -> str:
    max_value = max(band[np.isfinite(band)].max(initial=0) for band in split_into_chunks(raw_matrix.values, _TILE_SIZE))
    similarity = "fraction" if max_value <= 1 + _NOISE_TOLERANCE else "percent"
    if max_value > 100 * (1 + _NOISE_TOLERANCE) or any(
        np.isinf(band).any() for band in split_into_chunks(raw_matrix.values, _TILE_SIZE)
    ):
        return "distance"
    is_higher = _is_higher_within_taxa(raw_matrix, table) if table else None
    if is_higher:
        notices.add(
            Message(
                t"members of a taxon have the highest values, so these are similarities; "
                t"see {refer_to_option('values')}."
            )
        )
        return similarity
    if is_higher is None and similarity == "percent":
        cause = (
            f"the values reach {max_value:g}, and no diagonal tells whether they are distances or percent similarities"
        )
        choices = Message(t"{refer_to_option('values', 'distance')} or {refer_to_option('values', 'percent')}")
        raise AmbiguousValuesError(Message(t"{cause}; say which with {choices}"), source.path)
    alternative = refer_to_option("values", similarity)
    notices.add(Message(t"with no diagonal to tell, the values were taken as distances; if not, use {alternative}."))
    return "distance"


def _is_higher_within_taxa(raw_matrix: RawMatrix, table: TaxonomyTable) -> bool | None:
    """Return whether values within taxa exceed those between taxa, or None if `table` is inconclusive."""
    try:
        rows, _ = join_ids(raw_matrix.ids, table)
    except InputError:
        return None
    entries = np.random.default_rng(0).permutation(np.flatnonzero(rows >= 0))[:1000]
    sample = raw_matrix.values[np.ix_(entries, entries)]
    auc_values = []
    for codes in Taxonomy(table.ranks, (table.lineages[row] for row in rows[entries])).codes:
        is_known, is_same_taxon = ~np.isnan(sample) & (codes >= 0) & (codes >= 0)[:, None], codes == codes[:, None]
        within, between = sample[is_known & is_same_taxon], np.sort(sample[is_known & ~is_same_taxon])
        if len(within) and len(between):
            rank_sums = np.searchsorted(between, within, "left") + np.searchsorted(between, within, "right")
            auc_values.append(rank_sums.mean() / (2 * len(between)))
    mean_auc = float(np.mean(auc_values)) if auc_values else 0.5
    return None if 0.3 < mean_auc < 0.7 else mean_auc > 0.5


def _convert_similarities(source: InputStream, notices: NoticeList, raw_matrix: RawMatrix, kind: str) -> None:
    values, max_similarity = raw_matrix.values, DIAGONAL_VALUES[kind]
    cause = Message(t"a {kind} cannot exceed {max_similarity:g} (see {refer_to_option('values')})")
    _reject_where(source, raw_matrix, lambda band: band > max_similarity * (1 + _ROUNDING_TOLERANCE), cause)
    np.fill_diagonal(values, max_similarity)
    is_ani = not any(
        ((band > 0) & (band < MIN_ANI * max_similarity)).any() for band in split_into_chunks(values, _TILE_SIZE)
    )
    far_count = 0
    for index, row in enumerate(values):
        is_no_hit = (row == 0) & is_ani
        if is_ani and raw_matrix.is_ani_layout and kind == "percent":
            is_no_hit[:index] |= np.isnan(row[:index])
        # Rounding removes the float32 error of the similarity, so that 95.2 and 0.048 give the same distance.
        row[:] = np.where(is_no_hit, np.inf, np.round(1 - row.astype(np.float64) / max_similarity, 7))
        far_count += int(is_no_hit.sum())
    notices.add(f"similarities s became the distances 1 − s{'/100' if kind == 'percent' else ''}.")
    if far_count:
        notices.add(f"{far_count:,} cells without a hit (0 or NA among high identities) count as too far to measure.")


def _symmetrise_matrix(notices: NoticeList, raw_matrix: RawMatrix) -> None:
    """Set both directions of each pair to their mean, or to the only one that was measured."""
    values, asymmetric_count, max_asymmetry = raw_matrix.values, 0, (0.0, 0, 0)
    for rows, columns in iter_upper_tiles(len(values)):
        tile, transposed = values[rows, columns], np.ascontiguousarray(values[columns, rows].T)
        low, high = np.fmin(tile, transposed), np.fmax(tile, transposed)
        is_comparable = (low < high) & (high < np.inf)
        if is_comparable.any():
            differences = np.subtract(high, low, out=np.zeros_like(low), where=is_comparable)
            asymmetric_count += int((differences > _ROUNDING_TOLERANCE * np.fmax(low, 1)).sum()) // (
                2 if rows == columns else 1
            )
            row, column = divmod(int(differences.argmax()), differences.shape[1])
            max_asymmetry = max(
                max_asymmetry, (float(differences[row, column]), rows.start + row, columns.start + column)
            )
            low += differences / 2
        values[rows, columns], values[columns, rows] = low, low.T
    if asymmetric_count:
        difference, row, column = max_asymmetry
        notices.add(
            f"{asymmetric_count:,} pairs differ between their two directions, and got the mean; "
            f"{quote_excerpt(raw_matrix.ids[row])} "
            f"and {quote_excerpt(raw_matrix.ids[column])} differ most, by {difference:.3g}."
        )


def _report_unknown_distances(notices: NoticeList, matrix: DistanceMatrix) -> DistanceMatrix:
    if np.isnan(matrix.values.min()):
        unknown_counts = np.concatenate(
            [np.isnan(band).sum(axis=1) for band in split_into_chunks(matrix.values, _TILE_SIZE)]
        )
        notices.add(f"{unknown_counts.sum() // 2:,} of {len(matrix) * (len(matrix) - 1) // 2:,} distances are unknown.")
        isolated_ids = [matrix.ids[row] for row in np.flatnonzero(unknown_counts == len(matrix) - 1)]
        if isolated_ids:
            notices.add(f"with no known distance, and so not assessable: {format_examples(isolated_ids)}.")
    return matrix
