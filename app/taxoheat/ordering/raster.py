"""Rasterisation of the distances, read through the order vector.

`sample_pixels` reads one pair per pixel, and is instant. `pool_pixels` reads every pair. A plain mean would dilute a
misplaced row to 1/20 when 20 rows share a pixel, so a pixel is shifted towards its most deviant row or column: fully if
that line alone differs from the rest, and barely if all lines scatter equally.

If distances are computed on demand, `pool_pixels` uses an evenly spaced sample of the rows and columns of a large view.
"""

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, sample_evenly
from taxoheat.core.parallel import compile_kernel, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.statistics.means import sum_columns

MAX_POOLED_LINE_COUNT = 4096
"""The maximum number of rows or columns, if distances are computed on demand."""
_PROGRESS_LABEL = "Drawing"
_BAND_ROW_COUNT = 256  # rows computed per call


def compute_bin_edges(count: int, pixel_count: int) -> Indices:
    """Return the first row of each pixel, followed by `count`; shape (bins + 1,). No bin is empty."""
    bin_count = max(1, min(count, pixel_count))
    return np.arange(bin_count + 1) * count // bin_count


def sample_pixels(distances: Distances, rows: Indices, columns: Indices, height: int, width: int) -> DistanceArray:
    """Return at most `height` × `width` values. The result is exact if no two rows or columns share a pixel."""
    rows = rows[compute_bin_edges(len(rows), height)[:-1]]
    columns = columns[compute_bin_edges(len(columns), width)[:-1]]
    if not isinstance(distances, DistanceMatrix):
        return distances.get_block(rows, columns)
    image = np.empty((len(rows), len(columns)), np.float32)
    _gather_pixels(distances.values, rows, columns, image)
    return image


@compile_kernel
def _gather_pixels(values: DistanceArray, rows: Indices, columns: Indices, image: DistanceArray) -> None:
    for y in range(len(rows)):
        for x in range(len(columns)):
            image[y, x] = values[rows[y], columns[x]]


def pool_pixels(
    distances: Distances, rows: Indices, columns: Indices, height: int, width: int, progress: Progress = ignore_progress
) -> DistanceArray:
    """Return an image like `sample_pixels`, from every pair. A pixel is NaN only if all its distances are unknown."""
    if len(rows) <= height and len(columns) <= width:
        return sample_pixels(distances, rows, columns, height, width)
    far = np.float32(distances.far_distance)
    if not isinstance(distances, DistanceMatrix):
        rows, columns = (
            sample_evenly(rows, max(MAX_POOLED_LINE_COUNT, height)),
            sample_evenly(columns, max(MAX_POOLED_LINE_COUNT, width)),
        )
        return _pool_on_demand(distances, rows, columns, height, width, progress)
    values = distances.values
    row_edges, column_edges = compute_bin_edges(len(rows), height), compute_bin_edges(len(columns), width)
    means, column_shifts = _pool_columns(values, rows, row_edges, columns, column_edges, far, progress)
    if height == width and np.array_equal(rows, columns):
        row_shifts = column_shifts.T
    else:  # the matrix is symmetric, and only whole rows can be added quickly
        row_shifts = _pool_columns(values, columns, column_edges, rows, row_edges, far, progress)[1].T
    return _apply_shifts(means, row_shifts, column_shifts)


def _apply_shifts(means: DistanceArray, row_shifts: DistanceArray, column_shifts: DistanceArray) -> DistanceArray:
    return means + np.where(np.abs(row_shifts) > np.abs(column_shifts), row_shifts, column_shifts)


def _pool_on_demand(
    distances: Distances, rows: Indices, columns: Indices, height: int, width: int, progress: Progress
) -> DistanceArray:
    """Pool one band of rows at a time, to bound memory use."""
    row_edges, column_edges = compute_bin_edges(len(rows), height), compute_bin_edges(len(columns), width)
    image = np.empty((len(row_edges) - 1, len(column_edges) - 1), np.float32)
    far, column_ids = np.float32(distances.far_distance), np.arange(len(columns))
    band_height = max(1, _BAND_ROW_COUNT * len(image) // len(rows))
    for top in range(0, len(image), band_height):
        progress(_PROGRESS_LABEL, top / len(image))
        edges = row_edges[top : top + band_height + 1]
        band = distances.get_block(rows[edges[0] : edges[-1]], columns)
        row_ids, band_edges = np.arange(len(band)), edges - edges[0]
        means, column_shifts = _pool_columns(
            band, row_ids, band_edges, column_ids, column_edges, far, chunk_size=len(band)
        )
        row_shifts = _pool_columns(band.T, column_ids, column_edges, row_ids, band_edges, far, chunk_size=len(columns))[
            1
        ].T
        image[top : top + band_height] = _apply_shifts(means, row_shifts, column_shifts)
    return image


def _pool_columns(
    values: DistanceArray,
    rows: Indices,
    row_edges: Indices,
    columns: Indices,
    column_edges: Indices,
    far: np.float32,
    progress: Progress = ignore_progress,
    chunk_size: int = 64,
) -> tuple[DistanceArray, DistanceArray]:
    """Return each pixel's mean and its shift towards its most deviant column, both of shape (row bins, column bins)."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False  # otherwise the kernels are recompiled for a writable array
    means = np.empty((len(row_edges) - 1, len(column_edges) - 1), np.float32)
    shifts = np.empty_like(means)

    def pool_chunk(start: int, stop: int) -> None:
        _pool_pixel_rows(values, rows, row_edges, columns, column_edges, far, means, shifts, start, stop)

    run_parallel_chunks(pool_chunk, len(means), _PROGRESS_LABEL, progress, chunk_size)
    return means, shifts


@compile_kernel
def _pool_pixel_rows(
    values: DistanceArray,
    rows: Indices,
    row_edges: Indices,
    columns: Indices,
    column_edges: Indices,
    far: np.float32,
    means: DistanceArray,
    shifts: DistanceArray,
    start: int,
    stop: int,
) -> None:
    sums, counts = np.empty(values.shape[1]), np.empty(values.shape[1], np.float32)
    for y in range(start, stop):
        sum_columns(values, rows[row_edges[y] : row_edges[y + 1]], far, sums, counts)
        for x in range(means.shape[1]):
            line_count = 0
            total = 0.0
            squares = 0.0
            low = np.inf
            high = 0.0
            for index in range(column_edges[x], column_edges[x + 1]):
                if counts[columns[index]]:
                    line_mean = sums[columns[index]] / counts[columns[index]]
                    line_count += 1
                    total += line_mean
                    squares += line_mean * line_mean
                    low, high = min(low, line_mean), max(high, line_mean)
            mean = means[y, x] = total / line_count
            scatter = squares - total * mean
            shifts[y, x] = 0
            if line_count > 2 and scatter > 0:
                deviation = high - mean if high - mean >= mean - low else low - mean
                fraction = (
                    deviation * deviation * line_count / ((line_count - 1) * scatter)
                )  # 1 if all other lines are equal
                shifts[y, x] = deviation * min(1.0, 1.5 * fraction)
