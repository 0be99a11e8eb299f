"""The image of the visible cells: sampled immediately, then pooled in a background job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QTimer

from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.gui.heatmap.layers import Layer, map_to_palette
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.model.distances import Distances
from taxoheat.ordering.raster import pool_pixels, sample_pixels
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner

_MAX_DENSE_CELLS_PER_FRAME = 4_000_000  # cells of a dense matrix
MAX_COMPUTED_PAIRS_PER_FRAME = 400_000  # pairs that are computed on demand
_DENSE_DEBOUNCE_MS, _ON_DEMAND_DEBOUNCE_MS = 15, 100  # idle time before the view is pooled


def compile_raster_kernels(distances: Distances, order: Indices) -> None:
    """Compile the kernels. Call this on a worker thread, before the first view is drawn."""
    sample_pixels(distances, order, order, 1, 1)
    pool_pixels(distances, order[:2], order[:2], 1, 1)


@dataclass(frozen=True)
class _RasterRequest:
    """The visible positions, and their size in device pixels."""

    sources: tuple[Distances, ...]
    rows: slice
    columns: slice
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def is_dense(self) -> bool:
        return all(source.is_dense for source in self.sources)

    @property
    def fits_one_frame(self) -> bool:
        if self.is_dense:
            return max(self.shape) * len(self.sources[0]) * len(self.sources) <= _MAX_DENSE_CELLS_PER_FRAME
        return math.prod(self.shape) * len(self.sources) <= MAX_COMPUTED_PAIRS_PER_FRAME

    def sample_values(self, order: Indices) -> list[DistanceArray]:
        height, width = min(self.height, self.shape[0]), min(self.width, self.shape[1])
        if not self.is_dense:
            downscale_factor = max(1.0, math.sqrt(height * width * len(self.sources) / MAX_COMPUTED_PAIRS_PER_FRAME))
            height, width = int(height / downscale_factor), int(width / downscale_factor)
        return [sample_pixels(source, order[self.rows], order[self.columns], height, width) for source in self.sources]

    def pool_values(self, order: Indices, progress: Progress = ignore_progress) -> list[DistanceArray]:
        height, width = self.height, self.width
        if self.rows == self.columns and self.is_dense and not self.fits_one_frame:
            height = width = min(height, width)  # a square image needs one pass over the matrix; other shapes need two
        rows, columns = order[self.rows], order[self.columns]
        return [pool_pixels(source, rows, columns, height, width, progress) for source in self.sources]


class CellImage(pg.ImageItem):
    """The image item of the cells. `values` has one array of shape (height, width) per layer."""

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__(axisOrder="row-major")
        self._jobs = jobs
        self.values: Sequence[DistanceArray] = ()
        self._layers: Sequence[Layer] = ()
        self._request: _RasterRequest | None = None
        self._order: Indices | None = None
        self._debounce_timer = QTimer(self, singleShot=True)
        self._debounce_timer.timeout.connect(self._start_pooling)

    @property
    def is_pooling_pending(self) -> bool:
        return self._debounce_timer.isActive()

    def cancel_pooling(self) -> None:
        self._debounce_timer.stop()
        self._jobs.cancel_jobs(JobId.DRAW_HEATMAP)

    def show_view(self, layers: Sequence[Layer], order: Indices, regions: Regions) -> None:
        size = int(regions.rows.length * regions.pixel_ratio), int(regions.columns.length * regions.pixel_ratio)
        request = _RasterRequest(
            tuple(layer.distances for layer in layers), regions.rows.visible_slice, regions.columns.visible_slice, *size
        )
        is_recoloured = layers is not self._layers
        self._layers = layers
        if order is self._order and request == self._request:
            if is_recoloured:
                self._show_values(self.values)
            return
        self._order, self._request = order, request
        self.cancel_pooling()
        self._show_values(request.pool_values(order) if request.fits_one_frame else request.sample_values(order))
        if not request.fits_one_frame and self.values[0].shape != request.shape:
            self._debounce_timer.start(_DENSE_DEBOUNCE_MS if request.is_dense else _ON_DEMAND_DEBOUNCE_MS)

    def _start_pooling(self) -> None:
        assert self._request is not None and self._order is not None
        self._jobs.submit_job(JobId.DRAW_HEATMAP, partial(self._request.pool_values, self._order), self._show_values)

    def _show_values(self, values: Sequence[DistanceArray]) -> None:
        assert self._request is not None
        self.values = values
        rows, columns = self._request.rows, self._request.columns
        height, width = self._request.shape
        palette_indices, colours = map_to_palette(self._layers, values, rows, columns)
        self.setImage(
            palette_indices, autoLevels=False, lut=colours, rect=QRectF(columns.start, rows.start, width, height)
        )
