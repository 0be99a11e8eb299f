"""The heatmap in the window: a canvas that tracks the project and stores its view settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QDragLeaveEvent, QDropEvent, QMouseEvent, QPainter, QResizeEvent

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.gui.heatmap.canvas import Canvas
from taxoheat.gui.heatmap.figure import Figure, describe_curation_state
from taxoheat.gui.heatmap.gestures import Gestures
from taxoheat.gui.heatmap.hit_testing import find_entries_at
from taxoheat.gui.heatmap.layers import Layer
from taxoheat.gui.heatmap.overlays import paint_drop_target
from taxoheat.gui.heatmap.overview import Overview
from taxoheat.gui.heatmap.painting import Drawing
from taxoheat.gui.heatmap.scale import Colouring
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.settings import Anchor, HeatmapSettings
from taxoheat.gui.heatmap.strips import ColouredColumn, build_coloured_column
from taxoheat.gui.heatmap.viewport import ViewPosition
from taxoheat.gui.widgets import dragging
from taxoheat.gui.widgets.subscription import subscribe
from taxoheat.gui.widgets.text import create_button, format_menu_text
from taxoheat.gui.widgets.theme import get_theme
from taxoheat.gui.window.menus import ENTRY_ACTION_NAMES, install_context_menu
from taxoheat.model.distances import Distances
from taxoheat.model.finding import Finding
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.orders import Ordering
from taxoheat.workflows.views.distance_histogram import DistanceHistogram, compute_distance_histogram


class HeatmapView(Canvas):
    def __init__(self, project: OpenProject, histogram: DistanceHistogram, actions: Mapping[str, QAction]) -> None:
        dataset = project.dataset
        super().__init__(
            project.jobs,
            Layer(dataset.marker.name, dataset.distances, histogram, Colouring(histogram.limits)),
            self._paint_overlays,
        )
        self.project = project
        self.settings = project.view_state.load(HeatmapSettings).restrict_to(dataset)
        self._focus_history: list[HeatmapSettings] = []  # the settings before each focus change
        self._columns: dict[str, ColouredColumn] = {}
        self._source_ordering: Ordering | None = None  # the project's ordering, from which the scene was built
        self._histograms: dict[tuple[Distances, Taxon], DistanceHistogram] = {
            (dataset.distances, ()): histogram
        }  # keyed with the focus
        self._selection_cache: tuple[Sequence[int], Indices] = (), np.empty(0, np.intp)  # original, and as an array
        self._gestures, self._overview = Gestures(self, project), Overview()
        self._back_button = create_button("")
        self._back_button.setParent(self)
        self._back_button.move(6, 4)
        self._back_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._back_button.setToolTip(actions["unfocus"].toolTip())
        self._back_button.clicked.connect(actions["unfocus"].trigger)
        self._back_button.hide()
        self.moved.connect(self._save_view_state)
        for layer, handles in enumerate(self.handles):
            handles.dragged.connect(partial(self._set_limits, layer))
        self.setAcceptDrops(True)
        install_context_menu(self, actions, ENTRY_ACTION_NAMES, ("focus", "unfocus"))
        subscribe(self, project, self._on_project_changed)
        self._update_layers()
        self._on_project_changed(ProjectEvent(ProjectChange.ORDERING))

    def update_settings(self, **changes: Any) -> None:
        previous = self.settings
        self.settings = replace(previous, **changes)
        if (self.settings.columns, self.settings.second_marker) != (previous.columns, previous.second_marker):
            self._rebuild_scene(self.view_position)
        self._update_layers()
        self._save_view_state()

    def _set_limits(self, layer_index: int, low: float, high: float) -> None:
        if layer_index == 0:
            self.update_settings(limits=(low, high))
        else:
            self.update_settings(second_limits=(low, high))
        colouring = self.layers[layer_index].colouring
        self.hint_changed.emit(f"Colours run from {colouring.format_number(low)} to {colouring.format_with_unit(high)}")

    def reset_limits(self) -> None:
        self.update_settings(limits=None, second_limits=None)

    def _get_visible_markers(self) -> list[tuple[str, Distances]]:
        dataset = self.project.dataset
        second_markers = [
            marker for marker in dataset.markers if marker.name == self.settings.second_marker != dataset.marker.name
        ]
        return [(marker.name, dataset.get_entry_distances(marker)) for marker in (dataset.marker, *second_markers)]

    def _build_layers(self) -> list[Layer]:
        """Return a layer per visible marker.

        Until its histogram is computed, a layer uses the one currently displayed.
        """
        settings, layers = self.settings, []
        for index, (name, distances) in enumerate(self._get_visible_markers()):
            displayed_layer = self.layers[min(index, len(self.layers) - 1)]
            histogram = self._histograms.get((distances, settings.focus), displayed_layer.histogram)
            limits, bands = (settings.limits, settings.bands) if index == 0 else (settings.second_limits, ())
            colouring = Colouring(limits or histogram.limits)
            if histogram.is_fraction:
                colouring = replace(colouring, bands=bands, as_identity=settings.identity)
            layers.append(Layer(name, distances, histogram, colouring))
        return layers

    def _update_layers(self) -> None:
        self.set_layers(self._build_layers())

    def _get_anchored_settings(self) -> HeatmapSettings:
        return (
            replace(self.settings, anchor=Anchor.from_view_position(self.view_position, self.heatmap_scene))
            if self.heatmap_scene
            else self.settings
        )

    def _save_view_state(self) -> None:
        self.project.view_state.save(self._get_anchored_settings())

    def zoom_to(self, entries: Sequence[int]) -> None:
        if self.heatmap_scene:
            self.show_positions(self.heatmap_scene.get_positions(entries))

    @property
    def focusable_taxon(self) -> Taxon:
        """The lowest taxon that contains the selection and at least two entries, or () if it is already the focus."""
        ordering, selection = self.project.ordering, self.project.selection
        taxon = ordering.find_enclosing_taxon(selection) if ordering and selection else ()
        return () if taxon == self.settings.focus else taxon

    def push_focus(self) -> None:
        """Restrict the heatmap to `focusable_taxon`."""
        taxon = self.focusable_taxon
        if taxon:
            self._focus_history.append(self._get_anchored_settings())
            self.settings = replace(self.settings, focus=taxon, limits=None, second_limits=None)
            self._rebuild_scene(ViewPosition())

    def pop_focus(self) -> None:
        """Restore the focus, the colour limits and the view position from before the last `push_focus`."""
        previous = self._focus_history.pop() if self._focus_history else HeatmapSettings()
        self.settings = replace(
            self.settings, focus=previous.focus, limits=previous.limits, second_limits=previous.second_limits
        )
        self._rebuild_scene(previous.anchor)

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if self.project.ordering is None:
            self.repaint_margins()
            return
        if event.changes & (ProjectChange.CLUSTERING | ProjectChange.ORDERING):
            self._gestures.pending_cut_height = None
        if ProjectChange.METADATA in event:
            self._columns.clear()
            names = self.project.dataset.entries.column_names
            self.settings = replace(
                self.settings, columns=tuple(name for name in self.settings.columns if name in names)
            )
        if ProjectChange.DISTANCES in event:
            self.settings = replace(self.settings, limits=None)
            if self.settings.second_marker == self.project.dataset.marker.name:  # the two markers swap triangles
                self.settings = replace(self.settings, second_marker=self.layers[0].marker, second_limits=None)
            self._focus_history = [replace(settings, limits=None) for settings in self._focus_history]
        previous_scene = self.heatmap_scene
        if previous_scene is None:
            self._rebuild_scene(self.settings.anchor)
            return
        if event.changes != ProjectChange.SELECTION:
            self._rebuild_scene(None if ProjectChange.CURATION in event else self.view_position)
        assert self.heatmap_scene is not None
        if ProjectChange.SELECTION in event and not self._gestures.is_selecting:
            self._scroll_to_selection(after_edit=ProjectChange.CURATION in event)
        elif ProjectChange.CURATION not in event and not np.array_equal(
            previous_scene.ordering.order, self.heatmap_scene.ordering.order
        ):
            self._ensure_selection_visible()
        self.repaint_margins()

    def _rebuild_scene(self, target: ViewPosition | Anchor | None) -> None:
        """Rebuild the scene from the project and scroll to `target`. If `target` is None, keep the same rows
        visible.
        """
        project, previous, ordering = self.project, self.heatmap_scene, self.project.ordering
        if ordering is None:
            return
        focus = self.settings.focus
        if focus and len(ordering.taxonomy.get_members(focus) if focus in ordering.taxonomy else ()) < 2:
            # The taxon was renamed, merged or emptied: focus on the taxon that now contains its entries.
            focus = (
                ordering.find_enclosing_taxon(previous.ordering.order) if previous and previous.focus == focus else ()
            )
            self.settings = replace(self.settings, focus=focus)
        if previous and previous.focus == focus and ordering is self._source_ordering:
            focused_ordering = previous.ordering
        else:
            focused_ordering, self._source_ordering = ordering.restrict_to_taxon(focus) if focus else ordering, ordering
        for name in set(self.settings.columns) - set(self._columns):
            self._columns[name] = build_coloured_column(name, project.dataset.entries.get_column(name))
        columns = [self._columns[name] for name in self.settings.columns]
        tree = (
            previous.tree
            if previous
            and previous.ordering.name == focused_ordering.name
            and len(previous) == len(focused_ordering.order)
            else None
        )
        excluded, clustering = project.curation.excluded, project.clustering
        scene = self.heatmap_scene = Scene(
            project.dataset, focused_ordering, project.finding_table, excluded, clustering, tree, columns, focus
        )
        if previous:
            scene.copy_cached_strips(previous)

        self._back_button.setText(format_menu_text(f"← Back from {''.join(focus[-1:])}, {format_count(len(scene))}"))
        self._back_button.adjustSize()
        self._back_button.setVisible(bool(focus))
        self.top_inset = self._back_button.height() + 2 if focus else 0
        self.layers = self._build_layers()
        self.set_view_position(
            target.to_view_position(scene)
            if isinstance(target, Anchor)
            else target or self._track_view_position(previous, scene)
        )
        self._update_histograms()

    def _track_view_position(self, before: Scene | None, after: Scene) -> ViewPosition:
        """Return the view position that follows the visible entries whose taxon the edit did not change."""
        if before is None or self.regions is None or not self.view_position.pitch:
            return self.view_position
        old, new = before.ordering, after.ordering

        def compute_median_shift(visible: slice) -> int:
            sample = old.order[visible][:: 1 + (visible.stop - visible.start) // 500].tolist()
            entries = np.array(
                [entry for entry in sample if old.taxonomy.paths[entry] == new.taxonomy.paths[entry]] or sample
            )
            shifts = np.sort((new.positions[entries] - old.positions[entries])[new.positions[entries] >= 0])
            return int(shifts[len(shifts) // 2]) if len(shifts) else 0

        top, left = (
            self.view_position.top + compute_median_shift(self.regions.rows.visible_slice),
            self.view_position.left + compute_median_shift(self.regions.columns.visible_slice),
        )
        return ViewPosition(top, left, self.view_position.pitch)

    def _update_histograms(self) -> None:
        """Compute missing histograms in a job. The colour limits depend on the markers, the measure and the focus."""
        assert self.heatmap_scene is not None
        focus, cached = self.heatmap_scene.focus, self._histograms
        entries = np.sort(self.heatmap_scene.ordering.order) if focus else None
        keys = [(layer.distances, focus) for layer in self.layers]

        def compute_histograms(progress: Progress) -> dict[tuple[Distances, Taxon], DistanceHistogram]:
            return {key: cached.get(key) or compute_distance_histogram(key[0], entries) for key in keys}

        def on_done(histograms: dict[tuple[Distances, Taxon], DistanceHistogram]) -> None:
            self._histograms = histograms
            self._update_layers()

        self.project.jobs.cancel_jobs(JobId.COLOUR_HEATMAP)
        if any(key not in cached for key in keys):
            self.project.jobs.submit_job(JobId.COLOUR_HEATMAP, compute_histograms, on_done)

    def _scroll_to_selection(self, after_edit: bool) -> None:
        selection = self.project.selection
        while (
            selection
            and self.settings.focus
            and self.heatmap_scene
            and not len(self.heatmap_scene.get_positions(selection))
        ):
            self.pop_focus()
        finding = (
            self.heatmap_scene.get_selected_finding(selection, self.project.focus)
            if self.heatmap_scene and not after_edit
            else None
        )
        if finding:
            self._show_finding(finding)
        else:
            self._ensure_selection_visible()

    def _show_finding(self, finding: Finding) -> None:
        """Zoom to the selection and both taxa of `finding`. Skip an ancestor of the other taxon: it may be a phylum."""
        assert self.heatmap_scene is not None
        finding_taxa = self.heatmap_scene.get_finding_taxa(finding)
        lowest = [
            a for a in finding_taxa if not any(b is not a and b.taxon[: len(a.taxon)] == a.taxon for b in finding_taxa)
        ]
        self.show_positions(
            np.concatenate([self.heatmap_scene.get_positions(self.project.selection), *(a.positions for a in lowest)])
        )

    def _is_selection_in_view(self) -> bool:
        if self.regions is None or self.heatmap_scene is None:
            return False
        return bool(self.regions.rows.get_bands(self.heatmap_scene.get_positions(self.project.selection), min_pixels=1))

    def _ensure_selection_visible(self) -> None:
        """Pan along the diagonal if no selected row is in view."""
        if self.heatmap_scene is None:
            return
        positions = self.heatmap_scene.get_positions(self.project.selection)
        if len(positions) and not self._is_selection_in_view():
            self.pan_to_cell(positions[0] + 0.5, positions[0] + 0.5)

    def build_figure(self, is_whole_matrix: bool) -> Figure:
        """Return the current heatmap as a figure: the whole matrix, or the visible part with the selection."""
        scene, regions, project = self.heatmap_scene, self.regions, self.project
        if scene is None or regions is None:
            raise InputError("there is no heatmap to save yet")
        drawing = Drawing(
            scene, self.layers, () if is_whole_matrix else project.selection, scene.cut_height, project.focus
        )
        view = None if is_whole_matrix else (regions.rows.visible_slice, regions.columns.visible_slice)
        return Figure(drawing, describe_curation_state(scene, project.loaded, project.curation), view)

    def _paint_overlays(self, painter: QPainter) -> None:
        regions = self.regions
        scene = self.heatmap_scene
        gestures = self._gestures
        theme = get_theme(self.palette())
        if regions is None or scene is None:
            painter.setPen(theme.muted_foreground)
            text = "Ordering the entries…" if self.project.order_name else "Press F5 to order the entries."
            painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, text)
            return
        selection = self.project.selection if gestures.pending_selection is None else gestures.pending_selection
        cut_height = scene.cut_height if gestures.pending_cut_height is None else gestures.pending_cut_height
        if selection is not self._selection_cache[0]:  # cached: converting a large selection in every frame is slow
            self._selection_cache = selection, np.array(selection, np.intp)
        drawing = Drawing(scene, self.layers, self._selection_cache[1], cut_height, self.project.focus)
        painter.setFont(self.get_small_font())
        drawing.paint(painter, regions, theme)
        self._overview.paint(painter, regions, drawing, theme)
        if gestures.drop_target:
            paint_drop_target(painter, regions, scene, gestures.drop_target, theme)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Keep a visible selection visible, for example when a panel opens."""
        was_in_view = self._is_selection_in_view()
        super().resizeEvent(event)
        if was_in_view:
            self._ensure_selection_visible()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.regions and self.heatmap_scene:
            self._gestures.on_press(self.regions, self.heatmap_scene, event)
        if not self._gestures.drag_handler and event.button() != Qt.MouseButton.RightButton:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._gestures.drag_handler:
            super().mouseMoveEvent(event)
        if self.regions and self.heatmap_scene:
            self._gestures.on_move(self.regions, self.heatmap_scene, event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._gestures.drag_handler:
            super().mouseReleaseEvent(event)
        if self.regions and self.heatmap_scene and event.button() == Qt.MouseButton.LeftButton:
            self._gestures.on_release(self.regions, self.heatmap_scene, event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.regions and self.heatmap_scene and event.button() == Qt.MouseButton.LeftButton:
            if self.regions.colour_bar.contains(event.position()):
                self.reset_limits()
            self.zoom_to(find_entries_at(self.regions, self.heatmap_scene, event.position()))

    def dragEnterEvent(self, event: QDropEvent) -> None:
        """Accept only a dragged selection. Other data, such as a file, propagates to the window."""
        event.setAccepted(event.mimeData().hasFormat(dragging.SELECTION_MIME_TYPE))

    def dragMoveEvent(self, event: QDropEvent) -> None:
        event.setAccepted(self._gestures.update_drop_target(event.position()))

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._gestures.update_drop_target(None)

    def dropEvent(self, event: QDropEvent) -> None:
        event.accept()
        self._gestures.drop_selection(event.position())
