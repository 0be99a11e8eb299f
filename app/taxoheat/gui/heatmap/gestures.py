"""Mouse handling on the heatmap. Panning and dragging the colour limits are handled by pyqtgraph."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from taxoheat.core.plurals import format_count
from taxoheat.curation import edits
from taxoheat.gui.heatmap.canvas import Canvas
from taxoheat.gui.heatmap.hit_testing import (
    describe_point,
    find_entries_at,
    find_strip_at,
    find_taxon_at,
    is_on_cut_line,
)
from taxoheat.gui.heatmap.margins import map_x_to_height
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.widgets import dragging
from taxoheat.gui.widgets.text import elide_text
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.project import OpenProject

_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
type DragHandler = Callable[[Regions, Scene, QPointF], None]


class Gestures:
    """A drag is previewed in `pending_selection`, `pending_cut_height` or `drop_target`, and applied when it ends."""

    def __init__(self, view: Canvas, project: OpenProject) -> None:
        self._view, self._project = view, project
        self.pending_selection: Sequence[int] | None = None
        self.pending_cut_height: float | None = None
        self.drop_target: Taxon | None = None
        self.drag_handler: DragHandler | None = None
        self.is_selecting = False
        self._press_point: QPointF | None = None
        self._has_moved = False
        self._base_selection: Sequence[int] = ()

    def on_press(self, regions: Regions, scene: Scene, event: QMouseEvent) -> None:
        point, selection = event.position(), self._project.selection
        entries = find_entries_at(regions, scene, point)
        is_selected = set(entries) <= set(selection)
        if event.button() == Qt.MouseButton.RightButton and not is_selected:
            self._select_entries(entries)  # the context menu acts on the selection
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._press_point = point
        self._has_moved = False
        self.drag_handler = None
        self._base_selection = selection if event.modifiers() & _CONTROL else ()
        if regions.overview and regions.overview.contains(point):
            self.drag_handler = self._pan_by_overview
            self._pan_by_overview(regions, scene, point)
        elif is_on_cut_line(regions, scene, point):
            self.drag_handler = self._drag_cut_line
        elif entries and event.modifiers() & (_SHIFT | _CONTROL):
            self.drag_handler = self._drag_range
        elif entries and not regions.cells.contains(point):
            self.drag_handler = self._drag_selection if is_selected else self._drag_range

    def on_move(self, regions: Regions, scene: Scene, point: QPointF) -> None:
        if self._press_point is None:
            self._on_hover(regions, scene, point)
            return
        min_drag_pixels = 2 if self.drag_handler == self._drag_cut_line else QApplication.startDragDistance() / 2
        self._has_moved |= (point - self._press_point).manhattanLength() >= min_drag_pixels
        if self._has_moved and self.drag_handler:
            self.drag_handler(regions, scene, point)
            self._view.repaint_margins()

    def on_release(self, regions: Regions, scene: Scene, event: QMouseEvent) -> None:
        press_point, pending_selection, drag_handler, clustering = (
            self._press_point,
            self.pending_selection,
            self.drag_handler,
            self._project.clustering,
        )
        self._press_point = self.pending_selection = self.drag_handler = None
        if pending_selection is not None:
            self._select_entries(pending_selection)
        elif self._has_moved and drag_handler == self._drag_cut_line and clustering:
            self._project.cluster_entries(replace(clustering.request, threshold=self.pending_cut_height, count=None))
        elif press_point is not None and not self._has_moved:
            self._on_click(scene, find_entries_at(regions, scene, press_point), event.modifiers())
        self._view.repaint_margins()

    def _on_click(self, scene: Scene, entries: list[int], modifiers: Qt.KeyboardModifier) -> None:
        if not entries:
            return
        selection = self._project.selection
        if modifiers & _SHIFT and selection:
            positions = scene.get_positions([selection[0], *entries])
            entries = [selection[0], *scene.ordering.order[positions.min() : positions.max() + 1]]
        elif modifiers & _CONTROL:
            clicked_entries = set(entries)
            entries = (
                [entry for entry in selection if entry not in clicked_entries]
                if clicked_entries <= set(selection)
                else [*selection, *entries]
            )
        self._select_entries(entries)

    def _select_entries(self, entries: Sequence[int]) -> None:
        """Select `entries` with `is_selecting` set, so that the view does not scroll under the pointer."""
        self.is_selecting = True
        try:
            self._project.select_entries(entries)
        finally:
            self.is_selecting = False

    def _on_hover(self, regions: Regions, scene: Scene, point: QPointF) -> None:
        view, cursor = self._view, Qt.CursorShape.ArrowCursor
        if regions.colour_bar.adjusted(0, -regions.line_height / 2, 0, regions.line_height / 2).contains(point):
            hint = "" if view.colouring.bands else "Drag a handle to set a colour limit; double-click to reset them"
            view.hint_changed.emit(hint)
            return
        if regions.overview and regions.overview.contains(point):
            hint, cursor = "The whole matrix: click or drag to go there", Qt.CursorShape.PointingHandCursor
        elif is_on_cut_line(regions, scene, point):
            hint, cursor = (
                f"Cut at {view.colouring.format_with_unit(scene.cut_height or 0)}: drag to change it",
                Qt.CursorShape.SplitHCursor,
            )
        else:
            hint = describe_point(regions, scene, view.layers, point)
            entries = [] if regions.cells.contains(point) else find_entries_at(regions, scene, point)
            if entries and set(entries) <= set(self._project.selection):
                hint, cursor = f"{hint}    Drag the selection onto a taxon to move it", Qt.CursorShape.OpenHandCursor
        view.viewport().setCursor(cursor)
        view.hint_changed.emit(hint)

    def _pan_by_overview(self, regions: Regions, scene: Scene, point: QPointF) -> None:
        assert regions.overview is not None
        position = (point - regions.overview.topLeft()) * (len(scene) / regions.overview.width())
        self._view.pan_to_cell(position.y(), position.x())

    def _drag_cut_line(self, regions: Regions, scene: Scene, point: QPointF) -> None:
        clustering = self._project.clustering
        if clustering and scene.tree is not None:
            self.pending_cut_height = float(f"{map_x_to_height(regions, scene, point.x()):.3g}")
            tree = clustering.dendrogram
            labels = tree.cut_into_clusters(tree.count_clusters(self.pending_cut_height))[clustering.labels >= 0]
            clusters = format_count(len(np.unique(labels)), "cluster", "clusters")
            self._view.hint_changed.emit(
                f"Cut at {self._view.colouring.format_with_unit(self.pending_cut_height)}: {clusters}"
            )

    def _drag_range(self, regions: Regions, scene: Scene, point: QPointF) -> None:
        """Extend `pending_selection` from the press point to `point`: by rows or, along a strip, by whole runs."""
        start = self._press_point
        assert start is not None
        is_horizontal = not regions.cells.top() <= start.y() <= regions.cells.bottom()
        axis, pixels = (
            (regions.columns, (start.x(), point.x())) if is_horizontal else (regions.rows, (start.y(), point.y()))
        )
        first, last = sorted(map(axis.get_row_at, np.clip(pixels, axis.origin, axis.origin + axis.length - 0.01)))
        hit = find_strip_at(regions, start)
        if hit:
            strip = hit[0]
            first, last = strip.edges[strip.find_run_at(first)], strip.edges[strip.find_run_at(last) + 1] - 1
        self.pending_selection = list(
            dict.fromkeys([*self._base_selection, *scene.ordering.order[first : last + 1].tolist()])
        )
        self._view.hint_changed.emit(f"Select {format_count(len(self.pending_selection))}")

    def _drag_selection(self, *_: object) -> None:
        self._press_point = self.drag_handler = None  # Qt's drag consumes the release event
        dragging.drag_selection(self._view)

    def update_drop_target(self, point: QPointF | None) -> bool:
        """Set `drop_target` to the taxon at `point`, and return whether a drop there would move any entry."""
        view, paths = self._view, self._project.curation.taxonomy.paths
        taxon = (
            find_taxon_at(view.regions, view.heatmap_scene, point)
            if view.regions and view.heatmap_scene and point is not None
            else None
        )
        has_effect = taxon and any(paths[entry][: len(taxon)] != taxon for entry in self._project.selection)
        self.drop_target = taxon if has_effect else None
        hint = "" if point is None else "Drop on a taxon in a rank's strip"
        if self.drop_target:
            hint = f"Move {format_count(len(self._project.selection))} to {elide_text(self.drop_target[-1])}"
        view.hint_changed.emit(hint)
        view.repaint_margins()
        return self.drop_target is not None

    def drop_selection(self, point: QPointF) -> None:
        self.update_drop_target(point)
        target = self.drop_target
        self.update_drop_target(None)
        if target:
            edits.move_entries(self._project, self._project.selection, target)
