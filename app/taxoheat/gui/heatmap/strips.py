"""The coloured strips along the rows and columns. Each shows a rank, a clustering or a metadata column."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.gui.widgets.theme import hash_to_colour_index
from taxoheat.model.taxonomy import Taxon
from taxoheat.nomenclature.scientific_name import Span, parse_name

_GROUP_COLOURS = (
    0xFF9EC1E6,
    0xFFF2B49B,
    0xFFA9DCC3,
    0xFFF0E0A0,
    0xFFD3BCE6,
    0xFFC9DB94,
    0xFFF7C6D2,
    0xFFB5E3F2,
    0xFFD9C3A5,
)
_VALUE_COLOURS = (
    0xFF77AADD,
    0xFFEE8866,
    0xFFEEDD88,
    0xFF44BB99,
    0xFFFFAABB,
    0xFF99DDFF,
    0xFFBBCC33,
    0xFFAAAA00,
)  # Paul Tol's
_OTHER_COLOUR = 0xFFDDDDDD
_LOW_RGB, _HIGH_RGB = np.array([228, 238, 250]), np.array([58, 124, 200])


@dataclass(frozen=True, eq=False)
class Strip:
    """Runs of rows: run k spans `edges[k]` to `edges[k + 1]`. A run without a name has no colour (ARGB 0)."""

    title: str
    edges: Indices
    names: Sequence[str]
    colours: NDArray[np.uint32]
    labels: Indices  # by entry
    taxa: Sequence[Taxon] = ()  # by label, in a rank's strip
    is_italic: bool = False

    def get_italic_spans(self, run: int) -> tuple[Span, ...]:
        return parse_name(self.names[run]).italic_spans if self.is_italic else ()

    def find_run_at(self, position: float) -> int:
        return int(np.searchsorted(self.edges, position, "right")) - 1


def _find_runs(labels: Indices, order: Indices) -> tuple[Indices, list[int]]:
    """Return the edges of the runs of equal values in `labels[order]`, and the label of each run."""
    ordered_labels = labels[order]
    starts = np.flatnonzero(np.diff(ordered_labels, prepend=ordered_labels[0] - 1))
    return np.append(starts, len(order)), ordered_labels[starts].tolist()


def build_group_strip(
    title: str, labels: Indices, names: Sequence[str], order: Indices, taxa: Sequence[Taxon] = ()
) -> Strip:
    """Return the strip of `labels` (one per entry) in row order `order`. A negative label means no group."""
    edges, run_labels = _find_runs(labels, order)
    run_names = [names[label] if label >= 0 else "" for label in run_labels]
    colour_by_label: dict[int, int] = {}
    colours = [0]
    for label, name in zip(run_labels, run_names, strict=True):
        if (
            label not in colour_by_label
        ):  # hash the name, so that other edits keep the colour; differ from the previous run
            colour_index = hash_to_colour_index(name, len(_GROUP_COLOURS))
            if _GROUP_COLOURS[colour_index] == colours[-1]:
                colour_index -= 1
            colour_by_label[label] = _GROUP_COLOURS[colour_index] if name else 0
        colours.append(colour_by_label[label])
    return Strip(title, edges, run_names, np.array(colours[1:], np.uint32), labels, taxa)


@dataclass(frozen=True, eq=False)
class ColouredColumn:
    """A metadata column, with a colour for each of its values."""

    title: str
    labels: Indices  # by entry
    values: Sequence[str]
    colours: NDArray[np.uint32]
    legend: Sequence[tuple[str, int]]

    def build_strip(self, order: Indices) -> Strip:
        edges, run_labels = _find_runs(self.labels, order)
        return Strip(
            self.title, edges, [self.values[label] for label in run_labels], self.colours[run_labels], self.labels
        )


def _parse_number(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


def _interpolate_colour(fraction: float) -> int:
    return int.from_bytes(bytes([255, *(_LOW_RGB + fraction * (_HIGH_RGB - _LOW_RGB)).astype(np.uint8)]))


def build_coloured_column(title: str, cells: Sequence[str]) -> ColouredColumn:
    """Assign colours to the `cells` of a metadata column.

    A numeric column with more values than `_VALUE_COLOURS` runs from pale to deep blue in sorted order. Otherwise the
    most frequent values get one colour each.
    """
    values = [value for value, _ in Counter(cells).most_common() if value]
    numbers = {value: _parse_number(value) for value in values if not math.isnan(_parse_number(value))}
    if len(numbers) > len(_VALUE_COLOURS) and len(numbers) >= 0.8 * len(
        values
    ):  # the other values are placeholders such as "n/a"
        sorted_values, shades = (
            sorted(numbers, key=numbers.__getitem__),
            [_interpolate_colour(step / 63) for step in range(64)],
        )
        colours = {value: shades[index * 63 // (len(sorted_values) - 1)] for index, value in enumerate(sorted_values)}
        legend = [
            (value, colours[value])
            for value in (sorted_values[0], sorted_values[len(sorted_values) // 2], sorted_values[-1])
        ]
    else:
        colours = dict(zip(values, _VALUE_COLOURS, strict=False))
        legend = list(colours.items())
    if len(colours) < len(values):
        legend.append(("other", _OTHER_COLOUR))
    label_by_value = {value: label for label, value in enumerate(["", *values])}
    palette = np.array([0, *(colours.get(value, _OTHER_COLOUR) for value in values)], np.uint32)
    return ColouredColumn(title, np.array([label_by_value[cell] for cell in cells]), ["", *values], palette, legend)
