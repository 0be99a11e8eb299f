"""The heatmap's view settings, as stored in the project."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.viewport import ViewPosition
from taxoheat.model.dataset import Dataset
from taxoheat.model.taxonomy import Taxon

type ColourLimits = tuple[float, float]


@dataclass(frozen=True)
class Anchor:
    """A view position that survives reordering.

    `top` and `left` are the indices of the entries at the top and left edges, plus the fractional offset into the row.
    """

    top: float = 0.0
    left: float = 0.0
    pitch: float = 0.0

    @classmethod
    def from_view_position(cls, view_position: ViewPosition, scene: Scene) -> Anchor:
        edge_positions = (
            max(0.0, min(position, len(scene) - 1)) for position in (view_position.top, view_position.left)
        )
        top, left = (float(scene.ordering.order[int(position)] + position % 1) for position in edge_positions)
        return cls(top, left, view_position.pitch)

    def to_view_position(self, scene: Scene) -> ViewPosition:
        top, left = (float(scene.ordering.positions[int(entry)] + entry % 1) for entry in (self.top, self.left))
        return ViewPosition(top, left, self.pitch)


@dataclass(frozen=True)
class HeatmapSettings:
    KEY: ClassVar[str] = "heatmap"
    anchor: Anchor = Anchor()
    limits: ColourLimits | None = None  # None: automatic
    bands: tuple[tuple[str, float], ...] = ()
    identity: bool = False
    columns: tuple[str, ...] = ()
    focus: Taxon = ()
    second_marker: str = ""  # the marker in the upper triangle
    second_limits: ColourLimits | None = None

    def restrict_to(self, dataset: Dataset) -> HeatmapSettings:
        """Return these settings without the anchor and columns that `dataset` lacks.

        Return the defaults if a limit or a band is out of range.
        """
        are_limits_valid = all(
            0 <= low < high < math.inf for low, high in filter(None, (self.limits, self.second_limits))
        )
        if not (are_limits_valid and all(0 <= identity <= 100 for _, identity in self.bands)):
            return HeatmapSettings()
        anchor = self.anchor
        is_inside = 0 <= anchor.top < len(dataset) and 0 <= anchor.left < len(dataset) and 0 <= anchor.pitch < math.inf
        columns = tuple(name for name in self.columns if name in dataset.entries.column_names)
        return replace(self, anchor=anchor if is_inside else Anchor(), columns=columns)
