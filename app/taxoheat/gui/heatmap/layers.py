"""The markers that the cells show: one in the whole matrix, or one per triangle, each with its own colour scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from taxoheat.core.arrays import DistanceArray
from taxoheat.gui.heatmap.scale import COLOURS, SECOND_COLOURS, UNKNOWN_COLOUR_INDEX, Colouring
from taxoheat.model.distances import Distances
from taxoheat.workflows.views.distance_histogram import DistanceHistogram

type PaletteIndices = NDArray[np.uint8]
"""(height, width) indices into a colour table."""

PALETTES = COLOURS, SECOND_COLOURS
"""The colour table of each layer."""

# An indexed image has 256 colours, so two layers get half of them each.
_COLOURS_PER_LAYER = 128
_SAMPLED_INDICES = np.append(
    np.linspace(0, UNKNOWN_COLOUR_INDEX - 1, _COLOURS_PER_LAYER - 1).round().astype(int), UNKNOWN_COLOUR_INDEX
)
_HALF_INDEX_BY_INDEX = (
    np.interp(np.arange(256), _SAMPLED_INDICES, np.arange(_COLOURS_PER_LAYER)).round().astype(np.uint8)
)
_COMBINED_PALETTE = np.vstack([palette[_SAMPLED_INDICES] for palette in PALETTES])


@dataclass(frozen=True, eq=False)
class Layer:
    """One marker in a heatmap. The first layer fills the diagonal and the lower triangle; a second fills the upper."""

    marker: str
    distances: Distances
    histogram: DistanceHistogram
    colouring: Colouring


def get_layer_at(layers: Sequence[Layer], row: int, column: int) -> Layer:
    return layers[-1] if column > row else layers[0]


def map_to_palette(
    layers: Sequence[Layer], values: Sequence[DistanceArray], rows: slice, columns: slice
) -> tuple[PaletteIndices, NDArray[np.uint8]]:
    """Return the indexed image of positions `rows` and `columns`, and its colour table.

    `values` has one array of shape (height, width) per layer.
    """
    palette_indices = [
        layer.colouring.to_palette_indices(layer_values) for layer, layer_values in zip(layers, values, strict=True)
    ]
    if len(layers) == 1:
        return palette_indices[0], COLOURS
    height, width = palette_indices[0].shape
    is_upper = _compute_pixel_centres(columns, width) > _compute_pixel_centres(rows, height)[:, None]
    return np.where(
        is_upper,
        _HALF_INDEX_BY_INDEX[palette_indices[1]] + _COLOURS_PER_LAYER,
        _HALF_INDEX_BY_INDEX[palette_indices[0]],
    ), _COMBINED_PALETTE


def _compute_pixel_centres(positions: slice, pixel_count: int) -> NDArray[np.float64]:
    return positions.start + (np.arange(pixel_count) + 0.5) * (positions.stop - positions.start) / pixel_count


def build_indexed_image(palette_indices: PaletteIndices, colours: NDArray[np.uint8]) -> QImage:
    palette_indices = np.ascontiguousarray(palette_indices)
    height, width = palette_indices.shape
    image = QImage(
        palette_indices.data, width, height, palette_indices.strides[0], QImage.Format.Format_Indexed8
    ).copy()
    image.setColorTable((0xFF000000 + colours @ np.array([1 << 16, 1 << 8, 1])).tolist())
    return image
