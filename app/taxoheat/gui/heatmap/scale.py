"""The mapping from distances to colours."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import DistanceArray
from taxoheat.model.distance_format import format_distance
from taxoheat.model.thresholds import get_max_distance

UNKNOWN_COLOUR_INDEX = 255
_VIRIDIS = ("fde725", "addc30", "5ec962", "28ae80", "21918c", "2c728e", "3b528b", "472d7b", "440154")
_MAGMA = ("fcfdbf", "fec488", "fc8961", "e75263", "b73779", "832681", "51127c", "1d1147")


def _build_colour_table(palette: tuple[str, ...]) -> NDArray[np.uint8]:
    stops = np.array([list(bytes.fromhex(hex_colour)) for hex_colour in palette])
    steps = np.linspace(0, len(stops) - 1, UNKNOWN_COLOUR_INDEX)
    ramp = np.column_stack([np.interp(steps, np.arange(len(stops)), channel) for channel in stops.T])
    return np.vstack([ramp.round(), (170, 170, 170)]).astype(np.uint8)


COLOURS = _build_colour_table(_VIRIDIS)
"""(256, 3) RGB from the smallest to the largest distance. The last row is the colour of an unknown distance."""
SECOND_COLOURS = _build_colour_table(_MAGMA)
"""The same table for the marker in the upper triangle."""


def scale_to_indices(values: DistanceArray, limits: tuple[float, float]) -> NDArray[np.uint8]:
    """Return indices into `COLOURS` for `values`, scaled linearly between `limits`."""
    low, high = map(np.float32, limits)
    levels = np.clip(values, low, high)  # clip first, to avoid overflow
    levels -= low
    levels /= (high - low) or 1
    levels *= UNKNOWN_COLOUR_INDEX - 1
    return np.fmin(levels, UNKNOWN_COLOUR_INDEX, out=levels).astype(np.uint8)  # only NaN is changed


@dataclass(frozen=True)
class Colouring:
    """The colour scale of distances: continuous between `limits`, or discrete between the thresholds in `bands`."""

    limits: tuple[float, float]
    bands: tuple[tuple[str, float], ...] = ()  # a rank and its percent identity, the highest identity first
    as_identity: bool = False  # numbers are written as percent identity

    def to_palette_indices(self, values: DistanceArray) -> NDArray[np.uint8]:
        if not self.bands:
            return scale_to_indices(values, self.limits)
        levels = np.zeros(values.shape, np.uint8)
        for _, identity in self.bands:
            levels += values > get_max_distance(identity)
        levels *= (UNKNOWN_COLOUR_INDEX - 1) // len(self.bands)
        levels[np.isnan(values)] = UNKNOWN_COLOUR_INDEX
        return levels

    @property
    def title(self) -> str:
        return "% identity" if self.as_identity else "distance"

    def format_number(self, distance: float, digits: int = 4) -> str:
        if not math.isfinite(distance):
            return format_distance(distance, digits=4)
        return f"{100 * (1 - distance) if self.as_identity else distance:.{digits}g}"

    def format_with_unit(self, distance: float) -> str:
        """Format `distance` as a number with its unit."""
        unit = "% identity" if self.as_identity and math.isfinite(distance) else ""
        return self.format_number(distance) + unit
