"""Hit testing: the strip, taxon or entries at a point of the heatmap."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF

from taxoheat.core.plurals import format_count
from taxoheat.gui.heatmap.layers import Layer
from taxoheat.gui.heatmap.margins import map_heights_to_x
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.strips import Strip
from taxoheat.gui.widgets.text import elide_text
from taxoheat.model.taxonomy import Taxon, get_lowest_name


def find_strip_at(regions: Regions, point: QPointF) -> tuple[Strip, int] | None:
    """Return the strip at `point` and the row position along it, or None."""
    for strips, position in (
        (regions.row_strips, regions.rows.get_row_at(point.y())),
        (regions.column_strips, regions.columns.get_row_at(point.x())),
    ):
        for strip, rect in strips:
            if rect.contains(point):
                return strip, position
    return None


def find_taxon_at(regions: Regions, scene: Scene, point: QPointF) -> Taxon | None:
    """Return the named taxon at `point` of a rank strip, or None."""
    hit = find_strip_at(regions, point)
    if hit and hit[0].taxa:
        strip, position = hit
        taxon = strip.taxa[strip.labels[scene.ordering.order[position]]]
        return taxon if taxon[-1] else None
    return None


def is_on_cut_line(regions: Regions, scene: Scene, point: QPointF) -> bool:
    if (
        scene.cut_height is None
        or scene.tree is None
        or not regions.tree.adjusted(-4, -regions.line_height, 1, 0).contains(point)
    ):
        return False
    return abs(float(map_heights_to_x(regions, scene, np.array(scene.cut_height))) - point.x()) <= 4


def _find_row_at(regions: Regions, scene: Scene, point: QPointF) -> int:
    """Return the row position at `point`. If rows are under 3 pixels high, snap to a marked row within a few pixels."""
    if regions.rows.pitch < 3 and scene.marks:
        marked_positions = np.concatenate([positions for _, _, positions in scene.marks])
        offsets = np.abs(regions.rows.to_pixels(marked_positions + 0.5) - point.y())
        if offsets.min() <= (3 if regions.marks.contains(point) else 1):
            return int(marked_positions[offsets.argmin()])
    return regions.rows.get_row_at(point.y())


def find_entries_at(regions: Regions, scene: Scene, point: QPointF) -> list[int]:
    """Return the entries at `point`: of a row, of a strip's taxon or cluster, or of a clade of the dendrogram."""
    order, tree = scene.ordering.order, scene.ordering.tree
    hit = find_strip_at(regions, point)
    if hit:
        ordered_labels = hit[0].labels[order]
        return order[ordered_labels == ordered_labels[hit[1]]].tolist()
    if tree is not None and regions.tree.contains(point):
        shape, row = tree.shape, regions.rows.get_row_at(point.y())
        contains_point = (
            (shape.first <= row)
            & (row <= shape.last)
            & (map_heights_to_x(regions, scene, shape.heights) >= point.x() - 3)
        )
        node = np.flatnonzero(contains_point)[-1]
        return order[shape.first[node] : shape.last[node] + 1].tolist()
    if any(rect and rect.contains(point) for rect in (regions.cells, regions.marks, regions.row_labels)):
        return [int(order[_find_row_at(regions, scene, point)])]
    if regions.column_labels and regions.column_labels.contains(point):
        return [int(order[regions.columns.get_row_at(point.x())])]
    return []


def describe_point(regions: Regions, scene: Scene, layers: Sequence[Layer], point: QPointF) -> str:
    """Return the status bar text for `point`."""

    def describe_entry(entry: int) -> str:
        taxon = get_lowest_name(scene.ordering.taxonomy.paths[entry]) or "no taxon"
        return f"{elide_text(scene.dataset.entries.format_label(entry), 56)} [{elide_text(taxon, 30)}]"

    entries = find_entries_at(regions, scene, point)
    hit = find_strip_at(regions, point)
    if hit:
        strip, position = hit
        return (
            f"{strip.title} {elide_text(strip.names[strip.find_run_at(position)]) or '(unnamed)'}: "
            f"{format_count(len(entries))}"
        )
    if regions.cells.contains(point):
        column = regions.columns.get_row_at(point.x())
        entry, other = entries[0], int(scene.ordering.order[column])
        values = []
        for layer in layers:
            text = layer.colouring.format_with_unit(
                float(layer.distances.get_pairs(np.array([entry]), np.array([other]))[0])
            )
            values.append(f"{elide_text(layer.marker, 20)} {text}" if len(layers) > 1 else text)
        return f"{',  '.join(values)}    {describe_entry(entry)}  ×  {describe_entry(other)}"
    if len(entries) > 1:
        return f"A clade of {format_count(len(entries))}"
    if not entries:
        return ""
    position = scene.ordering.positions[entries[0]]
    return describe_entry(entries[0]) + "".join(
        f": {mark}" for mark, _, positions in scene.marks if position in positions
    )
