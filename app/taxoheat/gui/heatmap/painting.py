"""The painter of the margins and overlays, shared by the window and by figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtGui import QPainter

from taxoheat.core.arrays import Indices
from taxoheat.gui.heatmap import overlays
from taxoheat.gui.heatmap.colour_bar import paint_colour_bars
from taxoheat.gui.heatmap.layers import Layer
from taxoheat.gui.heatmap.margins import paint_margins
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.widgets.theme import Theme
from taxoheat.model.finding import Finding


@dataclass(frozen=True, eq=False)
class Drawing:
    scene: Scene
    layers: Sequence[Layer]
    selection: Sequence[int] | Indices = ()
    cut_height: float | None = None
    focused_finding: Finding | None = None  # in the review queue

    def paint(self, painter: QPainter, regions: Regions, theme: Theme) -> None:
        scene = self.scene
        selected_positions = scene.get_positions(self.selection)
        paint_margins(painter, regions, scene, theme, selected_positions)
        paint_colour_bars(painter, regions, self.layers, theme)
        overlays.paint_outlines(painter, regions, scene)
        overlays.paint_cell_values(painter, regions, scene, self.layers)
        overlays.paint_selection(painter, regions, selected_positions)
        finding = scene.get_selected_finding(self.selection, self.focused_finding)
        if finding:
            overlays.paint_finding_taxa(
                painter, regions, scene.get_finding_taxa(finding), scene.ordering.positions[finding.entry]
            )
        if self.cut_height is not None and scene.tree is not None:
            overlays.paint_cut(painter, regions, scene, self.cut_height, theme)
